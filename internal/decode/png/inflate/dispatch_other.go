//go:build !amd64 || purego

package inflate

func blockSums(data []byte) (n int, sum, weighted uint32) {
	sum, weighted = sumsGo(data)
	return len(data), sum, weighted
}

func (r *Reader) decodeSymbols() error { return r.symbolsGo() }
