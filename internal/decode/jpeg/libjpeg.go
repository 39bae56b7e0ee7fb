package jpeg

/*
#cgo pkg-config: libjpeg
#cgo nocallback refprep_jpeg_start
#cgo nocallback refprep_jpeg_read
#include "libjpeg.h"
*/
import "C"

import (
	"context"
	"strings"
	"unsafe"

	"github.com/refprep/refprep/internal/decode/codec"
)

// scanlines gives rows of grey, RGB or CMYK, straight from libjpeg.
type scanlines struct {
	ctx        context.Context
	file       *file
	channels   int
	decoder    *C.refprep_jpeg
	strayBytes bool
}

func (f *file) start(ctx context.Context, channels int) (*scanlines, error) {
	r := &scanlines{ctx: ctx, file: f, channels: channels, decoder: C.refprep_jpeg_new()}
	if r.decoder == nil {
		return nil, codec.ErrNoMemory
	}
	for {
		status := C.refprep_jpeg_start(r.decoder, cBytes(f.data), C.size_t(len(f.data)), C.int(channels), C.int(f.scans))
		if status == C.REFPREP_JPEG_OK {
			return r, nil
		}
		if err := r.errorOf(status); err != nil {
			r.Close()
			return nil, err
		}
	}
}

func (r *scanlines) Read(dst []byte, stride, n int) error {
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
	r.strayBytes = C.refprep_jpeg_has_stray_bytes(r.decoder) != 0
	return nil
}

func (r *scanlines) Notes() codec.Notes {
	return codec.Notes{StrayBytes: r.strayBytes}
}

func (r *scanlines) Close() {
	if r.decoder != nil {
		C.refprep_jpeg_free(r.decoder)
		r.decoder = nil
	}
}

// errorOf returns nil if decoding may go on.
func (r *scanlines) errorOf(status C.refprep_jpeg_status) error {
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

// libjpegRows starts libjpeg on rows of 1 or 3 channels. Inks are turned into RGB as the given library does.
func (f *file) libjpegRows(ctx context.Context, channels int, as codec.Decoder) (codec.Rows, error) {
	if f.channels() == 4 {
		channels = 4
	}
	rows, err := f.start(ctx, channels)
	switch {
	case err != nil:
		return nil, err
	case channels != 4:
		return rows, nil
	case as == codec.Pillow:
		return &cmykRows{rows, make([]byte, 4*f.width), codec.JPEGInksPillow}, nil
	}
	return &cmykRows{rows, make([]byte, 4*f.width), codec.JPEGInksOpenCV}, nil
}

// libjpegMemory bounds what libjpegRows holds.
func (f *file) libjpegMemory() int64 {
	const tables, blockBytes = 128 << 10, 64 * 2
	maxH, maxV, blocksPerMCU := 1, 1, 0
	for i := range f.channels() {
		h, v := f.sampling(i)
		maxH, maxV, blocksPerMCU = max(maxH, h), max(maxV, v), blocksPerMCU+h*v
	}
	mcuRow := int64(codec.CeilDiv(f.width, 8*maxH)) * int64(blocksPerMCU)
	// A row of MCUs with its context, the upsampled rows, and a row of CMYK.
	total := tables + mcuRow*8*10 + int64(f.width+64)*int64(f.channels()*maxV+4)
	if f.multiScan {
		total += (mcuRow*blockBytes + 128) * int64(codec.CeilDiv(f.height, 8*maxV))
	}
	return total
}

// cmykRows turns libjpeg's CMYK into RGB.
type cmykRows struct {
	*scanlines
	row   []byte
	toRGB codec.ConvertRow
}

func (r *cmykRows) Read(dst []byte, stride, n int) error {
	for y := range n {
		if err := r.scanlines.Read(r.row, 0, 1); err != nil {
			return err
		}
		r.toRGB(dst[y*stride:][:3*r.file.width], r.row)
	}
	return nil
}

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }
