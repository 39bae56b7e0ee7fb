package interpolate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(random *rand.Rand, width int, extremes ...float32) []float32 {
	row := NewRow(width)
	for i := range row {
		if row[i] = float32(random.NormFloat64() * 15); len(extremes) > 0 && random.IntN(8) == 0 {
			row[i] = extremes[random.IntN(len(extremes))]
		}
	}
	return row
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	infinity := float32(math.Inf(1))
	for _, width := range []int{1, 3, 7, 8, 9, 63, 64, 65, 300} {
		logits, others := noise(random, width, 0, infinity, -infinity, math.MaxFloat32), noise(random, width, -infinity)
		rows := [4][]float32{noise(random, width), noise(random, width), noise(random, width), noise(random, width)}
		axis, weights := NewAxis(width, width, Modes["bicubic"](width*3/4+1, width), func(i int) int { return min(max(i, 0), width-1) }), Cubic(0.3)
		enlarging := *axis
		enlarging.tapWeights = tapWeights(axis)
		halves := make([]byte, 2*width)
		for i := range halves {
			halves[i] = byte(random.IntN(256)) &^ byte(i%2*4) // Never NaN.
		}
		for name, pair := range map[string][2]func([]float32){
			"widen":      {func(v []float32) { Widen(v[:width], halves) }, func(v []float32) { widenGo(v[:width], halves) }},
			"subtract":   {func(v []float32) { Subtract(v, others) }, func(v []float32) { subtractGo(v, others) }},
			"sigmoid":    {func(v []float32) { Sigmoid(v, v) }, func(v []float32) { sigmoidGo(v, v) }},
			"enlarge":    {func(v []float32) { horizontal(v, rows[0], &enlarging) }, func(v []float32) { horizontalGo(v, rows[0], axis.starts, axis.weights) }},
			"vertical":   {func(v []float32) { vertical(v, rows, weights) }, func(v []float32) { verticalGo(v, rows, weights) }},
			"horizontal": {func(v []float32) { horizontal(v, rows[0], axis) }, func(v []float32) { horizontalGo(v, rows[0], axis.starts, axis.weights) }},
		} {
			got, want := slices.Clone(logits), slices.Clone(logits)
			pair[0](got)
			pair[1](want)
			if !slices.Equal(got, want) {
				t.Errorf("%s at width %d:\n got %v\nwant %v", name, width, got, want)
			}
		}
		got, want := slices.Repeat([]uint64{math.MaxUint64}, (width+63)/64), make([]uint64, (width+63)/64)
		Above(got, logits, 0)
		aboveGo(want, logits, 0)
		if !slices.Equal(got, want) {
			t.Errorf("above at width %d: got %x, want %x", width, got, want)
		}
	}
}

func TestSigmoidIsPrecise(t *testing.T) {
	logits := append(noise(rand.New(rand.NewPCG(3, 4)), 20000, float32(math.Inf(-1)), float32(math.Inf(1))), NewRow(1)...)
	got := slices.Clone(logits)
	Sigmoid(got, logits)
	for i, logit := range logits {
		if want := 1 / (1 + math.Exp(-float64(logit))); !(math.Abs(float64(got[i])-want) < 2e-7) || logit == 0 && got[i] != 0.5 {
			t.Fatalf("the sigmoid of %g is %g, want %g", logit, got[i], want)
		}
	}
}

func TestHasNaNFindsOneAnywhere(t *testing.T) {
	for _, c := range []struct{ infinity, nan string }{
		{"\x00\x7c", "\x01\x7c"}, {"\x00\xfc", "\xff\xff"}, {"\x00\x00\x80\x7f", "\x01\x00\x80\x7f"}, {"\x00\x00\x80\xff", "\xff\xff\xff\xff"},
	} {
		for count := range 40 {
			size, clean := len(c.nan), slices.Repeat([]byte(c.infinity), count)
			if HasNaN(clean, size) {
				t.Fatalf("%d of %x count as NaN", count, c.infinity)
			}
			for at := range count {
				data := slices.Clone(clean)
				if copy(data[at*size:], c.nan); !HasNaN(data, size) {
					t.Fatalf("%x is missed at %d of %d", c.nan, at, count)
				}
			}
		}
	}
}
