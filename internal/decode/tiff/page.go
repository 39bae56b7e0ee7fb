package tiff

// #include <tiff.h>
// #include "page.h"
import "C"

import (
	"image/color"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
)

const absent = C.REFPREP_TIFF_ABSENT

// Photometric interpretations.
const (
	whiteIsZero = C.PHOTOMETRIC_MINISWHITE
	blackIsZero = C.PHOTOMETRIC_MINISBLACK
	rgb         = C.PHOTOMETRIC_RGB
	indexed     = C.PHOTOMETRIC_PALETTE
	cmyk        = C.PHOTOMETRIC_SEPARATED
	yCbCr       = C.PHOTOMETRIC_YCBCR
)

// Meanings of the sample after a pixel's colour.
const (
	notAlpha      = C.EXTRASAMPLE_UNSPECIFIED
	premultiplied = C.EXTRASAMPLE_ASSOCALPHA
	straight      = C.EXTRASAMPLE_UNASSALPHA
)

// colourSamples has the colour spaces that need no help from libtiff. Pillow takes a missing one for whiteIsZero.
var colourSamples = map[int]int{whiteIsZero: 1, absent: 1, blackIsZero: 1, indexed: 1, rgb: 3, cmyk: 4}

// page is the directory of the first image. A strip counts as a tile of the image's width.
type page struct {
	width, height, tileWidth, tileHeight int
	depth, samples, sampleFormat         int
	photometric, inkSet, extra           int
	compression, orientation             int
	planes                               int // 1, or samples if each is stored apart.
	tiled, lowBitFirst, hasRGBA          bool
	directorySize, largestTile           int64
	palette                              []color.NRGBA
	// narrowPalette is set if the writer put colours of 8 bits in the fields of 16.
	narrowPalette bool
}

func pageOf(told *C.refprep_tiff_page) page {
	p := page{
		width: int(told.width), height: int(told.height), tileWidth: int(told.tile_width), tileHeight: int(told.tile_height),
		depth: int(told.depth), samples: int(told.samples), sampleFormat: int(told.sample_format),
		photometric: int(told.photometric), inkSet: int(told.ink_set), extra: int(told.extra),
		compression: int(told.compression), orientation: int(told.orientation),
		planes: 1, tiled: told.tiled != 0, lowBitFirst: told.fill_order == C.FILLORDER_LSB2MSB, hasRGBA: told.has_rgba != 0,
		directorySize: int64(told.directory_size), largestTile: int64(told.largest_tile),
	}
	if told.planar == C.PLANARCONFIG_SEPARATE {
		p.planes = p.samples
	}
	if p.photometric == yCbCr && p.samples == 1 {
		p.photometric, p.hasRGBA = blackIsZero, false
	}
	if p.photometric == indexed {
		red, green, blue := told.colour_map[0][:], told.colour_map[1][:], told.colour_map[2][:]
		shift, largest := 8, slices.Max(slices.Concat(red, green, blue))
		if p.narrowPalette = 0 < largest && largest < 256; p.narrowPalette {
			shift = 0
		}
		for i := range red {
			p.palette = append(p.palette, color.NRGBA{byte(red[i] >> shift), byte(green[i] >> shift), byte(blue[i] >> shift), 255})
		}
	}
	return p
}

// check refuses a page that cannot be read, and so bounds every number that a size is computed from.
func (p *page) check() error {
	const mostSamples = 6
	colours := colourSamples[p.photometric]
	switch {
	case p.tileWidth == 0 || p.tileHeight == 0 || p.samples == 0 || p.samples < colours:
		return codec.Corrupt(codec.TIFF, "its strips, tiles or pixels have no size")
	case p.sampleFormat == C.SAMPLEFORMAT_IEEEFP:
		return codec.Unsupported(codec.TIFF, "floating-point samples")
	case p.sampleFormat > C.SAMPLEFORMAT_IEEEFP:
		return codec.Unsupported(codec.TIFF, "complex or untyped samples")
	case p.samples > mostSamples:
		return codec.Unsupported(codec.TIFF, "%d samples a pixel", p.samples)
	case !slices.Contains([]int{1, 2, 4, 8, 16}, p.depth), p.depth < 8 && p.samples > 1, p.depth > 8 && p.photometric == indexed:
		return codec.Unsupported(codec.TIFF, "%d-bit samples, %d a pixel,", p.depth, p.samples)
	case p.photometric == cmyk && p.inkSet != C.INKSET_CMYK:
		return codec.Unsupported(codec.TIFF, "inks other than CMYK")
	case colours == 0 && !p.hasRGBA:
		return codec.Unsupported(codec.TIFF, "colour space %d", p.photometric)
	case p.tileWidth < p.width && p.tileWidth*p.depth%8 != 0:
		return codec.Unsupported(codec.TIFF, "tiles that end within a byte")
	}
	return nil
}

// planeBytes is the size of one plane's row, across all its tiles.
func (p *page) planeBytes() int {
	return codec.CeilDiv(p.width, p.tileWidth) * codec.CeilDiv(p.tileWidth*p.depth*p.samples/p.planes, 8)
}

func (p *page) hasPlainColours() bool { return colourSamples[p.photometric] > 0 }

func (p *page) hasAlpha() bool {
	return p.hasPlainColours() && p.photometric != cmyk && p.samples > colourSamples[p.photometric] && p.extra != notAlpha
}

func (p *page) isLossless() bool {
	lossy := []int{C.COMPRESSION_OJPEG, C.COMPRESSION_JPEG, C.COMPRESSION_WEBP, C.COMPRESSION_SGILOG, C.COMPRESSION_SGILOG24}
	return p.hasPlainColours() && !slices.Contains(lossy, p.compression)
}

// openCVDiffers reports whether libtiff's conversion, which OpenCV uses, gives other colours than Pillow's samples do.
// It rounds RGB of 16 bits and CMYK otherwise, and multiplies by alpha, as it does for grey that is stored in planes.
func (p *page) openCVDiffers() bool {
	switch {
	case !p.hasRGBA || p.photometric == indexed:
		return false
	case p.photometric == rgb:
		return p.depth == 16 || p.extra == premultiplied || p.extra == straight
	}
	return p.photometric == cmyk || p.planes > 1 || p.photometric == whiteIsZero && p.depth == 16 && p.samples > 1
}

// exactForOpenCV reports whether OpenCV reads the page as we do. What it refuses or garbles, we read by its meaning.
func (p *page) exactForOpenCV() bool {
	switch {
	case !p.hasRGBA, p.photometric == absent, p.samples > 4:
		return false
	case p.depth == 2, p.depth == 4 && p.photometric != indexed, p.planes > 1 && p.photometric == indexed:
		return false
	case p.width > p.tileWidth && codec.ValidOrientation(p.orientation)%4 >= 2: // It mirrors each tile in its place.
		return false
	}
	skewsLastTiles := p.width%p.tileWidth != 0 && colourSamples[p.photometric] == 1 && p.samples > p.planes
	return !skewsLastTiles
}

// exactForPillow is exactForOpenCV for Pillow, which has a table of the layouts that it knows.
func (p *page) exactForPillow() bool {
	uncompressed, extras := p.compression == C.COMPRESSION_NONE, p.samples-colourSamples[p.photometric]
	switch {
	case p.sampleFormat == C.SAMPLEFORMAT_INT, p.lowBitFirst && (p.samples > 1 || p.photometric == indexed):
		return false
	case !p.hasPlainColours(): // It converts Lab with a colour profile, and takes uncompressed YCbCr for RGB.
		return p.photometric == yCbCr && !uncompressed
	case p.depth == 16 && colourSamples[p.photometric] == 1: // It clips such grey to white.
		return false
	case p.narrowPalette: // It shows black.
		return false
	case p.planes > 1:
		return (p.depth == 8 || !uncompressed) && (extras == 0 || extras == 1 && p.photometric == rgb && p.extra == straight)
	case p.photometric == rgb:
		return extras <= 1 || p.depth == 8 && p.extra != absent
	case p.photometric == cmyk:
		return extras == 0 || p.depth == 8 && p.extra == notAlpha
	}
	return extras == 0 || extras == 1 && p.extra == straight && p.photometric != whiteIsZero
}
