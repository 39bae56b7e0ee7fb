package geometry

// A Rule chooses the size that a picture is resized to, and the factors for a box's x and y.
// Libraries round differently, so each has a rule of its own.
type Rule func(from, limits Size) (to Size, scale [2]float64)

// Stretch resizes to exactly the limits, whatever the picture's shape.
func Stretch(from, to Size) (Size, [2]float64) {
	return to, [2]float64{float64(to.Width) / float64(from.Width), float64(to.Height) / float64(from.Height)}
}

// MMDetection scales both sides alike, so that the long and the short side fit those of the limits.
func MMDetection(from, limits Size) (Size, [2]float64) {
	factor := min(float64(limits.long())/float64(from.long()), float64(limits.short())/float64(from.short()))
	// The conversion keeps arm64 from fusing the multiply with the add.
	side := func(n int) int { return max(1, int(float64(float64(n)*factor)+0.5)) }
	return Size{side(from.Width), side(from.Height)}, [2]float64{factor, factor}
}

func (s Size) long() int { return max(s.Width, s.Height) }

func (s Size) short() int { return min(s.Width, s.Height) }
