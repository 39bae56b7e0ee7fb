package preprocess

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
	"github.com/refprep/refprep/tokenizer"
)

// PlanText plans the tensors of expressions alone.
func PlanText(ctx context.Context, expressions []string, options *Options, limits Limits) (*Plan, error) {
	if err := option.Images.Check(options); err != nil {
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
	options   *Options
	limits    *Limits
	tokenizer *tokenizer.Tokenizer // Set with the first expression, since it may have to be loaded.
	warnings  []Warning
	ids       []int32
	ends      []int
	owners    []int64 // Each expression's sample.
	meta      []ExpressionMeta
	width     int
}

func newText(options *Options, limits *Limits) *tokenized {
	return &tokenized{options: options, limits: limits}
}

// add tokenizes one sample's expressions, which came in the named field.
func (t *tokenized) add(ctx context.Context, expressions []string, sample int, field string) error {
	if len(expressions) == 0 {
		return nil
	}
	if t.tokenizer = t.options.Vocabulary(); t.tokenizer == nil {
		return fault.At(field, BadText, "the profile %s takes no text. Leave the field out, or choose a tokenizer", t.options.Profile)
	}
	t.ends, t.owners, t.meta = slices.Grow(t.ends, len(expressions)), slices.Grow(t.owners, len(expressions)), slices.Grow(t.meta, len(expressions))
	var unknown unknownWords
	for k, expression := range expressions {
		if err := cmp.Or(ctx.Err(), t.limits.CheckExpressionChars(utf8.RuneCountInString(expression))); err != nil {
			return fault.In(field, err)
		}
		encoding, problem := t.encode(expression)
		if problem != "" {
			return fault.At(field, BadText, "%s %s", nameExpression(k, len(expressions)), problem)
		}
		t.width = max(t.width, len(encoding.IDs)-len(t.ids))
		t.ids, t.ends, t.owners = encoding.IDs, append(t.ends, len(encoding.IDs)), append(t.owners, int64(sample))
		t.meta = append(t.meta, ExpressionMeta{Truncated: encoding.Truncated})
		unknown.add(encoding.Unknown)
	}
	if len(unknown) > 0 {
		t.warnings = append(t.warnings, Warning{"unknown_words", field, unknown.String()})
	}
	return nil
}

// encode returns the ids so far with those of one more expression, or else what is wrong with it.
func (t *tokenized) encode(expression string) (encoding tokenizer.Encoding, problem string) {
	o, text := t.options, expression
	if o.FullStop {
		text = withFullStop(expression)
	}
	encoding = t.tokenizer.Tokenize(t.ids, text, o.MaxTokens, o.KeepSep)
	const mostWhenBlank = 3 // The start, a full stop and the end.
	switch {
	case !utf8.ValidString(expression):
		problem = "is not UTF-8. Encode or save it as UTF-8"
	case len(encoding.IDs)-len(t.ids) <= mostWhenBlank && t.tokenizer.Blank(expression):
		problem = "has no tokens: it is empty, or only spaces and invisible characters. Send some words, or leave the field out"
	case encoding.Truncated && !o.Truncate:
		whole, _ := t.tokenizer.Encode(nil, text, math.MaxInt, false)
		problem = fmt.Sprintf("has %d tokens, and max_tokens is %d. Shorten it, or send truncate=true to drop its end", len(whole), o.MaxTokens)
	}
	return encoding, problem
}

// withFullStop ends a caption as Grounding DINO's own code does. That trims as Python does, separator controls included.
func withFullStop(text string) string {
	trimmed := strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
	if strings.HasSuffix(trimmed, ".") {
		return text
	}
	return trimmed + "."
}

func nameExpression(k, of int) string {
	if of == 1 {
		return "the text"
	}
	return fmt.Sprintf("number %d of %d", k+1, of)
}

// unknownWords holds the first few words that a vocabulary cannot spell, quoted, and then an ellipsis.
type unknownWords []string

func (u *unknownWords) add(words []string) {
	const most = 5
	for _, word := range words {
		if len(*u) > most {
			return
		}
		switch quoted := fault.Quote(word); {
		case slices.Contains(*u, quoted):
		case len(*u) == most:
			*u = append(*u, "…")
		default:
			*u = append(*u, quoted)
		}
	}
}

func (u unknownWords) String() string {
	return "the vocabulary cannot spell " + strings.Join(u, ", ") + ", so the model sees only its unknown token there"
}

// complete puts the tokens into a plan's meta, and returns the shape of the token tensors.
func (t *tokenized) complete(p *Plan) (expressions, tokens int) {
	if t.options.PadTo == "max_tokens" {
		t.width = t.options.MaxTokens
	}
	names := make([]string, len(t.ids))
	for i, id := range t.ids {
		names[i] = t.tokenizer.Token(id)
	}
	start := 0
	for i, end := range t.ends {
		t.meta[i].Tokens, start = slices.Clip(names[start:end]), end
	}
	const bytesPerToken = 64 // Its id, its string, and both as JSON.
	p.meta.Profile, p.meta.Expressions, p.metaMemory = t.options.Profile, t.meta, int64(len(t.ids))*bytesPerToken
	p.meta.Warnings = append(p.meta.Warnings, t.warnings...)
	return len(t.ends), t.width
}

func (t *tokenized) write(b buffers) {
	if len(t.ends) == 0 {
		return
	}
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
	setAll(ids, T(t.tokenizer.PadID()))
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
