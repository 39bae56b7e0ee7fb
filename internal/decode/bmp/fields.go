package bmp

import (
	"encoding/binary"
	"math/bits"

	"github.com/refprep/refprep/internal/decode/codec"
)

// bitFields are the masks of red, green, blue and alpha in a pixel.
type bitFields [4]uint32

var (
	fields555 = bitFields{0x7c00, 0x3e0, 0x1f}
	fields565 = bitFields{0xf800, 0x7e0, 0x1f}
	fields888 = bitFields{0xff0000, 0xff00, 0xff}
)

// picker returns what converts pixels whose colours are whole bytes, or nil if they are not.
func (b bitFields) picker(pixelBytes int) codec.ConvertRow {
	var places [3]int
	for c := range places {
		if places[c] = bits.TrailingZeros32(b[c]) / 8; b[c] != 0xff<<(8*places[c]) {
			return nil
		}
	}
	return codec.Pick(pixelBytes, places[0], places[1], places[2])
}

// widener returns what converts 5-5-5 or 5-6-5 pixels. Pillow scales each field; OpenCV shifts it, which makes white 248.
func (b bitFields) widener(decoder codec.Decoder) codec.ConvertRow {
	var levels [3][64]byte
	for c := range levels {
		width := bits.OnesCount32(b[c])
		for value := range 1 << width {
			if levels[c][value] = byte(value << (8 - width)); decoder == codec.Pillow {
				levels[c][value] = byte(value * 255 / (1<<width - 1))
			}
		}
	}
	redShift, greenMask := uint(bits.TrailingZeros32(b[0])), uint(b[1]>>5)
	return func(dst, src []byte) {
		for ; len(dst) >= 3 && len(src) >= 2; dst, src = dst[3:], src[2:] {
			v := uint(binary.LittleEndian.Uint16(src))
			dst[0], dst[1], dst[2] = levels[0][v>>(redShift&15)&31], levels[1][v>>5&greenMask&63], levels[2][v&31]
		}
	}
}

// scaler returns what scales each field of a 32-bit pixel to 0..255, in float32 as OpenCV does.
func (b bitFields) scaler(channels int) codec.ConvertRow {
	return func(dst, src []byte) {
		for c, mask := range b[:channels] {
			shift := uint(bits.TrailingZeros32(mask)) % 32
			scale := 255 / float32(mask>>shift)
			for in, out := 0, c; out < len(dst); in, out = in+4, out+channels {
				value := binary.LittleEndian.Uint32(src[in:]) & mask >> shift
				if mask>>shift != 0xff {
					value = uint32(int32(float32(value) * scale))
				}
				dst[out] = byte(value)
			}
		}
	}
}

// transparencyTest returns what finds a 32-bit pixel that is not opaque, or nil if there is no alpha.
func (b bitFields) transparencyTest() codec.RowTest {
	if b[3] == 0 {
		return nil
	}
	return codec.LacksBits(uint64(b[3])<<32 | uint64(b[3]))
}
