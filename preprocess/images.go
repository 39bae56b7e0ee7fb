package preprocess

import (
	"context"
	"slices"
	"strconv"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

// Request is what every entry to the image pipeline builds.
type Request struct {
	Samples []Sample
	Options *Options
	// Batch numbers the fields in errors (image.2) and offers sample_index.
	Batch bool
	// ForModel leaves sample_index out unless outputs names it, as the oip formats do.
	ForModel bool
}

// FieldName returns the name of a numbered sample's field.
func FieldName(field string, sample int) string { return field + "." + strconv.Itoa(sample) }

// imagePlan is the part of a Plan that its tasks need.
type imagePlan struct {
	*Plan
	extents
	limits  *Limits
	batch   bool
	samples []*samplePlan
	pixels  int64 // In all files so far.
}

// PlanImages checks a request and plans its tensors.
func PlanImages(ctx context.Context, request Request, limits Limits) (*Plan, error) {
	o := request.Options
	p := &imagePlan{Plan: &Plan{options: o}, limits: &limits, batch: request.Batch}
	if err := p.checkCounts(request.Samples); err != nil {
		return nil, err
	}
	has := map[string]bool{anImage: true}
	for i, sample := range request.Samples {
		planned, err := p.planSample(i, sample)
		if err != nil {
			return nil, err
		}
		p.add(planned, len(sample.Expressions))
		has[aMask] = has[aMask] || len(sample.Masks) > 0
		has[aLabel] = has[aLabel] || sample.Label != nil
		has[someBoxes] = has[someBoxes] || sample.Boxes != nil
	}
	text, err := p.planText(ctx, request.Samples, p.field, &limits)
	if err != nil {
		return nil, err
	}
	p.expressions, p.tokens = len(text.owners), text.width
	has[anExpression] = p.expressions > 0
	has[aTextBatch] = p.expressions > 0 && p.batch
	if i := slices.IndexFunc(request.Samples, func(s Sample) bool { return len(s.Expressions) == 0 }); i >= 0 && p.expressions > 0 {
		// As the last task, so that a fault within one sample is reported before this one between samples.
		p.tasks = append(p.tasks, task{run: func(context.Context, *run) error {
			return fault.At(p.field("expression", i), fault.MissingField, "this sample has no expression, and others have. Give every sample one, or none")
		}})
	}

	p.offered = offers(o, p.extents, has)
	if index := p.offerOf(sampleIndex); index != nil {
		index.onRequest = request.ForModel || o.format.IsOIP()
	}
	p.meta.Norm = &NormMeta{Mean: o.mean, Std: o.std, Rescale: o.rescale, ToRGB: o.channels == "rgb"}
	if o.format == PNG {
		p.extraMemory += previewMemory(p.padded)
	}
	p.finish = func(b buffers) {
		text.write(b)
		p.repeatRows(b)
	}
	return p.complete(&limits)
}

func (p *imagePlan) field(name string, sample int) string {
	if p.batch {
		return FieldName(name, sample)
	}
	return name
}

func (p *imagePlan) checkCounts(samples []Sample) error {
	if len(samples) == 0 {
		samples = []Sample{{}}
	}
	if err := p.limits.CheckSamples(len(samples)); err != nil {
		return err
	}
	if err := p.limits.CheckBoxes(p.options.maxBoxes); err != nil {
		return fault.In("max_boxes", err)
	}
	for i, sample := range samples {
		if sample.Image == nil {
			return fault.At(p.field("image", i), fault.MissingField, "the image is missing. With curl, add -F %s=@photo.jpg", p.field("image", i))
		}
		if err := p.limits.CheckMasks(len(sample.Masks)); err != nil {
			return fault.In(p.field("mask", i), err)
		}
		if err := p.limits.CheckBoxes(len(sample.Boxes)); err != nil {
			return fault.In(p.field("boxes", i), err)
		}
	}
	return nil
}

// open reads a file's header and counts its pixels against the limits.
func (p *imagePlan) open(file *File) (*decode.Image, error) {
	image, err := decode.Open(file.Data, p.limits.JPEGScans)
	if err != nil {
		return nil, err
	}
	if err := p.limits.checkImage(size{image.Width, image.Height}); err != nil {
		return nil, err
	}
	p.pixels += int64(image.Width) * int64(image.Height)
	return image, p.limits.checkRequestPixels(p.pixels)
}

// add gives a sample its rows and tasks, and widens the tensors to hold it.
func (p *imagePlan) add(s *samplePlan, expressions int) {
	s.row, s.copies = p.rows, 1
	if p.options.repeatsImages() {
		s.copies = max(expressions, 1)
	}
	p.rows += s.copies
	p.padded, p.whole = p.padded.cover(s.padded), p.whole.cover(s.upright)
	p.masks, p.boxes = max(p.masks, len(s.masks)), max(p.boxes, len(s.boxes), p.options.maxBoxes)
	p.samples = append(p.samples, s)
	p.meta.Images = append(p.meta.Images, s.meta())

	p.tasks = append(p.tasks, p.imageTask(s))
	for k := range s.masks {
		p.mask = p.mask.cover(s.planeSize())
		p.tasks = append(p.tasks, p.maskTask(s, k))
	}
	if s.label != nil {
		p.label = p.label.cover(s.planeSize())
		p.tasks = append(p.tasks, p.labelTask(s))
	}
}

// rowOf returns a sample's part of a tensor, or nil if the tensor is not wanted.
func (p *imagePlan) rowOf(b buffers, name string, row int) []byte {
	data := b[name]
	if data == nil {
		return nil
	}
	step := len(data) / p.rows
	return data[row*step : (row+1)*step]
}

// writeSmall fills a sample's rows of the tensors that need no decoding, and pads what it lacks.
func (p *imagePlan) writeSmall(b buffers, s *samplePlan) {
	dtype := p.options.maskDType
	if row := p.rowOf(b, masks, s.row); row != nil {
		clear(row[len(s.masks)*len(row)/p.masks:])
	}
	if row := p.rowOf(b, label, s.row); s.label == nil {
		fill(row, dtype, ignoreLabel)
	}
	if row := p.rowOf(b, boxes, s.row); row != nil {
		clear(row)
		for k, box := range s.boxes {
			copy(tensor.View[float32](row)[4*k:], box[:])
		}
	}
	if row := p.rowOf(b, pixelMask, s.row); row != nil {
		plane := grid{row, p.padded, dtype, 1}
		for y := range s.resized.height {
			fill(plane.line(y, s.resized.width), dtype, 1)
		}
		plane.padAround(s.resized, 0)
	}
	if row := p.rowOf(b, originalSize, s.row); row != nil {
		copy(tensor.View[int64](row), []int64{int64(s.upright.height), int64(s.upright.width)})
	}
}

func (p *imagePlan) repeatRows(b buffers) {
	for _, kind := range tensorKinds {
		if kind.needs == anExpression || kind.needs == aTextBatch {
			continue
		}
		for _, s := range p.samples {
			for i := 1; i < s.copies; i++ {
				copy(p.rowOf(b, kind.name, s.row+i), p.rowOf(b, kind.name, s.row))
			}
		}
	}
}
