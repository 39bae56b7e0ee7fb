package python

// eachByte repeats a byte through a word.
const eachByte = 0x0101010101010101

// latin1 returns the code points of a text, if all are below 256.
//
// Those from 128 take two bytes: the lead 0xC2 or 0xC3, and a tail. In a JPEG that is every other one,
// at random, so a branch on it would cost more than the rest of reading a record. This goes a word at a time.
func latin1(encoded text) ([]byte, bool) {
	decoded := make([]byte, len(encoded)+8)
	var n int
	var bad, previousLeads, previousCarries uint64
	for at := 0; at <= len(encoded); at += 8 {
		var word uint64
		if rest := encoded[at:]; len(rest) >= 8 {
			word = le.Uint64(rest)
		} else {
			word = littleEndian(rest)
		}
		high := word >> 7 & eachByte
		leads := high & (word >> 6)
		bad |= high ^ leads ^ (leads<<8 | previousLeads>>56)
		bad |= (word ^ 0xC2*eachByte) & (0xFE * leads)
		// A tail is its code point, but for bit 6, which is the lead's bit 0.
		carries := word & leads << 6
		word |= carries<<8 | previousCarries>>56
		previousLeads, previousCarries = leads, carries

		// Each byte of ends counts the code points up to it. A lead is overwritten by its tail.
		ends := (leads ^ eachByte) * eachByte
		out := (*[8]byte)(decoded[n:])
		out[0], out[ends&7], out[ends>>8&7], out[ends>>16&7] = byte(word), byte(word>>8), byte(word>>16), byte(word>>24)
		out[ends>>24&7], out[ends>>32&7] = byte(word>>32), byte(word>>40)
		out[ends>>40&7], out[ends>>48&7] = byte(word>>48), byte(word>>56)
		n += int(ends >> 56)
	}
	padding := 8 - len(encoded)%8
	return decoded[:n-padding], bad == 0
}
