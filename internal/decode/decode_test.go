package decode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

func TestRowsEqualOpenCV(t *testing.T) {
	eachFixture(t, func(f fixture) bool { return f.RGB != "" }, func(t *testing.T, f fixture) {
		if got, err := decodeUpright(f.data, nil); got != f.RGB {
			t.Fatalf("got %s, %v; want %s", got, err, f.RGB)
		}
		if !mustOpen(t, f.data).Exact {
			t.Error("not marked exact")
		}
	})
}

func TestBackgroundShowsOnlyThroughTransparency(t *testing.T) {
	eachFixture(t, func(f fixture) bool { return f.RGBA != "" }, func(t *testing.T, f fixture) {
		want := cmp.Or(f.Over, f.RGB)
		if got, err := decodeUpright(f.data, testBackground); got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	})
}

func TestRasterEqualsPillow(t *testing.T) {
	eachFixture(t, func(f fixture) bool { return f.RGBA != "" || f.Samples != "" }, func(t *testing.T, f fixture) {
		r, err := mustOpen(t, f.data).Raster(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer r.Release()
		if got := digest(r.Width, r.Height, r.Pix); f.Samples != "" && got != f.Samples {
			t.Errorf("samples are %s, want %s", got, f.Samples)
		}
		if got := digest(r.Width, r.Height, rgbaOf(r)); f.RGBA != "" && got != f.RGBA {
			t.Errorf("colours are %s, want %s", got, f.RGBA)
		}
	})
}

func TestRefusals(t *testing.T) {
	eachFixture(t, func(f fixture) bool { return f.Refusal != "" }, func(t *testing.T, f fixture) {
		if _, err := decodeUpright(f.data, nil); fault.CodeOf(err) != f.Refusal {
			t.Errorf("got %v, want %s", err, f.Refusal)
		}
	})
}

func TestHEIFIsUprightAndNearItsSource(t *testing.T) {
	eachFixture(t, func(f fixture) bool { return f.Near != "" }, func(t *testing.T, f fixture) {
		im, source := mustOpen(t, f.data), mustOpen(t, readFixture(t, f.Near))
		if im.Exact || im.Orientation != 1 || im.Width != source.Width || im.Height != source.Height {
			t.Fatalf("opened as %+v", im)
		}
		backgrounds := []*[3]uint8{nil}
		if f.name == "alpha.avif" {
			backgrounds = append(backgrounds, testBackground)
		}
		for _, background := range backgrounds {
			got, err := readAll(context.Background(), im, background)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := readAll(context.Background(), source, background)
			for i := range want {
				if d := int(got[i]) - int(want[i]); max(d, -d) > 10 {
					t.Fatalf("byte %d is %d, want about %d", i, got[i], want[i])
				}
			}
		}
	})
}

func TestWebPOrientationAfterExifPrefix(t *testing.T) {
	data := readFixture(t, "orientation-5.webp")
	body := bytes.LastIndex(data, []byte("EXIF")) + 8
	data = slices.Insert(data, body, []byte(exifPrefix)...)
	binary.LittleEndian.PutUint32(data[body-4:], uint32(len(data)-body))
	binary.LittleEndian.PutUint32(data[4:], uint32(len(data)-8))
	if got := mustOpen(t, data).Orientation; got != 5 {
		t.Errorf("orientation %d, want 5", got)
	}
}
