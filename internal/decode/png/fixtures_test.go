package png

import (
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
)

func TestFixtures(t *testing.T) { decodetest.Run(t, Open) }

func TestSixteenBitGreyIsNotExactForPillow(t *testing.T) {
	for name, exact := range map[string]bool{"colour-type-0-16-bits.png": false, "colour-type-4-16-bits.png": true} {
		if im := decodetest.MustOpen(t, Open, decodetest.Read(t, name), codec.Pillow); im.Exact != exact {
			t.Errorf("%s opened as %+v", name, im.Header)
		}
	}
}

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }
