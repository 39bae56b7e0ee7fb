package heif

import (
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/decode/png"
)

func TestFixtures(t *testing.T) { decodetest.Run(t, Open) }

func FuzzFixtures(f *testing.F) { decodetest.Fuzz(f, Open) }

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }

func TestImageIsUprightAndNearItsSource(t *testing.T) {
	for _, f := range decodetest.Fixtures(t) {
		im := decodetest.MustOpen(t, Open, f.Data, codec.OpenCV)
		source := decodetest.MustOpen(t, png.Open, decodetest.Read(t, f.Near), codec.OpenCV)
		if im.Exact || im.Orientation != 1 || im.Width != source.Width || im.Height != source.Height {
			t.Fatalf("%s opened as %+v", f.Name, im)
		}
		var options codec.RowOptions
		if f.Name == "alpha.avif" {
			options.Background = decodetest.Background
		}
		got, _, err := decodetest.ReadAll(t.Context(), im, options)
		if err != nil {
			t.Fatal(err)
		}
		want, _, _ := decodetest.ReadAll(t.Context(), source, options)
		for i := range want {
			if d := int(got[i]) - int(want[i]); max(d, -d) > 10 {
				t.Fatalf("%s: byte %d is %d, want about %d", f.Name, i, got[i], want[i])
			}
		}
	}
}

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) { decodetest.CheckDamage(t, Open, 30, nil) }
