package handlers

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

const photosRightHalf = "[[20 0 40 30]]"

func predictCall(query string, expressions ...string) call {
	parts := []string{"image", photo}
	for _, expression := range expressions {
		parts = append(parts, "expression", expression)
	}
	return upload("/v1/predict?size=8&"+query, parts...)
}

func wantRows(t *testing.T, s *Server, c call, rows int) {
	t.Helper()
	if got, want := boxesOf(t, s, c), "["+strings.Repeat(" "+photosRightHalf, rows)[1:]+"]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPredictKeepsItsConnectionAndItsSecrets(t *testing.T) {
	m := newModelServer(t)
	s := newServer(withPredictor(t, m.URL), func(c *Config) { c.APIKey = "ours" })
	c := predictCall("", "a dog", "a cat").with("Authorization", "Bearer ours").with("X-Request-Id", "trip-1")
	wantRows(t, s, c, 2)
	w := do(t, s, c)
	if m.connections != 1 || m.metadataReads != 1 {
		t.Errorf("two calls took %d connections and %d reads of the metadata", m.connections, m.metadataReads)
	}
	if got := m.lastHeader; got.Get("Authorization") != "Bearer "+modelKey || got.Get("X-Request-Id") != "trip-1" || m.requests[0].ID != "trip-1" {
		t.Errorf("the model server got %v", got)
	}
	if asked := m.requests[0].Outputs; len(asked) != 1 || asked[0].Name != "logits" || !*asked[0].Parameters.BinaryData {
		t.Errorf("it was asked for %+v, want only logits, as binary", asked)
	}
	metrics := do(t, s, get("/metrics").with("Authorization", "Bearer ours")).Body.String()
	for _, stage := range []string{"predict", "restore"} {
		if !strings.Contains(w.Header().Get("Server-Timing"), stage+";") || !strings.Contains(metrics, `stage="`+stage) {
			t.Errorf("Server-Timing or the metrics lack %s", stage)
		}
	}
	if w.Header().Get(headerOriginalSize) != "40x30" {
		t.Errorf("the headers are %v", w.Header())
	}
}

func TestPredictFitsTheInputsToTheModel(t *testing.T) {
	for name, c := range map[string]struct {
		inputs      []oip.TensorMetadata
		query, want string
	}{
		"only those declared": {
			[]oip.TensorMetadata{declare("pixel_mask", "BOOL", -1, 8, 8), declare("token_type_ids", "INT32", -1, -1)}, "",
			"pixel_mask BOOL[2 8 8], token_type_ids INT32[2 20]",
		},
		"renamed": {
			[]oip.TensorMetadata{declare("text", "INT32", -1, 20), declare("x", "FP32", -1, 3, 8, 8)},
			"outputs=pixel_values:x,input_ids:text,attention_mask&dtype=float16", "text INT32[2 20], x FP32[2 3 8 8]",
		},
		"a batch of one": {
			[]oip.TensorMetadata{declare("pixel_values", "FP32", 1, 3, 8, 8), declare("attention_mask", "FP32", 1, 20)}, "",
			"pixel_values FP32[1 3 8 8], attention_mask FP32[1 20]",
		},
		"nothing declared": {nil, "", "pixel_values FP32[2 3 8 8], input_ids INT64[2 20], attention_mask INT64[2 20]"},
	} {
		for _, binary := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", binary ", binary), func(t *testing.T) {
				m := newModelServer(t)
				m.change(func() { m.binary, m.model.Inputs = binary, c.inputs })
				wantRows(t, newServer(withPredictor(t, m.URL)), predictCall(c.query, "a dog", "a cat"), 2)
				if got := m.sent(); got != c.want {
					t.Errorf("it sent %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestPredictChangesTypesAndNotValues(t *testing.T) {
	m := newModelServer(t)
	m.change(func() { m.binary = false })
	m.takes(declare("pixel_values", "FP32", -1, 3, 8, 8), declare("attention_mask", "BOOL", -1, 4))
	s := newServer(withPredictor(t, m.URL))
	wantRows(t, s, predictCall("dtype=uint8&max_tokens=4", "dog"), 1)
	want, _ := json.Marshal(tensorsOf(t, s, upload("/v1/preprocess?size=8&dtype=uint8", "image", photo))["pixel_values"].Data)
	if got := m.requests[0].Inputs; string(got[0].JSON) != string(want) || string(got[1].JSON) != "[true,true,true,false]" {
		t.Errorf("it sent %.60s and %s, want %.60s", got[0].JSON, got[1].JSON, want)
	}
}

func TestPredictSendsTheBytesThatPreprocessGives(t *testing.T) {
	const query = "size=290x270&pad_size=300" // Padded, and longer than one write.
	m := newModelServer(t)
	m.takes(declare("pixel_values", "FP32", -1, 3, -1, -1), declare("pixel_mask", "BOOL", -1, -1, -1))
	s := newServer(withPredictor(t, m.URL))
	do(t, s, upload("/v1/predict?"+query, "image", photo))
	want := tensorsOf(t, s, upload("/v1/preprocess?outputs=pixel_values,pixel_mask&"+query, "image", photo))
	pixels, mask := make([]float32, len(want["pixel_values"].Data)), make([]byte, len(want["pixel_mask"].Data))
	for i, value := range want["pixel_values"].Data {
		pixels[i] = float32(value)
	}
	for i, value := range want["pixel_mask"].Data {
		mask[i] = byte(value)
	}
	if got := m.requests[0].Inputs; string(got[0].Binary) != packed(pixels) || string(got[1].Binary) != string(mask) {
		t.Error("the model got other values")
	}
}

func TestPredictSendsOWLViTOneImage(t *testing.T) {
	m := newModelServer(t)
	m.takes(declare("pixel_values", "FP16", 1, 3, 8, 8), declare("input_ids", "INT64", -1, 16))
	wantRows(t, newServer(withPredictor(t, m.URL)), predictCall("profile=owlvit&recipe=mask&threshold=0.5", "a dog", "a cat", "a ball"), 1)
	if got := m.sent(); got != "pixel_values FP16[1 3 8 8], input_ids INT64[3 16]" {
		t.Errorf("it sent %s", got)
	}
}

func TestPredictSaysWhatDoesNotMatch(t *testing.T) {
	m := newModelServer(t)
	m.change(func() { m.binary = false })
	s := newServer(withPredictor(t, m.URL))
	for mentions, input := range map[string]oip.TensorMetadata{
		"outputs=TENSOR:x":                      declare("x", "FP32", -1, 3, 8, 8),
		"[-1,3,448,448], and the request makes": declare("pixel_values", "FP32", -1, 3, 448, 448),
		"dtype=uint8":                           declare("pixel_values", "UINT8", -1, 3, 8, 8),
		oip.BinaryExtension:                     declare("pixel_values", "FP16", -1, 3, 8, 8),
		"cannot hold its value":                 declare("input_ids", "UINT8", -1, 20),
		`as "BYTES"`:                            declare("input_ids", "BYTES", -1, 20),
	} {
		m.takes(input)
		refused(t, s, predictCall("", "a dog"), fault.PredictorFailed, "", mentions)
	}
	m.takes(declare("input_ids", "INT64", -1, 20))
	refused(t, s, predictCall(""), fault.MissingField, "expression", "input_ids")
	refused(t, s, predictCall("recipe=boxes", "a dog"), fault.PredictorFailed, "", "model_outputs=pred_boxes:NAME")
	refused(t, s, predictCall("predictor=http://127.0.0.1:1/v2/models/m"), fault.UnknownField, "predictor", "operator")
	refused(t, s, upload("/v1/predict", "image", "%PDF-1.7", "expression", "a"), fault.UnsupportedFormat, "image", "PDF")
	refused(t, newServer(), predictCall("profile=voc"), fault.NotFound, "", "--predictor voc=")
}

func TestPredictFollowsARestartWithOtherInputs(t *testing.T) {
	m := newModelServer(t)
	s := newServer(withPredictor(t, m.URL))
	wantRows(t, s, predictCall("", "a dog"), 1)

	m.takes(declare("input_ids", "INT32", -1, 20))
	wantRows(t, s, predictCall("", "a dog"), 1)

	m.takes(declare("text", "INT32", -1, 20))
	m.CloseClientConnections()
	refused(t, s, predictCall("", "a dog"), fault.PredictorFailed, "", `"text"`)

	m.takes(declare("input_ids", "INT64", -1, 20))
	wantRows(t, s, predictCall("", "a dog"), 1)
}

func TestPredictTriesAgainIfAKeptConnectionWasClosed(t *testing.T) {
	m := newModelServer(t)
	m.change(func() {
		m.misbehave = func(http.ResponseWriter, *http.Request) {
			m.change(func() { m.misbehave = nil })
			panic(http.ErrAbortHandler)
		}
	})
	wantRows(t, newServer(withPredictor(t, m.URL)), predictCall("", "a dog"), 1)
}

func TestPredictReportsAModelServersFailure(t *testing.T) {
	var redirected atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Store(true) }))
	defer elsewhere.Close()
	says := func(status int, body string, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			for i := 0; i < len(header); i += 2 {
				w.Header().Set(header[i], header[i+1])
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	endless := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("endless ", 8<<10))
			}
		}
	}
	for _, c := range []struct {
		misbehave http.HandlerFunc
		mentions  string
	}{
		{says(500, `{"error": "CUDA out of memory"}`), `500 Internal Server Error: "CUDA out of memory"`},
		{says(503, "<h1>no healthy upstream</h1>"), "no healthy upstream"},
		{says(401, "secret-word is wrong"), "*** is wrong"},
		{says(307, "", "Location", elsewhere.URL), "redirect"},
		{says(200, rightHalf[:50], "Content-Length", "500"), "before its reply was whole"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "before its reply was whole"},
		{says(200, rightHalf[:50]), "not valid JSON"},
		{says(200, ""), "empty"},
		{says(200, rightHalf, oip.LengthHeader, "9999"), oip.LengthHeader},
		{says(200, strings.Replace(rightHalf, "-8", "NaN", 1)), "NaN"},
		{says(200, strings.Replace(rightHalf, "[1, 1, 2, 2]", "[1, 4, 1, 1]", 1)), "its shape is [1,4,1,1]"},
		{says(200, strings.Replace(rightHalf, "[1, 1, 2, 2]", "[2, 1, 1, 2]", 1)), "2 rows for an input of 1"},
		{says(200, `{"outputs": []}`), "logits"},
		{says(200, "", "Content-Length", "99999999999"), "--max-memory"},
		{endless(200), "--max-memory"},
		{endless(500), "endless"},
	} {
		m := newModelServer(t)
		m.change(func() { m.misbehave = c.misbehave })
		s := newServer(withPredictor(t, strings.Replace(m.URL, "//", "//user:secret-word@", 1)), func(c *Config) { c.Limits.Memory = 16 << 20 })
		w := do(t, s, predictCall("", "a dog"))
		if body := w.Body.String(); strings.Contains(body, "secret") || strings.Contains(body, "127.0.0.1") {
			t.Errorf("the caller sees %s", body)
		}
		wantProblem(t, w.Result(), fault.PredictorFailed, "", c.mentions) //nolint:bodyclose // wantProblem closes it.
		m.change(func() { m.misbehave = nil })
		wantRows(t, s, predictCall("", "a dog"), 1)
	}
	if redirected.Load() {
		t.Error("a redirect was followed")
	}
}

func TestPredictReportsAServerThatIsDownOrLacksTheModel(t *testing.T) {
	m := newModelServer(t)
	refused(t, newServer(withPredictor(t, m.URL+"2")), predictCall("", "a"), fault.PredictorFailed, "", "unknown model")
	s := newServer(withPredictor(t, m.URL))
	wantRows(t, s, predictCall("", "a"), 1)
	m.Close()
	for range 2 { // With the metadata known, and without.
		refused(t, s, predictCall("", "a"), fault.PredictorFailed, "", "cannot be reached: connection refused")
	}
}

func TestTheDeadlineAndAClientsLeavingCancelTheCall(t *testing.T) {
	m := newModelServer(t)
	for _, start := range []string{"", "{"} {
		ctx, leave := context.WithCancel(t.Context())
		cancelled := make(chan struct{})
		m.change(func() {
			m.misbehave = func(w http.ResponseWriter, r *http.Request) {
				if start != "" {
					_, _ = io.WriteString(w, start)
					_ = http.NewResponseController(w).Flush()
				}
				if r.Header.Get("X-Request-Id") == "leaving" {
					defer close(cancelled)
					leave()
				}
				<-r.Context().Done()
			}
		})
		s, w := newServer(withPredictor(t, m.URL)), httptest.NewRecorder()
		s.ServeHTTP(w, predictCall("", "a").with("X-Request-Id", "leaving").request().WithContext(ctx))
		if <-cancelled; w.Code != statusClientLeft || s.admission.MemoryInUse() != 0 {
			t.Errorf("a client that left got %d, and %d bytes are held", w.Code, s.admission.MemoryInUse())
		}
		s.config.Deadline = 400 * time.Millisecond
		refused(t, s, predictCall("", "a"), fault.PredictorTimeout, "", "--deadline")
	}
}

func TestCallsThatWaitHoldNoWorkerAndNoTensors(t *testing.T) {
	const calls = 100
	m, arrived, answer := newModelServer(t), make(chan struct{}), make(chan struct{})
	m.change(func() {
		m.misbehave = func(w http.ResponseWriter, _ *http.Request) {
			arrived <- struct{}{}
			<-answer
			_, _ = io.WriteString(w, rightHalf)
		}
	})
	// Without a queue, any request that had to wait for a worker would be refused.
	s := newServer(withPredictor(t, m.URL), func(c *Config) { c.Workers, c.Queue = 1, 0 })
	status := func(c call) int {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, c.request())
		return w.Code
	}
	var waiting sync.WaitGroup
	for range calls {
		waiting.Go(func() {
			if got := status(upload("/v1/predict?size=128", "image", photo, "expression", "a")); got != http.StatusOK {
				t.Errorf("a call that waited got %d", got)
			}
		})
		<-arrived
	}
	if got := status(upload("/v1/preprocess?size=8", "image", photo)); got != http.StatusOK {
		t.Errorf("preprocessing got %d while the calls waited", got)
	}
	if got := status(predictCall("", "a")); got != http.StatusTooManyRequests {
		t.Errorf("a call over the limit got %d", got)
	}
	if held, tensors := s.admission.MemoryInUse(), int64(calls*3*128*128*4); held > tensors/10 {
		t.Errorf("the waiting calls hold %d bytes", held)
	}
	close(answer)
	waiting.Wait()
	if held := s.admission.MemoryInUse(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestPredictAsAPictureTintsTheObjectAlone(t *testing.T) {
	s, original := newServer(withPredictor(t, newModelServer(t).URL)), picture(40, 30, 0)
	got := pictureOf(t, s, upload("/v1/predict?size=8&format=png&channels=bgr&flip=true", "image", pngOf(original), "expression", "a"))
	same := func(x, y int) bool {
		return fmt.Sprint(got.At(x, y).RGBA()) == fmt.Sprint(original.At(x, y).RGBA())
	}
	if got.Bounds() != original.Rect || same(10, 15) || same(19, 15) || !same(20, 15) || !same(39, 29) {
		t.Errorf("want the photo with its left half tinted, got %v", got.Bounds())
	}
}

func TestProfilesSayWhetherTheyHaveAPredictor(t *testing.T) {
	s := newServer(withPredictor(t, newModelServer(t).URL))
	shown := do(t, s, get("/v1/profiles/lavt")).Body.String()
	if !strings.Contains(shown, `"predictor": true`) || strings.Contains(do(t, newServer(), get("/v1/profiles")).Body.String(), "predictor") {
		t.Errorf("the profile is %s", shown)
	}
	tensorsOf(t, s, postJSON("/v1/tokenize", `{"expression": "a", %s`, shown[1:]))
}

func TestTransformerRunsTheWholeTrip(t *testing.T) {
	m := newModelServer(t)
	s := newServer(withPredictor(t, m.URL), func(c *Config) { c.Transformer = &Transformer{"rela", "clipseg"} })
	m.takes(declare("pixel_values", "FP32", -1, 3, 352, 352))
	infer := func(members string) call {
		c := inferBinary(members, photo, "dog")
		c.target = "/v2/models/rela/infer"
		return c
	}
	text := parse[struct{ Outputs []struct{ Data []string } }](t, do(t, s, infer(""))).Outputs[0].Data[0]
	if !strings.HasPrefix(text, `{"results":[{"size":[30,40],"objects":[{"box":[20,0,40,30]`) {
		t.Errorf("the output is %s", text)
	}
	w := do(t, s, infer(`"id": "7", "outputs": [{"name": "results", "parameters": {"binary_data": true}}], `))
	response, err := oip.Read(w.Body.Bytes(), w.Header().Get(oip.LengthHeader), 0)
	if err != nil || response.ID != "7" || string(response.Outputs[0].Binary) != packed(uint32(len(text)))+text {
		t.Errorf("as binary it is %q: %v", w.Body, err)
	}
	for _, members := range []string{`"outputs": [{"name": "pixel_values"}], `, `"parameters": {"format": "png"}, `, `"parameters": {"profile": "lavt"}, `} {
		if w := do(t, s, infer(members)); w.Code != http.StatusBadRequest {
			t.Errorf("%s gave %d", members, w.Code)
		}
	}
	if got := parse[oip.ModelMetadata](t, do(t, s, get("/v2/models/rela"))).Outputs; fmt.Sprint(got) != "[{results BYTES [1]}]" {
		t.Errorf("it declares the outputs %v", got)
	}
	for _, ready := range []bool{true, false} {
		m.change(func() { m.unready = !ready })
		if w := do(t, s, get("/v2/models/rela/versions/1/ready")); (w.Code == http.StatusOK) != ready || !strings.Contains(w.Body.String(), strconv.FormatBool(ready)) {
			t.Errorf("ready is %v at the predictor, and here %d %s", ready, w.Code, w.Body)
		}
	}
}
