package inflate

//go:generate go run -C ../../../asmgen ./inflate -out ../decode/png/inflate/kernels_amd64.s -stubs ../decode/png/inflate/kernels_amd64.go -pkg inflate

// adler is the Adler-32 checksum. hash/adler32 would take longer than inflating a screenshot does.
type adler struct{ low, high uint64 }

const (
	adlerModulus = 65521
	// adlerBlock is the most bytes whose sums fit in 32 bits, as a multiple of the vector's size.
	adlerBlock = 5536
)

func (a *adler) add(data []byte) {
	for len(data) > 0 {
		n, sum, weighted := blockSums(data[:min(len(data), adlerBlock)])
		a.high = (a.high + uint64(n)*a.low + uint64(weighted)) % adlerModulus
		a.low = (a.low + uint64(sum)) % adlerModulus
		data = data[n:]
	}
}

func (a *adler) sum() uint32 { return uint32(a.high<<16 | a.low) }

// sumsGo adds up the bytes, and each byte times its place counted from the end. It defines what the kernel must give.
func sumsGo(data []byte) (sum, weighted uint32) {
	for ; len(data) >= 4; data = data[4:] {
		a, b, c, d := uint32(data[0]), uint32(data[1]), uint32(data[2]), uint32(data[3])
		weighted += 4*(sum+a) + 3*b + 2*c + d
		sum += a + b + c + d
	}
	for _, b := range data {
		sum += uint32(b)
		weighted += sum
	}
	return sum, weighted
}
