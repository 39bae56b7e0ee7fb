package browser

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func writeJSON(w http.ResponseWriter, document fields) { _ = json.NewEncoder(w).Encode(document) }

// serveModel returns the address of a model that takes token ids, on a server that speaks JSON alone.
func serveModel(t *testing.T, infer http.HandlerFunc) string {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, fields{"inputs": []fields{{"name": "input_ids", "datatype": "INT64", "shape": []int{-1, -1}}}})
	})
	routes.HandleFunc("POST /v2/models/mock/infer", infer)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL + "/v2/models/mock"
}

// model is a model server. For row r it finds the part of an 8 × 8 grid in rows 2 to 5 and columns 4r + 1 and 4r + 2.
type model struct {
	url     string
	calls   atomic.Int32
	isFaint atomic.Bool
	isDown  atomic.Bool
}

func startModel(t *testing.T) *model {
	m := &model{}
	m.url = serveModel(t, func(w http.ResponseWriter, r *http.Request) {
		m.calls.Add(1)
		var request struct{ Inputs []struct{ Shape []int } }
		if json.NewDecoder(r.Body).Decode(&request) != nil || m.isDown.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			writeJSON(w, fields{"error": "out of <b>memory</b>"})
			return
		}
		logits := make([]float32, request.Inputs[0].Shape[0]*64)
		for i := range logits {
			row, y, x := i/64, i/8%8, i%8
			logits[i] = -9
			if y >= 2 && y <= 5 && (x == 4*row+1 || x == 4*row+2) && !m.isFaint.Load() {
				logits[i] = 9
			}
		}
		writeJSON(w, fields{"outputs": []fields{{"name": "logits", "datatype": "FP32", "shape": []int{len(logits) / 64, 1, 8, 8}, "data": logits}}})
	})
	return m
}

func (m *model) flag() string { return "--predictor=cgformer=" + m.url }

func TestTheModelsMasksLieOverTheUprightPhoto(t *testing.T) {
	m := startModel(t)
	p := openPlayground(t, startServer(t, m.flag()))
	p.enter("#expression", "the <i>left</i>\nthe right")
	p.upload("image", portrait(t))
	p.waitForText("#prediction-facts", "Found 2 objects")
	p.expect("#objects strong", "the <i>left</i>", "the right")

	// The photo is 427 × 640, and its copy 641 × 960. The masks are half-clear red and blue.
	for _, tt := range []struct {
		x, y int
		tint *[3]int
	}{{137, 480, &[3]int{255, 45, 85}}, {503, 480, &[3]int{0, 199, 255}}, {320, 480, nil}, {137, 100, nil}, {137, 860, nil}} {
		got, want := p.pixel("#found", tt.x, tt.y), p.pixel("#original", tt.x, tt.y)
		for c := range want {
			if tt.tint != nil {
				want[c] = (want[c] + tt.tint[c]) / 2
			}
			if got[c] < want[c]-3 || got[c] > want[c]+3 {
				t.Errorf("at %d, %d, channel %d is %d, want %d", tt.x, tt.y, c, got[c], want[c])
			}
		}
	}

	m.isFaint.Store(true)
	p.click("#predict")
	p.waitForText("#prediction-facts", "Found nothing")
	p.setOptions("profile=lavt")
	p.expect("#prediction, [data-group=Restore]")
}

func TestAMaskIsDrawnWithTheAreaThatTheServerCounts(t *testing.T) {
	server := startServer(t)
	logits := make([]float32, 20*20)
	for i := range logits {
		logits[i] = float32(9 * math.Sin(float64(i*i))) // Specks of every size.
		if i%20 > 16 {
			logits[i] = 9 // One run over many columns.
		}
	}
	type reply struct{ Results []struct{ Objects []fields } }
	object := decode[reply](t, callAPI(t, server+"/v1/restore?original_size=301x203", fields{
		"outputs": []fields{{"name": "logits", "datatype": "FP32", "shape": []int{1, 1, 20, 20}, "data": logits}},
	})).Results[0].Objects[0]
	drawn := evaluate[float64](openPlayground(t, server), `import("./static/js/rle.js").then(({shapeOf}) => {
		const context = new OffscreenCanvas(301, 203).getContext("2d");
		context.fill(shapeOf(%s));
		return context.getImageData(0, 0, 301, 203).data.filter((value, i) => i %% 4 === 3 && value > 127).length;
	})`, object["mask"])
	if drawn != object["area"] {
		t.Errorf("%v pixels are drawn, of %v", drawn, object["area"])
	}
}

func TestBoxesNameTheirExpressionAndFollowTheThreshold(t *testing.T) {
	detector := serveModel(t, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, fields{"outputs": []fields{
			{"name": "logits", "datatype": "FP32", "shape": []int{1, 2, 2}, "data": []int{-9, 3, 0, -9}},
			{"name": "pred_boxes", "datatype": "FP32", "shape": []int{1, 2, 4}, "data": []float32{0.5, 0.5, 0.25, 1, 0.25, 0.5, 0.25, 1}},
		}})
	})
	p := open(t, startServer(t, "--predictor=owlvit="+detector)+"/?profile=owlvit&size=32&sample=image")
	p.waitForText("#prediction-facts", "Type an expression")
	p.enter("#expression", "dog\nball")
	p.waitForText("#prediction-facts", "Found 2 objects")
	p.expect("#objects li > *", "ball", "box [240, 0, 400, 427] · score 0.9526", "dog", "box [80, 0, 240, 427] · score 0.5")
	p.setOptions("threshold=0.9")
	p.waitForText("#prediction-facts", "Found 1 object")
}

func TestAModelsFailureLeavesTheTensors(t *testing.T) {
	m := startModel(t)
	m.isDown.Store(true)
	p := openPlayground(t, startServer(t, m.flag()))
	p.expected = "status of 502"
	p.useSample("#sample")
	p.waitForText("#prediction-facts.error", "out of <b>memory</b>")
	p.expect("#view-facts, #problem", "480 × 480")
	m.isDown.Store(false)
	p.click("#predict")
	p.waitForText("#prediction-facts", "Found 1 object")
}

func TestALargePhotoWaitsForTheButton(t *testing.T) {
	m := startModel(t)
	p := openPlayground(t, startServer(t, m.flag()))
	p.enter("#expression", "noise")
	p.upload("image", noise(t))
	p.waitForText("#prediction-facts", "only when you ask")
	p.click("#predict")
	p.waitForText("#prediction-facts", "Found 1 object")
	p.press("#expression", "s")
	p.settle()
	p.expect("#objects li") // They were those of other words.
	if facts := p.texts("#prediction-facts")[0]; m.calls.Load() != 1 || !strings.Contains(facts, "only when you ask") {
		t.Errorf("the model ran %d times, and the page says %q", m.calls.Load(), facts)
	}
}
