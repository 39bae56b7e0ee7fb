// Package decodetest holds the tests that every image format must pass. It knows no format.
//
// A format's fixtures lie in its own testdata folder, where fixtures.py writes them.
package decodetest

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
)

var fixtureDir = flag.String("fixtures", "testdata", "a folder with files/ and expected.json")

// Background is the colour that fixtures.py lays images over.
var Background = &[3]uint8{255, 128, 16}

// Decoders has both decoders, by name.
var Decoders = map[string]codec.Decoder{"opencv": codec.OpenCV, "pillow": codec.Pillow}

// Fixture is a file with digests of what OpenCV and Pillow make of it.
type Fixture struct {
	Name string
	Data []byte

	// Refusal is the code, or "any", for each decoder that has no digest.
	Refusal fault.Code
	Near    string // The file that an inexact format shows.
	RGB     string // cv2.imdecode.
	Pillow  string // Pillow's convert("RGB"), upright.
	Over    string // Pillow's RGBA, laid over Background.
	RGBA    string // Pillow's convert("RGBA").
	Samples string // Pillow's indexes or grey values.

	Transparent bool // Some pixel of Pillow's RGBA is not opaque.
	StrayBytes  bool
}

// digest returns what a decoder reads, or "" if that is not known.
func (f Fixture) digest(decoder codec.Decoder) string {
	if decoder == codec.Pillow {
		return f.Pillow
	}
	return f.RGB
}

func (f Fixture) readBy(decoder codec.Decoder) bool { return f.digest(decoder) != "" || f.Near != "" }

// Read returns the bytes of a fixture.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(*fixtureDir, "files", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Fixtures returns the fixtures of the package under test.
func Fixtures(t testing.TB) (all []Fixture) {
	t.Helper()
	var byName map[string]Fixture
	if err := json.Unmarshal(Read(t, "../expected.json"), &byName); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		f := byName[name]
		f.Name, f.Data = name, Read(t, name)
		all = append(all, f)
	}
	return all
}

// Options opens a file for a decoder, with room for any ordinary JPEG.
func Options(decoder codec.Decoder) codec.Options {
	return codec.Options{Decoder: decoder, MaxScans: 100}
}

// MustOpen opens a file that must have sound headers.
func MustOpen(t testing.TB, open codec.Opener, data []byte, decoder codec.Decoder) *codec.Image {
	t.Helper()
	im, err := open(t.Context(), data, Options(decoder))
	if err != nil {
		t.Fatal(err)
	}
	return im
}
