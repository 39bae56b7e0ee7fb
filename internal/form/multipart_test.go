package form

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"mime/multipart"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func partsOf(body string) (parts []string, _ error) {
	err := eachPart([]byte(body), "b", func(header *multipart.Part, content []byte) error {
		parts = append(parts, header.FormName(), header.FileName(), string(content))
		return nil
	})
	return parts, err
}

func standardPartsOf(body string) (parts []string, _ error) {
	for reader := multipart.NewReader(strings.NewReader(body), "b"); ; {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return parts, nil
		}
		var content bytes.Buffer
		if err == nil {
			_, err = content.ReadFrom(part)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part.FormName(), part.FileName(), content.String())
	}
}

func TestPartsEqualTheStandardLibrarys(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	rapid.Check(t, func(t *rapid.T) {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
		newline := oneOf("\r\n", "\n")
		body := oneOf("", newline, "a preamble --b"+newline)
		for range rapid.IntRange(0, 3).Draw(t, "parts") {
			body += "--b" + oneOf("", " \t") + newline + "Content-Disposition: form-data; name=a" + oneOf("", `; filename="dir/é.jpg"`) + newline
			quoted := oneOf("", "", "Content-Transfer-Encoding: quoted-printable"+newline)
			body += quoted + newline
			for range rapid.IntRange(0, 4).Draw(t, "pieces") {
				body += oneOf("x", "=C3=A9", "\r\n", "\n", "x\rx", "x--b ", "x--b--", newline+"--bx", newline+"--b-x", newline+"--x", strings.Repeat("y", 600))
			}
			if quoted == "" {
				body += oneOf("", "\r", "\x00")
			}
			body += newline
		}
		body += "--b--"
		if _, err := partsOf(body[:rapid.IntRange(0, len(body)-1).Draw(t, "cut")]); err == nil {
			t.Error("a body that was cut short passed")
		}
		body += oneOf("", newline, newline+"an epilogue")
		want, wantErr := standardPartsOf(body)
		if got, err := partsOf(body); wantErr == nil && (err != nil || !slices.Equal(got, want)) {
			t.Errorf("%q gave %q, %v\nwant %q", body, got, err, want)
		}
	})
}
