package option

import (
	"iter"
	"math"

	"github.com/x448/float16"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/limit"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// Geometry returns the steps that these options take with an image of a stored size and EXIF orientation.
// For an upright size, the orientation is 1.
func (o *Set) Geometry(stored geometry.Size, orientation int, limits *limit.Limits) (geometry.Geometry, error) {
	g := o.steps(stored, orientation)
	if resized := g.Resized(); min(resized.Width, resized.Height) < 1 {
		return g, fault.At("size", fault.BadOption, "an image of %v pixels would be resized to %v. Send one that is less narrow, or ask for a larger size",
			g.Upright(), resized)
	}
	if o.PadSize != none && o.PadSize.Cover(g.Unpadded()) != o.PadSize {
		return g, fault.At("pad_size", fault.BadOption, "the image would be %v pixels, which does not fit in %v. Ask for a smaller size or more padding",
			g.Unpadded(), o.PadSize)
	}
	if o.Size == none && o.PadSize == none && o.Crop == none {
		return g, nil
	}
	sized := g.Resized()
	if o.Crop != none { // A sliver's resized size may be huge, but only the part that is kept is computed.
		sized = o.Size
	}
	for _, reached := range []struct {
		by   string
		size geometry.Size
	}{{"size", sized}, {"crop", o.Crop}, {"pad_size", o.PadSize}, {"pad_multiple", g.Padded()}} {
		if err := limits.CheckOutput(reached.by, reached.size); err != nil {
			return g, err
		}
	}
	return g, nil
}

var none geometry.Size

func (o *Set) steps(stored geometry.Size, orientation int) geometry.Geometry {
	if !o.AutoOrient {
		orientation = 1
	}
	g := geometry.New(stored, orientation)
	switch {
	case o.Size == none:
	case o.Resampling() == resample.OpenCVLetterbox:
		g = g.Letterbox(o.Size)
	case o.KeepRatio:
		g = g.Resize(sizeRules[o.SizeRule].InMultiplesOf(o.SizeMultiple), o.Size)
	default:
		g = g.Resize(geometry.Rule(geometry.Stretch).InMultiplesOf(o.SizeMultiple), o.Size)
	}
	if o.Crop != none {
		round := math.Floor
		if o.Resampling().IsTorchvision() {
			round = math.Trunc
		}
		g = g.CenterCrop(o.Crop, round)
	}
	if o.Flip {
		g = g.Flip()
	}
	return g.Pad(o.PadSize, o.PadMultiple)
}

// fixedSize returns the padded size, if it is the same for every image.
func (o *Set) fixedSize() (size geometry.Size, fixed bool) {
	if o.PadSize != none {
		return geometry.New(o.PadSize, 1).Pad(none, o.PadMultiple).Padded(), true
	}
	fillsSize := !o.KeepRatio || o.Resampling() == resample.OpenCVLetterbox
	return o.steps(geometry.Size{Width: 1, Height: 1}, 1).Padded(), o.Crop != none || o.Size != none && fillsSize
}

// Resampling returns the filter that the options name.
func (o *Set) Resampling() resample.Filter { return filters[o.Filter] }

// Norm returns how resized pixels become the tensor's values.
func (o *Set) Norm() resample.Norm {
	norm := resample.Norm{
		DType: o.DType, Planar: o.Layout == "chw", BGR: o.Channels == "bgr",
		Rescale: o.Rescale, Factor: o.RescaleFactor, Arithmetic: arithmetics[o.Arithmetic],
	}
	for c := range 3 {
		norm.Mean[c], norm.Std[c] = float32(o.Mean[c]), float32(o.Std[c])
	}
	return norm
}

// Levels yields each value that a normalised pixel can have.
func (o *Set) Levels() iter.Seq[float32] { return o.levels(1) }

// levels yields each channel's values for the brightnesses from 0 to 255 in such steps.
func (o *Set) levels(step int) iter.Seq[float32] {
	norm := o.Norm()
	return func(yield func(float32) bool) {
		for channel := range 3 {
			for brightness := 0; brightness <= 255; brightness += step {
				value := norm.Value(channel, uint8(brightness))
				if o.DType == tensor.Float16 {
					value = float16.Fromfloat32(value).Float32()
				}
				if !yield(value) {
					return
				}
			}
		}
	}
}
