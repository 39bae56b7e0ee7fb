package decode

import (
	"context"

	"github.com/refprep/refprep/internal/decode/png"
)

type pngFile struct {
	*png.File
	layout Raster
}

func openPNG(im *Image, data []byte) error {
	f, err := png.Parse(data)
	if err != nil {
		return err
	}
	im.Width, im.Height, im.Orientation, im.Lossless = f.Width, f.Height, exifOrientation(f.EXIF), true
	im.file = &pngFile{f, Raster{Width: f.Width, Height: f.Height, Channels: f.Channels, Depth: f.Depth, Palette: f.Palette, Key: f.Key}}
	return nil
}

func (f *pngFile) rows(ctx context.Context, background *[3]uint8) (Rows, error) {
	return newRGBRows(ctx, f.layout, f.Rows(ctx), background), nil
}

func (f *pngFile) raster(ctx context.Context) (*Raster, error) {
	return collect(ctx, f.layout, f.Still().Rows(ctx))
}

func (f *pngFile) memory() int64 {
	return max(f.Memory(), f.Still().Memory()) + converterMemory(f.Width)
}

func (f *pngFile) rasterPixelBytes() int { return f.layout.pixelBytes() }
