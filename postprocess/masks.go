package postprocess

import (
	"cmp"
	"context"
	"math"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/interpolate"
	"github.com/refprep/refprep/tensor"
)

// runBytes covers a run's count and the copies of its text on the way into JSON.
const runBytes = 16

// mask restores one mask, whose logits are that many planes of the output from plane on.
// It makes one row of floats at a time, and keeps only a bit for each pixel.
func (r *restorer) mask(ctx context.Context, g geometry.Geometry, plane, classes int, threshold float64) (*Mask, error) {
	photo := g.Upright()
	r.pixels += int64(photo.Width) * int64(photo.Height)
	if err := cmp.Or(ctx.Err(), r.limits.CheckRequestPixels(r.pixels)); err != nil {
		return nil, err
	}
	if err := r.findWayBack(g); err != nil {
		return nil, err
	}
	if r.resizesLogits() {
		threshold = math.Log(threshold / (1 - threshold))
	}
	way, rows := r.way, r.maskRows(plane, classes)
	for _, axes := range way.resizes {
		rows = interpolate.Resize(rows, axes[0], axes[1])
	}
	for y := way.top; y < way.bottom; y++ {
		if y%64 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		bits := way.bitmap.Row(y)
		interpolate.Above(bits, rows(y), float32(threshold))
		for i, seen := range way.seenColumns {
			bits[i] &= seen
		}
	}
	mask, err := way.bitmap.Encode(func(runs int) error { return r.reserve(int64(runs) * runBytes) })
	return &mask, err
}

func (r *restorer) resizesLogits() bool { return r.recipe.MaskValues == "logits" }

func (r *restorer) planeSize() Size {
	shape := r.masks.Shape
	return Size{Width: shape[len(shape)-1], Height: shape[len(shape)-2]}
}

// maskRows returns the values to resize. Of two classes the object's logit counts by how far it is above the background's:
// the sigmoid of that is their softmax, and above 0 it is their argmax.
func (r *restorer) maskRows(plane, classes int) interpolate.Rows {
	size := r.planeSize()
	object, background := interpolate.NewRow(size.Width), interpolate.NewRow(size.Width)
	return func(y int) []float32 {
		start := ((plane+classes-1)*size.Height + y) * size.Width
		if classes == 1 && !r.resizesLogits() && r.masks.DType == tensor.Float32 && 4*(start+len(object)) <= len(r.masks.Data) {
			interpolate.Sigmoid(object, tensor.View[float32](r.masks.Data[4*start:])) // The usual case needs no copy.
			return object
		}
		r.masks.read(object[:size.Width], start)
		if classes == 2 {
			r.masks.read(background[:size.Width], (plane*size.Height+y)*size.Width)
		}
		if classes == 2 || r.resizesLogits() {
			interpolate.Subtract(object, background) // For one class, this only makes the logits finite.
		}
		if !r.resizesLogits() {
			interpolate.Sigmoid(object, object)
		}
		return object
	}
}

// findWayBack makes r.way lead to this photo.
func (r *restorer) findWayBack(g geometry.Geometry) error {
	photo := g.Upright()
	var reserved int64
	if r.way != nil {
		if r.way.bitmap.Width == photo.Width && r.way.bitmap.Height == photo.Height {
			return nil
		}
		reserved = r.way.memory
	}
	memory := max(reserved, int64(8*r.planeSize().Width+
		interpolate.Memory(r.input.Width, r.input.Height)+interpolate.Memory(photo.Width, photo.Height)+
		10*coco.RowWords(photo.Width)*photo.Height+4*photo.Width)) // The pool rounds the bitmap up by a quarter at most.
	if err := r.reserve(memory - reserved); err != nil {
		return err
	}
	r.way.release()
	r.way = r.newWayBack(g)
	r.way.memory = memory
	return nil
}
