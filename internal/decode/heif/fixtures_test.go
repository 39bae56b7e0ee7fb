package heif

import (
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/decode/png"
)

func TestFixtures(t *testing.T) {
	decodetest.Cuts = 20
	decodetest.Run(t, Open)
}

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
		if strings.HasPrefix(f.Name, "alpha") {
			options.Background = decodetest.Background
		}
		got, _, err := decodetest.ReadAll(t.Context(), im, options)
		if err != nil {
			t.Fatal(err)
		}
		want, _, _ := decodetest.ReadAll(t.Context(), source, options)
		checkNear(t, f.Name, got, want, 10)
	}
}

func checkNear(t *testing.T, name string, got, want []byte, within int) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d bytes, want %d", name, len(got), len(want))
	}
	for i := range want {
		if d := int(got[i]) - int(want[i]); max(d, -d) > within {
			t.Fatalf("%s: byte %d is %d, want about %d", name, i, got[i], want[i])
		}
	}
}

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) { decodetest.CheckDamage(t, Open, 10, nil) }
