package geometry

import "slices"

// Box is x1, y1, x2, y2.
type Box = [4]float32

// Scale returns the factors by which MoveBox multiplies x and y.
func (g Geometry) Scale() (x, y float64) {
	x, y = 1, 1
	for _, step := range g.Steps {
		x, y = x*step.Scale[0], y*step.Scale[1]
	}
	return x, y
}

// MoveBox takes a box on the upright photo to the model's input, and clips it to the photo there.
// It works in float32, and mirrors x to W - x - 1, as mmdetection's BboxTransform does.
func (g Geometry) MoveBox(box Box) Box {
	for _, step := range g.Steps {
		if step.Kind == Flip {
			width := float32(step.To.Width)
			box[0], box[2] = width-box[2]-1, width-box[0]-1
			continue
		}
		for i, value := range box {
			box[i] = float32(value * float32(step.Scale[i%2]))
			if offset := step.Offset[i%2]; offset != 0 { // Adding 0 would turn -0 into 0.
				box[i] += float32(offset)
			}
		}
	}
	photo := g.Photo()
	low, high := [2]int{photo.Min.X, photo.Min.Y}, [2]int{photo.Max.X, photo.Max.Y}
	for i, value := range box {
		box[i] = min(max(value, float32(low[i%2])), float32(high[i%2]))
	}
	return box
}

// RestoreBox takes a box on the model's input back to the upright photo, without clipping it.
// Its coordinates are those of pixels' edges, so the whole resized picture is exactly the whole photo.
func (g Geometry) RestoreBox(box [4]float64) [4]float64 {
	for _, step := range slices.Backward(g.Steps) {
		scale := step.Scale
		switch step.Kind {
		case Flip:
			width := float64(step.To.Width)
			box[0], box[2] = width-box[2], width-box[0]
		case Resize: // A rule's own factor may be the one before the sides were rounded.
			_, scale = Stretch(step.From, step.To)
		}
		for i, value := range box {
			box[i] = (value - step.Offset[i%2]) / scale[i%2]
		}
	}
	return box
}

// Outside stands for a column or row that shows nothing of the photo.
const Outside = -1

// Sources returns the upright photo's column for each column of the unpadded input, and likewise its rows.
// nearest gives them for a Resize or Letterbox step, since each library picks other pixels.
func (g Geometry) Sources(nearest func(Step) (columns, rows []int32)) (columns, rows []int32) {
	for _, step := range g.Steps {
		switch step.Kind {
		case Orient:
			columns, rows = count(step.To.Width), count(step.To.Height)
		case Resize, Letterbox:
			columns, rows = nearest(step)
		case Crop:
			columns, rows = window(columns, step.shift().X, step.To.Width), window(rows, step.shift().Y, step.To.Height)
		case Flip:
			slices.Reverse(columns)
		}
	}
	return columns, rows
}

func count(n int) []int32 {
	indexes := make([]int32, n)
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}

func window(indexes []int32, shift, length int) []int32 {
	kept := slices.Repeat([]int32{Outside}, length)
	copy(kept[max(shift, 0):], indexes[max(-shift, 0):])
	return kept
}
