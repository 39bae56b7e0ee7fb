package preprocess

import (
	"bytes"
	"context"
	"image"
	"time"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// Below this size, handing rows to a second core costs more than it saves.
const overlapPixels = 1_000_000

func (p *imagePlan) imageTask(s *samplePlan) task {
	memory := s.job(s.geometry).Memory()
	if p.options.AsksFor(option.Original) {
		orient, rest := s.geometry.SplitUpright()
		memory = max(s.job(orient).Memory(), s.job(rest).Memory())
	}
	return task{s.index, s.image.Memory() + memory, func(ctx context.Context, w *worker) error {
		p.writeUndecoded(w.buffers, s)
		return fault.In(p.request.field("image", s.index), p.writeImage(ctx, w, s))
	}}
}

// writeImage streams the decoder's rows through the geometry and the normaliser, into pixel_values.
// It decodes even if no tensor wants the pixels, so that a damaged file is always refused.
func (p *imagePlan) writeImage(ctx context.Context, w *worker, s *samplePlan) error {
	start := time.Now()
	rows, err := s.image.Rows(ctx, decode.RowOptions{Background: p.options.Background})
	if err != nil {
		return err
	}
	defer rows.Close()
	decoder := &timedSource{Source: rows, spent: time.Since(start)}
	defer func() { w.spent[decoding], w.spent[resizing] = decoder.spent, time.Since(start)-decoder.spent }()

	var source resample.Source = decoder
	steps, overlap := s.geometry, p.overlaps(w, s)
	if original := p.rowOf(w.buffers, option.Original, s.row); original != nil {
		orient, rest := steps.SplitUpright()
		if source, err = keepOriginal(ctx, s.job(orient), source, overlap, plane{original, p.Original, tensor.Uint8, 3}); err != nil {
			return err
		}
		steps, overlap = rest, false
	}
	if err := s.job(steps).Run(ctx, source, overlap, p.pixelWriter(p.rowOf(w.buffers, option.PixelValues, s.row), steps)); err != nil {
		return err
	}
	w.warnOf(rows.Notes(), p.request.field("image", s.index))
	return nil
}

// job returns the resampler's form of a geometry.
func (s *samplePlan) job(g geometry.Geometry) resample.Job {
	return resample.Job{
		Width: g.Stored.Width, Height: g.Stored.Height, Orientation: g.Orientation,
		OutWidth: g.Resized().Width, OutHeight: g.Resized().Height, Filter: s.options.Resampling(), Flip: g.Has(geometry.Flip),
	}
}

func (p *imagePlan) overlaps(w *worker, s *samplePlan) bool {
	return len(p.samples) == 1 && s.image.Width*s.image.Height >= overlapPixels && w.hasIdleWorker()
}

// keepOriginal writes the upright image into a plane, and returns a source that reads it back.
func keepOriginal(ctx context.Context, orient resample.Job, source resample.Source, overlap bool, into plane) (resample.Source, error) {
	into.fillAround(image.Rect(0, 0, orient.OutWidth, orient.OutHeight), 0)
	keep := func(y int, rgb []byte) { copy(into.span(y, 0, orient.OutWidth), rgb) }
	return &planeSource{plane: into, width: orient.OutWidth}, orient.Run(ctx, source, overlap, keep)
}

// pixelWriter writes what lies around the image in a sample's part of pixel_values, and returns what normalises its rows into the rest.
func (p *imagePlan) pixelWriter(data []byte, g geometry.Geometry) func(y int, rgb []byte) {
	if data == nil {
		return func(int, []byte) {}
	}
	norm := p.options.Norm()
	planes := 1
	if norm.Planar {
		planes = 3
	}
	planeBytes, unpadded, placed := len(data)/planes, g.Unpadded().Rect(), g.Placed()
	var each plane
	for c := range planes {
		each = plane{data[c*planeBytes:][:planeBytes], p.Padded, norm.DType, 3 / planes}
		each.fillAround(unpadded, 0)
	}
	writer := norm.Writer()
	write := func(x, y int, rgb []byte) { writer.Row(data[y*each.stride()+x*each.pixelBytes():], planeBytes, rgb) }
	// Where a crop reaches past the picture there is black, which is normalised like any colour.
	for _, margin := range margins(unpadded, placed) {
		if !margin.Empty() {
			black := bytes.Repeat([]byte{0, 0, 0}, margin.Dx())
			for y := margin.Min.Y; y < margin.Max.Y; y++ {
				write(margin.Min.X, y, black)
			}
		}
	}
	first, stride := data[placed.Min.Y*each.stride()+placed.Min.X*each.pixelBytes():], each.stride()
	return func(y int, rgb []byte) { writer.Row(first[y*stride:], planeBytes, rgb) }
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

// planeSource reads back the first pixels of each row of a plane.
type planeSource struct {
	plane
	width, y int
}

func (s *planeSource) Read(dst []byte, stride, n int) error {
	for i := range n {
		copy(dst[i*stride:], s.span(s.y+i, 0, s.width))
	}
	s.y += n
	return nil
}
