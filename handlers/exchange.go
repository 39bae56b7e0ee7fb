package handlers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// statusClientLeft is nginx's status for a request that nobody waited for.
const statusClientLeft = 499

// exchange is one request and its reply. It is the ResponseWriter that every handler gets.
type exchange struct {
	http.ResponseWriter
	r      *http.Request
	server *Server
	id     string

	status   int
	sent     int64
	code     fault.Code
	body     []byte
	bodyRead bool
	// untilDeadline is set once the request has had a worker.
	untilDeadline context.Context

	memory   *admission.Reservation
	stages   []preprocess.Stage
	lapStart time.Time
	inputs   []func()
}

type exchangeKey struct{}

var plainRequestID = regexp.MustCompile(`^[\w.:=/+@-]{1,128}$`)

// observe gives each request an id, a log line and metrics, and keeps a panic to that request.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		x := &exchange{
			ResponseWriter: w, server: s, id: r.Header.Get("X-Request-Id"),
			lapStart: start, memory: s.admission.Reserve(r.Context()),
		}
		x.r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
		if !plainRequestID.MatchString(x.id) {
			x.id = rand.Text()
		}
		w.Header().Set("X-Request-Id", x.id)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		defer func() {
			if cause := recover(); cause != nil {
				x.refuse(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
			s.record(x, time.Since(start))
		}()
		next.ServeHTTP(x, x.r)
	})
}

// record logs the route's pattern, never the path or query: they can hold users' text.
func (s *Server) record(x *exchange, took time.Duration) {
	route, status := cmp.Or(chi.RouteContext(x.r.Context()).RoutePattern(), "other"), cmp.Or(x.status, http.StatusOK)
	s.metrics.count(route, status, took, x.stages)
	line := s.config.Log.Info
	if status == http.StatusOK && probeRoutes[route] {
		line = s.config.Log.Debug
	}
	event := line().Str("id", x.id).Str("method", fault.Clip(x.r.Method)).Str("route", route).Int("status", status)
	if x.code != "" {
		event.Str("code", string(x.code))
	}
	event.Int64("bytes", x.sent).Float64("ms", float64(took.Microseconds())/1000).Msg("request")
}

var probeRoutes = map[string]bool{"/healthz": true, "/readyz": true, "/v2/health/live": true, "/v2/health/ready": true, "/metrics": true}

// handle turns a handler's error into its reply.
func handle(handler func(*exchange) error) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		x := exchangeOf(r)
		if err := handler(x); err != nil {
			x.refuse(err)
		}
	}
}

func exchangeOf(r *http.Request) *exchange { return r.Context().Value(exchangeKey{}).(*exchange) }

func (x *exchange) WriteHeader(status int) {
	if x.status != 0 {
		return
	}
	x.status = status
	if x.server.draining.Load() {
		x.Header().Set("Connection", "close")
	}
	x.allowWrite()
	x.ResponseWriter.WriteHeader(status)
}

// Write renews the deadline for each piece, so that only a reader who stalls is cut off.
func (x *exchange) Write(data []byte) (written int, err error) {
	const piece = 1 << 20
	x.WriteHeader(http.StatusOK)
	for len(data) > 0 && err == nil {
		var n int
		x.allowWrite()
		n, err = x.ResponseWriter.Write(data[:min(len(data), piece)])
		data, written = data[n:], written+n
	}
	x.sent += int64(written)
	return written, err
}

// Unwrap is for http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) allowWrite() {
	// Only a writer that is not a connection fails here, and it cannot stall.
	_ = http.NewResponseController(x.ResponseWriter).SetWriteDeadline(time.Now().Add(x.server.config.IOTimeout))
}

// lap ends a stage, which began where the last one ended.
func (x *exchange) lap(stage string) {
	now := time.Now()
	x.addStage(preprocess.Stage{Name: stage, Time: now.Sub(x.lapStart)})
	x.lapStart = now
}

func (x *exchange) addStage(stage preprocess.Stage) {
	if i := slices.IndexFunc(x.stages, func(known preprocess.Stage) bool { return known.Name == stage.Name }); i >= 0 {
		x.stages[i].Time += stage.Time
	} else {
		x.stages = append(x.stages, stage)
	}
}

func (x *exchange) serverTiming() string {
	var header []byte
	for i, stage := range x.stages {
		if i > 0 {
			header = append(header, ", "...)
		}
		header = append(append(header, stage.Name...), ";dur="...)
		header = strconv.AppendFloat(header, float64(stage.Time.Microseconds())/1000, 'f', -1, 64)
	}
	return string(header)
}

// afterEncoding has free called as soon as the reply is encoded or the request has failed, before anything is written.
func (x *exchange) afterEncoding(free func()) { x.inputs = append(x.inputs, free) }

func (x *exchange) freeInputs() {
	for _, free := range x.inputs {
		free()
	}
	x.inputs = nil
}
