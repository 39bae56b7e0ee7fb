package heif

import "github.com/refprep/refprep/internal/decode/codec"

// bitReader reads fields high bit first. Past the end it reads zeros.
type bitReader struct {
	data []byte
	at   uint64 // In bits.
}

func (r *bitReader) bits(n uint64) (v uint64) {
	for range n {
		v <<= 1
		if !r.done() {
			v |= uint64(r.data[r.at/8] >> (7 - r.at%8) & 1)
		}
		r.at++
	}
	return v
}

func (r *bitReader) flag() bool { return r.bits(1) == 1 }

func (r *bitReader) skip(n uint64) { r.at += n }

func (r *bitReader) done() bool { return r.at/8 >= uint64(len(r.data)) }

// bytes returns the next n bytes, or as many as there are.
func (r *bitReader) bytes(n uint64) []byte {
	b := codec.Tail(r.data, r.at/8)
	b = b[:min(n, uint64(len(b)))]
	r.at += 8 * uint64(len(b))
	return b
}

// golomb reads an exponential Golomb code.
func (r *bitReader) golomb() uint64 {
	var zeros uint64
	for zeros < 32 && !r.flag() {
		zeros++
	}
	return 1<<zeros - 1 + r.bits(zeros)
}
