// Package webp reads WebP, through libwebp. It knows nothing of the other formats.
package webp

/*
#cgo pkg-config: libwebp
#include <webp/decode.h>
*/
import "C"

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	r, err := f.Raster(ctx)
	if err != nil {
		return nil, err
	}
	return codec.NewRGBRows(ctx, *r, codec.RowsOf(r.Pix, r.RowBytes(), r.Release), background), nil
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	return f.decode(ctx, f.RasterPixelBytes())
}

func (f *file) decode(ctx context.Context, channels int) (*codec.Raster, error) {
	if f.cut {
		return nil, codec.CutShort(codec.WebP)
	}
	if f.frame.Empty() {
		return nil, codec.Corrupt(codec.WebP, "its first frame is missing or does not fit the image")
	}
	r := &codec.Raster{Width: f.canvas.Dx(), Height: f.canvas.Dy(), Channels: channels, Depth: 8}
	r.Pix = pool.Get(r.RowBytes() * r.Height)
	if f.frame != f.canvas {
		clear(r.Pix) // An animation starts from transparent black.
	}
	if err := f.drawFrame(ctx, r); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// drawFrame shows libwebp more and more of the file, so that it can stop between parts.
func (f *file) drawFrame(ctx context.Context, r *codec.Raster) error {
	const pixelsPerPart = 2 << 20
	dst := r.Pix[f.frame.Min.Y*r.RowBytes()+f.frame.Min.X*r.Channels:]
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&dst[0])
	pinner.Pin(&f.bitstream[0])

	mode := C.WEBP_CSP_MODE(C.MODE_RGB)
	if r.Channels == 4 {
		mode = C.MODE_RGBA
	}
	decoder := C.WebPINewRGB(mode, cBytes(dst), C.size_t(len(dst)), C.int(r.RowBytes()))
	if decoder == nil {
		return codec.ErrNoMemory
	}
	defer C.WebPIDelete(decoder)

	parts := codec.CeilDiv(f.frame.Dx()*f.frame.Dy(), pixelsPerPart)
	for part := 1; part <= parts; part++ {
		switch C.WebPIUpdate(decoder, cBytes(f.bitstream), C.size_t(len(f.bitstream)*part/parts)) {
		case C.VP8_STATUS_OK:
			return f.checkSize(decoder)
		case C.VP8_STATUS_SUSPENDED:
			if err := ctx.Err(); err != nil {
				return err
			}
		case C.VP8_STATUS_OUT_OF_MEMORY:
			return codec.ErrNoMemory
		default:
			return codec.Corrupt(codec.WebP, "its compressed pixels are invalid")
		}
	}
	return codec.Corrupt(codec.WebP, "%v", codec.ErrShortData)
}

// checkSize makes sure that libwebp wrote the whole frame, so that nothing of a recycled buffer shows.
func (f *file) checkSize(decoder *C.WebPIDecoder) error {
	var rows, width C.int
	C.WebPIDecGetRGB(decoder, &rows, &width, nil, nil)
	if int(width) != f.frame.Dx() || int(rows) != f.frame.Dy() {
		return codec.Corrupt(codec.WebP, "its frame does not have the declared size")
	}
	return nil
}

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }
