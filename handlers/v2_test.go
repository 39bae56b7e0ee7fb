package handlers

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/preprocess"
)

const inferPath = "/v2/models/cgformer/infer?size=4&max_tokens=4"

func inferBinary(members, image, expression string) call {
	prefixed := func(value string) string {
		return string(binary.LittleEndian.AppendUint32(nil, uint32(len(value)))) + value
	}
	const input = `{"name": %q, "datatype": "BYTES", "shape": [1], "parameters": {"binary_data_size": %d}}`
	head := fmt.Sprintf(`{%s"inputs": [`+input+`,`+input+`]}`, members, "image", 4+len(image), "expression", 4+len(expression))
	return post(inferPath, "", head+prefixed(image)+prefixed(expression)).with(oip.LengthHeader, strconv.Itoa(len(head)))
}

type message struct {
	ID              string
	Inputs, Outputs []struct {
		Name  string
		Shape []int
		Data  []float64
	}
}

func TestInferenceGivesTheTensorsOfPreprocess(t *testing.T) {
	s := newServer()
	want := tensorsOf(t, s, upload("/v1/preprocess?size=4&max_tokens=4", "image", photo, "expression", "dog"))
	for name, c := range map[string]call{
		"binary":     inferBinary(`"id": "7", "parameters": {"priority": 1, "triton_x": true}, `, photo, "dog"),
		"compressed": compressed(inferBinary(`"id": "7", `, photo, "dog"), "deflate"),
		"JSON": postJSON(inferPath, `{"id": "7", "inputs": [{"data": [["dog"]], "name": "expression", "datatype": "BYTES", "shape": [1, 1]},
			{"name": "image", "datatype": "BYTES", "shape": [1], "data": [%q]}]}`, b64(photo)),
	} {
		got := parse[message](t, do(t, s, c))
		if got.ID != "7" || len(got.Outputs) != len(want) {
			t.Errorf("%s: got %+v", name, got)
		}
		for _, output := range got.Outputs {
			if !reflect.DeepEqual(output.Data, want[output.Name].Data) {
				t.Errorf("%s: %s differs", name, output.Name)
			}
		}
	}
}

func TestOutputsMixBinaryAndJSON(t *testing.T) {
	c := inferBinary(`"parameters": {"binary_data_output": true, "token_dtype": "int32", "outputs": "input_ids:ids"},
		"outputs": [{"name": "attention_mask", "parameters": {"binary_data": false}}, {"name": "ids"}], `, photo, "dog")
	w := do(t, newServer(), c.with("Accept-Encoding", "gzip"))
	inflater, err := gzip.NewReader(w.Body)
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(inflater)
	length, _ := strconv.Atoi(w.Header().Get(oip.LengthHeader))
	var got message
	if err := json.Unmarshal(body[:length], &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got.Outputs[0].Data, []float64{1, 1, 1, 0}) || got.Outputs[1].Name != "ids" {
		t.Errorf("got %+v", got)
	}
	if want := "\x65\x00\x00\x00\x3b\x0f\x00\x00\x66\x00\x00\x00\x00\x00\x00\x00"; string(body[length:]) != want { // 101, 3899, 102, 0.
		t.Errorf("the binary part is %q", body[length:])
	}
	if coding := do(t, newServer(), c.with("Accept-Encoding", "gzip, deflate")).Header().Get("Content-Encoding"); coding != "" {
		t.Errorf("a library's default list gave a reply in %s", coding)
	}
}

func TestGraphStepAnswersWithTheNextRequest(t *testing.T) {
	got := parse[message](t, do(t, newServer(), inferBinary(`"parameters": {"format": "oip-json", "outputs": "input_ids:text"}, `, photo, "dog")))
	if len(got.Outputs) != 0 || len(got.Inputs) != 1 || got.Inputs[0].Name != "text" {
		t.Errorf("got %+v", got)
	}
}

func TestMetadataHasTrueShapes(t *testing.T) {
	for model, want := range map[string]string{
		"caris": "[{pixel_values [-1 3 448 448] []} {input_ids [-1 20] []} {attention_mask [-1 20] []} {masks [-1 -1 448 448] []}]",
		"voc":   "[{pixel_values [-1 -1 -1 3] []} {input_ids [-1 20] []} {attention_mask [-1 20] []} {masks [-1 -1 -1 -1] []}]",
	} {
		if got := fmt.Sprint(parse[message](t, do(t, newServer(), get("/v2/models/"+model+"/versions/1"))).Outputs); got != want {
			t.Errorf("%s has %s", model, got)
		}
	}
}

func TestMetadataListsWhatEachModelTakesAndGives(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profiles.yaml")
	if err := os.WriteFile(path, []byte("textless: {tokenizer: none}"), 0o600); err != nil {
		t.Fatal(err)
	}
	profiles, err := preprocess.LoadProfiles(path)
	if err != nil {
		t.Fatal(err)
	}
	s := newServer(func(c *Config) { c.Profiles = profiles })
	values := map[string]string{"image": b64(photo), "expression": "a dog", "mask": b64(mask)}
	for _, name := range profiles.Names() {
		model := parse[oip.ModelMetadata](t, do(t, s, get("/v2/models/"+name)))
		var inputs []string
		for _, input := range model.Inputs {
			inputs = append(inputs, fmt.Sprintf(`{"name": %q, "datatype": "BYTES", "shape": [1], "data": [%q]}`, input.Name, values[input.Name]))
		}
		w := do(t, s, postJSON("/v2/models/"+name+"/infer", `{"parameters": {"binary_data_output": true}, "inputs": [%s]}`, strings.Join(inputs, ",")))
		got, err := oip.Read(w.Body.Bytes(), w.Header().Get(oip.LengthHeader), 0)
		if err != nil || !slices.EqualFunc(got.Outputs, model.Outputs, func(made oip.Tensor, said oip.TensorMetadata) bool {
			return made.Name == said.Name && made.Datatype == said.Datatype &&
				slices.EqualFunc(made.Shape, said.Shape, func(made, said int) bool { return said == made || said == -1 })
		}) {
			t.Errorf("%s declares %v, and gave %.600q (%v)", name, model.Outputs, w.Body, err)
		}
	}
}

func TestInferenceErrors(t *testing.T) {
	good := inferBinary("", photo, "dog")
	changed := func(from, to string) call {
		c := good
		c.body = strings.Replace(c.body, from, to, 1)
		return c
	}
	extended := good
	extended.body += "x"
	for _, tt := range []struct {
		call
		status   int
		mentions string
	}{
		{get("/v2/models/nothing"), 404, "nothing"},
		{get("/v2/models/lavt/versions/2/ready"), 404, "version"},
		{get("/v2/repository/index"), 404, "route"},
		{good.with(oip.LengthHeader, "99999"), 400, oip.LengthHeader},
		{extended, 400, "1 bytes are left"},
		{changed("\x03\x00\x00\x00dog", "\x04\x00\x00\x00dog"), 400, "longer than"},
		{changed("BYTES", "UINT8"), 400, "BYTES"},
		{changed("[1]", "[9]"), 400, "not bytes"},
		{changed(`"image"`, `"photo"`), 400, "photo"},
		{inferBinary(`"parameters": {"profile": "voc"}, `, photo, "dog"), 400, "/v2/models/voc/infer"},
		{inferBinary(`"outputs": [{"name": "masks"}], `, photo, "dog"), 400, "a mask"},
		{inferBinary(`"parameters": {"outputs": "input_ids:text"}, "outputs": [{"name": "txt"}], `, photo, "dog"), 400, `mean "text"`},
		{inferBinary(`"parameters": {"expression": "a"}, `, photo, "dog"), 400, "as the input"},
		{inferBinary(`"outputs": [{"name": "input_ids", "parameters": {"classification": 2}}], `, photo, "dog"), 400, "classification"},
		{inferBinary(`"outputs": [{"name": "input_ids", "parameters": {"shared_memory_region": "a", "shared_memory_byte_size": 8}}], `, photo, "dog"), 400, "shared memory"},
		{postJSON(inferPath, `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "parameters": {"shared_memory_region": "a"}}]}`), 400, "shared memory"},
		{postJSON(inferPath, `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "data": [1]}]}`), 400, "not strings"},
		{postJSON(inferPath, `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [3], "data": ["a.jpg", %q, ""]}]}`, b64(photo)), 400, "URL\nimage.2: "},
		{inferBinary("", "", "dog"), 422, "empty"},
		{postJSON(inferPath, `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [2], "data": [%q, ""]}]}`, b64(photo)), 422, "image.1"},
		{inferBinary("", photo[:800], "dog"), 422, "image"},
	} {
		w := do(t, newServer(), tt.call)
		var got map[string]string
		if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || w.Code != tt.status || !strings.Contains(got["error"], tt.mentions) {
			t.Errorf("got %d %s, want %d mentioning %q", w.Code, w.Body, tt.status, tt.mentions)
		}
	}
}
