package mask

import "context"

// brightestColour averages the pixels whose level is near the highest. Flat areas count most, since compression tints the edges.
func (d drawing) brightestColour(ctx context.Context, highest int) (mean shade) {
	var sum [3]int
	var weights int
	for p, n := range runs(ctx, d.raster) {
		if 4*p.colour.largest() >= 3*highest {
			weight := n * min(n, blockSide)
			weights += weight
			for c, value := range p.colour {
				sum[c] += weight * int(value)
			}
		}
	}
	for c := range mean {
		mean[c] = uint16(sum[c] / max(weights, 1))
	}
	return mean
}

// showsOnly reports whether a lossy drawing has one colour on black. Compression leaves other colours along
// the edges, but only a second class fills a square with them, or has them far from the first.
func (d drawing) showsOnly(ctx context.Context, colour shade) bool {
	width, tolerance := d.raster.Width, colour.largest()/6
	blocks, squares := newBlockMap(width, d.raster.Height), newSquareFinder(width, patchSide)
	// Farther from an edge than errors spread, even a similar colour is a second class.
	flatTolerance, flatSquares := span(d.raster)/20, newSquareFinder(width, blockSide+1)
	var at, others int
	for p, n := range runs(ctx, d.raster) {
		end := at + n
		if p.colour.near(colour, colour.largest()/3) {
			blocks.mark(at, end, hasColour)
		}
		isOther := func(tolerance int) bool {
			return !p.colour.near(shade{}, tolerance) && !p.colour.near(colour, tolerance)
		}
		if isOther(flatTolerance) && flatSquares.add(at, end) {
			return false
		}
		if isOther(tolerance) {
			if squares.add(at, end) {
				return false
			}
			blocks.mark(at, end, hasOther)
			others += n
		}
		at = end
	}
	return 5*others <= at && !blocks.hasLoneOther()
}

// squareFinder is given some of an image's pixels in order, and notices when they fill a square.
type squareFinder struct {
	side    int
	columns []column
	end     int // After the latest pixel.
	across  int // How many columns up to that pixel are tall enough.
}

// patchSide is that of the smallest square that counts as a class, and not as part of an edge.
const patchSide = 6

func newSquareFinder(width, side int) *squareFinder {
	return &squareFinder{side: side, columns: make([]column, width)}
}

// column has the row after its latest pixel, and how many it had without a gap until then.
type column struct{ end, height int32 }

func (s *squareFinder) add(from, to int) (filled bool) {
	if from != s.end {
		s.across = 0
	}
	for s.end = from; s.end < to; s.end++ {
		y, c := int32(s.end/len(s.columns)), &s.columns[s.end%len(s.columns)]
		if c.end != y {
			c.height = 0
		}
		c.end, c.height = y+1, c.height+1
		if s.across++; int(c.height) < s.side {
			s.across = 0
		} else if s.across == s.side {
			return true
		}
	}
	return false
}

// blockSide is as far as JPEG and WebP spread an error.
const blockSide = 16

// What a block may hold.
const hasColour, hasOther = 1, 2

// blockMap says what each block of an image holds. It has a border of empty blocks.
type blockMap struct {
	marks         []uint8
	width, stride int // Of the image in pixels, and of the map in blocks.
}

func newBlockMap(width, height int) blockMap {
	stride := width/blockSide + 3
	return blockMap{make([]uint8, stride*(height/blockSide+3)), width, stride}
}

func (b blockMap) mark(from, to int, what uint8) {
	for from < to {
		x, y := from%b.width, from/b.width
		b.marks[(1+y/blockSide)*b.stride+1+x/blockSide] |= what
		from += min(blockSide-x%blockSide, b.width-x)
	}
}

func (b blockMap) hasLoneOther() bool {
	for i, mark := range b.marks {
		if mark != hasOther {
			continue
		}
		var around uint8
		for _, row := range []int{i - b.stride, i, i + b.stride} {
			around |= b.marks[row-1] | b.marks[row] | b.marks[row+1]
		}
		if around&hasColour == 0 {
			return true
		}
	}
	return false
}
