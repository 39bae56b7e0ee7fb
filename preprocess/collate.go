package preprocess

import (
	"cmp"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

// The tensors of a collation.
const (
	features = "features"
	tokens   = "tokens"
	lengths  = "lengths"
	order    = "order"
)

// PlanCollation plans one padded batch from sequences of unequal length, as Clotho's clotho_collate_fn makes it.
// The options come from CollationOptions.
func PlanCollation(sequences []Sequence, options *Options, limits Limits) (*Plan, error) {
	if err := checkSequences(sequences, &limits); err != nil {
		return nil, err
	}
	in, out := options.steps.of(sequences)
	count, width := len(sequences), sequences[0].Width
	p := &Plan{options: options, offered: []offer{
		{Tensor: tensor.Tensor{Name: features, DType: tensor.Float32, Shape: []int{count, in, width}}},
		{Tensor: tensor.Tensor{Name: tokens, DType: tensor.Int64, Shape: []int{count, out}}},
		{Tensor: tensor.Tensor{Name: lengths, DType: tensor.Int64, Shape: []int{count}}},
		{Tensor: tensor.Tensor{Name: order, DType: tensor.Int64, Shape: []int{count}}},
	}}
	p.finish = func(b buffers) { options.collate(b, sequences) }
	return p.complete(&limits)
}

func checkSequences(sequences []Sequence, limits *Limits) error {
	if len(sequences) == 0 {
		return fault.At("samples", fault.MissingField, "there are no samples. Send features and tokens for each")
	}
	for i, s := range sequences {
		field := FieldName(features, i)
		switch {
		case s.Width < 1 || len(s.Features) == 0 || len(s.Features)%s.Width != 0:
			return fault.At(field, fault.BadSequence, "send at least one step, each with the same number of values")
		case s.Width != sequences[0].Width:
			return fault.At(field, fault.BadSequence, "a step has %d values here and %d in sample 0. Send [steps, values] with the same width throughout",
				s.Width, sequences[0].Width)
		case slices.ContainsFunc(s.Features, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }):
			return fault.At(field, fault.BadSequence, "a value is not a finite float32. Replace NaN and infinities")
		case len(s.Tokens) == 0:
			return fault.At(FieldName(tokens, i), fault.BadSequence, "send at least one token")
		}
	}
	return limits.CheckSamples(len(sequences))
}

// of returns the number of feature steps and of tokens in the batch.
func (s steps) of(sequences []Sequence) (in, out int) {
	var ins, outs []int
	for _, sequence := range sequences {
		ins, outs = append(ins, len(sequence.Features)/sequence.Width), append(outs, len(sequence.Tokens))
	}
	switch s.rule {
	case "max":
		return slices.Max(ins), slices.Max(outs)
	case "min":
		return slices.Min(ins), slices.Min(outs)
	}
	return s.in, s.out
}

func (o *Options) collate(b buffers, sequences []Sequence) {
	count := len(sequences)
	places, sortedLengths := make([]int64, count), make([]int64, count)
	for i := range places {
		places[i] = int64(i)
	}
	slices.SortStableFunc(places, func(i, j int64) int { return cmp.Compare(len(sequences[i].Tokens), len(sequences[j].Tokens)) })

	allFeatures, allTokens := tensor.View[float32](b[features]), tensor.View[int64](b[tokens])
	in, out := len(allFeatures)/count, len(allTokens)/count
	endToken := sequences[0].Tokens[len(sequences[0].Tokens)-1]
	for row, place := range places {
		s := sequences[place]
		fit(allFeatures[row*in:][:in], s.Features, o.inputPadAt, 0)
		fit(allTokens[row*out:][:out], s.Tokens, o.outputPadAt, endToken)
		sortedLengths[row] = int64(len(s.Tokens))
	}
	copy(tensor.View[int64](b[lengths]), sortedLengths)
	copy(tensor.View[int64](b[order]), places)
}

// fit fills row with values, cut at the end or padded on the given side.
func fit[T any](row, values []T, padAt string, padding T) {
	gap := max(len(row)-len(values), 0)
	if padAt == "start" {
		setAll(row[:gap], padding)
		copy(row[gap:], values)
	} else {
		setAll(row[copy(row, values):], padding)
	}
}
