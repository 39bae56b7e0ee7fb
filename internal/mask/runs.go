package mask

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/decode/codec"
)

// shade is red, green and blue at the file's own depth.
type shade [3]uint16

func grey(value uint16) shade { return shade{value, value, value} }

func (s shade) largest() int { return int(max(s[0], s[1], s[2])) }

// near reports whether no channel differs by more than tolerance.
func (s shade) near(other shade, tolerance int) bool {
	distance := func(c int) int { return int(max(s[c], other[c]) - min(s[c], other[c])) }
	return max(distance(0), distance(1), distance(2)) <= tolerance
}

// distinct collects the first few different shades.
type distinct []shade

// several is as many shades as distinct keeps.
const several = 6

func (d *distinct) add(s shade) {
	if len(*d) < several && !slices.Contains(*d, s) {
		*d = append(*d, s)
	}
}

func (d distinct) String() string {
	var names []string
	for _, s := range d {
		if s == grey(s[0]) {
			names = append(names, fmt.Sprint(s[0]))
		} else {
			names = append(names, fmt.Sprintf("rgb(%d,%d,%d)", s[0], s[1], s[2]))
		}
	}
	return strings.Join(names, ", ")
}

type pixel struct {
	colour       shade
	alpha, index uint16
}

// span returns how many values a sample can have.
func span(raster *codec.Raster) int { return 1 << (8 * sampleBytes(raster)) }

func sampleBytes(raster *codec.Raster) int { return (raster.Depth + 7) / 8 }

// runs yields each stretch of equal pixels with its length. A mask has few, so its rules cost little.
// It reads a run before yielding it, and ends early when ctx does.
func runs(ctx context.Context, raster *codec.Raster) iter.Seq2[pixel, int] {
	return func(yield func(pixel, int) bool) {
		step := raster.Channels * sampleBytes(raster)
		rest := raster.Pix[:raster.Width*raster.Height*step]
		for count := 0; len(rest) > 0; count++ {
			if count%4096 == 0 && ctx.Err() != nil {
				return
			}
			n := 1 + sharedPrefix(rest, rest[step:])/step
			if !yield(pixelOf(raster, rest[:step]), n) {
				return
			}
			rest = rest[n*step:]
		}
	}
}

// rewrite replaces each pixel by one byte, in the raster's own memory.
func rewrite(ctx context.Context, raster *codec.Raster, value func(pixel) uint8) []uint8 {
	rest := raster.Pix
	for p, n := range runs(ctx, raster) {
		if v := value(p); v == 0 {
			clear(rest[:n])
		} else {
			codec.RepeatPair(rest[:n], [2]byte{v, v})
		}
		rest = rest[n:]
	}
	return raster.Pix[:raster.Width*raster.Height]
}

// sharedPrefix counts the leading bytes that a and the shorter b have in common.
func sharedPrefix(a, b []byte) int {
	const stride = 128 // Comparing this many at once costs little more than comparing eight.
	n := 0
	for n+8 <= len(b) {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
		for n += 8; n%stride == 8 && n+stride <= len(b) && bytes.Equal(a[n:n+stride], b[n:n+stride]); {
			n += stride
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func pixelOf(raster *codec.Raster, stored []byte) pixel {
	if raster.Palette != nil {
		c := raster.Palette[stored[0]]
		return pixel{shade{uint16(c.R), uint16(c.G), uint16(c.B)}, uint16(c.A), uint16(stored[0])}
	}
	sample := func(channel int) uint16 {
		if raster.Depth > 8 {
			return binary.BigEndian.Uint16(stored[2*channel:])
		}
		return uint16(stored[channel])
	}
	p := pixel{colour: grey(sample(0)), alpha: uint16(span(raster) - 1)}
	if raster.Channels >= 3 {
		p.colour[1], p.colour[2] = sample(1), sample(2)
	}
	if raster.Channels%2 == 0 {
		p.alpha = sample(raster.Channels - 1)
	} else if bytes.Equal(stored, raster.Key) {
		p.alpha = 0
	}
	return p
}
