package tokenizer

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed vocab/clip-merges.txt
var clipMerges string

const clipStart, clipEnd = "<|startoftext|>", "<|endoftext|>"

// embeddedCLIP builds CLIP's vocabulary, which follows from its merges.
var embeddedCLIP = sync.OnceValues(func() (*Vocabulary, *bpe) {
	const size = 49408
	vocabulary, letters := sizedVocabulary(size), byteLetters
	slices.Sort(letters[:])
	for _, suffix := range []string{"", endOfWord} {
		for _, letter := range letters {
			vocabulary.add(string(letter) + suffix)
		}
	}
	_, lines, _ := strings.Cut(clipMerges, "\n") // The first line is a title.
	merges := make([][2]string, 0, size)
	for line := range strings.Lines(lines) {
		left, right, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		merges = append(merges, [2]string{left, right})
		vocabulary.add(left + right)
	}
	vocabulary.add(clipStart)
	vocabulary.add(clipEnd)
	return vocabulary, must(newBPE(vocabulary, merges, clipEnd))
})

func paddedCLIP(pad string) func() *Tokenizer {
	return sync.OnceValue(func() *Tokenizer {
		vocabulary, pieces := embeddedCLIP()
		return must(assemble(&clip{pieces: pieces}, vocabulary, Specials{Start: clipStart, End: clipEnd, Pad: pad, Unknown: clipEnd}))
	})
}

var (
	huggingFaceCLIP = paddedCLIP(clipEnd)
	owlViT          = paddedCLIP("!")
	openAICLIP      = sync.OnceValue(func() *Tokenizer {
		vocabulary, pieces := embeddedCLIP()
		return &Tokenizer{
			scheme: &clip{pieces: pieces, openAI: vocabulary}, vocabulary: vocabulary, wholeText: true,
			start: vocabulary.ids[clipStart], end: vocabulary.ids[clipEnd],
		}
	})
)

// CLIP returns Hugging Face's CLIPTokenizer, which pads with its end token. Its vocabulary is embedded,
// and loaded on first use.
func CLIP() *Tokenizer { return huggingFaceCLIP() }

// OWLViT returns [CLIP] as OWL-ViT has it: it pads with "!", which is therefore always a token by itself.
func OWLViT() *Tokenizer { return owlViT() }

// OpenAICLIP returns the tokenizer of OpenAI's own code, which pads with 0. Unlike [CLIP], it first tidies
// characters as ftfy does, and unescapes HTML. It leaves out ftfy's repair of text that was wrongly decoded.
func OpenAICLIP() *Tokenizer { return openAICLIP() }

// NewCLIP returns a byte-level BPE tokenizer that equals Hugging Face's CLIPTokenizer. Earlier merges go first.
func NewCLIP(vocabulary *Vocabulary, merges [][2]string, specials Specials) (*Tokenizer, error) {
	pieces, err := newBPE(vocabulary, merges, specials.Unknown)
	if err != nil {
		return nil, err
	}
	return assemble(&clip{pieces: pieces}, vocabulary, specials)
}

type clip struct {
	pieces *bpe
	// openAI is the vocabulary in OpenAI's flavour, and nil in Hugging Face's.
	openAI *Vocabulary
}

func (c *clip) normalize(_ *encoder, dst []byte, text string) []byte {
	if c.openAI != nil {
		text = unescapeHTML(unescapeHTML(fixText(text)))
	} else {
		text = huggingFaceForms.compose(text)
	}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			dst = append(dst, byte(r))
		case unicode.IsSpace(r), r == '\u0345' && c.openAI != nil: // No part of OpenAI's pattern matches that mark.
			if len(dst) == 0 || dst[len(dst)-1] != ' ' {
				dst = append(dst, ' ')
			}
		case r == 'Σ' && c.openAI != nil && endsWord(text[:i], text[i+len("Σ"):]):
			dst = append(dst, "ς"...)
		default:
			dst = appendLower(dst, r)
		}
	}
	return dst
}

func (c *clip) encodeWord(e *encoder, text []byte) int {
	n := 0
	switch text[0] {
	case '<':
		if n = c.prefixLength(text, clipStart, clipEnd); n > 0 {
			c.encodeMarker(e, text[:n])
			return n
		}
	case '\'':
		n = c.prefixLength(text, "'s", "'t", "'re", "'ve", "'m", "'ll", "'d")
	}
	if n == 0 {
		n = runLength(text)
	}
	c.pieces.encode(e, text[:n])
	return n
}

// encodeMarker encodes a start or end token that is spelt out in the normalised text.
func (c *clip) encodeMarker(e *encoder, marker []byte) {
	switch {
	case c.openAI == nil:
		// It was no added token, so Hugging Face splits it at its brackets.
		name := len(marker) - len("|>")
		c.pieces.encode(e, marker[:len("<|")])
		c.pieces.encode(e, marker[len("<|"):name])
		c.pieces.encode(e, marker[name:])
	case c.openAI.has(string(marker)):
		e.IDs = append(e.IDs, c.openAI.ids[string(marker)])
	default:
		c.pieces.encode(e, marker)
	}
}

// prefixLength returns the length of the first of some words that starts text, or 0.
func (c *clip) prefixLength(text []byte, words ...string) int {
	for _, word := range words {
		if hasPrefix(text, word) {
			return len(word)
		}
		// OpenAI's pattern ignores case, and so takes a long s for an s.
		if before, after, ok := strings.Cut(word, "s"); ok && c.openAI != nil && hasPrefix(text, before+"ſ"+after) {
			return len(before + "ſ" + after)
		}
	}
	return 0
}

// runLength returns the length of the digit, the run of letters or the run of other signs that starts text.
func runLength(text []byte) int {
	first, n := utf8.DecodeRune(text)
	if unicode.IsNumber(first) {
		return n
	}
	letters := unicode.IsLetter(first)
	for n < len(text) {
		if c := text[n]; letters && 'a' <= c && c <= 'z' {
			n++
			continue
		}
		r, size := utf8.DecodeRune(text[n:])
		if r == ' ' || unicode.IsLetter(r) != letters || unicode.IsNumber(r) {
			break
		}
		n += size
	}
	return n
}
