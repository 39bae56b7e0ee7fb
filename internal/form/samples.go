package form

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// Samples decodes the form's samples for the image pipeline. It can be called only once.
// With an error that lists samples, it returns the others too, and those at fault are empty.
func (f *Form) Samples() ([]preprocess.Sample, error) {
	if err := f.reach(0); err != nil {
		return nil, err
	}
	samples := make([]preprocess.Sample, len(f.samples))
	return samples, f.eachSample(func(i int) (err error) {
		samples[i], err = f.sample(i)
		return err
	})
}

func (f *Form) sample(i int) (preprocess.Sample, error) {
	images, imageErr := f.decode(imageField, i)
	expressions, expressionErr := f.texts(i)
	masks, maskErr := f.decode(maskField, i)
	labels, labelErr := f.decode(labelField, i)
	boxes, boxesErr := f.boxes(i)
	if err := cmp.Or(imageErr, expressionErr, maskErr, labelErr, boxesErr); err != nil {
		return preprocess.Sample{}, err
	}
	if len(images) == 0 {
		name := f.nameOf(imageField, i)
		return preprocess.Sample{}, fault.At(name, fault.MissingField, "the image is missing. With curl, add -F %s=@photo.jpg", name)
	}
	sample := preprocess.Sample{Image: &images[0], Expressions: expressions, Masks: masks, Boxes: boxes}
	if len(labels) > 0 {
		sample.Label = &labels[0]
	}
	return sample, nil
}

// Expressions decodes the expressions of a form that has nothing else. It can be called only once.
func (f *Form) Expressions() ([]string, error) {
	if f.expressions == 0 {
		return nil, fault.At(expressionField.name, fault.MissingField, "there is no expression. With curl, add -d 'expression=the dog on the left'")
	}
	return f.texts(0)
}

func (f *Form) texts(sample int) ([]string, error) {
	files, err := f.decode(expressionField, sample)
	texts := make([]string, len(files))
	for k, file := range files {
		counted := file.Data[:min(len(file.Data), utf8.UTFMax*f.limits.ExpressionChars+1)]
		if err := f.limits.CheckExpressionChars(utf8.RuneCount(counted)); err != nil {
			return nil, fault.In(f.nameOf(expressionField, sample), err)
		}
		if err := f.memory.Grow(int64(len(file.Data))); err != nil {
			return nil, err
		}
		texts[k] = string(file.Data)
	}
	return texts, err
}

func (f *Form) boxes(sample int) ([]preprocess.Box, error) {
	files, err := f.decode(boxesField, sample)
	if len(files) == 0 {
		return nil, err
	}
	boxes, err := ParseBoxes(files[0].Data, f.limits)
	if err == nil {
		err = f.memory.Grow(16 * int64(cap(boxes)))
	}
	return boxes, fault.In(f.nameOf(boxesField, sample), err)
}

// ParseBoxes reads a JSON list of boxes.
func ParseBoxes(text []byte, limits *preprocess.Limits) ([]preprocess.Box, error) {
	const advice = "Send JSON such as [[x1,y1,x2,y2]], in pixels of the upright image"
	count := max(bytes.Count(text, []byte("["))-1, 0)
	if err := limits.CheckBoxes(count); err != nil {
		return nil, err
	}
	boxes := make([]preprocess.Box, 0, count)
	var box preprocess.Box
	err := readRows(text, func(column int, number float32) { box[column%4] = number }, func(row, length int) error {
		if boxes = append(boxes, box); length != 4 {
			return fmt.Errorf("box %d has %d numbers", row, length)
		}
		return nil
	})
	return boxes, explain(err, fault.BadBoxes, advice)
}
