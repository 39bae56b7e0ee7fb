package inflate

import "encoding/binary"

// symbolsGo goes on with a compressed block until it ends, the input runs low or the output is full.
// Nearly all the time is spent here, so its state is in variables, and it may write past what it counts.
func (r *Reader) symbolsGo() (err error) {
	const literalMask, distanceMask = 1<<literalBits - 1, 1<<distanceBits - 1
	le := binary.LittleEndian
	// Each step ends by looking up the next code, so that this need not wait for a copy or a refill.
	e := r.literals[r.peek()&literalMask]
	buffer, count, in, out := r.bitBuffer, r.bitCount, r.inputAt, r.outputEnd
	for in < r.inputLimit && out < outputBytes {
		buffer, count, in = refill(buffer, count, in, r.input[in:in+8:in+8])
		if e&anyLiterals != 0 {
			le.PutUint16(r.output[out:out+2:out+2], uint16(e>>16))
			buffer, count, out = buffer>>e.size(), count-e.size(), out+uint64(e>>6&3)
			if e = r.literals[buffer&literalMask]; e&anyLiterals != 0 {
				le.PutUint16(r.output[out:out+2:out+2], uint16(e>>16))
				buffer, count, out = buffer>>e.size(), count-e.size(), out+uint64(e>>6&3)
				if e = r.literals[buffer&literalMask]; e&anyLiterals != 0 {
					le.PutUint16(r.output[out:out+2:out+2], uint16(e>>16))
					buffer, count, out = buffer>>e.size(), count-e.size(), out+uint64(e>>6&3)
					e = r.literals[buffer&literalMask]
					continue
				}
			}
			buffer, count, in = refill(buffer, count, in, r.input[in:in+8:in+8])
		}
		if e&anyKind != 0 {
			if e = r.literals.follow(e, buffer, literalBits); e&(anyLiterals|anyKind) != 0 {
				buffer, count = buffer>>e.size(), count-e.size()
				if e&anyLiterals != 0 {
					r.output[out], out = byte(e.value()), out+1
					e = r.literals[buffer&literalMask]
					continue
				}
				if r.step = (*Reader).startBlock; e&anyKind == invalid {
					err = ErrCorrupt
				}
				break
			}
		}
		length := e.withExtraBits(buffer)
		buffer, count = buffer>>e.size(), count-e.size()
		if e = r.distances[buffer&distanceMask]; e&anyKind != 0 {
			if e = r.distances.follow(e, buffer, distanceBits); e&anyKind != 0 {
				err = ErrCorrupt
				break
			}
		}
		distance := e.withExtraBits(buffer)
		buffer, count = buffer>>e.size(), count-e.size()
		if distance > out {
			err = ErrCorrupt
			break
		}
		e = r.literals[buffer&literalMask] // A refill makes all 64 bits true, and a match takes 48 at most.
		to := out
		out += length
		switch {
		case distance >= 16:
			for ; to < out; to += 32 {
				from, into := (*[32]byte)(r.output[to-distance:to-distance+32:to-distance+32]), (*[32]byte)(r.output[to:to+32:to+32])
				*(*[16]byte)(into[:]) = *(*[16]byte)(from[:])
				*(*[16]byte)(into[16:]) = *(*[16]byte)(from[16:])
			}
		case distance > 8:
			for ; to < out; to += 8 {
				le.PutUint64(r.output[to:to+8:to+8], le.Uint64(r.output[to-distance:to-distance+8:to-distance+8]))
			}
		default:
			p := &patterns[distance]
			word := le.Uint64(r.output[to-distance:to-distance+8:to-distance+8]) & p.mask * p.repeat
			for step := p.step & 15; to < out; to += 4 * step {
				into := (*[64]byte)(r.output[to : to+64 : to+64])
				le.PutUint64(into[:], word)
				le.PutUint64(into[step:], word)
				le.PutUint64(into[2*step:], word)
				le.PutUint64(into[3*step:], word)
			}
		}
	}
	r.bitBuffer, r.bitCount, r.inputAt, r.outputEnd = buffer, count, in, out
	return err
}

// patterns say, for each distance up to 8, how to repeat that many bytes through a word, and how many of its bytes are whole repeats.
var patterns = func() (all [9]struct{ mask, repeat, step uint64 }) {
	for distance := uint64(1); distance <= 8; distance++ {
		p := &all[distance]
		p.mask, p.step = 1<<(8*distance)-1, 8-8%distance
		for at := uint64(0); at < 8; at += distance {
			p.repeat |= 1 << (8 * at)
		}
	}
	return all
}()
