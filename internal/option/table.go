package option

import (
	"maps"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
)

// Pipeline names one of the two pipelines, which take different options.
type Pipeline int

// The pipelines.
const (
	Images Pipeline = iota
	Collation
)

// Option is the one declaration of an option. Parsing, profiles, openapi.yaml,
// the docs and the playground's controls all follow from it.
type Option struct {
	Name    string
	Group   string
	Default string
	Help    string
	Syntax
}

// Options returns the pipeline's options, in the order of the docs.
func (p Pipeline) Options() []Option {
	if p == Collation {
		return collationOptions
	}
	return imageOptions
}

// Option returns the pipeline's option of that name, or nil.
func (p Pipeline) Option(name string) *Option {
	options := p.Options()
	for i := range options {
		if options[i].Name == name {
			return &options[i]
		}
	}
	return nil
}

// OptionNames returns the names of Options.
func (p Pipeline) OptionNames() []string {
	var names []string
	for _, option := range p.Options() {
		names = append(names, option.Name)
	}
	return names
}

var filters = map[string]resample.Filter{
	"pillow-bilinear": resample.PillowBilinear, "pillow-bicubic": resample.PillowBicubic, "pillow-lanczos": resample.PillowLanczos,
	"pillow-hamming": resample.PillowHamming, "pillow-box": resample.PillowBox, "pillow-nearest": resample.PillowNearest,

	"torchvision-bilinear": resample.TorchvisionBilinear, "torchvision-bicubic": resample.TorchvisionBicubic,
	"torchvision-nearest": resample.TorchvisionNearest,

	"opencv-linear": resample.OpenCVLinear, "opencv-letterbox": resample.OpenCVLetterbox,
}

var arithmetics = map[string]resample.Arithmetic{
	"numpy": resample.NumPy, "torch-fused": resample.TorchFused, "torch-product": resample.TorchProduct,
}

var sizeRules = map[string]geometry.Rule{
	"mmdet": geometry.MMDetection, "detr": geometry.DETR, "vilt": geometry.ViLT,
	"shortest-edge": geometry.ShortestEdge, "longest-edge": geometry.LongestEdge, "within": geometry.Within,
}

var imageOptions = slices.Concat(preprocessOptions, recipeOptions)

var preprocessOptions = slices.Concat([]Option{
	{"profile", "Profile", "cgformer", "The profile that sets every other option.",
		profileName(func(o *Set) *string { return &o.Profile })},

	{"size", "Image", "480", "The resized image's size: `N`, `WxH`, or `none` to keep it.",
		sides(func(o *Set) *geometry.Size { return &o.Size })},
	{"keep_ratio", "Image", "false", "Scale both sides alike, so that the image fits `size` as `size_rule` says.",
		boolean(func(o *Set) *bool { return &o.KeepRatio })},
	{"size_rule", "Image", "mmdet", "With `keep_ratio`, whose way of fitting the image to `size`. They round differently.",
		choice(func(o *Set) *string { return &o.SizeRule }, slices.Sorted(maps.Keys(sizeRules))...)},
	{"size_multiple", "Image", "1", "Round each side that `size` gives down to a multiple of this, as ViLT does.",
		integer(func(o *Set) *int { return &o.SizeMultiple }, 1, math.MaxInt32)},
	{"filter", "Image", "pillow-bilinear", "Whose resize to reproduce. Masks and labels use the same library's nearest. `opencv-letterbox` is CRIS's: it always keeps the ratio, and centres the image in `size` on a grey border.",
		choice(func(o *Set) *string { return &o.Filter }, slices.Sorted(maps.Keys(filters))...)},
	{"crop", "Image", "none", "Keep the centre, after resizing: `N`, `WxH` or `none`. Where it reaches past the image there is black.",
		sides(func(o *Set) *geometry.Size { return &o.Crop })},
	{"flip", "Image", "false", "Mirror left to right, after resizing. A box's `x` becomes `W - x - 1`.",
		boolean(func(o *Set) *bool { return &o.Flip })},
	{"pad_size", "Image", "none", "Pad the bottom and right, after normalising, to this size: `N`, `WxH` or `none`. A larger image is an error.",
		sides(func(o *Set) *geometry.Size { return &o.PadSize })},
	{"pad_multiple", "Image", "1", "Pad the bottom and right, after normalising, to a multiple of this.",
		integer(func(o *Set) *int { return &o.PadMultiple }, 1, math.MaxInt32)},
	{"decoder", "Image", "opencv", "Whose pixels to give. The two differ on CMYK, on transparency in GIF and TIFF, and on a few rare kinds of file.",
		choice(func(o *Set) *string { return &o.Decoder }, "opencv", "pillow")},
	{"auto_orient", "Image", "true", "Turn the image upright first, by the orientation that `decoder` finds in it.",
		boolean(func(o *Set) *bool { return &o.AutoOrient })},
	{"background", "Image", "none", "`none` drops alpha, as training does. `RRGGBB` first lays the image over that colour.",
		colour(func(o *Set) **[3]uint8 { return &o.Background })},

	{"channels", "Values", "rgb", "The order of the channels, and of `mean` and `std`.",
		choice(func(o *Set) *string { return &o.Channels }, "rgb", "bgr")},
	{"rescale", "Values", "true", "Divide by 255 before `(v - mean) / std`.",
		boolean(func(o *Set) *bool { return &o.Rescale })},
	{"rescale_factor", "Values", "0.00392156862745098", "With `rescale`, multiply by this. The default is 1/255.",
		factor(func(o *Set) *float64 { return &o.RescaleFactor })},
	{"arithmetic", "Values", "numpy", "Whose rounding of `rescale`. transformers' torchvision backend uses `torch-fused`, which scales `mean` and `std` instead, or `torch-product` if it does not normalise.",
		choice(func(o *Set) *string { return &o.Arithmetic }, slices.Sorted(maps.Keys(arithmetics))...)},
	{"mean", "Values", "0.485,0.456,0.406", "Three numbers, or one for all channels. At most 1 while `rescale` is on.",
		perChannel(func(o *Set) *[3]float64 { return &o.Mean })},
	{"std", "Values", "0.229,0.224,0.225", "Three numbers, or one for all channels. Every result must be finite.",
		perChannel(func(o *Set) *[3]float64 { return &o.Std })},
	{"layout", "Values", "chw", "Channels first or last in `pixel_values`.",
		choice(func(o *Set) *string { return &o.Layout }, "chw", "hwc")},
	{"dtype", "Values", "float32", "`float16` rounds the float32 value to nearest even. `uint8` is the resized pixels, not normalised.",
		choice(func(o *Set) *tensor.DType { return &o.DType }, tensor.Float32, tensor.Float16, tensor.Uint8)},
}, textOptions, []Option{
	{"resize_mask", "Annotations", "false", "Resize, flip and pad masks and label with the image. Otherwise they stay as they came, for scoring.",
		boolean(func(o *Set) *bool { return &o.ResizeMask })},
	{"mask_threshold", "Annotations", "auto", "`auto`, or a number from 1: mask values from this one up are foreground.",
		threshold(func(o *Set) *int { return &o.MaskThreshold })},
	{"mask_dtype", "Annotations", "int64", "The type of `masks`, `label` and `pixel_mask`.",
		choice(func(o *Set) *tensor.DType { return &o.MaskDType }, tensor.Int64, tensor.Uint8, tensor.Float32)},
	{"box_format", "Annotations", "xyxy", "How `boxes` are sent: as two corners, or as COCO's corner, width and height. The tensor always has corners.",
		choice(func(o *Set) *string { return &o.BoxFormat }, "xyxy", "xywh")},
	{"max_boxes", "Annotations", "0", "Pad each sample to this many boxes with zeros; more is an error. 0: no fixed number.",
		integer(func(o *Set) *int { return &o.MaxBoxes }, 0, math.MaxInt32)},

	{"repeat_images", "Reply", "auto", "Repeat a sample's tensors for each of its expressions, so that all first dimensions agree. `auto`: in the two `oip` formats.",
		autoOrBoolean(func(o *Set) *string { return &o.RepeatImages })},
	{"extra_outputs", "Reply", "none", "Tensors to give by default, where they apply, that otherwise `outputs` must ask for: `pixel_mask,token_type_ids`, or `none`.",
		extraTensors(func(o *Set) *[]string { return &o.ExtraOutputs })},
	outputsOption,
	formatOption(JSON, Summary, Safetensors, NPZ, OIP, OIPJSON, PNG),
})

var collationOptions = []Option{
	{"steps", "Collation", "max", "The lengths to pad or cut to: the batch's `max` or `min`, or `IN,OUT` for features and tokens.",
		stepCounts(func(o *Set) *Steps { return &o.Steps })},
	{"input_pad_at", "Collation", "start", "Where features are padded, with 0.",
		choice(func(o *Set) *string { return &o.InputPadAt }, "start", "end")},
	{"output_pad_at", "Collation", "end", "Where tokens are padded, with the last token of the request's first sample.",
		choice(func(o *Set) *string { return &o.OutputPadAt }, "start", "end")},
	outputsOption,
	formatOption(JSON, Summary, Safetensors, NPZ, OIP, OIPJSON),
}

var outputsOption = Option{
	"outputs", "Reply", "", "Which tensors, in which order, under which names: `pixel_values:image,input_ids`. By default, all that apply.",
	outputList(func(o *Set) *[]Output { return &o.Outputs }),
}

func formatOption(formats ...Format) Option {
	return Option{"format", "Reply", "json", "The kind of reply. Without it, the `Accept` header decides.",
		choice(func(o *Set) *Format { return &o.Format }, formats...)}
}

// Defaults returns the pipeline's options at their declared values.
func (p Pipeline) Defaults() *Set {
	o := &Set{pipeline: p, Std: [3]float64{1, 1, 1}}
	for _, option := range p.Options() {
		if err := option.set(o, option.Default); err != nil {
			panic(option.Name + ": " + err.Error())
		}
	}
	o.checked = true
	return o
}
