package codec

import "encoding/binary"

// multiplyInks turns CMYK into RGB: the white that each ink leaves, times the white that black leaves,
// plus bias, over 255. Pixels are first XORed with flip.
func multiplyInks(dst, src []byte, flip uint32, bias uint64) {
	for ; len(dst) >= 3 && len(src) >= 4; dst, src = dst[3:], src[4:] {
		white := binary.LittleEndian.Uint32(src) ^ flip
		PutOne(dst, fromLanes(divideBy255(lanes(white)*uint64(white>>24)+bias*eachLane)))
	}
}

// The conversions of CMYK differ in rounding. JPEG stores its inks inverted.

func TIFFInksPillow(dst, src []byte) { multiplyInks(dst, src, 0xffffffff, 127) }

func JPEGInksPillow(dst, src []byte) { multiplyInks(dst, src, 0, 127) }

func JPEGInksOpenCV(dst, src []byte) {
	for ; len(dst) >= 3 && len(src) >= 4; dst, src = dst[3:], src[4:] {
		white := binary.LittleEndian.Uint32(src)
		k := white >> 24
		PutOne(dst, k*0x010101-fromLanes(lanes(^white)*uint64(k)>>8))
	}
}
