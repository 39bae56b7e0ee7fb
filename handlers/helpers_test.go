package handlers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/dataset"
	"github.com/refprep/refprep/internal/fault"
)

// picture returns a deterministic image without flat areas.
func picture(width, height, seed int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			m.SetNRGBA(x, y, color.NRGBA{uint8(x*7 + seed), uint8(y*13 + x), uint8(x*y + 3*seed), 255})
		}
	}
	return m
}

func pngOf(m image.Image) string {
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		panic(err)
	}
	return file.String()
}

func jpegOf(m image.Image) string {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, m, nil); err != nil {
		panic(err)
	}
	return file.String()
}

var (
	photo = jpegOf(picture(40, 30, 0))
	mask  = func() string {
		m := image.NewGray(image.Rect(0, 0, 40, 30))
		copy(m.Pix[200:], bytes.Repeat([]byte{255}, 300))
		return pngOf(m)
	}()
)

// call is a request. It is a GET if it has neither type nor body.
type call struct {
	target, contentType, body string
	header                    map[string]string
}

func get(target string) call { return call{target: target} }

func post(target, contentType, body string) call {
	return call{target: target, contentType: contentType, body: body}
}

func postJSON(target, format string, args ...any) call {
	return post(target, "application/json", fmt.Sprintf(format, args...))
}

// upload takes names and values in turn. A name with a space in it is a part's whole header.
func upload(target string, parts ...string) call {
	var body strings.Builder
	for i := 0; i < len(parts); i += 2 {
		header := parts[i]
		if !strings.Contains(header, " ") {
			header = fmt.Sprintf("Content-Disposition: form-data; name=%q", header)
		}
		fmt.Fprintf(&body, "--frontier\r\n%s\r\n\r\n%s\r\n", header, parts[i+1])
	}
	return post(target, "multipart/form-data; boundary=frontier", body.String()+"--frontier--\r\n")
}

func (c call) with(name, value string) call {
	header := map[string]string{name: value}
	for earlier, value := range c.header {
		if earlier != name {
			header[earlier] = value
		}
	}
	c.header = header
	return c
}

func (c call) request() *http.Request {
	r := httptest.NewRequest(http.MethodGet, c.target, strings.NewReader(c.body))
	if c.contentType != "" || c.body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", c.contentType)
	}
	for name, value := range c.header {
		r.Header.Set(name, value)
	}
	if c.header["Transfer-Encoding"] == "chunked" {
		r.ContentLength = -1
	}
	return r
}

func newServer(changes ...func(*Config)) *Server {
	config := DefaultConfig()
	config.Workers = 2
	for _, change := range changes {
		change(&config)
	}
	return New(config)
}

func withDatasets(t testing.TB) func(*Config) {
	return func(c *Config) {
		for _, mount := range [][3]string{
			{"refer", "refer-lmdb", "refer-pickle.lmdb"}, {"damaged", "refer-lmdb", "refer-damaged.lmdb"},
			{"voc", "voc", "voc.tar"}, {"clotho", "clotho", "clotho"},
		} {
			store, err := dataset.Open(mount[1], "../internal/dataset/testdata/"+mount[2])
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { store.Close() })
			c.Datasets = append(c.Datasets, Dataset{mount[0], store})
		}
	}
}

// do also checks that the request gave back all that it took.
func do(t testing.TB, s *Server, c call) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	s.ServeHTTP(w, c.request())
	if memory, busy := s.admission.MemoryInUse(), s.admission.BusyWorkers(); memory != 0 || busy != 0 {
		t.Errorf("%s left %d bytes and %d workers held", c.target, memory, busy)
	}
	return w
}

type jsonTensor struct {
	DType string
	Shape []int
	Data  []float64
	Mean  float64
}

type jsonResult struct {
	Tensors map[string]jsonTensor
	Meta    struct{ Records []map[string]any }
}

func parse[T any](t testing.TB, w *httptest.ResponseRecorder) (document T) {
	t.Helper()
	if w.Code != http.StatusOK {
		t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	if err := json.Unmarshal(w.Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func tensorsOf(t testing.TB, s *Server, c call) map[string]jsonTensor {
	t.Helper()
	return parse[jsonResult](t, do(t, s, c)).Tensors
}

func wantProblem(t testing.TB, reply *http.Response, code fault.Code, field, mentions string) {
	t.Helper()
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	var got problem
	if err := json.Unmarshal(body, &got); err != nil {
		t.Fatalf("status %d, body %.200q: %v", reply.StatusCode, body, err)
	}
	if got.Code != code || got.Field != field || reply.StatusCode != statusOf[code] || !strings.Contains(got.Detail, mentions) {
		t.Errorf("got %d %.400s\nwant %s in %q, mentioning %q", reply.StatusCode, body, code, field, mentions)
	}
}

func refused(t testing.TB, s *Server, c call, code fault.Code, field, mentions string) {
	t.Helper()
	wantProblem(t, do(t, s, c).Result(), code, field, mentions) //nolint:bodyclose // wantProblem closes it.
}
