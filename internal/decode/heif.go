package decode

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

	"github.com/refprep/refprep/internal/fault"
)

// startHEIF loads libheif's codecs, at the first use rather than at start-up.
var startHEIF = sync.OnceFunc(func() { C.refprep_heif_start() })

// heifFile is the primary image of a HEIC or AVIF, which libheif turns upright.
type heifFile struct {
	format Format
	data   []byte
	info   C.refprep_heif_info
	// largestFrame is in pixels, and may exceed the image.
	largestFrame int64
}

func openHEIF(im *Image, data []byte) error {
	if !boxesAreWhole(data) {
		return cutShort(im.Format)
	}
	frame, ok := largestFrame(data)
	if !ok {
		return corrupt(im.Format, "its items overlap")
	}
	startHEIF()
	f := &heifFile{format: im.Format, data: data, largestFrame: frame}
	info := new(C.refprep_heif_info)
	if C.refprep_heif_read(cBytes(data), C.size_t(len(data)), info, nil); info.code != C.heif_error_Ok {
		return f.errorOf(info)
	}
	f.info = *info
	im.Width, im.Height, im.Exact, im.file = int(info.width), int(info.height), false, f
	return nil
}

func (f *heifFile) errorOf(info *C.refprep_heif_info) error {
	message := strings.TrimSpace(C.GoString(&info.message[0]))
	switch {
	case info.subcode == C.heif_suberror_Security_limit_exceeded:
		return fault.New(fault.TooLarge, "the %s file has more pixels or parts than libheif allows; send a smaller image", formatNames[f.format])
	case info.subcode == C.heif_suberror_End_of_data:
		return cutShort(f.format)
	case info.code == C.heif_error_Memory_allocation_error:
		return errNoMemory
	case info.code == C.heif_error_Unsupported_feature, info.code == C.heif_error_Unsupported_filetype, info.code == C.heif_error_Plugin_loading_error:
		return unsupported(f.format, "a codec or feature that this libheif lacks (%s)", message)
	}
	return corrupt(f.format, "%s", message)
}

func (f *heifFile) layout() Raster {
	return Raster{Width: int(f.info.width), Height: int(f.info.height), Channels: f.rasterPixelBytes(), Depth: 8}
}

func (f *heifFile) decode(ctx context.Context) (sampleRows, error) {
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
	if pix == nil || int(stride) < layout.rowBytes() ||
		C.heif_image_get_width(image, C.heif_channel_interleaved) != f.info.width ||
		C.heif_image_get_height(image, C.heif_channel_interleaved) != f.info.height {
		release()
		return nil, corrupt(f.format, "its pixels do not have the declared size")
	}
	rows := &wholeImage{pix: unsafe.Slice((*byte)(pix), int(stride)*layout.Height), stride: int(stride), release: release}
	if f.info.alpha != 0 && f.info.premultiplied != 0 {
		return mapRows(rows, layout, unpremultiply(4, 1)), nil
	}
	return rows, nil
}

func (f *heifFile) rows(ctx context.Context, background *[3]uint8) (Rows, error) {
	src, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return newRGBRows(ctx, f.layout(), src, background), nil
}

func (f *heifFile) raster(ctx context.Context) (*Raster, error) {
	src, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	return collect(ctx, f.layout(), src)
}

func (f *heifFile) memory() int64 {
	// The codec's frame, libheif's copy, the steps of its colour conversion, and a turned copy.
	const codec, copies, av1BlockData = 16 << 20, 4, 10
	pixelBytes := copies * ceilDiv(max(int(f.info.depth), 8), 8) * f.rasterPixelBytes()
	if f.format == AVIF {
		pixelBytes += av1BlockData
	}
	pixels := max(paddedPixels(uint64(f.info.width), uint64(f.info.height)), f.largestFrame)
	return codec + 3*int64(len(f.data)) + pixels*int64(pixelBytes)
}

func (f *heifFile) rasterPixelBytes() int { return 3 + int(min(f.info.alpha, 1)) }
