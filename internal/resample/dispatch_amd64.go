//go:build !purego

package resample

import "golang.org/x/sys/cpu"

// An instructionSet is named by the bytes in its vectors.
type instructionSet int

const (
	portable instructionSet = 0
	avx2     instructionSet = 32
	avx512   instructionSet = 64
)

// instructions is the set in use. Only tests change it.
var instructions = bestInstructions()

func bestInstructions() instructionSet {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA: // Every processor with both has F16C too, which package cpu does not report.
		return portable
	case x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VBMI && x.HasAVX512VNNI:
		return avx512
	default:
		return avx2
	}
}

// shuffleBytes returns how many bytes one shuffle can choose among.
func shuffleBytes() int {
	if instructions == avx2 {
		return 16
	}
	return int(instructions)
}

func convolveHorizontal(dst, src block, n int, spans []span, pairs []pair, scratch []byte) {
	pairColumns, convolveColumns, restoreRows := pairColumnsAVX2, convolveColumnsAVX2, restoreRowsAVX2
	switch instructions {
	case portable:
		convolveHorizontalGo(dst, src, n, spans, pairs, scratch)
		return
	case avx512:
		pairColumns, convolveColumns, restoreRows = pairColumnsAVX512, convolveColumnsAVX512, restoreRowsAVX512
	}
	// A vector has two bytes for each row, and the vectors of the three planes take turns.
	vector := int(instructions)
	first, end := inputsOf(spans)
	sums, paired := scratch[:pieceSumsBytes], scratch[pieceSumsBytes:][:roundUp(end-first, pieceBlock)/2*channels*vector]
	for top := 0; top < n; top += vector / 2 {
		for c := range src.planes {
			pairColumns(paired[c*vector:], src.from(top).plane(c)[first:], src.stride, end-first)
		}
		convolveColumns(sums, paired, spans, pairs)
		for c := range src.planes {
			restoreRows(dst.from(top).plane(c), dst.stride, sums[c*vector:], len(spans))
		}
	}
}

func convolveVertical(dst block, rows [][]byte, from, to int, pairs []pair) {
	switch instructions {
	case avx512:
		convolveVerticalAVX512(dst.pix, dst.shape, rows, from, to, pairs)
	case avx2:
		convolveVerticalAVX2(dst.pix, dst.shape, rows, from, to, pairs)
	default:
		convolveVerticalGo(dst, rows, from, to, pairs)
	}
}

func addVertical(dst []int32, s *shape, rows [][]byte, from, to int, pairs []pair) {
	if instructions == portable {
		addVerticalGo(dst, s, rows, from, to, pairs)
	} else {
		addVerticalAVX2(dst, s, rows, from, to, pairs)
	}
}

func interpolateLinear(dst, upper, lower []byte, first, second []uint16, row [2]uint16, transposed bool) {
	switch {
	case instructions == avx512 && transposed:
		interpolateTransposedAVX512(dst, upper, lower, first, second, row)
	case instructions == avx512:
		interpolateLinearAVX512(dst, upper, lower, first, second, row)
	case instructions == avx2 && transposed:
		interpolateTransposedAVX2(dst, upper, lower, first, second, row)
	case instructions == avx2:
		interpolateLinearAVX2(dst, upper, lower, first, second, row)
	default:
		interpolateLinearGo(dst, upper, lower, first, second, row, transposed)
	}
}

func interpolateCubic(dst []byte, dstPlane int, rows *[4][]byte, srcPlane int, phases []uint8, weights *cubicWeights) {
	if instructions == portable {
		interpolateCubicGo(dst, dstPlane, rows, srcPlane, phases, weights)
	} else {
		interpolateCubicAVX2(dst, dstPlane, rows, srcPlane, phases, weights)
	}
}

func (g *gather) apply(dst, src []byte) {
	switch instructions {
	case avx512:
		gatherAVX512(dst, src, g.steps, g.shuffle)
	case avx2:
		gatherAVX2(dst, src, g.steps, g.shuffle)
	default:
		gatherGo(dst, src, g.indexes)
	}
}

func transpose(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	if instructions == portable {
		transposeGo(dst, dstStride, src, srcStride, width, height)
	} else {
		transposeAVX2(dst, dstStride, src, srcStride, width, height)
	}
}

// The kernels below touch no slack. Their last block overlaps the one before, so they need at least one.

// Interleave packs a row's three planes into RGB. The length of red is the row's width.
func Interleave(packed, red, green, blue []byte) {
	switch width := len(red); {
	case instructions == portable || width < int(instructions):
		interleaveGo(packed, red, green, blue)
	case instructions == avx512:
		interleaveAVX512(packed[:channels*width], red, green[:width], blue[:width])
	default:
		interleaveAVX2(packed[:channels*width], red, green[:width], blue[:width])
	}
}

// Deinterleave undoes Interleave.
func Deinterleave(packed, red, green, blue []byte) {
	switch width := len(red); {
	case instructions == portable || width < int(instructions):
		deinterleaveGo(packed, red, green, blue)
	case instructions == avx512:
		deinterleaveAVX512(packed[:channels*width], red, green[:width], blue[:width])
	default:
		deinterleaveAVX2(packed[:channels*width], red, green[:width], blue[:width])
	}
}

func normalise(dst, levels []byte, m *normaliser) {
	switch {
	case instructions == portable || m.terms == nil || len(levels) < channels*int(instructions)/4:
		m.lookUp(dst, levels)
	case instructions == avx512 && m.size == 2:
		normalise16AVX512(dst, levels, m.terms)
	case instructions == avx512:
		normalise32AVX512(dst, levels, m.terms)
	case m.size == 2:
		normalise16AVX2(dst, levels, m.terms)
	default:
		normalise32AVX2(dst, levels, m.terms)
	}
}

func widen64(dst []int64, levels []byte) {
	switch {
	case instructions == portable || len(levels) < int(instructions):
		widen64Go(dst, levels)
	case instructions == avx512:
		widen64AVX512(dst, levels)
	default:
		widen64AVX2(dst, levels)
	}
}
