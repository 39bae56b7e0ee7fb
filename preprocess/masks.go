package preprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/decode"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/mask"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/internal/resample"
)

// annotation is a mask or a label that fits its image, and is ready to decode.
type annotation struct {
	memory int64
	// read gives use one byte for each pixel of the upright image. They are valid during the call.
	read func(ctx context.Context, use func(values []uint8)) error
}

func (p *imagePlan) openMask(ctx context.Context, s *samplePlan, file *File) (annotation, error) {
	if upright := s.geometry.Upright(); coco.IsSegmentation(file.Data) {
		return segmentationOf(file.Data, upright), p.count(upright)
	}
	image, err := p.open(ctx, file)
	if err != nil {
		return annotation{}, err
	}
	return rasterOf(image, func(ctx context.Context, raster *decode.Raster) ([]uint8, error) {
		return mask.Foreground(ctx, raster, image.Lossless, p.options.MaskThreshold)
	}), s.checkFits(image, BadMask)
}

func (p *imagePlan) openLabel(ctx context.Context, s *samplePlan, file *File) (*annotation, error) {
	image, err := p.open(ctx, file)
	if err == nil {
		err = mask.CheckLabel(image.Header)
	} else if refusal, ok := errors.AsType[*Error](err); ok { // Not every image format will do for a label.
		err = fault.New(refusal.Code, "%s", strings.Replace(refusal.Message, decode.SendAnImage, mask.LabelAdvice, 1))
	}
	if err != nil {
		return nil, err
	}
	return new(rasterOf(image, mask.Classes)), s.checkFits(image, BadLabel)
}

// rasterOf returns an image file as an annotation. interpret may reuse the raster's memory for its result.
func rasterOf(image *decode.Image, interpret func(context.Context, *decode.Raster) ([]uint8, error)) annotation {
	return annotation{image.RasterMemory(), func(ctx context.Context, use func([]uint8)) error {
		raster, err := image.Raster(ctx)
		if err != nil {
			return err
		}
		defer raster.Release()
		values, err := interpret(ctx, raster)
		if err == nil {
			use(values)
		}
		return err
	}}
}

// segmentationOf returns the JSON of COCO's polygons or runs as an annotation.
func segmentationOf(text []byte, size geometry.Size) annotation {
	pixels := size.Width * size.Height
	return annotation{int64(coco.Memory(len(text), size.Width, size.Height) + pixels + pixels/4), func(_ context.Context, use func([]uint8)) error {
		runs, err := coco.Parse(text, size.Width, size.Height)
		if err != nil {
			return err
		}
		values := pool.Get(pixels)
		defer pool.Put(values)
		runs.Draw(values)
		use(values)
		return nil
	}}
}

// checkFits refuses with code a file that is not of the upright image's size.
func (s *samplePlan) checkFits(file *decode.Image, code Code) error {
	got, upright := sizeOf(file), s.geometry.Upright()
	if got == upright {
		return nil
	}
	advice := "Send it at the image's size"
	if got.Width == upright.Height && got.Height == upright.Width && s.image.Orientation >= 5 {
		advice = fmt.Sprintf("The image has EXIF orientation %d: turn this file to match, or send auto_orient=%t", s.image.Orientation, !s.options.AutoOrient)
	}
	return fault.New(code, "it is %v pixels, and the image is %v. %s", got, upright, advice)
}

// inMask blames a sample's k-th mask.
func (p *imagePlan) inMask(s *samplePlan, k int, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		err = fault.New(refusal.Code, "%s%s", s.whichMask(k), refusal.Message)
	}
	return fault.In(p.request.field("mask", s.index), err)
}

func (s *samplePlan) whichMask(k int) string {
	if len(s.masks) == 1 {
		return ""
	}
	return fmt.Sprintf("number %d of %d: ", k+1, len(s.masks))
}

// maskGeometry returns the steps that masks and label take: those of the image, or none.
func (s *samplePlan) maskGeometry() geometry.Geometry {
	if s.options.ResizeMask {
		return s.geometry
	}
	return geometry.New(s.geometry.Upright(), 1)
}

func (p *imagePlan) maskTask(s *samplePlan, k int) task {
	return s.annotationTask(s.masks[k], func(w *worker, values []uint8) {
		if bytes.IndexByte(values, 1) < 0 {
			w.warn("empty_mask", p.request.field("mask", s.index), s.whichMask(k)+"no pixel of it is foreground")
		}
		row := p.rowOf(w.buffers, option.Masks, s.row)
		step := len(row) / p.Masks
		s.place(plane{row[k*step:][:step], p.Mask, p.storedType(p.options.MaskDType), 1}, values, 0)
	}, func(err error) error { return p.inMask(s, k, err) })
}

func (p *imagePlan) labelTask(s *samplePlan) task {
	return s.annotationTask(*s.label, func(w *worker, values []uint8) {
		s.place(plane{p.rowOf(w.buffers, option.Label, s.row), p.Label, p.storedType(p.options.MaskDType), 1}, values, option.IgnoreLabel)
	}, func(err error) error { return fault.In(p.request.field("label", s.index), err) })
}

// annotationTask decodes and checks a file, even if no tensor wants its values.
func (s *samplePlan) annotationTask(a annotation, write func(*worker, []uint8), blame func(error) error) task {
	const indexBytes = 4
	g := s.maskGeometry()
	sides := g.Upright().Cover(g.Resized()).Cover(g.Unpadded())
	return task{s.index, a.memory + 4*indexBytes*int64(sides.Width+sides.Height), func(ctx context.Context, w *worker) error {
		defer func(start time.Time) { w.spent[masking] = time.Since(start) }(time.Now())
		return blame(a.read(ctx, func(values []uint8) { write(w, values) }))
	}}
}

// place takes an annotation's values through the geometry into their plane. What shows nothing of the photo gets padding.
func (s *samplePlan) place(into plane, values []uint8, padding uint8) {
	if len(into.data) == 0 {
		return
	}
	g := s.maskGeometry()
	from, to := g.Upright(), g.Unpadded()
	into.fillAround(to.Rect(), padding)
	columns, rows := g.Sources(s.nearest)
	sameColumns := to.Width == from.Width && isCount(columns)
	picked := make([]uint8, to.Width)
	for y, row := range rows {
		line := into.span(y, 0, to.Width)
		switch {
		case y > 0 && row == rows[y-1]:
			copy(line, into.span(y-1, 0, to.Width))
		case row == geometry.Outside:
			fill(line, into.dtype, padding)
		case sameColumns:
			resample.Widen(line, into.dtype, values[int(row)*from.Width:][:from.Width])
		default:
			resample.Widen(line, into.dtype, pick(picked, values[int(row)*from.Width:][:from.Width], columns, padding))
		}
	}
}

func (s *samplePlan) nearest(step geometry.Step) (columns, rows []int32) {
	return resample.Nearest(step.From.Rect().Max, step.To.Rect().Max, s.options.Resampling())
}

// isCount reports whether indexes are 0, 1, 2 and so on.
func isCount(indexes []int32) bool {
	for i, index := range indexes {
		if int(index) != i {
			return false
		}
	}
	return true
}

func pick(picked, row []uint8, columns []int32, padding uint8) []uint8 {
	picked = picked[:len(columns)]
	for x, column := range columns {
		if uint(column) < uint(len(row)) {
			picked[x] = row[column]
		} else {
			picked[x] = padding
		}
	}
	return picked
}
