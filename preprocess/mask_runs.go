package preprocess

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/refprep/refprep/internal/decode"
)

// shade is red, green and blue at the file's own depth.
type shade [3]uint16

func grey(value uint16) shade { return shade{value, value, value} }

func (s shade) largest() int { return int(max(s[0], s[1], s[2])) }

type maskPixel struct {
	colour       shade
	alpha, index uint16
}

// span returns how many values a sample can have.
func span(raster *decode.Raster) int { return 1 << (8 * sampleBytes(raster)) }

func sampleBytes(raster *decode.Raster) int { return (raster.Depth + 7) / 8 }

// runs yields each stretch of equal pixels with its length. A mask has few, so its rules cost little.
// It reads a run before yielding it, and ends early when ctx does.
func runs(ctx context.Context, raster *decode.Raster) iter.Seq2[maskPixel, int] {
	return func(yield func(maskPixel, int) bool) {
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

// sharedPrefix counts the leading bytes that a and the shorter b have in common.
func sharedPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(b); n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func pixelOf(raster *decode.Raster, stored []byte) maskPixel {
	if raster.Palette != nil {
		c := raster.Palette[stored[0]]
		return maskPixel{shade{uint16(c.R), uint16(c.G), uint16(c.B)}, uint16(c.A), uint16(stored[0])}
	}
	sample := func(channel int) uint16 {
		if raster.Depth > 8 {
			return binary.BigEndian.Uint16(stored[2*channel:])
		}
		return uint16(stored[channel])
	}
	pixel := maskPixel{colour: grey(sample(0)), alpha: uint16(span(raster) - 1)}
	if raster.Channels >= 3 {
		pixel.colour[1], pixel.colour[2] = sample(1), sample(2)
	}
	if raster.Channels%2 == 0 {
		pixel.alpha = sample(raster.Channels - 1)
	} else if bytes.Equal(stored, raster.Key) {
		pixel.alpha = 0
	}
	return pixel
}
