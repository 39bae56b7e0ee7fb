package png

//go:generate go run -C ../../asmgen ./png -out ../decode/png/kernels_amd64.s -stubs ../decode/png/kernels_amd64.go -pkg png

// The filters that a row may have.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// unfilter sets dst to src with its filter undone. Pixels are step bytes apart. No two rows may overlap.
func unfilter(filter byte, dst, src, above []byte, step int) {
	if filter == filterNone {
		copy(dst, src)
		return
	}
	unfilterGo(filter, dst, src, above, step, unfilterVector(filter, dst, src, above, step))
}

// unfilterGo does the bytes of dst from start on. It defines what the kernels must give.
func unfilterGo(filter byte, dst, src, above []byte, step, start int) {
	src, above = src[:len(dst)], above[:len(dst)]
	if filter == filterUp {
		for i := start; i < len(dst); i++ {
			dst[i] = src[i] + above[i]
		}
		return
	}
	// Each byte of a pixel has its own chain of predictions, which can then stay in registers.
	for first := start; first < start+step; first++ {
		var left, corner int
		if first >= step && first < len(dst) {
			left, corner = int(dst[first-step]), int(above[first-step])
		}
		switch filter {
		case filterSub:
			for i := first; i < len(dst); i += step {
				left += int(src[i])
				dst[i] = byte(left)
			}
		case filterAverage:
			for i := first; i < len(dst); i += step {
				dst[i] = src[i] + byte((left+int(above[i]))>>1)
				left = int(dst[i])
			}
		case filterPaeth:
			for i := first; i < len(dst); i += step {
				v := src[i] + byte(paeth(left, int(above[i]), corner))
				dst[i], left, corner = v, int(v), int(above[i])
			}
		}
	}
}

// paeth returns the neighbour nearest to left + above - corner, in a form with few dependent steps.
func paeth(left, above, corner int) int {
	low, high, pivot := min(left, above), max(left, above), 3*corner-above-left
	nearest := low
	if high > pivot {
		nearest = corner
	}
	if pivot <= low {
		nearest = high
	}
	return nearest
}
