package handlers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

func only(values []preprocess.File) *preprocess.File {
	if len(values) == 0 {
		return nil
	}
	return &values[0]
}

// imageSamples returns the form's samples for the image pipeline.
func (f *form) imageSamples() ([]preprocess.Sample, error) {
	samples := make([]preprocess.Sample, len(f.samples))
	for i, values := range f.samples {
		samples[i] = preprocess.Sample{Image: only(values[imageField]), Masks: values[maskField], Label: only(values[labelField])}
		samples[i].Expressions = make([]string, len(values[expressionField]))
		for k, text := range values[expressionField] {
			samples[i].Expressions[k] = string(text.Data)
		}
		if text := only(values[boxesField]); text != nil {
			var err error
			if samples[i].Boxes, err = f.parseBoxes(text.Data); err != nil {
				return nil, fault.In(f.nameOf(boxesField, i), err)
			}
		}
	}
	return samples, nil
}

func (f *form) parseBoxes(text []byte) ([]preprocess.Box, error) {
	if err := f.limits.CheckBoxes(bytes.Count(text, []byte("[")) - 1); err != nil {
		return nil, err
	}
	corners, width, err := f.parseRows(text)
	if err == nil && width != 4 && width != noRows {
		err = fmt.Errorf("a box has %d numbers", width)
	}
	if err != nil {
		return nil, explain(err, fault.BadBoxes, "Send JSON such as [[x1,y1,x2,y2]], in pixels of the upright image")
	}
	boxes := make([]preprocess.Box, len(corners)/4)
	for k := range boxes {
		boxes[k] = preprocess.Box(corners[4*k:])
	}
	return boxes, nil
}

// explain turns a parser's plain error into a refusal with advice.
func explain(err error, code fault.Code, advice string) error {
	if fault.CodeOf(err) != fault.Internal {
		return err
	}
	return fault.New(code, "%v. %s", err, advice)
}

// sequences returns the form's samples for collation.
func (f *form) sequences() ([]preprocess.Sequence, error) {
	sequences := make([]preprocess.Sequence, len(f.samples))
	for i, values := range f.samples {
		for _, needed := range f.fields {
			if len(values[needed]) == 0 {
				return nil, fault.At(f.nameOf(needed, i), fault.MissingField, "it is missing. Each sample needs features and tokens")
			}
		}
		s := &sequences[i]
		var err error
		if s.Features, s.Width, err = f.parseFeatures(values[featuresField][0].Data); err != nil {
			return nil, fault.In(f.nameOf(featuresField, i), explain(err, fault.BadSequence, "Send [steps, values] as a numeric .npy file or as JSON lists"))
		}
		if s.Tokens, err = f.parseTokens(values[tokensField][0].Data); err != nil {
			return nil, fault.In(f.nameOf(tokensField, i), explain(err, fault.BadSequence, "Send a JSON list of whole numbers"))
		}
	}
	return sequences, nil
}

func looksLikeList(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark)), []byte("["))
}

func (f *form) parseFeatures(data []byte) (values []float32, width int, err error) {
	if looksLikeList(data) {
		return f.parseRows(data)
	}
	header, payload, err := tensor.ParseNPY(data)
	if err != nil {
		return nil, 0, err
	}
	if err := f.memory.Grow(4 * int64(len(payload))); err != nil { // An element has at least one byte.
		return nil, 0, err
	}
	values, err = header.Float32s(payload)
	f.memory.Shrink(4 * int64(len(payload)-len(values)))
	if err != nil {
		return nil, 0, err
	}
	if len(header.Shape) != 2 {
		return nil, 0, fmt.Errorf("the array's shape is %v", header.Shape)
	}
	return values, header.Shape[1], nil
}

const noRows = -1

// parseRows reads a JSON list of equally long lists of numbers, as NumPy's float32 would.
func (f *form) parseRows(text []byte) (values []float32, width int, err error) {
	most := bytes.Count(text, []byte(",")) + 1
	if err := f.memory.Grow(4 * int64(most)); err != nil {
		return nil, 0, err
	}
	values, width = make([]float32, 0, most), noRows
	err = parseList(text, func(lists numberLists, row int) error {
		start := len(values)
		err := lists.each(func(int) error {
			number, err := lists.number()
			value, _ := strconv.ParseFloat(string(number), 64) // Out of range is infinite, which the plan refuses.
			values = append(values, float32(value))
			return err
		})
		if row == 0 {
			width = len(values)
		}
		if err == nil && len(values)-start != width {
			return fmt.Errorf("row %d has %d numbers, and row 0 has %d", row, len(values)-start, width)
		}
		return err
	})
	return values, width, err
}

func (f *form) parseTokens(text []byte) ([]int64, error) {
	most := bytes.Count(text, []byte(",")) + 1
	if err := f.memory.Grow(8 * int64(most)); err != nil {
		return nil, err
	}
	ids := make([]int64, 0, most)
	err := parseList(text, func(lists numberLists, i int) error {
		number, err := lists.number()
		if err != nil {
			return err
		}
		id, err := strconv.ParseInt(string(number), 10, 64)
		if err != nil { // NumPy's tolist writes a float array's 7 as 7.0.
			value, _ := strconv.ParseFloat(string(number), 64)
			if value != math.Trunc(value) || math.Abs(value) > 1<<53 {
				return fmt.Errorf("token %d is %s", i, fault.Clip(string(number)))
			}
			id = int64(value)
		}
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// numberLists reads nested JSON lists of numbers. Its errors are plain, for explain.
type numberLists struct{ decoder *jsontext.Decoder }

var errNotJSON = errors.New("it is not valid JSON")

func parseList(text []byte, item func(lists numberLists, i int) error) error {
	lists := numberLists{newDecoder(text)}
	if err := lists.each(func(i int) error { return item(lists, i) }); err != nil {
		return err
	}
	if _, err := lists.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errNotJSON
	}
	return nil
}

func (l numberLists) each(item func(i int) error) error {
	if token, err := l.decoder.ReadToken(); err != nil {
		return errNotJSON
	} else if token.Kind() != '[' {
		return fmt.Errorf("%s stands where a list belongs", fault.Quote(token.String()))
	}
	for i := 0; l.decoder.PeekKind() != ']'; i++ {
		if err := item(i); err != nil {
			return err
		}
	}
	_, err := l.decoder.ReadToken()
	return err
}

func (l numberLists) number() ([]byte, error) {
	value, err := l.decoder.ReadValue()
	if err != nil {
		return nil, errNotJSON
	}
	if value.Kind() != '0' {
		return nil, fmt.Errorf("%s stands where a number belongs", fault.Quote(string(value[:min(len(value), 100)])))
	}
	return value, nil
}
