package tokenizer

import "unicode/utf8"

const (
	continuation = "##"
	// maxWordRunes is the longest word that BERT splits; a longer one is unknown.
	maxWordRunes = 100
	// maxModelBytes is the longest word that goes to the WordPiece model.
	maxModelBytes = 12
)

// appendPieces appends the ids of a word's pieces, longest match first.
func (t *Tokenizer) appendPieces(ids []int32, word []byte) []int32 {
	if len(word) > maxWordRunes && utf8.RuneCount(word) > maxWordRunes {
		return append(ids, t.unknown)
	}
	if id, ok := t.ids[string(word)]; ok {
		return append(ids, int32(id))
	}
	// The model formats a string for every piece that might start at each place. That is slow for long words,
	// and for other scripts, whose pieces are mostly single letters.
	if len(word) > maxModelBytes || utf8.RuneCount(word) != len(word) {
		return t.appendBoundedPieces(ids, word)
	}
	pieces, _ := t.model.Tokenize(string(word)) // It fails only without [UNK], which New requires.
	for _, piece := range pieces {
		ids = append(ids, int32(piece.Id))
	}
	return ids
}

// appendBoundedPieces gives the model's result in linear time: it tries no piece longer than the vocabulary's longest.
func (t *Tokenizer) appendBoundedPieces(ids []int32, word []byte) []int32 {
	var buffer [wordBufferBytes]byte
	start, prefix, longest := len(ids), buffer[:0], t.longestToken
	for len(word) > 0 {
		n := min(len(word), longest)
		candidate := append(prefix, word[:n]...) //nolint:gocritic // The prefix is reused.
		for ; n > 0; n-- {
			if id, ok := t.ids[string(candidate[:len(prefix)+n])]; ok {
				ids = append(ids, int32(id))
				break
			}
		}
		if n == 0 {
			return append(ids[:start], t.unknown)
		}
		word, prefix, longest = word[n:], append(buffer[:0], continuation...), t.longestContinuation
	}
	return ids
}
