package mask

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// faint is the end of the lowest eighth of the range. Soft edges and compression leave such values in the background.
func faint(raster *codec.Raster) int { return span(raster) / 8 }

// eighth is an eighth of levels.count.
const eighth = 32

// levels sums up a drawing. A pixel's level is its largest channel.
type levels struct {
	count          [256]int // Pixels, by the top eight bits of their level.
	highest        int
	marked, strong distinct // The shades other than black, and those that are not faint.
	allGrey        bool
}

func (d drawing) levels(ctx context.Context) *levels {
	l, tint := &levels{allGrey: true}, 0
	if d.lossy { // WebP does not keep grey quite grey.
		tint = faint(d.raster) / 4
	}
	for p, n := range runs(ctx, d.raster) {
		s := d.shadeOf(p)
		level := s.largest()
		l.count[level*len(l.count)/span(d.raster)] += n
		l.highest, l.allGrey = max(l.highest, level), l.allGrey && s.near(grey(s[0]), tint)
		if level > 0 {
			l.marked.add(s)
		}
		if level >= faint(d.raster) {
			l.strong.add(s)
		}
	}
	return l
}

// inEighths counts the pixels from one eighth of the range to before another.
func (l *levels) inEighths(from, to int) int { return l.between(eighth*from, eighth*to) }

func (l *levels) between(from, to int) (pixels int) {
	for _, n := range l.count[from:to] {
		pixels += n
	}
	return pixels
}

// threshold returns the lowest level of the foreground: the one given, unless that is Auto.
func (d drawing) threshold(ctx context.Context, given int) (int, error) {
	if given >= faint(d.raster) || given != Auto && !d.lossy {
		return given, nil
	}
	l := d.levels(ctx)
	switch {
	case d.lossy && 0 < l.highest && l.highest < faint(d.raster):
		return 0, fault.New(fault.BadMask, "its largest value is %d, and lossy compression does not keep values so faint, "+
			"so part of the mask is lost. Save the mask as a PNG", l.highest)
	case given != Auto:
		return given, nil
	case len(l.marked) <= 1:
		return 1, nil
	case d.isAlpha && l.inEighths(0, 1) > 0 && l.highest >= faint(d.raster):
		return l.faintestStroke() * span(d.raster) / len(l.count) / 2, nil
	case l.isSoftWhite():
		if !d.hasGreyClass(ctx, l) {
			return span(d.raster) / 2, nil
		}
	case d.lossy:
		if colour := d.brightestColour(ctx, l.highest); d.showsOnly(ctx, colour) {
			return (colour.largest() + 1) / 2, nil
		}
	}
	advice := "or a mask_threshold"
	if d.hasClear { // A threshold would apply to the colours.
		advice = "or the alpha channel alone if the transparency is the mask"
	}
	return 0, fault.New(fault.BadMask, "it has several values besides 0, such as %v, so its foreground is not clear. "+
		"Send a class map as label, one mask for each object in white on black, %s", l.marked, advice)
}

// faintestStroke returns the alpha, out of 256, of a half-clear brush. Its strokes are more opaque where they overlap.
// Where no alpha is common, the edges are merely soft, and the strongest counts.
func (l *levels) faintestStroke() int {
	painted, strongest := l.inEighths(1, 8), 0
	for level := eighth; level < 7*eighth; level++ {
		if 8*l.count[level] >= painted {
			return level
		} else if l.count[level] > 0 {
			strongest = level
		}
	}
	if l.inEighths(7, 8) > 0 {
		return len(l.count)
	}
	return strongest
}

// isSoftWhite reports whether the drawing is white on black, with soft edges or noise.
// A class map with 255 for its borders has no second value that is not faint.
func (l *levels) isSoftWhite() bool {
	return l.allGrey && 10*l.inEighths(1, 7) <= l.inEighths(0, 8) && l.inEighths(7, 8) > 0 && len(l.strong) >= 2
}

// hasGreyClass tells a small class from soft edges, whose greys are spread over all levels and are nowhere flat.
func (d drawing) hasGreyClass(ctx context.Context, l *levels) bool {
	const band = eighth / 2 // Compression spreads one grey over this many levels.
	var lowest, most int
	for from := eighth; from+band <= 7*eighth; from++ {
		if pixels := l.between(from, from+band); pixels > most {
			lowest, most = from, pixels
		}
	}
	if 4*most <= l.inEighths(1, 7) {
		return false
	}
	at, squares := 0, newSquareFinder(d.raster.Width, patchSide)
	for p, n := range runs(ctx, d.raster) {
		level := d.shadeOf(p).largest() * len(l.count) / span(d.raster)
		if lowest <= level && level < lowest+band && squares.add(at, at+n) {
			return true
		}
		at += n
	}
	return false
}
