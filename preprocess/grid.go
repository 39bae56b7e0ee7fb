package preprocess

import "github.com/refprep/refprep/tensor"

// grid is a two-dimensional part of a tensor. An image fills its top left corner, and the rest is padding.
type grid struct {
	data []byte
	size
	dtype    tensor.DType
	channels int
}

func (g grid) pixelBytes() int { return g.channels * g.dtype.Size() }

func (g grid) stride() int { return g.width * g.pixelBytes() }

// line returns the first pixels of line y.
func (g grid) line(y, pixels int) []byte {
	return g.data[y*g.stride():][:pixels*g.pixelBytes()]
}

// padAround sets everything to the right of and below the used corner.
func (g grid) padAround(used size, value uint8) {
	if used.width < g.width {
		for y := range used.height {
			fill(g.line(y, g.width)[used.width*g.pixelBytes():], g.dtype, value)
		}
	}
	fill(g.data[used.height*g.stride():], g.dtype, value)
}

// fill sets every element of data. A value other than 0 needs one of the mask types.
func fill(data []byte, dtype tensor.DType, value uint8) {
	if value == 0 || len(data) == 0 {
		clear(data)
		return
	}
	widen(data, dtype, []uint8{value})
	for n := dtype.Size(); n < len(data); n *= 2 {
		copy(data[n:], data[:n])
	}
}

// widen writes values at the start of data, as one of the mask types.
func widen(data []byte, dtype tensor.DType, values []uint8) {
	switch dtype {
	case tensor.Int64:
		convert(tensor.View[int64](data), values)
	case tensor.Float32:
		convert(tensor.View[float32](data), values)
	default:
		copy(data, values)
	}
}

func convert[To, From tensor.Element](to []To, from []From) {
	to = to[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
}
