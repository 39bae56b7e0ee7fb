package png

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"hash/crc32"
	"image/color"
	"math/rand/v2"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
)

func decode(ctx context.Context, data []byte) (*codec.Raster, error) {
	im, err := Open(ctx, data, codec.Options{})
	if err != nil {
		return nil, err
	}
	return im.Raster(ctx)
}

func colours(f *codec.Raster) (all []color.NRGBA64) {
	for pixel := range slices.Chunk(f.Pix, f.PixelBytes()) {
		var v []uint16
		for sample := range slices.Chunk(pixel, len(pixel)/f.Channels) {
			v = append(v, uint16(sample[0])<<8|uint16(sample[len(sample)-1]))
		}
		if f.Channels < 3 {
			v = slices.Insert(v, 0, v[0], v[0])
		}
		v = append(v, 0xffff)
		c := color.NRGBA64{v[0], v[1], v[2], v[3]}
		if f.Palette != nil {
			c = widen(f.Palette[pixel[0]])
		} else if bytes.Equal(pixel, f.Key) {
			c.A = 0
		}
		all = append(all, c)
	}
	return all
}

// widen converts without premultiplying, which would lose the colour of transparent pixels.
func widen(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{uint16(c.R) * 257, uint16(c.G) * 257, uint16(c.B) * 257, uint16(c.A) * 257}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

func newChunk(kind string, body []byte) []byte {
	c := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(c[4:]))
}

func deflate(stored []byte) []byte {
	var stream bytes.Buffer
	w, _ := zlib.NewWriterLevel(&stream, zlib.BestSpeed)
	_, _ = w.Write(stored)
	_ = w.Close()
	return stream.Bytes()
}

func randomBytes(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

type header struct {
	width, height, depth  int
	colourType, interlace byte
}

// file wraps chunks in a header and an end.
func (h header) file(chunks ...[]byte) []byte {
	body := binary.BigEndian.AppendUint64(nil, uint64(h.width)<<32|uint64(h.height))
	body = append(body, byte(h.depth), h.colourType, 0, 0, h.interlace)
	return slices.Concat([]byte(signature), newChunk("IHDR", body), slices.Concat(chunks...), newChunk("IEND", nil))
}

// storedRows returns the filtered rows of every pass, each made by row from its size without the filter.
func (h header) storedRows(row func(size int) []byte) (stored []byte) {
	f := picture{Raster: codec.Raster{Width: h.width, Height: h.height, Depth: h.depth, Channels: colourTypes[h.colourType].channels}}
	f.interlaced = h.interlace == 1
	for _, p := range f.passes() {
		for range p.height {
			stored = append(stored, row(p.stride-1)...)
		}
	}
	return stored
}
