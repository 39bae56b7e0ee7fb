package preprocess

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

// PlanText plans the tensors of expressions alone.
func PlanText(ctx context.Context, expressions []string, options *Options, limits Limits) (*Plan, error) {
	if err := checkOptions(options, option.Images); err != nil {
		return nil, err
	}
	if len(expressions) == 0 {
		return nil, fault.At("expression", MissingField, "there is no expression")
	}
	if err := limits.CheckExpressions(len(expressions)); err != nil {
		return nil, fault.In("expression", err)
	}
	text := newText(options, &limits)
	if err := text.add(ctx, expressions, 0, "expression"); err != nil {
		return nil, err
	}
	p := &Plan{options: options, finish: text.write}
	var extents option.Extents
	extents.Expressions, extents.Tokens = text.complete(p)
	p.listTensors(extents, map[option.Input]bool{option.AnExpression: true}, false)
	return p.complete(&limits)
}

// tokenized holds the ids of a request's expressions, end to end. They are found while planning, since they decide shapes.
type tokenized struct {
	options *Options
	limits  *Limits
	ids     []int32
	ends    []int
	owners  []int64 // Each expression's sample.
	meta    []ExpressionMeta
	width   int
}

func newText(options *Options, limits *Limits) *tokenized {
	return &tokenized{options: options, limits: limits}
}

// add tokenizes one sample's expressions, which came in the named field.
func (t *tokenized) add(ctx context.Context, expressions []string, sample int, field string) error {
	o := t.options
	t.ends, t.owners, t.meta = slices.Grow(t.ends, len(expressions)), slices.Grow(t.owners, len(expressions)), slices.Grow(t.meta, len(expressions))
	for k, expression := range expressions {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.check(expression, k, len(expressions)); err != nil {
			return fault.In(field, err)
		}
		start, truncated := len(t.ids), false
		t.ids, truncated = o.Vocabulary().Encode(t.ids, expression, o.MaxTokens, o.KeepSep)
		t.ends, t.owners = append(t.ends, len(t.ids)), append(t.owners, int64(sample))
		t.meta = append(t.meta, ExpressionMeta{Truncated: truncated})
		t.width = max(t.width, len(t.ids)-start)
	}
	return nil
}

func (t *tokenized) check(expression string, k, of int) error {
	var problem string
	if err := t.limits.CheckExpressionChars(utf8.RuneCountInString(expression)); err != nil {
		return err
	}
	switch {
	case !utf8.ValidString(expression):
		problem = "is not UTF-8. Encode or save it as UTF-8"
	case t.options.Vocabulary().Blank(expression):
		problem = "has no tokens: it is empty, or only spaces and invisible characters. Send some words, or leave the field out"
	default:
		return nil
	}
	which := "the text"
	if of > 1 {
		which = fmt.Sprintf("number %d of %d", k+1, of)
	}
	return fault.New(BadText, "%s %s", which, problem)
}

// complete puts the tokens into a plan's meta, and returns the shape of the token tensors.
func (t *tokenized) complete(p *Plan) (expressions, tokens int) {
	if t.options.PadTo == "max_tokens" {
		t.width = t.options.MaxTokens
	}
	names := make([]string, len(t.ids))
	for i, id := range t.ids {
		names[i] = t.options.Vocabulary().Token(id)
	}
	start := 0
	for i, end := range t.ends {
		t.meta[i].Tokens, start = slices.Clip(names[start:end]), end
	}
	const bytesPerToken = 64 // Its id, its string, and both as JSON.
	p.meta.Profile, p.meta.Expressions, p.metaMemory = t.options.Profile, t.meta, int64(len(t.ids))*bytesPerToken
	return len(t.ends), t.width
}

func (t *tokenized) write(b buffers) {
	if t.options.TokenDType == tensor.Int32 {
		writeTokens[int32](t, b)
	} else {
		writeTokens[int64](t, b)
	}
	clear(b[option.TokenTypeIDs])
	copy(tensor.View[int64](b[option.SampleIndex]), t.owners)
}

func writeTokens[T int32 | int64](t *tokenized, b buffers) {
	ids, attention := tensor.View[T](b[option.InputIDs]), tensor.View[T](b[option.AttentionMask])
	setAll(ids, T(t.options.Vocabulary().PadID()))
	clear(attention)
	start := 0
	for i, end := range t.ends {
		if len(ids) > 0 {
			convert(ids[i*t.width:], t.ids[start:end])
		}
		if len(attention) > 0 {
			setAll(attention[i*t.width:][:end-start], 1)
		}
		start = end
	}
}

func setAll[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
