//go:build !amd64 || purego

package resample

func shuffleBytes() int { return 0 }

func convolveHorizontal(dst, src block, n int, spans []span, pairs []pair, scratch []byte) {
	convolveHorizontalGo(dst, src, n, spans, pairs, scratch)
}

func convolveVertical(dst block, rows [][]byte, from, to int, pairs []pair) {
	convolveVerticalGo(dst, rows, from, to, pairs)
}

func addVertical(dst []int32, s *shape, rows [][]byte, from, to int, pairs []pair) {
	addVerticalGo(dst, s, rows, from, to, pairs)
}

func interpolateLinear(dst, upper, lower []byte, first, second []uint16, row [2]uint16, transposed bool) {
	interpolateLinearGo(dst, upper, lower, first, second, row, transposed)
}

func interpolateCubic(dst []byte, dstPlane int, rows *[4][]byte, srcPlane int, phases []uint8, weights *cubicWeights) {
	interpolateCubicGo(dst, dstPlane, rows, srcPlane, phases, weights)
}

func (g *gather) apply(dst, src []byte) { gatherGo(dst, src, g.indexes) }

func transpose(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	transposeGo(dst, dstStride, src, srcStride, width, height)
}

// Interleave packs a row's three planes into RGB. The length of red is the row's width.
func Interleave(packed, red, green, blue []byte) { interleaveGo(packed, red, green, blue) }

// Deinterleave undoes Interleave.
func Deinterleave(packed, red, green, blue []byte) { deinterleaveGo(packed, red, green, blue) }

func normalise(dst, levels []byte, m *normaliser) { m.lookUp(dst, levels) }

func widen64(dst []int64, levels []byte) { widen64Go(dst, levels) }
