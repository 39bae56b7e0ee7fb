package postprocess

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/interpolate"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// outputs are the tensors that a recipe reads, by their use. Those that it does not read are nil.
type outputs struct {
	masks, noTarget         *output
	scores, boxes, presence *output
}

func (o *outputs) queries() int { return o.scores.Shape[1] }

// Reads returns the names, among those of a model's outputs, that the options' recipe reads.
// It refuses a model that lacks one.
func Reads(options *preprocess.Options, names []string) (read []string, _ error) {
	for _, need := range needsOf(&options.Recipe) {
		i, err := need.find(&options.Recipe, names)
		if err != nil {
			return nil, err
		}
		if i >= 0 {
			read = append(read, names[i])
		}
	}
	return read, nil
}

// A need is an output that a recipe reads.
type need struct {
	name     string
	use      func(*outputs) **output
	optional bool
	// shapes are those that it may have. A letter stands for the same length wherever it occurs.
	shapes []string
}

func needsOf(recipe *option.Recipe) []need {
	masks := func(o *outputs) **output { return &o.masks }
	scores := func(o *outputs) **output { return &o.scores }
	boxes := need{option.PredBoxes, func(o *outputs) **output { return &o.boxes }, false, []string{"N,Q,4"}}
	switch recipe.Kind {
	case option.BoxesRecipe:
		return []need{{option.Logits, scores, false, []string{"N,Q,C"}}, boxes}
	case option.InstanceRecipe:
		return []need{
			{option.PredLogits, scores, false, []string{"N,Q", "N,Q,C"}},
			boxes,
			{option.PredMasks, masks, false, []string{"N,Q,h,w"}},
			{option.PresenceLogits, func(o *outputs) **output { return &o.presence }, true, []string{"N,1", "N"}},
		}
	}
	shapes := []string{"N,1,h,w", "N,h,w"}
	if recipe.MaskClasses == 2 {
		shapes = []string{"N,2,h,w"}
	}
	return []need{{option.Logits, masks, false, shapes}, {option.NoTarget, func(o *outputs) **output { return &o.noTarget }, true, []string{"N,2"}}}
}

// find returns the index of the output's name, or -1 if it is absent and may be.
func (n need) find(recipe *option.Recipe, names []string) (int, error) {
	name := recipe.NameOf(n.name)
	if i := slices.Index(names, name); i >= 0 || n.optional && name == n.name {
		return i, nil
	}
	if recipe.Kind == option.MaskRecipe && !n.optional {
		others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == recipe.NameOf(option.NoTarget) })
		if len(others) == 1 {
			return slices.Index(names, others[0]), nil
		}
	}
	given := "none"
	if len(names) > 0 {
		given = fmt.Sprintf("%.60q", names[:min(len(names), 12)])
	}
	return 0, fault.At(fault.Clip(name), fault.MissingField,
		"the recipe reads this output, and the outputs are %s. If it has another name, set model_outputs=%s:NAME", given, n.name)
}

// readOutputs finds and checks the recipe's outputs, and returns their number of rows.
func (r *restorer) readOutputs() (rows int, _ error) {
	var names []string
	for _, t := range r.Outputs {
		if slices.Contains(names, t.Name) {
			return 0, fault.At(fault.Clip(t.Name), BadOutput, "the output is given twice. Send one tensor with all its rows")
		}
		names = append(names, t.Name)
	}
	lengths := map[string]int{}
	for _, need := range needsOf(r.recipe) {
		i, err := need.find(r.recipe, names)
		if err != nil {
			return 0, err
		}
		if i < 0 {
			continue
		}
		out := &output{r.Outputs[i]}
		*need.use(&r.outputs) = out
		if err := cmp.Or(out.checkValues(out == r.masks), out.checkShape(need.shapes, lengths)); err != nil {
			return 0, fault.In(fault.Clip(out.Name), err)
		}
	}
	if most := max(r.limits.Expressions, r.limits.Samples); lengths["N"] > most {
		return 0, fault.New(fault.TooLarge, "the outputs have %d rows, and the limit is %d (--max-expressions). Send fewer", lengths["N"], most)
	}
	return lengths["N"], nil
}

// An output is a tensor of float32 or float16, whose data need not be aligned, or a finished mask of uint8.
type output struct{ tensor.Tensor }

func (o *output) checkValues(isMask bool) error {
	switch {
	case o.DType == tensor.Uint8 && isMask:
		if bytes.Count(o.Data, []byte{0})+bytes.Count(o.Data, []byte{1}) != len(o.Data) {
			return fault.New(BadOutput, "it holds whole numbers other than 0 and 1. Send the model's logits as floats, or a finished mask")
		}
	case o.DType != tensor.Float32 && o.DType != tensor.Float16:
		return fault.New(BadOutput, "it does not hold floats. Send the model's raw values, as float32 or float16")
	case interpolate.HasNaN(o.Data, o.DType.Size()):
		return fault.New(BadOutput, "it holds NaN, so the model failed on this input. An overflow in float16 is a common cause")
	}
	return nil
}

func (o *output) checkShape(shapes []string, lengths map[string]int) error {
	i := slices.IndexFunc(shapes, func(shape string) bool { return strings.Count(shape, ",")+1 == len(o.Shape) })
	if i < 0 || !o.fits(strings.Split(shapes[i], ","), lengths) {
		var known strings.Builder
		for _, letter := range []string{"N", "Q"} {
			if length, ok := lengths[letter]; ok {
				fmt.Fprintf(&known, ", %s = %d", letter, length)
			}
		}
		return fault.New(BadOutput, "its shape is %s, and the recipe takes [%s]%s. Check that the profile is this model's",
			fault.Shape(o.Shape), strings.Join(shapes, "] or ["), &known)
	}
	size := float64(o.DType.Size()) // The product of a hostile shape overflows any integer.
	for axis, letter := range strings.Split(shapes[i], ",") {
		lengths[letter] = o.Shape[axis]
		size *= float64(o.Shape[axis])
	}
	if size != float64(len(o.Data)) {
		return fault.New(BadOutput, "its shape and type take %.0f bytes, and it has %d", size, len(o.Data))
	}
	return nil
}

func (o *output) fits(shape []string, lengths map[string]int) bool {
	for axis, letter := range shape {
		want, known := lengths[letter]
		if number, err := strconv.Atoi(letter); err == nil {
			want, known = number, true
		}
		// A model that filters its queries may be left with none.
		if got := o.Shape[axis]; known && got != want || got < 0 || got == 0 && letter != "Q" {
			return false
		}
	}
	return true
}

// read fills values from the flat index start on.
func (o *output) read(values []float32, start int) {
	switch o.DType {
	case tensor.Float16:
		interpolate.Widen(values, o.Data[2*start:])
	case tensor.Uint8:
		for i := range values {
			values[i] = (float32(o.Data[start+i]) - 0.5) * math.MaxFloat32 // A logit that leaves no doubt.
		}
	default:
		copy(tensor.Bytes(values), o.Data[4*start:])
	}
}

func (o *output) at(index int) float32 {
	var value [1]float32
	o.read(value[:], index)
	return value[0]
}
