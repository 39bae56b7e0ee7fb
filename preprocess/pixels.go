package preprocess

import (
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
	rows, err := s.image.Rows(ctx, p.rowOptions(w))
	if err != nil {
		return err
	}
	defer rows.Close()
	w.spent[decoding] = time.Since(start)
	defer func() { w.spent[resizing] = time.Since(start) - w.spent[decoding] }()

	source, steps := timedSource(rows, &w.spent[decoding]), s.geometry
	if original := p.rowOf(w.buffers, option.Original, s.row); original != nil {
		orient, rest := steps.SplitUpright()
		if source, err = keepOriginal(ctx, s.job(orient), source, plane{original, p.Original, tensor.Uint8, 3}); err != nil {
			return err
		}
		steps = rest
	}
	if err := s.job(steps).Run(ctx, source, p.pixelWriter(p.rowOf(w.buffers, option.PixelValues, s.row), steps)); err != nil {
		return err
	}
	w.warnOf(rows.Notes(), p.request.field("image", s.index))
	return nil
}

func (p *imagePlan) rowOptions(w *worker) decode.RowOptions {
	options := decode.RowOptions{Background: p.options.Background}
	if len(p.samples) == 1 { // A batch has better work for idle cores: its other samples.
		options.Borrow = w.idle.Borrow
	}
	return options
}

// job returns the resampler's form of a geometry.
func (s *samplePlan) job(g geometry.Geometry) resample.Job {
	return resample.Job{
		Width: g.Stored.Width, Height: g.Stored.Height, Orientation: g.Orientation,
		OutWidth: g.Resized().Width, OutHeight: g.Resized().Height, Filter: s.options.Resampling(),
		Crop: g.Kept(), Flip: g.Has(geometry.Flip),
	}
}

// planarRows is a decoder that can give a plane for each channel, as the resampler wants them.
type planarRows interface {
	Planes() int
	ReadPlanes(dst []byte, stride, planeStride, n int) error
}

// timedSource reads a decoder's rows in their cheapest form, and adds up the time that it takes.
func timedSource(rows decode.Rows, spent *time.Duration) resample.Source {
	planes, read := resample.Packed, func(dst []byte, stride, _, n int) error { return rows.Read(dst, stride, n) }
	if planar, ok := rows.(planarRows); ok && planar.Planes() != resample.Packed {
		planes, read = planar.Planes(), planar.ReadPlanes
	}
	return resample.Source{Planes: planes, Read: func(dst []byte, stride, planeStride, n int) error {
		start := time.Now()
		err := read(dst, stride, planeStride, n)
		*spent += time.Since(start)
		return err
	}}
}

// keepOriginal writes the upright image into a plane, and returns a source that reads it back.
func keepOriginal(ctx context.Context, orient resample.Job, source resample.Source, into plane) (resample.Source, error) {
	into.fillAround(image.Rect(0, 0, orient.OutWidth, orient.OutHeight), 0)
	writer := resample.Norm{DType: tensor.Uint8}.Writer()
	keep := func(y int, row resample.Row) { writer.Row(into.span(y, 0, orient.OutWidth), 0, row) }
	y := 0
	readBack := func(dst []byte, stride, _, n int) error {
		for i := range n {
			copy(dst[i*stride:], into.span(y+i, 0, orient.OutWidth))
		}
		y += n
		return nil
	}
	return resample.Source{Planes: resample.Packed, Read: readBack}, orient.Run(ctx, source, keep)
}

// pixelWriter writes what lies around the image in a sample's part of pixel_values, and returns what normalises its rows into the rest.
func (p *imagePlan) pixelWriter(data []byte, g geometry.Geometry) func(y int, row resample.Row) {
	if data == nil {
		return func(int, resample.Row) {}
	}
	norm := p.options.Norm()
	norm.DType = p.storedType(norm.DType)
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
	write := func(x, y int, row resample.Row) {
		writer.Row(data[y*each.stride()+x*each.pixelBytes():], planeBytes, row)
	}
	// Where a crop reaches past the picture there is black, which is normalised like any colour.
	for _, margin := range margins(unpadded, placed) {
		if !margin.Empty() {
			black := make([]byte, margin.Dx())
			for y := margin.Min.Y; y < margin.Max.Y; y++ {
				write(margin.Min.X, y, resample.Row{Pix: black})
			}
		}
	}
	first, stride := data[placed.Min.Y*each.stride()+placed.Min.X*each.pixelBytes():], each.stride()
	return func(y int, row resample.Row) { writer.Row(first[y*stride:], planeBytes, row) }
}
