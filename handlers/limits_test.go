package handlers

import (
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

// Each request is exactly at its limit, so it passes, and fails once the limit is one lower.
func TestLimitsAreExact(t *testing.T) {
	const path = "/v1/preprocess?size=8"
	plain := upload(path, "image", photo)
	for _, tt := range []struct {
		flag, field string
		call
		set func(c *Config, less int)
	}{
		{"--max-body", "", plain, func(c *Config, less int) { c.MaxBody = int64(len(plain.body) - less) }},
		{"--max-body", "", compressed(plain, "gzip"), func(c *Config, less int) { c.MaxBody = int64(len(plain.body) - less) }},
		{"--max-reply", "", upload(path+"&format=npz", "image", photo), func(c *Config, less int) { c.MaxReply = int64(3*8*8*4 - less) }},
		{"--max-reply", "", upload(path+"&dtype=uint8", "image", photo), func(c *Config, less int) { c.MaxReply = int64(3*8*8*len("255,") - less) }},
		{"--max-image-megapixels", "image", plain, func(c *Config, less int) { c.Limits.ImagePixels = int64(40*30 - less) }},
		{"--max-image-side", "image", plain, func(c *Config, less int) { c.Limits.ImageSide = 40 - less }},
		{"--max-request-megapixels", "mask", upload(path, "image", photo, "mask", mask), func(c *Config, less int) { c.Limits.RequestPixels = int64(2*40*30 - less) }},
		{"--max-output-side", "pad_multiple", upload(path+"&pad_multiple=5", "image", photo), func(c *Config, less int) { c.Limits.OutputSide = 10 - less }},
		{"--max-expression-chars", "expression", upload(path, "image", photo, "expression", "猫猫猫"), func(c *Config, less int) { c.Limits.ExpressionChars = 3 - less }},
		{"--max-expressions", "expression", postJSON("/v1/tokenize", `{"expression": ["a", "b"]}`), func(c *Config, less int) { c.Limits.Expressions = 2 - less }},
		{"--max-samples", "", upload("/v1/batch?size=8", "image.0", photo, "image.1", photo), func(c *Config, less int) { c.Limits.Samples = 2 - less }},
		{"--max-masks", "mask", upload(path, "image", photo, "mask", mask, "mask", mask), func(c *Config, less int) { c.Limits.Masks = 2 - less }},
		{"--max-boxes", "boxes", upload(path, "image", photo, "boxes", "[[0,0,1,1],[0,0,2,2]]"), func(c *Config, less int) { c.Limits.Boxes = 2 - less }},
	} {
		t.Run(tt.flag, func(t *testing.T) {
			if w := do(t, newServer(func(c *Config) { tt.set(c, 0) }), tt.call); w.Code != 200 {
				t.Errorf("at the limit: %s", w.Body)
			}
			refused(t, newServer(func(c *Config) { tt.set(c, 1) }), tt.call, fault.TooLarge, tt.field, tt.flag)
		})
	}
}

func TestAbsurdShapesAreRefusedFromThePlan(t *testing.T) {
	for _, c := range []call{
		upload("/v1/preprocess?size=none&pad_multiple=2147483647", "image", photo),
		upload("/v1/preprocess?size=none&pad_multiple=2147483647&format=png", "image", photo),
		postJSON("/v1/collate?steps=9007199254740992,1", `{"samples": [{"features": [[%s1]], "tokens": [1]}]}`, strings.Repeat("1,", 4095)),
	} {
		refused(t, newServer(), c, fault.TooLarge, "", "--max-memory")
	}
}
