package hub_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

// pythonCase is a folder, or without files a built-in profile, and what testdata/generate.py got from transformers.
type pythonCase struct {
	Name, Backend string
	Files         map[string]string
	Requests      []struct {
		Width, Height int
		Texts         []string
		Code          fault.Code
		Tensors       map[string]string
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// pattern returns the image that testdata/generate.py makes.
func pattern(t *testing.T, width, height int) *preprocess.File {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		x, y, c := i/4%width, i/4/width, i%4
		if picture.Pix[i] = byte(x*7 + y*13 + c*59 + x*y); c == 3 {
			picture.Pix[i] = 255
		}
	}
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return &preprocess.File{Data: file.Bytes()}
}

func digests(t *testing.T, options *preprocess.Options, sample preprocess.Sample) (map[string]string, error) {
	plan, err := preprocess.PlanImages(t.Context(), preprocess.Request{Samples: []preprocess.Sample{sample}, Options: options}, preprocess.DefaultLimits())
	if err != nil {
		return nil, err
	}
	result, found := must(plan.Run(t.Context(), nil)), map[string]string{}
	for _, each := range result.Tensors {
		digest := sha256.Sum256(each.Data)
		found[each.Name] = fmt.Sprintf("%s %v %x", each.DType, each.Shape, digest[:8])
	}
	return found, nil
}

func TestTensorsEqualThoseOfTransformers(t *testing.T) {
	var cases []pythonCase
	if err := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/cases.json.gz")))))).Decode(&cases); err != nil {
		t.Fatal(err)
	}
	files := map[image.Point]*preprocess.File{}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			profiles := preprocess.BuiltInProfiles()
			if c.Files != nil {
				c.Files["profiles.yaml"] = fmt.Sprintf("%s: {model: ., backend: %s}", c.Name, c.Backend)
				if err := profiles.AddFile(filepath.Join(writeFolder(t, c.Files), "profiles.yaml")); err != nil {
					t.Fatal(err)
				}
			}
			options := must(profiles.Get(c.Name).With(preprocess.Setting{Name: "truncate", Value: "true"}))
			for _, want := range c.Requests {
				size := image.Pt(want.Width, want.Height)
				if files[size] == nil {
					files[size] = pattern(t, size.X, size.Y)
				}
				got, err := digests(t, options, preprocess.Sample{Image: files[size], Expressions: want.Texts})
				if fault.CodeOf(err) != want.Code || !maps.Equal(got, want.Tensors) {
					t.Errorf("%v, %+q:\ngot  %v %v\nwant %v %v", size, want.Texts, got, err, want.Tensors, want.Code)
				}
			}
		})
	}
}
