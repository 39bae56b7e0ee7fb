package preprocess

import (
	"math"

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
	"pillow-bilinear": resample.PillowBilinear,
	"pillow-bicubic":  resample.PillowBicubic,
	"opencv-linear":   resample.OpenCVLinear,
}

var imageOptions = []Option{
	{"profile", "Profile", "cgformer", "The profile that sets every other option.",
		profileName(func(o *Options) *string { return &o.profile })},

	{"size", "Image", "480", "The resized image's size: `N`, `WxH`, or `none` to keep it.",
		sides(func(o *Options) *size { return &o.size })},
	{"keep_ratio", "Image", "false", "Scale both sides alike, so that the long and short sides fit those of `size`.",
		boolean(func(o *Options) *bool { return &o.keepRatio })},
	{"filter", "Image", "pillow-bilinear", "Whose resize to reproduce. Masks and labels use the same library's nearest.",
		choice(func(o *Options) *string { return &o.filter }, "pillow-bilinear", "pillow-bicubic", "opencv-linear")},
	{"flip", "Image", "false", "Mirror left to right, after resizing. A box's `x` becomes `W - x - 1`.",
		boolean(func(o *Options) *bool { return &o.flip })},
	{"pad_multiple", "Image", "1", "Pad the bottom and right, after normalising, to a multiple of this.",
		integer(func(o *Options) *int { return &o.padMultiple }, 1, math.MaxInt32)},
	{"auto_orient", "Image", "true", "Apply the EXIF orientation first, as `cv2.imdecode` does.",
		boolean(func(o *Options) *bool { return &o.autoOrient })},
	{"background", "Image", "none", "`none` drops alpha, as training does. `RRGGBB` first lays the image over that colour.",
		colour(func(o *Options) **[3]uint8 { return &o.background })},

	{"channels", "Values", "rgb", "The order of the channels, and of `mean` and `std`.",
		choice(func(o *Options) *string { return &o.channels }, "rgb", "bgr")},
	{"rescale", "Values", "true", "Divide by 255 before `(v - mean) / std`.",
		boolean(func(o *Options) *bool { return &o.rescale })},
	{"mean", "Values", "0.485,0.456,0.406", "Three numbers, or one for all channels. At most 1 while `rescale` is on.",
		perChannel(func(o *Options) *[3]float64 { return &o.mean })},
	{"std", "Values", "0.229,0.224,0.225", "Three numbers, or one for all channels. Every result must be finite.",
		perChannel(func(o *Options) *[3]float64 { return &o.std })},
	{"layout", "Values", "chw", "Channels first or last in `pixel_values`.",
		choice(func(o *Options) *string { return &o.layout }, "chw", "hwc")},
	{"dtype", "Values", "float32", "`float16` rounds the float32 value to nearest even. `uint8` is the resized pixels, not normalised.",
		choice(func(o *Options) *tensor.DType { return &o.dtype }, tensor.Float32, tensor.Float16, tensor.Uint8)},

	{"max_tokens", "Text", "20", "The most tokens in an expression, from 2 to 512, `[CLS]` and `[SEP]` included.",
		integer(func(o *Options) *int { return &o.maxTokens }, 2, 512)},
	{"keep_sep", "Text", "false", "End a cut expression with `[SEP]`, as Hugging Face does. Training drops it.",
		boolean(func(o *Options) *bool { return &o.keepSep })},
	{"pad_to", "Text", "max_tokens", "Pad the ids to `max_tokens`, or to the request's longest expression.",
		choice(func(o *Options) *string { return &o.padTo }, "max_tokens", "longest")},
	{"token_dtype", "Text", "int64", "The type of the token tensors.",
		choice(func(o *Options) *tensor.DType { return &o.tokenDType }, tensor.Int64, tensor.Int32)},

	{"resize_mask", "Annotations", "false", "Resize, flip and pad masks and label with the image. Otherwise they stay as they came, for scoring.",
		boolean(func(o *Options) *bool { return &o.resizeMask })},
	{"mask_threshold", "Annotations", "auto", "`auto`, or a number from 1: mask values from this one up are foreground.",
		threshold(func(o *Options) *int { return &o.maskThreshold })},
	{"mask_dtype", "Annotations", "int64", "The type of `masks`, `label` and `pixel_mask`.",
		choice(func(o *Options) *tensor.DType { return &o.maskDType }, tensor.Int64, tensor.Uint8, tensor.Float32)},
	{"max_boxes", "Annotations", "0", "Pad each sample to this many boxes with zeros; more is an error. 0: no fixed number.",
		integer(func(o *Options) *int { return &o.maxBoxes }, 0, math.MaxInt32)},

	{"repeat_images", "Reply", "auto", "Repeat a sample's tensors for each of its expressions, so that all first dimensions agree. `auto`: in the two `oip` formats.",
		autoOrBoolean(func(o *Options) *string { return &o.repeatImages })},
	outputsOption,
	formatOption(JSON, Summary, Safetensors, NPZ, OIP, OIPJSON, PNG),
}

var collationOptions = []Option{
	{"steps", "Collation", "max", "The lengths to pad or cut to: the batch's `max` or `min`, or `IN,OUT` for features and tokens.",
		stepCounts(func(o *Options) *steps { return &o.steps })},
	{"input_pad_at", "Collation", "start", "Where features are padded, with 0.",
		choice(func(o *Options) *string { return &o.inputPadAt }, "start", "end")},
	{"output_pad_at", "Collation", "end", "Where tokens are padded, with the last token of the request's first sample.",
		choice(func(o *Options) *string { return &o.outputPadAt }, "start", "end")},
	outputsOption,
	formatOption(JSON, Summary, Safetensors, NPZ, OIP, OIPJSON),
}

var outputsOption = Option{
	"outputs", "Reply", "", "Which tensors, in which order, under which names: `pixel_values:image,input_ids`. By default, all that apply.",
	outputList(func(o *Options) *[]output { return &o.outputs }),
}

func formatOption(formats ...Format) Option {
	return Option{"format", "Reply", "json", "The kind of reply. Without it, the `Accept` header decides.",
		choice(func(o *Options) *Format { return &o.format }, formats...)}
}

// defaults returns the pipeline's options at their declared values.
func (p Pipeline) defaults() *Options {
	o := &Options{pipeline: p, std: [3]float64{1, 1, 1}}
	for _, option := range p.Options() {
		if err := option.set(o, option.Default); err != nil {
			panic(option.Name + ": " + err.Error())
		}
	}
	return o
}

// CollationOptions returns the options of a collation. A later setting overrides an earlier one.
func CollationOptions(settings ...Setting) (*Options, error) {
	return Collation.defaults().with(settings)
}
