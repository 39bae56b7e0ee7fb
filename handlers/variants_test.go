package handlers

import (
	"bytes"
	"compress/gzip"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

func variantsOf(queries ...string) call {
	return upload("/v1/variants?flip=true&"+url.Values{"variant": queries}.Encode(), "image", photo, "mask", mask, "expression", "a dog", "expression", "a b c d")
}

func TestEachVariantIsTheReplyToARequestOfItsOwn(t *testing.T) {
	s := newServer()
	queries := []string{"size=8&max_tokens=4", "profile=mmdet&size=16&format=png", "format=oip&size=9", "format=safetensors&outputs=masks,original"}
	for _, coding := range []string{"", "gzip"} {
		w := do(t, s, variantsOf(queries...).with("Accept-Encoding", coding))
		var body io.Reader = w.Body
		if w.Header().Get("Content-Encoding") != coding {
			t.Fatalf("asked for %q, and got %v: %s", coding, w.Header(), w.Body)
		} else if coding != "" {
			body, _ = gzip.NewReader(body)
		}
		_, parameters, _ := mime.ParseMediaType(w.Header().Get("Content-Type"))
		parts := multipart.NewReader(body, parameters["boundary"])
		for i, query := range queries {
			part, err := parts.NextPart()
			if err != nil {
				t.Fatal(err)
			}
			alone := variantsOf()
			alone.target = "/v1/preprocess?flip=true&" + query
			want := do(t, s, alone)
			if got, _ := io.ReadAll(part); part.FileName() != strconv.Itoa(i) || !bytes.Equal(got, want.Body.Bytes()) {
				t.Errorf("%s: the part %q differs from the reply alone", query, part.FileName())
			}
			for _, name := range []string{"Content-Type", headerTruncated, oip.LengthHeader} {
				if part.Header.Get(name) != want.Header().Get(name) {
					t.Errorf("%s: %s is %q, want %q", query, name, part.Header.Get(name), want.Header().Get(name))
				}
			}
		}
		if _, err := parts.NextPart(); err != io.EOF { //nolint:errorlint // A cut document wraps io.EOF.
			t.Errorf("after the last part: %v", err)
		}
		if timing := w.Header().Get("Server-Timing"); !strings.Contains(timing, "decode") || !strings.Contains(timing, "others") {
			t.Errorf("the timing is %s", timing)
		}
	}
}

func TestVariantsAreRefusedTogether(t *testing.T) {
	s := newServer(func(c *Config) { c.MaxReply = 100_000 })
	refused(t, s, variantsOf(), fault.MissingField, "variant", "format%3Dpng")
	refused(t, s, variantsOf(slices.Repeat([]string{"size=8"}, 9)...), fault.TooLarge, "variant", "8")
	refused(t, s, variantsOf("size=8", "size=big"), fault.BadOption, "size", "big")
	refused(t, s, variantsOf("size=8", "size=8&outputs=boxes"), fault.BadOption, "outputs", "boxes")
	refused(t, s, variantsOf("format=npz&size=64", "format=npz&size=64"), fault.TooLarge, "", "together")
}
