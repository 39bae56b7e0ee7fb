package geometry

import "math"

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
	side := func(n int) int { return max(1, roundScaled(float64(n), factor)) }
	return Size{side(from.Width), side(from.Height)}, [2]float64{factor, factor}
}

// The rules below are those of transformers, operation for operation. They can leave a narrow picture no pixels.

// DETR brings the short side to that of the limits, or lower if the long side would pass theirs. The long side is rounded down.
func DETR(from, limits Size) (Size, [2]float64) {
	long, short, wanted := float64(from.long()), float64(from.short()), float64(limits.short())
	if long/short*wanted > float64(limits.long()) {
		wanted = float64(limits.long()) * short / long
	}
	newShort := int(math.RoundToEven(wanted))
	if newShort == from.short() {
		return Stretch(from, from)
	}
	return from.stretchSides(int(wanted*long/short), newShort)
}

// ShortestEdge brings the short side to that of the limits, however long the other becomes. CLIP then crops it.
func ShortestEdge(from, limits Size) (Size, [2]float64) {
	return from.stretchSides(int(float64(limits.short())*float64(from.long())/float64(from.short())), limits.short())
}

// LongestEdge brings the long side to that of the limits, as SAM does.
func LongestEdge(from, limits Size) (Size, [2]float64) {
	factor := float64(limits.long()) / float64(from.long())
	return from.stretchSides(roundScaled(float64(from.long()), factor), roundScaled(float64(from.short()), factor))
}

// Within fits the width to the limits' width and the height to their height, and rounds down.
func Within(from, limits Size) (Size, [2]float64) {
	factor := min(float64(limits.Width)/float64(from.Width), float64(limits.Height)/float64(from.Height))
	return Stretch(from, Size{int(float64(from.Width) * factor), int(float64(from.Height) * factor)})
}

// ViLT brings the short side to that of the limits, and then both down if the long side passes theirs.
func ViLT(from, limits Size) (Size, [2]float64) {
	short := float64(limits.short())
	long := float64(from.long()) * (short / float64(from.short()))
	factor := min(1, float64(limits.long())/long)
	return from.stretchSides(roundScaled(long, factor), roundScaled(short, factor))
}

// InMultiplesOf returns the rule with each side rounded down to a multiple of n.
func (r Rule) InMultiplesOf(n int) Rule {
	if n == 1 {
		return r
	}
	return func(from, limits Size) (Size, [2]float64) {
		to, _ := r(from, limits)
		return Stretch(from, Size{to.Width / n * n, to.Height / n * n})
	}
}

// roundScaled converts its product, to keep arm64 from fusing the multiply with the add.
func roundScaled(side, factor float64) int { return int(float64(side*factor) + 0.5) }

// stretchSides gives a picture a new long and short side. A square's long side is its width.
func (s Size) stretchSides(long, short int) (Size, [2]float64) {
	if s.Width < s.Height {
		return Stretch(s, Size{short, long})
	}
	return Stretch(s, Size{long, short})
}

func (s Size) long() int { return max(s.Width, s.Height) }

func (s Size) short() int { return min(s.Width, s.Height) }
