package tokenizer

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed vocab/bert-base-uncased.txt
var bertBaseUncased string

var defaultTokenizer = sync.OnceValue(func() *Tokenizer {
	return must(standardBERT(vocabularyOfLines(bertBaseUncased), true))
})

// Default returns the tokenizer of bert-base-uncased, whose vocabulary is embedded.
func Default() *Tokenizer { return defaultTokenizer() }

// New returns a BERT tokenizer for the contents of a vocab.txt: one token a line, numbered from 0.
// It must have [PAD], [UNK], [CLS] and [SEP]. With lowercase, texts lose their capitals and their accents.
func New(vocab []byte, lowercase bool) (*Tokenizer, error) {
	vocabulary, err := ParseVocabulary(vocab)
	if err != nil {
		return nil, err
	}
	return standardBERT(vocabulary, lowercase)
}

func standardBERT(vocabulary *Vocabulary, lowercase bool) (*Tokenizer, error) {
	specials := Specials{Start: "[CLS]", End: "[SEP]", Pad: "[PAD]", Unknown: "[UNK]"}
	missing := slices.DeleteFunc([]string{specials.Pad, specials.Unknown, specials.Start, specials.End}, vocabulary.has)
	if len(missing) > 0 {
		return nil, fmt.Errorf("the vocabulary has no line for %s; use a WordPiece model's vocab.txt, which has one token a line",
			strings.Join(missing, ", "))
	}
	if vocabulary.has("[MASK]") {
		specials.Added = []AddedToken{{Text: "[MASK]"}}
	}
	return NewBERT(vocabulary, specials, BERTNormalizer{Lowercase: lowercase, StripAccents: lowercase, SplitIdeographs: true})
}

// BERTNormalizer chooses what a BERT tokenizer does to a text before it splits it.
type BERTNormalizer struct {
	Lowercase, StripAccents bool
	// SplitIdeographs makes each Chinese character a word.
	SplitIdeographs bool
}

// NewBERT returns a WordPiece tokenizer that equals Hugging Face's BertTokenizer.
func NewBERT(vocabulary *Vocabulary, specials Specials, normalizer BERTNormalizer) (*Tokenizer, error) {
	pieces, err := newWordPiece(vocabulary, specials.Unknown)
	if err != nil {
		return nil, err
	}
	b := &bert{BERTNormalizer: normalizer, pieces: pieces}
	for c := range b.ascii {
		if normal := b.normalizeUnicode(new(encoder), nil, string(rune(c))); len(normal) > 0 {
			b.ascii[c] = normal[0]
		}
	}
	return assemble(b, vocabulary, specials)
}

type bert struct {
	BERTNormalizer
	pieces *wordPiece
	ascii  [utf8.RuneSelf]byte // Each character's normal form, or 0 if it is dropped.
}

func (b *bert) normalize(e *encoder, dst []byte, text string) []byte {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return b.normalizeUnicode(e, dst, text[i:])
		}
		if c := b.ascii[text[i]]; c != 0 {
			dst = append(dst, c)
		}
	}
	return dst
}

func (b *bert) normalizeUnicode(e *encoder, dst []byte, text string) []byte {
	runes := e.runes[:0]
	for _, r := range text {
		switch {
		case r == ' ' || r == '\t' || r == '\n' || r == '\r':
			runes = append(runes, ' ')
		case isInvisible(r):
		case unicode.IsSpace(r):
			runes = append(runes, ' ')
		case b.SplitIdeographs && unicode.Is(ideographs, r):
			runes = append(runes, ' ', r, ' ')
		default:
			runes = append(runes, r)
		}
	}
	e.runes = runes
	if b.StripAccents {
		e.spare = huggingFaceForms.decompose(e.spare[:0], runes)
		runes = slices.DeleteFunc(e.spare, isAccent)
	}
	for _, r := range runes {
		if b.Lowercase {
			dst = appendLower(dst, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func (b *bert) encodeWord(e *encoder, text []byte) int {
	end := 0
	for end < len(text) {
		if c := text[end]; 'a' <= c && c <= 'z' {
			end++
			continue
		}
		r, size := utf8.DecodeRune(text[end:])
		if r == ' ' || isPunctuation(r) {
			if end == 0 { // A punctuation mark is a word by itself.
				end = size
			}
			break
		}
		end += size
	}
	b.pieces.encode(e, text[:end])
	return end
}

func isInvisible(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) || r >= utf8.RuneSelf && (was(unicode.Cf, r) || unicode.Is(unicode.Co, r))
}

func isAccent(r rune) bool { return r >= utf8.RuneSelf && was(unicode.Mn, r) }

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return was(unicode.P, r)
}

// was reports whether r was in a category in Unicode 8.
func was(category *unicode.RangeTable, r rune) bool {
	switch r { // These have moved since.
	case 0x166d, 0x111c9:
		return category == unicode.P
	case 0x1734:
		return category == unicode.Mn
	case 0x1885, 0x1886, 0xa9bd:
		return false
	}
	return unicode.Is(category, r) && unicode.Is(unicode8, r)
}

// ideographs are the ranges of Hugging Face's is_chinese_char, which leaves out U+2B820 to U+2B91F.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

// must is for what is embedded, and so cannot fail to load.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
