package gif

import (
	"context"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/refprep/refprep/internal/decode/codec"
)

const (
	lzwMaxWidth = 12
	lzwCodes    = 1 << lzwMaxWidth
	lzwBatch    = 512
	// lzwMemory bounds the table of expandLZW and the stack that holds it.
	lzwMemory = 256 << 10
)

var (
	errBadCode = errors.New("its compressed pixels hold an invalid code")
)

// lzwString is a string that has been written before.
type lzwString struct {
	head          uint64 // Its first eight bytes, which for most strings is all.
	start, length int
}

// lzwDecoder keeps the whole output at hand, so that a code costs one store or one copy.
// compress/lzw streams, and so must walk each string backwards, byte by byte.
type lzwDecoder struct {
	table [lzwCodes + 2]lzwString
	// last is the newest entry. It still lacks its final byte, which is the first of the coming code.
	last uint
	bit  uint // Into the input.
	out  int
}

// expandLZW fills dst, and reports whether src holds further pixels. The bits that fill its last byte may look like some.
func expandLZW(ctx context.Context, dst, src []byte, literalBits uint) (surplus bool, err error) {
	var d lzwDecoder
	var buffer [lzwBatch]uint16
	clearCode := uint(1) << literalBits
	for i := range clearCode {
		d.table[i] = lzwString{head: uint64(byte(i)), length: 1}
	}
	for d.last = clearCode + 1; ; {
		// Take codes of one width at a time, which keeps both inner loops short.
		width, count := uint(bits.Len(d.last)), uint(len(buffer))
		if width >= lzwMaxWidth {
			width = lzwMaxWidth
		} else {
			count = min(count, 1<<width-d.last)
		}
		codes := buffer[:min(count, (8*uint(len(src))-d.bit)/width)]
		readCodes(codes, src, d.bit, width)
		used := d.write(dst, codes, clearCode)
		d.bit += uint(used) * width
		moreBytes := codec.CeilDiv(int(d.bit+width), 8) < len(src)
		switch {
		case d.out > len(dst):
			return moreBytes, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case len(codes) > 0 && used == len(codes):
		case len(codes) == 0, uint(codes[used]) == clearCode+1:
			return false, onlyIf(d.out < len(dst), codec.ErrShortData)
		case uint(codes[used]) == clearCode:
			d.last, d.bit = clearCode+1, d.bit+width
		default:
			return moreBytes, onlyIf(d.out < len(dst), errBadCode)
		}
	}
}

func readCodes(codes []uint16, src []byte, bit, width uint) {
	if src = src[bit/8:]; len(src) < 2*len(codes)+4 {
		var padded [2*lzwBatch + 4]byte
		copy(padded[:], src)
		src = padded[:]
	}
	bit %= 8
	mask := uint32(1)<<width - 1
	for i := range codes {
		codes[i] = uint16(binary.LittleEndian.Uint32(src[bit/8:bit/8+4]) >> (bit % 8) & mask)
		bit += width
	}
}

// write puts out the strings of codes, and returns how many. It stops at a code that is no string, or past the end of dst.
func (d *lzwDecoder) write(dst []byte, codes []uint16, clearCode uint) int {
	for i, code := range codes {
		last := min(d.last, lzwCodes)
		if uint(code)-clearCode <= 1 || uint(code) > last {
			return i
		}
		entry, pending := &d.table[code%lzwCodes], &d.table[last]
		pending.head |= entry.head & 0xff << (8 * uint(pending.length-1))
		head, length, out := entry.head, entry.length, d.out
		d.last, d.out = last+1, out+length
		d.table[last+1] = lzwString{head, out, length + 1}
		if length <= 8 && out+8 <= len(dst) {
			binary.LittleEndian.PutUint64(dst[out:out+8:len(dst)], head)
		} else if !entry.writeTo(dst, out) {
			return i
		}
	}
	return len(codes)
}

// writeTo puts the string at dst[out:], and reports whether all of it fits.
func (s *lzwString) writeTo(dst []byte, out int) bool {
	var head [8]byte
	binary.LittleEndian.PutUint64(head[:], s.head)
	if len(dst)-out >= len(head) {
		*(*[8]byte)(dst[out:]) = head
	} else {
		copy(dst[out:], head[:])
	}
	if s.length > len(head) && len(dst)-out > len(head) {
		copy(dst[out+len(head):], dst[s.start+len(head):s.start+s.length])
	}
	return out+s.length <= len(dst)
}

func onlyIf(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}
