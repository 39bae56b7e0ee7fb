package form

import (
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

// usualMistakes answers the names that are too far from the right one for a suggestion by spelling.
var usualMistakes = map[string]field{
	"file": imageField, "photo": imageField, "upload": imageField, "text": expressionField, "prompt": expressionField,
	"sentence": expressionField, "caption": expressionField, "query": expressionField, "bbox": boxesField,
}

// unknown refuses a name that is neither a field nor an option of the route.
func (f *Form) unknown(name string) error {
	return fault.At(fault.Clip(name), fault.UnknownField, "there is no such field or option here. %s", f.adviceOn(name))
}

func (f *Form) adviceOn(name string) string {
	stem, number, dotted := strings.Cut(name, ".")
	own, isOwn := f.field(stem)
	ofASample := f.Pipeline == option.Images && slices.ContainsFunc(sampleFields, func(other field) bool { return other.name == name })
	switch {
	case name == "predictor":
		return "Only the operator can name a model server, with --predictor"
	case name == "vocab" || name == "lowercase":
		return "Only the operator can choose a vocabulary, in the file given to --profiles"
	case isOwn && f.Numbered:
		return "Number each sample's fields from 0, as in " + f.nameOf(own, 0) + `, or in JSON list them under "samples"`
	case f.Pipeline == option.Images && !f.Numbered && (isOwn && dotted || name == "samples"):
		return "For several samples, use /v1/batch"
	case ofASample && f.TextOnly():
		return "This route takes expressions alone; for images, use /v1/preprocess"
	case ofASample:
		return "It is part of a sample: send it to /v1/preprocess, or under /v2 as the input image, expression or mask"
	}
	known := slices.Concat(f.Pipeline.OptionNames(), f.Parameters)
	if f.Numbered {
		known = append(known, "samples")
	}
	sample, _ := strconv.Atoi(number)
	return f.suggest(name, known, func(own field) string { return f.nameOf(own, max(sample, 0)) })
}

// suggest offers the nearest of the route's fields, as nameOf spells them, and of the other known names.
func (f *Form) suggest(name string, known []string, nameOf func(field) string) string {
	stem, _, _ := strings.Cut(name, ".")
	if meant, isUsual := usualMistakes[stem]; isUsual && slices.Contains(f.fields, meant) {
		return fault.DidYouMean(nameOf(meant))
	}
	for _, own := range f.fields {
		known = append(known, nameOf(own))
	}
	return fault.Suggest(name, known)
}
