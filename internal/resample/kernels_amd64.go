//go:build !purego

package resample

// These are generated, and check no bounds. None takes an empty slice.

//go:noescape
func pairColumnsAVX2(dst, src []byte, stride, n int)

//go:noescape
func pairColumnsAVX512(dst, src []byte, stride, n int)

//go:noescape
func convolveColumnsAVX2(dst, columns []byte, spans []span, pairs []pair)

//go:noescape
func convolveColumnsAVX512(dst, columns []byte, spans []span, pairs []pair)

//go:noescape
func restoreRowsAVX2(dst []byte, stride int, columns []byte, n int)

//go:noescape
func restoreRowsAVX512(dst []byte, stride int, columns []byte, n int)

//go:noescape
func convolveVerticalAVX2(dst []byte, s *shape, rows [][]byte, from, to int, pairs []pair)

//go:noescape
func convolveVerticalAVX512(dst []byte, s *shape, rows [][]byte, from, to int, pairs []pair)

//go:noescape
func addVerticalAVX2(dst []int32, s *shape, rows [][]byte, from, to int, pairs []pair)

//go:noescape
func interpolateLinearAVX2(dst, upper, lower []byte, first, second []uint16, row [2]uint16)

//go:noescape
func interpolateLinearAVX512(dst, upper, lower []byte, first, second []uint16, row [2]uint16)

//go:noescape
func interpolateTransposedAVX2(dst, upper, lower []byte, first, second []uint16, row [2]uint16)

//go:noescape
func interpolateTransposedAVX512(dst, upper, lower []byte, first, second []uint16, row [2]uint16)

//go:noescape
func interpolateCubicAVX2(dst []byte, dstPlane int, rows *[4][]byte, srcPlane int, phases []uint8, weights *cubicWeights)

//go:noescape
func gatherAVX2(dst, src []byte, steps []gatherStep, shuffle []byte)

//go:noescape
func gatherAVX512(dst, src []byte, steps []gatherStep, shuffle []byte)

//go:noescape
func transposeAVX2(dst []byte, dstStride int, src []byte, srcStride, width, height int)

//go:noescape
func interleaveAVX2(packed, red, green, blue []byte)

//go:noescape
func interleaveAVX512(packed, red, green, blue []byte)

//go:noescape
func deinterleaveAVX2(packed, red, green, blue []byte)

//go:noescape
func deinterleaveAVX512(packed, red, green, blue []byte)

//go:noescape
func normalise32AVX2(dst, levels []byte, terms *vectorTerms)

//go:noescape
func normalise32AVX512(dst, levels []byte, terms *vectorTerms)

//go:noescape
func normalise16AVX2(dst, levels []byte, terms *vectorTerms)

//go:noescape
func normalise16AVX512(dst, levels []byte, terms *vectorTerms)

//go:noescape
func widen64AVX2(dst []int64, levels []byte)

//go:noescape
func widen64AVX512(dst []int64, levels []byte)
