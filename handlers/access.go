package handlers

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/go-chi/cors"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

func (s *Server) requireKey(next http.Handler) http.Handler {
	if s.config.APIKey == "" {
		return next
	}
	// Comparing digests hides the key's length too.
	want := sha256.Sum256([]byte(s.config.APIKey))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(key)))
		switch {
		case !strings.EqualFold(scheme, "Bearer"):
			exchangeOf(r).refuse(fault.New(fault.Unauthorized, "this server needs its key. Send the header Authorization: Bearer KEY"))
		case subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			exchangeOf(r).refuse(fault.New(fault.Unauthorized, "the key is wrong. Send the server's REFPREP_API_KEY"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func allowOrigins(origins []string) func(http.Handler) http.Handler {
	return cors.Handler(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{
			headerExact, headerTruncated, headerOriginalSize, headerWarnings, oip.LengthHeader,
			"X-Request-Id", "Server-Timing", "Retry-After", "Content-Length",
		},
		MaxAge: 600,
	})
}
