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
