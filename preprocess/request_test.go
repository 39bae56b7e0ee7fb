package preprocess

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tensor"
)

func settings(query string) (all []Setting) {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			all = append(all, Setting{Name: name, Value: value})
		}
	}
	return all
}

func resolve(t testing.TB, query string) *Options {
	t.Helper()
	options, err := BuiltInProfiles().Resolve(settings(query)...)
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func jsonOf(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pngFile(t testing.TB, m image.Image) *File {
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return &File{Data: file.Bytes()}
}

func greyFile(t testing.TB, width, height int, values ...uint8) *File {
	m := image.NewGray(image.Rect(0, 0, width, height))
	copy(m.Pix, values)
	return pngFile(t, m)
}

func TestOptionsOfAnotherPipelineAreRefused(t *testing.T) {
	collation, _ := CollationOptions()
	for name, options := range map[string]*Options{"nil": nil, "zero": {}, "collation": collation} {
		request := Request{Samples: []Sample{{Image: greyFile(t, 2, 2)}}, Options: options}
		if _, err := PlanImages(t.Context(), request, DefaultLimits()); fault.CodeOf(err) != BadOption {
			t.Errorf("PlanImages with %s options gave %v", name, err)
		}
		if _, err := PlanText(t.Context(), []string{"dog"}, options, DefaultLimits()); fault.CodeOf(err) != BadOption {
			t.Errorf("PlanText with %s options gave %v", name, err)
		}
	}
	for name, options := range map[string]*Options{"nil": nil, "zero": {}, "image": resolve(t, "")} {
		sequences := []Sequence{{Features: []float32{1}, Width: 1, Tokens: []int64{1}}}
		if _, err := PlanCollation(sequences, options, DefaultLimits()); fault.CodeOf(err) != BadOption {
			t.Errorf("PlanCollation with %s options gave %v", name, err)
		}
	}
}

func TestBatchListsEverySampleAtFault(t *testing.T) {
	good, words := greyFile(t, 4, 4), []string{"dog"}
	samples := []Sample{
		{Image: good, Expressions: words},
		{Image: good, Expressions: words, Masks: []File{*greyFile(t, 4, 4, 10, 20, 30, 40, 50)}}, // Found by decoding.
		{Image: &File{Data: []byte("%PDF-1.7 and so on")}, Expressions: words},                   // Found by planning.
		{Image: good, Expressions: []string{" "}},
		{Image: good},
		{Image: good, Expressions: words},
		{Expressions: words},
	}
	for _, idle := range []IdleWorkers{nil, make(spareWorkers, 2)} {
		plan, err := PlanImages(t.Context(), Request{Samples: samples, Options: resolve(t, "size=8"), Batch: true}, DefaultLimits())
		if err == nil {
			_, err = plan.Run(t.Context(), idle)
		}
		refusal, ok := errors.AsType[*Error](err)
		if !ok || refusal.Field != "image.2" {
			t.Fatalf("got %v", err)
		}
		var got []string
		for _, each := range refusal.Samples {
			got = append(got, fmt.Sprint(each.Sample, " ", each.Field, " ", each.Code))
		}
		want := []string{"1 mask.1 bad_mask", "2 image.2 unsupported_format", "3 expression.3 bad_text", "4 expression.4 missing_field", "6 image.6 missing_field"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func warningsOf(t *testing.T, sample Sample, query string) (codes []string) {
	t.Helper()
	result, err := Process(t.Context(), sample, settings(query)...)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range result.Meta.Warnings {
		codes = append(codes, warning.Field+" "+warning.Code)
	}
	return codes
}

func TestDoubtfulAnnotationsGetAWarning(t *testing.T) {
	for name, tt := range map[string]struct {
		sample Sample
		want   []string
	}{
		"ordinary":       {Sample{Masks: []File{*greyFile(t, 20, 10, 255)}, Boxes: []Box{{-5, -5, 30, 4}, {}, {0, 3, 0, 4}}}, nil},
		"empty mask":     {Sample{Masks: []File{*greyFile(t, 20, 10, 255), *greyFile(t, 20, 10)}}, []string{"mask empty_mask"}},
		"boxes outside":  {Sample{Boxes: []Box{{1, 10, 5, 15}, {20, 1, 25, 5}}}, []string{"boxes box_outside"}},
		"box before":     {Sample{Boxes: []Box{{-9, 1, -2, 5}}}, []string{"boxes box_outside"}},
		"box in 0 to 1 ": {Sample{Boxes: []Box{{0.1, 0.2, 0.9, 1}}}, []string{"boxes box_outside"}},
	} {
		tt.sample.Image = greyFile(t, 20, 10)
		if got := warningsOf(t, tt.sample, "size=8"); !slices.Equal(got, tt.want) {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestDroppedTransparencyGetsAWarning(t *testing.T) {
	sample := Sample{Image: pngFile(t, image.NewNRGBA(image.Rect(0, 0, 4, 4)))}
	if got := warningsOf(t, sample, "size=8"); !slices.Equal(got, []string{"image transparency_dropped"}) {
		t.Errorf("got %q", got)
	}
	if got := warningsOf(t, sample, "size=8&background=ffffff"); got != nil {
		t.Errorf("over a background, got %q", got)
	}
}

func TestSegmentationFollowsTheImage(t *testing.T) {
	// Runs go down the columns: the foreground is the top of the second column.
	sample := Sample{Image: greyFile(t, 3, 2), Masks: []File{{Data: []byte(`{"size": [2, 3], "counts": [2, 1, 3]}`)}}}
	result, err := Process(t.Context(), sample, settings("size=6x2&pad_size=7x2&flip=true&resize_mask=true&mask_dtype=uint8&outputs=masks")...)
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Tensors[0].Data; !bytes.Equal(got, []byte{0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestBoxFormats(t *testing.T) {
	boxes := func(query string, box Box) ([]float32, error) {
		result, err := Process(t.Context(), Sample{Image: greyFile(t, 20, 10), Boxes: []Box{box}}, settings("size=40x20&outputs=boxes&"+query)...)
		if err != nil {
			return nil, err
		}
		return tensor.View[float32](result.Tensors[0].Data), nil
	}
	if got, err := boxes("box_format=xywh", Box{10, 4, 3, 2}); !slices.Equal(got, []float32{20, 8, 26, 12}) {
		t.Errorf("got %v, %v", got, err)
	}
	// NumPy: float32(0.1 + 0.6) is 0.7, and float32(0.1) + float32(0.6) is 0.70000005.
	if got, err := boxes("box_format=xywh&size=none", Box{0.1, 4, 0.6, 2}); !slices.Equal(got, []float32{0.1, 4, 0.7, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
	for query, box := range map[string]Box{"": {10, 4, 3, 2}, "box_format=xywh": {10, 4, -3, 2}} {
		if _, err := boxes(query, box); fault.CodeOf(err) != BadBoxes || !strings.Contains(err.Error(), "box_format=xywh") {
			t.Errorf("%q gave %v", query, err)
		}
	}
}
