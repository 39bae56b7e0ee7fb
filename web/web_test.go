package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/refprep/refprep/web"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	web.Handler().ServeHTTP(reply, request)
	return reply
}

func TestFilesHaveTheirTypeAndAStrictPolicy(t *testing.T) {
	for path, want := range map[string]string{
		"/":                        "text/html",
		"/docs":                    "text/html",
		"/static/js/playground.js": "text/javascript",
		"/static/base.css":         "text/css",
		"/static/sample.jpg":       "image/jpeg",
	} {
		reply := get(path, "")
		if got := reply.Header().Get("Content-Type"); reply.Code != http.StatusOK || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %d %s, want 200 %s", path, reply.Code, got, want)
		}
		policy := reply.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") || strings.ContainsAny(policy, "*:") {
			t.Errorf("%s: the policy %q allows inline code or other origins", path, policy)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/static/", "/static/js", "/static/none.js", "/static/../pages/docs.html", "/pages/docs.html", "/package.json"} {
		if reply := get(path, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", path, reply.Code)
		}
	}
}

func TestOnlyTheSameContentIsNotModified(t *testing.T) {
	etag := get("/", "").Header().Get("ETag")
	if reply := get("/", etag); reply.Code != http.StatusNotModified {
		t.Errorf("with its own ETag: %d, want 304", reply.Code)
	}
	if reply := get("/docs", etag); reply.Code != http.StatusOK {
		t.Errorf("with another page's ETag: %d, want 200", reply.Code)
	}
}
