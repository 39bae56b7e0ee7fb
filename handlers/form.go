package handlers

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/preprocess"
)

type fieldKind int

const (
	fileField fieldKind = iota // Bytes; base64 in JSON.
	textField
	jsonField // JSON text, or the value itself in JSON.
	npyField  // A file or JSON.
)

type field struct {
	name    string
	kind    fieldKind
	repeats bool
}

var (
	imageField      = field{"image", fileField, false}
	expressionField = field{"expression", textField, true}
	maskField       = field{"mask", fileField, true}
	labelField      = field{"label", fileField, false}
	boxesField      = field{"boxes", jsonField, false}
	featuresField   = field{"features", npyField, false}
	tokensField     = field{"tokens", jsonField, false}

	sampleFields = []field{imageField, expressionField, maskField, labelField, boxesField}
)

// schema says what a route takes.
type schema struct {
	fields []field
	// numbered routes take several samples: image.0, or a list under "samples".
	numbered bool
	pipeline option.Pipeline
	// parameters are the route's own, besides the pipeline's options.
	parameters []string
}

func (s *schema) field(name string) (field, bool) {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return s.fields[i], true
	}
	return field{}, false
}

func (s *schema) textOnly() bool { return slices.Equal(s.fields, []field{expressionField}) }

// form collects a request's fields and options, whichever way they arrive. Its files are parts of the body.
type form struct {
	schema
	limits *preprocess.Limits
	memory *admission.Reservation

	samples     []map[field][]preprocess.File
	expressions int
	settings    []preprocess.Setting
	// layer is where the settings of the query end and those of the body begin.
	layer int
}

func (x *exchange) newForm(s schema) *form {
	return &form{schema: s, limits: &x.server.config.Limits, memory: x.memory}
}

// lookUp finds the field and sample that a flat name, such as mask.2, stands for.
func (f *form) lookUp(name string) (_ field, sample int, ok bool) {
	if f.numbered {
		var number string
		name, number, _ = strings.Cut(name, ".")
		n, err := strconv.ParseUint(number, 10, 31)
		if err != nil {
			return field{}, 0, false
		}
		sample = int(n)
	}
	found, ok := f.field(name)
	return found, sample, ok
}

// addNamed takes a multipart part, or a pair of a query or URL-encoded form.
func (f *form) addNamed(name string, value preprocess.File) error {
	name = strings.TrimSuffix(name, "[]") // As axios and jQuery name a list.
	found, sample, ok := f.lookUp(name)
	if !ok {
		return f.set(name, value.Data)
	}
	if len(value.Data) == 0 && value.Name == "" && found != expressionField { // A browser's unused input.
		return nil
	}
	if found.kind == fileField && isURL(value.Data) {
		var err error
		if value.Data, err = decodeFileText(value.Data); err != nil {
			return fault.In(name, err)
		}
	}
	return f.add(found, sample, value)
}

func (f *form) nameOf(of field, sample int) string {
	if f.numbered {
		return fault.Numbered(of.name, sample)
	}
	return of.name
}

func (f *form) add(to field, sample int, value preprocess.File) error {
	if err := f.reach(sample); err != nil {
		return err
	}
	values := f.samples[sample]
	values[to] = append(values[to], value)
	if err := f.check(to, values[to]); err != nil {
		return fault.In(f.nameOf(to, sample), err)
	}
	return nil
}

// reach makes room for a sample.
func (f *form) reach(sample int) error {
	if err := f.limits.CheckSamples(sample + 1); err != nil {
		return err
	}
	for len(f.samples) <= sample {
		f.samples = append(f.samples, map[field][]preprocess.File{})
	}
	return nil
}

// check applies the limits as values arrive, so that a body of countless small ones is not read to its end.
func (f *form) check(of field, values []preprocess.File) error {
	switch {
	case of == maskField:
		return f.limits.CheckMasks(len(values))
	case of == expressionField:
		f.expressions++
		if err := f.limits.CheckExpressions(f.expressions); err != nil {
			return err
		}
		text := values[len(values)-1].Data
		if err := f.limits.CheckExpressionChars(utf8.RuneCount(text[:min(len(text), utf8.UTFMax*f.limits.ExpressionChars+1)])); err != nil {
			return err
		}
		return f.memory.Grow(int64(len(text))) // It will be copied.
	case len(values) == 1:
		return nil
	case of.kind == jsonField:
		return fault.New(fault.BadRequest, "it was sent twice. Send all of a sample's %s as one JSON list", of.name)
	case f.numbered:
		return fault.New(fault.BadRequest, "it was sent twice. Give each sample its own number")
	}
	return fault.New(fault.BadRequest, "it was sent twice, and this route takes one. For several images, use /v1/batch")
}

var byteOrderMark = []byte("\uFEFF")

// set takes an option or a parameter. Within the query, or within the body, a repeat extends a list.
func (f *form) set(name string, value []byte) error {
	const longest = 4 << 10
	declared := f.pipeline.Option(name)
	if declared == nil && !slices.Contains(f.parameters, name) {
		return f.unknown(name)
	}
	if len(value) > longest {
		return fault.At(name, fault.BadOption, "the value has %d bytes. Send the option's value alone", len(value))
	}
	text := string(bytes.TrimSpace(bytes.TrimPrefix(value, byteOrderMark)))
	if text == "" {
		return nil
	}
	i := slices.IndexFunc(f.settings[f.layer:], func(s preprocess.Setting) bool { return s.Name == name })
	if i < 0 {
		f.settings = append(f.settings, preprocess.Setting{Name: name, Value: text})
		return nil
	}
	earlier := &f.settings[f.layer+i].Value
	if name == indexParameter || declared != nil && declared.Items != "" {
		joined := *earlier + "," + text
		if len(joined) > longest {
			return fault.At(name, fault.BadOption, "the list is too long")
		}
		*earlier = joined
	} else if !strings.EqualFold(*earlier, text) {
		return fault.At(name, fault.BadOption, "it is given twice, as %s and as %s. Send one", fault.Quote(*earlier), fault.Quote(text))
	}
	return nil
}

// takeParameter removes one of the route's own parameters from the settings.
func (f *form) takeParameter(name string) (value string) {
	f.settings = slices.DeleteFunc(f.settings, func(s preprocess.Setting) bool {
		if s.Name == name {
			value = s.Value
		}
		return s.Name == name
	})
	return value
}
