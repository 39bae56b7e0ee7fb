// Package form reads a request's fields and options, whichever way they arrive: in a query, a multipart, JSON or raw body,
// or an inference request. It knows how clients spell things, and neither opens a file nor touches a connection.
package form

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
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
	name string
	kind fieldKind
}

var (
	imageField      = field{"image", fileField}
	expressionField = field{"expression", textField}
	maskField       = field{"mask", fileField}
	labelField      = field{"label", fileField}
	boxesField      = field{"boxes", jsonField}
	featuresField   = field{"features", npyField}
	tokensField     = field{"tokens", jsonField}

	sampleFields = []field{imageField, expressionField, maskField, labelField, boxesField}
)

// Schema says what a route takes. The zero Schema takes the image pipeline's options alone.
type Schema struct {
	fields []field
	// Numbered routes take several samples: image.0, or a list under "samples".
	Numbered bool
	Pipeline option.Pipeline
	// Parameters are the route's own, besides the pipeline's options. Repeating one of Lists extends it.
	Parameters, Lists []string
	// AnyFile keeps the multipart parts of all other names, in Form.Files.
	AnyFile bool
}

// The schemas of the routes that take samples.
var (
	Sample    = Schema{fields: sampleFields}
	Batch     = Schema{fields: sampleFields, Numbered: true}
	Text      = Schema{fields: []field{expressionField}}
	Sequences = Schema{fields: []field{featuresField, tokensField}, Numbered: true, Pipeline: option.Collation}
)

func (s *Schema) field(name string) (field, bool) {
	if i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name }); i >= 0 {
		return s.fields[i], true
	}
	return field{}, false
}

// TextOnly reports whether the route takes expressions and no files.
func (s *Schema) TextOnly() bool { return slices.Equal(s.fields, Text.fields) }

// Memory is the budget that a form's own allocations count against.
type Memory interface {
	Grow(bytes int64) error
	Shrink(bytes int64)
}

// Form collects a request's fields and options. Its files are parts of the body, which it rearranges in place.
type Form struct {
	Schema
	// Settings are the options and parameters, those of the query first.
	Settings []option.Setting
	// Files are the parts that AnyFile keeps, each with the part's name.
	Files []preprocess.File

	limits *preprocess.Limits
	memory Memory

	samples []map[field][]value
	// refused has the first fault in each sample's fields, so that one error can name them all.
	refused     map[int]error
	expressions int
	// querySettings is how many of Settings came from the query.
	querySettings int
}

// value is what was sent for a field. It is decoded in place, and so only after the whole body has been read.
type value struct {
	preprocess.File
	encoding encoding
}

type encoding int

const (
	plain    encoding = iota
	formPart          // A file may also be a data: URL.
	jsonValue
)

// New returns an empty form.
func New(schema Schema, limits *preprocess.Limits, memory Memory) *Form {
	return &Form{Schema: schema, limits: limits, memory: memory, refused: map[int]error{}}
}

// lookUp finds the field and sample that a flat name, such as mask.2, stands for.
func (f *Form) lookUp(name string) (_ field, sample int, ok bool) {
	if f.Numbered {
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
func (f *Form) addNamed(name string, file preprocess.File) error {
	name = strings.TrimSuffix(name, "[]") // As axios and jQuery name a list.
	found, sample, ok := f.lookUp(name)
	if !ok {
		return f.set(name, file.Data)
	}
	if len(file.Data) == 0 && file.Name == "" && found != expressionField { // A browser's unused input.
		return nil
	}
	return f.add(found, sample, value{file, formPart})
}

func (f *Form) nameOf(of field, sample int) string {
	if f.Numbered {
		return fault.Numbered(of.name, sample)
	}
	return of.name
}

func (f *Form) add(to field, sample int, v value) error {
	if err := f.reach(sample); err != nil || f.refused[sample] != nil {
		return err
	}
	values := f.samples[sample]
	values[to] = append(values[to], v)
	if err := f.checkCount(to, len(values[to])); err != nil {
		return f.refuse(sample, fault.In(f.nameOf(to, sample), err))
	}
	return nil
}

// refuse notes a sample's fault and returns nil, if the other samples are still worth reading. Otherwise it returns err.
func (f *Form) refuse(sample int, err error) error {
	if code := fault.CodeOf(err); !f.Numbered || code == fault.TooLarge || code == fault.Overloaded || code == fault.Internal {
		return err
	}
	f.refused[sample] = err
	return nil
}

// eachSample calls decode for the samples that are not yet at fault. Its error lists all that are.
func (f *Form) eachSample(decode func(sample int) error) error {
	var faults fault.Batch
	for i := range f.samples {
		if f.refused[i] == nil {
			if err := f.refuse(i, decode(i)); err != nil {
				return err
			}
		}
		faults.Add(i, f.refused[i])
	}
	return faults.Err()
}

// reach makes room for a sample.
func (f *Form) reach(sample int) error {
	if err := f.limits.CheckSamples(sample + 1); err != nil {
		return err
	}
	for len(f.samples) <= sample {
		f.samples = append(f.samples, map[field][]value{})
	}
	return nil
}

// checkCount applies the limits as values arrive, so that a body of countless small ones is not read to its end.
func (f *Form) checkCount(of field, count int) error {
	switch {
	case of == maskField:
		return f.limits.CheckMasks(count)
	case of == expressionField:
		f.expressions++
		return f.limits.CheckExpressions(f.expressions)
	case count == 1:
		return nil
	case of.kind == jsonField:
		return fault.New(fault.BadRequest, "it was sent twice. Send all of a sample's %s as one JSON list", of.name)
	case f.Numbered:
		return fault.New(fault.BadRequest, "it was sent twice. Give each sample its own number")
	}
	return fault.New(fault.BadRequest, "it was sent twice, and this route takes one. For several images, use /v1/batch")
}

const longestSetting = 4 << 10

func (f *Form) isSetting(name string) bool {
	return f.Pipeline.Option(name) != nil || slices.Contains(f.Parameters, name)
}

// isPredictorMark is true of what a profile with a model server is listed with, since the list may be sent back as it is.
func isPredictorMark(name string, value []byte) bool {
	return name == "predictor" && string(value) == "true"
}

// set takes an option or a parameter. Within the query, or within the body, a repeat extends a list.
func (f *Form) set(name string, value []byte) error {
	if isPredictorMark(name, value) {
		return nil
	}
	if !f.isSetting(name) {
		return f.unknown(name)
	}
	if len(value) > longestSetting {
		return fault.At(name, fault.BadOption, "the value has %d bytes. Send the option's value alone", len(value))
	}
	text := string(bytes.TrimSpace(jsonwalk.TrimMark(value)))
	if text == "" {
		return nil
	}
	i := slices.IndexFunc(f.Settings[f.querySettings:], func(s option.Setting) bool { return s.Name == name })
	if i < 0 {
		f.Settings = append(f.Settings, option.Setting{Name: name, Value: text})
		return nil
	}
	earlier := &f.Settings[f.querySettings+i].Value
	if declared := f.Pipeline.Option(name); slices.Contains(f.Lists, name) || declared != nil && declared.Items != "" {
		if *earlier += "," + text; len(*earlier) > longestSetting {
			return fault.At(name, fault.BadOption, "the list is too long")
		}
	} else if !strings.EqualFold(*earlier, text) {
		return fault.At(name, fault.BadOption, "it is given twice, as %s and as %s. Send one", fault.Quote(*earlier), fault.Quote(text))
	}
	return nil
}

// TakeParameter removes one of the route's own parameters from the settings, and returns its value or "".
func (f *Form) TakeParameter(name string) (value string) {
	f.Settings = slices.DeleteFunc(f.Settings, func(s option.Setting) bool {
		if s.Name == name {
			value = s.Value
		}
		return s.Name == name
	})
	return value
}

// explain turns a parser's plain error into a refusal, with advice if there is any.
func explain(err error, code fault.Code, advice string) error {
	switch {
	case fault.CodeOf(err) != fault.Internal:
		return err
	case advice == "":
		return fault.New(code, "%v", err)
	}
	return fault.New(code, "%v. %s", err, advice)
}
