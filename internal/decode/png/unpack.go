package png

import "encoding/binary"

// unpackSlack is how far unpack may write past the last sample.
const unpackSlack = 8

// unpacker widens samples of 1, 2 or 4 bits to bytes.
type unpacker struct {
	perByte int
	samples [256]uint64 // Those of each stored byte, the first in the lowest bits.
}

func newUnpacker(depth int, scale byte) *unpacker {
	u := &unpacker{perByte: 8 / depth}
	for stored := range u.samples {
		for i := range u.perByte {
			sample := byte(stored) << (i * depth) >> (8 - depth)
			u.samples[stored] |= uint64(sample*scale) << (8 * i)
		}
	}
	return u
}

func (u *unpacker) unpack(dst, src []byte) {
	for i, stored := range src {
		binary.LittleEndian.PutUint64(dst[i*u.perByte:], u.samples[stored])
	}
}
