package preprocess

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

// PlanText plans the tensors of expressions alone.
func PlanText(ctx context.Context, expressions []string, options *Options, limits Limits) (*Plan, error) {
	if len(expressions) == 0 {
		return nil, fault.At("expression", fault.MissingField, "there is no expression. With curl, add -d 'expression=the dog on the left'")
	}
	p := &Plan{options: options}
	unnumbered := func(field string, _ int) string { return field }
	text, err := p.planText(ctx, []Sample{{Expressions: expressions}}, unnumbered, &limits)
	if err != nil {
		return nil, err
	}
	p.offered = offers(options, extents{expressions: len(expressions), tokens: text.width}, map[string]bool{anExpression: true})
	p.finish = text.write
	return p.complete(&limits)
}

// tokenized holds the ids of a request's expressions, end to end.
type tokenized struct {
	options *Options
	ids     []int32
	ends    []int
	owners  []int64 // Each expression's sample.
	width   int
}

// planText tokenizes at once, since the ids decide shapes and meta.
func (p *Plan) planText(ctx context.Context, samples []Sample, field func(string, int) string, limits *Limits) (*tokenized, error) {
	o, total := p.options, 0
	for _, sample := range samples {
		total += len(sample.Expressions)
	}
	if err := limits.CheckExpressions(total); err != nil {
		return nil, fault.In("expression", err)
	}
	text := &tokenized{options: o, ends: make([]int, 0, total), owners: make([]int64, 0, total)}
	p.meta.Profile, p.meta.Expressions = o.profile, make([]ExpressionMeta, 0, total)
	for i, sample := range samples {
		for k, expression := range sample.Expressions {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := o.checkExpression(expression, k, len(sample.Expressions), limits); err != nil {
				return nil, fault.In(field("expression", i), err)
			}
			p.meta.Expressions = append(p.meta.Expressions, ExpressionMeta{Truncated: text.add(expression, i)})
		}
	}
	if o.padTo == "max_tokens" {
		text.width = o.maxTokens
	}
	text.spell(p.meta.Expressions)
	const bytesPerToken = 64 // Its id, its string, and both as JSON.
	p.extraMemory += int64(len(text.ids)) * bytesPerToken
	return text, nil
}

func (o *Options) checkExpression(expression string, k, of int, limits *Limits) error {
	var problem string
	if err := limits.CheckExpressionChars(utf8.RuneCountInString(expression)); err != nil {
		return err
	}
	switch {
	case !utf8.ValidString(expression):
		problem = "is not UTF-8. Encode or save it as UTF-8"
	case o.vocabulary().Blank(expression):
		problem = "has no tokens: it is empty, or only spaces and invisible characters. Send some words, or leave the field out"
	default:
		return nil
	}
	which := "the text"
	if of > 1 {
		which = fmt.Sprintf("number %d of %d", k+1, of)
	}
	return fault.New(fault.BadText, "%s %s", which, problem)
}

func (t *tokenized) add(expression string, owner int) (truncated bool) {
	start := len(t.ids)
	t.ids, truncated = t.options.vocabulary().Encode(t.ids, expression, t.options.maxTokens, t.options.keepSep)
	t.ends, t.owners = append(t.ends, len(t.ids)), append(t.owners, int64(owner))
	t.width = max(t.width, len(t.ids)-start)
	return truncated
}

func (t *tokenized) spell(meta []ExpressionMeta) {
	names, vocabulary := make([]string, len(t.ids)), t.options.vocabulary()
	for i, id := range t.ids {
		names[i] = vocabulary.Token(id)
	}
	start := 0
	for i, end := range t.ends {
		meta[i].Tokens, start = slices.Clip(names[start:end]), end
	}
}

func (t *tokenized) write(b buffers) {
	if t.options.tokenDType == tensor.Int32 {
		writeTokens[int32](t, b)
	} else {
		writeTokens[int64](t, b)
	}
	clear(b[tokenTypeIDs])
	copy(tensor.View[int64](b[sampleIndex]), t.owners)
}

func writeTokens[T int32 | int64](t *tokenized, b buffers) {
	ids, attention := tensor.View[T](b[inputIDs]), tensor.View[T](b[attentionMask])
	setAll(ids, T(t.options.vocabulary().PadID()))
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
