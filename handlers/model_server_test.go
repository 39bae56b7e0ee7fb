package handlers

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/predictor"
)

// modelServer is a v2 server whose model marks the right half of each row's input. It is as strict about inputs as Triton.
type modelServer struct {
	*httptest.Server
	URL string // The model's.

	sync.Mutex
	model  oip.ModelMetadata
	binary bool
	// misbehave, if not nil, answers an inference request in the model's place.
	misbehave http.HandlerFunc
	unready   bool

	connections, metadataReads int
	requests                   []*oip.Message
	lastHeader                 http.Header
}

func declare(name, datatype string, shape ...int) oip.TensorMetadata {
	return oip.TensorMetadata{Name: name, Datatype: datatype, Shape: shape}
}

func newModelServer(t testing.TB) *modelServer {
	m := &modelServer{binary: true, model: oip.ModelMetadata{
		Inputs:  []oip.TensorMetadata{declare("pixel_values", "FP32", -1, 3, -1, -1), declare("input_ids", "INT64", -1, 20)},
		Outputs: []oip.TensorMetadata{declare("logits", "FP32", -1, 1, 1, 2), declare("features", "FP32", -1, 768)},
	}}
	m.Server = httptest.NewUnstartedServer(m)
	m.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			m.change(func() { m.connections++ })
		}
	}
	m.Start()
	t.Cleanup(m.Close)
	m.URL = m.Server.URL + "/v2/models/m"
	return m
}

func (m *modelServer) change(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
}

func (m *modelServer) takes(inputs ...oip.TensorMetadata) {
	m.change(func() { m.model.Inputs = inputs })
}

func (m *modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.Lock()
	m.lastHeader = r.Header
	if misbehave := m.misbehave; misbehave != nil && r.Method == http.MethodPost {
		m.Unlock()
		misbehave(w, r)
		return
	}
	defer m.Unlock()
	switch strings.TrimPrefix(r.URL.Path, "/v2") {
	case "":
		_ = json.NewEncoder(w).Encode(oip.ServerMetadata{Extensions: map[bool][]string{true: {oip.BinaryExtension}}[m.binary]})
	case "/models/m":
		m.metadataReads++
		_ = json.NewEncoder(w).Encode(m.model)
	case "/models/m/ready":
		if m.unready {
			w.WriteHeader(http.StatusBadRequest) // As Triton does.
		}
	case "/models/m/infer":
		if err := m.infer(w, body, r.Header.Get(oip.LengthHeader)); err != nil {
			http.Error(w, fmt.Sprintf(`{"error": %q}`, err), http.StatusBadRequest)
		}
	default:
		http.Error(w, `{"error": "Request for unknown model"}`, http.StatusNotFound)
	}
}

func (m *modelServer) infer(w http.ResponseWriter, body []byte, jsonLength string) error {
	request, err := oip.Read(body, jsonLength, 0)
	if err != nil {
		return err
	}
	m.requests = append(m.requests, request)
	if declared := m.model.Inputs; declared != nil && len(request.Inputs) != len(declared) {
		return fmt.Errorf("expected %d inputs but got %d", len(declared), len(request.Inputs))
	}
	for i, want := range m.model.Inputs {
		if got := request.Inputs[i]; got.Name != want.Name || got.Datatype != want.Datatype || (got.Binary != nil) != m.binary {
			return fmt.Errorf("unexpected inference input '%s'", got.Name)
		}
	}
	rows := request.Inputs[0].Shape[0]
	if !m.binary {
		_, _ = fmt.Fprintf(w, `{"outputs": [{"name": "logits", "datatype": "FP32", "shape": [%d, 1, 1, 2], "data": [%s]}]}`, rows, strings.Repeat(",-8,8", rows)[1:])
		return nil
	}
	response := binaryResponse("", "FP32", fmt.Sprintf("[%d,1,1,2]", rows), strings.Repeat(packed([]float32{-8, 8}), rows))
	w.Header().Set(oip.LengthHeader, response.header[oip.LengthHeader])
	_, _ = io.WriteString(w, response.body)
	return nil
}

// sent describes the inputs of the latest request.
func (m *modelServer) sent() string {
	m.Lock()
	defer m.Unlock()
	var inputs []string
	for _, input := range m.requests[len(m.requests)-1].Inputs {
		inputs = append(inputs, fmt.Sprint(input.Name, " ", input.Datatype, input.Shape))
	}
	return strings.Join(inputs, ", ")
}

const modelKey = "the-model-servers-key"

// withPredictor gives every profile that model.
func withPredictor(t testing.TB, url string) func(*Config) {
	return func(c *Config) {
		client, err := predictor.New(url, modelKey, 100)
		if err != nil {
			t.Fatal(err)
		}
		c.Predictors = map[string]*predictor.Client{}
		for _, name := range c.Profiles.Names() {
			c.Predictors[name] = client
		}
	}
}
