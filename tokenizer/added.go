package tokenizer

import (
	"fmt"
	"slices"
	"strings"
)

// Specials names the tokens that have a role. Each is one token wherever it stands in a text.
type Specials struct {
	Start, End, Pad, Unknown string
	// Added are further tokens that are never split, in the order of their ids. One of the four above is listed here
	// only to say that it is Normalized. Those that the vocabulary lacks are numbered after it.
	Added []AddedToken
}

// AddedToken is a text that is one token wherever it stands.
type AddedToken struct {
	Text string
	// Normalized is set if the token is looked for after normalising, and so in any letter case.
	Normalized bool
}

// assemble makes a tokenizer of its parts.
func assemble(s scheme, vocabulary *Vocabulary, specials Specials) (*Tokenizer, error) {
	t := &Tokenizer{scheme: s, vocabulary: vocabulary, tokens: map[int32]string{}}
	ids, next := map[string]int32{}, int32(len(vocabulary.ids))
	roles := []AddedToken{{Text: specials.Start}, {Text: specials.End}, {Text: specials.Unknown}, {Text: specials.Pad}}
	for _, token := range slices.Concat(specials.Added, roles) {
		if _, seen := ids[token.Text]; seen {
			continue
		}
		text, list := token.Text, &t.verbatim
		if token.Normalized {
			text, list = string(s.normalize(new(encoder), nil, text)), &t.normalized
			t.wholeText = t.wholeText || strings.Contains(text, " ")
		}
		if text == "" {
			return nil, fmt.Errorf("the added token %q has no characters that count", token.Text)
		}
		id, known := vocabulary.ids[token.Text]
		if !known {
			id, t.tokens[next] = next, text
			next++
		}
		ids[token.Text] = id
		list.add(addedToken{text, id})
	}
	t.start, t.end, t.pad = ids[specials.Start], ids[specials.End], ids[specials.Pad]
	return t, nil
}

type addedToken struct {
	text string
	id   int32
}

// addedTokens lists tokens by their first byte, the longest first. It is nil while there are none.
type addedTokens [][]addedToken

func (a *addedTokens) add(token addedToken) {
	if *a == nil {
		*a = make(addedTokens, 256)
	}
	list := &(*a)[token.text[0]]
	at, _ := slices.BinarySearchFunc(*list, len(token.text), func(other addedToken, n int) int { return n - len(other.text) })
	*list = slices.Insert(*list, at, token)
}

// findAdded returns the first token in text and its place, or else nil and the length of text.
func findAdded[T string | []byte](byFirst addedTokens, text T) (at int, token *addedToken) {
	if byFirst == nil {
		return len(text), nil
	}
	for at := range len(text) {
		list := byFirst[text[at]]
		for i := range list {
			if hasPrefix(text[at:], list[i].text) {
				return at, &list[i]
			}
		}
	}
	return len(text), nil
}

func hasPrefix[T string | []byte](text T, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
