package preprocess

import (
	"github.com/refprep/refprep/internal/collate"
	"github.com/refprep/refprep/internal/fault"
)

// File is a file's contents. Its bytes decide its format; Name is only repeated in Meta.
type File struct {
	Name string
	Data []byte
}

// Box is x1, y1, x2, y2 in pixels of the upright image, or x, y, width, height if the option box_format says so.
type Box [4]float32

// Sample is one image and what refers to it. Only Image is required.
type Sample struct {
	Image       *File
	Expressions []string
	// Masks are images, or the JSON of COCO segmentations.
	Masks []File
	Label *File
	// Boxes that are empty but not nil give a boxes tensor without rows.
	Boxes []Box
}

// Sequence is one sample of a collation. Features holds its steps one after another, Width values each, and Tokens its ids.
type Sequence = collate.Sequence

// Request is what every entry to the image pipeline builds.
type Request struct {
	Samples []Sample
	Options *Options
	// Batch numbers the fields in errors (image.2), reports every sample at fault, and offers sample_index.
	Batch bool
	// ForModel leaves sample_index out unless the outputs option names it, since a model takes no extra inputs.
	ForModel bool
}

// field returns the name of a sample's field, for an error or a warning.
func (r *Request) field(name string, sample int) string {
	if r.Batch {
		return fault.Numbered(name, sample)
	}
	return name
}
