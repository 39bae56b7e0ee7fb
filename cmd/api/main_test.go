package main

import (
	"io"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/refprep/refprep/handlers"
	"github.com/refprep/refprep/internal/predictor"
)

func configFrom(args ...string) (handlers.Config, error) {
	var f flags
	if _, err := newParser(&f).Parse(args); err != nil {
		return handlers.Config{}, err
	}
	return f.config()
}

func TestDefaultsSurviveTheFlags(t *testing.T) {
	got, err := configFrom()
	want := handlers.DefaultConfig()
	want.Version, want.Log = got.Version, got.Log
	want.Limits.Memory = defaultBudget(want.Limits.Memory, memlimit.FromCgroup)
	want.Predictors = map[string]*predictor.Client{}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestTheDefaultBudgetFitsTheContainer(t *testing.T) {
	for limitMiB, wantMiB := range map[uint64]int64{128: 32, 256: 64, 512: 312, 1536: 1024, 3072: 2048, 1 << 43: 2048} {
		if got := defaultBudget(2<<30, memlimit.Limit(limitMiB<<20)); got != wantMiB<<20 {
			t.Errorf("a container of %d MiB gives a budget of %v, want %d MiB", limitMiB, byteSize(got), wantMiB)
		}
	}
	if got := defaultBudget(2<<30, func() (uint64, error) { return 0, memlimit.ErrNoLimit }); got != 2<<30 {
		t.Errorf("no limit gives %v", byteSize(got))
	}
}

func TestFlagsOverrideVariables(t *testing.T) {
	t.Setenv("REFPREP_MAX_MEMORY", "512MiB")
	t.Setenv("REFPREP_MAX_JPEG_SCANS", "7")
	t.Setenv("REFPREP_API_KEY", "key\n")
	t.Setenv("REFPREP_CORS_ORIGIN", "https://a.example.com/, http://localhost:3000")
	t.Setenv("REFPREP_VERSION", "1.2") // A deployment's own variable, which is not the flag.
	got, err := configFrom("--max-jpeg-scans=9", "--max-image-megapixels=0.5", "--queue=0")
	if err != nil || got.Limits.Memory != 512<<20 || got.Limits.JPEGScans != 9 || got.Limits.ImagePixels != 500_000 || got.APIKey != "key" ||
		strings.Join(got.CORSOrigins, " ") != "https://a.example.com http://localhost:3000" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEmptyVariablesCountAsAbsent(t *testing.T) {
	for _, name := range []string{"LISTEN", "WORKERS", "MAX_BODY", "LOG_LEVEL"} {
		t.Setenv("REFPREP_"+name, "")
	}
	var f flags
	if _, err := newParser(&f).Parse(nil); err != nil || f.Listen != "127.0.0.1:8080" || f.MaxBody != 64<<20 {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestWrongFlagsStopTheStart(t *testing.T) {
	const voc = "--dataset=a=voc:../../internal/dataset/testdata/voc.tar"
	for args, mentions := range map[string]string{
		"--workers=0":                       "--workers",
		"--listen=":                         "HOST:PORT",
		"--max-samples=9223372036854775807": "at most",
		"--deadline=-1s":                    "--deadline",
		"--max-body=lots":                   "512MiB",
		"--cors-origin=app.example.com":     "scheme",
		"--cors-origin=https://a.io/app":    "without a path",
		"--profiles=missing.yaml":           "missing.yaml",
		"--model=clip":                      "NAME=DIR",
		"--model=a=x,y":                     "stat x,y",
		"--model=a=.,b=x":                   "--model a=.: the folder has no",
		"--model=lavt=.":                    "taken",
		"--dataset=val.lmdb":                "NAME=KIND:PATH",
		"--dataset=a=coco:x":                "refer-lmdb",
		"--dataset=a=voc:x,y.tar":           "open x,y.tar",
		voc + ",a=voc:x":                    "already",
		voc + " " + voc:                     "already",
	} {
		if _, err := configFrom(strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), mentions) {
			t.Errorf("%s gave %v, want a mention of %q", args, err, mentions)
		}
	}
}

func TestSIGTERMFailsReadinessAndFinishesRequests(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, signals, stopped := listener.Addr().String(), make(chan os.Signal), make(chan error)
	go func() { stopped <- serve(listener, handlers.DefaultConfig(), 2*time.Second, signals) }()
	if err := checkHealth(address); err != nil {
		t.Fatal(err)
	}
	status := func(reply *http.Response, err error) int {
		if err != nil {
			return 0
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}
	body, sender := io.Pipe()
	answered := make(chan int)
	go func() { answered <- status(http.Post("http://"+address+"/v1/tokenize", "application/json", body)) }() //nolint:bodyclose // status closes it.
	_, _ = io.WriteString(sender, `{"expression": `)

	signals <- syscall.SIGTERM
	seen := map[int]bool{}
	for !seen[0] { // Until the listener is closed.
		seen[status(http.Get("http://"+address+"/readyz"))] = true //nolint:bodyclose // status closes it.
		time.Sleep(20 * time.Millisecond)
	}
	_, _ = io.WriteString(sender, `"dog"}`)
	sender.Close()
	if got, err := <-answered, <-stopped; got != http.StatusOK || err != nil || !seen[http.StatusServiceUnavailable] {
		t.Errorf("the request under way got %d, serve returned %v, and /readyz gave %v", got, err, seen)
	}
}
