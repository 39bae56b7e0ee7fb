package handlers

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

// rightHalf is a model's response that marks the right half of its input.
const rightHalf = `{"model_name": "any", "outputs": [{"name": "y", "datatype": "FP32", "shape": [1, 1, 2, 2], "data": [-8, 8, -8, 8]}]}`

type foundObjects struct {
	Results []struct {
		Size    [2]int
		Objects []struct {
			Box        [4]float64
			Area       int
			Expression *int
		}
	}
}

// boxesOf lists the boxes of each result.
func boxesOf(t testing.TB, s *Server, c call) string {
	t.Helper()
	var rows [][][4]float64
	for _, result := range parse[foundObjects](t, do(t, s, c)).Results {
		rows = append(rows, nil)
		for _, object := range result.Objects {
			rows[len(rows)-1] = append(rows[len(rows)-1], object.Box)
		}
	}
	return fmt.Sprint(rows)
}

func packed(values any) string {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func binaryResponse(target, datatype, shape, data string) call {
	header := fmt.Sprintf(`{"outputs": [{"name": "y", "datatype": %q, "shape": %s, "parameters": {"binary_data_size": %d}}]}`, datatype, shape, len(data))
	return post(target, "application/octet-stream", header+data).with(oip.LengthHeader, strconv.Itoa(len(header)))
}

func TestRestoreReadsOutputsHoweverTheyCome(t *testing.T) {
	const target, shape = "/v1/restore?original_size=6x2", "(1, 1, 2, 2)"
	file := npy("<f4", shape, packed([]float32{-8, 8, -8, 8}))
	withData := func(datatype, data string) call {
		return postJSON(target, `{"outputs": [{"name": "y", "datatype": %q, "shape": [1, 2, 2], "data": %s}]}`, datatype, data)
	}
	s := newServer()
	for name, c := range map[string]call{
		"a part":           upload(target, "anything", file),
		"the size as part": upload("/v1/restore", "logits", file, "original_size", "6 × 2", "other", npy("|O", "(1,)", "x")),
		"listed options":   upload(target, "logits", file, "profile", "cgformer", "outputs", "[]", "predictor", "true"),
		"the whole body":   post(target, "application/x-www-form-urlencoded", file),
		"float64":          upload(target, "y", npy("<f8", shape, packed([]float64{-8, 8, -8, 8}))),
		"column-major":     upload(target, "y", strings.Replace(npy("<f4", shape, packed([]float32{-8, -8, 8, 8})), "False", "True ", 1)),
		"JSON":             postJSON(target, rightHalf),
		"JSON with a BOM":  post(target, "text/plain", "\ufeff"+rightHalf+"\r\n"),
		"options in JSON":  postJSON("/v1/restore", "%s", `{"original_size": "6x2", "flip": true, `+strings.ReplaceAll(rightHalf[1:], "-8, 8", "8, -8")),
		"nested":           withData("FP16", "[[[-8, 8e0], [-8.0, 8]]]"),
		"infinities":       withData("FP32", "[-Infinity, Infinity,\n -Infinity,1e999]"),
		"booleans":         withData("BOOL", "[false, true, false, true]"),
		"binary":           binaryResponse(target, "FP32", "[1,2,2]", packed([]float32{-8, 8, -8, 8})),
		"bfloat16":         binaryResponse(target, "BF16", "[1,2,2]", packed([]uint16{0xc100, 0x4100, 0xc100, 0x4100})),
		"a finished mask":  binaryResponse(target, "INT64", "[1,2,2]", packed([]int64{0, 1, 0, 1})),
	} {
		t.Run(name, func(t *testing.T) {
			if got := boxesOf(t, s, c); got != "[[[3 0 6 2]]]" {
				t.Errorf("got %s, want the right half", got)
			}
		})
	}
}

func TestRestoreRefusals(t *testing.T) {
	const target = "/v1/restore?original_size=6x2"
	file := npy("<f4", "(1, 1, 1)", packed([]float32{1}))
	changed := func(from, to string) call { return postJSON(target, "%s", strings.Replace(rightHalf, from, to, 1)) }
	s := newServer(func(c *Config) { c.MaxReply = 1 << 20 })
	for _, c := range []struct {
		call
		code            fault.Code
		field, mentions string
	}{
		{upload("/v1/restore", "y", file), fault.MissingField, "original_size", "Refprep-Original-Size"},
		{upload("/v1/restore?original_size=640", "y", file), fault.BadOption, "original_size", "WIDTHxHEIGHT"},
		{upload("/v1/restore?original_size=99999999999x99999999999", "y", file), fault.TooLarge, "original_size", "--max-image-side"},
		{upload(target, "y", file, "treshold", "0.3"), fault.UnknownField, "treshold", `"threshold"`},
		{upload(target, "logits", "logits.npy"), fault.BadOutput, "logits", "not a .npy file"},
		{upload(target, "y", file[:len(file)-1]), fault.BadOutput, "y", "it has 3"},
		{upload(target, "y", npy("<f8", "(1, 99999, 99999)", "")), fault.BadOutput, "y", "only 0 bytes"},
		{upload(target + "&threshold=50"), fault.BadOption, "threshold", "0 to 1"},
		{upload(target), fault.MissingField, "logits", "none"},
		{upload(target+"&profile=voc", "y", file), fault.BadOption, "recipe", "voc"},
		{upload("/v1/restore?original_size=2000x2000&format=npz", "y", file), fault.TooLarge, "", "--max-reply"},
		{changed("-8,", "NaN,"), fault.BadOutput, "y", "NaN"},
		{changed("-8,", "null,"), fault.BadOutput, "y", "binary extension"},
		{changed(" 8,", ` "8",`), fault.BadOutput, "y", "not a number"},
		{changed("-8,", ""), fault.BadOutput, "y", "its data 3"},
		{changed("-8,", "1, 1,"), fault.BadOutput, "y", "its data more"},
		{changed("FP32", "BYTES"), fault.BadOutput, "y", "BYTES"},
		{changed("FP32", "INT8"), fault.BadOutput, "y", "0 and 1"},
		{changed("]}]}", ""), fault.BadRequest, "", "not valid JSON"},
		{postJSON(target, `{"error": "out of memory"}`), fault.BadOutput, "", "out of memory"},
		{binaryResponse(target, "FP32", "[1,1,1]", "abcd").with(oip.LengthHeader, ""), fault.BadRequest, "", oip.LengthHeader},
		{binaryResponse(target, "BF16", "[1,1,1]", "abcd"), fault.BadOutput, "y", "bytes"},
	} {
		refused(t, s, c.call, c.code, c.field, c.mentions)
	}
}

func TestRestoreAsTensorsPadsRowsAndObjects(t *testing.T) {
	logits := npy("<f4", "(3, 1, 2)", packed([]float32{-8, 8, 8, -8, -8, -8}))
	got := tensorsOf(t, newServer(), upload("/v1/restore?original_size=2x3,4x1&original_size=1x1&format=summary&outputs=pixel_values:masks", "y", logits))
	for name, want := range map[string]jsonTensor{
		"masks":  {DType: "uint8", Shape: []int{3, 1, 3, 4}, Data: slices.Concat([]float64{0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1}, make([]float64, 22))},
		"boxes":  {DType: "float32", Shape: []int{3, 1, 4}, Data: []float64{1, 0, 2, 3, 0, 0, 2, 1, 0, 0, 0, 0}},
		"scores": {DType: "float32", Shape: []int{3, 1}, Data: []float64{1, 1, 0}},
	} {
		if g := got[name]; g.DType != want.DType || !slices.Equal(g.Shape, want.Shape) || !slices.Equal(g.Data, want.Data) {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
}

func TestRestoreGivesADetectorsTensorsAndNoPicture(t *testing.T) {
	detections := func(format string) call {
		return upload("/v1/restore?profile=owlvit&original_size=100x10&format="+format,
			"logits", npy("<f4", "(1, 2, 2)", packed([]float32{0, -9, -9, float32(math.Inf(1))})),
			"pred_boxes", npy("<f4", "(1, 2, 4)", packed([]float32{0.5, 0.5, 1, 1, 0.25, 0.5, 0.5, 1})))
	}
	s := newServer()
	got := tensorsOf(t, s, detections("summary"))
	if len(got) != 3 || fmt.Sprint(got["boxes"].Data, got["expressions"].Data, got["scores"].Data) != "[0 0 50 10 0 0 100 10] [1 0] [1 0.5]" {
		t.Errorf("got %v", got)
	}
	refused(t, s, detections("png"), fault.BadOption, "format", "only boxes")
}

func pictureOf(t *testing.T, s *Server, c call) image.Image {
	t.Helper()
	w := do(t, s, c)
	picture, err := png.Decode(bytes.NewReader(w.Body.Bytes()))
	if err != nil {
		t.Fatalf("%v: %.200s", err, w.Body)
	}
	return picture
}

func TestRestoreAsAPicture(t *testing.T) {
	got := pictureOf(t, newServer(), postJSON("/v1/restore?original_size=4x1", rightHalf).with("Accept", "image/png"))
	if grey, ok := got.(*image.Gray); !ok || !bytes.Equal(grey.Pix, []byte{0, 0, 255, 255}) {
		t.Errorf("got %v, want grey with a white right half", got)
	}
}

func FuzzRestoreAModelsResponse(f *testing.F) {
	f.Add(rightHalf, "", uint8(0))
	f.Add(strings.Replace(rightHalf, "-8,", "-Infinity, NaN,", 1), "", uint8(1))
	for _, datatype := range []string{"FP16", "BF16", "INT16"} {
		seed := binaryResponse("", datatype, "[1,2,1,2]", "\x00\x00\x01\x00\x01\x00\x00\x00")
		f.Add(seed.body, seed.header[oip.LengthHeader], uint8(1))
	}
	f.Add(`{"outputs": [{"name": "pred_logits", "datatype": "FP32", "shape": [1, 1], "data": [3]},
		{"name": "pred_boxes", "datatype": "FP64", "shape": [1, 1, 4], "data": [0, 0, 1, 1]},
		{"name": "pred_masks", "datatype": "FP32", "shape": [1, 1, 1, 2], "data": [-1, 1]}]}`, "", uint8(4))
	f.Add(strings.Replace(rightHalf, "-8,", "-8.125, 0.30000001192092896, 1.5e-3,", 1), "", uint8(0))
	f.Add(npy("<f2", "(1, 1, 2)", "\x00\x3c\x00\xbc"), "", uint8(2))
	s := newServer()
	f.Fuzz(func(t *testing.T, body, jsonLength string, profile uint8) {
		profiles := []string{"cgformer", "rela", "cris", "owlvit", "sam3"}
		c := post("/v1/restore?size=9&original_size=7x5&profile="+profiles[int(profile)%len(profiles)], "application/json", body)
		if w := do(t, s, c.with(oip.LengthHeader, jsonLength)); w.Code >= 500 {
			t.Fatalf("status %d: %s", w.Code, w.Body)
		}
	})
}
