package form

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// Sequences decodes the form's samples for collation. It can be called only once.
func (f *Form) Sequences() ([]preprocess.Sequence, error) {
	sequences := make([]preprocess.Sequence, len(f.samples))
	return sequences, f.eachSample(func(i int) error { return f.readSequence(&sequences[i], i) })
}

func (f *Form) readSequence(s *preprocess.Sequence, i int) (err error) {
	sent := map[field][]byte{}
	for _, needed := range f.fields {
		files, err := f.decode(needed, i)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			return fault.At(f.nameOf(needed, i), fault.MissingField, "it is missing. Each sample needs features and tokens")
		}
		sent[needed] = files[0].Data
	}
	if s.Features, s.Width, err = f.parseFeatures(sent[featuresField]); err != nil {
		return fault.In(f.nameOf(featuresField, i), explain(err, fault.BadSequence, "Send [steps, values] as a numeric .npy file or as JSON lists"))
	}
	s.Tokens, err = f.parseTokens(sent[tokensField])
	return fault.In(f.nameOf(tokensField, i), explain(err, fault.BadSequence, "Send a JSON list of whole numbers"))
}

func (f *Form) parseFeatures(data []byte) (values []float32, width int, err error) {
	if jsonwalk.First(data) == '[' {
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

// mostNumbers is a bound on the numbers in a JSON text.
func mostNumbers(text []byte) int { return bytes.Count(text, []byte(",")) + 1 }

// parseRows reads a JSON list of equally long lists of numbers.
func (f *Form) parseRows(text []byte) (values []float32, width int, err error) {
	most := mostNumbers(text)
	if err := f.memory.Grow(4 * int64(most)); err != nil {
		return nil, 0, err
	}
	values = make([]float32, 0, most)
	err = readRows(text, func(_ int, number float32) { values = append(values, number) }, func(row, length int) error {
		if row == 0 {
			width = length
		}
		if length != width {
			return fmt.Errorf("row %d has %d numbers, and row 0 has %d", row, length, width)
		}
		return nil
	})
	return values, width, err
}

// readRows reads a JSON list of lists of numbers, as NumPy's float32 would.
func readRows(text []byte, take func(column int, number float32), endRow func(row, length int) error) error {
	return jsonwalk.Walk(text, "it", func(r jsonwalk.Reader) error {
		return r.List("a list", func(row int) error {
			length := 0
			err := r.List("a list", func(column int) error {
				text, err := r.Number()
				number, _ := strconv.ParseFloat(string(text), 64) // Out of range is infinite, which the plan refuses.
				take(column, float32(number))
				length++
				return err
			})
			if err != nil {
				return err
			}
			return endRow(row, length)
		})
	})
}

func (f *Form) parseTokens(text []byte) ([]int64, error) {
	most := mostNumbers(text)
	if err := f.memory.Grow(8 * int64(most)); err != nil {
		return nil, err
	}
	ids := make([]int64, 0, most)
	err := jsonwalk.Walk(text, "it", func(r jsonwalk.Reader) error {
		return r.List("a list", func(i int) error {
			number, err := r.Number()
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
	})
	return ids, err
}
