package resample

// Interleave packs a row's three planes into RGB. The length of red is the row's width.
func Interleave(packed, red, green, blue []byte) { interleave(packed, red, green, blue) }

// Deinterleave undoes Interleave.
func Deinterleave(packed, red, green, blue []byte) { deinterleave(packed, red, green, blue) }
