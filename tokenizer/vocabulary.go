package tokenizer

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Vocabulary numbers the pieces of words.
type Vocabulary struct {
	ids    map[string]int32
	tokens []string
}

// NewVocabulary returns the vocabulary of a vocab.json or a tokenizer.json. It keeps the map.
func NewVocabulary(ids map[string]int32) (*Vocabulary, error) {
	// A vocab.txt that repeats a line leaves a gap, so the ids can pass the count. They may not run away from it.
	bound, size := 2*len(ids)+1024, 0
	for token, id := range ids {
		if id < 0 || int(id) >= bound {
			return nil, fmt.Errorf("the token %q has the id %d, in a vocabulary of %d tokens", token, id, len(ids))
		}
		size = max(size, int(id)+1)
	}
	v := &Vocabulary{ids, make([]string, size)}
	for token, id := range ids {
		if other := v.tokens[id]; other != "" {
			return nil, fmt.Errorf("the tokens %q and %q both have the id %d", min(token, other), max(token, other), id)
		}
		v.tokens[id] = token
	}
	return v, nil
}

// ParseVocabulary returns the vocabulary of a vocab.txt: one token a line, numbered from 0.
func ParseVocabulary(file []byte) (*Vocabulary, error) {
	lines, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), file)
	if err != nil || !utf8.Valid(lines) {
		return nil, errors.New("the vocabulary is not UTF-8 text; use the model's vocab.txt, which has one token a line")
	}
	return vocabularyOfLines(string(lines)), nil
}

func vocabularyOfLines(lines string) *Vocabulary {
	v := sizedVocabulary(strings.Count(lines, "\n") + 1)
	for line := range strings.Lines(lines) {
		v.add(strings.TrimRightFunc(line, unicode.IsSpace))
	}
	return v
}

func sizedVocabulary(count int) *Vocabulary {
	return &Vocabulary{make(map[string]int32, count), make([]string, 0, count)}
}

// add numbers the next token. Of repeated tokens the last wins, as in Hugging Face.
func (v *Vocabulary) add(token string) {
	v.ids[token] = int32(len(v.tokens))
	v.tokens = append(v.tokens, token)
}

func (v *Vocabulary) has(token string) bool {
	_, ok := v.ids[token]
	return ok
}
