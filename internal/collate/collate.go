// Package collate pads sequences of unequal length into one batch, as Clotho's clotho_collate_fn does.
// It knows nothing of images or of where its tensors go.
package collate

import (
	"cmp"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

// Sequence is one sample of a collation.
type Sequence struct {
	// Features holds the steps one after another, Width values each.
	Features []float32
	Width    int
	Tokens   []int64
}

// Tensors checks the sequences, and returns the batch's tensors without their data.
func Tensors(sequences []Sequence, o *option.Set) ([]tensor.Tensor, error) {
	if err := check(sequences); err != nil {
		return nil, err
	}
	in, out := lengths(sequences, o.Steps)
	count, width := len(sequences), sequences[0].Width
	return []tensor.Tensor{
		{Name: option.Features, DType: tensor.Float32, Shape: []int{count, in, width}},
		{Name: option.Tokens, DType: tensor.Int64, Shape: []int{count, out}},
		{Name: option.Lengths, DType: tensor.Int64, Shape: []int{count}},
		{Name: option.Order, DType: tensor.Int64, Shape: []int{count}},
	}, nil
}

func check(sequences []Sequence) error {
	if len(sequences) == 0 {
		return fault.At("samples", fault.MissingField, "there are no samples. Send features and tokens for each")
	}
	for i, s := range sequences {
		field := fault.Numbered(option.Features, i)
		switch {
		case s.Width < 1 || len(s.Features) == 0 || len(s.Features)%s.Width != 0:
			return fault.At(field, fault.BadSequence, "send at least one step, each with the same number of values")
		case s.Width != sequences[0].Width:
			return fault.At(field, fault.BadSequence, "a step has %d values here and %d in sample 0. Send [steps, values] with the same width throughout",
				s.Width, sequences[0].Width)
		case !allFinite(s.Features):
			return fault.At(field, fault.BadSequence, "a value is not a finite float32. Replace NaN and infinities")
		case len(s.Tokens) == 0:
			return fault.At(fault.Numbered(option.Tokens, i), fault.BadSequence, "send at least one token")
		}
	}
	return nil
}

// allFinite has no branch for each value: 0 times v is NaN for NaN and infinities, and NaN stays in a sum.
func allFinite(values []float32) bool {
	var a, b, c, d float32
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+0*values[0], b+0*values[1], c+0*values[2], d+0*values[3]
	}
	for _, v := range values {
		a += 0 * v
	}
	return a+b+c+d == 0
}

// lengths returns the number of feature steps and of tokens in the batch.
func lengths(sequences []Sequence, s option.Steps) (in, out int) {
	var ins, outs []int
	for _, sequence := range sequences {
		ins, outs = append(ins, len(sequence.Features)/sequence.Width), append(outs, len(sequence.Tokens))
	}
	switch s.Rule {
	case "max":
		return slices.Max(ins), slices.Max(outs)
	case "min":
		return slices.Min(ins), slices.Min(outs)
	}
	return s.In, s.Out
}

// Fill writes the data of those of Tensors that b has, by name.
func Fill(b map[string][]byte, sequences []Sequence, o *option.Set) {
	count := len(sequences)
	places, sortedLengths := make([]int64, count), make([]int64, count)
	for i := range places {
		places[i] = int64(i)
	}
	slices.SortStableFunc(places, func(i, j int64) int { return cmp.Compare(len(sequences[i].Tokens), len(sequences[j].Tokens)) })

	allFeatures, allTokens := tensor.View[float32](b[option.Features]), tensor.View[int64](b[option.Tokens])
	in, out := len(allFeatures)/count, len(allTokens)/count
	endToken := sequences[0].Tokens[len(sequences[0].Tokens)-1]
	for row, place := range places {
		s := sequences[place]
		fit(allFeatures[row*in:][:in], s.Features, o.InputPadAt, 0)
		fit(allTokens[row*out:][:out], s.Tokens, o.OutputPadAt, endToken)
		sortedLengths[row] = int64(len(s.Tokens))
	}
	copy(tensor.View[int64](b[option.Lengths]), sortedLengths)
	copy(tensor.View[int64](b[option.Order]), places)
}

// fit fills row with values, cut at the end or padded on the given side.
func fit[T comparable](row, values []T, padAt string, padding T) {
	gap := max(len(row)-len(values), 0)
	padded, kept := row[len(row)-gap:], row
	if padAt == "start" {
		padded, kept = row[:gap], row[gap:]
	}
	copy(kept, values)
	var zero T
	if padding == zero { // Features are padded by megabytes.
		clear(padded)
		return
	}
	for i := range padded {
		padded[i] = padding
	}
}
