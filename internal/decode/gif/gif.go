// Package gif reads the first frame of a GIF. It knows nothing of the other formats.
package gif

import (
	"context"
	"encoding/binary"
	"image"

	"github.com/refprep/refprep/internal/decode/codec"
)

// The bytes that start a block, and the flags in one.
const (
	extensionBlock = 0x21
	frameBlock     = 0x2c
	trailerBlock   = 0x3b
	graphicControl = 0xf9
	hasTable       = 0x80
	isInterlaced   = 0x40
)

// file is the first frame of a GIF, on its screen.
//
// OpenCV reads only a file that keeps every rule. Pillow, like a browser, needs no more than a whole first frame.
type file struct {
	strict        bool // Set for OpenCV.
	screen, frame image.Rectangle
	global, local []byte // Colour tables.
	backdrop      int    // The background's index in the global table.
	transparent   int    // An index, or -1.
	interlaced    bool
	pixels        []byte // The file from the frame's LZW code size on.
}

// Open reads the blocks of a GIF up to the pixels of its first frame.
func Open(_ context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	if len(data) < 13 {
		return nil, codec.CutShort(codec.GIF)
	}
	f := &file{strict: options.Decoder == codec.OpenCV, screen: image.Rectangle{Max: pointAt(data[6:])}, backdrop: int(data[11]), transparent: -1}
	var rest []byte
	f.global, rest = cutColourTable(data[13:], data[10])
	rest = f.readExtensions(rest)
	if len(rest) > 0 && rest[0] != frameBlock {
		return nil, codec.Corrupt(codec.GIF, "it has no frame")
	}
	if len(rest) >= 10 { // Otherwise decoding reports the cut, after the limits have been applied to the size.
		f.frame = image.Rectangle{Max: pointAt(rest[5:])}.Add(pointAt(rest[1:]))
		f.interlaced = rest[9]&isInterlaced != 0
		f.local, f.pixels = cutColourTable(rest[10:], rest[9])
		if !f.strict {
			f.screen.Max = image.Pt(max(f.screen.Max.X, f.frame.Max.X), max(f.screen.Max.Y, f.frame.Max.Y))
		}
		if f.frame.Empty() || !f.frame.In(f.screen) {
			return nil, codec.Corrupt(codec.GIF, "its first frame does not lie within the image")
		}
	}
	header := codec.Header{Format: codec.GIF, Width: f.screen.Dx(), Height: f.screen.Dy(), Orientation: codec.Upright, Exact: true, Lossless: true}
	return codec.NewImage(header, f)
}

// readExtensions returns what follows the blocks that come before a frame.
func (f *file) readExtensions(data []byte) []byte {
	for len(data) > 0 {
		switch {
		case data[0] == extensionBlock:
			if len(data) >= 7 && data[1] == graphicControl {
				if data[3]&1 != 0 {
					f.transparent = int(data[6])
				} else if f.strict {
					f.transparent = -1
				}
			}
			data, _ = skipBlocks(codec.Tail(data, 2))
		case f.strict, data[0] == frameBlock, data[0] == trailerBlock:
			return data
		default:
			data = data[1:]
		}
	}
	return nil
}

func pointAt(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

// cutColourTable returns nothing if data ends inside the table.
func cutColourTable(data []byte, flags byte) (table, rest []byte) {
	if flags&hasTable == 0 {
		return nil, data
	}
	size := 6 << (flags & 7)
	if len(data) < size {
		return nil, nil
	}
	return data[:size], data[size:]
}

// skipBlocks returns what follows a chain of sub-blocks, and whether the chain has its end.
func skipBlocks(data []byte) (rest []byte, whole bool) {
	for len(data) > 0 && data[0] != 0 {
		data = codec.Tail(data, 1+uint64(data[0]))
	}
	return codec.Tail(data, 1), len(data) > 0
}

// checkLaterFrames walks to the trailer, without decoding.
func checkLaterFrames(rest []byte) error {
	for len(rest) > 0 {
		switch rest[0] {
		case trailerBlock:
			return nil
		case extensionBlock:
			rest, _ = skipBlocks(codec.Tail(rest, 2))
		case frameBlock:
			if len(rest) < 10 {
				return codec.CutShort(codec.GIF)
			}
			_, rest = cutColourTable(rest[10:], rest[9])
			rest, _ = skipBlocks(codec.Tail(rest, 1))
		default:
			return codec.Corrupt(codec.GIF, "it holds an unknown block")
		}
	}
	return codec.CutShort(codec.GIF)
}

func (f *file) Memory() int64 {
	frame := int64(f.frame.Dx()) * int64(f.frame.Dy())
	return codec.Pooled(frame) + codec.Pooled(int64(len(f.pixels))) + lzwMemory + 2*codec.ConverterMemory(f.screen.Dx())
}

func (f *file) RasterPixelBytes() int { return 1 }
