package main

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/dataset"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// flags are also read from REFPREP_* variables.
type flags struct {
	Listen      string           `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen (default: ${default})."`
	Profiles    string           `placeholder:"FILE" help:"A YAML file of more profiles."`
	Dataset     []string         `sep:"none" placeholder:"NAME=KIND:PATH" help:"Mount a dataset, read-only. KIND is refer-lmdb, voc or clotho. Repeatable."`
	APIKey      string           `name:"api-key" placeholder:"KEY" help:"Require Authorization: Bearer KEY. Prefer the variable: other users can see flags."`
	CORSOrigin  []string         `name:"cors-origin" placeholder:"ORIGIN" help:"A web origin that may call the API, such as https://app.example.com. Repeatable."`
	LogLevel    string           `default:"info" enum:"debug,info,error" help:"One of ${enum}. info has a line for each request but the probes."`
	HealthCheck bool             `env:"-" help:"Ask the server at --listen for /healthz, and exit with 0 if it answers."`
	Version     kong.VersionFlag `env:"-" help:"Print the version and exit."`

	Workers        int           `group:"Load" default:"${Workers}" help:"Requests or samples processed at once; by default, one for each core."`
	Queue          int           `group:"Load" default:"${Queue}" zero:"" help:"Requests that may wait for a worker."`
	QueueTimeout   time.Duration `group:"Load" default:"${QueueTimeout}" help:"The longest wait for a worker."`
	MaxMemory      byteSize      `group:"Load" default:"${MaxMemory}" help:"Working memory over all requests; by default 2GiB, or less in a small container."`
	MaxConnections int           `group:"Load" zero:"" placeholder:"N" help:"Open connections; by default, one for each 256KiB of --max-memory, and at least 1024."`
	Deadline       time.Duration `group:"Load" default:"${Deadline}" help:"The longest that processing a request may take."`
	IOTimeout      time.Duration `group:"Load" name:"io-timeout" default:"${IOTimeout}" help:"The longest that a client may stall while sending or reading."`
	DrainDelay     time.Duration `group:"Load" default:"3s" zero:"" help:"How long to keep serving after SIGTERM, while /readyz fails."`

	MaxBody              byteSize `group:"Limits" default:"${MaxBody}" help:"A request's body, also once inflated."`
	MaxReply             byteSize `group:"Limits" default:"${MaxReply}" help:"An encoded reply."`
	MaxImageMegapixels   float64  `group:"Limits" default:"${MaxImageMegapixels}" help:"One image, mask or label."`
	MaxImageSide         int      `group:"Limits" default:"${MaxImageSide}" help:"Pixels on a side of an image."`
	MaxJPEGScans         int      `group:"Limits" name:"max-jpeg-scans" default:"${MaxJPEGScans}" help:"Scans in a JPEG."`
	MaxRequestMegapixels float64  `group:"Limits" default:"${MaxRequestMegapixels}" help:"All images, masks and labels of a request."`
	MaxOutputSide        int      `group:"Limits" default:"${MaxOutputSide}" help:"Pixels on a side of the output, unless size=none."`
	MaxExpressionChars   int      `group:"Limits" default:"${MaxExpressionChars}" help:"Characters in an expression."`
	MaxExpressions       int      `group:"Limits" default:"${MaxExpressions}" help:"Expressions in a request."`
	MaxSamples           int      `group:"Limits" default:"${MaxSamples}" help:"Samples in a request."`
	MaxMasks             int      `group:"Limits" default:"${MaxMasks}" help:"Masks in a sample."`
	MaxBoxes             int      `group:"Limits" default:"${MaxBoxes}" help:"Boxes in a sample."`
}

func newParser(f *flags, options ...kong.Option) *kong.Kong {
	dropEmptyVariables()
	config := handlers.DefaultConfig()
	limits := config.Limits
	vars := kong.Vars{"version": "refprep " + currentVersion()}
	for name, value := range map[string]any{
		"Workers": config.Workers, "Queue": config.Queue, "QueueTimeout": config.QueueTimeout, "MaxMemory": byteSize(defaultBudget(limits.Memory, memlimit.FromCgroup)),
		"Deadline": config.Deadline, "IOTimeout": config.IOTimeout, "MaxBody": byteSize(config.MaxBody), "MaxReply": byteSize(config.MaxReply),
		"MaxImageMegapixels": limits.ImagePixels / 1e6, "MaxImageSide": limits.ImageSide, "MaxJPEGScans": limits.JPEGScans,
		"MaxRequestMegapixels": limits.RequestPixels / 1e6, "MaxOutputSide": limits.OutputSide, "MaxExpressionChars": limits.ExpressionChars,
		"MaxExpressions": limits.Expressions, "MaxSamples": limits.Samples, "MaxMasks": limits.Masks, "MaxBoxes": limits.Boxes,
	} {
		vars[name] = fmt.Sprint(value)
	}
	return kong.Must(f, append(options, vars, kong.Name("refprep"), kong.DefaultEnvars("REFPREP"),
		kong.Description("Turns images and referring expressions into the tensors that a vision-language model was trained on."))...)
}

// defaultBudget lowers the usual memory budget to what the container allows.
// The process needs one and a half times its budget, and at least 200 MiB more than it.
func defaultBudget(usual int64, containerLimit memlimit.Provider) int64 {
	limit, err := containerLimit()
	if err != nil { // There is no container, or it has no limit.
		return usual
	}
	const mebibyte = 1 << 20
	allowed := int64(limit / mebibyte)
	return min(usual, max(min(allowed*2/3, allowed-200), allowed/4, 1)*mebibyte)
}

// dropEmptyVariables makes a template's unfilled REFPREP_LISTEN= mean the default.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "REFPREP_") {
			_ = os.Unsetenv(name) // It cannot fail for a name that is set.
		}
	}
}

// mostCount keeps the product of two limits from overflowing.
const mostCount = math.MaxInt32

// Validate refuses an empty address, which would mean every interface, and a number that would make the server refuse everything.
func (f *flags) Validate(ctx *kong.Context) error {
	if f.Listen == "" {
		return errors.New("--listen is empty: give HOST:PORT")
	}
	for _, flag := range ctx.Flags() {
		if flag.Group == nil {
			continue
		}
		value := flag.Target.Convert(reflect.TypeFor[float64]()).Float()
		if !(value > 0 || value == 0 && flag.Tag.Has("zero")) {
			return fmt.Errorf("--%s cannot be %v: give a number above 0", flag.Name, flag.Target.Interface())
		}
		if flag.Target.Kind() == reflect.Int && value > mostCount {
			return fmt.Errorf("--%s cannot be %v: give at most %d", flag.Name, flag.Target.Interface(), mostCount)
		}
	}
	return nil
}

// byteSize is a flag such as 512MiB, 2G or 1000.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64>>4 {
		return errors.New("give a size such as 512MiB, not " + strconv.Quote(string(text)))
	}
	*b = byteSize(n)
	return nil
}

func (b byteSize) String() string { return strings.ReplaceAll(fault.Size(int64(b)), " ", "") }

// config opens what the flags name.
func (f *flags) config() (config handlers.Config, err error) {
	pixels := func(megapixels float64) int64 { return int64(math.Round(min(megapixels, 1e9) * 1e6)) }
	config = handlers.Config{
		Version: currentVersion(), Profiles: preprocess.BuiltInProfiles(), APIKey: strings.TrimSpace(f.APIKey),
		MaxBody: int64(f.MaxBody), MaxReply: int64(f.MaxReply), Workers: f.Workers, Queue: f.Queue, MaxConnections: f.MaxConnections,
		QueueTimeout: f.QueueTimeout, Deadline: f.Deadline, IOTimeout: f.IOTimeout,
		Limits: preprocess.Limits{
			ImagePixels: pixels(f.MaxImageMegapixels), ImageSide: f.MaxImageSide, JPEGScans: f.MaxJPEGScans,
			RequestPixels: pixels(f.MaxRequestMegapixels), OutputSide: f.MaxOutputSide, ExpressionChars: f.MaxExpressionChars,
			Expressions: f.MaxExpressions, Samples: f.MaxSamples, Masks: f.MaxMasks, Boxes: f.MaxBoxes, Memory: int64(f.MaxMemory),
		},
	}
	if config.APIKey == "" && f.APIKey != "" {
		return config, errors.New("--api-key is only white space. Give a key, or unset it to need none")
	}
	if config.CORSOrigins, err = parseOrigins(f.CORSOrigin); err != nil {
		return config, err
	}
	if f.Profiles != "" {
		if config.Profiles, err = preprocess.LoadProfiles(f.Profiles); err != nil {
			return config, fmt.Errorf("--profiles: %w", err)
		}
	}
	for _, mount := range splitMounts(f.Dataset) {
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

// splitMounts splits a comma-separated list, as a variable must give it, and leaves a path's own commas.
func splitMounts(values []string) []string {
	const separator = "\x00"
	list := nextMount.ReplaceAllString(strings.Join(values, separator), separator+"$1")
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
