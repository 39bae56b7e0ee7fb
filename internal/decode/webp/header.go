package webp

import (
	"context"
	"encoding/binary"
	"image"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/webp/yuv"
)

const (
	hasEXIF    = 0x08
	hasXMP     = 0x04
	hasAlpha   = 0x10
	isAnimated = 0x02
)

// file is a still WebP, or the first frame of an animation on its canvas.
type file struct {
	canvas, frame   image.Rectangle
	bitstream       []byte // The frame's ALPH chunk, if any, to the end of its VP8 or VP8L chunk.
	alpha, lossless bool
	cut             bool
}

// cutChunk splits off the first RIFF chunk. Its body is shorter than declared if data ends early.
func cutChunk(data []byte) (kind string, body, rest []byte) {
	size := uint64(binary.LittleEndian.Uint32(data[4:]))
	return string(data[:4]), data[8:min(8+size, uint64(len(data)))], codec.Tail(data, 8+size+size%2)
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

// Open reads the headers of a WebP file.
func Open(_ context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	header := codec.Header{Format: codec.WebP, Exact: true}
	_, riff, _ := cutChunk(data)
	f := &file{cut: uint64(len(riff)) < uint64(binary.LittleEndian.Uint32(data[4:]))}
	chunks := codec.Tail(riff, 4)
	var flags byte
	if len(chunks) >= 18 && codec.HasAt(chunks, 0, "VP8X") {
		flags = chunks[8]
		f.canvas = image.Rect(0, 0, uint24(chunks[12:])+1, uint24(chunks[15:])+1)
	}
	var exif, xmp []byte
	if flags&hasEXIF != 0 {
		exif = findChunk(chunks, "EXIF")
	}
	if flags&hasXMP != 0 {
		xmp = findChunk(chunks, "XMP ")
	}
	header.Orientation = codec.Orientation(options.Decoder, xmp, exif)
	if flags&isAnimated == 0 {
		f.readFrame(chunks)
	} else if frame := findChunk(chunks, "ANMF"); len(frame) >= 16 {
		f.readFrame(frame[16:])
		f.frame = f.frame.Add(image.Pt(2*uint24(frame), 2*uint24(frame[3:])))
		f.alpha = flags&hasAlpha != 0
	}
	if f.canvas.Empty() {
		f.canvas = f.frame
	}
	header.Width, header.Height, header.Lossless = f.canvas.Dx(), f.canvas.Dy(), f.lossless
	switch {
	case f.cut && f.canvas.Empty():
		return nil, codec.CutShort(codec.WebP)
	case f.frame.Empty() && f.canvas.Empty():
		return nil, codec.Corrupt(codec.WebP, "it has no frame")
	case !f.frame.In(f.canvas), flags&isAnimated == 0 && !f.frame.Empty() && f.frame != f.canvas:
		f.frame = image.Rectangle{} // Decoding refuses it, after the limits have been applied to the canvas.
	}
	return codec.NewImage(header, f)
}

func findChunk(chunks []byte, want string) []byte {
	for len(chunks) >= 8 {
		kind, body, rest := cutChunk(chunks)
		if kind == want {
			return body
		}
		chunks = rest
	}
	return nil
}

func (f *file) readFrame(chunks []byte) {
	var fromAlpha []byte
	for len(chunks) >= 8 {
		kind, body, rest := cutChunk(chunks)
		switch {
		case kind == "ALPH" && fromAlpha == nil:
			fromAlpha = chunks
		case kind == "VP8 " && len(body) >= 10:
			const sideMask = 0x3fff
			f.frame = image.Rect(0, 0, int(binary.LittleEndian.Uint16(body[6:])&sideMask), int(binary.LittleEndian.Uint16(body[8:])&sideMask))
			if f.alpha = fromAlpha != nil; f.alpha {
				chunks = fromAlpha
			}
			f.bitstream = chunks[:len(chunks)-len(rest)]
			return
		case kind == "VP8L" && len(body) >= 5:
			header := binary.LittleEndian.Uint32(body[1:])
			f.frame = image.Rect(0, 0, int(header&0x3fff)+1, int(header>>14&0x3fff)+1)
			f.alpha, f.lossless = header>>28&1 != 0, true
			f.bitstream = chunks[:len(chunks)-len(rest)]
			return
		}
		chunks = rest
	}
}

func (f *file) RasterPixelBytes() int {
	if f.alpha {
		return 4
	}
	return 3
}

func (f *file) Memory() int64 {
	const rowCaches, entropyTables = 256, 4 << 20
	frame := int64(f.frame.Dx()) * int64(f.frame.Dy())
	width := int64(max(f.canvas.Dx(), yuv.VectorPixels)) // The padded planes of a narrow frame are larger than its RGB.
	total := codec.Pooled(width*int64(f.canvas.Dy())*int64(f.RasterPixelBytes())) + rowCaches*int64(f.canvas.Dx()) + 64<<10
	if f.lossless || f.alpha {
		// The lossless decoder, which also reads alpha, has four bytes a pixel of its own, and transforms.
		total += 6*frame + entropyTables
	}
	return total + int64(len(f.bitstream))
}
