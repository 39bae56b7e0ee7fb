package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// wordBufferBytes holds any usual word on the stack.
const wordBufferBytes = 128

// class is what a character does to the words around it.
type class uint8

const (
	letter  class = iota // Part of a word.
	dropped              // As if it were not there.
	space                // Ends a word.
	single               // A word by itself.
)

func classify(r rune) class {
	switch {
	case r == '\t' || r == '\n' || r == '\r':
		return space
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		return dropped
	case unicode.IsSpace(r):
		return space
	case unicode.Is(ideographs, r) || unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r):
		return single
	default:
		return letter
	}
}

// ideographs are the ranges of Hugging Face's is_chinese_char, which leaves out U+2B820 to U+2B91F.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = classify(rune(r))
	}
	return classes
}()

// nextWord normalises the first word of text into the empty buffer word, and returns it with the text after it.
// The word is empty only if text has none.
func (t *Tokenizer) nextWord(word []byte, text string) ([]byte, string) {
	var marks markOrder
	for i, size := 0, 0; i < len(text); i += size {
		r := rune(text[i])
		var kind class
		var decomposed []byte
		if r < utf8.RuneSelf {
			kind, size = asciiClasses[r], 1
		} else {
			r, size = utf8.DecodeRuneInString(text[i:])
			if t.lowercase {
				decomposed = norm.NFD.PropertiesString(text[i:]).Decomposition()
			}
			kind = classify(r)
			if decomposed != nil && kind == letter {
				// A few symbols, such as ≠, are punctuation with an accent.
				base, _ := utf8.DecodeRune(decomposed)
				kind = classify(base)
			}
		}

		switch {
		case kind == dropped || kind == space && len(word) == 0:
			continue
		case kind != letter && len(word) > 0:
			return word, text[i:]
		case r == '[':
			for _, special := range t.specials {
				if strings.HasPrefix(text[i:], special) {
					return append(word, special...), text[i+len(special):]
				}
			}
		}

		switch {
		case len(word) > maxWordRunes*utf8.UTFMax:
			// The word is unknown already, whatever follows.
		case !t.lowercase:
			word = append(word, text[i:i+size]...)
		case r < utf8.RuneSelf:
			if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			word = append(word, byte(r))
		case decomposed != nil:
			for _, part := range string(decomposed) {
				word = marks.appendFolded(word, part)
			}
		default:
			word = marks.appendFolded(word, r)
		}
		if kind == single {
			return word, text[i+size:]
		}
	}
	return word, ""
}

// markOrder keeps the combining marks at the end of a word in NFD's order. The norm package cannot do that here:
// it puts a joiner after every 30 marks, which Hugging Face does not.
type markOrder struct {
	// The run of marks is word[start:end], if the word has not grown since.
	start, end int
}

// appendFolded appends one rune of a decomposition in lower case, unless it is an accent.
func (m *markOrder) appendFolded(word []byte, r rune) []byte {
	if firstSyllable <= r && r <= lastSyllable {
		return appendJamo(word, r)
	}
	var encoded [utf8.UTFMax]byte
	char := utf8.AppendRune(encoded[:0], unicode.ToLower(r))
	order := norm.NFD.Properties(char).CCC()
	if order == 0 || m.end != len(word) {
		m.start, m.end = len(word), len(word)
	}
	if unicode.Is(unicode.Mn, r) {
		return word
	}
	if order == 0 {
		return append(word, char...)
	}
	at := len(word)
	for at > m.start {
		_, size := utf8.DecodeLastRune(word[:at])
		if norm.NFD.Properties(word[at-size:]).CCC() <= order {
			break
		}
		at -= size
	}
	m.end += len(char)
	return slices.Insert(word, at, char...)
}

// Hangul syllables decompose by arithmetic, so the norm package has no table entry for them.
const firstSyllable, lastSyllable = '가', '힣'

func appendJamo(word []byte, syllable rune) []byte {
	const vowels, finals = 21, 28
	n := syllable - firstSyllable
	word = utf8.AppendRune(word, 0x1100+n/(vowels*finals))
	word = utf8.AppendRune(word, 0x1161+n/finals%vowels)
	if n%finals > 0 {
		word = utf8.AppendRune(word, 0x11a7+n%finals)
	}
	return word
}
