package bmp

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

// Escapes in run-length data.
const (
	rleEndOfRow = iota
	rleEndOfImage
	rleJump
)

// expandRLE returns one index a pixel, in stored order, in a buffer from the pool. Skipped pixels have index 0.
func (f *file) expandRLE(ctx context.Context, forMask bool) (_ []byte, err error) {
	indexes := pool.Get(f.width * f.height)
	if f.decoder != codec.Pillow || !f.drawRunsAsPillow(ctx, indexes, !forMask) {
		err = f.drawRuns(ctx, indexes)
	}
	if err != nil {
		pool.Put(indexes)
		return nil, err
	}
	return indexes, nil
}

// drawRepeated fills dst with a run's one index, or with its two in turn.
func (f *file) drawRepeated(dst []byte, value byte) {
	if f.depth == 4 {
		codec.RepeatPair(dst, [2]byte{value >> 4, value & 15})
	} else {
		codec.RepeatPair(dst, [2]byte{value, value})
	}
}

func (f *file) drawListed(dst, src []byte) {
	if f.depth == 4 {
		codec.Unpack(dst, src, 4, 1)
	} else {
		copy(dst, src)
	}
}

// drawRunsAsPillow reports whether Pillow reads the file, which it does only if the runs reach the last pixel.
// Pillow loses the last of an odd number of listed 4-bit pixels, and pads lists by their place in the file.
// An image needs those faults to be exact; a mask is better without.
func (f *file) drawRunsAsPillow(ctx context.Context, dst []byte, withFaults bool) bool {
	clear(dst)
	src, at, x := f.pixels, 0, 0
	for at < len(dst) && len(src) >= 2 {
		count, value := int(src[0]), src[1]
		src = src[2:]
		switch {
		case count > 0:
			count = min(count, max(f.width-x, 0))
			f.drawRepeated(dst[at:min(at+count, len(dst))], value)
			at, x = at+count, x+count
		case value == rleEndOfRow && ctx.Err() == nil:
			at, x = codec.CeilDiv(at, f.width)*f.width, 0
		case value == rleJump && len(src) >= 2:
			at += int(src[0]) + int(src[1])*f.width
			src, x = src[2:], at%f.width
		case value <= rleJump:
			return false
		default:
			if count = min(int(value), len(src)*8/f.depth); f.depth == 4 && withFaults {
				count &^= 1
			}
			f.drawListed(dst[at:min(at+count, len(dst))], src)
			src, at, x = src[codec.CeilDiv(count*f.depth, 8):], at+count, x+int(value)
			if isOdd := (len(f.pixels)-len(src))%2 == 1; isOdd != (f.oddOffset && withFaults) {
				src = codec.Tail(src, 1)
			}
		}
	}
	return at >= len(dst)
}

// drawRuns follows OpenCV.
func (f *file) drawRuns(ctx context.Context, dst []byte) error {
	clear(dst)
	src := f.pixels
	at, rowEnd := 0, f.width
	wrapped := false // OpenCV starts a new row when an 8-bit run fills one, and then ignores the row's end mark.
	for rowEnd <= len(dst) {
		if len(src) < 2 {
			return codec.CutShort(codec.BMP)
		}
		count, value := int(src[0]), src[1]
		src = src[2:]
		afterWrap := wrapped
		wrapped = false
		switch {
		case count > 0:
			if at+count > rowEnd {
				return codec.Corrupt(codec.BMP, "a run passes the end of its row")
			}
			f.drawRepeated(dst[at:at+count], value)
			if at += count; at == rowEnd && f.depth == 8 {
				rowEnd, wrapped = rowEnd+f.width, true
			}
		case value == rleEndOfRow:
			if !afterWrap {
				at, rowEnd = rowEnd, rowEnd+f.width
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		case value == rleEndOfImage:
			return nil
		case value == rleJump:
			if len(src) < 2 {
				return codec.CutShort(codec.BMP)
			}
			if f.depth == 4 && src[1] != 0 && f.decoder == codec.OpenCV {
				return codec.Unsupported(codec.BMP, "4-bit runs that skip rows, which only decoder=pillow reads,")
			}
			at += int(src[0]) + int(src[1])*f.width
			src, rowEnd = src[2:], (at/f.width+1)*f.width
		default:
			count = int(value)
			size := codec.CeilDiv(count*f.depth, 16) * 2
			if len(src) < size {
				return codec.CutShort(codec.BMP)
			}
			if at+count > rowEnd {
				return codec.Corrupt(codec.BMP, "a run passes the end of its row")
			}
			f.drawListed(dst[at:at+count], src)
			at, src = at+count, src[size:]
		}
	}
	return nil
}
