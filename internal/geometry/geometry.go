// Package geometry describes how a photo becomes a model's input, as a short list of steps.
// Pixels, masks, boxes and meta all follow that list, and a model's outputs follow it backwards.
// It holds no pixels, and knows nothing of options.
package geometry

import (
	"fmt"
	"image"
	"math"
)

// Size is a width and a height in pixels.
type Size struct{ Width, Height int }

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// Cover returns the smallest size that holds both.
func (s Size) Cover(other Size) Size {
	return Size{max(s.Width, other.Width), max(s.Height, other.Height)}
}

// Rect returns the rectangle of this size at the origin.
func (s Size) Rect() image.Rectangle { return image.Rect(0, 0, s.Width, s.Height) }

// Kind names what a step does. Steps are taken in the order of these constants.
type Kind int

// The kinds of step.
const (
	Orient    Kind = iota // Turns the stored image upright.
	Resize                // Stretches it over a new size.
	Letterbox             // Scales it to fit a size, centred on a border.
	Crop                  // Keeps a window, which may reach past the picture.
	Flip                  // Mirrors it left to right.
	Pad                   // Extends its bottom and right.
)

// Step is one change of a picture's frame.
type Step struct {
	Kind     Kind
	From, To Size
	// Except in Orient and Flip, a box's coordinate moves to value*Scale + Offset. Both are x, then y.
	Scale, Offset [2]float64
}

// Geometry is the way from one stored image to the model's input. Each method that adds a step returns a new value.
type Geometry struct {
	Stored Size
	// Orientation is the EXIF value that the Orient step applies, or 1.
	Orientation int
	Steps       []Step
}

// New starts from a stored image, and turns it by an EXIF orientation of 1 to 8.
func New(stored Size, orientation int) Geometry {
	upright := stored
	if orientation >= 5 {
		upright = Size{stored.Height, stored.Width}
	}
	return Geometry{Stored: stored, Orientation: orientation}.then(Orient, upright, unscaled, [2]float64{})
}

var unscaled = [2]float64{1, 1}

func (g Geometry) then(kind Kind, to Size, scale, offset [2]float64) Geometry {
	n := len(g.Steps)
	g.Steps = append(g.Steps[:n:n], Step{kind, g.After(kind), to, scale, offset})
	return g
}

// Resize adds a resize to the size that a rule chooses for the given limits.
func (g Geometry) Resize(rule Rule, limits Size) Geometry {
	to, scale := rule(g.After(Resize), limits)
	return g.then(Resize, to, scale, [2]float64{})
}

// Letterbox adds a scaling that fits the picture into a size, unrounded, and centres it there.
func (g Geometry) Letterbox(to Size) Geometry {
	from := g.After(Letterbox)
	scale := min(float64(to.Width)/float64(from.Width), float64(to.Height)/float64(from.Height))
	margin := func(to, from int) float64 { return (float64(to) - float64(float64(from)*scale)) / 2 }
	return g.then(Letterbox, to, [2]float64{scale, scale}, [2]float64{margin(to.Width, from.Width), margin(to.Height, from.Height)})
}

// CenterCrop adds a centred crop. round places it where a margin is odd: libraries differ once the crop is larger than the picture.
func (g Geometry) CenterCrop(to Size, round func(float64) float64) Geometry {
	from := g.After(Crop)
	offset := func(from, to int) float64 { return 0 - round(float64(from-to)/2) }
	return g.then(Crop, to, unscaled, [2]float64{offset(from.Width, to.Width), offset(from.Height, to.Height)})
}

// Flip adds a mirroring.
func (g Geometry) Flip() Geometry { return g.then(Flip, g.After(Flip), unscaled, [2]float64{}) }

// Pad adds padding up to at least a size, and from there up to a multiple.
func (g Geometry) Pad(least Size, multiple int) Geometry {
	to := g.After(Pad).Cover(least)
	roundUp := func(n int) int { return (n + multiple - 1) / multiple * multiple }
	return g.then(Pad, Size{roundUp(to.Width), roundUp(to.Height)}, unscaled, [2]float64{})
}

// SplitUpright returns the Orient step alone, and the way on from the upright image.
func (g Geometry) SplitUpright() (orient, rest Geometry) {
	rest = New(g.Upright(), 1)
	rest.Steps = append(rest.Steps, g.Steps[1:]...)
	return New(g.Stored, g.Orientation), rest
}

// Step returns the step of a kind, if there is one.
func (g Geometry) Step(kind Kind) (Step, bool) {
	for _, step := range g.Steps {
		if step.Kind == kind {
			return step, true
		}
	}
	return Step{}, false
}

// Has reports whether there is a step of a kind.
func (g Geometry) Has(kind Kind) bool {
	_, ok := g.Step(kind)
	return ok
}

// After returns the picture's size once the steps up to that kind are taken.
func (g Geometry) After(kind Kind) Size {
	size := g.Stored
	for _, step := range g.Steps {
		if step.Kind <= kind {
			size = step.To
		}
	}
	return size
}

// Upright returns the size of the photo as people see it, to which masks and boxes refer.
func (g Geometry) Upright() Size { return g.After(Orient) }

// Resized returns the size after resizing or letterboxing, before any crop.
func (g Geometry) Resized() Size { return g.After(Letterbox) }

// Unpadded returns the size of the model's input without its padding.
func (g Geometry) Unpadded() Size { return g.After(Flip) }

// Padded returns the size of the model's input, before a batch pads it further.
func (g Geometry) Padded() Size { return g.After(Pad) }

// Kept returns the part of the resized picture that the crop keeps.
func (g Geometry) Kept() image.Rectangle {
	whole := g.Resized().Rect()
	if crop, ok := g.Step(Crop); ok {
		return whole.Intersect(crop.To.Rect().Sub(crop.shift()))
	}
	return whole
}

// Placed returns where the Kept pixels lie in the model's input.
func (g Geometry) Placed() image.Rectangle { return g.place(g.Resized().Rect()) }

// Photo returns the pixels of the model's input that show the photo: Placed, less a letterbox's border.
func (g Geometry) Photo() image.Rectangle {
	picture := g.Resized().Rect()
	if box, ok := g.Step(Letterbox); ok {
		// The tolerance keeps a whole margin whole, although it was computed in floating point.
		border := image.Pt(int(math.Floor(box.Offset[0]+1e-6)), int(math.Floor(box.Offset[1]+1e-6)))
		picture = image.Rectangle{Min: border, Max: picture.Max.Sub(border)}
	}
	return g.place(picture)
}

// place takes a part of the resized picture through the remaining steps.
func (g Geometry) place(part image.Rectangle) image.Rectangle {
	for _, step := range g.Steps {
		switch step.Kind {
		case Crop:
			part = part.Add(step.shift()).Intersect(step.To.Rect())
		case Flip:
			part.Min.X, part.Max.X = step.To.Width-part.Max.X, step.To.Width-part.Min.X
		}
	}
	return part
}

// shift is a crop's Offset, which is whole.
func (s Step) shift() image.Point { return image.Pt(int(s.Offset[0]), int(s.Offset[1])) }
