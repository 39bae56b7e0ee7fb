// Package ycbcr turns rows of Y, Cb, Cr and alpha into 8-bit RGB, several times faster than libheif does.
// It knows no file format.
package ycbcr

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/refprep/refprep/internal/decode/codec"
)

// The planes, in their order.
const (
	luma = iota
	blue
	red
	alpha
)

// The matrices that are not defined by weights.
const (
	identity = 0
	yCgCo    = 8
)

// lumaWeights has the shares of red and blue in luma, for each matrix that is defined by them.
var lumaWeights = map[int][2]float64{
	1: {0.2126, 0.0722}, 2: {0.299, 0.114}, 4: {0.30, 0.11}, 5: {0.299, 0.114}, 6: {0.299, 0.114},
	7: {0.212, 0.087}, 9: {0.2627, 0.0593},
	12: {0.2126, 0.0722}, // This one is derived from the primaries, which are taken for those of sRGB.
}

// Planes is the layout of a row: all its samples of one plane, and then those of the next.
type Planes struct {
	Width int
	// Depths are at most 16, and 0 for a plane that is absent. Samples of over 8 bits take two bytes, in native order.
	Depths [4]int
	// Halved is set if Cb and Cr have one sample for two columns.
	Halved, FullRange bool
	// Matrix is a number from ITU-T H.273.
	Matrix int
}

// Check refuses planes that cannot be converted.
func (p *Planes) Check(format codec.Format) error {
	for c, depth := range p.Depths {
		if optional := c == alpha || c != luma && p.Depths[blue]+p.Depths[red] == 0; depth < 8 && (depth > 0 || !optional) {
			return codec.Unsupported(format, "%d-bit samples", depth)
		}
	}
	if _, known := lumaWeights[p.Matrix]; !known && p.Matrix != identity && p.Matrix != yCgCo && p.Depths[blue] > 0 {
		return codec.Unsupported(format, "colour matrix %d", p.Matrix)
	}
	return nil
}

func (p *Planes) samples(plane int) int {
	if p.Halved && (plane == blue || plane == red) {
		return codec.CeilDiv(p.Width, 2)
	}
	return p.Width
}

// RowBytes is the size of a row.
func (p *Planes) RowBytes() (size int) {
	for plane, depth := range p.Depths {
		size += p.samples(plane) * codec.CeilDiv(depth, 8)
	}
	return size
}

// Converter returns what turns a row into 8-bit RGB, or into RGBA if channels is 4.
func (p *Planes) Converter(channels int) codec.ConvertRow {
	matrix := p.colourMatrix()
	var rows [4][]byte
	for plane := range rows {
		rows[plane] = bytes.Repeat([]byte{255}, p.samples(plane)) // Absent alpha is opaque.
	}
	toRGB := func(dst, src []byte) {
		for plane, depth := range p.Depths {
			n := len(rows[plane])
			if depth == 8 {
				rows[plane], src = src[:n], src[n:]
			} else if depth > 8 {
				narrow(rows[plane], src, depth)
				src = src[2*n:]
			}
		}
		matrix.convert(dst, rows[luma], rows[blue], rows[red], p.Halved)
	}
	if channels == 3 {
		return toRGB
	}
	rgb := make([]byte, 3*p.Width+1)
	return func(dst, src []byte) {
		toRGB(rgb, src)
		for x, opacity := range rows[alpha] {
			binary.LittleEndian.PutUint32(dst[4*x:], binary.LittleEndian.Uint32(rgb[3*x:])&0xffffff|uint32(opacity)<<24)
		}
	}
}

// narrow keeps the top eight bits of each sample.
func narrow(dst, src []byte, depth int) {
	shift := uint(depth-8) % 16
	for native := binary.NativeEndian; len(dst) >= 4; dst, src = dst[4:], src[8:] {
		four := native.Uint64(src) >> shift & 0x00ff00ff00ff00ff
		four = (four | four>>8) & 0x0000ffff0000ffff
		native.PutUint32(dst, uint32(four|four>>16))
	}
	for x := range dst {
		dst[x] = byte(binary.NativeEndian.Uint16(src[2*x:]) >> shift)
	}
}

func (p *Planes) colourMatrix() *colourMatrix {
	kr, kb := lumaWeights[p.Matrix][0], lumaWeights[p.Matrix][1]
	kg := 1 - kr - kb
	// What each plane adds to red, green and blue.
	shares := [3][3]float64{{1, 1, 1}, {0, -2 * kb * (1 - kb) / kg, 2 * (1 - kb)}, {2 * (1 - kr), -2 * kr * (1 - kr) / kg, 0}}
	zero, span := [3]int32{0, 128, 128}, [3]float64{255, 255, 255}
	if !p.FullRange {
		zero[luma], span = 16, [3]float64{219, 224, 224}
	}
	switch {
	case p.Depths[blue] == 0:
		shares[blue], shares[red] = [3]float64{}, [3]float64{}
	case p.Matrix == identity:
		shares = [3][3]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}
		zero[blue], zero[red], span[blue], span[red] = zero[luma], zero[luma], span[luma], span[luma]
	case p.Matrix == yCgCo:
		shares[blue], shares[red] = [3]float64{-1, 1, -1}, [3]float64{1, 0, -1}
	}
	m := new(colourMatrix)
	for colour := range m {
		m[colour].offset = 1 << (fractionBits - 1)
		for plane := range shares {
			weight := int32(math.Round(shares[plane][colour] * 255 / span[plane] * (1 << fractionBits)))
			m[colour].weights[plane] = weight
			m[colour].offset -= weight * zero[plane]
		}
	}
	return m
}
