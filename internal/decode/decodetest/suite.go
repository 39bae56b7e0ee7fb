package decodetest

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

// signatureBytes is enough to show any format. An Opener is given no less.
const signatureBytes = 12

// trial is one fixture, as one decoder reads it.
type trial struct {
	*testing.T
	Fixture
	opener  codec.Opener
	decoder codec.Decoder
}

// Run checks every fixture against both decoders. It cuts each at several places; CheckDamage does worse.
func Run(t *testing.T, open codec.Opener) {
	for _, f := range Fixtures(t) {
		for name, decoder := range Decoders {
			t.Run(f.Name+"/"+name, func(t *testing.T) {
				trial := trial{t, f, open, decoder}
				if f.readBy(decoder) {
					trial.checkRows()
					trial.checkRaster()
					trial.checkCuts()
					trial.checkCancelling()
				} else if f.Refusal != "" {
					trial.checkRefusal()
				}
			})
		}
	}
}

func (t trial) open() *codec.Image { return MustOpen(t.T, t.opener, t.Data, t.decoder) }

// decode returns the digest of the upright pixels.
func (t trial) decode(data []byte, background *[3]uint8) (string, codec.Notes, error) {
	im, err := t.opener(t.Context(), data, Options(t.decoder))
	if err != nil {
		return "", codec.Notes{}, err
	}
	pix, notes, err := ReadAll(t.Context(), im, codec.RowOptions{Background: background})
	if err != nil {
		return "", notes, err
	}
	return UprightDigest(im, pix), notes, nil
}

func (t trial) checkRefusal() {
	_, _, err := t.decode(t.Data, nil)
	if code := fault.CodeOf(err); code != t.Refusal && (t.Refusal != "any" || code == "" || code == fault.Internal) {
		t.Errorf("got %v, want %s", err, t.Refusal)
	}
}

func (t trial) checkRows() {
	want := t.digest(t.decoder)
	if want == "" {
		return
	}
	got, notes, err := t.decode(t.Data, nil)
	if got != want {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	if t.decoder == codec.OpenCV && !t.open().Exact {
		t.Error("not marked exact")
	}
	if notes.StrayBytes != t.StrayBytes || t.Pillow != "" && t.RGBA != "" && notes.TransparencyDropped != t.Transparent {
		t.Errorf("the notes are %+v", notes)
	}
	if t.RGBA == "" {
		return
	}
	want = cmp.Or(t.Over, want)
	if got, notes, err := t.decode(t.Data, Background); got != want || notes.TransparencyDropped {
		t.Errorf("over a background, got %s, %+v, %v; want %s", got, notes, err, want)
	}
}

func (t trial) checkRaster() {
	if t.RGBA == "" && t.Samples == "" {
		return
	}
	r, err := t.open().Raster(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer r.Release()
	if got := digest(r.Width, r.Height, r.Pix); t.Samples != "" && got != t.Samples {
		t.Errorf("the raster's samples are %s, want %s", got, t.Samples)
	}
	if got := digest(r.Width, r.Height, rgbaOf(r)); t.RGBA != "" && got != t.RGBA {
		t.Errorf("the raster's colours are %s, want %s", got, t.RGBA)
	}
}

// Cuts is how many lengths Run tries for each fixture. A format that is slow to open may lower it.
var Cuts = 100

// checkCuts wants a cut file refused, or read whole.
func (t trial) checkCuts() {
	whole, _, err := t.decode(t.Data, nil)
	if err != nil {
		t.Fatal(err)
	}
	for size := signatureBytes; size < len(t.Data); size++ {
		if min(size-signatureBytes, len(t.Data)-size) > Cuts/2 && size%(len(t.Data)/Cuts+1) != 0 {
			continue
		}
		if got, _, err := t.decode(t.Data[:size:size], nil); got != whole && fault.CodeOf(err) != fault.CorruptImage {
			t.Fatalf("the first %d of %d bytes gave %q, %v", size, len(t.Data), got, err)
		}
	}
}

func (t trial) checkCancelling() {
	ctx, cancel := context.WithCancel(t.Context())
	im := t.open()
	rows, err := im.Rows(ctx, codec.RowOptions{})
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	if err := rows.Read(make([]byte, 3*im.Width), 0, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, Read gave %v", err)
	}
	rows.Close()
	rows.Close()
}

// Benchmark decodes each fixture. Those in testdata are tiny: point -fixtures at a folder of real files.
func Benchmark(b *testing.B, open codec.Opener) {
	const batch = 32
	for _, f := range Fixtures(b) {
		if f.Refusal != "" {
			continue
		}
		b.Run(f.Name, func(b *testing.B) {
			stride := 3 * MustOpen(b, open, f.Data, codec.OpenCV).Width
			dst := make([]byte, batch*stride)
			b.ReportAllocs()
			for b.Loop() {
				im := MustOpen(b, open, f.Data, codec.OpenCV)
				rows, err := im.Rows(b.Context(), codec.RowOptions{})
				for y := 0; y < im.Height && err == nil; y += batch {
					err = rows.Read(dst, stride, min(batch, im.Height-y))
				}
				if err != nil {
					b.Fatal(err)
				}
				rows.Close()
			}
		})
	}
}
