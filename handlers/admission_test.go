package handlers

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/refprep/refprep/internal/dataset"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

// scriptedStore runs a test's function on a worker.
type scriptedStore struct {
	dataset.Store
	read func(context.Context) error
}

func (scriptedStore) Pipeline() option.Pipeline { return option.Images }
func (scriptedStore) Parameters() []string      { return nil }
func (s scriptedStore) Read(ctx context.Context, _ dataset.Query) (*dataset.Selection, error) {
	return nil, s.read(ctx)
}

func withScript(read func(context.Context) error) func(*Config) {
	return func(c *Config) { c.Datasets = []Dataset{{"script", scriptedStore{read: read}}} }
}

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

var (
	scripted = get("/v1/datasets/script/samples?index=0")
	ordinary = upload("/v1/preprocess?size=4", "image", photo)
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func serveUnchecked(ctx context.Context, s *Server, c call) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, c.request().WithContext(ctx))
	return w
}

func TestFullQueueIsOverloadAndLeavingFreesIt(t *testing.T) {
	s := newServer(withScript(untilCancelled), func(c *Config) { c.Workers, c.Queue, c.QueueTimeout = 1, 1, time.Minute })
	ctx, leave := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for range 2 {
		clients.Go(func() { serveUnchecked(ctx, s, scripted) })
	}
	eventually(t, "one runs and one waits", func() bool { return s.admission.BusyWorkers() == 1 && s.admission.Queued() == 1 })
	if w := serveUnchecked(t.Context(), s, ordinary); w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") == "" {
		t.Errorf("got %d with Retry-After %q", w.Code, w.Header().Get("Retry-After"))
	}
	if w := serveUnchecked(t.Context(), s, get("/healthz")); w.Code != http.StatusOK {
		t.Errorf("/healthz gave %d", w.Code)
	}
	leave()
	clients.Wait()
	tensorsOf(t, s, ordinary)
}

func TestWaitingTooLongIsOverload(t *testing.T) {
	s := newServer(func(c *Config) { c.Workers, c.QueueTimeout = 1, time.Millisecond })
	giveBack, _ := s.admission.Borrow(0)
	defer giveBack()
	wantProblem(t, serveUnchecked(t.Context(), s, ordinary).Result(), fault.Overloaded, "", "--queue-timeout") //nolint:bodyclose // wantProblem closes it.
}

func TestMemoryHeldByOthersIsOverload(t *testing.T) {
	s := newServer(func(c *Config) { c.Limits.Memory = 8 << 20 })
	large := upload("/v1/preprocess?format=npz", "image", photo)
	giveBack, _ := s.admission.Borrow(7 << 20)
	wantProblem(t, serveUnchecked(t.Context(), s, large).Result(), fault.Overloaded, "", "--max-memory") //nolint:bodyclose // wantProblem closes it.
	giveBack()
	if w := do(t, s, large); w.Code != http.StatusOK {
		t.Errorf("alone it gave %s", w.Body)
	}
	refused(t, s, upload("/v1/preprocess?format=npz&size=900", "image", photo), fault.TooLarge, "", "--max-memory")
}

func TestDeadlineAndPanicFailOneRequest(t *testing.T) {
	refused(t, newServer(withScript(untilCancelled), func(c *Config) { c.Deadline = time.Millisecond }), scripted, fault.Deadline, "", "--deadline")
	s := newServer(withScript(func(context.Context) error { panic("broken") }))
	refused(t, s, scripted.with("X-Request-Id", "trace-1"), fault.Internal, "", "trace-1")
	tensorsOf(t, s, ordinary)
}

// dial sends the head of a POST to a real listener.
func dial(t *testing.T, s *Server, target string, length int) net.Conn {
	return connect(t, listen(t, s), postHead(target, length))
}

func replyOn(t *testing.T, conn net.Conn) *http.Response {
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestStalledSenderHoldsLittleAndNoWorker(t *testing.T) {
	s := newServer(func(c *Config) { c.IOTimeout = time.Minute })
	dial(t, s, "/v1/preprocess", 60<<20)
	eventually(t, "the body is being read", func() bool { return s.admission.MemoryInUse() > 0 })
	if memory, busy := s.admission.MemoryInUse(), s.admission.BusyWorkers(); memory > 128<<10 || busy != 0 {
		t.Errorf("it holds %d bytes and %d workers", memory, busy)
	}
}

func TestStalledSenderTimesOut(t *testing.T) {
	conn := dial(t, newServer(func(c *Config) { c.IOTimeout = 300 * time.Millisecond }), "/v1/preprocess", 1000)
	wantProblem(t, replyOn(t, conn), fault.Timeout, "", "--io-timeout") //nolint:bodyclose // wantProblem closes it.
}

func TestStalledReaderIsCutOff(t *testing.T) {
	s := newServer(func(c *Config) { c.IOTimeout = time.Second })
	conn := dial(t, s, "/v1/preprocess?size=2000&format=safetensors", len(photo))
	fmt.Fprint(conn, photo)
	reply := replyOn(t, conn)
	defer reply.Body.Close()
	if busy := s.admission.BusyWorkers(); busy != 0 {
		t.Errorf("writing holds %d workers", busy)
	}
	eventually(t, "the reply is given up", func() bool { return s.admission.MemoryInUse() == 0 })
	if _, err := io.Copy(io.Discard, reply.Body); err == nil {
		t.Error("the whole reply came")
	}
}

func TestRefusalReachesAClientThatSendsAllFirst(t *testing.T) {
	const length = 32 << 20
	conn := dial(t, newServer(func(c *Config) { c.MaxBody = 1 << 20 }), "/v1/preprocess", length)
	if _, err := conn.Write(make([]byte, length)); err != nil {
		t.Fatal(err)
	}
	wantProblem(t, replyOn(t, conn), fault.TooLarge, "", "--max-body") //nolint:bodyclose // wantProblem closes it.
}

func TestARefusedPhotoKeepsItsConnection(t *testing.T) {
	s := newServer(func(c *Config) { c.Workers, c.Queue = 1, 0 })
	giveBack, _ := s.admission.Borrow(0)
	request := postHead("/v1/preprocess?size=4", len(photo)+smallBody/2) + photo + strings.Repeat("\x00", smallBody/2)
	conn := connect(t, listen(t, s), request)
	first := statusOn(t, conn)
	giveBack()
	fmt.Fprint(conn, request)
	if second := statusOn(t, conn); first != http.StatusTooManyRequests || second != http.StatusOK {
		t.Errorf("got %d, and then %d", first, second)
	}
}

func TestADiscardedBodyEndsWhereTheNextRequestBegins(t *testing.T) {
	var requests strings.Builder
	lengths := []int{1, 4000, 4096, 5000, 64 << 10, 70_001, smallBody}
	for _, length := range lengths {
		requests.WriteString(postHead("/nowhere", length) + strings.Repeat("x", length))
	}
	conn := connect(t, listen(t, newServer()), requests.String()+postHead("/v1/preprocess?size=4", len(photo))+photo)
	replies := bufio.NewReader(conn)
	for i := range len(lengths) + 1 {
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			t.Fatalf("reply %d: %v", i, err)
		}
		if reply.Body.Close(); (reply.StatusCode == http.StatusOK) != (i == len(lengths)) {
			t.Errorf("reply %d is %s", i, reply.Status)
		}
	}
}

func TestConcurrentRequestsKeepTheirOwnPixels(t *testing.T) {
	s := newServer()
	var clients sync.WaitGroup
	var calls []call
	var alone [][]byte
	for i := range 6 { // The same padded size, so that they share buffers.
		c := upload("/v1/batch?size=none&pad_multiple=64&format=safetensors&outputs=pixel_values,pixel_mask,original",
			"image.0", pngOf(picture(64-9*i, 10+9*i, i)), "image.1", photo)
		calls, alone = append(calls, c), append(alone, do(t, s, c).Body.Bytes())
	}
	for i, c := range calls {
		clients.Go(func() {
			for range 20 {
				if !bytes.Equal(serveUnchecked(t.Context(), s, c).Body.Bytes(), alone[i]) {
					t.Errorf("request %d changed", i)
				}
			}
		})
	}
	clients.Wait()
}

func TestKeyGuardsAllButProbesAndPages(t *testing.T) {
	s := newServer(func(c *Config) { c.APIKey = "open sesame" })
	for _, path := range []string{"/healthz", "/readyz", "/v2/health/ready", "/openapi.yaml", "/", "/docs"} {
		if w := do(t, s, get(path)); w.Code != http.StatusOK {
			t.Errorf("%s gave %d", path, w.Code)
		}
	}
	for _, c := range []call{ordinary, get("/metrics"), get("/v1/profiles"), get("/v1/datasets"), get("/v2/models/lavt")} {
		for authorization, want := range map[string]int{"": 401, "Bearer open": 401, "Basic open sesame": 401, "bearer open sesame": 200} {
			if w := do(t, s, c.with("Authorization", authorization)); w.Code != want {
				t.Errorf("%s with %q gave %d", c.target, authorization, w.Code)
			}
		}
	}
}

func TestOnlyListedOriginsMayRead(t *testing.T) {
	const origin = "https://app.example.com"
	listing := newServer(func(c *Config) { c.CORSOrigins, c.APIKey = []string{origin}, "key" })
	header := do(t, listing, ordinary.with("Origin", origin)).Header()
	if header.Get("Access-Control-Allow-Origin") != origin || !strings.Contains(header.Get("Access-Control-Expose-Headers"), headerExact) {
		t.Errorf("the listed origin got %v", header)
	}
	for _, s := range []*Server{listing, newServer()} {
		if allowed := do(t, s, ordinary.with("Origin", "https://other.example.com")).Header().Get("Access-Control-Allow-Origin"); allowed != "" {
			t.Errorf("another origin got %q", allowed)
		}
	}
}

func TestLogsAndMetricsHoldNoUserData(t *testing.T) {
	var log bytes.Buffer
	s := newServer(func(c *Config) { c.Log, c.APIKey = zerolog.New(&log), "secret-key" })
	for _, c := range []call{
		upload("/v1/preprocess?size=4&max_tokens=2&expression=secret", `Content-Disposition: form-data; name="image"; filename="secret.jpg"`, photo),
		upload("/v1/preprocess?size=secret", "image", photo), get("/secret"), get("/v1/profiles/secret"),
		get("/v1/profiles").with("X-Request-Id", "secret\nforged"),
	} {
		if id := do(t, s, c.with("Authorization", "Bearer secret-key")).Header().Get("X-Request-Id"); !strings.Contains(log.String(), `"id":"`+id+`"`) {
			t.Errorf("the log lacks the id %q", id)
		}
	}
	metrics := do(t, s, get("/metrics").with("Authorization", "Bearer secret-key")).Body.String()
	if all := log.String() + metrics; strings.Contains(all, "secret") {
		t.Errorf("user data in:\n%s", all)
	}
	for _, line := range []string{
		`refprep_requests_total{route="/v1/preprocess",status="400"} 1`, `refprep_requests_total{route="other",status="404"} 1`,
		`refprep_stage_duration_seconds_count{stage="decode"} 1`, "refprep_expressions_truncated_total 1",
	} {
		if !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}
