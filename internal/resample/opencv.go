package resample

import (
	"math"

	"github.com/refprep/refprep/tensor"
)

// A tap is one output of OpenCV's linear resize: inputs first and first+1, weighted in 2048ths.
// Either may lie one step outside the image, where the edge stands in for it.
type tap struct {
	first   int32
	weights [2]int16
}

const tapBytes = 8

// taps has a tap for each output, and more of weight 0 up to a multiple of tapBlock.
type taps []tap

func (t taps) bytes() int { return len(t) * tapBytes }

type tapsKey struct {
	axis
	horizontal bool // In the upright image.
}

var tapsCache cache[tapsKey, taps]

// openCVScale is not always equal to a.scale().
func (a axis) openCVScale() float64 { return 1 / (float64(a.out) / float64(a.in)) }

// computeTaps follows cv::resize. Its shortcut for halving both sides gives the same pixels as these weights do.
func computeTaps(key tapsKey) taps {
	scale := key.openCVScale()
	all := make(taps, roundUp(key.out, tapBlock))
	for i := range key.out {
		position := float32(float64((float64(i)+0.5)*scale) - 0.5)
		first := int(math.Floor(float64(position)))
		fraction := position - float32(first)
		if key.horizontal && (first < 0 || first >= key.in-1) {
			first, fraction = min(max(first, 0), key.in-1), 0
		}
		a, b := int16(math.RoundToEven(float64((1-fraction)*2048))), int16(math.RoundToEven(float64(fraction*2048)))
		if key.mirrored {
			i, first, a, b = key.out-1-i, key.in-2-first, b, a
		}
		if key.horizontal && first < 0 { // The horizontal kernel reads nothing before its row.
			first, a, b = 0, b, a
		}
		all[i] = tap{int32(first), [2]int16{a, b}}
	}
	return all
}

// An openCVPass resizes both axes. Along the upright rows it widens pixels to 15 bits; along the upright columns it narrows them again.
type openCVPass struct {
	x, y   axis
	turned bool
}

func (p openCVPass) needs() needs {
	n := needs{width: p.x.out, height: p.y.out, reach: 2, heap: (p.x.out + p.y.out + 2*tapBlock) * tapBytes}
	if p.turned {
		n.scratch = 2 * strideFor((p.x.in+2)*channels)
	} else {
		n.scratch = 2 * 2 * strideFor(p.x.out*channels)
	}
	return n
}

func (p openCVPass) start(in *window, scratch []byte) Source {
	across := tapsCache.get(tapsKey{p.x, !p.turned}, computeTaps)
	down := tapsCache.get(tapsKey{p.y, p.turned}, computeTaps)
	blend := p.acrossThenDown
	if p.turned {
		blend = p.downThenAcross
	}
	blendRow := blend(in, across, tensor.View[uint16](scratch))
	return &rowByRow{make: func(dst []byte, y int) error {
		first := int(down[y].first)
		upper, lower := max(first, 0), min(first+1, p.y.in-1)
		if err := in.advance(upper, lower+1); err != nil {
			return err
		}
		blendRow(dst, upper, lower, down[y].weights)
		return nil
	}}
}

// A rowBlender makes one output row from two input rows.
type rowBlender func(dst []byte, upper, lower int, weights [2]int16)

func (p openCVPass) acrossThenDown(in *window, across taps, scratch []uint16) rowBlender {
	held := [2]int{-1, -1} // The even and the odd row in scratch, which enlarging uses again.
	widened := func(y int) []uint16 {
		wide := scratch[y%2*len(scratch)/2:][:len(scratch)/2]
		if held[y%2] != y {
			held[y%2] = y
			widenAcross(wide, in.row(y), across)
		}
		return wide
	}
	return func(dst []byte, upper, lower int, weights [2]int16) {
		narrowDown(dst[:roundUp(p.x.out*channels, vectorBytes)], widened(upper), widened(lower), weights)
	}
}

func (p openCVPass) downThenAcross(in *window, across taps, scratch []uint16) rowBlender {
	n := p.x.in * channels
	wide := scratch[channels:]
	return func(dst []byte, upper, lower int, weights [2]int16) {
		widenDown(wide[:roundUp(n, vectorBytes)], in.row(upper), in.row(lower), weights)
		copy(scratch, wide[:channels])
		copy(wide[n:], wide[n-channels:n])
		narrowAcross(dst, scratch, across)
	}
}
