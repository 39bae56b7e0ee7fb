package collate

import (
	"math"
	"slices"
	"testing"
)

func TestAValueThatIsNotFiniteIsFoundAnywhere(t *testing.T) {
	finite := slices.Repeat([]float32{math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32}, 3)
	if !allFinite(finite) {
		t.Error("the largest finite values are refused")
	}
	for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for i := range finite {
			if allFinite(slices.Replace(slices.Clone(finite), i, i+1, float32(value))) {
				t.Errorf("%v passes at place %d", value, i)
			}
		}
	}
}
