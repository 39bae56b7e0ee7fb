package resample

import "image"

// An axis is one stored direction of a resize. It is also the key under which its weights are cached.
type axis struct {
	in, out  int
	from, to int // The outputs that a crop keeps.
	filter   Filter
	// horizontal is set if the axis runs along the rows of the upright picture.
	horizontal bool
	// mirrored is set where the library would see the axis reversed. Weights are not quite symmetric.
	mirrored bool

	warp        Warp // For OpenCVLetterbox.
	smallOutput bool // For torchvision, which then picks the nearest pixel with another kernel.
}

// uprightAxes returns the axes as the library sees them.
func uprightAxes(in, out image.Point, filter Filter) (x, y axis) {
	x = axis{in: in.X, out: out.X, to: out.X, filter: filter, horizontal: true}
	y = axis{in: in.Y, out: out.Y, to: out.Y, filter: filter}
	if filter == OpenCVLetterbox {
		toBox, _ := Letterbox(in, out)
		warps := toBox.Warps()
		x.warp, y.warp = warps[0], warps[1]
	}
	if filter.IsTorchvision() && out.X+out.Y <= 128 {
		x.smallOutput, y.smallOutput = true, true
	}
	return x, y
}

func (j Job) uprightSize() image.Point {
	if orientationOf(j.Orientation).transposed {
		return image.Pt(j.Height, j.Width)
	}
	return image.Pt(j.Width, j.Height)
}

// storedAxes returns the axis along the stored rows, and the one down the stored columns.
func (j Job) storedAxes(o orientation) (x, y axis) {
	x, y = uprightAxes(j.uprightSize(), image.Pt(j.OutWidth, j.OutHeight), j.Filter)
	if !j.Crop.Empty() {
		x.from, x.to, y.from, y.to = j.Crop.Min.X, j.Crop.Max.X, j.Crop.Min.Y, j.Crop.Max.Y
	}
	if o.transposed {
		x, y = y, x
	}
	if o.mirrorX {
		x = x.mirror()
	}
	if o.mirrorY {
		y = y.mirror()
	}
	return x, y
}

func (a axis) mirror() axis {
	a.mirrored, a.from, a.to = true, a.out-a.to, a.out-a.from
	return a
}

func (a axis) kept() int { return a.to - a.from }

// seen returns the library's number for kept output i.
func (a axis) seen(i int) int {
	if a.mirrored {
		return a.out - 1 - (a.from + i)
	}
	return a.from + i
}

func (a axis) scale() float64 { return float64(a.in) / float64(a.out) }

// openCVScale is not always equal to a.scale().
func (a axis) openCVScale() float64 { return 1 / (float64(a.out) / float64(a.in)) }
