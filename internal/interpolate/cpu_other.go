//go:build !amd64 || purego

package interpolate

const hasAVX2, hasAVX512 = false, false

// These are never called.

func widenAVX2([]float32, []byte)                                    {}
func subtractAVX2(_, _ []float32, _ float32)                         {}
func enlargeAVX512(_, _ []float32, _ []int32, _ [][4][lanes]float32) {}
func sigmoidAVX512(_, _ []float32, _, _ float32, _ [7]float32)       {}
func sigmoidAVX2(_, _ []float32, _, _ float32, _ [7]float32)         {}
func horizontalAVX2(_, _ []float32, _ []int32, _ [][4]float32)       {}
func verticalAVX2([]float32, [4][]float32, [4]float32)               {}
func aboveAVX2([]uint64, []float32, float32)                         {}
func carriesAVX2(*[4]uint64, []byte, uint64, uint64)                 {}
