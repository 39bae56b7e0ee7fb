package png

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
)

type pngFile struct {
	*File
	layout codec.Raster
}

// Open reads the chunks of a PNG.
func Open(_ context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	f, err := Parse(data)
	if err != nil {
		return nil, err
	}
	header := codec.Header{Format: codec.PNG, Width: f.Width, Height: f.Height, Orientation: codec.Orientation(codec.OpenCV, nil, f.EXIF), Lossless: true}
	header.Exact = options.Decoder != codec.Pillow || f.Depth < 16 || f.Channels > 1 // Pillow clips 16-bit grey to white.
	return codec.NewImage(header, &pngFile{f, codec.Raster{Width: f.Width, Height: f.Height, Channels: f.Channels, Depth: f.Depth, Palette: f.Palette, Key: f.Key}})
}

func (f *pngFile) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	return codec.NewRGBRows(ctx, f.layout, f.File.Rows(ctx), background), nil
}

func (f *pngFile) Raster(ctx context.Context) (*codec.Raster, error) {
	return codec.Collect(ctx, f.layout, f.Still().Rows(ctx))
}

func (f *pngFile) Memory() int64 {
	return max(f.File.Memory(), f.Still().Memory()) + codec.ConverterMemory(f.Width)
}

func (f *pngFile) RasterPixelBytes() int { return f.layout.PixelBytes() }
