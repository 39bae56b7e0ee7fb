// Package gif reads the first frame of a GIF. It knows nothing of the other formats.
package gif

import (
	"context"
	"encoding/binary"
	"image"
	"image/color"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

const (
	gifExtension      = 0x21
	gifFrame          = 0x2c
	gifTrailer        = 0x3b
	gifGraphicControl = 0xf9
	gifHasTable       = 0x80
	gifInterlaced     = 0x40
)

// gifFile is the first frame of a GIF, on its screen.
type gifFile struct {
	screen, frame image.Rectangle
	global, local []byte // Colour tables.
	backdrop      int    // The background's index in the global table.
	transparent   int    // An index, or -1.
	interlaced    bool
	pixels        []byte // The file from the frame's LZW code size on.
}

// Open reads the headers of a GIF.
func Open(_ context.Context, data []byte, _ codec.Options) (*codec.Image, error) {
	header := codec.Header{Format: codec.GIF, Orientation: codec.Upright, Exact: true}
	if len(data) < 13 {
		return nil, codec.CutShort(codec.GIF)
	}
	f := &gifFile{screen: image.Rectangle{Max: gifPoint(data[6:])}, backdrop: int(data[11]), transparent: -1}
	header.Width, header.Height, header.Lossless = f.screen.Dx(), f.screen.Dy(), true
	var rest []byte
	f.global, rest = cutColourTable(data[13:], data[10])
	for len(rest) >= 2 && rest[0] == gifExtension {
		if rest[1] == gifGraphicControl && len(rest) >= 7 {
			if f.transparent = -1; rest[3]&1 != 0 {
				f.transparent = int(rest[6])
			}
		}
		rest = skipBlocks(rest[2:])
	}
	if len(rest) > 0 && rest[0] != gifFrame && rest[0] != gifExtension {
		return nil, codec.Corrupt(codec.GIF, "it has no frame")
	}
	if len(rest) >= 10 { // Otherwise decoding reports the cut.
		f.frame = image.Rectangle{Max: gifPoint(rest[5:])}.Add(gifPoint(rest[1:]))
		f.interlaced = rest[9]&gifInterlaced != 0
		f.local, f.pixels = cutColourTable(rest[10:], rest[9])
		if f.frame.Empty() || !f.frame.In(f.screen) {
			return nil, codec.Corrupt(codec.GIF, "its first frame does not lie within the image")
		}
	}
	return codec.NewImage(header, f)
}

func gifPoint(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

// cutColourTable returns nothing if data ends inside the table.
func cutColourTable(data []byte, flags byte) (table, rest []byte) {
	if flags&gifHasTable == 0 {
		return nil, data
	}
	size := 6 << (flags & 7)
	if len(data) < size {
		return nil, nil
	}
	return data[:size], data[size:]
}

// skipBlocks returns what follows a chain of sub-blocks, which is nothing if the chain is cut.
func skipBlocks(data []byte) []byte {
	for len(data) > 0 && data[0] != 0 {
		data = codec.Tail(data, 1+uint64(data[0]))
	}
	return codec.Tail(data, 1)
}

// checkLaterFrames walks to the trailer, without decoding.
func checkLaterFrames(rest []byte) error {
	for len(rest) > 0 {
		switch rest[0] {
		case gifTrailer:
			return nil
		case gifExtension:
			rest = skipBlocks(codec.Tail(rest, 2))
		case gifFrame:
			if len(rest) < 10 {
				return codec.CutShort(codec.GIF)
			}
			_, rest = cutColourTable(rest[10:], rest[9])
			rest = skipBlocks(codec.Tail(rest, 1))
		default:
			return codec.Corrupt(codec.GIF, "it holds an unknown block")
		}
	}
	return codec.CutShort(codec.GIF)
}

// decode returns the frame's indexes in stored order, in a buffer from the pool.
func (f *gifFile) decode(ctx context.Context) ([]byte, error) {
	if err := checkLaterFrames(skipBlocks(codec.Tail(f.pixels, 1))); err != nil {
		return nil, err
	}
	literalBits := uint(f.pixels[0])
	if literalBits < 2 || literalBits > 8 {
		return nil, codec.Corrupt(codec.GIF, "its code size is invalid")
	}
	codes := pool.Get(len(f.pixels))[:0]
	defer pool.Put(codes)
	for block := f.pixels[1:]; block[0] != 0; block = block[1+int(block[0]):] {
		codes = append(codes, block[1:1+int(block[0])]...)
	}
	indexes := pool.Get(f.frame.Dx() * f.frame.Dy())
	surplus, err := expandLZW(ctx, indexes, codes, literalBits, lzwGIF)
	switch colours := max(len(f.global), len(f.local)) / 3; {
	case err != nil:
		err = codec.Damaged(ctx, codec.GIF, err)
	case surplus:
		err = codec.Corrupt(codec.GIF, "its first frame holds too many pixels")
	case 0 < colours && colours < 1<<literalBits &&
		slices.ContainsFunc(indexes, func(i byte) bool { return int(i) >= colours && int(i) != f.transparent }):
		err = codec.Corrupt(codec.GIF, "a pixel lies outside its palette")
	default:
		return indexes, nil
	}
	pool.Put(indexes)
	return nil, err
}

func (f *gifFile) palette() []color.NRGBA {
	palette := codec.BlackPalette()
	if f.global == nil && f.local == nil {
		for i := range palette {
			palette[i] = color.NRGBA{byte(i), byte(i), byte(i), 255}
		}
	}
	for _, table := range [][]byte{f.global, f.local} {
		for i := range len(table) / 3 {
			palette[i] = color.NRGBA{table[3*i], table[3*i+1], table[3*i+2], 255}
		}
	}
	if f.transparent >= 0 {
		palette[f.transparent].A = 0
	}
	return palette
}

func (f *gifFile) layout() codec.Raster {
	return codec.Raster{Width: f.screen.Dx(), Height: f.screen.Dy(), Channels: 1, Depth: 8, Palette: f.palette()}
}

func (f *gifFile) start(ctx context.Context) (*gifRows, error) {
	indexes, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	// Pillow puts the transparent index around a frame, or else 0.
	blank := slices.Repeat([]byte{byte(max(f.transparent, 0))}, f.screen.Dx())
	return &gifRows{gifFile: f, indexes: indexes, blank: blank, row: slices.Clone(blank)}, nil
}

func (f *gifFile) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout(), src)
}

func (f *gifFile) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	if f.global != nil && 3*f.backdrop >= len(f.global) {
		return nil, codec.Corrupt(codec.GIF, "its background colour lies outside its palette")
	}
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	layout := f.layout()
	if background != nil && f.transparent >= 0 {
		return codec.NewRGBRows(ctx, layout, src, background), nil
	}
	// OpenCV draws the frame on a screen of the file's background colour.
	backdrop := []byte{0, 0, 0}
	if f.global != nil {
		backdrop = f.global[3*f.backdrop:][:3]
	} else if f.local == nil {
		layout.Palette[1] = color.NRGBA{255, 255, 255, 255}
	}
	if f.transparent >= 0 {
		layout.Palette[f.transparent] = color.NRGBA{R: backdrop[0], G: backdrop[1], B: backdrop[2]}
	}
	table, blank := codec.TableOf(layout.Palette, nil), slices.Repeat(backdrop, layout.Width)
	left, right := f.frame.Min.X, f.frame.Max.X
	return codec.ConvertRows(ctx, src, layout.Width, func(dst, row []byte) {
		if f.frame != f.screen {
			copy(dst, blank)
		}
		if src.inFrame {
			table.LookUp(dst[3*left:3*right], row[left:])
		}
	}, nil), nil
}

func (f *gifFile) Memory() int64 {
	frame := int64(f.frame.Dx()) * int64(f.frame.Dy())
	return codec.Pooled(frame) + codec.Pooled(int64(len(f.pixels))) + lzwMemory + 2*codec.ConverterMemory(f.screen.Dx())
}

func (f *gifFile) RasterPixelBytes() int { return 1 }

// gifRows gives the indexes of the whole screen.
type gifRows struct {
	*gifFile
	indexes, blank, row []byte
	y                   int
	inFrame             bool // Whether the frame crosses the row given last.
}

func (r *gifRows) Next() ([]byte, error) {
	y := r.y - r.frame.Min.Y
	r.y++
	if r.inFrame = 0 <= y && y < r.frame.Dy(); !r.inFrame {
		return r.blank, nil
	}
	if r.interlaced {
		y = interlacedRow(y, r.frame.Dy())
	}
	copy(r.row[r.frame.Min.X:r.frame.Max.X], r.indexes[y*r.frame.Dx():])
	return r.row, nil
}

// interlacedRow returns the place of row y in the order of the four passes.
func interlacedRow(y, height int) int {
	switch {
	case y%8 == 0:
		return y / 8
	case y%4 == 0:
		return codec.CeilDiv(height, 8) + y/8
	case y%2 == 0:
		return codec.CeilDiv(height, 4) + y/4
	}
	return codec.CeilDiv(height, 2) + y/2
}

func (r *gifRows) Close() {
	pool.Put(r.indexes)
	r.indexes = nil
}
