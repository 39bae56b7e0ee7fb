package gif

import (
	"bytes"
	"compress/lzw"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
)

func TestLZWUndoesTheStandardEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		literalBits, longestRun := 2+random.IntN(7), 1<<random.IntN(10)
		var want []byte
		for size := 2 + random.IntN(1<<random.IntN(17)); len(want) < size; {
			want = append(want, bytes.Repeat([]byte{byte(random.IntN(1 << literalBits))}, 1+random.IntN(longestRun))...)
		}
		var codes bytes.Buffer
		w := lzw.NewWriter(&codes, lzw.LSB, literalBits)
		if _, err := w.Write(want); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		for _, extra := range []int{-1, 0, 1} {
			got := make([]byte, len(want)+extra)
			surplus, err := expandLZW(t.Context(), got, codes.Bytes(), uint(literalBits))
			shared := min(len(got), len(want))
			if surplus && extra >= 0 || errors.Is(err, codec.ErrShortData) != (extra > 0) || !bytes.Equal(got[:shared], want[:shared]) {
				t.Fatalf("%d bytes of %d bits into %d: surplus %v, %v", len(want), literalBits, len(got), surplus, err)
			}
		}
	}
}
