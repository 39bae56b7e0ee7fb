package tokenizer

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sugarme/tokenizer/model"
	"github.com/sugarme/tokenizer/model/wordpiece"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed vocab/bert-base-uncased.txt
var bertBaseUncased string

var defaultTokenizer = sync.OnceValue(func() *Tokenizer {
	t, err := fromLines(bertBaseUncased, true)
	if err != nil {
		panic(err)
	}
	return t
})

// Default returns the tokenizer of bert-base-uncased, whose vocabulary is embedded.
func Default() *Tokenizer { return defaultTokenizer() }

// New returns a tokenizer for the contents of a vocab.txt: one token a line, numbered from 0.
// It must have [PAD], [UNK], [CLS] and [SEP]. With lowercase, texts lose their capitals and their accents.
func New(vocab []byte, lowercase bool) (*Tokenizer, error) {
	lines, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), vocab)
	if err != nil || !utf8.Valid(lines) {
		return nil, errors.New("the vocabulary is not UTF-8 text; use the model's vocab.txt, which has one token a line")
	}
	return fromLines(string(lines), lowercase)
}

func fromLines(lines string, lowercase bool) (*Tokenizer, error) {
	count := strings.Count(lines, "\n") + 1
	t := &Tokenizer{lowercase: lowercase, tokens: make([]string, 0, count), ids: make(model.Vocab, count)}
	// The model shares the map. Built before it is filled, it skips a reverse map that takes longer than all the rest.
	t.model = wordpiece.NewWordPieceBuilder().Vocab(&t.ids).Build()
	for line := range strings.Lines(lines) {
		token := strings.TrimRightFunc(line, unicode.IsSpace)
		t.ids[token] = len(t.tokens) // Of repeated tokens the last wins, as in Hugging Face.
		t.tokens = append(t.tokens, token)
		if strings.HasPrefix(token, continuation) {
			t.longestContinuation = max(t.longestContinuation, len(token)-len(continuation))
		}
		t.longestToken = max(t.longestToken, len(token))
	}

	var missing []string
	special := func(token string) int32 {
		id, ok := t.ids[token]
		if !ok {
			missing = append(missing, token)
		}
		t.specials = append(t.specials, token)
		return int32(id)
	}
	t.pad, t.unknown, t.cls, t.sep = special("[PAD]"), special("[UNK]"), special("[CLS]"), special("[SEP]")
	if missing != nil {
		return nil, fmt.Errorf("the vocabulary has no line for %s; use a WordPiece model's vocab.txt, which has one token a line",
			strings.Join(missing, ", "))
	}
	if _, ok := t.ids["[MASK]"]; ok {
		special("[MASK]")
	}
	return t, nil
}
