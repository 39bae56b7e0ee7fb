package tokenizer

import (
	"slices"
	"strings"
	"testing"

	"github.com/sugarme/tokenizer/model"
	"github.com/sugarme/tokenizer/model/wordpiece"
	"pgregory.net/rapid"
)

// sugarmeWordPiece is an independent splitter with the default vocabulary. It tries every piece at every place.
func sugarmeWordPiece() wordpiece.WordPiece {
	vocab := model.Vocab{}
	for token, id := range Default().vocabulary.ids {
		vocab[token] = int(id)
	}
	return wordpiece.NewWordPieceBuilder().Vocab(&vocab).Build()
}

func TestPiecesAreThoseOfAnUnboundedSearch(t *testing.T) {
	unbounded := sugarmeWordPiece()
	part := rapid.SampledFrom([]string{"a", "qz", "ing", "filtration", "telecommunications", "я", "ᄀ", "7", "🐕"})
	rapid.Check(t, func(t *rapid.T) {
		word := strings.Join(rapid.SliceOfN(part, 1, 7).Draw(t, "word"), "")
		var want []int32
		for _, piece := range must(unbounded.Tokenize(word)) {
			want = append(want, int32(piece.Id))
		}
		if got, _ := Default().Encode(nil, word, 512, false); !slices.Equal(got[1:len(got)-1], want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkWordPiece(b *testing.B) {
	unbounded, ids := sugarmeWordPiece(), make([]int32, 0, 512)
	for name, word := range map[string]string{"misspelled": "bakground", "long": strings.Repeat("qzxjv", 20)} {
		b.Run(name+"/refprep", func(b *testing.B) {
			for b.Loop() {
				Default().Encode(ids, word, 512, false)
			}
		})
		b.Run(name+"/sugarme", func(b *testing.B) {
			for b.Loop() {
				must(unbounded.Tokenize(word))
			}
		})
	}
}
