package decode

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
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
	{"secret.jpg", "path"},
	{"BMW secret.jpeg", "path"},
	{"ID3-secret.png", "path"},
	{"[1] secret.png", "path"},
	{`C:\Users\secret\写真`, "path"},
	{"a secret dog", "text"},
	{"\x01\x02\x03\x04\x05", "not an image"},
}

func TestMistakenFilesAreNamedAndNotQuoted(t *testing.T) {
	for _, m := range mistakes {
		_, err := Open(t.Context(), []byte(m.data), Options{})
		if fault.CodeOf(err) != fault.UnsupportedFormat || !strings.Contains(err.Error(), m.mention) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v, want a mention of %q", m.data, err, m.mention)
		}
	}
}

func TestEmptyFileIsCorrupt(t *testing.T) {
	if _, err := Open(t.Context(), nil, Options{}); fault.CodeOf(err) != fault.CorruptImage || !strings.Contains(err.Error(), "empty") {
		t.Errorf("got %v", err)
	}
}

func TestFormatAndLossless(t *testing.T) {
	for _, tt := range []struct {
		name     string
		format   Format
		lossless bool
	}{
		{"jpeg/testdata/files/420.jpg", codec.JPEG, false},
		{"png/testdata/files/rgba.png", codec.PNG, true},
		{"gif/testdata/files/plain.gif", codec.GIF, true},
		{"bmp/testdata/files/24.bmp", codec.BMP, true},
		{"tiff/testdata/files/rgb8.tif", codec.TIFF, true},
		{"heif/testdata/files/plain.heic", codec.HEIC, false},
		{"heif/testdata/files/plain.avif", codec.AVIF, false},
		{"webp/testdata/files/lossy-alpha.webp", codec.WebP, false},
		{"webp/testdata/files/lossless.webp", codec.WebP, true},
		{"webp/testdata/files/animated-inset-lossless.webp", codec.WebP, true},
	} {
		data, err := os.ReadFile(tt.name)
		if err != nil {
			t.Fatal(err)
		}
		if im, err := Open(t.Context(), data, Options{MaxScans: 1}); err != nil || im.Format != tt.format || im.Lossless != tt.lossless {
			t.Errorf("%s opened as %+v, %v", tt.name, im, err)
		}
	}
}

func FuzzSniff(f *testing.F) {
	for _, m := range mistakes {
		f.Add([]byte(m.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		format, err := sniff(data)
		if (err == nil) != (openers[format] != nil) || fault.CodeOf(err) == fault.Internal {
			t.Fatalf("got %q, %v", format, err)
		}
	})
}
