package preprocess

import (
	"cmp"
	"context"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

// imagePlan is the part of a Plan that its tasks need.
type imagePlan struct {
	*Plan
	option.Extents
	request *Request
	limits  *Limits
	samples []*samplePlan
	has     map[option.Input]bool
	pixels  int64 // In all files so far.
}

// PlanImages checks a request and plans its tensors. If only some samples of a batch are
// at fault, it leaves the error to Run, which has then checked the files of the others too.
func PlanImages(ctx context.Context, request Request, limits Limits) (*Plan, error) {
	o := request.Options
	if err := option.Images.Check(o); err != nil {
		return nil, err
	}
	p := &imagePlan{Plan: &Plan{options: o, batch: request.Batch}, request: &request, limits: &limits, has: map[option.Input]bool{}}
	if err := p.checkCounts(); err != nil {
		return nil, err
	}
	text := newText(o, &limits)
	if err := p.planSamples(ctx, text); err != nil {
		return nil, err
	}
	p.Expressions, p.Tokens = text.complete(p.Plan)
	p.has[option.AnExpression], p.has[option.ATextBatch] = p.Expressions > 0, p.Expressions > 0 && request.Batch
	p.requireTextEverywhere()
	p.listTensors(p.Extents, p.has, request.ForModel)
	p.meta.Norm = &NormMeta{Mean: o.Mean, Std: o.Std, Rescale: o.Rescale, ToRGB: o.Channels == "rgb"}
	p.values = p.deferredValues
	p.finish = func(b buffers) {
		text.write(b)
		p.repeatRows(b)
	}
	plan, err := p.complete(&limits)
	if err != nil {
		return nil, cmp.Or(p.refused.Err(), err)
	}
	return plan, nil
}

// checkCounts applies the limits that need no look into a file.
func (p *imagePlan) checkCounts() error {
	if len(p.request.Samples) == 0 {
		return errNoImage(p.request.field("image", 0))
	}
	expressions := 0
	for i, sample := range p.request.Samples {
		expressions += len(sample.Expressions)
		if err := cmp.Or(
			fault.In(p.request.field("mask", i), p.limits.CheckMasks(len(sample.Masks))),
			fault.In(p.request.field("boxes", i), p.limits.CheckBoxes(len(sample.Boxes))),
		); err != nil {
			return err
		}
	}
	return cmp.Or(
		p.limits.CheckSamples(len(p.request.Samples)),
		fault.In("max_boxes", p.limits.CheckBoxes(p.options.MaxBoxes)),
		fault.In("expression", p.limits.CheckExpressions(expressions)),
	)
}

func errNoImage(field string) error { return fault.At(field, MissingField, "the image is missing") }

func (p *imagePlan) planSamples(ctx context.Context, text *tokenized) error {
	for i, sample := range p.request.Samples {
		planned, err := p.planSample(ctx, i, sample)
		if err == nil {
			err = text.add(ctx, sample.Expressions, i, p.request.field("expression", i))
		}
		switch {
		case err == nil:
			p.add(planned, sample)
		case !p.batch || !p.refused.Add(i, err):
			return err
		case fault.CodeOf(err) == TooLarge: // A request that is past a limit gets no more work.
			return p.refused.Err()
		}
	}
	if len(p.samples) == 0 {
		return p.refused.Err()
	}
	return nil
}

// add gives a sample its rows and tasks, and widens the tensors to hold it.
func (p *imagePlan) add(s *samplePlan, sample Sample) {
	s.row, s.copies = p.Rows, 1
	if p.options.RepeatImages == "true" {
		s.copies = max(len(sample.Expressions), 1)
	}
	p.Rows += s.copies
	p.Padded, p.Original = p.Padded.Cover(s.geometry.Padded()), p.Original.Cover(s.geometry.Upright())
	p.Masks, p.Boxes = max(p.Masks, len(s.masks)), max(p.Boxes, len(s.boxes), p.options.MaxBoxes)
	p.samples = append(p.samples, s)
	p.meta.Images = append(p.meta.Images, s.meta())
	p.meta.Warnings = append(p.meta.Warnings, s.warnings...)

	p.has[option.AnImage] = true
	p.tasks = append(p.tasks, p.imageTask(s))
	for k := range s.masks {
		p.has[option.AMask], p.Mask = true, p.Mask.Cover(s.maskGeometry().Padded())
		p.tasks = append(p.tasks, p.maskTask(s, k))
	}
	if s.label != nil {
		p.has[option.ALabel], p.Label = true, p.Label.Cover(s.maskGeometry().Padded())
		p.tasks = append(p.tasks, p.labelTask(s))
	}
	if sample.Boxes != nil {
		p.has[option.SomeBoxes] = true
	}
}

// requireTextEverywhere refuses samples without text beside samples with it. It does so in
// the last tasks, so that a fault within one sample is reported before this one between samples.
func (p *imagePlan) requireTextEverywhere() {
	for i, sample := range p.request.Samples {
		if p.Expressions > 0 && len(sample.Expressions) == 0 {
			p.tasks = append(p.tasks, task{sample: i, run: func(context.Context, *worker) error {
				return fault.At(p.request.field("expression", i), MissingField, "this sample has no expression, and others have. Give every sample one, or none")
			}})
		}
	}
}

// rowOf returns a sample's part of a tensor, or nil if the tensor is not wanted.
func (p *imagePlan) rowOf(b buffers, name string, row int) []byte {
	data := b[name]
	if data == nil {
		return nil
	}
	step := len(data) / p.Rows
	return data[row*step : (row+1)*step]
}

// writeUndecoded fills a sample's rows of the tensors that need no decoding, and pads what it lacks.
func (p *imagePlan) writeUndecoded(b buffers, s *samplePlan) {
	dtype := p.storedType(p.options.MaskDType)
	if row := p.rowOf(b, option.Masks, s.row); row != nil {
		clear(row[len(s.masks)*len(row)/p.Masks:])
	}
	if row := p.rowOf(b, option.Label, s.row); s.label == nil {
		fill(row, dtype, option.IgnoreLabel)
	}
	if row := p.rowOf(b, option.Boxes, s.row); row != nil {
		clear(row)
		for k, box := range s.boxes {
			copy(tensor.View[float32](row)[4*k:], box[:])
		}
	}
	if row := p.rowOf(b, option.PixelMask, s.row); row != nil {
		mask, photo := plane{row, p.Padded, dtype, 1}, s.geometry.Photo()
		mask.fill(photo, 1)
		mask.fillAround(photo, 0)
	}
	writeSize := func(name string, size geometry.Size) {
		copy(tensor.View[int64](p.rowOf(b, name, s.row)), []int64{int64(size.Height), int64(size.Width)})
	}
	writeSize(option.OriginalSize, s.geometry.Upright())
	writeSize(option.OriginalSizes, s.geometry.Upright())
	writeSize(option.ReshapedInputSizes, s.geometry.Resized())
}

func (p *imagePlan) repeatRows(b buffers) {
	for _, kind := range option.TensorKinds {
		if slices.Contains([]option.Input{option.AnExpression, option.ATextBatch}, kind.Needs) {
			continue
		}
		for _, s := range p.samples {
			for i := 1; i < s.copies; i++ {
				copy(p.rowOf(b, kind.Name, s.row+i), p.rowOf(b, kind.Name, s.row))
			}
		}
	}
}
