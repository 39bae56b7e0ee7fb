package option

import (
	"slices"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/tensor"
)

// The tensors of the image pipeline.
const (
	PixelValues   = "pixel_values"
	InputIDs      = "input_ids"
	AttentionMask = "attention_mask"
	Masks         = "masks"
	Label         = "label"
	Boxes         = "boxes"
	SampleIndex   = "sample_index"
	TokenTypeIDs  = "token_type_ids"
	PixelMask     = "pixel_mask"
	OriginalSize  = "original_size"
	Original      = "original"
	// SAM's processors have these two. The first is OriginalSize under their name.
	OriginalSizes      = "original_sizes"
	ReshapedInputSizes = "reshaped_input_sizes"
)

// The tensors of a collation.
const (
	Features = "features"
	Tokens   = "tokens"
	Lengths  = "lengths"
	Order    = "order"
)

// IgnoreLabel is the class that losses skip, and so what pads a label.
const IgnoreLabel = 255

// Extents are the dimensions that a request's tensors share.
type Extents struct {
	Rows                          int // Samples, or expressions if images are repeated.
	Padded, Mask, Label, Original geometry.Size
	Masks, Boxes                  int
	Expressions, Tokens           int
}

// Input is what a request must have for a tensor to exist, in the words of a refusal.
type Input string

// The inputs.
const (
	AnImage      Input = "an image"
	AnExpression Input = "an expression"
	AMask        Input = "a mask"
	ALabel       Input = "a label"
	SomeBoxes    Input = "boxes"
	ATextBatch   Input = "a batch with expressions"
)

// TensorKind declares one tensor of the image pipeline.
type TensorKind struct {
	Name  string
	Needs Input
	// OnRequest is set if outputs or extra_outputs must name it.
	OnRequest bool
	form      func(o *Set, e Extents) (tensor.DType, []int)
}

// TensorKinds lists the tensors in the order of a reply.
var TensorKinds = []TensorKind{
	{PixelValues, AnImage, false, func(o *Set, e Extents) (tensor.DType, []int) {
		if o.Layout == "hwc" {
			return o.DType, []int{e.Rows, e.Padded.Height, e.Padded.Width, 3}
		}
		return o.DType, []int{e.Rows, 3, e.Padded.Height, e.Padded.Width}
	}},
	{InputIDs, AnExpression, false, tokenForm},
	{AttentionMask, AnExpression, false, tokenForm},
	{Masks, AMask, false, func(o *Set, e Extents) (tensor.DType, []int) {
		return o.MaskDType, []int{e.Rows, e.Masks, e.Mask.Height, e.Mask.Width}
	}},
	{Label, ALabel, false, func(o *Set, e Extents) (tensor.DType, []int) {
		return o.MaskDType, []int{e.Rows, e.Label.Height, e.Label.Width}
	}},
	{Boxes, SomeBoxes, false, func(_ *Set, e Extents) (tensor.DType, []int) {
		return tensor.Float32, []int{e.Rows, e.Boxes, 4}
	}},
	{SampleIndex, ATextBatch, false, func(_ *Set, e Extents) (tensor.DType, []int) {
		return tensor.Int64, []int{e.Expressions}
	}},
	{TokenTypeIDs, AnExpression, true, tokenForm},
	{PixelMask, AnImage, true, func(o *Set, e Extents) (tensor.DType, []int) {
		return o.MaskDType, []int{e.Rows, e.Padded.Height, e.Padded.Width}
	}},
	{OriginalSize, AnImage, true, sizeForm},
	{OriginalSizes, AnImage, true, sizeForm},
	{ReshapedInputSizes, AnImage, true, sizeForm},
	{Original, AnImage, true, func(_ *Set, e Extents) (tensor.DType, []int) {
		return tensor.Uint8, []int{e.Rows, e.Original.Height, e.Original.Width, 3}
	}},
}

func tokenForm(o *Set, e Extents) (tensor.DType, []int) {
	return o.TokenDType, []int{e.Expressions, e.Tokens}
}

func sizeForm(_ *Set, e Extents) (tensor.DType, []int) { return tensor.Int64, []int{e.Rows, 2} }

// ByDefault reports whether a reply has the tensor, where it applies, if the outputs option is empty.
func (k TensorKind) ByDefault(o *Set) bool {
	return !k.OnRequest || slices.Contains(o.ExtraOutputs, k.Name)
}

// Tensor returns the tensor of this kind, without data.
func (k TensorKind) Tensor(o *Set, e Extents) tensor.Tensor {
	dtype, shape := k.form(o, e)
	return tensor.Tensor{Name: k.Name, DType: dtype, Shape: shape}
}

// KindOf returns the declaration of one of the image pipeline's tensors.
func KindOf(name string) TensorKind {
	return TensorKinds[slices.IndexFunc(TensorKinds, func(kind TensorKind) bool { return kind.Name == name })]
}

func (p Pipeline) tensorNames() (names []string) {
	if p == Collation {
		return []string{Features, Tokens, Lengths, Order}
	}
	for _, kind := range TensorKinds {
		names = append(names, kind.Name)
	}
	return names
}

// Describe returns the tensors that a profile gives for images with expressions and masks.
// A dimension that depends on the request is -1.
func Describe(o *Set) (tensors []tensor.Tensor) {
	varies := geometry.Size{Width: -1, Height: -1}
	e := Extents{
		Rows: -1, Masks: -1, Boxes: -1, Expressions: -1, Tokens: -1,
		Padded: varies, Mask: varies, Label: varies, Original: varies,
	}
	if size, fixed := o.fixedSize(); fixed {
		e.Padded = size
	}
	if o.ResizeMask {
		e.Mask, e.Label = e.Padded, e.Padded
	}
	if o.PadTo == "max_tokens" {
		e.Tokens = o.MaxTokens
	}
	if o.MaxBoxes > 0 {
		e.Boxes = o.MaxBoxes
	}
	outputs := o.Outputs
	if len(outputs) == 0 {
		has := map[Input]bool{AnImage: true, AnExpression: o.Tokenizer != NoTokenizer, AMask: true}
		for _, kind := range TensorKinds {
			if has[kind.Needs] && kind.ByDefault(o) {
				outputs = append(outputs, Output{kind.Name, kind.Name})
			}
		}
	}
	for _, entry := range outputs {
		t := KindOf(entry.Source).Tensor(o, e)
		t.Name = entry.Name
		tensors = append(tensors, t)
	}
	return tensors
}
