// Package bmp reads BMP. It knows nothing of the other formats.
package bmp

import (
	"cmp"
	"context"
	"encoding/binary"
	"image/color"

	"github.com/refprep/refprep/internal/decode/codec"
)

// BMP compression methods.
const (
	uncompressed = iota
	rle8
	rle4
	withFields
)

const (
	fileHeaderBytes = 14
	coreHeaderBytes = 12 // OS/2 1.x.
	infoHeaderBytes = 40
	maskHeaderBytes = 56 // The first version that holds all four masks.
)

type file struct {
	decoder              codec.Decoder
	width, height, depth int
	topDown              bool
	compression          uint32
	headerSize           int
	fields               bitFields
	palette              []color.NRGBA
	pixels               []byte
	oddOffset            bool // Whether pixels start at an odd place in the file.
	misread              bool // Whether Pillow takes the pixels for another depth.
}

// Open reads the headers of a BMP.
func Open(_ context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	f := &file{decoder: options.Decoder}
	if err := f.readHeaders(data); err != nil {
		return nil, err
	}
	return codec.NewImage(codec.Header{Format: codec.BMP, Width: f.width, Height: f.height, Orientation: codec.Upright, Exact: !f.misread, Lossless: true}, f)
}

func (f *file) readHeaders(data []byte) error {
	le := binary.LittleEndian
	header := codec.Tail(data, fileHeaderBytes)
	if len(header) < 4 || uint64(len(header)) < uint64(le.Uint32(header)) {
		return codec.CutShort(codec.BMP)
	}
	offset := uint64(le.Uint32(data[10:]))
	f.headerSize, f.pixels, f.oddOffset = int(le.Uint32(header)), codec.Tail(data, offset), offset%2 == 1
	colours, entrySize := 0, 4
	switch {
	case f.headerSize == coreHeaderBytes:
		f.width, f.height, f.depth = int(le.Uint16(header[4:])), int(le.Uint16(header[6:])), int(le.Uint16(header[10:]))
		entrySize = 3
	case f.headerSize >= infoHeaderBytes:
		f.width, f.height, f.depth = int(int32(le.Uint32(header[4:]))), int(int32(le.Uint32(header[8:]))), int(le.Uint16(header[14:]))
		f.topDown, f.height = f.height < 0, max(f.height, -f.height)
		f.compression, colours = le.Uint32(header[16:]), int(le.Uint32(header[32:]))
	default:
		return codec.Unsupported(codec.BMP, "a header of %d bytes", f.headerSize)
	}

	switch [2]int{int(f.compression), f.depth} {
	case [2]int{uncompressed, 1}, [2]int{uncompressed, 4}, [2]int{uncompressed, 8}, [2]int{rle4, 4}, [2]int{rle8, 8}:
		colours = cmp.Or(colours, 1<<f.depth)
		if f.decoder == codec.Pillow && offset == uint64(fileHeaderBytes+f.headerSize) { // Some writers forget the palette here.
			f.pixels = codec.Tail(f.pixels, uint64(colours*entrySize))
		}
		return f.readPalette(header[f.headerSize:], colours, entrySize)
	case [2]int{uncompressed, 16}:
		f.fields = fields555
	case [2]int{uncompressed, 24}, [2]int{uncompressed, 32}:
		f.fields = fields888
	case [2]int{withFields, 16}, [2]int{withFields, 24}, [2]int{withFields, 32}:
		return f.readFields(header[infoHeaderBytes:])
	default:
		return codec.Unsupported(codec.BMP, "%d bits a pixel and compression method %d", f.depth, f.compression)
	}
	return nil
}

func (f *file) readPalette(table []byte, colours, entrySize int) error {
	if colours > 256 {
		return codec.Corrupt(codec.BMP, "its palette has %d colours", colours)
	}
	if len(table) < colours*entrySize {
		return codec.CutShort(codec.BMP)
	}
	f.palette = codec.BlackPalette()
	for i := range colours {
		entry := table[i*entrySize:]
		f.palette[i] = color.NRGBA{entry[2], entry[1], entry[0], 255}
	}
	if f.decoder == codec.Pillow {
		f.dropGreyPalette(colours)
	}
	return nil
}

// dropGreyPalette follows Pillow, which takes black and white for 1-bit pixels, and a ramp of greys for 8-bit ones.
func (f *file) dropGreyPalette(colours int) {
	if colours == 2 {
		f.misread = f.depth != 1 && f.isBlackAndWhite()
		return
	}
	grey := func(i int) color.NRGBA { return color.NRGBA{byte(i), byte(i), byte(i), 255} }
	for i := range colours {
		if f.palette[i] != grey(i) {
			return
		}
	}
	f.misread = f.depth != 8 && !f.compressed()
	for i := range f.palette {
		f.palette[i] = grey(i)
	}
}

func (f *file) isBlackAndWhite() bool {
	return codec.PackRGB(f.palette[0]) == 0 && codec.PackRGB(f.palette[1]) == 0xffffff
}

func (f *file) readFields(masks []byte) error {
	count := 3
	if f.headerSize >= maskHeaderBytes && f.depth == 32 {
		count = 4
	}
	if len(masks) < 4*count {
		return codec.CutShort(codec.BMP)
	}
	for i := range count {
		f.fields[i] = binary.LittleEndian.Uint32(masks[4*i:])
	}
	switch {
	case f.depth == 16 && f.fields != fields555 && f.fields != fields565, f.depth == 24 && f.fields != fields888:
		return codec.Unsupported(codec.BMP, "unusual %d-bit colour masks", f.depth)
	case f.decoder == codec.OpenCV && (f.depth == 24 || f.depth == 16 && f.headerSize > infoHeaderBytes):
		return codec.Unsupported(codec.BMP, "%d-bit colour masks that only decoder=pillow reads", f.depth)
	case f.fields == bitFields{} && f.decoder == codec.Pillow:
		f.fields = bitFields{0xff0000, 0xff00, 0xff, 0xff000000}
	case min(f.fields[0], f.fields[1], f.fields[2]) == 0:
		f.fields = fields888
	}
	return nil
}

func (f *file) stride() int { return codec.CeilDiv(f.width*f.depth, 32) * 4 }

func (f *file) layout() codec.Raster {
	layout := codec.Raster{Width: f.width, Height: f.height, Channels: 3, Depth: 8}
	switch {
	case f.depth == 1 && f.isBlackAndWhite():
		layout.Channels, layout.Depth = 1, 1 // To Pillow this is no palette image.
	case f.palette != nil:
		layout.Channels, layout.Depth, layout.Palette = 1, f.depth, f.palette
	case f.fields[3] != 0:
		layout.Channels = 4
	}
	return layout
}

func (f *file) compressed() bool { return f.compression == rle4 || f.compression == rle8 }

func (f *file) Memory() int64 {
	if f.compressed() {
		return codec.ConverterMemory(f.width) + codec.Pooled(int64(f.width)*int64(f.height))
	}
	return 2 * codec.ConverterMemory(f.width)
}

func (f *file) RasterPixelBytes() int { return f.layout().Channels }
