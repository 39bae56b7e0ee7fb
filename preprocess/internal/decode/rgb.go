package decode

import (
	"context"
	"encoding/binary"
	"image/color"
)

// convertRow fills dst, a whole number of RGB pixels, from the start of src.
type convertRow func(dst, src []byte)

// rgbRows turns rows of samples into RGB.
type rgbRows struct {
	ctx context.Context
	sampleRows
	width   int
	convert convertRow
}

func newRGBRows(ctx context.Context, layout Raster, src sampleRows, background *[3]uint8) Rows {
	return &rgbRows{ctx, src, layout.Width, converterFor(layout, background)}
}

func (r *rgbRows) Read(dst []byte, stride, n int) error {
	for y := range n {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		row, err := r.Next()
		if err != nil {
			return err
		}
		r.convert(dst[y*stride:][:3*r.width], row)
	}
	return nil
}

// converterMemory bounds what converterFor allocates.
func converterMemory(width int) int64 { return 4<<10 + 4*int64(width) }

func converterFor(layout Raster, background *[3]uint8) convertRow {
	if layout.Palette != nil {
		return tableOf(layout.Palette, background).lookUp
	}
	convert := converter8(layout.Channels, background)
	if layout.Depth == 16 {
		narrow, convert8 := make([]byte, layout.Width*layout.Channels), convert
		convert = func(dst, src []byte) {
			highBytes(narrow, src)
			convert8(dst, narrow)
		}
	}
	if layout.Key == nil || background == nil {
		return convert
	}
	return func(dst, src []byte) {
		convert(dst, src)
		for size := len(layout.Key); len(dst) >= 3; dst, src = dst[3:], src[size:] {
			if src[0] == layout.Key[0] && string(src[:size]) == string(layout.Key) {
				*(*[3]byte)(dst) = *background
			}
		}
	}
}

func converter8(channels int, background *[3]uint8) convertRow {
	switch {
	case channels == 3:
		return func(dst, src []byte) { copy(dst, src) }
	case channels == 1:
		return spreadGrey
	case background != nil:
		return func(dst, src []byte) { layOver(dst, src, channels, *background) }
	case channels == 2:
		return dropGreyAlpha
	}
	return dropAlpha
}

func highBytes(dst, src []byte) {
	for ; len(dst) >= 4 && len(src) >= 8; dst, src = dst[4:], src[8:] {
		v := binary.LittleEndian.Uint64(src) & 0x00ff00ff00ff00ff
		v = (v | v>>8) & 0x0000ffff0000ffff
		binary.LittleEndian.PutUint32(dst, uint32(v|v>>16))
	}
	for i := range dst {
		dst[i] = src[2*i]
	}
}

// putFour writes four pixels, each in the low 24 bits of its value.
func putFour(dst []byte, a, b, c, d uint64) {
	binary.LittleEndian.PutUint32(dst[8:12], uint32(c>>16|d<<8))
	binary.LittleEndian.PutUint64(dst, a|b<<24|c<<48)
}

func putOne(dst []byte, rgb uint32) { dst[2], dst[1], dst[0] = byte(rgb>>16), byte(rgb>>8), byte(rgb) }

const greyToRGB = 0x010101

func spreadGrey(dst, src []byte) {
	for ; len(dst) >= 12 && len(src) >= 4; dst, src = dst[12:], src[4:] {
		putFour(dst, uint64(src[0])*greyToRGB, uint64(src[1])*greyToRGB, uint64(src[2])*greyToRGB, uint64(src[3])*greyToRGB)
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[1:] {
		putOne(dst, uint32(src[0])*greyToRGB)
	}
}

func dropGreyAlpha(dst, src []byte) {
	for ; len(dst) >= 3; dst, src = dst[3:], src[2:] {
		putOne(dst, uint32(src[0])*greyToRGB)
	}
}

func dropAlpha(dst, src []byte) {
	const rgb = 0xffffff
	for ; len(dst) >= 12 && len(src) >= 16; dst, src = dst[12:], src[16:] {
		ab, cd := binary.LittleEndian.Uint64(src), binary.LittleEndian.Uint64(src[8:])
		putFour(dst, ab&rgb, ab>>32&rgb, cd&rgb, cd>>32&rgb)
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[4:] {
		putOne(dst, binary.LittleEndian.Uint32(src))
	}
}

// layOver blends pixels of grey and alpha, or of RGBA, with background.
func layOver(dst, src []byte, channels int, background [3]uint8) {
	step := channels / 4
	for ; len(dst) >= 3; dst, src = dst[3:], src[channels:] {
		a := src[channels-1]
		dst[0] = blend(src[0], a, background[0])
		dst[1] = blend(src[step], a, background[1])
		dst[2] = blend(src[2*step], a, background[2])
	}
}

func blend(v, a, background byte) byte {
	return byte((uint32(v)*uint32(a) + uint32(background)*uint32(255-a) + 127) / 255)
}

// colourTable maps an index to R | G<<8 | B<<16.
type colourTable [256]uint32

func tableOf(palette []color.NRGBA, background *[3]uint8) *colourTable {
	table := new(colourTable)
	for i, c := range palette {
		if background != nil {
			c.R, c.G, c.B = blend(c.R, c.A, background[0]), blend(c.G, c.A, background[1]), blend(c.B, c.A, background[2])
		}
		table[i] = packRGB(c)
	}
	return table
}

func packRGB(c color.NRGBA) uint32 { return uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16 }

func (t *colourTable) lookUp(dst, src []byte) {
	for ; len(dst) >= 12 && len(src) >= 4; dst, src = dst[12:], src[4:] {
		putFour(dst, uint64(t[src[0]]), uint64(t[src[1]]), uint64(t[src[2]]), uint64(t[src[3]]))
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[1:] {
		putOne(dst, t[src[0]])
	}
}
