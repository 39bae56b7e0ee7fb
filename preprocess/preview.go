package preprocess

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"github.com/disintegration/imaging"
	"github.com/x448/float16"

	"github.com/refprep/refprep/tensor"
)

// Masks and boxes take these colours in turn.
var overlayColours = []color.NRGBA{
	{255, 45, 85, 255}, {0, 199, 255, 255}, {255, 214, 10, 255}, {48, 209, 88, 255}, {191, 90, 242, 255}, {255, 149, 0, 255},
}

var paddingStripes = [2]color.NRGBA{{88, 88, 96, 255}, {120, 120, 128, 255}}

// PreviewBytes returns a bound on the size of Result.Preview.
func (p *Plan) PreviewBytes() int64 {
	return p.options.canvasOf(p.offerOf(pixelValues).Tensor).encodedBound()
}

func (s size) encodedBound() int64 { return int64(s.width*3+8)*int64(s.height)*101/100 + 1024 }

// previewMemory covers the canvas, and the file in a buffer that doubles as it grows.
func previewMemory(s size) int64 {
	const encoderBytes = 2 << 20
	return int64(math.Min(float64(s.width)*float64(s.height)*(4+3*3), 1<<60)) + encoderBytes
}

func (o *Options) canvasOf(pixels tensor.Tensor) size {
	if o.layout == "hwc" {
		return size{pixels.Shape[2], pixels.Shape[1]}
	}
	return size{pixels.Shape[3], pixels.Shape[2]}
}

// Preview returns a PNG of what the model will see: the first sample's pixel_values turned back into colours,
// with its label, masks and boxes drawn over them and its padding striped. It needs format=png.
func (r *Result) Preview() ([]byte, error) {
	if r.options.format != PNG {
		return nil, errors.New("a preview needs format=png")
	}
	named := map[string]tensor.Tensor{}
	for _, t := range r.Tensors {
		named[t.Name] = t
	}
	shape := r.Meta.Images[0].ResizedShape
	used, whole := size{shape[1], shape[0]}, r.options.canvasOf(named[pixelValues])
	canvas := image.NewNRGBA(image.Rect(0, 0, whole.width, whole.height))
	r.options.paintPixels(canvas, named[pixelValues], used)
	if t, ok := named[label]; ok {
		paintLabel(canvas, t, used)
	}
	if t, ok := named[masks]; ok {
		paintMasks(canvas, t, used)
	}
	if t, ok := named[boxes]; ok {
		paintBoxes(canvas, tensor.View[float32](t.Data)[:4*t.Shape[1]], used)
	}
	var file bytes.Buffer
	// Compressing would triple the cost of the request, to save a third of a file that is smaller than the tensor.
	err := imaging.Encode(&file, canvas, imaging.PNG, imaging.PNGCompressionLevel(png.NoCompression))
	return file.Bytes(), err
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

func (o *Options) paintPixels(canvas *image.NRGBA, pixels tensor.Tensor, used size) {
	width, height, at := canvas.Rect.Dx(), canvas.Rect.Dy(), reader(pixels)
	pixelStep, channelStep := 1, width*height
	if o.layout == "hwc" {
		pixelStep, channelStep = 3, 1
	}
	mean, std, scale := o.mean, o.std, 1.0
	if o.dtype == tensor.Uint8 {
		mean, std = [3]float64{}, [3]float64{1, 1, 1}
	} else if o.rescale {
		scale = 255
	}
	for y := range height {
		for x := range width {
			if x >= used.width || y >= used.height {
				canvas.SetNRGBA(x, y, paddingStripes[(x+y)/6%2])
				continue
			}
			var rgb [3]uint8
			for c := range rgb {
				level := (at((y*width+x)*pixelStep+c*channelStep)*std[c] + mean[c]) * scale
				rgb[c] = uint8(min(max(int(level+0.5), 0), 255))
			}
			if o.channels == "bgr" {
				rgb[0], rgb[2] = rgb[2], rgb[0]
			}
			canvas.SetNRGBA(x, y, color.NRGBA{rgb[0], rgb[1], rgb[2], 255})
		}
	}
}

// tint mixes a pixel half and half with a colour.
func tint(canvas *image.NRGBA, x, y int, with color.NRGBA) {
	mix := func(a, b uint8) uint8 { return uint8((int(a) + int(b)) / 2) }
	under := canvas.NRGBAAt(x, y)
	canvas.SetNRGBA(x, y, color.NRGBA{mix(under.R, with.R), mix(under.G, with.G), mix(under.B, with.B), 255})
}

func paintLabel(canvas *image.NRGBA, t tensor.Tensor, used size) {
	height, width, at := t.Shape[1], t.Shape[2], reader(t)
	for y := range min(height, used.height) {
		for x := range min(width, used.width) {
			// Class 0 is the background. Unlabelled pixels are also all that a sample without a label has.
			if class := uint8(at(y*width + x)); class != 0 && class != ignoreLabel {
				tint(canvas, x, y, classColour(class))
			}
		}
	}
}

// classColour is the PASCAL VOC colour map, which deals a class's bits to red, green and blue from the top down.
func classColour(class uint8) color.NRGBA {
	c := color.NRGBA{A: 255}
	for shift := 7; class > 0; shift, class = shift-1, class>>3 {
		c.R |= class & 1 << shift
		c.G |= class >> 1 & 1 << shift
		c.B |= class >> 2 & 1 << shift
	}
	return c
}

func paintMasks(canvas *image.NRGBA, t tensor.Tensor, used size) {
	height, width, at := t.Shape[2], t.Shape[3], reader(t)
	for k := range t.Shape[1] {
		colour := overlayColours[k%len(overlayColours)]
		inside := func(x, y int) bool {
			return x >= 0 && y >= 0 && x < width && y < height && at((k*height+y)*width+x) != 0
		}
		for y := range used.height {
			for x := range used.width {
				switch {
				case !inside(x, y):
				case inside(x-1, y) && inside(x+1, y) && inside(x, y-1) && inside(x, y+1):
					tint(canvas, x, y, colour)
				default:
					canvas.SetNRGBA(x, y, colour)
				}
			}
		}
	}
}

func paintBoxes(canvas *image.NRGBA, corners []float32, used size) {
	pen := max(2, min(used.width, used.height)/240)
	for k := range len(corners) / 4 {
		box := Box(corners[4*k:])
		if box == (Box{}) { // Padding.
			continue
		}
		frame := image.Rect(int(box[0]), int(box[1]), int(box[2])+1, int(box[3])+1).Intersect(image.Rect(0, 0, used.width, used.height))
		ink := image.NewUniform(overlayColours[k%len(overlayColours)])
		for _, edge := range []image.Rectangle{
			image.Rect(frame.Min.X, frame.Min.Y, frame.Max.X, frame.Min.Y+pen),
			image.Rect(frame.Min.X, frame.Max.Y-pen, frame.Max.X, frame.Max.Y),
			image.Rect(frame.Min.X, frame.Min.Y, frame.Min.X+pen, frame.Max.Y),
			image.Rect(frame.Max.X-pen, frame.Min.Y, frame.Max.X, frame.Max.Y),
		} {
			draw.Draw(canvas, edge.Intersect(frame), ink, image.Point{}, draw.Src)
		}
	}
}
