// Package resample orients, resizes, crops and normalises 8-bit rows, equal to Pillow, OpenCV, torchvision and NumPy to the bit.
// It knows nothing of files or options.
//
// A job is a chain of passes that pull rows from one another, each through a window of a few strips.
// Rows have a plane for each channel. The passes work on the image as it is stored, with their weights mirrored
// and their order swapped to suit its orientation; only the result is made upright.
package resample

import (
	"context"
	"image"

	"github.com/refprep/refprep/internal/pool"
)

// Job describes one image's way from stored rows to upright, resized rows. Every side is at least 1.
type Job struct {
	Width, Height       int // As stored.
	Orientation         int // EXIF's 1 to 8, applied before resizing. Any other value means upright.
	OutWidth, OutHeight int // Upright, before cropping.
	Filter              Filter
	// Crop is the part of the upright, resized picture to keep, which must lie within it. Zero keeps all.
	Crop image.Rectangle
	Flip bool // Mirror left to right after cropping.
}

// A pass makes rows out of the rows of the pass before it.
type pass interface {
	needs() needs
	start(in *window, scratch []byte) producer
}

// needs is what a pass takes and gives, known without computing any weights.
type needs struct {
	width, height int  // Of its result.
	colours       bool // Its result has three planes even if its input is grey.
	// It takes and gives whole strips of so many rows, or else single rows.
	takes, gives int
	reach        int // The most input rows that it looks at together, if they may lie in several strips.
	scratch      int // Bytes from the pool.
	heap         int // Other bytes, at most.
}

// plan returns the passes that resize the stored rows, and the step that makes their result upright.
func (j Job) plan() ([]pass, placement) {
	o := orientationOf(j.Orientation)
	x, y := j.storedAxes(o)
	place := placement{transposed: o.transposed, mirror: o.mirrorX != j.Flip, upsideDown: o.mirrorY}
	if o.transposed {
		place.mirror, place.upsideDown = o.mirrorY != j.Flip, o.mirrorX
	}
	place.area = image.Rect(0, 0, x.kept(), y.kept())
	if _, convolves := curves[j.Filter]; !convolves && (x.in != x.out || y.in != y.out) {
		return []pass{samplingPass{x, y}}, place
	}
	// An axis that keeps its size has no pass to crop it.
	if x.in == x.out {
		place.area.Min.X, place.area.Max.X = x.from, x.to
	}
	if y.in == y.out {
		place.area.Min.Y, place.area.Max.Y = y.from, y.to
	}
	return convolutionPasses(x, y), place
}

// layout returns the sizes of the window before each pass and before the placement, and what all of them need in sum.
func layout(source sourcePass, passes []pass, place placement) (windows []windowSize, scratch, heap int) {
	before, planes := source.needs(), source.planes()
	scratch = roundUp(before.scratch, cacheLine)
	add := func(next needs) {
		if before.colours {
			planes = channels
		}
		size := sizeWindow(before, next, planes)
		windows = append(windows, size)
		scratch += size.bytes() + roundUp(next.scratch, cacheLine)
		heap += next.heap
		before = next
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
	_, scratch, heap := layout(sourcePass{Source{Planes: Packed}, j.Width, j.Height}, passes, place)
	total := int64(scratch + heap)
	return total + total/4 + bookkeeping // The pool and the heap round sizes up.
}

// Run reads all of src and emits each output row once, in any order. A row is valid during the call.
func (j Job) Run(ctx context.Context, src Source, emit func(y int, row Row)) error {
	source := sourcePass{src, j.Width, j.Height}
	passes, place := j.plan()
	windows, scratch, _ := layout(source, passes, place)
	buffer := pool.Get(scratch)
	defer pool.Put(buffer)
	take := func(n int) []byte {
		part := buffer[:n:n]
		buffer = buffer[roundUp(n, cacheLine):]
		return part
	}

	stored := windows[0].open(ctx, source.start(take(source.needs().scratch)), take(windows[0].bytes()))
	stored.sequential = true
	rows := stored
	for i, p := range passes {
		rows = windows[i+1].open(ctx, p.start(rows, take(p.needs().scratch)), take(windows[i+1].bytes()))
	}
	if err := place.run(ctx, rows, take(place.needs().scratch), emit); err != nil {
		return err
	}
	// A decoder reports damage with its last row, which no output may have needed.
	return stored.advance(j.Height-1, j.Height)
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }
