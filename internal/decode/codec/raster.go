package codec

import (
	"context"
	"encoding/binary"
	"image/color"
	"slices"

	"github.com/refprep/refprep/internal/pool"
)

// Raster is a whole image in the file's own samples, for masks and labels.
type Raster struct {
	Width, Height int
	// Channels is 1 for grey or an index, 2 for grey and alpha, 3 for RGB, 4 for RGBA. Alpha is not premultiplied.
	Channels int
	// Depth is the file's bits a sample: 1, 2, 4, 8 or 16.
	Depth int
	// Palette, if not nil, has a colour for every index in Pix.
	Palette []color.NRGBA
	// Key is the bytes of the one pixel value that is transparent, or nil.
	Key []byte
	// Pix holds packed rows of one byte a sample, or two, big-endian, at depth 16.
	// Grey of under 8 bits is scaled to 0..255; indexes are kept.
	Pix []byte
}

// Release recycles Pix, which must not be used again.
func (r *Raster) Release() {
	pool.Put(r.Pix)
	r.Pix = nil
}

// PixelBytes is the size of a pixel in Pix.
func (r *Raster) PixelBytes() int { return r.Channels * CeilDiv(r.Depth, 8) }

// RowBytes is the size of a row in Pix.
func (r *Raster) RowBytes() int { return r.Width * r.PixelBytes() }

// SampleRows gives rows as Raster.Pix holds them. A row is valid until the next call.
type SampleRows interface {
	Next() ([]byte, error)
	Close()
}

// Collect reads and closes src, whose rows are laid out as layout says.
func Collect(ctx context.Context, layout Raster, src SampleRows) (*Raster, error) {
	defer src.Close()
	size := layout.RowBytes()
	layout.Pix = pool.Get(size * layout.Height)
	for y := range layout.Height {
		row, err := src.Next()
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			layout.Release()
			return nil, err
		}
		copy(layout.Pix[y*size:][:size], row)
	}
	return &layout, nil
}

// wholeImage gives the rows of an image that was decoded at once.
type wholeImage struct {
	pix       []byte
	stride, y int
	release   func()
}

// RowsOf gives the rows of pix, which start stride bytes apart. Closing them calls release.
func RowsOf(pix []byte, stride int, release func()) SampleRows {
	return &wholeImage{pix: pix, stride: stride, release: release}
}

func (w *wholeImage) Next() ([]byte, error) {
	w.y++
	return w.pix[(w.y-1)*w.stride:], nil
}

func (w *wholeImage) Close() {
	if w.release != nil {
		w.release()
	}
	*w = wholeImage{}
}

// Unpack spreads samples of 1, 2 or 4 bits over the bytes of dst, times scale.
func Unpack(dst, src []byte, depth int, scale byte) {
	if depth == 1 {
		for ; len(dst) > 8 && len(src) > 1; dst, src = dst[8:], src[1:] {
			// The product holds the byte's bits, first to last, at the top of eight bytes.
			bits := uint64(src[0]) * 0x8040201008040201 >> 7 & 0x0101010101010101
			binary.LittleEndian.PutUint64(dst, bits*uint64(scale))
		}
	}
	if depth == 4 {
		for ; len(dst) > 2 && len(src) > 1; dst, src = dst[2:], src[1:] {
			dst[0], dst[1] = src[0]>>4*scale, src[0]&15*scale
		}
	}
	for x := range dst {
		bit := uint(x * depth)
		dst[x] = src[bit/8] << (bit % 8) >> (uint(8-depth) % 8) * scale
	}
}

// BlackPalette returns a palette that covers every byte, for a file's colours to be written over.
func BlackPalette() []color.NRGBA { return slices.Repeat([]color.NRGBA{{A: 255}}, 256) }

// mappedRows passes each row of a source through a function.
type mappedRows struct {
	SampleRows
	row     []byte
	convert ConvertRow
}

// MapRows returns rows laid out as layout says. A nil convert means that those of src already are.
func MapRows(src SampleRows, layout Raster, convert ConvertRow) SampleRows {
	if convert == nil {
		return src
	}
	return &mappedRows{src, make([]byte, layout.RowBytes()), convert}
}

func (m *mappedRows) Next() ([]byte, error) {
	row, err := m.SampleRows.Next()
	if err != nil {
		return nil, err
	}
	m.convert(m.row, row)
	return m.row, nil
}

// RepeatPair fills dst with two bytes in turn.
func RepeatPair(dst []byte, pair [2]byte) {
	for word := uint64(binary.LittleEndian.Uint16(pair[:])) * 0x0001000100010001; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, word)
	}
	for i := range dst {
		dst[i] = pair[i&1]
	}
}
