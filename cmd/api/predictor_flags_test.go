package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/handlers"
)

func configOf(args ...string) (*flags, handlers.Config, error) {
	var f flags
	if _, err := newParser(&f).Parse(args); err != nil {
		return nil, handlers.Config{}, err
	}
	config, err := f.config()
	return &f, config, err
}

func TestPredictorsComeFromFlagsAndProfileFiles(t *testing.T) {
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- r.URL.RequestURI() + " " + r.Header.Get("Authorization")
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "profiles.yaml")
	text := fmt.Sprintf("a: {predictor: '%[1]s/v2/models/a/infer'}\nb: {profile: a}\nc: {predictor: '%[1]s/v2/models/c'}\nd: {}", server.URL)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REFPREP_PREDICTOR", fmt.Sprintf("LAVT=%[1]s/base/v2/models/l/versions/2?x=1,2, c=%[1]s/v2/models/other/", server.URL))
	f, config, err := configOf("--profiles", file, "--predictor-key=k", "--profile", "caris",
		"--model_name", "seg", "--predictor_host", strings.TrimPrefix(server.URL, "http://"), "--http_port", "9000")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"a": "/v2/models/a/ready", "b": "/v2/models/a/ready", "c": "/v2/models/other/ready",
		"lavt": "/base/v2/models/l/versions/2/ready?x=1,2", "caris": "/v2/models/seg/ready",
	}
	if got := slices.Sorted(maps.Keys(config.Predictors)); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("the profiles with a predictor are %v", got)
	}
	for name, client := range config.Predictors {
		if err := client.Ready(t.Context(), "id"); err != nil {
			t.Fatal(err)
		}
		if got := <-asked; got != want[name]+" Bearer k" {
			t.Errorf("%s asked for %s, want %s", name, got, want[name])
		}
	}
	if f.Listen != "127.0.0.1:9000" || *config.Transformer != (handlers.Transformer{Model: "seg", Profile: "caris"}) {
		t.Errorf("it listens at %s as %v", f.Listen, config.Transformer)
	}
}

func TestWrongPredictorsStopTheStartAndShowNoPassword(t *testing.T) {
	for args, mentions := range map[string]string{
		"--predictor=http://u:secret@h/v2/models/m":          "PROFILE=URL",
		"--predictor=cgformr=http://u:secret@h/v2/models/m":  `"cgformer"`,
		"--predictor=cgformer=http://u:secret@h":             "/v2/models/NAME",
		"--predictor=cgformer=grpc://u:secret@h/v2/models/m": "/v2/models/NAME",
		"--predictor=voc=http://u:secret@h/v2/models/m":      "recipe",
		"--profile=profiles.yaml":                            "--profiles",
		"--model_name=m":                                     "--predictor_host",
		"--model_name={m} --predictor_host=h":                "letters",
		"--model_name=m --predictor_host=h --profile=lvat":   "--profile: ",
	} {
		_, _, err := configOf(strings.Fields(args)...)
		if err == nil || !strings.Contains(err.Error(), mentions) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v, want %q", args, err, mentions)
		}
	}
}
