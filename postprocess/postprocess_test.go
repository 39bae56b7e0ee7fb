package postprocess_test

import (
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/postprocess"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

var profiles = preprocess.BuiltInProfiles()

func request(t testing.TB, query string, photo postprocess.Size, outputs ...tensor.Tensor) postprocess.Request {
	t.Helper()
	var settings []preprocess.Setting
	for pair := range strings.FieldsSeq(query) {
		name, value, _ := strings.Cut(pair, "=")
		settings = append(settings, preprocess.Setting{Name: name, Value: value})
	}
	options, err := profiles.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	return postprocess.Request{Outputs: outputs, Sizes: []postprocess.Size{photo}, Options: options}
}

func restore(t testing.TB, r postprocess.Request) []postprocess.Result {
	t.Helper()
	results, err := postprocess.Restore(t.Context(), r, preprocess.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// floats repeats the values to fill the shape.
func floats(name string, shape []int, values ...float32) tensor.Tensor {
	t := tensor.Tensor{Name: name, DType: tensor.Float32, Shape: shape}
	for i := range t.Len() {
		t.Data = binary.LittleEndian.AppendUint32(t.Data, math.Float32bits(values[i%len(values)]))
	}
	return t
}

// disc is a round object in the last class, with a ragged edge.
func disc(classes, side int) tensor.Tensor {
	values := make([]float32, classes*side*side)
	for i := range side * side {
		x, y := float64(i%side)/float64(side), float64(i/side)/float64(side)
		values[(classes-1)*side*side+i] = float32(40*(0.3-math.Hypot(x-0.5, y-0.5)) + math.Sin(40*x)*math.Cos(50*y))
	}
	return floats("logits", []int{1, classes, side, side}, values...)
}

func pixelsOf(mask *postprocess.Mask, photo postprocess.Size) []uint8 {
	pixels := make([]uint8, photo.Width*photo.Height)
	if mask != nil {
		mask.Draw(pixels)
	}
	return pixels
}

type wantedObject struct {
	Box        *[4]float32
	Score      float32
	Expression *int
	Must, May  json.RawMessage
}

func (want wantedObject) check(got postprocess.Object, photo postprocess.Size) error {
	if want.Box != nil {
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
		if !slices.EqualFunc(got.Box[:], want.Box[:], near) || !near(100**got.Score, 100*want.Score) || !reflect.DeepEqual(got.Expression, want.Expression) {
			return fmt.Errorf("got %v scoring %v, want %v scoring %v", got.Box, *got.Score, want.Box, want.Score)
		}
	}
	if want.Must == nil {
		return nil
	}
	must, err1 := coco.Parse(want.Must, photo.Width, photo.Height)
	may, err2 := coco.Parse(want.May, photo.Width, photo.Height)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	least, most := pixelsOf(&must, photo), pixelsOf(&may, photo)
	for i, pixel := range pixelsOf(got.Mask, photo) {
		if pixel < least[i] || pixel > most[i] {
			return fmt.Errorf("pixel %d,%d is %d", i%photo.Width, i/photo.Width, pixel)
		}
	}
	return nil
}

func TestRecipesMatchTheirLibraries(t *testing.T) {
	file, err := os.Open("testdata/cases.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Settings []preprocess.Setting
		Sizes    []postprocess.Size
		Outputs  []tensor.Tensor
		Rows     [][]wantedObject
	}
	if err := json.NewDecoder(text).Decode(&cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for i, c := range cases {
		options, err := profiles.Resolve(c.Settings...)
		if err != nil {
			t.Errorf("case %d: %v", i, err)
			continue
		}
		results := restore(t, postprocess.Request{Outputs: c.Outputs, Sizes: c.Sizes, Options: options})
		for row, wanted := range c.Rows {
			objects := results[row].Objects
			if len(objects) == 0 && len(wanted) == 1 && wanted[0].Box == nil {
				objects = make([]postprocess.Object, 1) // An empty mask.
			}
			if len(objects) != len(wanted) {
				t.Fatalf("case %d %v, row %d: %d objects, want %d", i, c.Settings, row, len(objects), len(wanted))
			}
			for k, want := range wanted {
				if err := want.check(objects[k], c.Sizes[row]); err != nil {
					t.Errorf("case %d %v, row %d, object %d: %v", i, c.Settings, row, k, err)
				}
			}
		}
	}
}

func TestBoxesUndoPaddingAndFlipping(t *testing.T) {
	// The photo is resized to 100x50, mirrored, and padded to 128x64.
	const geometry = "recipe=boxes pred_box_format=xyxy size=100 keep_ratio=true flip=true pad_multiple=32 pred_box_frame="
	for frame, want := range map[string][4]float32{"padded": {72, 0, 200, 32}, "unpadded": {100, 0, 200, 25}} {
		got := restore(t, request(t, geometry+frame, postprocess.Size{Width: 200, Height: 100},
			floats("logits", []int{1, 1, 1}, 3), floats("pred_boxes", []int{1, 1, 4}, 0, 0, 0.5, 0.25)))
		if box := got[0].Objects[0].Box; box != want {
			t.Errorf("%s: got %v, want %v", frame, box, want)
		}
	}
}

func TestInfiniteLogitsAndFinishedMasksAreOrdinary(t *testing.T) {
	low, high := float32(math.Inf(-1)), float32(math.Inf(1))
	for profile, logits := range map[string]tensor.Tensor{
		"cgformer": floats("y", []int{1, 1, 1, 2}, low, high),
		"caris":    {Name: "y", DType: tensor.Uint8, Shape: []int{1, 1, 1, 2}, Data: []byte{0, 1}},
		"rela":     floats("y", []int{1, 2, 1, 2}, high, low, low, high),
		"lavt":     floats("y", []int{1, 2, 1, 2}, low, low, low, high),
	} {
		got := restore(t, request(t, "profile="+profile, postprocess.Size{Width: 10, Height: 4}, logits))[0].Objects
		if len(got) != 1 || got[0].Box != [4]float32{5, 0, 10, 4} || *got[0].Area != 20 {
			t.Errorf("%s: got %+v, want the right half", profile, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	photo, nan := postprocess.Size{Width: 64, Height: 48}, float32(math.NaN())
	scores, plane := floats("logits", []int{1, 2, 3}, 5), floats("logits", []int{1, 1, 3, 3}, 1)
	withSizes := func(sizes ...postprocess.Size) postprocess.Request {
		r := request(t, "", photo, plane)
		r.Sizes = sizes
		return r
	}
	for _, c := range []struct {
		request postprocess.Request
		code    fault.Code
		mention string
	}{
		{request(t, "", photo, floats("y", []int{1, 5, 8, 8}, 0)), fault.BadOutput, "[1,5,8,8]"},
		{request(t, "", photo, floats("y", []int{1, 1, 0, 8})), fault.BadOutput, "shape"},
		{request(t, "profile=lavt", photo, plane), fault.BadOutput, "[N,2,h,w]"},
		{request(t, "", photo, floats("y", []int{1, 3, 3}, 0, 0, 0, 0, 0, 0, 0, 0, nan)), fault.BadOutput, "NaN"},
		{request(t, "", photo, floats("y", []int{1, 3, 3}, 0, 0, 0, 0, 0, -nan, 0, 0, 0)), fault.BadOutput, "NaN"},
		{request(t, "", photo, tensor.Tensor{Name: "y", DType: tensor.Float16, Shape: []int{1, 1, 1}, Data: []byte{1, 0x7c}}), fault.BadOutput, "NaN"},
		{request(t, "", photo, tensor.Tensor{Name: "y", DType: tensor.Uint8, Shape: []int{1, 1, 1}, Data: []byte{7}}), fault.BadOutput, "0 and 1"},
		{request(t, "", photo, tensor.Tensor{Name: "y", DType: tensor.Int32, Shape: []int{1, 1, 1}, Data: make([]byte, 4)}), fault.BadOutput, "floats"},
		{request(t, "", photo, tensor.Tensor{Name: "y", DType: tensor.Float32, Shape: []int{1, 1 << 31, 1 << 31}}), fault.BadOutput, "it has 0"},
		{request(t, "", photo, plane, plane), fault.BadOutput, "twice"},
		{request(t, "", photo, floats("y", []int{2000, 1, 1}, 0)), fault.TooLarge, "2000 rows"},
		{request(t, "", photo, floats("a", nil, 0), floats("b", nil, 0)), fault.MissingField, "model_outputs=logits:NAME"},
		{request(t, "recipe=boxes", photo, scores), fault.MissingField, "pred_boxes"},
		{request(t, "recipe=boxes", photo, scores, floats("pred_boxes", []int{1, 3, 4}, 0)), fault.BadOutput, "Q = 2"},
		{request(t, "recipe=boxes model_outputs=pred_boxes:b", photo, scores, floats("b", []int{1, 2, 4}, 3e38)), fault.BadOutput, "not finite"},
		{request(t, "profile=voc", photo, plane), fault.BadOption, "recipe"},
		{postprocess.Request{}, fault.BadOption, "Resolve"},
		{withSizes(), fault.MissingField, "original_size"},
		{withSizes(photo, photo), fault.BadOption, "2 sizes for 1 rows"},
		{withSizes(postprocess.Size{}), fault.BadOption, "0x0"},
		{withSizes(postprocess.Size{Width: 60000, Height: 60000}), fault.TooLarge, "original_size"},
	} {
		_, err := postprocess.Restore(t.Context(), c.request, preprocess.DefaultLimits())
		if fault.CodeOf(err) != c.code || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("got %v, want %s with %q", err, c.code, c.mention)
		}
	}
}

func TestALargeMaskTakesLittleMemoryAndReservesIt(t *testing.T) {
	r := request(t, "", postprocess.Size{Width: 3024, Height: 4032}, disc(1, 120))
	var reserved int64
	r.Reserve = func(bytes int64) error { reserved += bytes; return nil }
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	restore(t, r)
	runtime.ReadMemStats(&after)
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > reserved || reserved > 3<<20 {
		t.Errorf("12 megapixels allocated %d bytes and reserved %d", allocated, reserved)
	}
}

func TestLimitsAndDeadlinesStopTheWork(t *testing.T) {
	// Stripes that give a run for every pixel.
	r := request(t, "", postprocess.Size{Width: 2000, Height: 500}, floats("y", []int{1, 500, 1}, 9, -9))
	for flag, lower := range map[string]func(*preprocess.Limits){
		"--max-memory":             func(l *preprocess.Limits) { l.Memory = 1 << 20 },
		"--max-request-megapixels": func(l *preprocess.Limits) { l.RequestPixels = 1000 },
	} {
		limits := preprocess.DefaultLimits()
		lower(&limits)
		if _, err := postprocess.Restore(t.Context(), r, limits); fault.CodeOf(err) != fault.TooLarge || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want too_large with %s", err, flag)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	r.Reserve = func(int64) error { cancel(); return nil }
	if _, err := postprocess.Restore(ctx, r, preprocess.DefaultLimits()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel in the middle of a mask", err)
	}
}

func TestADeadlineStopsManySmallCroppedMasks(t *testing.T) {
	r := request(t, "profile=sam3 size=8 crop=4", postprocess.Size{Width: 8, Height: 8},
		floats("pred_logits", []int{1, 50}, 9), floats("pred_boxes", []int{1, 50, 4}, 0.5), floats("pred_masks", []int{1, 50, 4, 4}, 9))
	ctx, cancel := context.WithCancel(t.Context())
	r.Reserve = func(int64) error { cancel(); return nil }
	if _, err := postprocess.Restore(ctx, r, preprocess.DefaultLimits()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancel", err)
	}
}

func BenchmarkMaskToJSON(b *testing.B) {
	for _, c := range []struct {
		profile string
		logits  tensor.Tensor
	}{{"cgformer", disc(1, 120)}, {"cgformer", disc(1, 480)}, {"lavt", disc(2, 480)}, {"caris", disc(1, 112)}, {"clipseg", disc(1, 352)}, {"cris", disc(1, 104)}} {
		for _, photo := range []postprocess.Size{{Width: 640, Height: 480}, {Width: 4032, Height: 3024}} {
			b.Run(fmt.Sprintf("%s/%d/%v", c.profile, c.logits.Shape[3], photo), func(b *testing.B) {
				r := request(b, "profile="+c.profile, photo, c.logits)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := json.Marshal(restore(b, r)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
