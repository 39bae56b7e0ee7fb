package deploy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refprep/refprep/tests/launch"
)

// inferenceService has the fields of KServe's v1beta1 type that the manifest uses.
type inferenceService struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Predictor struct {
			Model struct {
				ModelFormat     map[string]string `json:"modelFormat"`
				ProtocolVersion string            `json:"protocolVersion"`
				StorageURI      string            `json:"storageUri"`
			} `json:"model"`
		} `json:"predictor"`
		Transformer corev1.PodSpec `json:"transformer"`
	} `json:"spec"`
}

func TestTransformerServesWithTheArgumentsThatKServeAdds(t *testing.T) {
	manifest := decode[inferenceService](t, "inference-service.yaml", schema.FromAPIVersionAndKind("serving.kserve.io/v1beta1", "InferenceService"))
	container, model := manifest.Spec.Transformer.Containers[0], "/v2/models/"+manifest.Metadata.Name
	if container.Name != "kserve-container" || manifest.Spec.Predictor.Model.ProtocolVersion != "v2" {
		t.Errorf("the container is %s, and the predictor %+v", container.Name, manifest.Spec.Predictor)
	}
	answers := map[string]string{
		"/v2": "{}", model: "{}", model + "/ready": "",
		model + "/infer": `{"outputs": [{"name": "y", "datatype": "FP32", "shape": [1, 1, 1, 1], "data": [9]}]}`,
	}
	predictor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer, known := answers[r.URL.Path]
		if !known {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer predictor.Close()

	settings := slices.Concat(container.Args, []string{
		"--model_name", manifest.Metadata.Name, "--predictor_host", strings.TrimPrefix(predictor.URL, "http://"), "--http_port", "0",
	})
	for _, variable := range container.Env {
		if strings.HasPrefix(variable.Name, "REFPREP_") {
			settings = append(settings, variable.Name+"="+variable.Value)
		}
	}
	server := launch.Serve(t, settings...).URL
	for _, path := range []string{container.ReadinessProbe.HTTPGet.Path, model + "/ready"} {
		if reply, err := http.Get(server + path); err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK {
			t.Errorf("%s gave %v, %v", path, reply, err)
		}
	}
	image := map[string]any{"name": "image", "datatype": "BYTES", "shape": []int{1}, "data": [][]byte{read("web/static/sample.jpg")}}
	reply, err := http.Post(server+model+"/infer", "application/json", bytes.NewReader(must(json.Marshal(map[string]any{"inputs": []any{image}}))))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body := string(must(io.ReadAll(reply.Body))); !strings.Contains(body, `\"objects\":[{\"box\":[0,0,`) {
		t.Errorf("%s: %.300s", reply.Status, body)
	}
}
