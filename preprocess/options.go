package preprocess

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/resample"
	"github.com/refprep/refprep/tensor"
	"github.com/refprep/refprep/tokenizer"
)

// Format names a kind of reply.
type Format string

// The values of the format option.
const (
	JSON        Format = "json"
	Summary     Format = "summary"
	Safetensors Format = "safetensors"
	NPZ         Format = "npz"
	OIP         Format = "oip"
	OIPJSON     Format = "oip-json"
	PNG         Format = "png"
)

// IsOIP reports whether the reply is a request for a model server.
func (f Format) IsOIP() bool { return f == OIP || f == OIPJSON }

// Options holds a checked value for every option. Profiles.Resolve and CollationOptions make them.
type Options struct {
	pipeline  Pipeline
	tokenizer *tokenizer.Tokenizer

	profile       string
	size          size // Zero for none.
	keepRatio     bool
	filter        string
	channels      string
	rescale       bool
	mean, std     [3]float64
	flip          bool
	padMultiple   int
	layout        string
	dtype         tensor.DType
	autoOrient    bool
	background    *[3]uint8
	maxTokens     int
	keepSep       bool
	padTo         string
	tokenDType    tensor.DType
	resizeMask    bool
	maskThreshold int // Zero for auto.
	maskDType     tensor.DType
	maxBoxes      int
	repeatImages  string
	outputs       []output
	format        Format

	steps                   steps
	inputPadAt, outputPadAt string
}

type size struct{ width, height int }

func (s size) String() string { return fmt.Sprintf("%dx%d", s.width, s.height) }

// output is one entry of the outputs option: a tensor, and its name in the reply.
type output struct{ source, name string }

// steps is a rule, max or min, or else two fixed lengths.
type steps struct {
	rule    string
	in, out int
}

// Profile returns the name of the profile that the options started from.
func (o *Options) Profile() string { return o.profile }

// Format returns the kind of reply that was asked for.
func (o *Options) Format() Format { return o.format }

// Select returns the options with only the named outputs, in that order.
// A name is one that the outputs option gives, or else a tensor's own.
func (o *Options) Select(names []string) (*Options, error) {
	chosen := *o
	chosen.outputs = nil
	for _, name := range names {
		entry := output{name, name}
		if i := slices.IndexFunc(o.outputs, func(e output) bool { return e.name == name }); i >= 0 {
			entry = o.outputs[i]
		} else if err := checkTensorName(name, o.selectableNames()); err != nil {
			return nil, err
		}
		chosen.outputs = append(chosen.outputs, entry)
	}
	return &chosen, chosen.checkOutputs()
}

func (o *Options) selectableNames() (names []string) {
	for _, entry := range o.outputs {
		if entry.name != entry.source {
			names = append(names, entry.name)
		}
	}
	return append(names, o.pipeline.tensorNames()...)
}

func checkTensorName(name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return fault.At("outputs", fault.BadOption, "there is no tensor %s. %s The tensors are %s",
		fault.Quote(name), fault.Suggest(name, known), strings.Join(known, ", "))
}

// MarshalJSON lists every value in force, in a form that a JSON request can send back.
func (o *Options) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, option := range o.pipeline.Options() {
		value, err := json.Marshal(option.value(o))
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", option.Name, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// with returns a copy of the options, changed by each setting in turn.
func (o *Options) with(settings []Setting) (*Options, error) {
	changed := *o
	for _, setting := range settings {
		option := o.pipeline.Option(setting.Name)
		if option == nil {
			return nil, fault.At(fault.Clip(setting.Name), fault.UnknownField, "there is no such option. %s",
				fault.Suggest(setting.Name, o.pipeline.OptionNames()))
		}
		text := strings.TrimSpace(setting.Value)
		if text == "" {
			continue
		}
		if err := option.set(&changed, text); err != nil {
			return nil, fault.At(option.Name, fault.BadOption, "cannot be %s: %v", fault.Quote(text), err)
		}
	}
	if err := changed.checkNorm(); err != nil {
		return nil, err
	}
	return &changed, changed.checkOutputs()
}

func (o *Options) checkNorm() error {
	if o.rescale && slices.Max(o.mean[:]) > 1 {
		return fault.At("mean", fault.BadOption,
			"a mean above 1 does not suit pixels that were divided by 255. Send rescale=false, or divide mean and std by 255")
	}
	for value := range o.levels() {
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			return fault.At("std", fault.BadOption,
				"(v - mean) / std would not be finite for some pixels. Send a larger std or a smaller mean")
		}
	}
	return nil
}

func (o *Options) checkOutputs() error {
	known := o.pipeline.tensorNames()
	for i, entry := range o.outputs {
		if err := checkTensorName(entry.source, known); err != nil {
			return err
		}
		if slices.ContainsFunc(o.outputs[:i], func(earlier output) bool { return earlier.name == entry.name }) {
			return fault.At("outputs", fault.BadOption, "the name %s is given twice. Rename one, as in pixel_values:image",
				fault.Quote(entry.name))
		}
	}
	return nil
}

func (o *Options) norm() resample.Norm {
	norm := resample.Norm{DType: o.dtype, Planar: o.layout == "chw", BGR: o.channels == "bgr", Rescale: o.rescale}
	for c := range 3 {
		norm.Mean[c], norm.Std[c] = float32(o.mean[c]), float32(o.std[c])
	}
	return norm
}

// levels yields each value that a normalised pixel can have.
func (o *Options) levels() func(yield func(float32) bool) {
	norm := o.norm()
	return func(yield func(float32) bool) {
		for i := range 3 * 256 {
			value := norm.Value(i/256, uint8(i))
			if o.dtype == tensor.Float16 {
				value = float16.Fromfloat32(value).Float32()
			}
			if !yield(value) {
				return
			}
		}
	}
}

func (o *Options) repeatsImages() bool {
	return o.repeatImages == "true" || o.repeatImages == "auto" && o.format.IsOIP()
}

func (o *Options) vocabulary() *tokenizer.Tokenizer {
	if o.tokenizer != nil {
		return o.tokenizer
	}
	return tokenizer.Default()
}

func (o *Options) asksFor(source string) bool {
	return slices.ContainsFunc(o.outputs, func(entry output) bool { return entry.source == source })
}
