package preprocess

import (
	"slices"

	"github.com/refprep/refprep/tensor"
)

// The tensors of the image pipeline.
const (
	pixelValues   = "pixel_values"
	inputIDs      = "input_ids"
	attentionMask = "attention_mask"
	masks         = "masks"
	label         = "label"
	boxes         = "boxes"
	sampleIndex   = "sample_index"
	tokenTypeIDs  = "token_type_ids"
	pixelMask     = "pixel_mask"
	originalSize  = "original_size"
	original      = "original"
)

// extents are the dimensions that a request's tensors share.
type extents struct {
	rows                       int // Samples, or expressions if images are repeated.
	padded, mask, label, whole size
	masks, boxes               int
	expressions, tokens        int
}

// The inputs that a tensor needs, in the words of a refusal.
const (
	anImage      = "an image"
	anExpression = "an expression"
	aMask        = "a mask"
	aLabel       = "a label"
	someBoxes    = "boxes"
	aTextBatch   = "a batch with expressions"
)

type tensorKind struct {
	name      string
	needs     string
	onRequest bool
	form      func(o *Options, e extents) (tensor.DType, []int)
}

var tensorKinds = []tensorKind{
	{pixelValues, anImage, false, func(o *Options, e extents) (tensor.DType, []int) {
		if o.layout == "hwc" {
			return o.dtype, []int{e.rows, e.padded.height, e.padded.width, 3}
		}
		return o.dtype, []int{e.rows, 3, e.padded.height, e.padded.width}
	}},
	{inputIDs, anExpression, false, tokenForm},
	{attentionMask, anExpression, false, tokenForm},
	{masks, aMask, false, func(o *Options, e extents) (tensor.DType, []int) {
		return o.maskDType, []int{e.rows, e.masks, e.mask.height, e.mask.width}
	}},
	{label, aLabel, false, func(o *Options, e extents) (tensor.DType, []int) {
		return o.maskDType, []int{e.rows, e.label.height, e.label.width}
	}},
	{boxes, someBoxes, false, func(_ *Options, e extents) (tensor.DType, []int) {
		return tensor.Float32, []int{e.rows, e.boxes, 4}
	}},
	{sampleIndex, aTextBatch, false, func(_ *Options, e extents) (tensor.DType, []int) {
		return tensor.Int64, []int{e.expressions}
	}},
	{tokenTypeIDs, anExpression, true, tokenForm},
	{pixelMask, anImage, true, func(o *Options, e extents) (tensor.DType, []int) {
		return o.maskDType, []int{e.rows, e.padded.height, e.padded.width}
	}},
	{originalSize, anImage, true, func(_ *Options, e extents) (tensor.DType, []int) {
		return tensor.Int64, []int{e.rows, 2}
	}},
	{original, anImage, true, func(_ *Options, e extents) (tensor.DType, []int) {
		return tensor.Uint8, []int{e.rows, e.whole.height, e.whole.width, 3}
	}},
}

func tokenForm(o *Options, e extents) (tensor.DType, []int) {
	return o.tokenDType, []int{e.expressions, e.tokens}
}

func kindOf(name string) tensorKind {
	return tensorKinds[slices.IndexFunc(tensorKinds, func(kind tensorKind) bool { return kind.name == name })]
}

// offers returns the tensors that follow from the inputs that a request has.
func offers(o *Options, e extents, has map[string]bool) (offered []offer) {
	for _, kind := range tensorKinds {
		if has[kind.needs] {
			dtype, shape := kind.form(o, e)
			offered = append(offered, offer{tensor.Tensor{Name: kind.name, DType: dtype, Shape: shape}, kind.onRequest})
		}
	}
	return offered
}

func (p Pipeline) tensorNames() (names []string) {
	if p == Collation {
		return []string{features, tokens, lengths, order}
	}
	for _, kind := range tensorKinds {
		names = append(names, kind.name)
	}
	return names
}

// Describe returns the tensors that these options give for images with expressions and masks.
// A dimension that depends on the request is -1.
func (o *Options) Describe() (tensors []tensor.Tensor) {
	varies := size{-1, -1}
	e := extents{
		rows: -1, masks: -1, boxes: -1, expressions: -1, tokens: -1,
		padded: varies, mask: varies, label: varies, whole: varies,
	}
	if o.size != (size{}) && !o.keepRatio {
		e.padded = o.pad(o.size)
	}
	if o.resizeMask {
		e.mask, e.label = e.padded, e.padded
	}
	if o.padTo == "max_tokens" {
		e.tokens = o.maxTokens
	}
	if o.maxBoxes > 0 {
		e.boxes = o.maxBoxes
	}
	outputs := o.outputs
	if len(outputs) == 0 {
		outputs = []output{{pixelValues, pixelValues}, {inputIDs, inputIDs}, {attentionMask, attentionMask}, {masks, masks}}
	}
	for _, entry := range outputs {
		dtype, shape := kindOf(entry.source).form(o, e)
		tensors = append(tensors, tensor.Tensor{Name: entry.name, DType: dtype, Shape: shape})
	}
	return tensors
}
