// Package mask finds the foreground in a mask's pixels, and the classes in a label's. It knows nothing of files or tensors.
package mask

import (
	"cmp"
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
)

// Auto is the threshold that Foreground finds by itself.
const Auto = 0

// Foreground returns 1 for each foreground pixel and 0 for the others, in the raster's own memory.
// Training keeps only pixels equal to 255; this agrees on such masks, and also reads the kinds that training would empty.
func Foreground(ctx context.Context, raster *codec.Raster, lossless bool, threshold int) ([]uint8, error) {
	d := findDrawing(ctx, raster, lossless)
	threshold, err := d.threshold(ctx, threshold)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err) // Once ctx is done, the rules have seen only a part.
	}
	values := rewrite(ctx, d.raster, func(p pixel) uint8 {
		if d.shadeOf(p).largest() >= threshold {
			return 1
		}
		return 0
	})
	return values, ctx.Err()
}
