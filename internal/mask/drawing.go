package mask

import (
	"context"
	"math"

	"github.com/refprep/refprep/internal/decode/codec"
)

// drawing is the part of an image that holds the mask: its colours, its palette indexes or its alpha.
type drawing struct {
	raster                  *codec.Raster
	byIndex, isAlpha, lossy bool
	hasClear                bool // Whether there are clear pixels, although the mask is not drawn in alpha.
}

func (d drawing) shadeOf(p pixel) shade {
	if d.byIndex {
		return grey(p.index)
	}
	return p.colour
}

// findDrawing may reuse the raster's memory.
func findDrawing(ctx context.Context, raster *codec.Raster, lossless bool) drawing {
	d := drawing{raster: raster, lossy: !lossless}
	if raster.Palette == nil && raster.Key == nil && raster.Channels%2 == 1 {
		return d
	}
	s := survey{opaque: span(raster) - 1, highest: [3]int{math.MaxInt, math.MaxInt, math.MaxInt}}
	if d.lossy {
		s.noise = faint(raster)
	}
	for p, n := range runs(ctx, raster) {
		s.add(p, n)
	}
	// A palette without black, or of nothing but black, only displays the indexes.
	d.byIndex = raster.Palette != nil && (!s.black || !s.coloured)
	oneColour := s.oneColour() && (!d.byIndex || len(s.opaqueIndexes) <= 1)
	if s.translucent && oneColour || s.clear && s.isPhoto() {
		return drawing{raster: alphaOf(ctx, raster), isAlpha: true}
	}
	d.hasClear = s.clear
	return d
}

// survey gathers what tells where a mask is drawn.
type survey struct {
	opaque int // The largest alpha.
	noise  int // How far compression may have moved a colour.

	black, coloured    bool
	translucent, clear bool
	opaqueIndexes      distinct

	// The rest is about the pixels that are not clear.
	visible, changes int // changes counts those that differ in colour from the one before.
	colours          distinct
	lowest, highest  [3]int // The colours that could have painted all of them.
	previous         pixel
}

func (s *survey) add(p pixel, n int) {
	previous := s.previous
	s.previous = p
	s.black, s.coloured = s.black || p.colour == shade{}, s.coloured || p.colour != shade{}
	s.translucent, s.clear = s.translucent || int(p.alpha) < s.opaque, s.clear || p.alpha == 0
	if p.alpha == 0 {
		return
	}
	s.visible += n
	if previous.alpha > 0 && previous.colour != p.colour {
		s.changes++
	}
	s.colours.add(p.colour)
	slack := s.noise
	if int(p.alpha) == s.opaque {
		s.opaqueIndexes.add(grey(p.index))
	} else {
		slack += 2 * s.opaque / int(p.alpha) // A browser's canvas stores colour times alpha, and so rounds it.
	}
	for c, value := range p.colour {
		s.lowest[c], s.highest[c] = max(s.lowest[c], int(value)-slack), min(s.highest[c], int(value)+slack)
	}
}

func (s *survey) oneColour() bool {
	return s.lowest[0] <= s.highest[0] && s.lowest[1] <= s.highest[1] && s.lowest[2] <= s.highest[2]
}

// isPhoto tells a photo, whose colour changes every few pixels, from the flat areas of a class map.
func (s *survey) isPhoto() bool { return len(s.colours) == several && 4*s.changes >= s.visible }

// alphaOf returns the alpha as a grey image, in the raster's own memory.
func alphaOf(ctx context.Context, raster *codec.Raster) *codec.Raster {
	alpha := &codec.Raster{Width: raster.Width, Height: raster.Height, Channels: 1, Depth: 8}
	if raster.Channels%2 == 1 {
		alpha.Pix = rewrite(ctx, raster, func(p pixel) uint8 { return uint8(p.alpha) })
		return alpha
	}
	alpha.Depth = raster.Depth
	alpha.Pix = raster.Pix[:alpha.RowBytes()*alpha.Height]
	size, step := sampleBytes(raster), raster.PixelBytes()
	for to, from := 0, step-size; to < len(alpha.Pix); to, from = to+size, from+step {
		alpha.Pix[to], alpha.Pix[to+size-1] = raster.Pix[from], raster.Pix[from+size-1]
	}
	return alpha
}
