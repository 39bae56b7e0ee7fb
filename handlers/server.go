// Package handlers is refprep's HTTP layer: routes, bodies, errors, logs and metrics. Each handler reads, calls and writes,
// and knows nothing of how fields are spelled, tensors are made or replies are encoded.
package handlers

import (
	"cmp"
	"log"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/dataset"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/predictor"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/web"
)

// Config is what a Server needs. Start from DefaultConfig.
type Config struct {
	Version string
	Log     zerolog.Logger
	// DroppedLogLines, if not nil, counts the lines that Log has lost.
	DroppedLogLines func() int64
	Profiles        *preprocess.Profiles
	Datasets        []Dataset
	// Predictors has the model of each profile that has one, under the name that Profiles gives it.
	Predictors  map[string]*predictor.Client
	Transformer *Transformer

	// Limits.Memory is also the budget that all requests share.
	Limits   preprocess.Limits
	MaxBody  int64
	MaxReply int64

	// MaxConnections follows the memory budget if it is 0.
	MaxConnections int

	Workers      int
	Queue        int
	QueueTimeout time.Duration
	// Deadline bounds a request's time from when it gets a worker, a wait for its model included.
	Deadline time.Duration
	// IOTimeout is how long a client may stall while sending or reading.
	IOTimeout time.Duration

	// MetricsListener, if not nil, is served /metrics alone, without the key.
	MetricsListener net.Listener

	APIKey      string
	CORSOrigins []string
}

// Dataset is a mounted store.
type Dataset struct {
	Name string
	dataset.Store
}

// DefaultConfig returns the defaults of the server's flags.
func DefaultConfig() Config {
	return Config{
		Log:          zerolog.Nop(),
		Profiles:     preprocess.BuiltInProfiles(),
		Limits:       preprocess.DefaultLimits(),
		MaxBody:      64 << 20,
		MaxReply:     512 << 20,
		Workers:      runtime.GOMAXPROCS(0),
		Queue:        64,
		QueueTimeout: 10 * time.Second,
		Deadline:     30 * time.Second,
		IOTimeout:    10 * time.Second,
	}
}

// Server answers every route.
type Server struct {
	config    Config
	admission *admission.Controller
	metrics   *metrics
	router    *chi.Mux
	draining  atomic.Bool
}

// New returns a server that is ready.
func New(config Config) *Server {
	s := &Server{config: config, router: chi.NewRouter()}
	s.admission = admission.New(admission.Config{
		Workers: config.Workers, Queue: config.Queue, QueueTimeout: config.QueueTimeout,
		Memory: config.Limits.Memory, CheckMemory: config.Limits.CheckMemory,
		Connections: cmp.Or(config.MaxConnections, connectionsFor(config.Limits.Memory)), StalledAfter: config.IOTimeout / 5,
	})
	s.metrics = newMetrics(s.admission, &s.config)
	s.router.Use(routeUnescaped, s.observe, middleware.GetHead)
	if len(config.CORSOrigins) > 0 {
		s.router.Use(allowOrigins(config.CORSOrigins))
	}
	s.router.NotFound(handle(s.notFound))
	s.router.MethodNotAllowed(handle(s.wrongMethod))
	s.router.Group(s.openRoutes)
	s.router.With(s.requireKey).Group(s.guardedRoutes)
	return s
}

// routeUnescaped makes refcoco%2B name refcoco+. chi would keep the client's escapes in a route's parameters.
func routeUnescaped(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RoutePath = r.URL.Path
		next.ServeHTTP(w, r)
	})
}

func (s *Server) openRoutes(r chi.Router) {
	r.Get("/healthz", handle(s.live))
	r.Get("/readyz", handle(s.ready))
	r.Get("/v2/health/live", handle(s.live))
	r.Get("/v2/health/ready", handle(s.ready))
	r.Get("/openapi.yaml", handle(specAsYAML))
	r.Get("/openapi.json", handle(specAsJSON))
	pages := web.Handler()
	for _, path := range []string{"/", "/docs", "/static/*"} {
		r.Get(path, pages.ServeHTTP)
	}
}

func (s *Server) guardedRoutes(r chi.Router) {
	r.Post("/v1/preprocess", s.compute(s.planPreprocess))
	r.Post("/v1/batch", s.compute(s.planBatch))
	r.Post("/v1/variants", s.withBody(s.variants))
	r.Post("/v1/tokenize", s.compute(s.planTokenize))
	r.Post("/v1/collate", s.compute(s.planCollate))
	r.Post("/v1/restore", s.withBody(s.restore))
	r.Post("/v1/predict", s.withBody(s.predict))
	r.Get("/v1/profiles", handle(s.listProfiles))
	r.Get("/v1/profiles/{name}", handle(s.showProfile))
	r.Get("/v1/datasets", handle(s.listDatasets))
	r.Get("/v1/datasets/{name}/samples", s.compute(s.planRecords))
	r.Get("/metrics", s.metrics.handler().ServeHTTP)

	r.Get("/v2", handle(s.serverMetadata))
	r.Get("/v2/", handle(s.serverMetadata))
	for _, model := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		r.Get(model, handle(s.modelMetadata))
		r.Get(model+"/ready", handle(s.modelReady))
		r.Get(model+"/config", handle(s.modelConfig))
		r.Post(model+"/infer", s.compute(s.planInference))
	}
	if s.config.Transformer != nil {
		s.transformerRoutes(r)
	}
}

// connectionsFor keeps the connections' own buffers and stacks, of up to 64 KiB each, small beside the budget.
func connectionsFor(budget int64) int { return int(min(max(budget/(256<<10), 1024), 1<<20)) }

// Serve answers on the listener until the server is shut down.
func (s *Server) Serve(server *http.Server, listener net.Listener) error {
	server.Handler = s
	server.ReadTimeout = s.config.IOTimeout // The handlers extend this for a body that keeps coming, and set the write deadlines.
	server.IdleTimeout = 2 * time.Minute    // Longer than balancers', so that they close first.
	server.ErrorLog = log.New(s.config.Log, "", 0)
	if s.config.MetricsListener != nil {
		metrics := s.metrics.server(s.config.IOTimeout, server.ErrorLog)
		defer metrics.Close()
		go func() { _ = metrics.Serve(s.config.MetricsListener) }() // It ends when it is closed.
	}
	return s.admission.Serve(server, listener)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.ServeHTTP(w, r) }

// Drain makes the readiness probes fail and asks clients to reconnect elsewhere. Requests are still served.
func (s *Server) Drain() { s.draining.Store(true) }

func (s *Server) notFound(x *exchange) error {
	routes := []string{}
	for _, route := range s.router.Routes() {
		routes = append(routes, route.Pattern)
	}
	return fault.New(fault.NotFound, "there is no route %s; /docs lists them all. %s",
		fault.Quote(x.r.URL.Path), fault.Suggest(x.r.URL.Path, routes))
}

func (s *Server) wrongMethod(x *exchange) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if s.router.Match(chi.NewRouteContext(), method, x.r.URL.Path) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return s.notFound(x)
	}
	x.Header().Set("Allow", strings.Join(allowed, ", "))
	return fault.New(fault.MethodNotAllowed, "this route takes %s, not %s", strings.Join(allowed, " or "), fault.Clip(x.r.Method))
}
