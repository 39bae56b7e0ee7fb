package tokenizer

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// The norm package puts a joiner after every 30 combining marks, which neither Python nor Hugging Face does.
// So NFD and NFC are made here, from that package's tables.

// forms makes normal forms as a library does that knows only some characters. The zero value knows all.
type forms struct{ known *unicode.RangeTable }

// The tables of Hugging Face's tokenizers are those of Unicode 9 for normal forms, and of Unicode 8 for BERT's classes.
var (
	huggingFaceForms = forms{rangetable.Assigned("9.0.0")}
	unicode8         = rangetable.Assigned("8.0.0")
)

func (f forms) properties(r rune) norm.Properties {
	const firstNewer = 0x530 // All marks before it are old.
	if r >= firstNewer && f.known != nil && !unicode.Is(f.known, r) {
		r = ' '
	}
	var encoded [utf8.UTFMax]byte
	return norm.NFC.Properties(utf8.AppendRune(encoded[:0], r))
}

func (f forms) combiningClass(r rune) int {
	const firstMark = 0x300
	if r < firstMark {
		return 0
	}
	return int(f.properties(r).CCC())
}

// decompose appends the NFD form of text to the empty dst.
func (f forms) decompose(dst, text []rune) []rune {
	marks := false
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			dst = append(dst, r)
		case firstSyllable <= r && r <= lastSyllable:
			dst = appendJamo(dst, r)
		default:
			p := f.properties(r)
			marks = marks || p.LeadCCC() != 0
			if parts := p.Decomposition(); parts != nil {
				dst = append(dst, []rune(string(parts))...)
			} else {
				dst = append(dst, r)
			}
		}
	}
	if marks {
		f.orderMarks(dst)
	}
	return dst
}

// orderMarks sorts each run of combining marks by class. Meanwhile a class is kept in its rune's spare bits.
func (f forms) orderMarks(text []rune) {
	const runeBits = 21
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text); end++ {
			class := f.combiningClass(text[end])
			if class == 0 {
				break
			}
			text[end] |= rune(class) << runeBits
		}
		run := text[start:end]
		slices.SortStableFunc(run, func(a, b rune) int { return int(a>>runeBits - b>>runeBits) })
		for i := range run {
			run[i] &= 1<<runeBits - 1
		}
	}
}

// Hangul syllables decompose by arithmetic, so the norm package has no table entry for them.
const firstSyllable, lastSyllable = '가', '힣'

func appendJamo(dst []rune, syllable rune) []rune {
	const vowels, finals = 21, 28
	n := syllable - firstSyllable
	dst = append(dst, 0x1100+n/(vowels*finals), 0x1161+n/finals%vowels)
	if n%finals > 0 {
		dst = append(dst, 0x11a7+n%finals)
	}
	return dst
}

// compose returns the NFC form of text.
func (f forms) compose(text string) string {
	if norm.NFC.QuickSpanString(text) == len(text) {
		return text
	}
	parts := f.decompose(nil, []rune(text))
	composed, base := parts[:0], -1
	for _, r := range parts {
		class := f.combiningClass(r)
		if last := len(composed) - 1; base >= 0 && (last == base || f.combiningClass(composed[last]) < class) {
			if both, ok := f.composite(composed[base], r); ok {
				composed[base] = both
				continue
			}
		}
		if class == 0 {
			base = len(composed)
		}
		composed = append(composed, r)
	}
	return string(composed)
}

// composite returns the character that stands for two, if there is one.
func (f forms) composite(base, next rune) (rune, bool) {
	if f.properties(next).BoundaryBefore() {
		return 0, false
	}
	pair := utf8.AppendRune(utf8.AppendRune(nil, base), next)
	joined := norm.NFC.Bytes(pair)
	r, size := utf8.DecodeRune(joined)
	if size < len(joined) || f.known != nil && !unicode.Is(f.known, r) {
		return 0, false
	}
	// The norm package looks a pair up by the low 16 bits of each, so its answer is checked.
	return r, bytes.Equal(norm.NFD.Bytes(joined), norm.NFD.Bytes(pair))
}

// appendLower appends r in lower case. Unlike Go, Python and Rust keep the dot of İ.
func appendLower(dst []byte, r rune) []byte {
	if r == 'İ' {
		return append(dst, "i\u0307"...)
	}
	return utf8.AppendRune(dst, unicode.ToLower(r))
}

// endsWord reports whether a Σ between two texts is written ς in lower case, by Unicode's rule Final_Sigma.
func endsWord(before, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(before, isCaseIgnorable))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(after, isCaseIgnorable))
	return isCased(previous) && !isCased(next)
}

func isCased(r rune) bool {
	return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func isCaseIgnorable(r rune) bool {
	const withinWords = "'.:·\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) || strings.ContainsRune(withinWords, r)
}
