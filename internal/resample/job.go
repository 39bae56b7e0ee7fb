// Package resample orients, resizes and normalises 8-bit RGB rows, equal to Pillow, OpenCV and NumPy to the bit.
//
// A job is a chain of passes that pull rows from one another, each through a window of a few strips.
// The passes work on the image as it is stored, with their weights mirrored and their order swapped
// to suit its orientation; only the result is turned.
package resample

import (
	"context"

	"github.com/refprep/refprep/internal/pool"
)

// Filter names a library's way of resizing.
type Filter int

// The filters.
const (
	PillowBilinear Filter = iota
	PillowBicubic
	OpenCVLinear
)

// Source gives an image's stored rows, top to bottom.
type Source interface {
	// Read fills the next n rows with packed 8-bit RGB, row i at dst[i*stride:].
	Read(dst []byte, stride, n int) error
}

// Job describes one image's way from stored rows to upright, resized rows. Every side is at least 1.
type Job struct {
	Width, Height       int // As stored.
	Orientation         int // EXIF's 1 to 8, applied before resizing. Any other value means upright.
	OutWidth, OutHeight int // Upright.
	Filter              Filter
	Flip                bool // Mirror left to right after resizing.
}

// A pass makes rows out of the rows of the pass before it.
type pass interface {
	needs() needs
	// start returns the pass's rows, which are read in whole strips of a window.
	start(in *window, scratch []byte) Source
}

// needs is what a pass takes and gives, known without computing any weights.
type needs struct {
	width, height int // Of its result.
	reach         int // The most input rows that it looks at together.
	scratch       int // Bytes from the pool.
	heap          int // Other bytes, at most.
}

// plan returns the passes that resize the stored rows, and the step that makes their result upright.
func (j Job) plan() ([]pass, placement) {
	o := orientationOf(j.Orientation)
	x := axis{in: j.Width, out: j.OutWidth, filter: j.Filter, mirrored: o.mirrorX}
	y := axis{in: j.Height, out: j.OutHeight, filter: j.Filter, mirrored: o.mirrorY}
	place := placement{turn: o.turn, mirror: o.mirrorX != j.Flip, upsideDown: o.mirrorY}
	if o.turn {
		x.out, y.out = y.out, x.out
		place.mirror, place.upsideDown = o.mirrorY != j.Flip, o.mirrorX
	}
	place.width, place.height = x.out, y.out
	switch {
	case x.in == x.out && y.in == y.out:
		return nil, place
	case j.Filter == OpenCVLinear:
		return []pass{openCVPass{x, y, o.turn}}, place
	default:
		return pillowPasses(x, y, o.turn), place
	}
}

// layout returns the sizes of the window before each pass and before the placement, and what all of them need in sum.
func (j Job) layout(passes []pass, place placement, overlap bool) (windows []windowSize, scratch, heap int) {
	width, height := j.Width, j.Height
	add := func(n needs) {
		size := sizeWindow(width, height, n.reach)
		if windows == nil {
			size = size.forDecoder(overlap)
		}
		windows = append(windows, size)
		scratch += roundUp(size.bytes(), cacheLine) + roundUp(n.scratch, cacheLine)
		heap += n.heap
		width, height = n.width, n.height
	}
	for _, p := range passes {
		add(p.needs())
	}
	add(place.needs())
	return windows, scratch, heap
}

// Memory returns an upper bound on the bytes that Run holds, weights included.
func (j Job) Memory() int64 {
	const bookkeeping = 16 << 10
	passes, place := j.plan()
	_, scratch, heap := j.layout(passes, place, true)
	total := int64(scratch + heap)
	return total + total/4 + bookkeeping // The pool and the heap round sizes up.
}

// Run reads all of src and emits each upright output row once, in any order. A row is valid during the call.
// With overlap, src is read ahead on a second goroutine, which ends before Run does.
func (j Job) Run(ctx context.Context, src Source, overlap bool, emit func(y int, rgb []byte)) error {
	passes, place := j.plan()
	windows, scratch, _ := j.layout(passes, place, overlap)
	buffer := pool.Get(scratch)
	defer pool.Put(buffer)
	take := func(n int) []byte {
		part := buffer[:n:n]
		buffer = buffer[roundUp(n, cacheLine):]
		return part
	}

	stored := windows[0].open(ctx, src, take(windows[0].bytes()))
	if overlap {
		stored.ahead = readAhead(stored)
		defer stored.ahead.stop()
	}
	rows := stored
	for i, p := range passes {
		size := windows[i+1]
		rows = size.open(ctx, p.start(rows, take(p.needs().scratch)), take(size.bytes()))
	}
	if err := place.run(ctx, rows, take(place.needs().scratch), emit); err != nil {
		return err
	}
	// A decoder reports damage with its last row, which no output may have needed.
	return stored.advance(j.Height-1, j.Height)
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }
