package preprocess

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

// pythonCase is a request and its outcome, from testdata/generate.py.
type pythonCase struct {
	Route       string
	Settings    []Setting
	Samples     []Sample
	Sequences   []Sequence
	Expressions []string

	Code    fault.Code
	Tensors map[string]string
	Meta    Meta
}

func (c *pythonCase) plan(ctx context.Context) (*Plan, error) {
	resolve := BuiltInProfiles().Resolve
	if c.Route == "collate" {
		resolve = CollationOptions
	}
	options, err := resolve(c.Settings...)
	switch {
	case err != nil:
		return nil, err
	case c.Route == "collate":
		return PlanCollation(c.Sequences, options, DefaultLimits())
	case c.Route == "tokenize":
		c.Meta.Profile = options.Profile
		return PlanText(ctx, c.Expressions, options, DefaultLimits())
	}
	forModel := options.Format.IsOIP() // The cases are requests to the server, which does this for a format.
	if forModel && options.RepeatImages == "auto" {
		options.RepeatImages = "true"
	}
	request := Request{Samples: c.Samples, Options: options, Batch: c.Route != "preprocess", ForModel: forModel || c.Route == "infer"}
	return PlanImages(ctx, request, DefaultLimits())
}

func TestTensorsEqualThoseOfPython(t *testing.T) {
	file, err := os.Open("testdata/cases.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	inflater, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases []pythonCase
	if err := json.NewDecoder(inflater).Decode(&cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for i, c := range cases {
		t.Run(fmt.Sprint(i, c.Route), func(t *testing.T) {
			// The second run is in parallel, into the buffers that the first left dirty.
			for _, idle := range []IdleWorkers{nil, make(spareWorkers, 2)} {
				c.check(t, idle)
			}
		})
	}
}

func (c *pythonCase) check(t *testing.T, idle IdleWorkers) {
	plan, err := c.plan(t.Context())
	var result *Result
	if err == nil {
		result, err = plan.Run(t.Context(), idle)
	}
	if fault.CodeOf(err) != c.Code {
		t.Fatalf("%v: got the error %v, want %q", c.Settings, err, c.Code)
	}
	if err != nil {
		return
	}
	defer result.Release()
	got := map[string]string{}
	for _, tensor := range result.Tensors {
		got[tensor.Name] = fmt.Sprintf("%s %v %.8x", tensor.DType, tensor.Shape, sha256.Sum256(tensor.Data))
	}
	if !reflect.DeepEqual(got, c.Tensors) {
		t.Errorf("%v:\ngot  %v\nwant %v", c.Settings, got, c.Tensors)
	}
	result.Meta.Warnings = nil // Python gives none.
	if got, want := jsonOf(t, result.Meta), jsonOf(t, c.Meta); got != want {
		t.Errorf("meta is %s\nwant %s", got, want)
	}
	for _, data := range result.buffers {
		setAll(data, 0xA5)
	}
}
