package preprocess

import (
	"image"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// plane is a two-dimensional part of a tensor.
type plane struct {
	data []byte
	geometry.Size
	dtype    tensor.DType
	channels int
}

func (p plane) pixelBytes() int { return p.channels * p.dtype.Size() }

func (p plane) stride() int { return p.Width * p.pixelBytes() }

// span returns the pixels of row y from one column to before another.
func (p plane) span(y, from, to int) []byte {
	size := p.pixelBytes()
	return p.data[(y*p.Width+from)*size : (y*p.Width+to)*size]
}

func (p plane) fill(area image.Rectangle, value uint8) {
	if area.Empty() {
		return
	}
	first := p.span(area.Min.Y, area.Min.X, area.Max.X)
	fill(first, p.dtype, value)
	for y := area.Min.Y + 1; y < area.Max.Y; y++ {
		copy(p.span(y, area.Min.X, area.Max.X), first)
	}
}

// fillAround sets everything outside an area.
func (p plane) fillAround(area image.Rectangle, value uint8) {
	for _, margin := range margins(p.Rect(), area) {
		p.fill(margin, value)
	}
}

// margins returns the parts of outer above, beside and below inner. Some may be empty.
func margins(outer, inner image.Rectangle) [4]image.Rectangle {
	return [4]image.Rectangle{
		image.Rect(outer.Min.X, outer.Min.Y, outer.Max.X, inner.Min.Y),
		image.Rect(outer.Min.X, inner.Min.Y, inner.Min.X, inner.Max.Y),
		image.Rect(inner.Max.X, inner.Min.Y, outer.Max.X, inner.Max.Y),
		image.Rect(outer.Min.X, inner.Max.Y, outer.Max.X, outer.Max.Y),
	}
}

// fill sets every element of data. A value other than 0 needs one of the mask types.
func fill(data []byte, dtype tensor.DType, value uint8) {
	if value == 0 || len(data) == 0 {
		clear(data)
		return
	}
	resample.Widen(data, dtype, []uint8{value})
	for n := dtype.Size(); n < len(data); n *= 2 {
		copy(data[n:], data[:n])
	}
}

func convert[To, From tensor.Element](to []To, from []From) {
	to = to[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
}
