package codec

import "context"

// RowOptions say how an image's rows are decoded.
type RowOptions struct {
	// Background is the colour to lay the image over. If it is nil, alpha is dropped, as both decoders do.
	Background *[3]uint8
	// Borrow, if not nil, lends an idle core and that many bytes more than Image.Memory. It never waits.
	Borrow func(memory int64) (giveBack func(), ok bool)
}

// Notes are what the sender of a file could not know.
type Notes struct {
	// TransparencyDropped is set if some pixel was not opaque and there was no background.
	TransparencyDropped bool
	// StrayBytes is set if a JPEG had bytes that belong to no part of it.
	StrayBytes bool
}

// Rows streams an image from top to bottom. Calls may come from different goroutines, one at a time.
type Rows interface {
	// Read puts the next n rows, as packed 8-bit RGB, at dst[i*stride:], and writes nothing between them.
	// The call that gives the last row also reports damage found after it.
	Read(dst []byte, stride, n int) error
	// Notes is complete once the last row has been read.
	Notes() Notes
	// Close frees the decoder. It may be called at any time, and more than once.
	Close()
}

// rgbRows turns rows of samples into RGB.
type rgbRows struct {
	ctx context.Context
	SampleRows
	width       int
	convert     ConvertRow
	transparent RowTest
	notes       Notes
}

// NewRGBRows converts src, whose rows are laid out as layout says, and notes any transparency that it drops.
func NewRGBRows(ctx context.Context, layout Raster, src SampleRows, background *[3]uint8) Rows {
	var transparent RowTest
	if background == nil {
		transparent = TransparencyTest(layout)
	}
	return ConvertRows(ctx, src, layout.Width, ConverterFor(layout, background), transparent)
}

// ConvertRows is NewRGBRows for a format with a conversion of its own. transparent may be nil.
func ConvertRows(ctx context.Context, src SampleRows, width int, convert ConvertRow, transparent RowTest) Rows {
	return &rgbRows{ctx: ctx, SampleRows: src, width: width, convert: convert, transparent: transparent}
}

func (r *rgbRows) Read(dst []byte, stride, n int) error {
	for y := range n {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		row, err := r.Next()
		if err != nil {
			return err
		}
		r.convert(dst[y*stride:][:3*r.width], row)
		if r.transparent != nil && !r.notes.TransparencyDropped {
			r.notes.TransparencyDropped = r.transparent(row)
		}
	}
	return nil
}

func (r *rgbRows) Notes() Notes { return r.notes }
