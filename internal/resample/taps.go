package resample

import (
	"math"
	"slices"
	"sync"
)

// taps has a fixed number of inputs for each kept output of an axis, in the library's order, and what weights them.
type taps struct {
	// The input after the last stands for the border.
	gather
	// linear has two words for each output. Along the upright columns they are its weights, in 2048ths.
	// Along the upright rows they are those weights as splitWeights gives them.
	linear [2][]uint16
	// phases has the position of each output between two inputs, in 32nds, for the cubic.
	phases []uint8
}

func (t *taps) bytes() int { return t.gather.bytes() + 4*cap(t.linear[0]) + cap(t.phases) }

var tapsCache cache[axis, *taps]

// tapCount returns the inputs of each output along one axis, for a filter that does not convolve.
func (f Filter) tapCount() int {
	switch f {
	case OpenCVLinear:
		return 2
	case OpenCVLetterbox:
		return 4
	default:
		return 1
	}
}

// tapsBytes bounds the memory that computing the taps takes.
func (a axis) tapsBytes() int {
	n := roundUp(a.kept(), vectorBytes) * (a.filter.tapCount()*gatherBytes + 4)
	if a.filter.tapCount() == 1 {
		n += 4 * a.out
	}
	return n
}

func computeTaps(a axis) *taps {
	t := new(taps)
	inputs := make([]int32, 0, a.kept()*a.filter.tapCount())
	add := func(input int) {
		switch {
		case input < 0 || input >= a.in:
			input = a.in
		case a.mirrored:
			input = a.in - 1 - input
		}
		inputs = append(inputs, int32(input))
	}
	padded := roundUp(a.kept(), vectorBytes)
	switch a.filter {
	case OpenCVLinear:
		t.linear = [2][]uint16{make([]uint16, padded), make([]uint16, padded)}
		for i := range a.kept() {
			first, weights := a.linearTap(a.seen(i))
			add(min(max(first, 0), a.in-1))
			add(min(first+1, a.in-1))
			t.linear[0][i], t.linear[1][i] = weights[0], weights[1]
		}
	case OpenCVLetterbox:
		t.phases = make([]uint8, padded)
		for i := range a.kept() {
			position := a.warp.Position(a.seen(i), phaseBits)
			for k := range 4 {
				add(position>>phaseBits - 1 + k)
			}
			t.phases[i] = uint8(position & (phases - 1))
		}
	default:
		nearest := a.nearest()
		for i := range a.kept() {
			add(int(nearest[a.seen(i)]))
		}
	}
	t.gather = newGather(inputs)
	return t
}

// linearTap follows cv::resize. Its shortcut for halving both sides gives the same pixels as these weights do.
func (a axis) linearTap(i int) (first int, weights [2]uint16) {
	position := float32(float64((float64(i)+0.5)*a.openCVScale()) - 0.5)
	first = int(math.Floor(float64(position)))
	fraction := position - float32(first)
	if a.horizontal && (first < 0 || first >= a.in-1) {
		first, fraction = min(max(first, 0), a.in-1), 0
	}
	weights = [2]uint16{uint16(math.RoundToEven(float64((1 - fraction) * 2048))), uint16(math.RoundToEven(float64(fraction * 2048)))}
	if a.horizontal {
		weights = splitWeights(weights)
	}
	return first, weights
}

// splitWeights writes each of two weights as 16*high + low, which fit signed bytes, and returns the highs in one word and the lows in another.
func splitWeights(w [2]uint16) [2]uint16 {
	high := [2]uint16{min(w[0]>>4, 127), min(w[1]>>4, 127)}
	return [2]uint16{high[0] | high[1]<<8, (w[0] - 16*high[0]) | (w[1]-16*high[1])<<8}
}

const (
	phaseBits = 5
	phases    = 1 << phaseBits
	cubicBits = 15
)

// cubicWeights has the weights of 4 rows of 4 inputs, for each phase along a row.
type cubicWeights [phases][4][4]int16

// cubicTables has the weights for each phase down the stored columns: for an upright image, and for a transposed one.
var cubicTables = sync.OnceValue(func() *[2][phases]cubicWeights {
	var tables [2][phases]cubicWeights
	for y := range phases {
		for x := range phases {
			tables[0][y][x] = cubicProducts(WarpCubicWeights(y), WarpCubicWeights(x))
			for i := range 16 {
				tables[1][x][y][i%4][i/4] = tables[0][y][x][i/4][i%4]
			}
		}
	}
	return &tables
})

// WarpCubicWeights returns cv2.warpAffine's weights of four inputs, for a position that is phase/32 past the second.
// Every step is exact in float32.
func WarpCubicWeights(phase int) [4]float32 {
	const a = -0.75
	near := func(x float32) float32 { return ((a+2)*x-(a+3))*x*x + 1 }
	far := func(x float32) float32 { return ((a*x-5*a)*x+8*a)*x - 4*a }
	x := float32(phase) / phases
	return [4]float32{far(1 + x), near(x), near(1 - x), far(2 - x)}
}

// cubicProducts follows initInterTab2D in OpenCV's imgwarp.cpp.
func cubicProducts(down, along [4]float32) (w [4][4]int16) {
	excess := -1 << cubicBits
	for y := range w {
		for x := range w[y] {
			w[y][x] = int16(min(math.RoundToEven(float64(float32(down[y]*along[x]))*(1<<cubicBits)), math.MaxInt16))
			excess += int(w[y][x])
		}
	}
	// One of the last four weights takes up the rounding, so that all add up to one.
	corner := []int16{w[2][2], w[2][3], w[3][2], w[3][3]}
	chosen := slices.Min(corner)
	if excess < 0 {
		chosen = slices.Max(corner)
	}
	i := slices.Index(corner, chosen)
	w[2+i/2][2+i%2] -= int16(excess)
	return w
}
