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
	"github.com/refprep/refprep/internal/decode/webp/yuv"
	"github.com/refprep/refprep/internal/pool"
)

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	if yuv.Available && !f.lossless && !f.alpha && f.frame == f.canvas {
		return f.planarRows(ctx)
	}
	r, err := f.Raster(ctx)
	if err != nil {
		return nil, err
	}
	return codec.NewRGBRows(ctx, *r, codec.RowsOf(r.Pix, r.RowBytes(), r.Release), options.Background), nil
}

func (f *file) checkFrame() error {
	if f.cut {
		return codec.CutShort(codec.WebP)
	}
	if f.frame.Empty() {
		return codec.Corrupt(codec.WebP, "its first frame is missing or does not fit the image")
	}
	return nil
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	if err := f.checkFrame(); err != nil {
		return nil, err
	}
	r := &codec.Raster{Width: f.canvas.Dx(), Height: f.canvas.Dy(), Channels: f.RasterPixelBytes(), Depth: 8}
	r.Pix = pool.Get(r.RowBytes() * r.Height)
	if f.frame != f.canvas {
		clear(r.Pix) // An animation starts from transparent black.
	}
	mode := C.WEBP_CSP_MODE(C.MODE_RGB)
	if r.Channels == 4 {
		mode = C.MODE_RGBA
	}
	dst := r.Pix[f.frame.Min.Y*r.RowBytes()+f.frame.Min.X*r.Channels:]
	err := f.drawFrame(ctx, dst, func() *C.WebPIDecoder {
		return C.WebPINewRGB(mode, cBytes(dst), C.size_t(len(dst)), C.int(r.RowBytes()))
	})
	if err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

func (f *file) planarRows(ctx context.Context) (codec.Rows, error) {
	if err := f.checkFrame(); err != nil {
		return nil, err
	}
	r, y, u, v := yuv.NewRows(ctx, f.frame.Dx(), f.frame.Dy())
	err := f.drawFrame(ctx, y.Pix, func() *C.WebPIDecoder {
		return C.WebPINewYUV(
			cBytes(y.Pix), C.size_t(len(y.Pix)), C.int(y.Stride),
			cBytes(u.Pix), C.size_t(len(u.Pix)), C.int(u.Stride),
			cBytes(v.Pix), C.size_t(len(v.Pix)), C.int(v.Stride))
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// drawFrame starts a decoder that writes into dst's buffer, and shows it more and more of the file, so that it can stop between parts.
func (f *file) drawFrame(ctx context.Context, dst []byte, start func() *C.WebPIDecoder) error {
	const pixelsPerPart = 2 << 20
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&dst[0])
	pinner.Pin(&f.bitstream[0])

	decoder := start()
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
	C.WebPIDecodedArea(decoder, nil, nil, &width, &rows)
	if int(width) != f.frame.Dx() || int(rows) != f.frame.Dy() {
		return codec.Corrupt(codec.WebP, "its frame does not have the declared size")
	}
	return nil
}

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }
