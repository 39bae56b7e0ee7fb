package browser

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/refprep/refprep/tests/launch"
)

const (
	sampleImage = "../../web/static/sample.jpg"
	sampleMask  = "../../web/static/sample-mask.png"
	stores      = "../../internal/dataset/testdata/"
)

// startServer returns the address of a server that lives as long as the test.
func startServer(t *testing.T, settings ...string) string {
	t.Helper()
	return launch.Serve(t, settings...).URL
}

// behindProxy serves a server under a path prefix, and nowhere else. A request that intercept takes is not passed on.
func behindProxy(t *testing.T, server string, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	const prefix = "/tools/refprep"
	target, err := url.Parse(server)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Go's proxy can cut off a reply that begins before it has seen the end of a streamed body.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if intercept == nil || !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(proxy.Close)
	return proxy.URL + prefix
}

// callAPI asks the server directly: with a POST if there is a body, which is a value to send as JSON.
func callAPI(t *testing.T, address string, body any) []byte {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	must(t, err)
	if body != nil {
		encoded, err := json.Marshal(body)
		must(t, err)
		request.Method, request.Body = http.MethodPost, io.NopCloser(bytes.NewReader(encoded))
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	must(t, err)
	return content
}

type fields map[string]any

// answer holds a result or a problem.
type answer struct {
	Detail  string
	Tensors map[string]struct {
		Shape  []int
		Data   []float32
		SHA256 string
	}
}

func decode[T any](t *testing.T, content []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(content, &value))
	return value
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t *testing.T, folder, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}
