package handlers

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/go-chi/chi/v5"

	"github.com/refprep/refprep"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/reply"
)

func TestRepliesFollowTheSpec(t *testing.T) {
	spec, err := refprep.LoadOpenAPI()
	if err != nil {
		t.Fatal(err)
	}
	router, err := legacy.NewRouter(spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, contentType := range reply.ContentTypes {
		if contentType != "application/json" {
			openapi3filter.RegisterBodyDecoder(contentType, openapi3filter.FileBodyDecoder)
		}
	}
	openapi3filter.RegisterBodyDecoder("multipart/form-data", openapi3filter.FileBodyDecoder)
	succeeding := []call{
		upload("/v1/batch?size=4", "image.0", photo, "expression.0", "a", "image.1", photo, "expression.1", "b"),
		variantsOf("size=4", "format=png"),
		postJSON("/v1/tokenize", `{"expression": "a dog"}`),
		postJSON("/v1/collate?format=summary", `{"samples": [{"features": [[1]], "tokens": [1]}]}`),
		get("/v1/profiles"), get("/v1/profiles/mmdet"), get("/v1/datasets"),
		get("/v1/datasets/refer/samples?index=0&format=summary"), get("/v1/datasets/clotho/samples?index=0&format=summary"),
		get("/v2"), get("/v2/health/live"), get("/v2/health/ready"), get("/v2/models/rela"), get("/v2/models/rela/ready"), get("/v2/models/rela/config"),
		inferBinary("", photo, "dog"), inferBinary(`"parameters": {"binary_data_output": true}, `, photo, "dog"),
		get("/healthz"), get("/readyz"), get("/metrics"), get("/openapi.yaml"), get("/openapi.json"),
	}
	for _, format := range option.Images.Option("format").Choices {
		succeeding = append(succeeding, upload("/v1/preprocess?size=20&format="+format,
			"image", photo, "expression", "a dog", "mask", mask, "label", mask, "boxes", "[[1,2,3,4]]"),
			upload("/v1/predict?size=20&format="+format, "image", photo, "expression", "a dog"),
			postJSON("/v1/restore?original_size=6x2&format="+format, rightHalf))
	}
	failing := []call{upload("/v1/preprocess", "image", "%PDF-1.7"), get("/v1/profiles/none"), get("/v2/models/none")}

	s, untested := newServer(withDatasets(t), withPredictor(t, newModelServer(t).URL)), spec.Paths.Map()
	for i, c := range slices.Concat(succeeding, failing) {
		w, request := do(t, s, c), c.request()
		if (w.Code == http.StatusOK) != (i < len(succeeding)) {
			t.Errorf("%s gave %d: %.200s", c.target, w.Code, w.Body)
		}
		if length := w.Header().Get("Content-Length"); c.target != "/metrics" && length != strconv.Itoa(w.Body.Len()) {
			t.Errorf("%s has Content-Length %q and %d bytes", c.target, length, w.Body.Len())
		}
		route, parameters, err := router.FindRoute(request)
		if err != nil {
			t.Fatalf("%s: %v", c.target, err)
		}
		delete(untested, route.Path)
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
			Status:                 w.Code, Header: w.Header(), Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}
		if err := openapi3filter.ValidateResponse(t.Context(), input.SetBodyBytes(w.Body.Bytes())); err != nil {
			t.Errorf("%s: %.600v", c.target, err.Error())
		}
	}
	for path := range untested {
		t.Errorf("no reply of %s was checked", path)
	}
}

func TestSpecHasEveryRouteAndCode(t *testing.T) {
	spec, err := refprep.LoadOpenAPI()
	if err != nil {
		t.Fatal(err)
	}
	undescribed := []string{"/", "/docs", "/static/*", "/v2/"}
	err = chi.Walk(newServer().router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		path := spec.Paths.Value(strings.Replace(route, "/versions/{version}", "", 1))
		if !slices.Contains(undescribed, route) && (path == nil || path.GetOperation(method) == nil) {
			t.Errorf("the spec lacks %s %s", method, route)
		}
		return nil
	})
	codes := spec.Components.Schemas["Problem"].Value.Properties["code"].Value.Enum
	for code := range statusOf {
		if !slices.Contains(codes, any(string(code))) {
			t.Errorf("the spec lacks the code %s", code)
		}
	}
	if err != nil || len(codes) != len(statusOf) {
		t.Errorf("the spec has %d codes and the server %d (%v)", len(codes), len(statusOf), err)
	}
}

func TestTheSpecsProseHasEveryCodeAndProfile(t *testing.T) {
	spec, err := refprep.LoadOpenAPI()
	if err != nil {
		t.Fatal(err)
	}
	for code, status := range statusOf {
		if row := fmt.Sprintf("| %d | `%s` |", status, code); strings.Count(spec.Info.Description, row) != 1 {
			t.Errorf("the table of errors needs one row %s", row)
		}
	}
	for _, name := range DefaultConfig().Profiles.Names() {
		if !strings.Contains(spec.Info.Description, "`"+name+"`") {
			t.Errorf("the table of profiles lacks %s", name)
		}
	}
}
