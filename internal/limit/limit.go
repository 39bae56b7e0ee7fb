// Package limit bounds what one request may ask for. It knows counts and sizes, and nothing of their contents.
package limit

import (
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
)

// Limits bounds what one request may ask for. A refusal names the server's flag for the limit.
type Limits struct {
	ImagePixels     int64 // In one image, mask or label.
	ImageSide       int
	JPEGScans       int
	RequestPixels   int64 // In all images, masks and labels.
	OutputSide      int   // Padding included; not applied at size=none.
	ExpressionChars int
	Expressions     int
	Samples         int
	Masks           int   // In one sample.
	Boxes           int   // In one sample.
	Memory          int64 // Bytes of tensors and scratch space.
}

// Default returns the server's default limits.
func Default() Limits {
	return Limits{
		ImagePixels:     250_000_000,
		ImageSide:       65_535,
		JPEGScans:       100,
		RequestPixels:   1_000_000_000,
		OutputSide:      8192,
		ExpressionChars: 10_000,
		Expressions:     1024,
		Samples:         64,
		Masks:           256,
		Boxes:           10_000,
		Memory:          2 << 30,
	}
}

// CheckSamples refuses a count of samples that is over the limit.
func (l *Limits) CheckSamples(n int) error {
	return atMost(n, l.Samples, "samples in a request", "--max-samples")
}

// CheckExpressions refuses a request's count of expressions that is over the limit.
func (l *Limits) CheckExpressions(n int) error {
	return atMost(n, l.Expressions, "expressions in a request", "--max-expressions")
}

// CheckExpressionChars refuses an expression's length that is over the limit.
func (l *Limits) CheckExpressionChars(n int) error {
	return atMost(n, l.ExpressionChars, "characters in an expression", "--max-expression-chars")
}

// CheckMasks refuses a sample's count of masks that is over the limit.
func (l *Limits) CheckMasks(n int) error {
	return atMost(n, l.Masks, "masks in a sample", "--max-masks")
}

// CheckBoxes refuses a sample's count of boxes that is over the limit.
func (l *Limits) CheckBoxes(n int) error {
	return atMost(n, l.Boxes, "boxes in a sample", "--max-boxes")
}

// CheckMemory refuses a request that could not run even on an idle server.
func (l *Limits) CheckMemory(bytes int64) error {
	if bytes <= l.Memory {
		return nil
	}
	return fault.New(fault.TooLarge,
		"the request needs %s of working memory, over the limit of %s (--max-memory). Send less, or ask for smaller tensors",
		fault.Size(bytes), fault.Size(l.Memory))
}

func atMost(n, limit int, what, flag string) error {
	if n <= limit {
		return nil
	}
	return fault.New(fault.TooLarge, "the limit is %d %s (%s). Send fewer", limit, what, flag)
}

// CheckImage refuses an image, mask or label that is too large.
func (l *Limits) CheckImage(s geometry.Size) error {
	if max(s.Width, s.Height) > l.ImageSide {
		return fault.New(fault.TooLarge, "the image is %v pixels, and the limit is %d pixels a side (--max-image-side). Send a smaller one",
			s, l.ImageSide)
	}
	if int64(s.Width)*int64(s.Height) > l.ImagePixels {
		return fault.New(fault.TooLarge, "the image is %v pixels, and the limit is %g megapixels (--max-image-megapixels). Send a smaller one",
			s, float64(l.ImagePixels)/1e6)
	}
	return nil
}

// CheckRequestPixels refuses a request whose files together are too large.
func (l *Limits) CheckRequestPixels(pixels int64) error {
	if pixels <= l.RequestPixels {
		return nil
	}
	return fault.New(fault.TooLarge,
		"the images, masks and labels together are over the limit of %g megapixels (--max-request-megapixels). Send fewer at a time",
		float64(l.RequestPixels)/1e6)
}

// CheckOutput refuses a size that the option named field would give, if it is too large.
func (l *Limits) CheckOutput(field string, s geometry.Size) error {
	if max(s.Width, s.Height) <= l.OutputSide {
		return nil
	}
	return fault.At(field, fault.TooLarge, "the output would be %v pixels, and the limit is %d a side (--max-output-side). Ask for less",
		s, l.OutputSide)
}
