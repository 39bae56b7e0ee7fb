package tokenizer

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

var embedded = map[string]func() *Tokenizer{"default": Default, "clip": CLIP, "owlvit": OWLViT, "openai": OpenAICLIP}

// checkCases compares tok with the ids that testdata/generate.py got from the Python tokenizer of that name.
func checkCases(t *testing.T, name string, tok *Tokenizer) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/cases.jsonl"))) {
		var c struct {
			Text string
			IDs  map[string][]int32
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Error(err)
		}
		want, ok := c.IDs[name]
		if !ok && name == "openai" { // ftfy takes the text for wrongly decoded.
			continue
		}
		if got, truncated := tok.Encode(nil, c.Text, math.MaxInt, false); truncated || !slices.Equal(got, want) {
			t.Errorf("%s: Encode(%+q) = %v, %v, want %v", name, c.Text, got, truncated, want)
		}
		if got := tok.Blank(c.Text); got != (len(want) == 2) {
			t.Errorf("%s: Blank(%+q) = %v, but its ids are %v", name, c.Text, got, want)
		}
	}
}

func TestConcurrentEncodingMatchesPython(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		for name, load := range embedded {
			group.Go(func() { checkCases(t, name, load()) })
		}
	}
	group.Wait()
}

func TestAddedTokensMatchHuggingFace(t *testing.T) {
	added := []AddedToken{{"Red Panda", true}, {"<obj>", true}, {"<obj>s", true}}
	specials := Specials{Start: "[CLS]", End: "[SEP]", Pad: "[PAD]", Unknown: "[UNK]", Added: append(added, AddedToken{Text: "[MASK]"})}
	bert := must(NewBERT(Default().vocabulary, specials, BERTNormalizer{Lowercase: true}))
	checkCases(t, "bert-added", bert)
	if got := bert.Token(30523); got != "<obj>" {
		t.Errorf("Token(30523) = %q, want the second added token", got)
	}

	vocabulary, pieces := embeddedCLIP()
	specials = Specials{Start: clipStart, End: clipEnd, Pad: clipEnd, Unknown: clipEnd, Added: added}
	checkCases(t, "clip-added", must(assemble(&clip{pieces: pieces}, vocabulary, specials)))
}

func TestUnknownWordsAreThoseOfTheIDsThatAreKept(t *testing.T) {
	const text = "A 🐕 [UNK] and Dog🐈"
	for maxTokens, want := range map[int][]string{3: nil, 4: {"🐕"}, 6: {"🐕"}, 7: {"🐕", "dog🐈"}} {
		if got := Default().Tokenize(nil, text, maxTokens, true).Unknown; !slices.Equal(got, want) {
			t.Errorf("with %d tokens, got %q, want %q", maxTokens, got, want)
		}
	}
	if got := CLIP().Tokenize(nil, text+clipEnd, 77, true).Unknown; got != nil {
		t.Errorf("CLIP can spell anything, but reports %q", got)
	}
}

func TestTokenThatNoMergeReachesIsNeverGiven(t *testing.T) {
	vocabulary := must(NewVocabulary(map[string]int32{"a": 0, "b</w>": 1, "ab</w>": 2, clipStart: 3, clipEnd: 4}))
	tok := must(NewCLIP(vocabulary, nil, Specials{Start: clipStart, End: clipEnd, Pad: clipEnd, Unknown: clipEnd}))
	if got, _ := tok.Encode(nil, "ab ab", 9, true); !slices.Equal(got, []int32{3, 0, 1, 0, 1, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestBytesThatAVocabularyLacksAreUnknown(t *testing.T) {
	vocabulary := must(NewVocabulary(map[string]int32{"a": 0, "b</w>": 1, "ab</w>": 2, clipStart: 3, clipEnd: 4}))
	specials := Specials{Start: clipStart, End: clipEnd, Pad: clipEnd, Unknown: clipEnd}
	got := must(NewCLIP(vocabulary, [][2]string{{"a", "b</w>"}}, specials)).Tokenize(nil, "ab xab", 9, true)
	if !slices.Equal(got.IDs, []int32{3, 2, 4, 2, 4}) || !slices.Equal(got.Unknown, []string{"xab"}) {
		t.Errorf("got %+v", got)
	}
	if _, err := NewCLIP(vocabulary, [][2]string{{"a", "a"}}, specials); err == nil {
		t.Error("a merge into a missing token was accepted")
	}
}

func TestOtherVocabularyMatchesHuggingFace(t *testing.T) {
	vocab := must(os.ReadFile("testdata/cased-vocab.txt"))
	files := map[string][]byte{
		"plain":            vocab,
		"no final newline": bytes.TrimSpace(vocab),
		"mark and CRLF":    []byte("\ufeff" + strings.ReplaceAll(string(vocab), "\n", "\r\n")),
		"UTF-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(vocab)),
	}
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			cased := must(New(file, false))
			checkCases(t, "cased", cased)
			checkCases(t, "lowered", must(New(file, true)))
			if cased.PadID() != 2 {
				t.Errorf("PadID() = %d, want 2", cased.PadID())
			}
		})
	}
}

func TestNewRefusesWhatIsNoVocabulary(t *testing.T) {
	for file, want := range map[string]string{
		"":                         "no line for [PAD], [UNK], [CLS], [SEP];",
		"[PAD]\n[CLS]\n[SEP]\n":    "no line for [UNK];",
		`{"[PAD]": 0, "[UNK]": 1}`: "vocab.txt",
		"\x89PNG\r\n":              "not UTF-8",
	} {
		if _, err := New([]byte(file), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%q) gave the error %v, want one with %q", file, err, want)
		}
	}
}

func TestTokenOutsideTheVocabularyIsEmpty(t *testing.T) {
	for id, want := range map[int32]string{-1: "", 0: "[PAD]", 30521: "##～", 30522: ""} {
		if got := Default().Token(id); got != want {
			t.Errorf("Token(%d) = %q, want %q", id, got, want)
		}
	}
}

func TestInvalidUTF8IsDropped(t *testing.T) {
	if got, _ := Default().Encode(nil, "d\xffo\xed\xa0\x80g\xe2\x82", 20, false); !slices.Equal(got, []int32{101, 3899, 102}) {
		t.Errorf("got %v, want the ids of \"dog\"", got)
	}
}

func TestAnyTextIsCutFromItsWholeEncoding(t *testing.T) {
	fragment := rapid.OneOf(
		rapid.String(),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
		rapid.SampledFrom([]string{" ", "dog", "unaffable", "[SEP]", "[", "&amp;", "<|endoftext|>", "'s", "\u0301", "\U0001d16d", "\U0001d165", "가"}),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(fragment).Draw(t, "text"), "")
		limit, keepSep := rapid.IntRange(-1, 24).Draw(t, "limit"), rapid.Bool().Draw(t, "keepSep")
		tok := embedded[rapid.SampledFrom(slices.Sorted(maps.Keys(embedded))).Draw(t, "tokenizer")]()
		whole, _ := tok.Encode(nil, text, math.MaxInt, false)

		want := append([]int32{7}, whole[:min(len(whole), max(limit, 2))]...)
		if keepSep {
			want[len(want)-1] = whole[len(whole)-1]
		}
		got, truncated := tok.Encode([]int32{7}, text, limit, keepSep)
		if !slices.Equal(got, want) || truncated != (len(whole) > max(limit, 2)) {
			t.Fatalf("got %v, %v from %v", got, truncated, whole)
		}
		if tok.Blank(text) != (len(whole) == 2) {
			t.Fatalf("Blank disagrees with %v", whole)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	for name, text := range map[string]string{
		"plain":      "the man in a blue shirt on the left",
		"misspelled": "the girafe in the bakground",
		"cyrillic":   "собака слева от стола",
		"junk":       strings.Repeat("qzxjv", 20),
		"unknown":    strings.Repeat("qzxjvqzxjvq🐕 ", 500),
		"one word":   strings.Repeat("qzxjv", 2000),
		"marks":      "a" + strings.Repeat("\u0301\u0323", 5000),
		"entities":   "&" + strings.Repeat("amp;", 2500),
	} {
		for _, kind := range []string{"default", "clip", "openai"} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				tok, ids := embedded[kind](), make([]int32, 0, 512)
				b.ReportAllocs()
				for b.Loop() {
					tok.Encode(ids, text, 512, false)
				}
			})
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		must(standardBERT(vocabularyOfLines(bertBaseUncased), true))
	}
}
