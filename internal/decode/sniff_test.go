package decode

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

var mistakes = []struct{ data, mention string }{
	{"%PDF-1.7\n\xe2\xe3", "PDF"},
	{"\ufeff<?xml version='1.0'?>\n<svg width='9'/>", "SVG"},
	{"\n<!DOCTYPE html><title>403</title><svg/>", "HTML"},
	{"<?xml version='1.0'?><Error>AccessDenied</Error>", "XML"},
	{`{"error": "expired"}`, "JSON"},
	{"[object Object]", "FormData"},
	{"PK\x03\x04\x14\x00", "ZIP"},
	{"\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom", "MP4 video"},
	{"\x00\x00\x00\x14ftypqt  \x00\x00\x00\x00qt  ", "QuickTime"},
	{"\xff\x0a\xfa\x7f", "JPEG XL"},
	{"\x00\x00\x00\x0cJXL \r\n\x87\n", "JPEG XL"},
	{"P6\n2 2\n255\n\x00\x01", "PPM"},
	{"\xc3\xbf\xc3\x98\xc3\xbf\xc3\xa0", "read as text"},
	{"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"},
	{base64.StdEncoding.EncodeToString([]byte("\xff\xd8\xff\xe0" + strings.Repeat("\xfb", 60))), "base64"},
	{"data:image/png;base64,iVBORw0KGgo=", "data: URL"},
	{"https://example.com/secret.jpg", "never fetches a URL"},
	{"secret.jpg", "@"},
	{"BMW secret.jpeg", "@"},
	{"ID3-secret.png", "@"},
	{"[1] secret.png", "@"},
	{`C:\Users\secret\写真`, "@"},
	{"a secret dog", "text"},
	{"\x01\x02\x03\x04\x05", "not an image"},
}

func TestMistakenFilesAreNamedAndNotQuoted(t *testing.T) {
	for _, m := range mistakes {
		_, err := Open([]byte(m.data), 100)
		if fault.CodeOf(err) != fault.UnsupportedFormat || !strings.Contains(err.Error(), m.mention) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v, want a mention of %q", m.data, err, m.mention)
		}
	}
}

func TestEmptyFileIsCorrupt(t *testing.T) {
	if _, err := Open(nil, 100); fault.CodeOf(err) != fault.CorruptImage || !strings.Contains(err.Error(), "empty") {
		t.Errorf("got %v", err)
	}
}

func TestFormatAndLossless(t *testing.T) {
	for _, tt := range []struct {
		name     string
		format   Format
		lossless bool
	}{
		{"420.jpg", JPEG, false}, {"rgba.png", PNG, true}, {"plain.gif", GIF, true}, {"24.bmp", BMP, true},
		{"rgb8.tif", TIFF, true}, {"plain.heic", HEIC, false}, {"plain.avif", AVIF, false},
		{"lossy-alpha.webp", WebP, false}, {"lossless.webp", WebP, true}, {"animated-inset-lossless.webp", WebP, true},
	} {
		if im := mustOpen(t, readFixture(t, tt.name)); im.Format != tt.format || im.Lossless != tt.lossless {
			t.Errorf("%s opened as %+v", tt.name, im)
		}
	}
}

func FuzzSniff(f *testing.F) {
	for _, m := range mistakes {
		f.Add([]byte(m.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		format, err := sniff(data)
		if (err == nil) != (formatNames[format] != "") || fault.CodeOf(err) == fault.Internal {
			t.Fatalf("got %q, %v", format, err)
		}
	})
}

func FuzzEXIF(f *testing.F) {
	f.Add([]byte("Exif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"))
	f.Add([]byte("MM\x00*\x00\x00\x00\x08\x00\x02\x01\x0f\x00\x02\x00\x00\x00\x09\x00\x00\x00\x00\x01\x12\x00\x03\x00\x00\x00\x01\x00\x08"))
	f.Fuzz(func(t *testing.T, exif []byte) {
		if got := exifOrientation(exif); got < 1 || got > 8 {
			t.Fatalf("orientation %d", got)
		}
	})
}
