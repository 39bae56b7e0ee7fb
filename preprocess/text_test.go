package preprocess

import (
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

func tokenize(t *testing.T, query string, expressions ...string) (Meta, error) {
	plan, err := PlanText(t.Context(), expressions, resolve(t, query), DefaultLimits())
	if err != nil {
		return Meta{}, err
	}
	result, err := plan.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.Meta, nil
}

func TestFullStopIsAddedOnce(t *testing.T) {
	meta, err := tokenize(t, "profile=grounding-dino", "a dog", " a dog. \n", "a dog\u3000", "a dog.\x1f")
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range meta.Expressions {
		if !slices.Equal(got.Tokens, []string{"[CLS]", "a", "dog", ".", "[SEP]"}) {
			t.Errorf("expression %d gave %q", i, got.Tokens)
		}
	}
}

func TestTextThatTheModelCannotTakeIsRefused(t *testing.T) {
	for _, tt := range []struct{ query, text, mention string }{
		{"profile=owlvit", strings.Repeat("dog ", 15), "number 2 of 2 has 17 tokens, and max_tokens is 16"},
		{"profile=grounding-dino&max_tokens=4", "a dog", "has 5 tokens"},
		{"profile=grounding-dino", " \u200b", "no tokens"},
		{"profile=cris", "&nbsp;", "no tokens"},
		{"profile=clip", "d\xffg", "UTF-8"},
		{"tokenizer=none", "dog", "takes no text"},
	} {
		if _, err := tokenize(t, tt.query, "a", tt.text); fault.CodeOf(err) != BadText || !strings.Contains(err.Error(), tt.mention) {
			t.Errorf("%s, %q gave %v, want a mention of %q", tt.query, tt.text, err, tt.mention)
		}
	}
	if meta, err := tokenize(t, "profile=owlvit", strings.Repeat("dog ", 14)); err != nil || meta.Expressions[0].Truncated {
		t.Errorf("a text that just fits gave %v, %v", meta.Expressions, err)
	}
}

func TestUnknownWordsAreListedInOneWarning(t *testing.T) {
	meta, _ := tokenize(t, "", "the 🐕", "🐕 [UNK] 🐈", "🐀 🐁 🐂 🐃 🐄")
	const want = `"🐕", "🐈", "🐀", "🐁", "🐂", …`
	if got := meta.Warnings; len(got) != 1 || got[0].Code != "unknown_words" || got[0].Field != "expression" || !strings.Contains(got[0].Detail, want) {
		t.Errorf("got %v", got)
	}
	for _, query := range []string{"profile=clip", "max_tokens=2"} {
		if meta, _ := tokenize(t, query, "the 🐕"); len(meta.Warnings) > 0 {
			t.Errorf("%s gave %v", query, meta.Warnings)
		}
	}
}
