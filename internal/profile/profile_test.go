package profile

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
)

func settings(query string) (all []option.Setting) {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			all = append(all, option.Setting{Name: name, Value: value})
		}
	}
	return all
}

func resolve(t testing.TB, query string) *option.Set {
	t.Helper()
	options, err := BuiltIn().Resolve(settings(query)...)
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func TestSpellingsMeanTheSame(t *testing.T) {
	for spelling, plain := range map[string]string{
		"profile=MMDet&flip=ON&dtype=Float16":  "profile=mmdet&flip=true&dtype=float16",
		"size=64X64&keep_ratio=0&max_boxes=":   "size=64",
		"size= 64 × 32 &max_tokens=8.0":        "size=64x32&max_tokens=8",
		"mean=[0.5, 0.5, 0.5]&std=1, 2, 3":     "mean=0.5&std=1,2,3",
		"background=#FFaa00&repeat_images=1":   "background=ffaa00&repeat_images=true",
		`outputs=["Pixel_Values:X", "label"]`:  "outputs=pixel_values:X,label",
		"mask_threshold=127.5":                 "mask_threshold=128",
		"size=8&profile=voc&size=9&profile=":   "profile=voc&size=9",
		"mean=128&rescale=false&outputs=[]":    "rescale=false&mean=128",
		"size=9&profile=voc&profile=caris&x":   "profile=caris&size=9",
		"background=ffffff&background=None&  ": "",
	} {
		if got, want := jsonOf(t, resolve(t, spelling)), jsonOf(t, resolve(t, plain)); got != want {
			t.Errorf("%s gave %s\nwant %s", spelling, got, want)
		}
	}
}

func TestListedValuesCanBeSentBack(t *testing.T) {
	for _, name := range BuiltIn().Names() {
		listed := jsonOf(t, resolve(t, "outputs=label:y&background=010203&profile="+name))
		var values map[string]json.RawMessage
		if err := json.Unmarshal([]byte(listed), &values); err != nil {
			t.Fatal(err)
		}
		var pairs []string
		for name, value := range values {
			if name != "profile" {
				pairs = append(pairs, name+"="+strings.Trim(string(value), `"`))
			}
		}
		again := resolve(t, strings.Join(pairs, "&"))
		again.Profile = name
		if got := jsonOf(t, again); got != listed {
			t.Errorf("got %s\nwant %s", got, listed)
		}
	}
}

func TestWrongValuesNameTheirOption(t *testing.T) {
	for query, field := range map[string]string{
		"size=0": "size", "size=1.5": "size", "size=4x": "size", "size=4,4": "size", "size=nan": "size",
		"flip=yes": "flip", "filter=lanczos": "filter", "max_tokens=513": "max_tokens", "pad_multiple=0": "pad_multiple",
		"mean=1,2": "mean", "mean=inf": "mean", "mean=2": "mean", "std=0": "std", "std=1e-46": "std", "std=1e-6&dtype=float16": "std",
		"background=fff": "background", "mask_threshold=0.5": "mask_threshold", "profile=none": "profile",
		"outputs=features": "outputs", "outputs=label,label": "outputs", "outputs=label:": "outputs", "outputs=label:__metadata__": "outputs",
	} {
		_, err := BuiltIn().Resolve(settings(query)...)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Code != fault.BadOption || refusal.Field != field {
			t.Errorf("%s gave %v", query, err)
		}
	}
}

func TestAnExtraOutputIsAskedFor(t *testing.T) {
	if !resolve(t, "extra_outputs=original").AsksFor(option.Original) || resolve(t, "extra_outputs=pixel_mask").AsksFor(option.Original) {
		t.Error("the plan would count the wrong memory for the original")
	}
}

func TestWithDoesNotIgnoreAnotherProfile(t *testing.T) {
	lavt := resolve(t, "profile=caris&profile=lavt")
	if _, err := lavt.With(settings("profile=LAVT")...); err != nil {
		t.Errorf("its own profile gave %v", err)
	}
	if _, err := lavt.With(settings("profile=caris")...); fault.CodeOf(err) != fault.BadOption {
		t.Errorf("another profile gave %v", err)
	}
}
