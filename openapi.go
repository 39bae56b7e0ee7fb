// Package refprep embeds the service's OpenAPI contract. The libraries are in preprocess, tokenizer and tensor.
package refprep

import (
	_ "embed"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

//go:generate go run ./internal/generate

// OpenAPI is openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI []byte

// LoadOpenAPI parses and validates OpenAPI.
func LoadOpenAPI() (*openapi3.T, error) {
	loader := openapi3.NewLoader()
	spec, err := loader.LoadFromData(OpenAPI)
	if err != nil {
		return nil, err
	}
	return spec, spec.Validate(loader.Context)
}

// OpenAPIJSON returns OpenAPI as JSON, for the pages. The first call converts it, so the start stays quick.
var OpenAPIJSON = sync.OnceValues(func() ([]byte, error) {
	spec, err := LoadOpenAPI()
	if err != nil {
		return nil, err
	}
	return spec.MarshalJSON()
})
