package handlers

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"math"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
)

func b64(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func compressed(c call, coding string) call {
	var body bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&body)
	if coding == "deflate" {
		w = zlib.NewWriter(&body)
	}
	_, _ = io.WriteString(w, c.body)
	w.Close()
	c.body = body.String()
	return c.with("Content-Encoding", coding)
}

func TestPixelsAndIDsArriveUnchanged(t *testing.T) {
	source := picture(5, 3, 9)
	got := tensorsOf(t, newServer(), upload("/v1/preprocess?size=none&dtype=uint8&layout=hwc&pad_to=longest",
		"image", pngOf(source), "expression", "the dog on the left"))
	var pixels []float64
	for i, value := range source.Pix {
		if i%4 != 3 {
			pixels = append(pixels, float64(value))
		}
	}
	want := map[string]jsonTensor{
		"pixel_values":   {"uint8", []int{1, 3, 5, 3}, pixels, 0},
		"input_ids":      {"int64", []int{1, 7}, []float64{101, 1996, 3899, 2006, 1996, 2187, 102}, 0}, // From Hugging Face.
		"attention_mask": {"int64", []int{1, 7}, []float64{1, 1, 1, 1, 1, 1, 1}, 0},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestEveryFormGivesTheSameTensors(t *testing.T) {
	const path, query = "/v1/preprocess", "/v1/preprocess?size=8&mean=0.5,0.4,0.3"
	const fields = `"expression": ["a dog", "café"], "size": 8, "mean": [0.5, 0.4, 0.3]`
	s := newServer()
	plain := upload(query, "image", photo, "expression", "a dog", "expression", "café")
	want := tensorsOf(t, s, plain)
	var lines []string
	for line := range slices.Chunk([]byte(b64(photo)), 76) {
		lines = append(lines, string(line))
	}
	dotnet := upload(query, "Content-Disposition: form-data; name=image; filename=a.jpg; filename*=utf-8''a.jpg", photo,
		"Content-Type: text/plain; charset=utf-8\r\nContent-Disposition: form-data; name=expression", "a dog", "expression", "café")
	dotnet.contentType = `multipart/form-data; boundary="frontier"`

	for name, c := range map[string]call{
		"text first":           upload(query, "expression", "a dog", "expression", "café", "image", photo),
		"body overrides query": upload(path+"?size=99&mean=0", "image", photo, "size", "8", "mean", "[0.5,0.4,0.3]", "expression", "a dog", "expression", "café"),
		"query and body text":  upload(query+"&expression=a+dog", "image", photo, "expression", "café"),
		"axios lists":          upload(path+"?size=8", "image", photo, "expression[]", "a dog", "expression[]", "café", "mean[]", "0.5", "mean[]", "0.4", "mean[]", "0.3"),
		"unused inputs":        upload(query, "image", photo, `Content-Disposition: form-data; name="mask"; filename=""`, "", "boxes", "", "size", "", "expression", "a dog", "expression", "café"),
		"saved by Notepad":     upload(path+"?mean=0.5,0.4,0.3", "image", photo, "size", "\uFEFF8\r\n", "expression", "\uFEFFa dog\r\n", "expression", "café"),
		"canvas data URL":      upload(query, "image", "data:image/jpeg;base64,"+b64(photo), "expression", "a dog", "expression", "café"),
		".NET":                 dotnet,
		"raw":                  post(query+"&expression=a+dog&expression=caf%C3%A9", "image/png", photo),
		"base64":               postJSON(path, `{"image": %q, %s}`, b64(photo), fields),
		"URL alphabet":         postJSON(path, `{"image": %q, %s}`, base64.RawURLEncoding.EncodeToString([]byte(photo)), fields),
		"line breaks":          postJSON(path, `{"image": %q, %s}`, strings.Join(lines, "\r\n")+"\n", fields),
		"escaped base64":       postJSON(path, `{"image": "%s", %s}`, strings.NewReplacer("+", `\u002B`, "/", `\/`).Replace(b64(photo)), fields),
		"mark and nulls":       postJSON(path, "\uFEFF"+`{"mask": null, "flip": null, "label": "", "image": "data:;base64,%s", %s}`, b64(photo), fields),
		"gzip":                 compressed(plain, "gzip"),
		"deflate":              compressed(plain, "deflate"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := tensorsOf(t, s, c); !reflect.DeepEqual(got, want) {
				t.Error("the tensors differ from those of the plain upload")
			}
		})
	}
}

func TestBatchFormsAgree(t *testing.T) {
	s, other := newServer(), pngOf(picture(9, 20, 1))
	want := tensorsOf(t, s, upload("/v1/batch?size=none", "image.1", other, "expression.1", "b", "expression.1", "c",
		"image.0", photo, "expression.0", "a", "mask.0", mask, "boxes.0", "[[1,2,3,4]]"))
	got := tensorsOf(t, s, postJSON("/v1/batch", `{"size": "none", "samples": [{"image": %q, "expression": "a", "mask": %q, "boxes": [[1,2,3,4]]},
		{"image": %q, "expression": ["b", "c"]}]}`, b64(photo), b64(mask), b64(other)))
	if !reflect.DeepEqual(got, want) {
		t.Error("multipart and JSON differ")
	}
	if index := got["sample_index"].Data; !slices.Equal(index, []float64{0, 1, 1}) {
		t.Errorf("sample_index is %v", index)
	}
}

func TestAcceptChoosesTheFormat(t *testing.T) {
	for _, tt := range []struct{ query, accept, want string }{
		{"", "application/json, text/plain, */*", "application/json"},
		{"", "application/octet-stream", "application/x-safetensors"},
		{"", "application/json;q=0.5, application/x-npz", "application/x-npz"},
		{"", "image/png;q=0, */*", "application/json"},
		{"format=JSON", "image/png", "application/json"},
	} {
		w := do(t, newServer(), upload("/v1/preprocess?size=4&"+tt.query, "image", photo).with("Accept", tt.accept))
		if got := w.Header().Get("Content-Type"); got != tt.want {
			t.Errorf("%q with Accept %q gave %s, want %s", tt.query, tt.accept, got, tt.want)
		}
	}
}

func TestTextIsNotDrawnForABrowser(t *testing.T) {
	tensorsOf(t, newServer(), postJSON("/v1/tokenize", `{"expression": "a"}`).with("Accept", "text/html,image/png,*/*;q=0.8"))
}

func TestMistakesAreExplained(t *testing.T) {
	const path, formType = "/v1/preprocess", "application/x-www-form-urlencoded"
	whole := upload(path, "image", photo, "expression", "dog")
	collate := func(sample string) call { return postJSON("/v1/collate", `{"samples": [%s]}`, sample) }
	s := newServer(withDatasets(t))
	for _, tt := range []struct {
		name string
		call
		code            fault.Code
		field, mentions string
	}{
		{"no image", upload(path, "expression", "dog"), fault.MissingField, "image", "-F image=@"},
		{"path without @", upload(path, "image", "photos/dog.jpg"), fault.UnsupportedFormat, "image", "@"},
		{"URL in a part", upload(path, "image", "https://example.com/a.jpg"), fault.BadRequest, "image", "never fetches"},
		{"URL in JSON", postJSON(path, `{"image": "blob:null/1"}`), fault.BadRequest, "image", "never fetches"},
		{"URL in the query", upload(path+"?image=a.jpg", "size", "8"), fault.BadRequest, "image", "-F image=@"},
		{"path in JSON", postJSON(path, `{"image": "dog.jpg"}`), fault.BadRequest, "image", "base64"},
		{"no boundary", post(path, "multipart/form-data", whole.body), fault.BadRequest, "", "boundary"},
		{"other boundary", post(path, "multipart/form-data; boundary=x", whole.body), fault.BadRequest, "", "boundary"},
		{"cut in a part", post(path, whole.contentType, strings.TrimSuffix(whole.body, "g\r\n--frontier--\r\n")), fault.BadRequest, "", "cut short"},
		{"cut between parts", post(path, whole.contentType, strings.TrimSuffix(whole.body, "--\r\n")), fault.BadRequest, "", "cut short"},
		{"cut before a header", post(path, whole.contentType, strings.TrimSuffix(whole.body, "--\r\n")+"\r\n"), fault.BadRequest, "", "cut short"},
		{"--data-binary", post(path, formType, photo), fault.BadRequest, "", "application/octet-stream"},
		{"no type", post(path, "", photo), fault.BadRequest, "", "no Content-Type"},
		{"JSON with -d", post("/v1/tokenize", formType, `{"expression": "dog"}`), fault.BadRequest, "", "application/json"},
		{"empty raw body", post(path, "image/jpeg", ""), fault.CorruptImage, "image", "empty"},
		{"empty mask in a list", postJSON(path, `{"image": %q, "mask": ["", %q]}`, b64(photo), b64(mask)), fault.CorruptImage, "mask", "1 of 2"},
		{"empty data URL", upload(path, "image", photo, "mask", "data:image/png;base64,"), fault.CorruptImage, "mask", "empty"},
		{"boxes one by one", upload(path, "image", photo, "boxes", "[[1,2,3,4]]", "boxes", "[[1,2,3,4]]"), fault.BadRequest, "boxes", "one JSON list"},
		{"misspelt in a batch", upload("/v1/batch", "masks.1", mask), fault.UnknownField, "masks.1", `"mask.1"`},
		{"another name in a sample", postJSON("/v1/batch", `{"samples": [{"text": "a"}]}`), fault.UnknownField, "text.0", `"expression"`},
		{"misspelt samples", postJSON("/v1/batch", `{"sample": []}`), fault.UnknownField, "sample", `"samples"`},
		{"far past the end", get("/v1/datasets/refer/samples?index=[0,1000000]"), fault.NotFound, "index", "1000000"},
		{"two images", upload(path, "image", photo, "image", photo), fault.BadRequest, "image", "/v1/batch"},
		{"numbered part", upload(path, "image.0", photo), fault.UnknownField, "image.0", "/v1/batch"},
		{"unnumbered part", upload("/v1/batch", "image", photo), fault.UnknownField, "image", "image.0"},
		{"another name", upload(path, "file", photo), fault.UnknownField, "file", `"image"`},
		{"misspelt", upload(path+"?pad_multipel=2", "image", photo), fault.UnknownField, "pad_multipel", `"pad_multiple"`},
		{"option in a sample", postJSON("/v1/batch", `{"samples": [{"size": 8}]}`), fault.UnknownField, "size.0", "beside"},
		{"image to tokenize", upload("/v1/tokenize", "image", photo), fault.UnknownField, "image", "/v1/preprocess"},
		{"two values", upload(path+"?size=8&size=9", "image", photo), fault.BadOption, "size", "twice"},
		{"semicolon", upload(path+"?expression=a;b", "image", photo), fault.BadRequest, "", "%3B"},
		{"empty expression", upload(path, "image", photo, "expression", ""), fault.BadText, "expression", "no tokens"},
		{"Latin-1", postJSON("/v1/tokenize", "{\"expression\": \"caf\xe9\"}"), fault.BadText, "expression", "UTF-8"},
		{"half a pair", postJSON("/v1/tokenize", `{"expression": "a \ud83d"}`), fault.BadText, "expression", "surrogate"},
		{"UTF-16", postJSON("/v1/tokenize", "\xff\xfe{\x00}\x00"), fault.BadText, "", "UTF-16"},
		{"repeated key", postJSON("/v1/tokenize", `{"expression": "a", "expression": "b"}`), fault.BadRequest, "", "twice"},
		{"number for text", postJSON("/v1/tokenize", `{"expression": [1]}`), fault.BadRequest, "expression", "string"},
		{"two documents", postJSON("/v1/tokenize", `{"expression": "a"} {}`), fault.BadRequest, "", "one object"},
		{"deep nesting", postJSON(path, `{"boxes": %s`, strings.Repeat("[", 1<<20)), fault.BadRequest, "", "depth"},
		{"bad gzip", whole.with("Content-Encoding", "gzip"), fault.BadRequest, "", "gzip"},
		{"flat box", upload(path, "image", photo, "boxes", "[1,2,3,4]"), fault.BadBoxes, "boxes", "[[x1"},
		{"null in a box", upload(path, "image", photo, "boxes", "[[1,2,null,4]]"), fault.BadBoxes, "boxes", "null"},
		{"NaN in a box", upload(path, "image", photo, "boxes", "[[1,2,3,4],\r\n [1,NaN,3,4]]"), fault.BadBoxes, "boxes", "NaN is not a finite number (at line 2, column 5"},
		{"Python's nan", upload(path, "image", photo, "boxes", "[[1,nan,3,4]]"), fault.BadBoxes, "boxes", "nan is not a finite number (at line 1, column 5"},
		{"infinite box", upload(path, "image", photo, "boxes", "[[-Infinity,2,3,4]]"), fault.BadBoxes, "boxes", "Infinity is not a finite"},
		{"NaN in the body", postJSON(path, `{"boxes": [[1,NaN,3,4]]}`), fault.BadRequest, "", "NaN is not a finite number (at line 1, column 15, in /boxes/0/1)"},
		{"comma after a box", upload(path, "image", photo, "boxes", "[[1,2,3,4],\n]"), fault.BadBoxes, "boxes", "trailing comma (at line 1, column 11"},
		{"comma in a box", upload(path, "image", photo, "boxes", "[[1,2,3,4, ]]"), fault.BadBoxes, "boxes", "trailing comma (at line 1, column 10"},
		{"comma in the body", postJSON(path, `{"boxes": [[1,2,3,4],]}`), fault.BadRequest, "", "trailing comma (at line 1, column 21"},
		{"comma after a key", postJSON(path, `{"size": 4, }`), fault.BadRequest, "", "trailing comma (at line 1, column 11"},
		{"tuples", upload(path, "image", photo, "boxes", "[(1,2,3,4)]"), fault.BadBoxes, "boxes", "'(' at start of value (at line 1, column 2"},
		{"no-break space", upload(path, "image", photo, "boxes", "[[1,\u00a02,3,4]]"), fault.BadBoxes, "boxes", `'\u00a0' at start of value (at line 1, column 5`},
		{"unclosed boxes", upload(path, "image", photo, "boxes", "[[1,2,3,4]"), fault.BadBoxes, "boxes", "closed"},
		{"boxes without a list", upload(path, "image", photo, "boxes", "[1,2,3,4],[1,2,3,4]"), fault.BadBoxes, "boxes", "1 stands where a list"},
		{"text in a box", upload(path, "image", photo, "boxes", `[[1,"2",3,4]]`), fault.BadBoxes, "boxes", `boxes: "2" stands where a number belongs (at line 1, column 5`},
		{"+ as a space", postJSON(path, `{"image": %q}`, strings.ReplaceAll(b64(photo), "+", " ")), fault.BadRequest, "image", "each + into"},
		{"path with a space", postJSON(path, `{"image": "my dog.jpg"}`), fault.BadRequest, "image", "not its path"},
		{"number for a mask", postJSON(path, `{"image": %q, "mask": 1}`, b64(photo)), fault.BadRequest, "mask", "COCO"},
		{"empty box", upload(path, "image", photo, "boxes", "[[]]"), fault.BadBoxes, "boxes", "0 numbers"},
		{"huge box", upload(path, "image", photo, "boxes", "[[0,0,1e39,1]]"), fault.BadBoxes, "boxes", "finite"},
		{"gap", upload("/v1/batch", "image.1", photo), fault.MissingField, "image.0", "missing"},
		{"one without text", upload("/v1/batch", "image.0", photo, "image.1", photo, "expression.1", "a"), fault.MissingField, "expression.0", "none"},
		{"cut and without text", upload("/v1/batch", "image.0", photo, "expression.0", "a", "image.1", photo[:800]), fault.CorruptImage, "image.1", ""},
		{"preview of text", postJSON("/v1/tokenize?format=png", `{"expression": "a"}`), fault.BadOption, "format", "image"},
		{"half in oip-json", upload(path+"?format=oip-json&dtype=float16", "image", photo), fault.BadOption, "dtype", "format=oip"},
		{"ragged features", collate(`{"features": [[1], [2, 3]], "tokens": [1]}`), fault.BadSequence, "features.0", "row 1"},
		{"fractional token", collate(`{"features": [[1]], "tokens": [1.5]}`), fault.BadSequence, "tokens.0", "1.5"},
		{"no tokens", collate(`{"features": [[1]]}`), fault.MissingField, "tokens.0", "missing"},
		{"pickled array", upload("/v1/collate", "features.0", npy("|O", "(1, 1)", "\x80\x04N."), "tokens.0", "[1]"), fault.BadSequence, "features.0", "object"},
		{"NaN feature", upload("/v1/collate", "features.0", npy("<f4", "(1, 1)", "\x00\x00\xc0\x7f"), "tokens.0", "[1]"), fault.BadSequence, "features.0", "finite"},
		{"no route", get("/v1/preproces"), fault.NotFound, "", `"/v1/preprocess"`},
		{"wrong method", get(path), fault.MethodNotAllowed, "", "POST"},
		{"no dataset", get("/v1/datasets/refr/samples?index=0"), fault.NotFound, "", `"refer"`},
		{"no index", get("/v1/datasets/refer/samples"), fault.MissingField, "index", "index=0"},
		{"past the end", get("/v1/datasets/refer/samples?index=99999999999999999999"), fault.NotFound, "index", ""},
		{"another kind's parameter", get("/v1/datasets/clotho/samples?index=0&size=8"), fault.UnknownField, "size", ""},
	} {
		t.Run(tt.name, func(t *testing.T) { refused(t, s, tt.call, tt.code, tt.field, tt.mentions) })
	}
}

func npy(descr, shape, payload string) string {
	header := "{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + ", }\n"
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + payload
}

func TestNamesInAPathMayBeEscaped(t *testing.T) {
	s := newServer(withDatasets(t), func(c *Config) { c.Datasets[0].Name = "refcoco+" })
	for _, target := range []string{"/v1/datasets/refcoco%2B/samples?index=0&size=4", "/v1/datasets/refcoco+/samples?index=0&size=4", "/v2/models/%6Cavt"} {
		if w := do(t, s, get(target)); w.Code != 200 {
			t.Errorf("%s gave %s", target, w.Body)
		}
	}
}

func TestDatasetRecordsAnswerAsABatch(t *testing.T) {
	s := newServer(withDatasets(t))
	val := parse[jsonResult](t, do(t, s, get("/v1/datasets/refer/samples?index=1&index=0&mode=val&size=6x4")))
	if shape := val.Tensors["masks"].Shape; !slices.Equal(shape, []int{2, 1, 4, 6}) || len(val.Meta.Records) != 2 {
		t.Errorf("mode=val gave masks %v and records %v", shape, val.Meta.Records)
	}
	if shape := tensorsOf(t, s, get("/v1/datasets/voc/samples?index=0&size=6x4"))["pixel_values"].Shape; !slices.Equal(shape, []int{1, 4, 6, 3}) {
		t.Errorf("voc gave %v, not its profile's layout", shape)
	}
	if w := do(t, s, get("/v1/datasets/damaged/samples?index=1")); w.Code != 422 {
		t.Errorf("a damaged record gave %d", w.Code)
	}
	tensorsOf(t, s, get("/v1/datasets/damaged/samples?index=0&size=4"))
}

// FuzzRequest sends any bytes, in any form, to every route that reads a body.
func FuzzRequest(f *testing.F) {
	routes := []string{"/v1/preprocess", "/v1/batch", "/v1/tokenize", "/v1/collate", "/v2/models/lavt/infer"}
	types := []string{"multipart/form-data; boundary=frontier", "application/json", "application/x-www-form-urlencoded", "image/png"}
	dot := pngOf(picture(1, 1, 0))
	binary := inferBinary("", dot, "a")
	f.Add(uint8(0), uint8(0), "size=3x2&flip=on", "", upload("", "image", dot, "expression", "a", "mask", dot, "boxes", "[[0,0,1,1]]", "format", "png").body)
	f.Add(uint8(0), uint8(1), "outputs=original:a,pixel_mask", "", `{"image": "data:;base64,`+b64(dot)+`", "mean": [0.5], "expression": ["\u00e9"]}`)
	f.Add(uint8(0), uint8(3), "size=none&pad_multiple=3&background=ff00aa&format=npz", "", dot)
	f.Add(uint8(1), uint8(0), "profile=voc&format=oip", "", upload("", "image.0", dot, "expression.0", "a", "image.1", dot, "expression.1", "b").body)
	f.Add(uint8(1), uint8(1), "size=2", "", `{"samples": [{"image": "data:,%89PNG", "mask": [[[0,0,1,0,1,1]]]}, {"boxes": [[1,NaN],]}]}`)
	f.Add(uint8(1), uint8(1), "size=2", "", `{"samples": [{"image": "`+b64(dot)+`", "boxes": []}]}`)
	f.Add(uint8(2), uint8(2), "max_tokens=2", "", "expression=a+dog&keep_sep=1")
	f.Add(uint8(3), uint8(0), "steps=2,3", "", upload("", "features.0", npy("|u1", "(1, 2)", "ab"), "tokens.0", "[1]").body)
	f.Add(uint8(3), uint8(1), "format=summary", "", `{"samples": [{"features": [[1.5]], "tokens": [1, 2]}]}`)
	f.Add(uint8(4), uint8(1), "size=2", binary.header[oip.LengthHeader], binary.body)
	f.Add(uint8(4), uint8(1), "size=2", "", `{"id": "x", "inputs": [{"name": "image", "datatype": "BYTES", "shape": [1,1], "data": [["`+b64(dot)+`"]]}], "outputs": [{"name": "pixel_values"}]}`)
	s := newServer(func(c *Config) { c.Limits.Memory = 8 << 20 })
	f.Fuzz(func(t *testing.T, route, kind uint8, query, jsonLength, body string) {
		r := post(routes[int(route)%len(routes)], types[int(kind)%len(types)], body).with(oip.LengthHeader, jsonLength).request()
		r.URL.RawQuery = query
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)
		if w.Code >= 500 || s.admission.MemoryInUse() != 0 {
			t.Errorf("status %d with %d bytes held: %s", w.Code, s.admission.MemoryInUse(), w.Body)
		}
	})
}

func TestDataURLsAsPeopleWriteThem(t *testing.T) {
	s := newServer()
	want := tensorsOf(t, s, upload("/v1/preprocess?size=4", "image", photo))
	for name, text := range map[string]string{
		"space after the comma": "data:image/jpeg;base64, " + b64(photo),
		"loose prefix":          "DATA:image/jpeg; charset=utf-8; Base64 ," + b64(photo),
		"escaped base64":        "data:image/jpeg;base64," + url.QueryEscape(b64(photo)),
		"escaped space":         "data:image/jpeg;base64,%20" + b64(photo),
		"escaped whole":         url.QueryEscape("data:image/jpeg;base64," + b64(photo)),
		"escaped bytes":         "data:image/jpeg," + url.PathEscape(photo),
	} {
		for _, c := range []call{upload("/v1/preprocess?size=4", "image", text), postJSON("/v1/preprocess?size=4", `{"image": %q}`, text)} {
			if !reflect.DeepEqual(tensorsOf(t, s, c), want) {
				t.Errorf("%s as %s gave other tensors", name, c.contentType)
			}
		}
	}
}

func TestSegmentationsArriveThroughEveryEntry(t *testing.T) {
	const query = "?size=4&outputs=masks"
	// pycocotools fills columns 2 to 5 of rows 1 to 3 for the polygon, and the runs say the same.
	const polygons, rle = `[[2, 1, 6, 1, 6, 4, 2, 4]]`, `{"size": [30, 40], "counts": [61, 3, 27, 3, 27, 3, 27, 3, 1046]}`
	one := make([]float64, 30*40)
	for y := 1; y <= 3; y++ {
		copy(one[40*y+2:], []float64{1, 1, 1, 1})
	}
	inJSON := func(mask string) call {
		return postJSON("/v1/preprocess"+query, `{"mask" : %s, "image": %q}`, mask, b64(photo))
	}
	s := newServer()
	for name, tt := range map[string]struct {
		call
		masks int
	}{
		"parts":           {upload("/v1/preprocess"+query, "image", photo, "mask", polygons, "mask", rle), 2},
		"query":           {post("/v1/preprocess"+query+"&mask="+url.QueryEscape(polygons), "image/jpeg", photo), 1},
		"bare polygons":   {inJSON(polygons), 1},
		"two polygons":    {inJSON(`[ [2, 1, 4, 1, 4, 4, 2, 4], [4, 1, 6, 1, 6, 4, 4, 4] ]`), 1},
		"bare RLE":        {inJSON(rle), 1},
		"list":            {inJSON("[" + polygons + "," + rle + "]"), 2},
		"list, RLE first": {inJSON("[" + rle + "," + polygons + "]"), 2},
		"as text":         {inJSON(fmt.Sprintf("[%q, %q]", rle, polygons)), 2},
		"batch":           {postJSON("/v1/batch"+query, `{"samples": [{"image": %q, "mask": [%s]}]}`, b64(photo), polygons), 1},
		"v2": {postJSON("/v2/models/cgformer/infer"+query+"&format=summary", `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "data": [%q]},
			{"name": "mask", "datatype": "BYTES", "shape": [2], "data": [%q, %q]}]}`, b64(photo), polygons, rle), 2},
	} {
		want := slices.Repeat(one, tt.masks)
		got := tensorsOf(t, s, tt.call)["masks"]
		if name == "v2" { // Its summary has no values.
			if mean := 12.0 / 1200; got.Shape[1] != tt.masks || math.Abs(got.Mean-mean) > 1e-6 {
				t.Errorf("v2 gave %+v", got)
			}
		} else if !slices.Equal(got.Data, want) {
			t.Errorf("%s gave other masks, of shape %v", name, got.Shape)
		}
	}
}

func TestABatchListsEverySampleAtFault(t *testing.T) {
	good := b64(photo)
	for name, tt := range map[string]struct {
		call
		want string
	}{
		"found by decoding": {upload("/v1/batch?size=4", "image.0", photo[:800], "image.1", photo, "image.2", "%PDF-1.7"),
			"[0 image.0 corrupt_image 2 image.2 unsupported_format]"},
		"found at every stage": {postJSON("/v1/batch?size=4", `{"samples": [{"image": %q}, {"image": "a.jpg"}, {"image": %q}, {"image": %q, "boxes": [1]},
			{"image": %q, "text": "a"}, {}, {"image": [%q, %q]}]}`, b64(photo[:800]), good, good, good, good, good),
			"[0 image.0 corrupt_image 1 image.1 bad_request 3 boxes.3 bad_boxes 4 text.4 unknown_field 5 image.5 missing_field 6 image.6 bad_request]"},
		"sequences": {postJSON("/v1/collate", `{"samples": [{"features": [[1]]}, {"features": [[1]], "tokens": [1]}, {"features": [[1]], "tokens": [0.5]}]}`),
			"[0 tokens.0 missing_field 2 tokens.2 bad_sequence]"},
	} {
		var got problem
		if err := json.Unmarshal(do(t, newServer(), tt.call).Body.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		var listed []any
		for _, each := range got.Samples {
			if listed = append(listed, each.Sample, each.Field, each.Code); !strings.Contains(got.Detail, each.Field) {
				t.Errorf("%s: the detail lacks %s: %s", name, each.Field, got.Detail)
			}
		}
		if fmt.Sprint(listed) != tt.want {
			t.Errorf("%s listed %v", name, listed)
		}
	}
}

func TestSamplesAreNamedWhereAnOptionIsAtFault(t *testing.T) {
	const query = "?size=none&pad_size=4"
	small, large := b64(pngOf(picture(4, 4, 1))), b64(pngOf(picture(5, 4, 1)))
	for _, c := range []call{
		postJSON("/v1/batch"+query, `{"samples": [{"image": %q}, {"image": %q}, {"image": %[2]q}]}`, small, large),
		postJSON("/v2/models/lavt/infer"+query, `{"inputs": [{"name": "image", "datatype": "BYTES", "shape": [3], "data": [%q, %q, %[2]q]}]}`, small, large),
	} {
		body := do(t, newServer(), c).Body.String()
		if !strings.Contains(body, "sample 1: pad_size: ") || !strings.Contains(body, "sample 2") || strings.Contains(body, "sample 0") {
			t.Errorf("%s gave %s", c.target, body)
		}
	}
}

func TestWarningsReachTheHeaderAndTheMetrics(t *testing.T) {
	s, empty := newServer(), pngOf(image.NewGray(image.Rect(0, 0, 40, 30)))
	if got := do(t, s, ordinary).Header().Values(headerWarnings); got != nil {
		t.Errorf("an ordinary request got %q", got)
	}
	w := do(t, s, upload("/v1/preprocess?size=4&format=npz", "image", photo, "mask", empty, "mask", empty, "boxes", "[[50,50,60,60]]"))
	if got := w.Header().Get(headerWarnings); got != "box_outside,empty_mask" {
		t.Errorf("got %q", got)
	}
	if metrics := do(t, s, get("/metrics")).Body.String(); !strings.Contains(metrics, `refprep_warnings_total{code="empty_mask"} 2`) {
		t.Error("the metrics do not count two empty masks")
	}
}
