package main

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/dataset"
)

// flags are the server's.
type flags struct {
	Listen        string      `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen (default: ${default})."`
	MetricsListen string      `placeholder:"HOST:PORT" help:"Also serve /metrics at this address, where it needs no key."`
	Dataset       []string    `sep:"none" placeholder:"NAME=KIND:PATH" help:"Mount a dataset, read-only. KIND is refer-lmdb, voc or clotho. Repeatable."`
	APIKey        string      `name:"api-key" placeholder:"KEY" help:"Require Authorization: Bearer KEY. Prefer the variable: other users can see flags."`
	CORSOrigin    []string    `name:"cors-origin" placeholder:"ORIGIN" help:"A web origin that may call the API, such as https://app.example.com. Repeatable."`
	LogLevel      string      `default:"info" enum:"debug,info,error" help:"One of ${enum}. info has a line for each request but the probes."`
	HealthCheck   bool        `env:"-" help:"Ask the server at --listen for /healthz, and exit with 0 if it answers."`
	Version       versionFlag `env:"-" help:"Print the version and the image formats that work on this machine, and exit."`

	Queue          int           `group:"Load" default:"${Queue}" zero:"" help:"Requests that may wait for a worker."`
	QueueTimeout   time.Duration `group:"Load" default:"${QueueTimeout}" help:"The longest wait for a worker."`
	MaxConnections int           `group:"Load" zero:"" placeholder:"N" help:"Open connections; by default, one for each 256KiB of --max-memory, and at least 1024."`
	IOTimeout      time.Duration `group:"Load" name:"io-timeout" default:"${IOTimeout}" help:"The longest that a client may stall while sending or reading."`
	DrainDelay     time.Duration `group:"Load" default:"3s" zero:"" help:"How long to keep serving after SIGTERM, while /readyz fails."`

	pipelineFlags
	predictorFlags
}

// Validate refuses an empty address, which would mean every interface.
func (f *flags) Validate(ctx *kong.Context) error {
	if f.Listen == "" {
		return errors.New("--listen is empty: give HOST:PORT")
	}
	f.Listen = f.listenAddress(f.Listen)
	return checkNumbers(ctx)
}

// config opens what the flags name.
func (f *flags) config() (config handlers.Config, err error) {
	config = handlers.Config{
		Version: currentVersion(), Limits: f.limits(), APIKey: strings.TrimSpace(f.APIKey),
		MaxBody: int64(f.MaxBody), MaxReply: int64(f.MaxReply), Workers: f.Workers, Queue: f.Queue, MaxConnections: f.MaxConnections,
		QueueTimeout: f.QueueTimeout, Deadline: f.Deadline, IOTimeout: f.IOTimeout,
	}
	if config.APIKey == "" && f.APIKey != "" {
		return config, errors.New("--api-key is only white space. Give a key, or unset it to need none")
	}
	if config.CORSOrigins, err = parseOrigins(f.CORSOrigin); err != nil {
		return config, err
	}
	if config.Profiles, err = f.profiles(); err != nil {
		return config, err
	}
	if err := f.connect(&config); err != nil {
		return config, err
	}
	for _, mount := range splitList(f.Dataset, nextMount) {
		if config.Datasets, err = addDataset(config.Datasets, mount); err != nil {
			return config, fmt.Errorf("--dataset %s: %w", mount, err)
		}
	}
	return config, nil
}

// parseOrigins refuses what no browser would send as an origin, since it would silently match nothing.
func parseOrigins(given []string) (origins []string, _ error) {
	for _, text := range given {
		origin := strings.TrimSuffix(strings.TrimSpace(text), "/")
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || !strings.EqualFold(u.Scheme+"://"+u.Host, origin)) {
			return nil, fmt.Errorf("--cors-origin %q: give a scheme and host without a path, such as https://app.example.com", text)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

var (
	mountSyntax = regexp.MustCompile(`^([A-Za-z0-9][\w.+-]*)=([^:]+):(.+)$`)
	nextMount   = regexp.MustCompile(`,\s*([\w.+-]+=[\w-]+:)`)
)

// splitList splits a comma-separated list, as a variable must give it, and leaves a path's own commas.
// next matches a comma, and captures the start of the member after it.
func splitList(values []string, next *regexp.Regexp) []string {
	const separator = "\x00"
	list := next.ReplaceAllString(strings.Join(values, separator), separator+"$1")
	return strings.FieldsFunc(list, func(r rune) bool { return string(r) == separator })
}

func addDataset(mounted []handlers.Dataset, mount string) ([]handlers.Dataset, error) {
	parts := mountSyntax.FindStringSubmatch(strings.TrimSpace(mount))
	if parts == nil {
		return nil, errors.New("give NAME=KIND:PATH, such as val=refer-lmdb:refcoco/val.lmdb, with letters, digits and . _ + - in the name")
	}
	if slices.ContainsFunc(mounted, func(d handlers.Dataset) bool { return d.Name == parts[1] }) {
		return nil, errors.New("that name is mounted already")
	}
	store, err := dataset.Open(parts[2], parts[3])
	return append(mounted, handlers.Dataset{Name: parts[1], Store: store}), err
}
