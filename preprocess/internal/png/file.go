// Package png reads a PNG file row by row, with the samples that libpng gives.
package png

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/fault"
)

const signature = "\x89PNG\r\n\x1a\n"

// The colour types of IHDR.
const (
	grey      = 0
	rgb       = 2
	indexed   = 3
	greyAlpha = 4
	rgba      = 6
)

var colourTypes = map[byte]struct {
	channels int
	depths   []int
}{
	grey:      {1, []int{1, 2, 4, 8, 16}},
	rgb:       {3, []int{8, 16}},
	indexed:   {1, []int{1, 2, 4, 8}},
	greyAlpha: {2, []int{8, 16}},
	rgba:      {4, []int{8, 16}},
}

// File is a PNG whose pixels have not been read yet.
type File struct {
	Width, Height int
	// Depth is the bits of a sample as stored: 1, 2, 4, 8 or 16.
	Depth int
	// Channels is 1 for grey or an index, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
	Channels int
	// Palette is nil unless the file is indexed. Opaque black pads it to cover every index.
	Palette []color.NRGBA
	// Key is the transparent pixel of a grey or RGB file, as Next gives it, or nil.
	Key []byte
	// EXIF starts at its TIFF header, or is nil.
	EXIF []byte

	colourType byte
	interlaced bool
	pixels     []byte // The file from its first IDAT chunk on.
}

func corrupt(format string, args ...any) error {
	return fault.New(fault.CorruptImage, "the PNG "+format+"; send a complete, undamaged file", args...)
}

// Parse reads the chunks of a file, but not its pixels. The File refers to data.
func Parse(data []byte) (*File, error) {
	rest, ok := bytes.CutPrefix(data, []byte(signature))
	if !ok {
		return nil, corrupt("has no signature")
	}
	f := new(File)
	for {
		c, after, err := cutChunk(rest)
		if err != nil {
			return nil, err
		}
		switch kind := string(c.kind()); {
		case f.Width == 0:
			err = f.readHeader(c)
		case kind == "IDAT" && f.pixels == nil:
			f.pixels = rest
		case kind == "IEND":
			return f.complete()
		case kind != "IDAT":
			err = f.readExtra(c)
		}
		if err != nil {
			return nil, err
		}
		rest = after
	}
}

func (f *File) readHeader(c chunk) error {
	body := c.body()
	if string(c.kind()) == "CgBI" {
		return fault.New(fault.UnsupportedFormat, "the PNG is Apple's CgBI variant; export it as a standard PNG")
	}
	if string(c.kind()) != "IHDR" || len(body) != 13 {
		return corrupt("does not start with a header")
	}
	if err := c.verify(); err != nil {
		return err
	}
	width, height := binary.BigEndian.Uint32(body), binary.BigEndian.Uint32(body[4:])
	if min(width, height) == 0 || max(width, height) > math.MaxInt32 {
		return corrupt("declares an impossible size, %d x %d", width, height)
	}
	f.Width, f.Height, f.Depth, f.colourType = int(width), int(height), int(body[8]), body[9]
	f.Channels, f.interlaced = colourTypes[f.colourType].channels, body[12] == 1
	if !slices.Contains(colourTypes[f.colourType].depths, f.Depth) {
		return corrupt("declares colour type %d with %d bits, which does not exist", f.colourType, f.Depth)
	}
	if body[10] != 0 || body[11] != 0 || body[12] > 1 {
		return corrupt("declares an unknown compression, filter or interlace method")
	}
	return nil
}

// readExtra reads a chunk that is neither header, pixels nor end.
func (f *File) readExtra(c chunk) error {
	switch string(c.kind()) {
	case "PLTE":
		return f.readPalette(c)
	case "tRNS":
		f.readTransparency(c.body())
	case "eXIf":
		if f.EXIF == nil && c.verify() == nil {
			f.EXIF = c.body()
		}
	default:
		if c.critical() {
			return corrupt("has an unexpected %q chunk", c.kind())
		}
	}
	return nil
}

func (f *File) readPalette(c chunk) error {
	if f.colourType != indexed {
		return nil // It is only a suggestion to displays.
	}
	body := c.body()
	if f.Palette != nil || f.pixels != nil || len(body) == 0 || len(body) > 3*256 || len(body)%3 != 0 {
		return corrupt("has an invalid palette")
	}
	f.Palette = slices.Repeat([]color.NRGBA{{A: 255}}, 1<<f.Depth)
	for i := range min(len(body)/3, len(f.Palette)) {
		f.Palette[i] = color.NRGBA{body[3*i], body[3*i+1], body[3*i+2], 255}
	}
	return c.verify()
}

func (f *File) readTransparency(body []byte) {
	switch {
	case f.colourType == indexed:
		for i := range min(len(body), len(f.Palette)) {
			f.Palette[i].A = body[i]
		}
	case f.colourType == greyAlpha || f.colourType == rgba || len(body) != 2*f.Channels:
	case f.Depth == 16:
		f.Key = body
	default:
		f.Key = make([]byte, f.Channels)
		for i := range f.Key {
			f.Key[i] = body[2*i+1] & (1<<f.Depth - 1) * f.sampleScale()
		}
	}
}

func (f *File) complete() (*File, error) {
	if f.pixels == nil {
		return nil, corrupt("has no pixels")
	}
	if f.colourType == indexed && f.Palette == nil {
		return nil, corrupt("lacks its palette")
	}
	return f, nil
}

// sampleScale is the factor that turns a stored sample of up to 8 bits into what Next gives.
func (f *File) sampleScale() byte {
	if f.colourType == indexed {
		return 1
	}
	return 255 / (1<<f.Depth - 1)
}

// pixelBytes is the size of a pixel as Next gives it, and the distance at which filters look back.
func (f *File) pixelBytes() int { return f.Channels * ((f.Depth + 7) / 8) }

// storedBytes is the size of width pixels in the file.
func (f *File) storedBytes(width int) int { return (width*f.Channels*f.Depth + 7) / 8 }
