package preprocess

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

// readMask returns 1 for each foreground pixel and 0 for the others, in the raster's own memory.
// Training keeps only pixels equal to 255; this agrees on such masks, and also reads the kinds that training would empty.
func readMask(ctx context.Context, raster *decode.Raster, threshold int) ([]uint8, error) {
	read := chooseReading(ctx, raster)
	var err error
	if threshold == 0 {
		threshold, err = findThreshold(ctx, raster, read)
	}
	if err == nil {
		written := 0
		for pixel, n := range runs(ctx, raster) {
			var value uint8
			if read(pixel).largest() >= threshold {
				value = 1
			}
			fill(raster.Pix[written:written+n], tensor.Uint8, value)
			written += n
		}
	}
	if ctx.Err() != nil { // Then the runs ended early.
		return nil, ctx.Err()
	}
	return raster.Pix[:raster.Width*raster.Height], err
}

// A reading picks the part of a pixel that draws the mask.
type reading func(maskPixel) shade

func byColour(p maskPixel) shade { return p.colour }
func byIndex(p maskPixel) shade  { return grey(p.index) }
func byAlpha(p maskPixel) shade  { return grey(p.alpha) }

func chooseReading(ctx context.Context, raster *decode.Raster) reading {
	if raster.Palette == nil && raster.Key == nil && raster.Channels%2 == 1 {
		return byColour
	}
	var black, coloured, translucent bool
	var visibleColours, visibleIndexes distinct
	for pixel := range runs(ctx, raster) {
		black = black || pixel.colour == shade{}
		coloured = coloured || pixel.colour != shade{}
		translucent = translucent || int(pixel.alpha) < span(raster)-1
		if pixel.alpha > 0 {
			visibleColours.add(byColour(pixel))
			visibleIndexes.add(byIndex(pixel))
		}
	}
	read, visible := reading(byColour), visibleColours
	if raster.Palette != nil && (!black || !coloured) {
		read, visible = byIndex, visibleIndexes
	}
	if translucent && len(visible) <= 1 {
		return byAlpha
	}
	return read
}

// findThreshold accepts a mask of one colour, or a grey one with soft edges or JPEG noise.
func findThreshold(ctx context.Context, raster *decode.Raster, read reading) (int, error) {
	var marked, aboveLowest distinct
	var lowest, highest int
	allGrey := true
	for pixel, n := range runs(ctx, raster) {
		colour := read(pixel)
		value := colour.largest()
		allGrey = allGrey && colour == grey(colour[0])
		if value > 0 {
			marked.add(colour)
		}
		if value < span(raster)/8 {
			lowest += n
			continue
		}
		aboveLowest.add(colour)
		if value >= span(raster)*7/8 {
			highest += n
		}
	}
	if len(marked) <= 1 {
		return 1, nil
	}
	extremes := float64(lowest+highest) / float64(raster.Width*raster.Height)
	if allGrey && extremes >= 0.9 && highest > 0 && len(aboveLowest) >= 2 {
		return span(raster) / 2, nil
	}
	return 0, fault.New(fault.BadMask, "it has several values besides 0, such as %v, so its foreground is not clear. "+
		"Send a class map as label, one mask for each object, or a mask_threshold", marked)
}

// distinct collects the first few different shades.
type distinct []shade

func (d *distinct) add(s shade) {
	const enough = 6
	if len(*d) < enough && !slices.Contains(*d, s) {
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
