package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/refprep/refprep/internal/decode"
)

func TestVersionNamesTheFormatsThatDecode(t *testing.T) {
	var printed strings.Builder
	exitCode := -1
	parser := newParser(new(flags), kong.Writers(&printed, &printed), kong.Exit(func(code int) { exitCode = code }))
	if _, err := parser.Parse([]string{"--version"}); err != nil || exitCode != 0 {
		t.Fatalf("exit code %d, and %v", exitCode, err)
	}
	if !regexp.MustCompile(`^refprep \S* \(reads jpeg, png, webp, gif, bmp, tiff[a-z, ]*\)\n$`).MatchString(printed.String()) {
		t.Fatalf("it printed %q", printed.String())
	}
	for _, format := range []string{"heic", "avif"} {
		data, err := os.ReadFile("../../internal/decode/heif/testdata/files/plain." + format)
		if err != nil {
			t.Fatal(err)
		}
		image, err := decode.Open(t.Context(), data, decode.Options{})
		if err == nil {
			_, err = image.Raster(t.Context())
		}
		if strings.Contains(printed.String(), format) != (err == nil) {
			t.Errorf("it printed %q, and decoding %s gave %v", printed.String(), format, err)
		}
	}
}
