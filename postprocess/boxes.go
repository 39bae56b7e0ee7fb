package postprocess

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
)

// objectBytes covers a detection, its Object and its JSON.
const objectBytes = 512

// A detection is a query whose score passed the threshold.
type detection struct {
	query, class int
	score        float32
}

func sigmoid(logit float32) float32 { return float32(1 / (1 + math.Exp(-float64(logit)))) }

// detect scores each query of a row by its best class, and returns those to keep, best first.
func (r *restorer) detect(ctx context.Context, row int) (found []detection, _ error) {
	classes, presence := 1, float32(1)
	if len(r.scores.Shape) == 3 {
		classes = r.scores.Shape[2]
	}
	if r.presence != nil {
		presence = sigmoid(r.presence.at(row))
	}
	for query := range r.queries() {
		if query%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		class, logit := r.scores.largest((row*r.queries()+query)*classes, classes)
		if score := sigmoid(logit) * presence; score > float32(r.recipe.Threshold) {
			if err := r.reserve(objectBytes); err != nil {
				return nil, err
			}
			found = append(found, detection{query, class, score})
		}
	}
	slices.SortFunc(found, func(a, b detection) int { return cmp.Or(cmp.Compare(b.score, a.score), a.query-b.query) })
	return found, nil
}

// largest returns the first largest of n values from the flat index start on.
func (o *output) largest(start, n int) (index int, value float32) {
	var buffer [256]float32
	value = float32(math.Inf(-1))
	for done := 0; done < n; done += len(buffer) {
		piece := buffer[:min(n-done, len(buffer))]
		o.read(piece, start+done)
		for i, candidate := range piece {
			if candidate > value {
				index, value = done+i, candidate
			}
		}
	}
	return index, value
}

// box returns a query's box on the photo. Like the models' own code, it does not clip.
func (r *restorer) box(row, query int, g geometry.Geometry) (box [4]float32, _ error) {
	r.boxes.read(box[:], 4*(row*r.queries()+query))
	if r.recipe.PredBoxFormat == "cxcywh" {
		x, y, halfWidth, halfHeight := box[0], box[1], box[2]/2, box[3]/2
		box = [4]float32{x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight}
	}
	frame := r.input
	if r.recipe.PredBoxFrame == "unpadded" {
		frame = g.Unpadded()
	}
	var onInput [4]float64
	for i, side := range []int{frame.Width, frame.Height, frame.Width, frame.Height} {
		onInput[i] = float64(box[i]) * float64(side)
	}
	for i, value := range g.RestoreBox(onInput) {
		if !(math.Abs(value) <= math.MaxFloat32) {
			return box, fault.At(fault.Clip(r.boxes.Name), BadOutput, "the box of query %d in row %d is not finite", query, row)
		}
		box[i] = float32(value)
	}
	return box, nil
}
