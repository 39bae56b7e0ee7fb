package option

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Recipe holds the options that turn a model's outputs into objects on the photo.
type Recipe struct {
	Kind         RecipeKind
	Threshold    float64
	ModelOutputs []Output // Source is the recipe's name for an output, and Name the model's.
	Pairing      string

	MaskClasses           int
	MaskValues            string
	MaskToInput           string
	MaskToPhoto           string
	InstanceMaskThreshold float64

	PredBoxFormat string
	PredBoxFrame  string
}

// RecipeKind says what a model predicts.
type RecipeKind string

// The values of the recipe option.
const (
	NoRecipe       RecipeKind = "none"
	MaskRecipe     RecipeKind = "mask"
	BoxesRecipe    RecipeKind = "boxes"
	InstanceRecipe RecipeKind = "instances"
)

// The outputs that recipes read.
const (
	Logits         = "logits"
	NoTarget       = "nt_label"
	PredBoxes      = "pred_boxes"
	PredLogits     = "pred_logits"
	PredMasks      = "pred_masks"
	PresenceLogits = "presence_logits"
)

// RecipeOutputs lists them.
var RecipeOutputs = []string{Logits, NoTarget, PredBoxes, PredLogits, PredMasks, PresenceLogits}

// NameOf returns the model's name for an output that recipes read.
func (r *Recipe) NameOf(source string) string {
	if i := slices.IndexFunc(r.ModelOutputs, func(entry Output) bool { return entry.Source == source }); i >= 0 {
		return r.ModelOutputs[i].Name
	}
	return source
}

// PairsTogether reports whether the model takes all of an image's expressions with one copy of it.
func (r *Recipe) PairsTogether() bool { return r.Pairing == "together" }

var interpolations = []string{"nearest", "bilinear", "bilinear-aligned", "bicubic", "bicubic-aligned"}

var recipeOptions = []Option{
	{"recipe", "Restore", "mask", "What the model predicts: one `mask` for each row, scored `boxes`, or `instances`, which are scored boxes with masks.",
		choice(func(o *Set) *RecipeKind { return &o.Recipe.Kind }, NoRecipe, MaskRecipe, BoxesRecipe, InstanceRecipe)},
	{"threshold", "Restore", "0.5", "Keep objects whose score is above this. For `recipe=mask`, keep pixels whose probability is.",
		probability(func(o *Set) *float64 { return &o.Recipe.Threshold })},
	{"model_outputs", "Restore", "", "The model's names for the outputs that the recipe reads, where they differ: `logits:output0,pred_boxes:output1`.",
		modelOutputList(func(o *Set) *[]Output { return &o.Recipe.ModelOutputs })},
	{"pairing", "Restore", "each", "The model takes a copy of the image for `each` expression, or all expressions `together` with one. Then an object names its `expression`.",
		choice(func(o *Set) *string { return &o.Recipe.Pairing }, "each", "together")},
	{"mask_classes", "Restore", "1", "For `recipe=mask`: 1 logit for each pixel, or 2, the background's and then the object's.",
		integer(func(o *Set) *int { return &o.Recipe.MaskClasses }, 1, 2)},
	{"mask_values", "Restore", "probabilities", "Resize a predicted mask after its sigmoid, or before it as `logits`.",
		choice(func(o *Set) *string { return &o.Recipe.MaskValues }, "probabilities", "logits")},
	{"mask_to_input", "Restore", "none", "How a predicted mask is first resized to the model's input, in torch's modes. `aligned` stands for `align_corners`.",
		choice(func(o *Set) *string { return &o.Recipe.MaskToInput }, slices.Concat([]string{"none"}, interpolations)...)},
	{"mask_to_photo", "Restore", "bicubic-aligned", "How it is resized to the photo. A letterbox is undone with OpenCV's cubic `warpAffine` instead.",
		choice(func(o *Set) *string { return &o.Recipe.MaskToPhoto }, interpolations...)},
	{"instance_mask_threshold", "Restore", "0.5", "For `recipe=instances`: keep pixels whose probability is above this.",
		probability(func(o *Set) *float64 { return &o.Recipe.InstanceMaskThreshold })},
	{"pred_box_format", "Restore", "cxcywh", "A predicted box is its centre and size, or two corners. Both are fractions of `pred_box_frame`.",
		choice(func(o *Set) *string { return &o.Recipe.PredBoxFormat }, "cxcywh", "xyxy")},
	{"pred_box_frame", "Restore", "padded", "Predicted boxes are fractions of the `padded` input, or of its `unpadded` part, as in models that take a `pixel_mask`.",
		choice(func(o *Set) *string { return &o.Recipe.PredBoxFrame }, "padded", "unpadded")},
}

// recipes lists how each published model's recipe differs from the declared defaults, which are CGFormer's.
var recipes = map[string][]Setting{
	"cgformer": nil,
	"lavt":     {{"mask_classes", "2"}, {"mask_values", "logits"}, {"mask_to_photo", "nearest"}},
	// CARIS and ReLA are scored at the input's size. From there on they follow LAVT, on which both build.
	"caris": {{"mask_values", "logits"}, {"mask_to_input", "bilinear-aligned"}, {"mask_to_photo", "nearest"}},
	"rela": {
		{"model_outputs", "logits:pred_masks"}, {"mask_classes", "2"},
		{"mask_values", "logits"}, {"mask_to_input", "bilinear"}, {"mask_to_photo", "nearest"},
	},
	"cris":           {{"threshold", "0.35"}, {"mask_to_input", "bicubic-aligned"}},
	"clipseg":        {{"mask_to_photo", "bilinear"}},
	"grounding-dino": {{"recipe", "boxes"}, {"threshold", "0.25"}, {"pred_box_frame", "unpadded"}},
	"owlvit":         {{"recipe", "boxes"}, {"threshold", "0.1"}, {"pairing", "together"}},
	"sam3":           {{"recipe", "instances"}, {"threshold", "0.3"}, {"mask_to_photo", "bilinear"}, {"pred_box_format", "xyxy"}},
}

// RecipeOf returns the settings of the recipe of a published model, by the name of its built-in profile.
// Any other name has no recipe.
func RecipeOf(model string) []Setting {
	if settings, known := recipes[model]; known {
		return slices.Clone(settings)
	}
	return []Setting{{"recipe", string(NoRecipe)}}
}

func probability(field func(*Set) *float64) Syntax {
	return bind(Syntax{Type: "number", Max: 1}, field, func(text string) (float64, error) {
		if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= 1 {
			return value, nil
		}
		return 0, errors.New("send a number from 0 to 1, such as 0.35")
	}, asIs)
}

func modelOutputList(field func(*Set) *[]Output) Syntax {
	syntax := outputList(field)
	parse := syntax.set
	syntax.set = func(o *Set, text string) error {
		if err := parse(o, text); err != nil {
			return err
		}
		for _, entry := range *field(o) {
			if !slices.Contains(RecipeOutputs, entry.Source) {
				return fmt.Errorf("send OUTPUT:NAME entries, where OUTPUT is one of %s", strings.Join(RecipeOutputs, ", "))
			}
		}
		return nil
	}
	return syntax
}
