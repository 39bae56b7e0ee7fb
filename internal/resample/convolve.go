package resample

import "github.com/refprep/refprep/tensor"

// convolutionPasses returns a pass for each axis that changes, in the library's order: each rounds to 8 bits, so they do not commute.
// From here on, horizontal and vertical refer to the stored image.
func convolutionPasses(x, y axis) []pass {
	xFirst := !uprightColumnsFirst(x, y)
	if !x.horizontal {
		xFirst = uprightColumnsFirst(y, x)
	}
	switch {
	case x.in == x.out && y.in == y.out:
		return nil
	case y.in == y.out:
		return []pass{horizontalPass{x, y.in}}
	case x.in == x.out:
		return []pass{newVerticalPass(y, columns{x.in, x.from, x.to})}
	case xFirst:
		return []pass{horizontalPass{x, y.in}, newVerticalPass(y, columns{x.kept(), 0, x.kept()})}
	default:
		return []pass{newVerticalPass(y, x.inputColumns()), horizontalPass{x, y.kept()}}
	}
}

// uprightColumnsFirst reports Pillow's exception for very tall pictures, which torchvision lacks.
func uprightColumnsFirst(x, y axis) bool {
	return !y.filter.IsTorchvision() && y.in > 100*x.in && y.out < y.in
}

// A horizontalPass resizes each row.
type horizontalPass struct {
	axis
	height int
}

func (p horizontalPass) needs() needs {
	return needs{
		width: p.kept(), height: p.height, takes: horizontalStrip, gives: horizontalStrip,
		scratch: horizontalScratch(p.maxPairs()), heap: p.weightsBytes(),
	}
}

func (p horizontalPass) start(in *window, scratch []byte) producer {
	w := p.weights(true)
	return func(dst block, y, n int) error {
		if err := in.advance(y, y+n); err != nil {
			return err
		}
		convolveStrip(dst, in.at(y), n, w, scratch)
		return nil
	}
}

// The horizontal kernels transpose a strip, so that one instruction applies a pair of weights to all its rows.
// They go piece by piece, so that their scratch stays in the first-level cache.
const (
	horizontalStrip = 32
	pieceInputs     = 256
	pieceOutputs    = 64
	pieceBlock      = 16                             // They transpose this many columns at a time.
	columnBytes     = channels * horizontalStrip     // A pixel from each row of a strip.
	pieceSumsBytes  = pieceOutputs * 2 * columnBytes // A piece's results, in words.
)

// horizontalScratch returns the bytes that convolveStrip needs for spans of up to maxPairs.
func horizontalScratch(maxPairs int) int {
	return pieceSumsBytes + (pieceInputs+2*maxPairs+2*pieceBlock)*columnBytes
}

// convolveStrip resizes the first n rows of a strip. Spans start on even inputs.
func convolveStrip(dst, src block, n int, w *weights, scratch []byte) {
	first, end := inputsOf(w.spans)
	perPiece := min(max(pieceInputs*(len(w.spans)-1)/(end-first), 1), pieceOutputs)
	if perPiece > pieceBlock {
		perPiece -= perPiece % pieceBlock
	}
	for x := 0; x < len(w.spans); x += perPiece {
		convolveHorizontal(block{dst.pix[x:], dst.shape}, src, n, w.spans[x:min(x+perPiece, len(w.spans))], w.pairs, scratch)
	}
}

// columns is the part of each row that a vertical pass computes.
type columns struct{ width, from, to int }

// inputColumns returns the inputs on which the kept outputs depend, and a few more.
func (a axis) inputColumns() columns {
	from, to := float64(a.from)*a.scale()-a.radius(), float64(a.to)*a.scale()+a.radius()
	return columns{a.in, max(int(from)-1, 0), min(int(to)+2, a.in)}
}

// vectors widens the columns to whole vectors.
func (c columns) vectors() (from, to int) {
	return c.from / vectorBytes * vectorBytes, roundUp(c.to, vectorBytes)
}

// maxHeldRows is the most rows that are held for one output row. Past it, running sums take less memory.
const maxHeldRows = 128

func newVerticalPass(a axis, c columns) pass {
	if 2*a.maxPairs() > maxHeldRows {
		return summingPass{a, c}
	}
	return verticalPass{a, c}
}

// A verticalPass resizes each column, making an output row from all its input rows at once.
type verticalPass struct {
	axis
	columns columns
}

func (p verticalPass) needs() needs {
	return needs{width: p.columns.width, height: p.kept(), reach: 2 * p.maxPairs(), heap: p.weightsBytes()}
}

func (p verticalPass) start(in *window, _ []byte) producer {
	w := p.weights(false)
	list := make([][]byte, 2*p.maxPairs())
	from, to := p.columns.vectors()
	return rowByRow(func(dst block, y int) error {
		s := w.spans[y]
		if err := in.advance(int(s.first), min(s.end(), p.in)); err != nil {
			return err
		}
		convolveVertical(dst, in.rows(list, int(s.first), s.end()), from, to, w.of(s))
		return nil
	})
}

// A summingPass resizes each column by a large factor, adding each strip to the output rows that it bears on.
type summingPass struct {
	axis
	columns columns
}

const summingStrip = 16

// openSums bounds the output rows that one strip bears on: those that overlap at a row, and one more where spans end within it.
func (p summingPass) openSums() int { return min(int(2*curves[p.filter].support)+1, p.kept()) }

func (p summingPass) needs() needs {
	return needs{
		width: p.columns.width, height: p.kept(), takes: summingStrip,
		scratch: p.openSums() * shapeOf(p.columns.width, channels).stride * 4, heap: p.weightsBytes(),
	}
}

func (p summingPass) start(in *window, scratch []byte) producer {
	w := p.weights(true) // So that no pair lies across two strips.
	list := make([][]byte, summingStrip)
	open := p.openSums()
	from, to := p.columns.vectors()
	clear(scratch)
	sumsOf := func(y int) []int32 { return tensor.View[int32](scratch)[y%open*in.stride:][:in.stride] }
	top := int(w.spans[0].first) / summingStrip * summingStrip
	return rowByRow(func(dst block, y int) error {
		for ; top < w.spans[y].end(); top += summingStrip {
			bottom := top + summingStrip
			if err := in.advance(top, min(bottom, p.in)); err != nil {
				return err
			}
			for i, s := range w.spans[y:min(y+open, len(w.spans))] {
				if first, end := max(int(s.first), top), min(s.end(), bottom); first < end {
					addVertical(sumsOf(y+i), in.shape, in.rows(list, first, end), from, to, w.of(s)[(first-int(s.first))/2:][:(end-first)/2])
				}
			}
		}
		for c := range dst.planes {
			roundSums(dst.plane(c)[from:], sumsOf(y)[c*in.planeStride:][from:to])
		}
		clear(sumsOf(y))
		return nil
	})
}
