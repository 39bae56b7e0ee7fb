//go:build !purego

package resample

import "golang.org/x/sys/cpu"

// Every processor with AVX2 and FMA has F16C too, which package cpu does not report.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func init() {
	if !hasAVX2 {
		return
	}
	blendAcross, blendDown, addDown = blendAcrossAVX2, blendDownAVX2, addDownAVX2
	widenAcross, narrowDown = widenAcrossAVX2, narrowDownAVX2
	widenDown, narrowAcross = widenDownAVX2, narrowAcrossAVX2
	turnPixels, mirrorRow = turnPixelsAVX2, mirrorRowAVX2
	newVectorWriter = newWriterAVX2
}

// blendAcrossAVX2 transposes the strip, so that one vector instruction applies a pair of weights to all its rows.
func blendAcrossAVX2(dst []byte, dstStride int, src []byte, srcStride, _ int, w *weights, scratch []byte) {
	inputs := w.spans[len(w.spans)-1].end()
	perPiece := min(max(pieceInputs*len(w.spans)/inputs, 1), pieceOutputs)
	blended, paired := scratch[:blendedBytes], scratch[blendedBytes:]
	for x := 0; x < len(w.spans); x += perPiece {
		spans := w.spans[x:min(x+perPiece, len(w.spans))]
		first, end := int(spans[0].first), spans[len(spans)-1].end()
		pairColumnsAVX2(paired[:roundUp(end-first, 4)*columnBytes], src[first*channels:], srcStride)
		blendColumnsAVX2(blended, paired, spans, w.pairs)
		restoreRowsAVX2(dst[x*channels:], dstStride, blended[:len(spans)*2*columnBytes])
	}
}

// A permutation reorders the bytes of 16 pixels: it has a shuffle from each third of them to each third of the result.
type permutation [3][3][16]byte

const (
	permutationBytes = 48
	cleared          = 0x80 // In a shuffle.
)

func newPermutation(sourceOf func(i int) int) *permutation {
	var p permutation
	for i := range permutationBytes {
		for third := range p[i/16] {
			p[i/16][third][i%16] = cleared
		}
		from := sourceOf(i)
		p[i/16][from/16][i%16] = byte(from % 16)
	}
	return &p
}

var mirroring = newPermutation(func(i int) int { return (15-i/channels)*channels + i%channels })

func mirrorRowAVX2(dst, src []byte) {
	tail := len(src) % permutationBytes
	if whole := len(src) - tail; whole > 0 {
		permuteAVX2(&dst[len(src)-permutationBytes], 16, -permutationBytes, src[:whole], mirroring)
	}
	mirrorRowGo(dst[:tail], src[len(src)-tail:])
}

// These are generated, and check no bounds. None takes an empty slice.

//go:noescape
func blendDownAVX2(dst []byte, rows [][]byte, pairs []pair)

//go:noescape
func addDownAVX2(dst []int32, rows [][]byte, pairs []pair)

//go:noescape
func pairColumnsAVX2(dst, src []byte, stride int)

//go:noescape
func blendColumnsAVX2(dst, columns []byte, spans []span, pairs []pair)

//go:noescape
func restoreRowsAVX2(dst []byte, stride int, columns []byte)

//go:noescape
func widenAcrossAVX2(dst []uint16, src []byte, across []tap)

//go:noescape
func narrowDownAVX2(dst []byte, upper, lower []uint16, weights [2]int16)

//go:noescape
func widenDownAVX2(dst []uint16, upper, lower []byte, weights [2]int16)

//go:noescape
func narrowAcrossAVX2(dst []byte, src []uint16, across []tap)

//go:noescape
func turnPixelsAVX2(dst []byte, dstStride int, src []byte, srcStride, width, height int)

//go:noescape
func permuteAVX2(dst *byte, step, advance int, src []byte, shuffles *permutation)

//go:noescape
func normalise32AVX2(dst *byte, step, advance int, src []byte, program *normProgram)

//go:noescape
func normalise16AVX2(dst *byte, step, advance int, src []byte, program *normProgram)
