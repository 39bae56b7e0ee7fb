package preprocess

import (
	"context"
	"time"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// Below this size, handing rows to a second core costs more than it saves.
const overlapPixels = 1_000_000

func (p *imagePlan) imageTask(s *samplePlan) task {
	memory := s.job(s.resized, p.options.flip).Memory()
	if p.options.asksFor(original) {
		memory = max(s.job(s.upright, false).Memory(), s.uprightJob().Memory())
	}
	return task{s.image.Memory() + memory, func(ctx context.Context, r *run) error {
		p.writeSmall(r.buffers, s)
		return fault.In(p.field("image", s.index), p.writeImage(ctx, r, s))
	}}
}

// job takes the stored rows to an upright image of the given size.
func (s *samplePlan) job(to size, flip bool) resample.Job {
	return resample.Job{
		Width: s.image.Width, Height: s.image.Height, Orientation: s.orientation,
		OutWidth: to.width, OutHeight: to.height, Filter: filters[s.options.filter], Flip: flip,
	}
}

// uprightJob resizes rows that are upright already.
func (s *samplePlan) uprightJob() resample.Job {
	job := s.job(s.resized, s.options.flip)
	job.Width, job.Height, job.Orientation = s.upright.width, s.upright.height, 1
	return job
}

// writeImage streams the decoder's rows through the resampler into pixel_values.
// It decodes even if no tensor wants the pixels, so that a damaged file is always refused.
func (p *imagePlan) writeImage(ctx context.Context, r *run, s *samplePlan) error {
	start := time.Now()
	rows, err := s.image.Rows(ctx, p.options.background)
	if err != nil {
		return err
	}
	defer rows.Close()
	decoder := &timedSource{Source: rows, spent: time.Since(start)}
	defer func() {
		r.spend(decoding, decoder.spent)
		r.spend(resizing, time.Since(start)-decoder.spent)
	}()

	overlap := len(p.samples) == 1 && s.upright.width*s.upright.height >= overlapPixels && r.hasIdleWorker()
	emit := p.pixelWriter(p.rowOf(r.buffers, pixelValues, s.row), s.resized)
	whole := grid{p.rowOf(r.buffers, original, s.row), p.whole, tensor.Uint8, 3}
	if whole.data == nil {
		return s.job(s.resized, p.options.flip).Run(ctx, decoder, overlap, emit)
	}
	whole.padAround(s.upright, 0)
	keep := func(y int, rgb []byte) { copy(whole.line(y, s.upright.width), rgb) }
	if err := s.job(s.upright, false).Run(ctx, decoder, overlap, keep); err != nil {
		return err
	}
	return s.uprightJob().Run(ctx, &gridSource{grid: whole, used: s.upright.width}, false, emit)
}

// pixelWriter pads a sample's part of pixel_values, and returns what normalises resized rows into the rest.
func (p *imagePlan) pixelWriter(data []byte, used size) func(y int, rgb []byte) {
	if data == nil {
		return func(int, []byte) {}
	}
	norm := p.options.norm()
	planes := 1
	if norm.Planar {
		planes = 3
	}
	planeBytes := len(data) / planes
	var plane grid
	for c := range planes {
		plane = grid{data[c*planeBytes:][:planeBytes], p.padded, norm.DType, 3 / planes}
		plane.padAround(used, 0)
	}
	writer, stride := norm.Writer(), plane.stride()
	return func(y int, rgb []byte) { writer.Row(data[y*stride:], planeBytes, rgb) }
}

type timedSource struct {
	resample.Source
	spent time.Duration
}

func (t *timedSource) Read(dst []byte, stride, n int) error {
	start := time.Now()
	err := t.Source.Read(dst, stride, n)
	t.spent += time.Since(start)
	return err
}

// gridSource reads back the used part of each line of a grid.
type gridSource struct {
	grid
	used, y int
}

func (g *gridSource) Read(dst []byte, stride, n int) error {
	for i := range n {
		copy(dst[i*stride:], g.line(g.y+i, g.used))
	}
	g.y += n
	return nil
}
