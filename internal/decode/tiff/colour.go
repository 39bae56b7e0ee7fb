package tiff

import (
	"encoding/binary"
	"image/color"

	"github.com/refprep/refprep/internal/decode/codec"
)

func roundTo8(dst, src []byte) {
	for i := range dst {
		dst[i] = byte((uint32(binary.BigEndian.Uint16(src[2*i:])) + 128) / 257)
	}
}

// keepLeading keeps the first bytes of each pixel.
func keepLeading(kept, pixelBytes int) codec.ConvertRow {
	return func(dst, src []byte) {
		for ; len(dst) > 0; dst, src = dst[kept:], src[pixelBytes:] {
			copy(dst[:kept], src)
		}
	}
}

func paletteWithAlpha(palette []color.NRGBA) codec.ConvertRow {
	return func(dst, src []byte) {
		for ; len(dst) >= 4; dst, src = dst[4:], src[2:] {
			binary.LittleEndian.PutUint32(dst, codec.PackRGB(palette[src[0]])|uint32(src[1])<<24)
		}
	}
}
