package gif

import (
	"context"
	"image/color"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
)

// isRamp reports whether each entry of a colour table is the grey of its index. Pillow takes such a table for none.
func isRamp(table []byte) bool {
	for i, value := range table {
		if int(value) != i/3 {
			return false
		}
	}
	return true
}

// tables returns the colour tables in use, of which a later one overrides an earlier. With none, an index is a grey.
func (f *file) tables() [][]byte {
	switch {
	case f.strict && (f.global != nil || f.local != nil):
		return [][]byte{f.global, f.local}
	case !isRamp(f.local):
		return [][]byte{f.local}
	case !isRamp(f.global):
		return [][]byte{f.global}
	}
	return nil
}

func (f *file) layout() codec.Raster {
	palette, tables := codec.BlackPalette(), f.tables()
	if tables == nil {
		for i := range palette {
			palette[i] = color.NRGBA{byte(i), byte(i), byte(i), 255}
		}
	}
	for _, table := range tables {
		for i := range len(table) / 3 {
			palette[i] = color.NRGBA{table[3*i], table[3*i+1], table[3*i+2], 255}
		}
	}
	if f.transparent >= 0 {
		palette[f.transparent].A = 0
	}
	return codec.Raster{Width: f.screen.Dx(), Height: f.screen.Dy(), Channels: 1, Depth: 8, Palette: palette}
}

func (f *file) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	return codec.Collect(ctx, f.layout(), src)
}

func (f *file) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	if f.strict && f.global != nil && 3*f.backdrop >= len(f.global) {
		return nil, codec.Corrupt(codec.GIF, "its background colour lies outside its palette")
	}
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	layout := f.layout()
	if !f.strict || options.Background != nil && f.transparent >= 0 {
		return codec.NewRGBRows(ctx, layout, src, options.Background), nil
	}
	// OpenCV draws the frame on a screen of the file's background colour.
	backdrop := []byte{0, 0, 0}
	if f.global != nil {
		backdrop = f.global[3*f.backdrop:][:3]
	} else if f.local == nil {
		layout.Palette[1] = color.NRGBA{255, 255, 255, 255}
	}
	if f.transparent >= 0 {
		layout.Palette[f.transparent] = color.NRGBA{R: backdrop[0], G: backdrop[1], B: backdrop[2]}
	}
	table, blank := codec.TableOf(layout.Palette, nil), slices.Repeat(backdrop, layout.Width)
	left, right := f.frame.Min.X, f.frame.Max.X
	return codec.ConvertRows(ctx, src, layout.Width, func(dst, row []byte) {
		if f.frame != f.screen {
			copy(dst, blank)
		}
		if src.inFrame {
			table.LookUp(dst[3*left:3*right], row[left:])
		}
	}, codec.TransparencyTest(layout)), nil
}
