package codec

import (
	"encoding/binary"
	"image/color"
)

// ConvertRow fills dst, a whole number of RGB pixels, from the start of src.
type ConvertRow func(dst, src []byte)

// ConverterMemory bounds what converterFor allocates.
func ConverterMemory(width int) int64 { return 4<<10 + 4*int64(width) }

func ConverterFor(layout Raster, background *[3]uint8) ConvertRow {
	if layout.Palette != nil {
		return TableOf(layout.Palette, background).LookUp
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

func converter8(channels int, background *[3]uint8) ConvertRow {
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

// PutFour writes four pixels, each R | G<<8 | B<<16 with anything above. It also overwrites the byte after them.
func PutFour(dst *[13]byte, a, b, c, d uint32) {
	binary.LittleEndian.PutUint32(dst[0:], a)
	binary.LittleEndian.PutUint32(dst[3:], b)
	binary.LittleEndian.PutUint32(dst[6:], c)
	binary.LittleEndian.PutUint32(dst[9:], d)
}

func PutOne(dst []byte, rgb uint32) { dst[2], dst[1], dst[0] = byte(rgb>>16), byte(rgb>>8), byte(rgb) }

// greyToRGB fills the unused byte too: the compiler splits a store whose top byte it knows.
const greyToRGB = 0x01010101

func spreadGrey(dst, src []byte) {
	for ; len(dst) > 12 && len(src) > 4; dst, src = dst[12:], src[4:] {
		PutFour((*[13]byte)(dst), uint32(src[0])*greyToRGB, uint32(src[1])*greyToRGB, uint32(src[2])*greyToRGB, uint32(src[3])*greyToRGB)
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[1:] {
		PutOne(dst, uint32(src[0])*greyToRGB)
	}
}

func dropGreyAlpha(dst, src []byte) {
	for ; len(dst) >= 3; dst, src = dst[3:], src[2:] {
		PutOne(dst, uint32(src[0])*greyToRGB)
	}
}

func dropAlpha(dst, src []byte) {
	for le := binary.LittleEndian; len(dst) > 12 && len(src) > 16; dst, src = dst[12:], src[16:] {
		PutFour((*[13]byte)(dst), le.Uint32(src), le.Uint32(src[4:]), le.Uint32(src[8:]), le.Uint32(src[12:]))
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[4:] {
		PutOne(dst, binary.LittleEndian.Uint32(src))
	}
}

// lanes spreads R | G<<8 | B<<16 over 16 bits each, so that one multiplication serves all three.
func lanes(rgb uint32) uint64 { return uint64(rgb&0xff00)<<24 | uint64(rgb&0xff00ff) }

// eachLane has a 1 in each lane. The order is R, B, G.
const eachLane = 1 | 1<<16 | 1<<32

// fromLanes gathers the low byte of each lane.
func fromLanes(v uint64) uint32 {
	v &= 0xff * eachLane
	return uint32(v>>24 | v)
}

// divideBy255 divides lanes of up to 65534.
func divideBy255(v uint64) uint64 { return (v + v>>8&(0xff*eachLane) + eachLane) >> 8 }

// layOver blends pixels of grey and alpha, or of RGBA, with background.
func layOver(dst, src []byte, channels int, background [3]uint8) {
	under := lanes(PackRGB(color.NRGBA{R: background[0], G: background[1], B: background[2]}))
	put := func(dst []byte, over, alpha uint64) {
		PutOne(dst, fromLanes(divideBy255(over*alpha+under*(255-alpha)+127*eachLane)))
	}
	for ; channels == 2 && len(dst) >= 3 && len(src) >= 2; dst, src = dst[3:], src[2:] {
		put(dst, uint64(src[0])*eachLane, uint64(src[1]))
	}
	for ; len(dst) >= 3 && len(src) >= 4; dst, src = dst[3:], src[4:] {
		put(dst, lanes(binary.LittleEndian.Uint32(src)), uint64(src[3]))
	}
}

// ColourTable maps an index to R | G<<8 | B<<16.
type ColourTable [256]uint32

func TableOf(palette []color.NRGBA, background *[3]uint8) *ColourTable {
	table := new(ColourTable)
	for i, c := range palette {
		if background != nil {
			var rgb [3]byte
			layOver(rgb[:], []byte{c.R, c.G, c.B, c.A}, 4, *background)
			c.R, c.G, c.B = rgb[0], rgb[1], rgb[2]
		}
		table[i] = PackRGB(c)
	}
	return table
}

func PackRGB(c color.NRGBA) uint32 { return uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16 }

func (t *ColourTable) LookUp(dst, src []byte) {
	for ; len(dst) > 12 && len(src) > 4; dst, src = dst[12:], src[4:] {
		PutFour((*[13]byte)(dst), t[src[0]], t[src[1]], t[src[2]], t[src[3]])
	}
	for ; len(dst) >= 3; dst, src = dst[3:], src[1:] {
		PutOne(dst, t[src[0]])
	}
}

// Unpremultiply divides the high bytes of colours by those of alpha, as Pillow does.
func Unpremultiply(channels, sampleBytes int) ConvertRow {
	return func(dst, src []byte) {
		for ; len(dst) > 0; dst, src = dst[channels:], src[channels*sampleBytes:] {
			alpha := src[(channels-1)*sampleBytes]
			clear(dst[:channels])
			for c := 0; alpha > 0 && c < channels-1; c++ {
				dst[c] = byte(min(uint32(src[c*sampleBytes])*255/uint32(alpha), 255))
			}
			dst[channels-1] = alpha
		}
	}
}
