// Package interpolate resizes planes of float32 as torch's interpolate does, one row at a time.
// It knows nothing of what the values mean. Pixels on their way to a model are resized by package resample.
package interpolate

import "math"

// A Filter says how output i is made: from four neighbouring inputs, starting at first, with these weights.
// The inputs may lie past either edge.
type Filter func(i int) (first int, weights [4]float32)

// Modes makes the filter for each of torch's modes, from the lengths of the input and the output.
var Modes = map[string]func(inputs, outputs int) Filter{
	"nearest":          nearest,
	"bilinear":         mode(centres, linear),
	"bilinear-aligned": mode(corners, linear),
	"bicubic":          mode(centres, Cubic),
	"bicubic-aligned":  mode(corners, Cubic),
}

// Positions are rounded as torch rounds them, since at 500 one step of a float32 moves a probability by up to 0.00003.

func nearest(inputs, outputs int) Filter {
	scale := float32(inputs) / float32(outputs)
	return func(i int) (int, [4]float32) { return int(float32(i) * scale), [4]float32{1} }
}

// centres aligns the pixels' outer edges. torch's x86 builds compute it with one fused multiply and add.
func centres(inputs, outputs int) func(int) float32 {
	scale := float64(float32(inputs) / float32(outputs))
	return func(i int) float32 { return float32(scale*(float64(i)+0.5) - 0.5) }
}

// corners aligns the first and the last pixels.
func corners(inputs, outputs int) func(int) float32 {
	scale := float32(inputs-1) / float32(max(outputs-1, 1))
	return func(i int) float32 { return float32(scale * float32(i)) }
}

func mode(positions func(inputs, outputs int) func(int) float32, weights func(float32) [4]float32) func(int, int) Filter {
	return func(inputs, outputs int) Filter {
		position := positions(inputs, outputs)
		return func(i int) (int, [4]float32) {
			at := float64(position(i))
			whole := math.Floor(at)
			return int(whole) - 1, weights(float32(at - whole))
		}
	}
}

func linear(fraction float32) [4]float32 { return [4]float32{1: 1 - fraction, 2: fraction} }

// Cubic returns the weights of torch and OpenCV for a position that lies a fraction past the second of four inputs.
func Cubic(fraction float32) [4]float32 {
	const a = -0.75
	t, u := float64(fraction), 1-float64(fraction)
	near := func(d float64) float32 { return float32(((a+2)*d-(a+3))*d*d + 1) }
	return [4]float32{float32(a * t * u * u), near(t), near(u), float32(a * u * t * t)}
}

// Axis holds a filter's results for one direction, as windows of four that lie within the plane.
type Axis struct {
	inputs, outputs int
	starts          []int32
	weights         [][4]float32
	tapWeights      [][4][lanes]float32 // Set by Resize.
}

// Outside is the place of an input whose value is 0.
const Outside = -1

// NewAxis applies a filter for each output. place gives the index in the plane, below inputs, of each input that the filter names.
// It must keep neighbours together, and may repeat an edge or mirror the axis.
func NewAxis(inputs, outputs int, filter Filter, place func(int) int) *Axis {
	padded := (outputs + lanes - 1) / lanes * lanes
	axis := &Axis{inputs: inputs, outputs: outputs, starts: make([]int32, padded), weights: make([][4]float32, padded)}
	for i := range outputs {
		first, weights := filter(i)
		if start := place(first); start != Outside && place(first+3) == start+3 { // So it is, away from the edges.
			axis.starts[i], axis.weights[i] = int32(start), weights
			continue
		}
		var places [4]int
		start := max(inputs-4, 0)
		for k, weight := range weights {
			if places[k] = Outside; weight != 0 {
				places[k] = place(first + k)
			}
			if places[k] != Outside {
				start = min(start, places[k])
			}
		}
		axis.starts[i] = int32(start)
		for k, at := range places {
			if at != Outside {
				axis.weights[i][at-start] += weights[k]
			}
		}
	}
	return axis
}

// Rows returns row y of a plane, as made by NewRow. It is valid until the next call.
type Rows func(y int) []float32

// Resize returns the rows of a resized plane. Read from the top down, it computes each row of the source once.
func Resize(source Rows, columns, rows *Axis) Rows {
	if columns.tapWeights == nil {
		columns.tapWeights = tapWeights(columns)
	}
	var widened [4][]float32 // Source row y is at y%4.
	for k := range widened {
		widened[k] = NewRow(columns.outputs)
	}
	held, blended := [4]int{-1, -1, -1, -1}, NewRow(columns.outputs)
	return func(y int) []float32 {
		start, weights := int(rows.starts[y]), rows.weights[y]
		var window [4][]float32
		for k, weight := range weights {
			slot := (start + k) % 4
			if window[k] = widened[slot]; weight != 0 && held[slot] != start+k {
				horizontal(widened[slot], source(start+k), columns)
				held[slot] = start + k
			}
		}
		vertical(blended, window, weights)
		return blended
	}
}

// Memory returns the bytes that Resize and its two axes take.
func Memory(width, height int) int { return (width+2*lanes)*(36+5*4) + (height+lanes)*20 }
