package preprocess

import (
	"math"

	"github.com/refprep/refprep/internal/fault"
)

// cover returns the smallest size that holds both.
func (s size) cover(other size) size {
	return size{max(s.width, other.width), max(s.height, other.height)}
}

func (s size) shape() [3]int { return [3]int{s.height, s.width, 3} }

// scale returns an upright image's size after resizing, and the factors for a box's corners.
func (o *Options) scale(from size) (size, [4]float32) {
	if o.size == (size{}) {
		return from, [4]float32{1, 1, 1, 1}
	}
	width, height := float64(from.width), float64(from.height)
	toWidth, toHeight := float64(o.size.width), float64(o.size.height)
	if !o.keepRatio {
		x, y := float32(toWidth/width), float32(toHeight/height)
		return o.size, [4]float32{x, y, x, y}
	}
	factor := min(max(toWidth, toHeight)/max(width, height), min(toWidth, toHeight)/min(width, height))
	// The conversion keeps arm64 from fusing the multiply with the add.
	side := func(n float64) int { return max(1, int(float64(n*factor)+0.5)) }
	f := float32(factor)
	return size{side(width), side(height)}, [4]float32{f, f, f, f}
}

func (o *Options) pad(s size) size {
	roundUp := func(n int) int { return (n + o.padMultiple - 1) / o.padMultiple * o.padMultiple }
	return size{roundUp(s.width), roundUp(s.height)}
}

// moveBoxes scales, flips and clips boxes in float32, as mmdetection's BboxTransform does.
func (o *Options) moveBoxes(given []Box, factors [4]float32, to size) ([]Box, error) {
	if o.maxBoxes > 0 && len(given) > o.maxBoxes {
		return nil, fault.New(fault.BadBoxes, "there are %d boxes, and max_boxes is %d. Send fewer, or raise it", len(given), o.maxBoxes)
	}
	bounds := [2]float32{float32(to.width), float32(to.height)}
	moved := make([]Box, len(given))
	for k, box := range given {
		if box[2] < box[0] || box[3] < box[1] {
			return nil, fault.New(fault.BadBoxes,
				"box %d, %v, ends before it starts. Send corners, x1,y1,x2,y2; this is probably x,y,w,h", k, box)
		}
		for i, value := range box {
			if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
				return nil, fault.New(fault.BadBoxes, "box %d has a number that is not a finite float32. Send pixels of the upright image", k)
			}
			box[i] = float32(value * factors[i])
		}
		if o.flip {
			box[0], box[2] = bounds[0]-box[2]-1, bounds[0]-box[0]-1
		}
		for i, value := range box {
			moved[k][i] = min(max(value, 0), bounds[i%2])
		}
	}
	return moved, nil
}
