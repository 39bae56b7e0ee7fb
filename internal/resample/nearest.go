package resample

// Nearest returns the input index for each of out outputs, by the nearest-neighbour rule of filter's library.
func Nearest(in, out int, filter Filter) []int32 {
	a := axis{in: in, out: out}
	indexes := make([]int32, out)
	if filter == OpenCVLinear {
		step := a.openCVScale()
		for i := range indexes {
			indexes[i] = int32(min(int(float64(i)*step), in-1))
		}
		return indexes
	}
	// Pillow adds up its steps; multiplying would pick other pixels.
	step := a.scale()
	position := float64(step / 2)
	for i := range indexes {
		indexes[i] = int32(min(int(position), in-1))
		position += step
	}
	return indexes
}
