package tokenizer

import (
	"bytes"
	"encoding/json"
	"flag"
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkCases compares tok with the ids that testdata/generate.py got from the Hugging Face tokenizer of that name.
func checkCases(t *testing.T, name string, tok *Tokenizer) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/cases.jsonl"))) {
		var c struct {
			Text string
			IDs  map[string][]int32
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Error(err)
		}
		want := c.IDs[name]
		if got, truncated := tok.Encode(nil, c.Text, 512, false); truncated || !slices.Equal(got, want) {
			t.Errorf("%s: Encode(%+q) = %v, %v, want %v", name, c.Text, got, truncated, want)
		}
		if got := tok.Blank(c.Text); got != (len(want) == 2) {
			t.Errorf("%s: Blank(%+q) = %v, but its ids are %v", name, c.Text, got, want)
		}
	}
}

func TestConcurrentEncodingMatchesHuggingFace(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { checkCases(t, "default", Default()) })
	}
	group.Wait()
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
		rapid.SampledFrom([]string{" ", "dog", "unaffable", "[SEP]", "[", "\u0301", "\U0001d16d", "\U0001d165", "가"}),
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(fragment).Draw(t, "text"), "")
		limit, keepSep := rapid.IntRange(-1, 24).Draw(t, "limit"), rapid.Bool().Draw(t, "keepSep")
		whole, _ := Default().Encode(nil, text, math.MaxInt, false)

		want := append([]int32{7}, whole[:min(len(whole), max(limit, 2))]...)
		if keepSep {
			want[len(want)-1] = 102
		}
		got, truncated := Default().Encode([]int32{7}, text, limit, keepSep)
		if !slices.Equal(got, want) || truncated != (len(whole) > max(limit, 2)) {
			t.Fatalf("got %v, %v from %v", got, truncated, whole)
		}
		if Default().Blank(text) != (len(whole) == 2) {
			t.Fatalf("Blank disagrees with %v", whole)
		}
	})
}

func TestBoundedPiecesAreTheModels(t *testing.T) {
	tok := Default()
	part := rapid.SampledFrom([]string{"a", "qz", "ing", "filtration", "telecommunications", "я", "ᄀ", "7", "🐕"})
	rapid.Check(t, func(t *rapid.T) {
		word := strings.Join(rapid.SliceOfN(part, 1, 5).Draw(t, "word"), "")
		var want []int32
		for _, piece := range must(tok.model.Tokenize(word)) {
			want = append(want, int32(piece.Id))
		}
		if got := tok.appendBoundedPieces(nil, []byte(word)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestKnownWordsNeedNoAllocation(t *testing.T) {
	tok, ids := Default(), make([]int32, 0, 20)
	if n := testing.AllocsPerRun(10, func() { tok.Encode(ids, "The dog on the left, in a café", 20, false) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkEncode(b *testing.B) {
	for name, text := range map[string]string{
		"plain":      "the man in a blue shirt on the left",
		"misspelled": "the girafe in the bakground",
		"cyrillic":   "собака слева от стола",
		"junk":       strings.Repeat("qzxjv", 20),
		"unknown":    strings.Repeat("qzxjvqzxjvq🐕 ", 500),
	} {
		b.Run(name, func(b *testing.B) {
			tok, ids := Default(), make([]int32, 0, 512)
			b.ReportAllocs()
			for b.Loop() {
				tok.Encode(ids, text, 512, false)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		must(fromLines(bertBaseUncased, true))
	}
}
