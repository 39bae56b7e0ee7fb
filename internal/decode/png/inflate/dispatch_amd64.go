//go:build !purego

package inflate

import "golang.org/x/sys/cpu"

// blockSums gives the sums of the first n bytes of data.
func blockSums(data []byte) (n int, sum, weighted uint32) {
	if n = len(data) &^ 31; n > 0 && cpu.X86.HasAVX2 {
		sum, weighted = sumsAVX2(data[:n])
		return n, sum, weighted
	}
	sum, weighted = sumsGo(data)
	return len(data), sum, weighted
}

// decodeSymbols leaves only the end of a block to the portable loop, if the processor has what the kernel needs.
func (r *Reader) decodeSymbols() error {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		r.peek()
		state := [4]uint64{r.bitBuffer, r.bitCount, r.inputAt, r.outputEnd}
		sound := symbolsBMI2((*uint32)(&r.literals[0]), (*uint32)(&r.distances[0]), &r.input[0], &r.output[0], &state, r.inputLimit, outputBytes)
		r.bitBuffer, r.bitCount, r.inputAt, r.outputEnd = state[0], state[1], state[2], state[3]
		if !sound {
			return ErrCorrupt
		}
	}
	return r.symbolsGo()
}
