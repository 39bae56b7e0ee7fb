// Package tokenizer turns text into BERT's WordPiece ids, the same ones as Hugging Face's BertWordPieceTokenizer.
//
// Characters are classified by Go's Unicode tables. Hugging Face's are older, so it reads some recently added
// marks and symbols differently.
package tokenizer

import (
	"github.com/sugarme/tokenizer/model"
	"github.com/sugarme/tokenizer/model/wordpiece"
)

// Tokenizer encodes text with one vocabulary. It is safe for concurrent use.
type Tokenizer struct {
	lowercase bool
	tokens    []string
	ids       model.Vocab
	model     wordpiece.WordPiece
	// specials are tokens wherever they stand in a text.
	specials               []string
	pad, unknown, cls, sep int32
	// The most bytes of a word that its first piece, and a later one, can cover.
	longestToken, longestContinuation int
}

// Encode appends to ids the ids of [CLS], text and [SEP], unpadded, and reports whether they were cut to maxTokens.
// A cut drops [SEP], unless keepSep puts it in the last place. A maxTokens below 2 counts as 2.
// Bytes that are not UTF-8 are dropped.
func (t *Tokenizer) Encode(ids []int32, text string, maxTokens int, keepSep bool) (out []int32, truncated bool) {
	start, maxTokens := len(ids), max(maxTokens, 2)
	ids = append(ids, t.cls)
	var buffer [wordBufferBytes]byte
	for len(ids)-start < maxTokens {
		var word []byte
		if word, text = t.nextWord(buffer[:0], text); len(word) == 0 {
			return append(ids, t.sep), false
		}
		ids = t.appendPieces(ids, word)
	}
	ids = ids[:start+maxTokens]
	if keepSep {
		ids[len(ids)-1] = t.sep
	}
	return ids, true
}

// Blank reports whether text has no tokens: it is empty, or all white space and characters that are dropped.
func (t *Tokenizer) Blank(text string) bool {
	var buffer [wordBufferBytes]byte
	word, _ := t.nextWord(buffer[:0], text)
	return len(word) == 0
}

// Token returns the token that has id, or "" if none has.
func (t *Tokenizer) Token(id int32) string {
	if id < 0 || int(id) >= len(t.tokens) {
		return ""
	}
	return t.tokens[id]
}

// PadID returns the id of [PAD].
func (t *Tokenizer) PadID() int32 { return t.pad }
