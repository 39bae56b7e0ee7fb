//go:build !amd64 || purego

package codec

func (p *picker) pickVector(_, _ []byte) int { return 0 }

func commonBits(row []byte) uint64 { return commonBitsGo(row) }
