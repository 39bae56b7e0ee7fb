// Package tiff reads the first page of a TIFF with libtiff, in a child process. It knows nothing of the other formats.
package tiff

/*
#cgo pkg-config: libtiff-4
#include <tiff.h>
#include "page.h"
*/
import "C"

import (
	"context"
	"io"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/isolate"
)

var libtiff = &isolate.Library{Name: "libtiff"}

// file is a TIFF whose page has been checked.
type file struct {
	page
	data    []byte
	decoder codec.Decoder
	// bareRows is the rest of the file from the first row on, if the rows need no decoding.
	bareRows []byte
}

// Open reads the directory of a TIFF's first page.
func Open(ctx context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	if codec.HasAt(data, 8, "CR\x02") {
		return nil, codec.Unsupported(codec.TIFF, "a camera's raw data (CR2)")
	}
	f := &file{data: data, decoder: options.Decoder}
	child, err := f.start(ctx, C.REFPREP_TIFF_PAGE, isolate.HeaderLimits)
	if err != nil {
		return nil, err
	}
	defer child.Close()
	told, err := isolate.Receive[C.refprep_tiff_page](child)
	if err != nil {
		return nil, err
	}
	xmp := make([]byte, min(told.xmp_size, C.REFPREP_TIFF_MAX_XMP))
	if _, err := io.ReadFull(child, xmp); err != nil {
		return nil, err
	}
	f.page = pageOf(told)
	if err := f.check(); err != nil {
		return nil, err
	}
	if told.bare_rows > 0 {
		f.bareRows = codec.Tail(data, uint64(told.bare_rows))
	}
	orientation := codec.Orientation(f.decoder, xmp)
	if f.orientation != absent {
		orientation = codec.ValidOrientation(f.orientation)
	}
	exact := f.exactForOpenCV()
	if f.decoder == codec.Pillow {
		exact = f.exactForPillow()
	}
	return codec.NewImage(codec.Header{
		Format: codec.TIFF, Width: f.width, Height: f.height, Orientation: orientation,
		Exact: exact, Lossless: f.isLossless(),
	}, f)
}

func (f *file) start(ctx context.Context, task uint64, limits isolate.Limits) (*isolate.Child, error) {
	return libtiff.Start(ctx, isolate.Job{Format: codec.TIFF, File: f.data, Task: task, Limits: limits})
}

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	// A background needs the alpha as it is stored, whichever the decoder.
	laidOver := options.Background != nil && f.hasAlpha()
	layout, rows, err := f.decode(ctx, f.decoder == codec.OpenCV && f.openCVDiffers() && !laidOver)
	if err != nil {
		return nil, err
	}
	if f.decoder == codec.OpenCV && f.photometric == whiteIsZero && f.depth == 16 && f.samples == 1 {
		// libtiff's conversion would do this too, but before version 4.7 it skews the last tile of each row.
		rows = codec.MapRows(rows, layout, invertGrey(1))
	}
	return codec.NewRGBRows(ctx, layout, rows, options.Background), nil
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	layout, rows, err := f.decode(ctx, false)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, layout, rows)
}

// decode gives the samples that Pillow gives, or the colours that libtiff makes of them.
func (f *file) decode(ctx context.Context, byLibtiff bool) (codec.Raster, codec.SampleRows, error) {
	task, size := uint64(C.REFPREP_TIFF_SAMPLES), f.planes*f.planeBytes()
	layout, steps := f.fromSamples()
	if byLibtiff || !f.hasPlainColours() {
		task, size = C.REFPREP_TIFF_RGBA, 4*f.width
		layout, steps = f.fromRGBA()
	}
	rows := codec.RowsOf(f.bareRows, size, nil)
	if task == C.REFPREP_TIFF_RGBA || len(f.bareRows)/size < f.height {
		child, err := f.start(ctx, task, isolate.Limits{Memory: f.childMemory()})
		if err != nil {
			return layout, nil, err
		}
		rows = child.Rows(size)
	}
	for _, step := range steps {
		rows = codec.MapRows(rows, step.result, step.convert)
	}
	return layout, rows, nil
}

func (f *file) RasterPixelBytes() int {
	layout, _ := f.fromSamples()
	return layout.PixelBytes()
}

func (f *file) Memory() int64 {
	const steps = 3
	row := max(f.planes*f.planeBytes(), f.width*max(2*f.samples, 4))
	return f.childMemory() + isolate.RowMemory(row) + steps*int64(row) + codec.ConverterMemory(f.width)
}

// childMemory is what libtiff may allocate to decode the page, which it does one band of tiles at a time.
func (f *file) childMemory() int64 {
	const (
		anyCodec   = 8 << 20
		tagCopies  = 4 // An offset of two bytes takes eight in memory.
		tileCopies = 3
		beyondAny  = 1 << 50
	)
	stored := float64(f.tileHeight) * float64(f.planes*f.planeBytes())
	pixels := stored
	if !f.hasPlainColours() || f.decoder == codec.OpenCV && f.openCVDiffers() {
		pixels += stored + 4*float64(f.tileHeight)*float64(f.width)
	}
	// These codecs decode a whole tile into buffers of their own.
	if !f.isLossless() || f.compression == C.COMPRESSION_LERC || f.compression == C.COMPRESSION_PIXARLOG {
		pixels += tileCopies * stored / float64(codec.CeilDiv(f.width, f.tileWidth))
	}
	largestWindow := map[int]int64{C.COMPRESSION_LZMA: 64 << 20, C.COMPRESSION_ZSTD: 128 << 20}[f.compression]
	return anyCodec + largestWindow + tagCopies*f.directorySize + 2*f.largestTile + int64(min(pixels, beyondAny))
}
