package coco

import (
	"slices"
	"sort"
)

// pycocotools traces an outline on a grid five times finer than the pixels. Where the trace steps over
// the middle of a column of pixels, the column changes between background and foreground.
// That trace is as long as the coordinates are large, so only those steps are computed here.
const (
	fineness = 5
	middle   = fineness / 2 // Column x is crossed between the fine columns fineness*x + middle and the next.
)

// A point is on the fine grid.
type point struct{ x, y int }

// toGrid rounds as C's cast does, towards zero. The conversions here and in along keep a multiply from fusing with an add.
func toGrid(coordinate float64) int { return int(float64(fineness*coordinate) + 0.5) }

// along returns the minor coordinate of an edge after some steps along its major axis.
func along(start int, slope float64, steps int) int {
	return int(float64(start) + float64(slope*float64(steps)) + 0.5)
}

// maxCrossings bounds the work. Outlines that do not overlap cross the columns about once for each pixel at most.
func maxCrossings(pixels int) int { return min(pixels+1<<16, 1<<22) }

// An outlines collects the union of polygons.
type outlines struct {
	width, height int
	crossings     []uint32 // Of the polygon being traced, as positions counted down each column in turn.
	stretches     []uint64 // Of the finished ones: a start in the high half, an end in the low.
	traced        int
}

func (o *outlines) addEdge(a, b point) error {
	first, end := o.columnAt(min(a.x, b.x)), o.columnAt(max(a.x, b.x))
	if o.traced += end - first; o.traced > maxCrossings(o.width*o.height) {
		return badMask("its outlines cross the image's columns more than %d times. Send it as RLE", maxCrossings(o.width*o.height))
	}
	for x := first; x < end; x++ {
		fineY := crossingY(a, b, fineness*x+middle)
		y := min(max(fineY+middle, 0)/fineness, o.height)
		o.crossings = append(o.crossings, uint32(x*o.height+y))
	}
	return nil
}

// columnAt returns the first column that is crossed at or after a fine x.
func (o *outlines) columnAt(fineX int) int { return min(max(fineX+middle, 0)/fineness, o.width) }

// crossingY returns the upper of the two fine rows between which an edge steps from fineX to the next, or back.
func crossingY(a, b point, fineX int) int {
	dx, dy := max(a.x-b.x, b.x-a.x), max(a.y-b.y, b.y-a.y)
	if dx >= dy {
		if a.x > b.x {
			a, b = b, a
		}
		slope := float64(b.y-a.y) / float64(dx)
		return min(along(a.y, slope, fineX-a.x), along(a.y, slope, fineX+1-a.x))
	}
	if a.y > b.y {
		a, b = b, a
	}
	slope := float64(b.x-a.x) / float64(dy)
	return a.y + sort.Search(dy, func(steps int) bool { return (along(a.x, slope, steps+1) > fineX) == (slope > 0) })
}

// closePolygon pairs the crossings, of which each column has an even number.
func (o *outlines) closePolygon() {
	slices.Sort(o.crossings)
	for pair := range slices.Chunk(o.crossings, 2) {
		o.stretches = append(o.stretches, uint64(pair[0])<<32|uint64(pair[1]))
	}
	o.crossings = o.crossings[:0]
}

func (o *outlines) union() RLE {
	slices.Sort(o.stretches)
	mask := builder{RLE: RLE{Width: o.width, Height: o.height}}
	for _, stretch := range o.stretches {
		mask.add(int(stretch>>32), int(uint32(stretch)))
	}
	return mask.finish()
}
