package decode

/*
#cgo pkg-config: libwebp
#include <webp/decode.h>
*/
import "C"

import (
	"context"
	"runtime"

	"github.com/refprep/refprep/internal/pool"
)

func (f *webpFile) rows(ctx context.Context, background *[3]uint8) (Rows, error) {
	channels := 3
	if background != nil {
		channels = f.rasterPixelBytes()
	}
	r, err := f.decode(ctx, channels)
	if err != nil {
		return nil, err
	}
	return newRGBRows(ctx, *r, rowsOf(r), background), nil
}

func (f *webpFile) raster(ctx context.Context) (*Raster, error) {
	return f.decode(ctx, f.rasterPixelBytes())
}

func (f *webpFile) decode(ctx context.Context, channels int) (*Raster, error) {
	if f.cut {
		return nil, cutShort(WebP)
	}
	if f.frame.Empty() {
		return nil, corrupt(WebP, "its first frame is missing or does not fit the image")
	}
	r := &Raster{Width: f.canvas.Dx(), Height: f.canvas.Dy(), Channels: channels, Depth: 8}
	r.Pix = pool.Get(r.rowBytes() * r.Height)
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
func (f *webpFile) drawFrame(ctx context.Context, r *Raster) error {
	const pixelsPerPart = 2 << 20
	dst := r.Pix[f.frame.Min.Y*r.rowBytes()+f.frame.Min.X*r.Channels:]
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&dst[0])
	pinner.Pin(&f.bitstream[0])

	mode := C.WEBP_CSP_MODE(C.MODE_RGB)
	if r.Channels == 4 {
		mode = C.MODE_RGBA
	}
	decoder := C.WebPINewRGB(mode, cBytes(dst), C.size_t(len(dst)), C.int(r.rowBytes()))
	if decoder == nil {
		return errNoMemory
	}
	defer C.WebPIDelete(decoder)

	parts := ceilDiv(f.frame.Dx()*f.frame.Dy(), pixelsPerPart)
	for part := 1; part <= parts; part++ {
		switch C.WebPIUpdate(decoder, cBytes(f.bitstream), C.size_t(len(f.bitstream)*part/parts)) {
		case C.VP8_STATUS_OK:
			return f.checkSize(decoder)
		case C.VP8_STATUS_SUSPENDED:
			if err := ctx.Err(); err != nil {
				return err
			}
		case C.VP8_STATUS_OUT_OF_MEMORY:
			return errNoMemory
		default:
			return corrupt(WebP, "its compressed pixels are invalid")
		}
	}
	return corrupt(WebP, "%v", errShortData)
}

// checkSize makes sure that libwebp wrote the whole frame, so that nothing of a recycled buffer shows.
func (f *webpFile) checkSize(decoder *C.WebPIDecoder) error {
	var rows, width C.int
	C.WebPIDecGetRGB(decoder, &rows, &width, nil, nil)
	if int(width) != f.frame.Dx() || int(rows) != f.frame.Dy() {
		return corrupt(WebP, "its frame does not have the declared size")
	}
	return nil
}
