package heif

import (
	"encoding/binary"
	"math"

	"github.com/refprep/refprep/internal/decode/codec"
)

// The planes, in the order in which the child sends their rows.
const (
	luma = iota
	blue
	red
	alpha
)

// Matrix coefficients, by their numbers in ITU-T H.273.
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

// planes is the layout of the child's rows. Converting them here is several times faster than in libheif.
type planes struct {
	width             int
	depths            [4]int
	halved, fullRange bool
	matrix            int
}

func (p *planes) check(format codec.Format) error {
	for c, depth := range p.depths {
		if optional := c == alpha || c != luma && p.depths[blue]+p.depths[red] == 0; depth < 8 && (depth > 0 || !optional) {
			return codec.Unsupported(format, "%d-bit samples", depth)
		}
	}
	if _, known := lumaWeights[p.matrix]; !known && p.matrix != identity && p.matrix != yCgCo && p.depths[blue] > 0 {
		return codec.Unsupported(format, "colour matrix %d", p.matrix)
	}
	return nil
}

func (p *planes) samples(plane int) int {
	if p.halved && (plane == blue || plane == red) {
		return codec.CeilDiv(p.width, 2)
	}
	return p.width
}

func (p *planes) rowBytes() (size int) {
	for plane, depth := range p.depths {
		size += p.samples(plane) * codec.CeilDiv(depth, 8)
	}
	return size
}

// converter returns what turns the child's row into 8-bit RGB, or into RGBA if channels is 4.
func (p *planes) converter(channels int) codec.ConvertRow {
	tables := p.tables()
	var rows [4][]byte
	for plane := range rows {
		rows[plane] = make([]byte, p.samples(plane))
	}
	codec.RepeatPair(rows[alpha], [2]byte{255, 255})
	return func(dst, src []byte) {
		for plane, depth := range p.depths {
			n := len(rows[plane])
			if depth == 8 {
				rows[plane], src = src[:n], src[n:]
			} else if depth > 8 {
				narrow(rows[plane], src, depth)
				src = src[2*n:]
			}
		}
		if p.halved {
			tables.convertHalved(dst, rows[luma], rows[blue], rows[red], channels)
		} else {
			tables.convert(dst, rows[luma], rows[blue], rows[red], channels)
		}
		for x := 0; channels == 4 && x < p.width; x++ {
			dst[4*x+3] = rows[alpha][x]
		}
	}
}

// narrow keeps the top eight bits of each sample.
func narrow(dst, src []byte, depth int) {
	shift := uint(depth-8) % 16
	for x := range dst {
		dst[x] = byte(binary.NativeEndian.Uint16(src[2*x:]) >> shift)
	}
}

// A sum holds R, G and B in three lanes of fixed-point numbers. Each has a bias, whose bit alone is set above
// the eight bits of a colour that needs no clipping.
const (
	laneBits, fractionBits = 21, 8
	eachLane               = 1 | 1<<laneBits | 1<<(2*laneBits)
	bias                   = 1 << (laneBits - 1)
	aboveColour            = 1<<laneBits - 1<<(fractionBits+8)
)

// colourTables has what each value of each plane adds to a sum.
type colourTables [3][256]uint64

func (p *planes) tables() *colourTables {
	kr, kb := lumaWeights[p.matrix][0], lumaWeights[p.matrix][1]
	kg := 1 - kr - kb
	shares := [3][3]float64{{1, 1, 1}, {0, -2 * kb * (1 - kb) / kg, 2 * (1 - kb)}, {2 * (1 - kr), -2 * kr * (1 - kr) / kg, 0}}
	zero, span := [3]float64{0, 128, 128}, [3]float64{255, 255, 255}
	if !p.fullRange {
		zero[luma], span = 16, [3]float64{219, 224, 224}
	}
	switch {
	case p.depths[blue] == 0:
		shares[blue], shares[red] = [3]float64{}, [3]float64{}
	case p.matrix == identity:
		shares = [3][3]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}
		zero[blue], zero[red], span[blue], span[red] = zero[luma], zero[luma], span[luma], span[luma]
	case p.matrix == yCgCo:
		shares[blue], shares[red] = [3]float64{-1, 1, -1}, [3]float64{1, 0, -1}
	}
	tables := new(colourTables)
	for plane := range tables {
		for value := range tables[plane] {
			for lane, share := range shares[plane] {
				part := math.Round((float64(value) - zero[plane]) * 255 / span[plane] * share * (1 << fractionBits))
				tables[plane][value] += uint64(int64(part)) << (lane * laneBits)
			}
		}
	}
	for value := range tables[luma] {
		tables[luma][value] += (bias + 1<<(fractionBits-1)) * eachLane
	}
	return tables
}

// rgbOf clips a sum, and packs it as R | G<<8 | B<<16.
func rgbOf(sum uint64) uint32 {
	if sum&(aboveColour*eachLane) != bias*eachLane {
		positive := sum >> (laneBits - 1) & eachLane
		tooBright := (sum&((aboveColour-bias)*eachLane) + (aboveColour-bias)*eachLane) >> (laneBits - 1) & eachLane
		sum = (sum | tooBright*0xff00) & (positive * 0xff00)
	}
	return uint32(sum>>fractionBits&0xff | sum>>laneBits&0xff00 | sum>>(2*laneBits-8)&0xff0000)
}

// convert writes pixels step bytes apart. Each but the last also overwrites the byte after its colour.
func (t *colourTables) convert(dst, y, cb, cr []byte, step int) {
	last := len(y) - 1
	cb, cr = cb[:len(y)], cr[:len(y)]
	for x := range y[:last] {
		binary.LittleEndian.PutUint32(dst[x*step:], rgbOf(t[luma][y[x]]+t[blue][cb[x]]+t[red][cr[x]]))
	}
	codec.PutOne(dst[last*step:], rgbOf(t[luma][y[last]]+t[blue][cb[last]]+t[red][cr[last]]))
}

// convertHalved is convert for one sample of Cb and Cr in two columns.
func (t *colourTables) convertHalved(dst, y, cb, cr []byte, step int) {
	last := len(cb) - 1
	cr = cr[:len(cb)]
	for x := range cb[:last] {
		chroma, pair, to := t[blue][cb[x]]+t[red][cr[x]], y[2*x:2*x+2:2*x+2], 2*x*step
		binary.LittleEndian.PutUint32(dst[to:to+4:to+4], rgbOf(t[luma][pair[0]]+chroma))
		to += step
		binary.LittleEndian.PutUint32(dst[to:to+4:to+4], rgbOf(t[luma][pair[1]]+chroma))
	}
	for x := 2 * last; x < len(y); x++ {
		codec.PutOne(dst[x*step:], rgbOf(t[luma][y[x]]+t[blue][cb[last]]+t[red][cr[last]]))
	}
}
