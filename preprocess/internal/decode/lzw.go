package decode

import (
	"context"
	"encoding/binary"
	"errors"
)

// lzwDialect is how codes are packed.
type lzwDialect int

const (
	lzwGIF  lzwDialect = iota // Low bit first.
	lzwTIFF                   // High bit first, and codes widen one entry early.
)

const (
	lzwMaxWidth = 12
	lzwCodes    = 1 << lzwMaxWidth
	// lzwMemory bounds the table of expandLZW and the stack that holds it.
	lzwMemory = 128 << 10
)

var (
	errShortData = errors.New("its compressed pixels end early")
	errBadCode   = errors.New("its compressed pixels hold an invalid code")
)

// expandLZW fills dst, and reports whether src holds further pixels.
//
// Every string in the table has already been written to dst, so an entry is just its place there and a code is one
// copy. compress/lzw, which streams and so must walk each string backwards, is several times slower.
func expandLZW(ctx context.Context, dst, src []byte, literalBits uint, dialect lzwDialect) (surplus bool, err error) {
	// Entry c is dst[starts[c] : starts[c+1]+1]: one code's output, and the first byte of the next.
	var starts [lzwCodes + 2]int
	clearCode := uint(1) << literalBits
	first := clearCode + 2
	next, width := first, literalBits+1 // starts[next] is where the coming code's output begins.
	var bit uint
	var out, nextCheck int
	for {
		if bit+width > 8*uint(len(src)) {
			break
		}
		var word []byte
		if word = src[bit/8:]; len(word) < 4 {
			var padded [4]byte
			copy(padded[:], word)
			word = padded[:]
		}
		var code uint
		if dialect == lzwGIF {
			code = uint(binary.LittleEndian.Uint32(word)) >> (bit % 8) & (1<<(width%32) - 1)
		} else {
			code = uint(binary.BigEndian.Uint32(word) << (bit % 8) >> ((32 - width) % 32))
		}
		bit += width

		if code == clearCode {
			next, width = first, literalBits+1
			continue
		}
		if code == clearCode+1 {
			break
		}
		if out >= nextCheck {
			if out == len(dst) {
				return true, nil
			}
			if err := ctx.Err(); err != nil {
				return false, err
			}
			nextCheck = min(out+1<<20, len(dst))
		}
		starts[next] = out
		switch {
		case code < clearCode:
			dst[out] = byte(code)
			out++
		case code >= next:
			return false, errBadCode
		default:
			from, last := starts[code], starts[code+1]
			n := last - from + 1
			if n <= 16 && out+16 <= len(dst) {
				chunk := *(*[16]byte)(dst[from:])
				*(*[16]byte)(dst[out:]) = chunk
			} else if copy(dst[out:], dst[from:last+1]) < n {
				return true, nil
			}
			if last == out { // The string ends with its own first byte.
				dst[out+n-1] = dst[from]
			}
			out += n
		}
		if next <= lzwCodes {
			next++
			if next+uint(dialect) > 1<<(width%32) && width < lzwMaxWidth {
				width++
			}
		}
	}
	if out < len(dst) {
		return false, errShortData
	}
	return false, nil
}

// damaged turns a decompressor's error into a refusal, unless it stopped because ctx is done.
func damaged(ctx context.Context, format Format, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return corrupt(format, "%v", err)
}
