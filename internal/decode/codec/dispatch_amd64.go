//go:build !purego

package codec

import "golang.org/x/sys/cpu"

// pickVector does the start of a row, and returns how many pixels are final.
func (p *picker) pickVector(dst, src []byte) int {
	const vector = len(p.shuffle)
	if !cpu.X86.HasAVX2 || min(len(dst), len(src)) < vector {
		return 0
	}
	dstStep, srcStep := 3*p.perVector, p.pixelBytes*p.perVector
	steps := 1 + min((len(dst)-vector)/dstStep, (len(src)-vector)/srcStep)
	shuffleAVX(&dst[0], &src[0], &p.shuffle, dstStep, srcStep, steps)
	return steps * p.perVector
}

func commonBits(row []byte) uint64 {
	if n := len(row) &^ 63; n > 0 && cpu.X86.HasAVX2 {
		return commonBitsAVX2(row[:n]) & commonBitsGo(row[n:])
	}
	return commonBitsGo(row)
}
