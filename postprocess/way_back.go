package postprocess

import (
	"image"
	"math"
	"unsafe"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/interpolate"
	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/internal/resample"
)

// A wayBack takes the planes of an output to one size of photo.
type wayBack struct {
	resizes [][2]*interpolate.Axis // Columns, then rows.
	// The model saw the rows from top to above bottom, and these columns. What a crop took from it is background.
	top, bottom int
	seenColumns []uint64
	bitmap      coco.Bitmap
	pooled      []byte // The bitmap's memory.
	memory      int64
}

func (w *wayBack) release() {
	if w != nil {
		pool.Put(w.pooled)
	}
}

// A span is one axis of the geometry: the resized picture, the part of it that a crop kept, and where that lies in the input.
type span struct{ resized, keptFrom, keptTo, placed int }

func spansOf(g geometry.Geometry) [2]span {
	resized, kept, placed := g.Resized(), g.Kept(), g.Placed()
	return [2]span{{resized.Width, kept.Min.X, kept.Max.X, placed.Min.X}, {resized.Height, kept.Min.Y, kept.Max.Y, placed.Min.Y}}
}

// scaled returns the span in a plane of another resolution than the input's, and whether it is whole pixels there.
func (s span) scaled(plane, input int) (_ span, whole bool) {
	whole = true
	scale := func(length int) int {
		whole = whole && length*plane%input == 0
		return length * plane / input
	}
	s = span{scale(s.resized), scale(s.keptFrom), scale(s.keptTo), scale(s.placed)}
	return s, whole
}

// place undoes crop, flip and padding: it returns where in the plane a pixel of the resized picture lies, or the nearest that does.
func (s span) place(i int, flipped bool) int {
	i = min(max(i, s.keptFrom), s.keptTo-1)
	if flipped {
		return s.placed + s.keptTo - 1 - i
	}
	return s.placed + i - s.keptFrom
}

func sides(s Size) [2]int { return [2]int{s.Width, s.Height} }

func (r *restorer) newWayBack(g geometry.Geometry) *wayBack {
	way := newCanvas(g)
	plane, input, photo, spans := sides(r.planeSize()), sides(r.input), sides(g.Upright()), spansOf(g)
	if mode := r.modeToInput(g); mode != "none" && plane != input {
		var axes [2]*interpolate.Axis
		for a := range axes {
			filter := interpolate.Modes[mode](plane[a], input[a])
			axes[a] = interpolate.NewAxis(plane[a], input[a], filter, func(i int) int { return min(max(i, 0), plane[a]-1) })
		}
		way.resizes, plane = append(way.resizes, axes), input
	}
	var axes [2]*interpolate.Axis
	for a := range axes {
		s, _ := spans[a].scaled(plane[a], input[a])
		filter, zeroBorder := interpolate.Modes[r.recipe.MaskToPhoto](s.resized, photo[a]), false
		if g.Has(geometry.Letterbox) {
			filter, zeroBorder = letterboxFilter(g, a), !r.resizesLogits()
		}
		flipped := a == 0 && g.Has(geometry.Flip)
		axes[a] = interpolate.NewAxis(plane[a], photo[a], filter, func(i int) int {
			if zeroBorder && (i < 0 || i >= s.resized) {
				return interpolate.Outside
			}
			return s.place(i, flipped)
		})
	}
	way.resizes = append(way.resizes, axes)
	return way
}

// modeToInput returns how a plane is first resized to the model's input. Even if the recipe has no such step,
// it is needed where the picture's edges would cut through the plane's pixels.
func (r *restorer) modeToInput(g geometry.Geometry) string {
	plane, input := sides(r.planeSize()), sides(r.input)
	for a, s := range spansOf(g) {
		if _, whole := s.scaled(plane[a], input[a]); r.recipe.MaskToInput == "none" && (!whole || g.Has(geometry.Letterbox)) {
			return r.recipe.MaskToPhoto
		}
	}
	return r.recipe.MaskToInput
}

// letterboxFilter is one axis of CRIS's warpAffine from the box to the photo.
func letterboxFilter(g geometry.Geometry, axis int) interpolate.Filter {
	const bits = 5 // OpenCV rounds positions to 1/32 of a pixel.
	_, toPhoto := resample.Letterbox(g.Upright().Rect().Max, g.Resized().Rect().Max)
	warp := toPhoto.Warps()[axis]
	return func(i int) (int, [4]float32) {
		position := warp.Position(i, bits)
		return position>>bits - 1, interpolate.Cubic(float32(position&(1<<bits-1)) / (1 << bits))
	}
}

// newCanvas returns a way back with an empty bitmap, and the pixels whose centres the model saw.
func newCanvas(g geometry.Geometry) *wayBack {
	photo, placed := g.Upright(), g.Placed()
	box := g.RestoreBox([4]float64{float64(placed.Min.X), float64(placed.Min.Y), float64(placed.Max.X), float64(placed.Max.Y)})
	// The tolerance settles a centre that lies exactly on an edge.
	edge := func(i int) int { return int(math.Ceil(box[i] - 0.5 - 1e-6)) }
	seen := image.Rect(edge(0), edge(1), edge(2), edge(3)).Intersect(photo.Rect())
	words := coco.RowWords(photo.Width)
	way := &wayBack{top: seen.Min.Y, bottom: seen.Max.Y, seenColumns: make([]uint64, words), pooled: pool.Get(8 * words * photo.Height)}
	clear(way.pooled)
	way.bitmap = coco.Bitmap{Width: photo.Width, Height: photo.Height, Words: unsafe.Slice((*uint64)(unsafe.Pointer(&way.pooled[0])), words*photo.Height)}
	for x := seen.Min.X; x < seen.Max.X; x++ {
		way.seenColumns[x/64] |= 1 << (x % 64)
	}
	return way
}
