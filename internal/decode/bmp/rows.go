package bmp

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

// storedRows gives a BMP's rows from the top, wherever they are stored.
type storedRows struct {
	pixels            []byte
	stride, height, y int
	topDown           bool
	expand            codec.ConvertRow
	row               []byte
	owned             []byte // From the pool.
}

func (r *storedRows) Next() ([]byte, error) {
	y := r.y
	r.y++
	if !r.topDown {
		y = r.height - 1 - y
	}
	stored := r.pixels[y*r.stride : min((y+1)*r.stride, len(r.pixels))]
	if r.expand == nil {
		return stored, nil
	}
	r.expand(r.row, stored)
	return r.row, nil
}

func (r *storedRows) Close() {
	pool.Put(r.owned)
	r.owned, r.pixels = nil, nil
}

// start returns the stored rows, or the indexes that runs draw. Each passes through expand unless that is nil.
func (f *file) start(ctx context.Context, expand codec.ConvertRow, forMask bool) (*storedRows, error) {
	r := &storedRows{pixels: f.pixels, stride: f.stride(), height: f.height, topDown: f.topDown}
	if f.compressed() {
		indexes, err := f.expandRLE(ctx, forMask)
		if err != nil {
			return nil, err
		}
		r.pixels, r.stride, r.owned = indexes, f.width, indexes
		return r, nil
	}
	padding := 0
	if f.decoder == codec.Pillow { // It does not miss that of the last row.
		padding = r.stride - codec.CeilDiv(f.width*f.depth, 8)
	}
	if (len(f.pixels)+padding)/r.stride < f.height {
		return nil, codec.CutShort(codec.BMP)
	}
	if expand != nil {
		layout := f.layout()
		r.expand, r.row = expand, make([]byte, layout.RowBytes())
	}
	return r, nil
}

// expander returns what turns a stored row into a row of the layout, or nil if it is one.
func (f *file) expander() codec.ConvertRow {
	switch layout := f.layout(); {
	case f.depth == 8:
		return nil
	case layout.Channels == 4:
		return f.fields.scaler(4)
	case f.depth > 8:
		return f.converter(codec.Pillow)
	case layout.Palette == nil:
		return func(dst, src []byte) { codec.Unpack(dst, src, 1, 255) }
	}
	return func(dst, src []byte) { codec.Unpack(dst, src, f.depth, 1) }
}

// converter returns what turns a stored row of over 8 bits a pixel into RGB.
func (f *file) converter(decoder codec.Decoder) codec.ConvertRow {
	fields := f.fields
	if f.depth == 16 {
		return fields.widener(decoder)
	}
	if decoder == codec.OpenCV && f.headerSize < maskHeaderBytes {
		fields = fields888 // OpenCV ignores masks that lie outside the header.
	}
	if pick := fields.picker(f.depth / 8); pick != nil {
		return pick
	}
	return fields.scaler(3)
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.start(ctx, f.expander(), true)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout(), src)
}

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	layout := f.layout()
	direct := f.depth > 8 && (options.Background == nil || layout.Channels == 3)
	var expand codec.ConvertRow
	if !direct {
		expand = f.expander()
	}
	src, err := f.start(ctx, expand, false)
	if err != nil {
		return nil, err
	}
	if direct {
		return codec.ConvertRows(ctx, src, f.width, f.converter(f.decoder), f.fields.transparencyTest()), nil
	}
	return codec.NewRGBRows(ctx, layout, src, options.Background), nil
}
