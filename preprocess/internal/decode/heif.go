package decode

/*
#cgo pkg-config: libheif
#include "heif.h"
*/
import "C"

import (
	"cmp"
	"context"
	"encoding/binary"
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
}

func openHEIF(im *Image, data []byte) error {
	if !boxesAreWhole(data) {
		return cutShort(im.Format)
	}
	startHEIF()
	f := &heifFile{format: im.Format, data: data}
	info := new(C.refprep_heif_info)
	if C.refprep_heif_read(cBytes(data), C.size_t(len(data)), info, nil); info.code != C.heif_error_Ok {
		return f.errorOf(info)
	}
	f.info = *info
	im.Width, im.Height, im.Exact, im.file = int(info.width), int(info.height), false, f
	return nil
}

// boxesAreWhole reports whether the file holds all of its boxes up to the pixels. libheif decodes some cut files.
func boxesAreWhole(data []byte) bool {
	for seenPixels := false; len(data) > 0; {
		if len(data) < 8 {
			return seenPixels
		}
		size := uint64(binary.BigEndian.Uint32(data))
		if size == 1 && len(data) >= 16 {
			size = binary.BigEndian.Uint64(data[8:])
		}
		isPixels := hasAt(data, 4, "mdat")
		if size < 8 { // The last box may run to the end of the file.
			return true
		}
		if size > uint64(len(data)) {
			return seenPixels && !isPixels && !hasAt(data, 4, "meta") // Phones append trailers.
		}
		seenPixels, data = seenPixels || isPixels, data[size:]
	}
	return true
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
	C.refprep_heif_read(cBytes(f.data), C.size_t(len(f.data)), info, &image)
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
	const codec, copies = 16 << 20, 4
	sampleBytes := int64(ceilDiv(max(int(f.info.depth), 8), 8))
	pixels := int64(f.info.width+64) * int64(f.info.height+64)
	return codec + 3*int64(len(f.data)) + copies*pixels*sampleBytes*int64(f.rasterPixelBytes())
}

func (f *heifFile) rasterPixelBytes() int { return 3 + int(min(f.info.alpha, 1)) }
