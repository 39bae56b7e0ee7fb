package resample

import (
	"image"
	"math"
)

// LetterboxBorder is the colour around a letterboxed picture: CLIP's mean.
var LetterboxBorder = [channels]byte{123, 117, 104}

// Affine is a matrix as OpenCV holds it. It takes (x, y) to (m[0][0]*x + m[0][1]*y + m[0][2], m[1][0]*x + m[1][1]*y + m[1][2]).
type Affine [2][3]float64

// Letterbox returns CRIS's matrices, which fit a photo in the middle of a box and take it back out.
// Each is what cv2.getAffineTransform makes of three corners in float32, so one is not quite the other's inverse.
func Letterbox(photo, box image.Point) (toBox, toPhoto Affine) {
	w, h := float64(photo.X), float64(photo.Y)
	scale := min(float64(box.Y)/h, float64(box.X)/w)
	width, height := float64(w*scale), float64(h*scale)
	left, top := float64((float64(box.X)-width)/2), float64((float64(box.Y)-height)/2)
	inPhoto, inBox := corners(0, 0, w, h), corners(left, top, width+left, height+top)
	return affineBetween(inPhoto, inBox), affineBetween(inBox, inPhoto)
}

func corners(left, top, right, bottom float64) [3][2]float32 {
	return [3][2]float32{{float32(left), float32(top)}, {float32(right), float32(top)}, {float32(left), float32(bottom)}}
}

// affineBetween is cv2.getAffineTransform: Gaussian elimination of six equations, rounding as it does.
// Like OpenCV, it returns zeros if the points lie on a line.
func affineBetween(from, to [3][2]float32) Affine {
	const n, singular = 6, 100 * 0x1p-52
	var rows [n][n + 1]float64
	for i := range rows {
		point, coordinate := i/2, i%2
		copy(rows[i][3*coordinate:], []float64{float64(from[point][0]), float64(from[point][1]), 1})
		rows[i][n] = float64(to[point][coordinate])
	}
	for i := range n {
		pivot := i
		for j := i + 1; j < n; j++ {
			if math.Abs(rows[j][i]) > math.Abs(rows[pivot][i]) {
				pivot = j
			}
		}
		if math.Abs(rows[pivot][i]) < singular {
			return Affine{}
		}
		rows[i], rows[pivot] = rows[pivot], rows[i]
		for j := i + 1; j < n; j++ {
			factor := rows[j][i] * (-1 / rows[i][i])
			for k := i + 1; k <= n; k++ {
				rows[j][k] += float64(factor * rows[i][k])
			}
		}
	}
	var solution [n]float64
	for i := n - 1; i >= 0; i-- {
		rest := rows[i][n]
		for k := i + 1; k < n; k++ {
			rest -= float64(rows[i][k] * solution[k])
		}
		solution[i] = rest / rows[i][i]
	}
	return Affine{[3]float64(solution[:3]), [3]float64(solution[3:])}
}

// Inverse returns the matrix that cv2.warpAffine, given m, applies to each output pixel to find its place in the input.
func (m Affine) Inverse() Affine {
	d := float64(m[0][0]*m[1][1]) - float64(m[0][1]*m[1][0])
	if d != 0 {
		d = 1 / d
	}
	inverse := Affine{{m[1][1] * d, m[0][1] * -d}, {m[1][0] * -d, m[0][0] * d}}
	for i, row := range inverse {
		inverse[i][2] = float64(-row[0]*m[0][2]) - float64(row[1]*m[1][2])
	}
	return inverse
}

// warpBits is the precision of cv2.warpAffine's positions.
const warpBits = 10

// A Warp takes the outputs of one axis to positions in the input.
type Warp struct {
	step, origin float64
	horizontal   bool
}

// Warps returns how cv2.warpAffine, given one of Letterbox's matrices, finds the input of each column and of each row.
func (m Affine) Warps() [2]Warp {
	m = m.Inverse()
	return [2]Warp{{m[0][0], m[0][2], true}, {m[1][1], m[1][2], false}}
}

// Position returns the place of output i, in units of 2^-bits pixels: 5 bits for interpolating, and 0 for the nearest pixel.
// OpenCV rounds its two terms apart along a row, and together down a column.
func (w Warp) Position(i, bits int) int {
	fixed := func(v float64) int { return int(math.RoundToEven(v * (1 << warpBits))) }
	offset := float64(w.step * float64(i))
	position := fixed(offset + w.origin)
	if w.horizontal {
		position = fixed(offset) + fixed(w.origin)
	}
	return (position + 1<<(warpBits-bits-1)) >> (warpBits - bits)
}
