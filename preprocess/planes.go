package preprocess

import (
	"context"
	"slices"
	"time"

	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/resample"
)

// ignoreLabel is the class that losses skip, and so what pads a label.
const ignoreLabel = 255

const labelAdvice = "Send a palette or 8-bit grey PNG whose values are the classes"

// A planeReader gives one byte for each pixel of a mask or label. It may reuse the raster's memory.
type planeReader func(context.Context, *decode.Raster) ([]uint8, error)

func (p *imagePlan) maskTask(s *samplePlan, k int) task {
	return task{s.planeMemory(s.masks[k]), func(ctx context.Context, r *run) error {
		into := grid{p.rowOf(r.buffers, masks, s.row), p.mask, p.options.maskDType, 1}
		step := len(into.data) / p.masks
		into.data = into.data[k*step:][:step]
		return p.inMask(s, k, s.writePlane(ctx, r, s.masks[k], p.options.readMask, into, 0))
	}}
}

func (p *imagePlan) labelTask(s *samplePlan) task {
	return task{s.planeMemory(s.label), func(ctx context.Context, r *run) error {
		into := grid{p.rowOf(r.buffers, label, s.row), p.label, p.options.maskDType, 1}
		return fault.In(p.field("label", s.index), s.writePlane(ctx, r, s.label, readLabel, into, ignoreLabel))
	}}
}

func (s *samplePlan) planeMemory(file *decode.Image) int64 {
	const indexBytes = 4
	return file.RasterMemory() + int64(indexBytes*(s.resized.width+s.resized.height)+s.resized.width)
}

func readLabel(_ context.Context, raster *decode.Raster) ([]uint8, error) {
	switch {
	case raster.Channels > 1:
		return nil, fault.New(fault.BadLabel, "it has %d channels, and colours are not class numbers. %s", raster.Channels, labelAdvice)
	case raster.Depth > 8 || raster.Depth == 1 && raster.Palette == nil:
		return nil, fault.New(fault.BadLabel, "it is %d-bit grey. %s", raster.Depth, labelAdvice)
	}
	return raster.Pix, nil
}

// writePlane decodes a mask or label into its grid. It checks the file even if the tensor is not wanted.
func (s *samplePlan) writePlane(ctx context.Context, r *run, file *decode.Image, read planeReader, into grid, padding uint8) error {
	defer func(start time.Time) { r.spend(masking, time.Since(start)) }(time.Now())
	raster, err := file.Raster(ctx)
	if err != nil {
		return err
	}
	defer raster.Release()
	values, err := read(ctx, raster)
	if err != nil || len(into.data) == 0 {
		return err
	}
	if s.resizesPlanes() {
		s.resizeNearest(into, values)
		into.padAround(s.resized, padding)
		return nil
	}
	width := s.upright.width
	for y := range s.upright.height {
		widen(into.line(y, width), into.dtype, values[y*width:][:width])
	}
	into.padAround(s.upright, padding)
	return nil
}

func (s *samplePlan) resizeNearest(into grid, values []uint8) {
	filter, width := filters[s.options.filter], s.resized.width
	columns := resample.Nearest(s.upright.width, width, filter)
	rows := resample.Nearest(s.upright.height, s.resized.height, filter)
	if s.options.flip {
		slices.Reverse(columns)
	}
	picked := make([]uint8, len(columns))
	for y, row := range rows {
		if y > 0 && row == rows[y-1] {
			copy(into.line(y, width), into.line(y-1, width))
			continue
		}
		source := values[int(row)*s.upright.width:]
		for x, column := range columns {
			picked[x] = source[column]
		}
		widen(into.line(y, width), into.dtype, picked)
	}
}
