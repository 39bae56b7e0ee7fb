package preview

import (
	"context"
	"image"
	"image/color"

	"github.com/x448/float16"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

var paddingStripes = [2]color.NRGBA{{88, 88, 96, 255}, {120, 120, 128, 255}}

// Options returns the options that give Input what it draws: every tensor under its own name, and masks that follow the image.
func Options(asked *option.Set) *option.Set {
	o := *asked
	o.Outputs, o.ResizeMask = nil, true
	return &o
}

// SizeOf returns the size of the picture that Input makes of pixel_values.
func SizeOf(pixels tensor.Tensor, o *option.Set) geometry.Size {
	if o.Layout == "hwc" {
		return geometry.Size{Width: pixels.Shape[2], Height: pixels.Shape[1]}
	}
	return geometry.Size{Width: pixels.Shape[3], Height: pixels.Shape[2]}
}

// Input returns a PNG of what the model will see: the first sample's pixel_values turned back into colours, with its label,
// masks and boxes drawn over them, and stripes beyond its unpadded size. The tensors must have been made with Options.
func Input(ctx context.Context, tensors []tensor.Tensor, o *option.Set, unpadded geometry.Size) ([]byte, error) {
	named := map[string]tensor.Tensor{}
	for _, t := range tensors {
		named[t.Name] = t
	}
	whole := Canvas{image.NewNRGBA(SizeOf(named[option.PixelValues], o).Rect())}
	if err := whole.paintPixels(ctx, named[option.PixelValues], o, unpadded); err != nil {
		return nil, err
	}
	if err := (Canvas{whole.SubImage(unpadded.Rect()).(*image.NRGBA)}).annotate(ctx, named); err != nil {
		return nil, err
	}
	return whole.PNG(ctx)
}

func (c Canvas) annotate(ctx context.Context, named map[string]tensor.Tensor) (err error) {
	var plane *image.Gray
	planeOf := func(t tensor.Tensor, k int) *image.Gray {
		if plane == nil {
			plane = image.NewGray(c.Rect)
		}
		clear(plane.Pix)
		return readPlane(plane, t, k)
	}
	if label, ok := named[option.Label]; ok {
		err = c.Label(ctx, planeOf(label, 0))
	}
	masks, ok := named[option.Masks]
	for k := 0; ok && k < masks.Shape[1] && err == nil; k++ {
		err = c.Mask(ctx, k, planeOf(masks, k))
	}
	boxes, ok := named[option.Boxes]
	for k := 0; ok && k < boxes.Shape[1] && err == nil; k++ {
		if box := geometry.Box(tensor.View[float32](boxes.Data)[4*k:]); box != (geometry.Box{}) { // Zeros are padding.
			err = c.Box(ctx, k, box)
		}
	}
	return err
}

// readPlane fills plane from the top left of the k-th plane of masks or label, which may be smaller in a batch.
func readPlane(plane *image.Gray, t tensor.Tensor, k int) *image.Gray {
	height, width, at := t.Shape[len(t.Shape)-2], t.Shape[len(t.Shape)-1], reader(t)
	for y := range min(height, plane.Rect.Dy()) {
		row := plane.Pix[y*plane.Stride:][:min(width, plane.Rect.Dx())]
		for x := range row {
			row[x] = uint8(at((k*height+y)*width + x))
		}
	}
	return plane
}

// reader returns a function that gives a tensor's i-th value.
func reader(t tensor.Tensor) func(i int) float64 {
	switch t.DType {
	case tensor.Float32:
		return func(i int) float64 { return float64(tensor.View[float32](t.Data)[i]) }
	case tensor.Float16:
		return func(i int) float64 { return float64(float16.Frombits(tensor.View[uint16](t.Data)[i]).Float32()) }
	case tensor.Int64:
		return func(i int) float64 { return float64(tensor.View[int64](t.Data)[i]) }
	}
	return func(i int) float64 { return float64(t.Data[i]) }
}

func (c Canvas) paintPixels(ctx context.Context, pixels tensor.Tensor, o *option.Set, unpadded geometry.Size) error {
	width, height, at := c.Rect.Dx(), c.Rect.Dy(), reader(pixels)
	pixelStep, channelStep := 1, width*height
	if o.Layout == "hwc" {
		pixelStep, channelStep = 3, 1
	}
	mean, std, scale := o.Mean, o.Std, 1.0
	if o.DType == tensor.Uint8 {
		mean, std = [3]float64{}, [3]float64{1, 1, 1}
	} else if o.Rescale {
		scale = 1 / o.RescaleFactor
	}
	bgr := o.Channels == "bgr"
	for y := 0; y < height && ctx.Err() == nil; y++ {
		for x := range width {
			if x >= unpadded.Width || y >= unpadded.Height {
				c.SetNRGBA(x, y, paddingStripes[(x+y)/6%2])
				continue
			}
			var rgb [3]uint8
			for i := range rgb {
				level := (at((y*width+x)*pixelStep+i*channelStep)*std[i] + mean[i]) * scale
				rgb[i] = uint8(min(max(int(level+0.5), 0), 255))
			}
			if bgr {
				rgb[0], rgb[2] = rgb[2], rgb[0]
			}
			c.SetNRGBA(x, y, color.NRGBA{rgb[0], rgb[1], rgb[2], 255})
		}
	}
	return ctx.Err()
}
