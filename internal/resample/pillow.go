package resample

import "github.com/refprep/refprep/tensor"

// pillowPasses returns a pass for each axis that changes, in Pillow's order: each rounds to 8 bits, so they do not commute.
func pillowPasses(x, y axis, turned bool) []pass {
	horizontal, vertical := x, y
	if turned {
		horizontal, vertical = y, x
	}
	verticalFirst := vertical.in > 100*horizontal.in && vertical.out < vertical.in
	switch {
	case y.in == y.out:
		return []pass{acrossPass{x, y.in}}
	case x.in == x.out:
		return []pass{newDownPass(y, x.in)}
	case verticalFirst == turned:
		return []pass{acrossPass{x, y.in}, newDownPass(y, x.out)}
	default:
		return []pass{newDownPass(y, x.in), acrossPass{x, y.out}}
	}
}

// An acrossPass resizes each row.
type acrossPass struct {
	axis
	height int
}

func (p acrossPass) needs() needs {
	return needs{width: p.out, height: p.height, reach: oneStrip, scratch: acrossScratch(p.maxPairs()), heap: p.weightsBytes()}
}

func (p acrossPass) start(in *window, scratch []byte) Source {
	return &acrossRows{in: in, weights: p.weights(true), scratch: scratch}
}

type acrossRows struct {
	in      *window
	weights *weights
	scratch []byte
	y       int
}

func (r *acrossRows) Read(dst []byte, stride, n int) error {
	if err := r.in.advance(r.y, r.y+n); err != nil {
		return err
	}
	blendAcross(dst, stride, r.in.strip(r.y), r.in.stride, n, r.weights, r.scratch)
	r.y += n
	return nil
}

// maxHeldRows is the most rows that are held for one output row. Past it, running sums take less memory.
const maxHeldRows = 128

func newDownPass(a axis, width int) pass {
	if 2*a.maxPairs() > maxHeldRows {
		return summingPass{a, width}
	}
	return downPass{a, width}
}

// A downPass resizes each column, making an output row from all its input rows at once.
type downPass struct {
	axis
	width int
}

func (p downPass) needs() needs {
	return needs{width: p.width, height: p.out, reach: 2 * p.maxPairs(), heap: p.weightsBytes()}
}

func (p downPass) start(in *window, _ []byte) Source {
	w := p.weights(false)
	rows := make([][]byte, 2*p.maxPairs())
	return &rowByRow{make: func(dst []byte, y int) error {
		s := w.spans[y]
		if err := in.advance(int(s.first), min(s.end(), p.in)); err != nil {
			return err
		}
		blendDown(dst[:roundUp(p.width*channels, vectorBytes)], in.rows(rows, int(s.first), s.end()), w.of(s))
		return nil
	}}
}

// A summingPass resizes each column by a large factor, adding each strip to the output rows that it bears on.
type summingPass struct {
	axis
	width int
}

// openSums bounds the output rows that one strip bears on: bicubic's four, and one more where spans end within it.
const openSums = 5

func (p summingPass) rowBytes() int { return roundUp(p.width*channels, vectorBytes) }

func (p summingPass) needs() needs {
	return needs{width: p.width, height: p.out, reach: oneStrip, scratch: min(openSums, p.out) * p.rowBytes() * 4, heap: p.weightsBytes()}
}

func (p summingPass) start(in *window, scratch []byte) Source {
	w := p.weights(true) // So that no pair lies across two strips.
	rows := make([][]byte, stripRows)
	clear(scratch)
	sumsOf := func(y int) []int32 { return tensor.View[int32](scratch)[y%openSums*p.rowBytes():][:p.rowBytes()] }
	top := 0
	return &rowByRow{make: func(dst []byte, y int) error {
		for ; top < w.spans[y].end(); top += stripRows {
			if err := in.advance(top, min(top+stripRows, p.in)); err != nil {
				return err
			}
			for i, s := range w.spans[y:min(y+openSums, p.out)] {
				if first, end := max(int(s.first), top), min(s.end(), top+stripRows); first < end {
					addDown(sumsOf(y+i), in.rows(rows, first, end), w.of(s)[(first-int(s.first))/2:][:(end-first)/2])
				}
			}
		}
		roundSums(dst, sumsOf(y))
		clear(sumsOf(y))
		return nil
	}}
}
