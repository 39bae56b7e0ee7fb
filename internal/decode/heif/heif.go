// Package heif reads HEIC and AVIF. It knows nothing of the other formats.
package heif

/*
#cgo pkg-config: libheif
#include "heif.h"
*/
import "C"

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"unsafe"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// startHEIF loads libheif's codecs, at the first use rather than at start-up.
var startHEIF = sync.OnceFunc(func() { C.refprep_heif_start() })

// heifFile is the primary image of a HEIC or AVIF, which libheif turns upright.
type heifFile struct {
	format codec.Format
	data   []byte
	info   C.refprep_heif_info
	// largestFrame is in pixels, and may exceed the image.
	largestFrame int64
}

// Open reads the headers of a HEIC or AVIF file.
func Open(_ context.Context, data []byte, _ codec.Options) (*codec.Image, error) {
	header := codec.Header{Format: FormatOf(data), Orientation: codec.Upright}
	if !boxesAreWhole(data) {
		return nil, codec.CutShort(header.Format)
	}
	frame, ok := largestFrame(data)
	if !ok {
		return nil, codec.Corrupt(header.Format, "its items overlap")
	}
	startHEIF()
	f := &heifFile{format: header.Format, data: data, largestFrame: frame}
	info := new(C.refprep_heif_info)
	if C.refprep_heif_read(cBytes(data), C.size_t(len(data)), info, nil); info.code != C.heif_error_Ok {
		return nil, f.errorOf(info)
	}
	f.info = *info
	header.Width, header.Height = int(info.width), int(info.height)
	return codec.NewImage(header, f)
}

func (f *heifFile) errorOf(info *C.refprep_heif_info) error {
	message := strings.TrimSpace(C.GoString(&info.message[0]))
	switch {
	case info.subcode == C.heif_suberror_Security_limit_exceeded:
		return fault.New(fault.TooLarge, "the %s file has more pixels or parts than libheif allows; send a smaller image", f.format.Name())
	case info.subcode == C.heif_suberror_End_of_data:
		return codec.CutShort(f.format)
	case info.code == C.heif_error_Memory_allocation_error:
		return codec.ErrNoMemory
	case info.code == C.heif_error_Unsupported_feature, info.code == C.heif_error_Unsupported_filetype, info.code == C.heif_error_Plugin_loading_error:
		return codec.Unsupported(f.format, "a codec or feature that this libheif lacks (%s)", message)
	}
	return codec.Corrupt(f.format, "%s", message)
}

func (f *heifFile) layout() codec.Raster {
	return codec.Raster{Width: int(f.info.width), Height: int(f.info.height), Channels: f.RasterPixelBytes(), Depth: 8}
}

func (f *heifFile) decode(ctx context.Context) (codec.SampleRows, error) {
	info := new(C.refprep_heif_info)
	defer context.AfterFunc(ctx, func() { C.refprep_heif_cancel(info) })()
	var image *C.struct_heif_image
	C.refprep_heif_read(cBytes(f.data), C.size_t(len(f.data)), info, &image) //nolint:gocritic // It sees cgo's generated code.
	release := func() { C.heif_image_release(image) }
	if err := ctx.Err(); err != nil || info.code != C.heif_error_Ok {
		release()
		return nil, cmp.Or(err, f.errorOf(info))
	}
	layout := f.layout()
	var stride C.int
	pix := C.heif_image_get_plane_readonly(image, C.heif_channel_interleaved, &stride)
	if pix == nil || int(stride) < layout.RowBytes() ||
		C.heif_image_get_width(image, C.heif_channel_interleaved) != f.info.width ||
		C.heif_image_get_height(image, C.heif_channel_interleaved) != f.info.height {
		release()
		return nil, codec.Corrupt(f.format, "its pixels do not have the declared size")
	}
	rows := codec.RowsOf(unsafe.Slice((*byte)(pix), int(stride)*layout.Height), int(stride), release)
	if f.info.alpha != 0 && f.info.premultiplied != 0 {
		return codec.MapRows(rows, layout, codec.Unpremultiply(4, 1)), nil
	}
	return rows, nil
}

func (f *heifFile) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	src, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return codec.NewRGBRows(ctx, f.layout(), src, background), nil
}

func (f *heifFile) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout(), src)
}

func (f *heifFile) Memory() int64 {
	// The codec's frame, libheif's copy, the steps of its colour conversion, and a turned copy.
	const tables, copies, av1BlockData = 16 << 20, 4, 10
	pixelBytes := copies * codec.CeilDiv(max(int(f.info.depth), 8), 8) * f.RasterPixelBytes()
	if f.format == codec.AVIF {
		pixelBytes += av1BlockData
	}
	pixels := max(paddedPixels(uint64(f.info.width), uint64(f.info.height)), f.largestFrame)
	return tables + 3*int64(len(f.data)) + pixels*int64(pixelBytes)
}

func (f *heifFile) RasterPixelBytes() int { return 3 + int(min(f.info.alpha, 1)) }

func cBytes(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }
