// Package tokenizer turns text into the ids that BERT and CLIP models were trained on: the same ones as
// Hugging Face's tokenizers give, or for [OpenAICLIP] as OpenAI's does. It knows nothing of tensors or of files.
//
// Letters that are newer than Go's Unicode tables may be read differently.
package tokenizer

import (
	"bytes"
	"strings"
	"sync"
)

// Tokenizer encodes text with one vocabulary. It is safe for concurrent use.
type Tokenizer struct {
	scheme
	tokens          map[int32]string // The added ones.
	vocabulary      *Vocabulary
	start, end, pad int32
	// Added tokens are looked for in the text as it came, and then in the normalised text.
	verbatim, normalized addedTokens
	// wholeText is set if the text cannot be normalised in parts that end at a space.
	wholeText bool
}

// scheme is what differs between BERT and CLIP.
type scheme interface {
	// normalize appends the normal form of text to dst. All its white space is U+0020.
	normalize(e *encoder, dst []byte, text string) []byte
	// encodeWord adds the ids of the word that starts a normalised text, and returns the word's length.
	encodeWord(e *encoder, text []byte) int
}

// Encoding is the result of tokenizing one text.
type Encoding struct {
	IDs []int32
	// Truncated reports whether the ids were cut.
	Truncated bool
	// Unknown lists, in their normal form, the words for which IDs has the unknown token.
	Unknown []string
}

// Encode appends to ids the ids of the start token, text and the end token, unpadded, and reports whether they were
// cut to maxTokens. A cut drops the end token, unless keepSep puts it in the last place. A maxTokens below 2 counts
// as 2. Bytes that are not UTF-8 are read as U+FFFD, which BERT drops.
func (t *Tokenizer) Encode(ids []int32, text string, maxTokens int, keepSep bool) (out []int32, truncated bool) {
	encoding := t.Tokenize(ids, text, maxTokens, keepSep)
	return encoding.IDs, encoding.Truncated
}

// Tokenize is Encode, and also tells which words the vocabulary could not spell.
func (t *Tokenizer) Tokenize(ids []int32, text string, maxTokens int, keepSep bool) Encoding {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.Encoding, e.first, e.limit = Encoding{IDs: append(ids, t.start)}, len(ids), max(maxTokens, 2)
	e.kept = e.limit
	if keepSep {
		e.kept--
	}
	for text != "" && !e.full() {
		at, token := findAdded(t.verbatim, text)
		t.encodePlain(e, text[:at])
		text = text[at+e.addToken(token):]
	}
	if e.Truncated = e.full(); e.Truncated {
		e.IDs = e.IDs[:e.first+e.kept]
	}
	if keepSep || !e.Truncated {
		e.IDs = append(e.IDs, t.end)
	}
	result := e.Encoding
	e.Encoding = Encoding{}
	return result
}

// encodePlain encodes a text that has no verbatim token. It goes part by part, to stop soon after the ids are full.
func (t *Tokenizer) encodePlain(e *encoder, text string) {
	const partBytes = 128
	for text != "" && !e.full() {
		end := len(text)
		if !t.wholeText && end > partBytes {
			if space := strings.IndexByte(text[partBytes:], ' '); space >= 0 {
				end = partBytes + space
			}
		}
		e.normal = t.normalize(e, e.normal[:0], text[:end])
		t.encodeNormalized(e, e.normal)
		text = text[end:]
	}
}

func (t *Tokenizer) encodeNormalized(e *encoder, text []byte) {
	for len(text) > 0 && !e.full() {
		at, token := findAdded(t.normalized, text)
		for words := text[:at]; !e.full(); words = words[t.encodeWord(e, words):] {
			if words = bytes.TrimLeft(words, " "); len(words) == 0 {
				break
			}
		}
		text = text[at+e.addToken(token):]
	}
}

// Blank reports whether text has no tokens: it is empty, or all white space and characters that are dropped.
func (t *Tokenizer) Blank(text string) bool { return !t.Tokenize(nil, text, 2, false).Truncated }

// Token returns the token that has id, or "" if none has.
func (t *Tokenizer) Token(id int32) string {
	if id >= 0 && int(id) < len(t.vocabulary.tokens) {
		return t.vocabulary.tokens[id]
	}
	return t.tokens[id]
}

// PadID returns the id that pads a short text.
func (t *Tokenizer) PadID() int32 { return t.pad }

// encoder holds one text's ids so far, and memory that the next text reuses.
type encoder struct {
	Encoding
	first       int // Where this text's ids start.
	limit, kept int // How many ids it may have, and how many of them are the text's after a cut.

	normal, piece []byte
	runes, spare  []rune
	symbols       []symbol
	queue         mergeQueue
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// full reports whether there is no room for the end token.
func (e *encoder) full() bool { return len(e.IDs)-e.first >= e.limit }

// addToken adds a token, if there is one, and returns the length of its text.
func (e *encoder) addToken(token *addedToken) int {
	if token == nil {
		return 0
	}
	e.IDs = append(e.IDs, token.id)
	return len(token.text)
}

// noteUnknown records the word whose ids come next.
func (e *encoder) noteUnknown(word []byte) {
	if len(e.IDs)-e.first < e.kept {
		e.Unknown = append(e.Unknown, string(word))
	}
}
