// Package png reads a PNG file row by row, with the samples that OpenCV gets from libpng.
package png

import (
	"image/color"

	"github.com/refprep/refprep/internal/fault"
)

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

	interlaced bool
	pixels     dataRun
	still      *File // Set for an animation only.
}

// Still returns the image that Pillow reads, which is f itself unless the file is animated.
//
// Parse reads an animation as OpenCV does: it takes the first frame, even if the file has a separate
// still image, ignores EXIF, and rounds 16-bit samples to 8 bits, which it gives in both bytes.
func (f *File) Still() *File {
	if f.still != nil {
		return f.still
	}
	return f
}

// sampleScale is the factor that turns a stored sample of up to 8 bits into what Next gives.
func (f *File) sampleScale() byte {
	if f.Palette != nil {
		return 1
	}
	return 255 / (1<<f.Depth - 1)
}

// pixelBytes is the size of a pixel as Next gives it, and the distance at which filters look back.
func (f *File) pixelBytes() int { return f.Channels * ((f.Depth + 7) / 8) }

func corrupt(format string, args ...any) error {
	return fault.New(fault.CorruptImage, "the PNG "+format+"; send a complete, undamaged file", args...)
}
