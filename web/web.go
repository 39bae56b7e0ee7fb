// Package web holds the playground and the rendered spec.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"strings"
	"time"
)

//go:embed pages static
var files embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var pages = map[string]string{"/": "pages/playground.html", "/docs": "pages/docs.html"}

// Handler serves /, /docs and /static/.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	name := pages[r.URL.Path]
	if strings.HasPrefix(r.URL.Path, "/static/") {
		name = r.URL.Path[1:]
	}
	content, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Referrer-Policy", "no-referrer")
	// Browsers ask again each time, so that an upgrade never mixes old and new modules.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	r.Header.Del("Range") // The files are small, and thousands of ranges would cost time that no limit counts.
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
