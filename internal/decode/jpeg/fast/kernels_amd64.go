//go:build !purego

package fast

import (
	"sync"

	"golang.org/x/sys/cpu"
)

// Supported lists the kernels that this processor can run, the fastest first.
func Supported() []Kernels {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return nil
	case x.HasAVX512BW && x.HasAVX512VL && x.HasAVX512VBMI:
		return []Kernels{AVX512, AVX2}
	}
	return []Kernels{AVX2}
}

func (k Kernels) inverseDCT(dst *byte, stride int, src *block, second, step, pairs int, quant *block) uint32 {
	if k == AVX512 {
		return inverseDCTAVX512(dst, stride, src, second, step, pairs, quant)
	}
	return inverseDCTAVX2(dst, stride, src, second, step, pairs, quant)
}

// convert picks the kernel for luma's sampling factors.
func (k Kernels) convert(h, v int, dst *byte, planeStride int, row *sampleRow, width int) {
	switch wide := k == AVX512; {
	case h == 2 && v == 2 && wide:
		convert420AVX512(dst, planeStride, row, width)
	case h == 2 && v == 2:
		convert420AVX2(dst, planeStride, row, width)
	case h == 2 && wide:
		convert422AVX512(dst, planeStride, row, width)
	case h == 2:
		convert422AVX2(dst, planeStride, row, width)
	case v == 2 && wide:
		convert440AVX512(dst, planeStride, row, width)
	case v == 2:
		convert440AVX2(dst, planeStride, row, width)
	case wide:
		convert444AVX512(dst, planeStride, row, width)
	default:
		convert444AVX2(dst, planeStride, row, width)
	}
}

// decodeLanes decodes batches in every lane, from one token to another, and leaves a mark after each batch.
//
//go:noescape
func decodeLanes(w *workspace, from *[laneCount]mark, token, end int)

// decodeAlone is decodeLanes for the first lane only.
//
//go:noescape
func decodeAlone(w *workspace, from *[laneCount]mark, token, end int)

// scatter puts tokens into current and the blocks after it. It stops before it would start more than that many.
//
//go:noescape
func scatter(current *block, places []uint8, values *int16, blocks int) (used, left int)

// readBand and refineBand decode count blocks of an AC scan, or fewer if they pass its limit.
// They return how many are left, or -1 for anything unusual.
//
//go:noescape
func readBand(b *band, blocks *block, masks *uint64, count int) (left int)

//go:noescape
func refineBand(b *band, blocks *block, masks *uint64, count int) (left int)

func processorSignature() uint32

// hasFastBitDeposit is false up to AMD's Zen 2, whose PDEP takes hundreds of cycles.
var hasFastBitDeposit = sync.OnceValue(func() bool {
	signature := processorSignature()
	family := signature>>8&15 + signature>>20&255
	return family < 0x15 || family > 0x18
})

//go:noescape
func inverseDCTAVX2(dst *byte, stride int, src *block, second, step, pairs int, quant *block) (largest uint32)

//go:noescape
func convert444AVX2(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert422AVX2(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert440AVX2(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert420AVX2(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func inverseDCTAVX512(dst *byte, stride int, src *block, second, step, pairs int, quant *block) (largest uint32)

//go:noescape
func convert444AVX512(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert422AVX512(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert440AVX512(dst *byte, planeStride int, row *sampleRow, width int)

//go:noescape
func convert420AVX512(dst *byte, planeStride int, row *sampleRow, width int)
