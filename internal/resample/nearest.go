package resample

import "image"

// Outside stands for an input beyond the picture's edge.
const Outside = -1

// Nearest returns the input column for each output column and the input row for each output row,
// by the nearest-neighbour rule of filter's library. Only a letterbox has any that are Outside.
func Nearest(in, out image.Point, filter Filter) (columns, rows []int32) {
	x, y := uprightAxes(in, out, filter)
	return x.nearest(), y.nearest()
}

// nearest returns the input of every output, as the library sees the axis.
func (a axis) nearest() []int32 {
	indexes := make([]int32, a.out)
	step := a.scale()
	sum := float64(step / 2)
	for i := range indexes {
		var index int
		switch {
		case a.filter == OpenCVLetterbox:
			if index = a.warp.Position(i, 0); index < 0 || index >= a.in {
				index = Outside
			}
		case a.filter == OpenCVLinear:
			index = int(float64(i) * a.openCVScale())
		case a.filter.IsTorchvision():
			index = a.torchNearest(i)
		default: // Pillow adds up its steps; multiplying would pick other pixels.
			index = int(sum)
			sum += step
		}
		indexes[i] = int32(min(index, a.in-1))
	}
	return indexes
}

// torchNearest follows the two kernels of PyTorch's nearest-exact mode, which round differently.
func (a axis) torchNearest(i int) int {
	centre := float64(float64(float32(a.in)/float32(a.out)) * (float64(i) + 0.5))
	if a.smallOutput {
		return int(float32(centre))
	}
	return int(float32(centre-0.5) + 0.5)
}
