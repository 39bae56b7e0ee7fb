// Package decode turns an image file into rows of pixels, equal to those of cv2.imdecode.
package decode

import (
	"context"
	"errors"

	"github.com/refprep/refprep/internal/fault"
)

// Format names a kind of image file.
type Format string

// The formats that Open reads.
const (
	JPEG Format = "jpeg"
	PNG  Format = "png"
	WebP Format = "webp"
	GIF  Format = "gif"
	BMP  Format = "bmp"
	TIFF Format = "tiff"
	HEIC Format = "heic"
	AVIF Format = "avif"
)

// Image is a file whose headers have been read. It holds only Go memory, and is safe for concurrent use.
type Image struct {
	Format Format
	// Width and Height are the size as stored, before Orientation.
	Width, Height int
	// Orientation is the EXIF value, 1 to 8.
	Orientation int
	// Exact is set when the pixels are those of cv2.imdecode.
	Exact bool
	// Lossless is set when the file's compression keeps every sample.
	Lossless bool

	file file
}

// file is what each format implements.
type file interface {
	rows(ctx context.Context, background *[3]uint8) (Rows, error)
	raster(ctx context.Context) (*Raster, error)
	// memory bounds what rows and raster work with, the raster's Pix aside.
	memory() int64
	// rasterPixelBytes bounds the size of a pixel in the raster.
	rasterPixelBytes() int
}

// Rows streams an image from top to bottom. Calls may come from different goroutines, one at a time.
type Rows interface {
	// Read puts the next n rows, as packed 8-bit RGB, at dst[i*stride:], and writes nothing between them.
	// The call that gives the last row also reports damage found after it.
	Read(dst []byte, stride, n int) error
	// Close frees the decoder. It may be called at any time, and more than once.
	Close()
}

// Open reads the headers of data, which must stay unchanged while the Image is in use.
// It allocates nothing by the declared size: apply limits to Width, Height and Memory before decoding.
func Open(data []byte, maxScans int) (*Image, error) {
	format, err := sniff(data)
	if err != nil {
		return nil, err
	}
	im := &Image{Format: format, Orientation: upright, Exact: true}
	switch format {
	case JPEG:
		err = openJPEG(im, data, maxScans)
	case PNG:
		err = openPNG(im, data)
	case WebP:
		err = openWebP(im, data)
	case GIF:
		err = openGIF(im, data)
	case BMP:
		err = openBMP(im, data)
	case TIFF:
		err = openTIFF(im, data)
	case HEIC, AVIF:
		err = openHEIF(im, data)
	}
	if err != nil {
		return nil, err
	}
	if im.Width <= 0 || im.Height <= 0 {
		return nil, corrupt(format, "its header declares a size of %dx%d", im.Width, im.Height)
	}
	return im, nil
}

// Memory bounds the Go and C memory, in bytes, that Rows uses until it is closed.
func (im *Image) Memory() int64 { return im.file.memory() }

// Rows starts decoding. A nil background drops alpha, as cv2.imdecode does; otherwise the image is laid over it.
// Once ctx is done, Rows and Read return its error.
func (im *Image) Rows(ctx context.Context, background *[3]uint8) (Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return im.file.rows(ctx, background)
}

// RasterMemory bounds the Go and C memory, in bytes, that Raster uses, its result included.
func (im *Image) RasterMemory() int64 {
	return im.file.memory() + pooled(int64(im.Width)*int64(im.Height)*int64(im.file.rasterPixelBytes()))
}

// Raster decodes the file's own samples, as Pillow's Image.open does, ignoring Orientation.
func (im *Image) Raster(ctx context.Context) (*Raster, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return im.file.raster(ctx)
}

// pooled bounds the capacity of a pool buffer of n bytes.
func pooled(n int64) int64 { return n + n/4 + 4<<10 }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

var formatNames = map[Format]string{
	JPEG: "JPEG", PNG: "PNG", WebP: "WebP", GIF: "GIF", BMP: "BMP", TIFF: "TIFF", HEIC: "HEIC", AVIF: "AVIF",
}

var errNoMemory = errors.New("a decoder could not allocate memory")

func corrupt(format Format, cause string, args ...any) error {
	return fault.New(fault.CorruptImage,
		"the "+formatNames[format]+" file is damaged: "+cause+"; send an intact copy", args...)
}

func cutShort(format Format) error {
	return fault.New(fault.CorruptImage, "the %s file is cut short; send the whole file", formatNames[format])
}

func unsupported(format Format, feature string, args ...any) error {
	return fault.New(fault.UnsupportedFormat,
		formatNames[format]+" with "+feature+" is not supported; convert it to an 8-bit PNG or JPEG", args...)
}
