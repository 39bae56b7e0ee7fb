package preprocess

import (
	"errors"
	"fmt"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
)

// samplePlan is one sample with its headers read and its sizes known.
type samplePlan struct {
	options  *Options
	index    int
	filename string
	image    *decode.Image
	masks    []*decode.Image
	label    *decode.Image
	boxes    []Box // Already moved.

	orientation              int
	upright, resized, padded size
	factors                  [4]float32
	// The sample fills this many rows of each tensor, from row on.
	row, copies int
}

func (p *imagePlan) planSample(i int, sample Sample) (_ *samplePlan, err error) {
	s := &samplePlan{options: p.options, index: i, filename: sample.Image.Name}
	if s.image, err = p.open(sample.Image); err != nil {
		return nil, fault.In(p.field("image", i), err)
	}
	if err := s.measure(p.limits); err != nil {
		return nil, err
	}
	s.masks = make([]*decode.Image, len(sample.Masks))
	for k := range sample.Masks {
		if s.masks[k], err = p.openPlane(s, &sample.Masks[k], fault.BadMask); err != nil {
			return nil, p.inMask(s, k, err)
		}
	}
	if sample.Label != nil {
		if s.label, err = p.openPlane(s, sample.Label, fault.BadLabel); err != nil {
			return nil, fault.In(p.field("label", i), err)
		}
	}
	s.boxes, err = p.options.moveBoxes(sample.Boxes, s.factors, s.resized)
	return s, fault.In(p.field("boxes", i), err)
}

func (s *samplePlan) measure(limits *Limits) error {
	o := s.options
	s.orientation, s.upright = 1, size{s.image.Width, s.image.Height}
	if o.autoOrient {
		s.orientation = s.image.Orientation
	}
	if s.orientation >= 5 {
		s.upright = size{s.image.Height, s.image.Width}
	}
	s.resized, s.factors = o.scale(s.upright)
	s.padded = o.pad(s.resized)
	if o.size == (size{}) {
		return nil
	}
	if err := limits.checkOutput("size", s.resized); err != nil {
		return err
	}
	return limits.checkOutput("pad_multiple", s.padded)
}

// openPlane opens a mask or label, and refuses it with code if it cannot belong to the sample's image.
func (p *imagePlan) openPlane(s *samplePlan, file *File, code fault.Code) (*decode.Image, error) {
	plane, err := p.open(file)
	if err != nil {
		return nil, err
	}
	if code == fault.BadLabel && !plane.Lossless {
		return nil, fault.New(code, "this %s file is lossy, which changes class numbers. %s", plane.Format, labelAdvice)
	}
	if got := (size{plane.Width, plane.Height}); got != s.upright {
		advice := "Send it at the image's size"
		if (size{got.height, got.width}) == s.upright && s.image.Orientation >= 5 {
			advice = fmt.Sprintf("The image has EXIF orientation %d: turn this file to match, or send auto_orient=%t",
				s.image.Orientation, !s.options.autoOrient)
		}
		return nil, fault.New(code, "it is %v pixels, and the image is %v. %s", got, s.upright, advice)
	}
	return plane, nil
}

// inMask blames a sample's k-th mask.
func (p *imagePlan) inMask(s *samplePlan, k int, err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && len(s.masks) > 1 {
		err = fault.New(refusal.Code, "number %d of %d: %s", k+1, len(s.masks), refusal.Message)
	}
	return fault.In(p.field("mask", s.index), err)
}

// resizesPlanes reports whether masks and label follow the image. In a preview they must, to be drawn over it.
func (s *samplePlan) resizesPlanes() bool {
	return s.options.resizeMask || s.options.format == PNG
}

// planeSize returns the size of a mask or label in its tensor, before the batch pads it.
func (s *samplePlan) planeSize() size {
	if s.resizesPlanes() {
		return s.padded
	}
	return s.upright
}

func (s *samplePlan) meta() ImageMeta {
	return ImageMeta{
		Filename: s.filename, Format: string(s.image.Format), Orientation: s.orientation, Exact: s.image.Exact,
		Flip: s.options.flip, UprightShape: s.upright.shape(), ResizedShape: s.resized.shape(), PaddedShape: s.padded.shape(),
		ScaleFactor: s.factors,
	}
}
