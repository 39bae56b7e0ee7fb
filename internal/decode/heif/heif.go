// Package heif reads HEIC and AVIF with libheif, in a child process. It knows nothing of the other formats.
package heif

/*
#cgo pkg-config: libheif
#include "picture.h"
*/
import "C"

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/heif/ycbcr"
	"github.com/refprep/refprep/internal/decode/isolate"
)

var libheif = &isolate.Library{Name: "libheif"}

// Formats returns those of HEIC and AVIF that the installed libheif has a decoder for.
func Formats() (formats []codec.Format) {
	found := C.refprep_heif_find_decoders()
	if found.hevc != 0 {
		formats = append(formats, codec.HEIC)
	}
	if found.av1 != 0 {
		formats = append(formats, codec.AVIF)
	}
	return formats
}

// file is the primary image, which libheif turns upright.
type file struct {
	format        codec.Format
	data          []byte
	layout        codec.Raster
	premultiplied bool
	// codedPixels and depth say how much memory decoding takes.
	codedPixels int64
	depth       int
}

// Open reads the headers of a HEIC or AVIF file.
func Open(ctx context.Context, data []byte, _ codec.Options) (*codec.Image, error) {
	f := &file{format: FormatOf(data), data: data}
	if err := checkBoxes(f.format, data); err != nil {
		return nil, err
	}
	child, err := f.start(ctx, C.REFPREP_HEIF_HEADER, isolate.HeaderLimits)
	if err != nil {
		return nil, err
	}
	defer child.Close()
	told, err := isolate.Receive[C.refprep_heif_header](child)
	if err != nil {
		return nil, err
	}
	f.layout = codec.Raster{Width: int(told.width), Height: int(told.height), Channels: 3, Depth: 8}
	if told.alpha != 0 {
		f.layout.Channels, f.premultiplied = 4, told.premultiplied != 0
	}
	f.depth = min(max(int(told.depth), 8), 16)
	f.codedPixels = max(paddedPixels(told.width, told.height), paddedPixels(told.coded_width, told.coded_height))
	return codec.NewImage(codec.Header{Format: f.format, Width: f.layout.Width, Height: f.layout.Height, Orientation: codec.Upright}, f)
}

// paddedPixels allows for the margin that codecs add. It caps the sides, so that sums of bytes cannot overflow.
func paddedPixels(width, height C.int32_t) int64 {
	const margin, longest = 128, 1 << 20
	return int64(min(max(width, 0), longest)+margin) * int64(min(max(height, 0), longest)+margin)
}

func (f *file) start(ctx context.Context, task uint64, limits isolate.Limits) (*isolate.Child, error) {
	return libheif.Start(ctx, isolate.Job{Format: f.format, File: f.data, Patch: simplifyMeta(f.data), Task: task, Limits: limits})
}

func (f *file) decode(ctx context.Context) (codec.SampleRows, error) {
	task := uint64(C.REFPREP_HEIF_PLANES)
	if isOneFrame(f.data) {
		task = map[codec.Format]uint64{codec.HEIC: C.REFPREP_HEIF_HEVC_FRAME, codec.AVIF: C.REFPREP_HEIF_AV1_FRAME}[f.format]
	}
	child, err := f.start(ctx, task, isolate.Limits{Memory: f.childMemory()})
	if err != nil {
		return nil, err
	}
	planes, err := f.receivePlanes(child)
	if err != nil {
		child.Close()
		return nil, err
	}
	rows := codec.MapRows(child.Rows(planes.RowBytes()), f.layout, planes.Converter(f.layout.Channels))
	if f.premultiplied {
		rows = codec.MapRows(rows, f.layout, codec.Unpremultiply(4, 1))
	}
	return rows, nil
}

func (f *file) receivePlanes(child *isolate.Child) (*ycbcr.Planes, error) {
	told, err := isolate.Receive[C.refprep_heif_planes](child)
	if err != nil {
		return nil, err
	}
	if int(told.width) != f.layout.Width || int(told.height) != f.layout.Height {
		return nil, codec.Corrupt(f.format, "its pixels do not have the declared size")
	}
	p := &ycbcr.Planes{Width: f.layout.Width, Halved: told.halved != 0, Matrix: int(told.matrix), FullRange: told.full_range != 0}
	for c, depth := range told.depth {
		if p.Depths[c] = int(depth); depth < 0 || depth > 16 {
			return nil, isolate.Nonsense(f.format)
		}
	}
	return p, p.Check(f.format)
}

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	rows, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return codec.NewRGBRows(ctx, f.layout, rows, options.Background), nil
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	rows, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout, rows)
}

func (f *file) RasterPixelBytes() int { return f.layout.Channels }

func (f *file) Memory() int64 {
	const widestPixel, steps = 8, 3
	row := widestPixel * f.layout.Width
	return f.childMemory() + isolate.RowMemory(row) + steps*int64(row) + codec.ConverterMemory(f.layout.Width)
}

// childMemory is what libheif may allocate to decode the image.
func (f *file) childMemory() int64 {
	// The copies are the codec's frame, its filtered twin, libheif's own, and a converted or turned one.
	const anyCodec, fileCopies, imageCopies = 16 << 20, 3, 4
	blockData := map[codec.Format]int{codec.HEIC: 1, codec.AVIF: 10}[f.format] // libaom needs the most.
	pixelBytes := imageCopies*codec.CeilDiv(f.depth, 8)*f.layout.Channels + blockData
	return anyCodec + fileCopies*int64(len(f.data)) + f.codedPixels*int64(pixelBytes)
}
