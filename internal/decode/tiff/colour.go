package tiff

import (
	"encoding/binary"
	"image/color"

	"github.com/refprep/refprep/internal/decode/codec"
)

// step is one conversion of a row.
type step struct {
	result  codec.Raster
	convert codec.ConvertRow
}

// fromSamples returns the layout that Pillow gives, and the steps that lead to it from the samples as stored.
func (p *page) fromSamples() (layout codec.Raster, steps []step) {
	if !p.hasPlainColours() {
		return p.fromRGBA()
	}
	layout = codec.Raster{Width: p.width, Height: p.height, Channels: colourSamples[p.photometric], Depth: p.depth}
	then := func(convert codec.ConvertRow) { steps = append(steps, step{layout, convert}) }
	if p.hasAlpha() {
		layout.Channels++
	}
	sampleBytes := p.depth / 8
	switch {
	case p.depth < 8:
		scale := byte(255 / (1<<p.depth - 1))
		if p.photometric == indexed {
			scale = 1
		}
		then(func(dst, src []byte) { codec.Unpack(dst, src, p.depth, scale) })
	case p.planes > 1:
		then(gather(layout.Channels, sampleBytes, p.planeBytes(), sampleBytes))
	case p.samples > layout.Channels:
		then(gather(layout.Channels, sampleBytes, sampleBytes, p.samples*sampleBytes))
	}

	switch {
	case p.photometric == cmyk:
		if layout.Depth = 8; p.depth == 16 {
			then(gather(4, 1, 2, 8))
		}
		layout.Channels = 3
		then(codec.TIFFInksPillow)
	case p.photometric == indexed && p.hasAlpha():
		layout.Channels = 4
		then(paletteWithAlpha(p.palette))
	case p.photometric == indexed:
		layout.Palette = p.palette
	case (p.photometric == whiteIsZero || p.photometric == absent) && p.depth < 16: // Pillow leaves 16 bits as stored.
		then(invertGrey(layout.Channels))
	case p.photometric == rgb && p.hasAlpha() && p.extra == premultiplied:
		layout.Depth = 8
		then(codec.Unpremultiply(4, sampleBytes))
	}
	return layout, steps
}

// fromRGBA is fromSamples for the rows that libtiff has converted.
func (p *page) fromRGBA() (codec.Raster, []step) {
	layout := codec.Raster{Width: p.width, Height: p.height, Channels: 4, Depth: 8}
	if p.hasAlpha() {
		return layout, nil
	}
	dropAlpha := codec.ConverterFor(layout, nil)
	layout.Channels = 3
	return layout, []step{{layout, dropAlpha}}
}

// gather packs the first channels of each pixel. In the source a pixel's samples lie channelStep bytes apart,
// and a channel's pixelStep.
func gather(channels, sampleBytes, channelStep, pixelStep int) codec.ConvertRow {
	pixelBytes := channels * sampleBytes
	return func(dst, src []byte) {
		for first := range pixelBytes {
			from := first/sampleBytes*channelStep + first%sampleBytes
			for to := first; to < len(dst); to, from = to+pixelBytes, from+pixelStep {
				dst[to] = src[from]
			}
		}
	}
}

// invertGrey leaves the alpha, if there is one.
func invertGrey(channels int) codec.ConvertRow {
	flip := ^uint64(0)
	if channels == 2 {
		flip = 0x00ff00ff00ff00ff
	}
	return func(dst, src []byte) {
		for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
			binary.LittleEndian.PutUint64(dst, binary.LittleEndian.Uint64(src)^flip)
		}
		for i := range dst {
			dst[i] = src[i] ^ byte(flip>>(8*i))
		}
	}
}

func paletteWithAlpha(palette []color.NRGBA) codec.ConvertRow {
	return func(dst, src []byte) {
		for ; len(dst) >= 4; dst, src = dst[4:], src[2:] {
			binary.LittleEndian.PutUint32(dst, codec.PackRGB(palette[src[0]])|uint32(src[1])<<24)
		}
	}
}
