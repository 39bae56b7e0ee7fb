package codec

import (
	"encoding/binary"
	"image/color"
)

// ConvertRow fills dst, a whole number of RGB pixels, from the start of src.
type ConvertRow func(dst, src []byte)

// ConverterMemory bounds what converterFor allocates.
func ConverterMemory(width int) int64 { return 4<<10 + 4*int64(width) }

// ConverterFor returns what turns a row of layout into RGB. Of a 16-bit sample it keeps the high byte.
func ConverterFor(layout Raster, background *[3]uint8) ConvertRow {
	if layout.Palette != nil {
		return TableOf(layout.Palette, background).LookUp
	}
	convert := samplesConverter(layout, background)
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

func samplesConverter(layout Raster, background *[3]uint8) ConvertRow {
	channels, pixelBytes := layout.Channels, layout.PixelBytes()
	switch laidOver := background != nil && channels%2 == 0; {
	case laidOver && layout.Depth == 16:
		narrow := make([]byte, layout.Width*channels)
		return func(dst, src []byte) {
			for i := range narrow {
				narrow[i] = src[2*i]
			}
			layOver(dst, narrow, channels, *background)
		}
	case laidOver:
		return func(dst, src []byte) { layOver(dst, src, channels, *background) }
	case channels < 3:
		return Pick(pixelBytes, 0, 0, 0)
	case pixelBytes == 3:
		return func(dst, src []byte) { copy(dst, src) }
	}
	return Pick(pixelBytes, 0, pixelBytes/channels, 2*pixelBytes/channels)
}

// PutFour writes four pixels, each R | G<<8 | B<<16 with anything above. It also overwrites the byte after them.
func PutFour(dst *[13]byte, a, b, c, d uint32) {
	binary.LittleEndian.PutUint32(dst[0:], a)
	binary.LittleEndian.PutUint32(dst[3:], b)
	binary.LittleEndian.PutUint32(dst[6:], c)
	binary.LittleEndian.PutUint32(dst[9:], d)
}

// PutOne writes one such pixel, and nothing after it.
func PutOne(dst []byte, rgb uint32) { dst[2], dst[1], dst[0] = byte(rgb>>16), byte(rgb>>8), byte(rgb) }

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

// TableOf returns the colours of a palette, laid over background unless that is nil.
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

// PackRGB returns a colour as a ColourTable holds it.
func PackRGB(c color.NRGBA) uint32 { return uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16 }

// LookUp is the ConvertRow for indexes.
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
