package handlers

import (
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/refprep/refprep/internal/admission"
	"github.com/refprep/refprep/internal/decode/jpeg"
	"github.com/refprep/refprep/preprocess"
)

// metrics are labelled only by route pattern, status, stage and warning, which no client can multiply.
type metrics struct {
	registry               *prometheus.Registry
	requests, warnings     *prometheus.CounterVec
	latency, stages        *prometheus.HistogramVec
	expressions, truncated prometheus.Counter
}

func newMetrics(a *admission.Controller, config *Config) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, read func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("refprep_workers", "The worker limit.", func() int64 { return int64(config.Workers) })
	gauge("refprep_workers_busy", "Workers in use.", a.BusyWorkers)
	gauge("refprep_queue_length", "Requests waiting for a worker.", a.Queued)
	gauge("refprep_memory_budget_bytes", "The memory budget.", func() int64 { return config.Limits.Memory })
	gauge("refprep_memory_in_use_bytes", "The part of the memory budget that requests hold.", a.MemoryInUse)
	gauge("refprep_connections", "Open connections.", a.Connections)
	for path, count := range jpeg.Paths {
		add.NewCounterFunc(prometheus.CounterOpts{
			Name: "refprep_jpeg_files_total", Help: "JPEG files, by the path that decoded them.", ConstLabels: prometheus.Labels{"path": path},
		}, func() float64 { return float64(count()) })
	}
	for profile, client := range config.Predictors {
		add.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "refprep_predictor_calls", Help: "Requests under way to a profile's model.", ConstLabels: prometheus.Labels{"profile": profile},
		}, func() float64 { return float64(client.Calls()) })
	}
	if config.DroppedLogLines != nil {
		add.NewCounterFunc(prometheus.CounterOpts{
			Name: "refprep_log_lines_dropped_total", Help: "Log lines that were lost because the log's reader had stalled or closed.",
		}, func() float64 { return float64(config.DroppedLogLines()) })
	}

	seconds := []float64{.0001, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30}
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "refprep_requests_total", Help: "Requests answered.",
		}, []string{"route", "status"}),
		latency: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "refprep_request_duration_seconds", Help: "Time from a request's headers to its reply's last byte.", Buckets: seconds,
		}, []string{"route"}),
		stages: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "refprep_stage_duration_seconds", Help: "Time that a request spent in each stage.", Buckets: seconds,
		}, []string{"stage"}),
		warnings: add.NewCounterVec(prometheus.CounterOpts{
			Name: "refprep_warnings_total", Help: "Warnings in the replies' meta.",
		}, []string{"code"}),
		expressions: add.NewCounter(prometheus.CounterOpts{
			Name: "refprep_expressions_total", Help: "Expressions tokenized.",
		}),
		truncated: add.NewCounter(prometheus.CounterOpts{
			Name: "refprep_expressions_truncated_total", Help: "Expressions that were cut to max_tokens.",
		}),
	}
}

func (m *metrics) count(route string, status int, took time.Duration, stages []preprocess.Stage) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.latency.WithLabelValues(route).Observe(took.Seconds())
	for _, stage := range stages {
		m.stages.WithLabelValues(stage.Name).Observe(stage.Time.Seconds())
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// server is for a scraper that cannot send a key, such as one that follows a pod's annotations.
func (m *metrics) server(timeout time.Duration, errors *log.Logger) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", m.handler())
	return &http.Server{Handler: routes, ReadTimeout: timeout, WriteTimeout: timeout, MaxHeaderBytes: 16 << 10, ErrorLog: errors}
}
