// Package postprocess turns a model's outputs into masks, boxes and scores on the photo, as the model's own test code does.
// It undoes the geometry that package preprocess applied with the same options. It knows nothing of HTTP or of model servers.
package postprocess

import (
	"context"
	"slices"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// BadOutput is the preprocess.Code of outputs that hold NaN, or whose type or shape the recipe cannot take.
const BadOutput = fault.BadOutput

// Size is a Width and a Height in pixels.
type Size = geometry.Size

// Mask is COCO's run-length encoding, which pycocotools reads from its JSON. Its method Draw gives the pixels.
type Mask = coco.RLE

// Request is what a model gave, and how its input was made.
type Request struct {
	// Outputs are float32 or float16, with one row for each row of the model's input. A finished mask may be uint8, of 0 and 1.
	Outputs []tensor.Tensor
	// Sizes are those of the upright photos: one for all rows, or one for each.
	Sizes []Size
	// Options are those that made the model's input. They hold the recipe too.
	Options *preprocess.Options
	// Reserve, if not nil, is asked before more memory is taken. Its error ends the work.
	Reserve func(bytes int64) error
}

// Result holds the objects of one row, best first.
type Result struct {
	// Size is the photo's height and width, in COCO's order.
	Size    [2]int   `json:"size"`
	Objects []Object `json:"objects"`
}

// Object is something that the model found. What its recipe does not give is nil.
type Object struct {
	// Box is x1, y1, x2, y2 in pixels of the upright photo. A predicted box may reach past the photo.
	Box   [4]float32 `json:"box"`
	Score *float32   `json:"score,omitempty"`
	// Expression is the index of the expression that matched, if the model took several together.
	Expression *int `json:"expression,omitempty"`
	// Area is the number of pixels in the Mask.
	Area *int  `json:"area,omitempty"`
	Mask *Mask `json:"mask,omitempty"`
}

// Restore returns one result for each row of the outputs. Bad input gives a *preprocess.Error.
func Restore(ctx context.Context, request Request, limits preprocess.Limits) ([]Result, error) {
	if err := CheckRecipe(request.Options); err != nil {
		return nil, err
	}
	r := &restorer{Request: request, recipe: &request.Options.Recipe, limits: &limits}
	defer func() { r.way.release() }()
	rows, err := r.readOutputs()
	if err != nil {
		return nil, err
	}
	geometries, err := r.geometries(rows)
	if err != nil {
		return nil, err
	}
	results := make([]Result, rows)
	for row, g := range geometries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		objects, err := r.objects(ctx, row, g)
		if err != nil {
			return nil, err
		}
		results[row] = Result{Size: [2]int{g.Upright().Height, g.Upright().Width}, Objects: objects}
	}
	return results, nil
}

// CheckRecipe refuses options that Restore cannot work with, so that a caller can know before it runs a model.
func CheckRecipe(options *preprocess.Options) error {
	if err := option.Images.Check(options); err != nil {
		return err
	}
	if options.Recipe.Kind == option.NoRecipe {
		return fault.At("recipe", fault.BadOption,
			"the profile %s does not say how to read a model's outputs. Set recipe to mask, boxes or instances", options.Profile)
	}
	return nil
}

// A restorer is the state of one call of Restore.
type restorer struct {
	Request
	recipe *option.Recipe
	limits *preprocess.Limits
	outputs
	// input is the size of the model's input, to which a batch pads all its rows.
	input Size
	// way is kept for the next mask, which is mostly of the same photo.
	way            *wayBack
	memory, pixels int64
}

func (r *restorer) reserve(bytes int64) error {
	r.memory += bytes
	if err := r.limits.CheckMemory(r.memory); err != nil || r.Reserve == nil {
		return err
	}
	return r.Reserve(bytes)
}

func (r *restorer) geometries(rows int) ([]geometry.Geometry, error) {
	const field = "original_size"
	if len(r.Sizes) == 0 {
		return nil, fault.At(field, fault.MissingField, "the photo's size is missing. Send its upright width and height, as in 640x427")
	}
	if len(r.Sizes) != 1 && len(r.Sizes) != rows {
		return nil, fault.At(field, fault.BadOption, "there are %d sizes for %d rows of output. Send one for all rows, or one for each", len(r.Sizes), rows)
	}
	var all []geometry.Geometry
	for _, size := range r.Sizes {
		if size.Width < 1 || size.Height < 1 {
			return nil, fault.At(field, fault.BadOption, "a photo cannot be %v pixels", size)
		}
		if err := r.limits.CheckImage(size); err != nil {
			return nil, fault.In(field, err)
		}
		g, err := r.Options.Geometry(size, 1, r.limits)
		if err != nil {
			return nil, err
		}
		all, r.input = append(all, g), r.input.Cover(g.Padded())
	}
	return slices.Repeat(all, rows/len(all)), nil
}

func (r *restorer) objects(ctx context.Context, row int, g geometry.Geometry) ([]Object, error) {
	if r.recipe.Kind == option.MaskRecipe {
		return r.maskObject(ctx, row, g)
	}
	found, err := r.detect(ctx, row)
	if err != nil {
		return nil, err
	}
	objects := make([]Object, len(found))
	for i := range found {
		object, d := &objects[i], &found[i]
		if object.Box, err = r.box(row, d.query, g); err != nil {
			return nil, err
		}
		if object.Score = &d.score; r.recipe.PairsTogether() {
			object.Expression = &d.class
		}
		if r.recipe.Kind == option.InstanceRecipe {
			if object.Mask, err = r.mask(ctx, g, row*r.queries()+d.query, 1, r.recipe.InstanceMaskThreshold); err != nil {
				return nil, err
			}
			object.Area = new(object.Mask.Area())
		}
	}
	return objects, nil
}

// maskObject returns the row's one mask, boxed, or no object if it is empty or the model says that nothing matches.
func (r *restorer) maskObject(ctx context.Context, row int, g geometry.Geometry) ([]Object, error) {
	if r.noTarget != nil && r.noTarget.at(2*row+1) > r.noTarget.at(2*row) {
		return []Object{}, nil
	}
	mask, err := r.mask(ctx, g, row*r.recipe.MaskClasses, r.recipe.MaskClasses, r.recipe.Threshold)
	if err != nil {
		return nil, err
	}
	b := mask.Bounds()
	if b.Empty() {
		return []Object{}, nil
	}
	box := [4]float32{float32(b.Min.X), float32(b.Min.Y), float32(b.Max.X), float32(b.Max.Y)}
	return []Object{{Box: box, Area: new(mask.Area()), Mask: mask}}, nil
}
