# A profile may start from one that stands later in the file.
Child:
  profile: parent
  max_tokens: 8
  lowercase: true
parent:
  profile: lavt
  size: 320x200
  flip: on
  mean: 0.5
  std: [0.1, 0.2, 0.3]
  background: 000120  # Not a number.
  outputs:
    - pixel_values:x
    - input_ids
  dtype:
  vocab: words.txt
  lowercase: false
plain:
