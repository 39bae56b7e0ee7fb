package decode

import (
	"encoding/binary"
	"image/color"
)

// mappedRows passes each row of a source through a function.
type mappedRows struct {
	sampleRows
	row     []byte
	convert convertRow
}

// mapRows returns rows laid out as layout says. A nil convert means that those of src already are.
func mapRows(src sampleRows, layout Raster, convert convertRow) sampleRows {
	if convert == nil {
		return src
	}
	return &mappedRows{src, make([]byte, layout.rowBytes()), convert}
}

func (m *mappedRows) Next() ([]byte, error) {
	row, err := m.sampleRows.Next()
	if err != nil {
		return nil, err
	}
	m.convert(m.row, row)
	return m.row, nil
}

func roundTo8(dst, src []byte) {
	for i := range dst {
		dst[i] = byte((uint32(binary.BigEndian.Uint16(src[2*i:])) + 128) / 257)
	}
}

// keepLeading keeps the first bytes of each pixel.
func keepLeading(kept, pixelBytes int) convertRow {
	return func(dst, src []byte) {
		for ; len(dst) > 0; dst, src = dst[kept:], src[pixelBytes:] {
			copy(dst[:kept], src)
		}
	}
}

func paletteWithAlpha(palette []color.NRGBA) convertRow {
	return func(dst, src []byte) {
		for ; len(dst) >= 4; dst, src = dst[4:], src[2:] {
			binary.LittleEndian.PutUint32(dst, packRGB(palette[src[0]])|uint32(src[1])<<24)
		}
	}
}

// unpremultiply divides the high bytes of colours by those of alpha, as Pillow does.
func unpremultiply(channels, sampleBytes int) convertRow {
	return func(dst, src []byte) {
		for ; len(dst) > 0; dst, src = dst[channels:], src[channels*sampleBytes:] {
			alpha := src[(channels-1)*sampleBytes]
			clear(dst[:channels])
			for c := 0; alpha > 0 && c < channels-1; c++ {
				dst[c] = byte(min(uint32(src[c*sampleBytes])*255/uint32(alpha), 255))
			}
			dst[channels-1] = alpha
		}
	}
}
