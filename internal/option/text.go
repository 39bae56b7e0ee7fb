package option

import (
	"maps"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
	"github.com/refprep/refprep/tokenizer"
)

// The values of the tokenizer option that name no embedded tokenizer.
const (
	CustomTokenizer = "custom"
	NoTokenizer     = "none"
)

var embeddedTokenizers = map[string]func() *tokenizer.Tokenizer{
	"bert": tokenizer.Default, "clip": tokenizer.CLIP, "clip-owlvit": tokenizer.OWLViT, "clip-openai": tokenizer.OpenAICLIP,
}

// MostTokens is the largest max_tokens.
const MostTokens = 512

var textOptions = []Option{
	{"tokenizer", "Text", "bert", "An embedded tokenizer, `custom` for the one in the profile's own files, or `none` for a model that takes no text.",
		choice(func(o *Set) *string { return &o.Tokenizer }, append(slices.Sorted(maps.Keys(embeddedTokenizers)), CustomTokenizer, NoTokenizer)...)},
	{"max_tokens", "Text", "20", "The most tokens in an expression, from 2 to 512, its start and end tokens included.",
		integer(func(o *Set) *int { return &o.MaxTokens }, 2, MostTokens)},
	{"truncate", "Text", "true", "Cut an expression that has more than `max_tokens`. Otherwise it is refused.",
		boolean(func(o *Set) *bool { return &o.Truncate })},
	{"keep_sep", "Text", "false", "Close a cut expression with the end token, such as `[SEP]`, as Hugging Face does. CGFormer's training drops it.",
		boolean(func(o *Set) *bool { return &o.KeepSep })},
	{"full_stop", "Text", "false", "End each expression with a full stop, unless it has one. Grounding DINO needs it.",
		boolean(func(o *Set) *bool { return &o.FullStop })},
	{"pad_to", "Text", "max_tokens", "Pad the ids to `max_tokens`, or to the request's longest expression.",
		choice(func(o *Set) *string { return &o.PadTo }, "max_tokens", "longest")},
	{"token_dtype", "Text", "int64", "The type of the token tensors.",
		choice(func(o *Set) *tensor.DType { return &o.TokenDType }, tensor.Int64, tensor.Int32)},
}

// Vocabulary returns the tokenizer in force, or nil if the options take no text.
func (o *Set) Vocabulary() *tokenizer.Tokenizer {
	switch o.Tokenizer {
	case CustomTokenizer:
		return o.custom
	case NoTokenizer:
		return nil
	}
	return embeddedTokenizers[o.Tokenizer]()
}

// WithTokenizer returns a copy of the options that has, and uses, a tokenizer of its own.
func (o *Set) WithTokenizer(t *tokenizer.Tokenizer) *Set {
	changed := *o
	changed.Tokenizer, changed.custom = CustomTokenizer, t
	return &changed
}

func (o *Set) checkTokenizer() error {
	if o.Tokenizer == CustomTokenizer && o.custom == nil {
		return fault.At("tokenizer", fault.BadOption,
			"this profile has no custom tokenizer. A model folder gives one, and so does the key vocab in a profile file")
	}
	return nil
}
