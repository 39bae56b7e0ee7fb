// Package option declares every option once, and holds their checked values.
// It knows which tensors and which geometry they ask for, and computes neither pixels nor replies.
package option

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/tensor"
	"github.com/refprep/refprep/tokenizer"
)

// Setting is an option's name and its value as a query spells it.
type Setting struct {
	Name, Value string
}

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

// Set holds a value for every option, in a field named after it. Read the fields freely,
// and change them through With, which checks them. The zero Set is not usable.
type Set struct {
	pipeline Pipeline
	checked  bool

	// Profile names the profile that the options started from.
	Profile string

	Size         geometry.Size // Zero for none, as in the other sizes.
	KeepRatio    bool
	SizeRule     string
	SizeMultiple int
	Filter       string
	Crop         geometry.Size
	Flip         bool
	PadSize      geometry.Size
	PadMultiple  int
	Decoder      string
	AutoOrient   bool
	Background   *[3]uint8

	Channels      string
	Rescale       bool
	RescaleFactor float64
	Arithmetic    string
	Mean, Std     [3]float64
	Layout        string
	DType         tensor.DType

	Tokenizer  string
	custom     *tokenizer.Tokenizer
	MaxTokens  int
	Truncate   bool
	FullStop   bool
	KeepSep    bool
	PadTo      string
	TokenDType tensor.DType

	ResizeMask    bool
	MaskThreshold int // Zero for auto.
	MaskDType     tensor.DType
	BoxFormat     string
	MaxBoxes      int

	RepeatImages string // The pipeline repeats for "true". Whoever replies settles "auto".
	ExtraOutputs []string
	Outputs      []Output
	Format       Format

	Recipe Recipe

	Steps                   Steps
	InputPadAt, OutputPadAt string
}

// Output is one entry of the outputs option: a tensor, and its name in the reply.
type Output struct{ Source, Name string }

// Steps is a rule, max or min, or else two fixed lengths.
type Steps struct {
	Rule    string
	In, Out int
}

// Check refuses options that were not made for this pipeline.
func (p Pipeline) Check(o *Set) error {
	switch {
	case o != nil && o.checked && o.pipeline == p:
		return nil
	case p == Collation:
		return fault.New(fault.BadOption, "these are not the options of a collation. Get them from CollationOptions")
	}
	return fault.New(fault.BadOption, "these are not the options of images and text. Get them from Profiles.Resolve")
}

// Select returns the options with only the named outputs, in that order.
// A name is one that the outputs option gives, or else a tensor's own.
func (o *Set) Select(names []string) (*Set, error) {
	chosen := *o
	chosen.Outputs = nil
	for _, name := range names {
		entry := Output{name, name}
		if i := slices.IndexFunc(o.Outputs, func(e Output) bool { return e.Name == name }); i >= 0 {
			entry = o.Outputs[i]
		} else if err := checkTensorName(name, o.selectableNames()); err != nil {
			return nil, err
		}
		chosen.Outputs = append(chosen.Outputs, entry)
	}
	return &chosen, chosen.checkOutputs()
}

func (o *Set) selectableNames() (names []string) {
	for _, entry := range o.Outputs {
		if entry.Name != entry.Source {
			names = append(names, entry.Name)
		}
	}
	return append(names, o.pipeline.tensorNames()...)
}

func checkTensorName(name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return fault.At("outputs", fault.BadOption, "%s", fault.NoSuch("tensor", name, known))
}

// MarshalJSON lists every value in force, in a form that a JSON request can send back.
func (o *Set) MarshalJSON() ([]byte, error) {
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

// With returns a copy of the options, changed by each setting in turn.
func (o *Set) With(settings ...Setting) (*Set, error) {
	changed, profile := *o, o.Profile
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
		if option.Name == "profile" {
			profile = text
		}
		if err := option.set(&changed, text); err != nil {
			return nil, fault.At(option.Name, fault.BadOption, "cannot be %s: %v", fault.Quote(text), err)
		}
	}
	if !strings.EqualFold(profile, o.Profile) {
		return nil, fault.At("profile", fault.BadOption, "these options started from %s. For another profile, use Profiles.Resolve", o.Profile)
	}
	if err := cmp.Or(changed.checkNorm(), changed.checkTokenizer()); err != nil {
		return nil, err
	}
	return &changed, changed.checkOutputs()
}

func (o *Set) checkNorm() error {
	if o.Rescale && slices.Max(o.Mean[:]) > 1 && o.RescaleFactor <= 1.0/255 {
		return fault.At("mean", fault.BadOption,
			"a mean above 1 does not suit pixels that were divided by 255. Send rescale=false, or divide mean and std by 255")
	}
	for value := range o.levels(255) { // Black and white bound all others.
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			return fault.At("std", fault.BadOption,
				"(v - mean) / std would not be finite for some pixels. Send a larger std or a smaller mean")
		}
	}
	return nil
}

func (o *Set) checkOutputs() error {
	known := o.pipeline.tensorNames()
	for i, entry := range o.Outputs {
		if err := checkTensorName(entry.Source, known); err != nil {
			return err
		}
		if slices.ContainsFunc(o.Outputs[:i], func(earlier Output) bool { return earlier.Name == entry.Name }) {
			return fault.At("outputs", fault.BadOption, "the name %s is given twice. Rename one, as in pixel_values:image",
				fault.Quote(entry.Name))
		}
	}
	return nil
}

// AsksFor reports whether the options name a tensor among the outputs, or among the extra ones.
func (o *Set) AsksFor(source string) bool {
	return slices.Contains(o.ExtraOutputs, source) || slices.ContainsFunc(o.Outputs, func(entry Output) bool { return entry.Source == source })
}

// SourceOf returns the own name of the tensor that has this name in the reply.
func (o *Set) SourceOf(name string) string {
	if i := slices.IndexFunc(o.Outputs, func(entry Output) bool { return entry.Name == name }); i >= 0 {
		return o.Outputs[i].Source
	}
	return name
}
