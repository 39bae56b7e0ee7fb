// Package preview draws pictures for people: what a model will see, and objects over a photo.
// Nothing that it makes goes into a tensor.
package preview

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"github.com/disintegration/imaging"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/limit"
	"github.com/refprep/refprep/internal/option"
)

// Masks and boxes take these colours in turn.
var overlayColours = []color.NRGBA{
	{255, 45, 85, 255}, {0, 199, 255, 255}, {255, 214, 10, 255}, {48, 209, 88, 255}, {191, 90, 242, 255}, {255, 149, 0, 255},
}

func colourOf(object int) color.NRGBA { return overlayColours[object%len(overlayColours)] }

// bandRows is how many rows are drawn between two looks at the context.
const bandRows = 32

// FileBytes returns a bound on the size of an encoded picture.
func FileBytes(s geometry.Size) int64 { return int64(s.Width*3+8)*int64(s.Height)*101/100 + 1024 }

// Memory returns a bound on what drawing and encoding a picture takes: the canvas, one mask, a band's layers, and the file.
func Memory(s geometry.Size) int64 {
	const encoderBytes = 2 << 20
	return int64(math.Min(float64(s.Width)*(float64(s.Height)*(4+1+4)+bandRows*3*4), 1<<60)) + encoderBytes
}

// Canvas is an opaque picture to draw on. Drawing stops with the context's error once that is done.
type Canvas struct{ *image.NRGBA }

// Mask tints the pixels that are not 0 in the mask, and outlines them, in the colour of the k-th object.
func (c Canvas) Mask(ctx context.Context, k int, mask *image.Gray) error {
	colour := colourOf(k)
	if err := c.tint(ctx, mask, func(uint8) color.NRGBA { return colour }); err != nil {
		return err
	}
	inside := func(x, y int) bool { return mask.GrayAt(x, y).Y != 0 }
	for y := mask.Rect.Min.Y; y < mask.Rect.Max.Y && ctx.Err() == nil; y++ {
		from, to := marked(mask, y)
		for x := from; x < to; x++ {
			if inside(x, y) && (!inside(x-1, y) || !inside(x+1, y) || !inside(x, y-1) || !inside(x, y+1)) {
				c.SetNRGBA(x, y, colour)
			}
		}
	}
	return ctx.Err()
}

// Label tints each pixel in the colour of its class.
func (c Canvas) Label(ctx context.Context, classes *image.Gray) error {
	return c.tint(ctx, classes, classColour)
}

// classColour is the PASCAL VOC colour map, which deals a class's bits to red, green and blue from the top down.
func classColour(class uint8) color.NRGBA {
	if class == option.IgnoreLabel {
		return color.NRGBA{}
	}
	c := color.NRGBA{A: 255}
	for shift := 7; class > 0; shift, class = shift-1, class>>3 {
		c.R |= class & 1 << shift
		c.G |= class >> 1 & 1 << shift
		c.B |= class >> 2 & 1 << shift
	}
	return c
}

// marked returns the span of a row that holds all its values other than 0.
func marked(values *image.Gray, y int) (from, to int) {
	row := values.Pix[values.PixOffset(values.Rect.Min.X, y):][:values.Rect.Dx()]
	if bytes.Count(row, []byte{0}) == len(row) {
		return 0, 0
	}
	return values.Rect.Max.X - len(bytes.TrimLeft(row, "\x00")), values.Rect.Min.X + len(bytes.TrimRight(row, "\x00"))
}

// tint mixes each pixel whose value is not 0 half and half with that value's colour.
func (c Canvas) tint(ctx context.Context, values *image.Gray, colour func(uint8) color.NRGBA) error {
	for top := values.Rect.Min.Y; top < values.Rect.Max.Y && ctx.Err() == nil; top += bandRows {
		var area image.Rectangle
		for y := top; y < min(top+bandRows, values.Rect.Max.Y); y++ {
			from, to := marked(values, y)
			area = area.Union(image.Rect(from, y, to, y+1))
		}
		if area = area.Intersect(c.Rect); area.Empty() {
			continue
		}
		layer := image.NewNRGBA(area)
		for y := area.Min.Y; y < area.Max.Y; y++ {
			for x := area.Min.X; x < area.Max.X; x++ {
				if value := values.GrayAt(x, y).Y; value != 0 {
					layer.SetNRGBA(x, y, colour(value))
				}
			}
		}
		mixed := imaging.Overlay(c.SubImage(area), layer, area.Min, 0.5)
		draw.Draw(opaque(c.NRGBA), area, opaque(mixed), image.Point{}, draw.Src)
	}
	return ctx.Err()
}

// opaque views a picture without alpha as the type that image/draw copies and fills fastest.
func opaque(m *image.NRGBA) *image.RGBA { return (*image.RGBA)(m) }

// Box outlines x1, y1, x2, y2 in the colour of the k-th object.
func (c Canvas) Box(ctx context.Context, k int, box geometry.Box) error {
	pen := max(2, min(c.Rect.Dx(), c.Rect.Dy())/240)
	frame := image.Rect(int(box[0]), int(box[1]), int(box[2])+1, int(box[3])+1).Intersect(c.Rect)
	ink := image.NewUniform(colourOf(k))
	for _, edge := range []image.Rectangle{
		image.Rect(frame.Min.X, frame.Min.Y, frame.Max.X, frame.Min.Y+pen),
		image.Rect(frame.Min.X, frame.Max.Y-pen, frame.Max.X, frame.Max.Y),
		image.Rect(frame.Min.X, frame.Min.Y, frame.Min.X+pen, frame.Max.Y),
		image.Rect(frame.Max.X-pen, frame.Min.Y, frame.Max.X, frame.Max.Y),
	} {
		draw.Draw(opaque(c.NRGBA), edge.Intersect(frame), ink, image.Point{}, draw.Src)
	}
	return ctx.Err()
}

// PNG encodes the canvas.
func (c Canvas) PNG(ctx context.Context) ([]byte, error) {
	// Compressing would triple the cost of the request, to save a third of a file that is smaller than the tensor.
	return encode(ctx, c.NRGBA, png.NoCompression, FileBytes(geometry.Size{Width: c.Rect.Dx(), Height: c.Rect.Dy()}))
}

func encode(ctx context.Context, picture image.Image, level png.CompressionLevel, expectedBytes int64) ([]byte, error) {
	file := bytes.NewBuffer(make([]byte, 0, expectedBytes))
	err := imaging.Encode(limit.UntilDone(ctx, file), picture, imaging.PNG, imaging.PNGCompressionLevel(level))
	return file.Bytes(), cmp.Or(ctx.Err(), err) // The encoder does not pass on every error as it is.
}
