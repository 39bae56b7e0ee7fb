package deploy

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// inferenceGraph has the fields of KServe's v1alpha1 type that the manifest uses.
type inferenceGraph struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Nodes map[string]struct {
			RouterType string `json:"routerType"`
			Steps      []step `json:"steps"`
		} `json:"nodes"`
	} `json:"spec"`
}

type step struct {
	Name       string `json:"name"`
	ServiceURL string `json:"serviceUrl"`
	Data       string `json:"data"`
	Dependency string `json:"dependency"`
}

func graphSteps(t *testing.T) (preprocess, model step) {
	graph := decode[inferenceGraph](t, "inference-graph.yaml", schema.FromAPIVersionAndKind("serving.kserve.io/v1alpha1", "InferenceGraph"))
	node := graph.Spec.Nodes["root"]
	if node.RouterType != "Sequence" || len(node.Steps) != 2 {
		t.Fatalf("the root node is %+v, want a Sequence of two steps", node)
	}
	return node.Steps[0], node.Steps[1]
}

func TestGraphChainsTheServiceToTheModel(t *testing.T) {
	preprocess, model := graphSteps(t)
	s := service(t)
	if host := must(url.Parse(preprocess.ServiceURL)).Host; host != s.Name+".default.svc.cluster.local" || s.Spec.Ports[0].Port != 80 {
		t.Errorf("the first step goes to %s, and the service is %s:%d", host, s.Name, s.Spec.Ports[0].Port)
	}
	if preprocess.Dependency != "Hard" || model.Data != "$response" {
		t.Errorf("the model must get the first step's reply, and only if it succeeded: %+v, %+v", preprocess, model)
	}
}

func TestGraphsFirstStepAnswersWithAModelsRequest(t *testing.T) {
	preprocess, _ := graphSteps(t)
	_, server := startServer(t)
	body := must(json.Marshal(map[string]any{"image": read("web/static/sample.jpg"), "expression": []string{"the dog on the left"}}))
	reply, err := http.Post(server+must(url.Parse(preprocess.ServiceURL)).RequestURI(), "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	var request struct {
		Inputs []struct {
			Name string
			Data []float64
		}
	}
	if err := json.NewDecoder(reply.Body).Decode(&request); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, input := range request.Inputs {
		if len(input.Data) > 0 {
			names = append(names, input.Name)
		}
	}
	if want := []string{"x", "text", "l_mask"}; !slices.Equal(names, want) {
		t.Errorf("%s with JSON data for %v, want %v", reply.Status, names, want)
	}
}
