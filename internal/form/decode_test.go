package form

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"
)

// The vector decoder works in blocks and in place, so every length and every place of a line break or a wrong byte counts.
func TestBase64EqualsTheStandardLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for length := range 200 {
		want := make([]byte, length)
		_, _ = random.Read(want)
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			text := encoding.AppendEncode(nil, want)
			for at := range len(text) + 1 {
				if got, err := decodeBase64(slices.Insert(slices.Clone(text), at, '\n')); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%s with a line break at %d gave %x, %v", text, at, got, err)
				}
			}
			for at := range text {
				wrong := slices.Clone(text)
				wrong[at] = "\x00 !*,.:@[`{\x7f\x80\xff"[random.Uint64()%14]
				if _, err := decodeBase64(wrong); err == nil {
					t.Fatalf("%q passed", wrong)
				}
			}
		}
	}
}
