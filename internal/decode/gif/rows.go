package gif

import (
	"context"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

// decode returns the frame's indexes in stored order, in a buffer from the pool.
func (f *file) decode(ctx context.Context) ([]byte, error) {
	later, whole := skipBlocks(codec.Tail(f.pixels, 1))
	if !whole {
		return nil, codec.CutShort(codec.GIF)
	}
	if f.strict {
		if err := checkLaterFrames(later); err != nil {
			return nil, err
		}
	}
	literalBits := uint(f.pixels[0]) // More than 8 is of no use, but some writers declare it.
	if literalBits < 2 || literalBits >= lzwMaxWidth {
		return nil, codec.Corrupt(codec.GIF, "its code size is invalid")
	}
	codes := pool.Get(len(f.pixels) - len(later))[:0]
	defer pool.Put(codes)
	for block := f.pixels[1:]; block[0] != 0; block = block[1+int(block[0]):] {
		codes = append(codes, block[1:1+int(block[0])]...)
	}
	indexes := pool.Get(f.frame.Dx() * f.frame.Dy())
	surplus, err := expandLZW(ctx, indexes, codes, literalBits)
	switch colours := max(len(f.global), len(f.local)) / 3; {
	case err != nil:
		err = codec.Damaged(ctx, codec.GIF, err)
	case f.strict && surplus:
		err = codec.Corrupt(codec.GIF, "its first frame holds too many pixels")
	case f.strict && 0 < colours && colours < 1<<min(literalBits, 8) &&
		slices.ContainsFunc(indexes, func(i byte) bool { return int(i) >= colours && int(i) != f.transparent }):
		err = codec.Corrupt(codec.GIF, "a pixel lies outside its palette")
	default:
		return indexes, nil
	}
	pool.Put(indexes)
	return nil, err
}

// screenRows gives the indexes of the whole screen.
type screenRows struct {
	*file
	indexes, blank, row []byte
	y                   int
	inFrame             bool // Whether the frame crosses the row given last.
}

func (f *file) start(ctx context.Context) (*screenRows, error) {
	indexes, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	// Pillow puts the transparent index around a frame, or else 0.
	blank := slices.Repeat([]byte{byte(max(f.transparent, 0))}, f.screen.Dx())
	return &screenRows{file: f, indexes: indexes, blank: blank, row: slices.Clone(blank)}, nil
}

func (r *screenRows) Next() ([]byte, error) {
	y := r.y - r.frame.Min.Y
	r.y++
	if r.inFrame = 0 <= y && y < r.frame.Dy(); !r.inFrame {
		return r.blank, nil
	}
	if r.interlaced {
		y = interlacedRow(y, r.frame.Dy())
	}
	copy(r.row[r.frame.Min.X:r.frame.Max.X], r.indexes[y*r.frame.Dx():])
	return r.row, nil
}

// interlacedRow returns the place of row y in the order of the four passes.
func interlacedRow(y, height int) int {
	switch {
	case y%8 == 0:
		return y / 8
	case y%4 == 0:
		return codec.CeilDiv(height, 8) + y/8
	case y%2 == 0:
		return codec.CeilDiv(height, 4) + y/4
	}
	return codec.CeilDiv(height, 2) + y/2
}

func (r *screenRows) Close() {
	pool.Put(r.indexes)
	r.indexes = nil
}
