package mask

import (
	"cmp"
	"context"
	"math"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// LabelAdvice ends each refusal of a label.
const LabelAdvice = "send a palette or 8-bit grey PNG whose values are the classes"

func badLabel(cause string, args ...any) error {
	return fault.New(fault.BadLabel, cause+"; "+LabelAdvice, args...)
}

// CheckLabel refuses a file that cannot hold class numbers, before it is decoded.
func CheckLabel(header codec.Header) error {
	if !header.Lossless {
		return badLabel("this file's compression is lossy, which changes class numbers")
	}
	return nil
}

// Classes returns the class of each pixel, in the raster's own memory: its palette index or its grey value.
func Classes(ctx context.Context, raster *codec.Raster) (_ []uint8, err error) {
	if raster.Depth == 1 && raster.Palette == nil {
		return nil, badLabel("it is black and white, and white could mean class 1 or class 255")
	}
	if raster.PixelBytes() == 1 {
		return raster.Pix, nil
	}
	classes := rewrite(ctx, raster, func(p pixel) uint8 {
		switch {
		case err != nil:
		case p.colour != grey(p.colour[0]):
			err = badLabel("it has colours, such as %v, and colours are not class numbers", distinct{p.colour})
		case p.colour[0] > math.MaxUint8:
			err = badLabel("it has the value %d, and classes go up to 255", p.colour[0])
		case raster.Channels%2 == 0 && int(p.alpha) < span(raster)-1:
			err = badLabel("some of its pixels are not opaque, so their class is not clear")
		}
		return uint8(p.colour[0])
	})
	return classes, cmp.Or(ctx.Err(), err)
}
