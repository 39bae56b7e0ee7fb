package tokenizer

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	continuation = "##"
	// maxWordRunes is the longest word that BERT splits; a longer one is unknown.
	maxWordRunes = 100
)

// wordPiece splits a word into the longest pieces that a vocabulary has, from the left.
type wordPiece struct {
	ids     map[string]int32
	unknown int32
	// The most bytes of a word that its first piece, and a later one, can cover. They make the time linear.
	longestFirst, longestLater int
}

func newWordPiece(vocabulary *Vocabulary, unknown string) (*wordPiece, error) {
	if !vocabulary.has(unknown) {
		return nil, fmt.Errorf("the vocabulary lacks the unknown token %s", unknown)
	}
	w := &wordPiece{ids: vocabulary.ids, unknown: vocabulary.ids[unknown]}
	for _, token := range vocabulary.tokens {
		w.longestFirst = max(w.longestFirst, len(token))
		if rest, ok := strings.CutPrefix(token, continuation); ok {
			w.longestLater = max(w.longestLater, len(rest))
		}
	}
	return w, nil
}

func (w *wordPiece) encode(e *encoder, word []byte) {
	start := len(e.IDs)
	if len(word) > maxWordRunes && utf8.RuneCount(word) > maxWordRunes || !w.split(e, word) {
		e.IDs = e.IDs[:start]
		e.noteUnknown(word)
		e.IDs = append(e.IDs, w.unknown)
	}
}

// split adds the ids of a word's pieces, and reports whether they cover it.
func (w *wordPiece) split(e *encoder, word []byte) bool {
	prefix, candidate := 0, word[:min(len(word), w.longestFirst)]
	for {
		id, n := w.longestPiece(candidate, prefix)
		if n == 0 {
			return false
		}
		e.IDs = append(e.IDs, id)
		if word = word[n:]; len(word) == 0 {
			return true
		}
		e.piece = append(append(e.piece[:0], continuation...), word[:min(len(word), w.longestLater)]...)
		prefix, candidate = len(continuation), e.piece
	}
}

// longestPiece returns the longest token that starts candidate, and how many bytes it covers after the prefix.
func (w *wordPiece) longestPiece(candidate []byte, prefix int) (id int32, n int) {
	for end := len(candidate); end > prefix; end-- {
		if end < len(candidate) && !utf8.RuneStart(candidate[end]) {
			continue
		}
		if id, ok := w.ids[string(candidate[:end])]; ok {
			return id, end - prefix
		}
	}
	return 0, 0
}
