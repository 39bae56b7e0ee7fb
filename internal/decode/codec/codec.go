// Package codec holds what the image formats have in common: the interface that each implements,
// rows and their conversion to RGB, orientation, and refusals. It knows no format's layout.
package codec

import "context"

// Format names a kind of image file.
type Format string

// The formats that can be read.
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

// Decoder is the library whose pixels are wanted.
type Decoder int

const (
	// OpenCV is cv2.imdecode(file, cv2.IMREAD_COLOR).
	OpenCV Decoder = iota
	// Pillow is ImageOps.exif_transpose(Image.open(file)).convert("RGB").
	Pillow
)

// Options say how a file is opened.
type Options struct {
	Decoder Decoder
	// MaxScans is the most scans that a JPEG may have.
	MaxScans int
}

// Opener is a format's Open. The data starts with that format's signature.
type Opener func(ctx context.Context, data []byte, options Options) (*Image, error)

// Header is what is known of an image before it is decoded.
type Header struct {
	Format Format
	// Width and Height are the size as stored, before Orientation.
	Width, Height int
	// Orientation is the EXIF value, 1 to 8.
	Orientation int
	// Exact is set when the pixels are those of the Decoder that was asked for.
	Exact bool
	// Lossless is set when the file's compression keeps every sample.
	Lossless bool
}

// File is what each format implements. Image describes the methods.
type File interface {
	Rows(ctx context.Context, options RowOptions) (Rows, error)
	Raster(ctx context.Context) (*Raster, error)
	// Memory bounds what Rows and Raster work with, the raster's Pix aside.
	Memory() int64
	// RasterPixelBytes bounds the size of a pixel in the raster.
	RasterPixelBytes() int
}

// Image is a file whose headers have been read. It needs no closing, and is safe for concurrent use.
type Image struct {
	Header
	file File
}

// NewImage joins a file to its header, and refuses one without pixels.
func NewImage(header Header, file File) (*Image, error) {
	if header.Width <= 0 || header.Height <= 0 {
		return nil, Corrupt(header.Format, "its header declares a size of %dx%d", header.Width, header.Height)
	}
	return &Image{header, file}, nil
}

// Memory bounds the Go and C memory, in bytes, that Rows uses until it is closed.
func (im *Image) Memory() int64 { return im.file.Memory() }

// Rows starts decoding. Once ctx is done, Rows and Read return its error.
// The result is the format's own, so a caller may look for further methods on it.
func (im *Image) Rows(ctx context.Context, options RowOptions) (Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return im.file.Rows(ctx, options)
}

// RasterMemory bounds the Go and C memory, in bytes, that Raster uses, its result included.
func (im *Image) RasterMemory() int64 {
	return im.file.Memory() + Pooled(int64(im.Width)*int64(im.Height)*int64(im.file.RasterPixelBytes()))
}

// Raster decodes the file's own samples, as Pillow's Image.open does, ignoring Orientation.
func (im *Image) Raster(ctx context.Context) (*Raster, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return im.file.Raster(ctx)
}

// Pooled bounds the capacity of a pool buffer of n bytes.
func Pooled(n int64) int64 { return n + n/4 + 4<<10 }

// CeilDiv divides and rounds up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }
