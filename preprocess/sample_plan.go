package preprocess

import (
	"context"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
)

// samplePlan is one sample with its headers read and its geometry known.
type samplePlan struct {
	options  *Options
	index    int
	filename string
	image    *decode.Image
	geometry geometry.Geometry
	masks    []annotation
	label    *annotation
	boxes    []Box // Already moved.
	warnings []Warning
	// The sample fills this many rows of each tensor, from row on.
	row, copies int
}

func (p *imagePlan) planSample(ctx context.Context, i int, sample Sample) (_ *samplePlan, err error) {
	if sample.Image == nil {
		return nil, errNoImage(p.request.field("image", i))
	}
	s := &samplePlan{options: p.options, index: i, filename: sample.Image.Name}
	if s.image, err = p.open(ctx, sample.Image); err != nil {
		return nil, fault.In(p.request.field("image", i), err)
	}
	if s.geometry, err = p.options.Geometry(sizeOf(s.image), s.image.Orientation, p.limits); err != nil {
		return nil, err
	}
	s.masks = make([]annotation, len(sample.Masks))
	for k := range sample.Masks {
		if s.masks[k], err = p.openMask(ctx, s, &sample.Masks[k]); err != nil {
			return nil, p.inMask(s, k, err)
		}
	}
	if sample.Label != nil {
		if s.label, err = p.openLabel(ctx, s, sample.Label); err != nil {
			return nil, fault.In(p.request.field("label", i), err)
		}
	}
	return s, s.planBoxes(sample.Boxes, p.request.field("boxes", i))
}

// open reads a file's header and counts its pixels against the limits.
func (p *imagePlan) open(ctx context.Context, file *File) (*decode.Image, error) {
	options := decode.Options{Decoder: decode.OpenCV, MaxScans: p.limits.JPEGScans}
	if p.options.Decoder == "pillow" {
		options.Decoder = decode.Pillow
	}
	image, err := decode.Open(ctx, file.Data, options)
	if err != nil {
		return nil, err
	}
	return image, p.count(sizeOf(image))
}

func (p *imagePlan) count(size geometry.Size) error {
	if err := p.limits.CheckImage(size); err != nil {
		return err
	}
	p.pixels += int64(size.Width) * int64(size.Height)
	return p.limits.CheckRequestPixels(p.pixels)
}

func sizeOf(image *decode.Image) geometry.Size {
	return geometry.Size{Width: image.Width, Height: image.Height}
}

func (s *samplePlan) meta() ImageMeta {
	g := s.geometry
	shape := func(s geometry.Size) [3]int { return [3]int{s.Height, s.Width, 3} }
	x, y := g.Scale()
	meta := ImageMeta{
		Filename: s.filename, Format: string(s.image.Format), Exact: s.image.Exact, Orientation: g.Orientation, Flip: g.Has(geometry.Flip),
		UprightShape: shape(g.Upright()), ResizedShape: shape(g.Unpadded()), PaddedShape: shape(g.Padded()),
		ScaleFactor: [4]float32{float32(x), float32(y), float32(x), float32(y)},
	}
	if g.Has(geometry.Crop) || g.Has(geometry.Letterbox) {
		meta.Window = new(g.RestoreBox([4]float64{0, 0, float64(g.Unpadded().Width), float64(g.Unpadded().Height)}))
	}
	return meta
}
