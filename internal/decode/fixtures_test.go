package decode

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"image/color"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

var fixtureDir = flag.String("fixtures", "testdata", "a folder with files/ and expected.json")

// testBackground is the colour that generate.py lays images over.
var testBackground = &[3]uint8{255, 128, 16}

// fixture is a file with digests of what OpenCV and Pillow make of it.
type fixture struct {
	name string
	data []byte

	Refusal fault.Code
	Near    string // The fixture that an inexact format shows.
	RGB     string // cv2.imdecode.
	Over    string // Pillow's RGBA, laid over testBackground.
	RGBA    string // Pillow's convert("RGBA").
	Samples string // Pillow's indexes or grey values.
}

func readFixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(*fixtureDir, "files", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fixtures(t testing.TB) (all []fixture) {
	t.Helper()
	var byName map[string]fixture
	if err := json.Unmarshal(readFixture(t, "../expected.json"), &byName); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		f := byName[name]
		f.name, f.data = name, readFixture(t, name)
		all = append(all, f)
	}
	return all
}

func eachFixture(t *testing.T, wanted func(fixture) bool, test func(*testing.T, fixture)) {
	for _, f := range fixtures(t) {
		if wanted(f) {
			t.Run(f.name, func(t *testing.T) { test(t, f) })
		}
	}
}

func mustOpen(t testing.TB, data []byte) *Image {
	t.Helper()
	im, err := Open(data, 100)
	if err != nil {
		t.Fatal(err)
	}
	return im
}

// readAll returns packed RGB rows. It reads in uneven batches, with a gap between rows that must stay untouched.
func readAll(ctx context.Context, im *Image, background *[3]uint8) ([]byte, error) {
	rows, err := im.Rows(ctx, background)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	gap := bytes.Repeat([]byte{0xa5}, 40)
	stride := 3*im.Width + len(gap)
	var pix []byte
	for y, n := 0, 1; y < im.Height; y, n = y+n, min(2*n+1, 99) {
		n = min(n, im.Height-y)
		batch := bytes.Repeat(gap[:1], n*stride)
		if err := rows.Read(batch, stride, n); err != nil {
			return nil, err
		}
		for row := range slices.Chunk(batch, stride) {
			if !bytes.HasSuffix(row, gap) {
				return nil, fmt.Errorf("wrote past the end of a row near %d", y)
			}
			pix = append(pix, row[:3*im.Width]...)
		}
	}
	return pix, nil
}

// decodeUpright returns the digest of the pixels after orientation.
func decodeUpright(data []byte, background *[3]uint8) (string, error) {
	im, err := Open(data, 100)
	if err != nil {
		return "", err
	}
	pix, err := readAll(context.Background(), im, background)
	if err != nil {
		return "", err
	}
	width, height, o := im.Width, im.Height, im.Orientation
	if o >= 5 {
		width, height = height, width
	}
	turned := make([]byte, 0, len(pix))
	for i := range width * height {
		x, y := i%width, i/width
		if o >= 5 {
			x, y = y, x
		}
		if o == 2 || o == 3 || o == 7 || o == 8 {
			x = im.Width - 1 - x
		}
		if o == 3 || o == 4 || o == 6 || o == 7 {
			y = im.Height - 1 - y
		}
		turned = append(turned, pix[3*(y*im.Width+x):][:3]...)
	}
	return digest(width, height, turned), nil
}

func digest(width, height int, pix []byte) string {
	sum := sha256.Sum256(pix)
	return fmt.Sprintf("%dx%d %x", width, height, sum[:8])
}

// rgbaOf converts as Pillow does.
func rgbaOf(r *Raster) (rgba []byte) {
	step := ceilDiv(r.Depth, 8)
	for pixel := range slices.Chunk(r.Pix, r.pixelBytes()) {
		c := color.NRGBA{pixel[0], pixel[0], pixel[0], 255}
		if r.Palette != nil {
			c = r.Palette[pixel[0]]
		}
		if r.Channels >= 3 {
			c.G, c.B = pixel[step], pixel[2*step]
		}
		if r.Channels%2 == 0 {
			c.A = pixel[len(pixel)-step]
		}
		if bytes.Equal(pixel, r.Key) {
			c.A = 0
		}
		rgba = append(rgba, c.R, c.G, c.B, c.A)
	}
	return rgba
}
