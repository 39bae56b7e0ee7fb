// Package bmp reads BMP. It knows nothing of the other formats.
package bmp

import (
	"context"
	"encoding/binary"
	"image/color"
	"math/bits"

	"github.com/refprep/refprep/internal/decode/codec"
)

// BMP compression methods.
const (
	bmpPlain = iota
	bmpRLE8
	bmpRLE4
	bmpBitFields
)

const (
	bmpFileHeader = 14
	bmpCoreHeader = 12 // OS/2 1.x.
	bmpInfoHeader = 40
	bmpMaskHeader = 56 // The first version that holds all four masks.
)

// bitFields are the masks of red, green, blue and alpha in a pixel.
type bitFields [4]uint32

var (
	fields555 = bitFields{0x7c00, 0x3e0, 0x1f}
	fields565 = bitFields{0xf800, 0x7e0, 0x1f}
	fields888 = bitFields{0xff0000, 0xff00, 0xff}
)

type bmpFile struct {
	width, height, depth int
	topDown              bool
	compression          uint32
	headerSize           int
	fields               bitFields
	palette              []color.NRGBA
	pixels               []byte
}

// Open reads the headers of a BMP.
func Open(_ context.Context, data []byte, _ codec.Options) (*codec.Image, error) {
	f := new(bmpFile)
	if err := f.readHeaders(data); err != nil {
		return nil, err
	}
	return codec.NewImage(codec.Header{Format: codec.BMP, Width: f.width, Height: f.height, Orientation: codec.Upright, Exact: true, Lossless: true}, f)
}

func (f *bmpFile) readHeaders(data []byte) error {
	le := binary.LittleEndian
	header := codec.Tail(data, bmpFileHeader)
	if len(header) < 4 || uint64(len(header)) < uint64(le.Uint32(header)) {
		return codec.CutShort(codec.BMP)
	}
	f.headerSize, f.pixels = int(le.Uint32(header)), codec.Tail(data, uint64(le.Uint32(data[10:])))
	colours, entrySize := 0, 4
	switch {
	case f.headerSize == bmpCoreHeader:
		f.width, f.height, f.depth = int(le.Uint16(header[4:])), int(le.Uint16(header[6:])), int(le.Uint16(header[10:]))
		entrySize = 3
	case f.headerSize >= bmpInfoHeader:
		f.width, f.height, f.depth = int(int32(le.Uint32(header[4:]))), int(int32(le.Uint32(header[8:]))), int(le.Uint16(header[14:]))
		f.topDown, f.height = f.height < 0, max(f.height, -f.height)
		f.compression, colours = le.Uint32(header[16:]), int(le.Uint32(header[32:]))
	default:
		return codec.Unsupported(codec.BMP, "a header of %d bytes", f.headerSize)
	}

	switch [2]int{int(f.compression), f.depth} {
	case [2]int{bmpPlain, 1}, [2]int{bmpPlain, 4}, [2]int{bmpPlain, 8}, [2]int{bmpRLE4, 4}, [2]int{bmpRLE8, 8}:
		return f.readPalette(header[f.headerSize:], colours, entrySize)
	case [2]int{bmpPlain, 16}:
		f.fields = fields555
	case [2]int{bmpPlain, 24}, [2]int{bmpPlain, 32}:
		f.fields = fields888
	case [2]int{bmpBitFields, 16}, [2]int{bmpBitFields, 32}:
		return f.readFields(header[bmpInfoHeader:])
	default:
		return codec.Unsupported(codec.BMP, "%d bits a pixel and compression method %d", f.depth, f.compression)
	}
	return nil
}

func (f *bmpFile) readPalette(table []byte, colours, entrySize int) error {
	if colours == 0 {
		colours = 1 << f.depth
	}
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
	return nil
}

func (f *bmpFile) readFields(masks []byte) error {
	count := 3
	if f.headerSize >= bmpMaskHeader {
		count = 4
	}
	if len(masks) < 4*count {
		return codec.CutShort(codec.BMP)
	}
	for i := range count {
		f.fields[i] = binary.LittleEndian.Uint32(masks[4*i:])
	}
	if f.depth == 16 && (f.headerSize > bmpInfoHeader || f.fields != fields555 && f.fields != fields565) {
		return codec.Unsupported(codec.BMP, "16-bit colour masks that OpenCV does not read")
	}
	if min(f.fields[0], f.fields[1], f.fields[2]) == 0 {
		f.fields = fields888
	}
	return nil
}

func (f *bmpFile) stride() int { return codec.CeilDiv(f.width*f.depth, 32) * 4 }

func (f *bmpFile) layout() codec.Raster {
	layout := codec.Raster{Width: f.width, Height: f.height, Channels: 3, Depth: 8}
	switch {
	case f.depth == 1 && codec.PackRGB(f.palette[0]) == 0 && codec.PackRGB(f.palette[1]) == 0xffffff:
		layout.Channels, layout.Depth = 1, 1 // To Pillow this is no palette image.
	case f.palette != nil:
		layout.Channels, layout.Depth, layout.Palette = 1, f.depth, f.palette
	case f.fields[3] != 0:
		layout.Channels = 4
	}
	return layout
}

// start returns the stored rows, each passed through expand unless that is nil.
func (f *bmpFile) start(ctx context.Context, expand codec.ConvertRow) (*bmpRows, error) {
	r := &bmpRows{pixels: f.pixels, stride: f.stride(), height: f.height, topDown: f.topDown}
	if f.compressed() {
		indexes, err := f.expandRLE(ctx)
		if err != nil {
			return nil, err
		}
		r.pixels, r.stride, r.owned = indexes, f.width, indexes
		return r, nil
	}
	if len(f.pixels)/r.stride < f.height {
		return nil, codec.CutShort(codec.BMP)
	}
	if expand != nil {
		layout := f.layout()
		r.expand, r.row = expand, make([]byte, layout.RowBytes())
	}
	return r, nil
}

// expander returns what turns a stored row into a row of the layout, or nil if it is one.
func (f *bmpFile) expander() codec.ConvertRow {
	layout := f.layout()
	switch {
	case f.depth == 8:
		return nil
	case f.depth == 24:
		return swapRedBlue
	case f.depth > 8:
		return f.fields.expander(f.depth/8, layout.Channels)
	case layout.Palette == nil:
		return func(dst, src []byte) { codec.Unpack(dst, src, 1, 255) }
	}
	return func(dst, src []byte) { codec.Unpack(dst, src, f.depth, 1) }
}

func (f *bmpFile) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.start(ctx, f.expander())
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout(), src)
}

func (f *bmpFile) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	var expand, convert codec.ConvertRow
	switch layout := f.layout(); {
	case f.depth <= 8, background != nil && layout.Channels == 4:
		expand, convert = f.expander(), codec.ConverterFor(layout, background)
	case f.depth == 16:
		convert = f.fields.shiftUp()
	case f.depth == 24:
		convert = swapRedBlue
	case f.headerSize < bmpMaskHeader, [3]uint32(f.fields[:]) == [3]uint32(fields888[:]):
		convert = swapRedBlueDropAlpha // OpenCV ignores masks that lie outside the header.
	default:
		convert = f.fields.expander(4, 3)
	}
	src, err := f.start(ctx, expand)
	if err != nil {
		return nil, err
	}
	return codec.ConvertRows(ctx, src, f.width, convert, nil), nil
}

func (f *bmpFile) compressed() bool { return f.compression == bmpRLE4 || f.compression == bmpRLE8 }

func (f *bmpFile) Memory() int64 {
	if f.compressed() {
		return codec.ConverterMemory(f.width) + codec.Pooled(int64(f.width)*int64(f.height))
	}
	return 2 * codec.ConverterMemory(f.width)
}

func (f *bmpFile) RasterPixelBytes() int { return f.layout().Channels }

func swapRedBlue(dst, src []byte) {
	// Each store holds two pixels, and two bytes that the next store overwrites.
	swap := func(v uint64) uint64 {
		const first = 0xff | 0xff<<24
		return v>>16&first | v&^(first|first<<16) | v&first<<16
	}
	for le := binary.LittleEndian; len(dst) >= 26 && len(src) >= 26; dst, src = dst[24:], src[24:] {
		le.PutUint64(dst, swap(le.Uint64(src)))
		le.PutUint64(dst[6:], swap(le.Uint64(src[6:])))
		le.PutUint64(dst[12:], swap(le.Uint64(src[12:])))
		le.PutUint64(dst[18:], swap(le.Uint64(src[18:])))
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[3:] {
		dst[0], dst[1], dst[2] = src[2], src[1], src[0]
	}
}

func swapRedBlueDropAlpha(dst, src []byte) {
	swap := func(b []byte) uint32 { return bits.RotateLeft32(binary.BigEndian.Uint32(b), -8) }
	for ; len(dst) > 12 && len(src) > 16; dst, src = dst[12:], src[16:] {
		codec.PutFour((*[13]byte)(dst), swap(src), swap(src[4:]), swap(src[8:]), swap(src[12:]))
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[4:] {
		dst[0], dst[1], dst[2] = src[2], src[1], src[0]
	}
}

// shiftUp returns what converts 5-5-5 or 5-6-5 pixels as OpenCV does, which makes white 248.
func (b bitFields) shiftUp() codec.ConvertRow {
	extra := bits.OnesCount32(b[1]) - 5
	widen := func(v uint32) uint32 { return v>>(7+extra)&0xf8 | v&b[1]>>(2+extra)<<8 | v&0x1f<<19 }
	var low, high codec.ColourTable
	for i := range uint32(len(low)) {
		low[i], high[i] = widen(i), widen(i<<8)
	}
	return func(dst, src []byte) {
		for ; len(dst) > 12 && len(src) > 8; dst, src = dst[12:], src[8:] {
			codec.PutFour((*[13]byte)(dst), low[src[0]]|high[src[1]], low[src[2]]|high[src[3]], low[src[4]]|high[src[5]], low[src[6]]|high[src[7]])
		}
		for ; len(dst) >= 3; dst, src = dst[3:], src[2:] {
			codec.PutOne(dst, low[src[0]]|high[src[1]])
		}
	}
}

// expander scales each field to 0..255, in float32 as OpenCV does.
func (b bitFields) expander(pixelBytes, channels int) codec.ConvertRow {
	return func(dst, src []byte) {
		for c, mask := range b[:channels] {
			shift := uint(bits.TrailingZeros32(mask)) % 32
			scale := 255 / float32(mask>>shift)
			wholeByte := mask>>shift == 0xff && shift%8 == 0
			for in, out := 0, c; out < len(dst); in, out = in+pixelBytes, out+channels {
				switch {
				case wholeByte:
					dst[out] = src[in+int(shift/8)]
				case pixelBytes == 2: // Only masks come here, and Pillow divides.
					dst[out] = byte(uint32(binary.LittleEndian.Uint16(src[in:])) & mask * 255 / mask)
				default:
					dst[out] = byte(int32(float32(binary.LittleEndian.Uint32(src[in:])&mask>>shift) * scale))
				}
			}
		}
	}
}
