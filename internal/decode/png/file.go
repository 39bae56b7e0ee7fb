// Package png reads a PNG row by row. It knows nothing of the other formats.
package png

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// Open reads the chunks of a PNG up to IEND, but not its pixels.
func Open(ctx context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	p, err := parse(data)
	if err != nil {
		return nil, err
	}
	f := &file{shown: &p.still, still: &p.still}
	header := codec.Header{Format: codec.PNG, Width: p.still.Width, Height: p.still.Height, Orientation: codec.Upright, Exact: true, Lossless: true}
	switch {
	case options.Decoder == codec.Pillow:
		header.Orientation = p.metadata.pillowOrientation(ctx)
		header.Exact = p.colourType != grey || p.still.Depth < 16 // Pillow clips 16-bit grey to white.
		err = ctx.Err()
		if p.animation.isStill && p.animation.partial {
			err = errPartialFrame
		}
	case p.animation.frames > 1: // OpenCV ignores an animation's EXIF.
		f.shown, err = p.animation.firstFrame(p.still)
	default:
		header.Orientation = codec.Orientation(codec.OpenCV, nil, p.metadata.firstEXIF)
	}
	if err != nil {
		return nil, err
	}
	return codec.NewImage(header, f)
}

// file has two pictures, which differ only where OpenCV reads an animation. Pillow always reads the still one.
type file struct{ shown, still *picture }

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	return codec.NewRGBRows(ctx, f.shown.Raster, f.shown.rows(ctx), options.Background), nil
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	return codec.Collect(ctx, f.still.Raster, f.still.rows(ctx))
}

func (f *file) Memory() int64 { return f.still.memory() + codec.ConverterMemory(f.still.Width) }

func (f *file) RasterPixelBytes() int { return f.still.PixelBytes() }

// picture is one zlib stream of rows. Its Raster has their layout, and no pixels.
type picture struct {
	codec.Raster
	interlaced bool
	pixels     dataRun
	// adjust, if not nil, changes each row of samples in place.
	adjust func(row []byte)
}

// sampleScale is the factor that turns a stored sample of up to 8 bits into the layout's.
func (f *picture) sampleScale() byte {
	if f.Palette != nil {
		return 1
	}
	return 255 / (1<<f.Depth - 1)
}

func corrupt(format string, args ...any) error {
	return fault.New(fault.CorruptImage, "the PNG "+format+"; send a complete, undamaged file", args...)
}
