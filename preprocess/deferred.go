package preprocess

import (
	"slices"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// Defer makes Run keep pixels and masks as 8-bit levels, a quarter of their size or less. Their tensors then
// have Deferred in place of Data. That is faster for a result that will only be written in a binary encoding.
func (p *Plan) Defer() { p.deferred = true }

// defers reports whether a tensor's buffer holds levels in place of its values.
func (p *Plan) defers(name string, dtype tensor.DType) bool {
	return p.deferred && dtype != tensor.Uint8 &&
		slices.Contains([]string{option.PixelValues, option.PixelMask, option.Masks, option.Label}, name)
}

// storedType returns the type of what the tasks write for pixels or masks of a given type.
func (p *Plan) storedType(dtype tensor.DType) tensor.DType {
	if p.deferred {
		return tensor.Uint8
	}
	return dtype
}

// deferredValues returns what makes a tensor's values from its levels. It does not refer to the request.
func (p *imagePlan) deferredValues(name string, levels []byte) *tensor.Deferred {
	if name != option.PixelValues {
		dtype := p.options.MaskDType
		size := dtype.Size()
		return &tensor.Deferred{Step: size, Fill: func(dst []byte, offset int) { resample.Widen(dst, dtype, levels[offset/size:][:len(dst)/size]) }}
	}
	norm := p.options.Norm()
	pixels := deferredPixels{writer: norm.Writer(), levels: plane{levels, p.Padded, tensor.Uint8, 3}, planes: 1, valueBytes: norm.DType.Size()}
	if norm.Planar {
		pixels.levels.channels, pixels.planes = 1, 3
	}
	for _, s := range p.samples {
		pixels.unpadded = append(pixels.unpadded, slices.Repeat([]geometry.Size{s.geometry.Unpadded()}, s.copies)...)
	}
	return &tensor.Deferred{Step: pixels.levels.stride() * pixels.valueBytes, Fill: pixels.fill}
}

// deferredPixels normalises pixel_values line by line. Padding is 0 after normalising, so no level can stand for it.
type deferredPixels struct {
	writer             *resample.Writer
	levels             plane // The lines of all planes of all rows, one below the other.
	planes, valueBytes int
	unpadded           []geometry.Size // For each row of the tensor.
}

func (d *deferredPixels) fill(dst []byte, offset int) {
	stride, height := d.levels.stride(), d.levels.Height
	for line := offset / d.valueBytes / stride; len(dst) > 0; {
		y, channel, used := line%height, line/height%d.planes, d.unpadded[line/height/d.planes]
		lines, levels := 1, used.Width*d.levels.channels
		switch {
		case y >= used.Height:
			levels = 0
		case levels == stride: // Lines without padding make one run.
			lines = min(used.Height-y, len(dst)/d.valueBytes/stride)
			levels *= lines
		}
		end := lines * stride * d.valueBytes
		d.writer.Values(dst, d.levels.data[line*stride:][:levels], channel)
		clear(dst[levels*d.valueBytes : end])
		dst, line = dst[end:], line+lines
	}
}
