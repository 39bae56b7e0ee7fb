// Package decode turns an image file into rows of pixels, equal to those that OpenCV or Pillow reads.
// It only tells the formats apart: each is read by a package of its own.
package decode

import (
	"context"
	"slices"

	"github.com/refprep/refprep/internal/decode/bmp"
	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/gif"
	"github.com/refprep/refprep/internal/decode/heif"
	"github.com/refprep/refprep/internal/decode/isolate"
	"github.com/refprep/refprep/internal/decode/jpeg"
	"github.com/refprep/refprep/internal/decode/png"
	"github.com/refprep/refprep/internal/decode/tiff"
	"github.com/refprep/refprep/internal/decode/webp"
)

// The types that callers share with the formats. Package codec describes them.
type (
	Decoder    = codec.Decoder
	Format     = codec.Format
	Image      = codec.Image
	Notes      = codec.Notes
	Options    = codec.Options
	Raster     = codec.Raster
	RowOptions = codec.RowOptions
	Rows       = codec.Rows
)

// The libraries whose pixels Open can give.
const (
	OpenCV = codec.OpenCV
	Pillow = codec.Pillow
)

var openers = map[Format]codec.Opener{
	codec.JPEG: jpeg.Open,
	codec.PNG:  png.Open,
	codec.WebP: webp.Open,
	codec.GIF:  gif.Open,
	codec.BMP:  bmp.Open,
	codec.TIFF: tiff.Open,
	codec.HEIC: heif.Open,
	codec.AVIF: heif.Open,
}

// Formats returns the formats that can be read on this machine. It starts no process.
func Formats() []Format {
	formats := []Format{codec.JPEG, codec.PNG, codec.WebP, codec.GIF, codec.BMP}
	if !isolate.Available() {
		return formats
	}
	return slices.Concat(formats, []Format{codec.TIFF}, heif.Formats())
}

// Open reads the headers of data, which must stay unchanged while the Image is in use.
// It allocates nothing by the declared size: apply limits to Width, Height and Memory before decoding.
func Open(ctx context.Context, data []byte, options Options) (*Image, error) {
	format, err := sniff(data)
	if err != nil {
		return nil, err
	}
	return openers[format](ctx, data, options)
}
