package bmp

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

// bmpRows gives a BMP's rows from the top, wherever they are stored.
type bmpRows struct {
	pixels            []byte
	stride, height, y int
	topDown           bool
	expand            codec.ConvertRow
	row               []byte
	owned             []byte // From the pool.
}

func (r *bmpRows) Next() ([]byte, error) {
	y := r.y
	r.y++
	if !r.topDown {
		y = r.height - 1 - y
	}
	stored := r.pixels[y*r.stride:][:r.stride]
	if r.expand == nil {
		return stored, nil
	}
	r.expand(r.row, stored)
	return r.row, nil
}

func (r *bmpRows) Close() {
	pool.Put(r.owned)
	r.owned, r.pixels = nil, nil
}

// Escapes in run-length data.
const (
	rleEndOfRow = iota
	rleEndOfImage
	rleJump
)

// expandRLE returns one index a pixel, in stored order, in a buffer from the pool. Skipped pixels have index 0.
func (f *bmpFile) expandRLE(ctx context.Context) ([]byte, error) {
	indexes := pool.Get(f.width * f.height)
	clear(indexes)
	if err := f.drawRuns(ctx, indexes); err != nil {
		pool.Put(indexes)
		return nil, err
	}
	return indexes, nil
}

func (f *bmpFile) drawRuns(ctx context.Context, dst []byte) error {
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
			pair := [2]byte{value, value}
			if f.depth == 4 {
				pair = [2]byte{value >> 4, value & 15}
			}
			codec.RepeatPair(dst[at:at+count], pair)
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
			if f.depth == 4 && src[1] != 0 {
				return codec.Unsupported(codec.BMP, "4-bit runs that skip rows, which OpenCV misreads,")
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
			if f.depth == 8 {
				copy(dst[at:at+count], src)
			} else {
				codec.Unpack(dst[at:at+count], src, 4, 1)
			}
			at, src = at+count, src[size:]
		}
	}
	return nil
}
