// Package jpeg reads JPEG. It knows nothing of the other formats.
package jpeg

/*
#cgo pkg-config: libjpeg
#cgo nocallback refprep_jpeg_start
#cgo nocallback refprep_jpeg_read
#include "jpeg.h"
*/
import "C"

import (
	"context"
	"strings"
	"unsafe"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

// jpegRows gives rows of grey, RGB or CMYK, straight from libjpeg.
type jpegRows struct {
	ctx      context.Context
	file     *jpegFile
	channels int
	decoder  *C.refprep_jpeg
}

func (f *jpegFile) start(ctx context.Context, channels int) (*jpegRows, error) {
	r := &jpegRows{ctx, f, channels, C.refprep_jpeg_new()}
	if r.decoder == nil {
		return nil, codec.ErrNoMemory
	}
	for {
		status := C.refprep_jpeg_start(r.decoder, cBytes(f.data), C.size_t(len(f.data)), C.int(channels))
		if status == C.REFPREP_JPEG_OK {
			return r, nil
		}
		if err := r.errorOf(status); err != nil {
			r.Close()
			return nil, err
		}
	}
}

func (r *jpegRows) Read(dst []byte, stride, n int) error {
	const rowsPerCall = 64
	data := r.file.data
	for y := 0; y < n; y += rowsPerCall {
		count := min(n-y, rowsPerCall)
		_ = dst[(y+count-1)*stride+r.channels*r.file.width-1] // C checks no bounds.
		status := C.refprep_jpeg_read(r.decoder, cBytes(data), C.size_t(len(data)), cBytes(dst[y*stride:]), C.size_t(stride), C.int(count))
		if err := r.errorOf(status); err != nil {
			return err
		}
	}
	return nil
}

func (r *jpegRows) Notes() codec.Notes { return codec.Notes{} }

func (r *jpegRows) Close() {
	if r.decoder != nil {
		C.refprep_jpeg_free(r.decoder)
		r.decoder = nil
	}
}

// errorOf returns nil if decoding may go on.
func (r *jpegRows) errorOf(status C.refprep_jpeg_status) error {
	switch status {
	case C.REFPREP_JPEG_OK, C.REFPREP_JPEG_MORE:
		return r.ctx.Err()
	case C.REFPREP_JPEG_CUT:
		return codec.CutShort(codec.JPEG)
	case C.REFPREP_JPEG_NO_MEMORY:
		return codec.ErrNoMemory
	}
	message := strings.TrimPrefix(C.GoString(C.refprep_jpeg_message(r.decoder)), "Corrupt JPEG data: ")
	if status == C.REFPREP_JPEG_UNSUPPORTED {
		return codec.Unsupported(codec.JPEG, "a feature that libjpeg lacks (%s)", message)
	}
	return codec.Corrupt(codec.JPEG, "%s", message)
}

func (f *jpegFile) Rows(ctx context.Context, _ codec.RowOptions) (codec.Rows, error) {
	if f.decoder == codec.Pillow {
		return f.decode(ctx, 3, codec.JPEGInksPillow)
	}
	return f.decode(ctx, 3, codec.JPEGInksOpenCV)
}

func (f *jpegFile) Raster(ctx context.Context) (*codec.Raster, error) {
	channels := f.RasterPixelBytes()
	rows, err := f.decode(ctx, channels, codec.JPEGInksPillow)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	r := &codec.Raster{Width: f.width, Height: f.height, Channels: channels, Depth: 8, Pix: pool.Get(f.width * f.height * channels)}
	if err := rows.Read(r.Pix, f.width*channels, f.height); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

func (f *jpegFile) decode(ctx context.Context, channels int, inks codec.ConvertRow) (codec.Rows, error) {
	if f.channels() == 4 {
		channels = 4
	}
	rows, err := f.start(ctx, channels)
	if err != nil {
		return nil, err
	}
	if channels == 4 {
		return &cmykRows{rows, make([]byte, 4*f.width), inks}, nil
	}
	return rows, nil
}

// cmykRows turns libjpeg's CMYK into RGB.
type cmykRows struct {
	*jpegRows
	row   []byte
	toRGB codec.ConvertRow
}

func (r *cmykRows) Read(dst []byte, stride, n int) error {
	for y := range n {
		if err := r.jpegRows.Read(r.row, 0, 1); err != nil {
			return err
		}
		r.toRGB(dst[y*stride:][:3*r.file.width], r.row)
	}
	return nil
}

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }
