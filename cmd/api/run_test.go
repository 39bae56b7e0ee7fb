package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refprep/refprep/tests/launch"
)

// greyPNG is a 6x4 image of one level.
func greyPNG(t *testing.T, level uint8) string {
	m := image.NewGray(image.Rect(0, 0, 6, 4))
	for i := range m.Pix {
		m.Pix[i] = level
	}
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func folderWith(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, contents := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func filesIn(t *testing.T, folder string) map[string][]byte {
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(folder, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func wantFiles(t *testing.T, folder string, want ...string) map[string][]byte {
	t.Helper()
	files := filesIn(t, folder)
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Fatalf("wrote %q, want %q", got, want)
	}
	return files
}

// runIn runs refprep run in a folder, and checks its exit code and what it mentions on standard error.
func runIn(t *testing.T, folder, arguments string, code int, mentions ...string) (stdout []byte) {
	t.Helper()
	command := launch.Command(t.Context(), append([]string{"run"}, strings.Fields(arguments)...)...)
	var stderr strings.Builder
	command.Dir, command.Stderr = folder, &stderr
	stdout, _ = command.Output()
	if got := command.ProcessState.ExitCode(); got != code {
		t.Errorf("%s: the exit code is %d, want %d\n%s", arguments, got, code, &stderr)
	}
	for _, text := range mentions {
		if !strings.Contains(stderr.String(), text) {
			t.Errorf("%s: no mention of %q in\n%s", arguments, text, &stderr)
		}
	}
	return stdout
}

type summary struct {
	Tensors map[string]struct {
		Shape []int
		Data  []float64
	}
	Meta struct{ Expressions []struct{ Tokens []string } }
}

func parseSummary(t *testing.T, text []byte) (s summary) {
	t.Helper()
	if err := json.Unmarshal(text, &s); err != nil {
		t.Fatalf("%v in %.200q", err, text)
	}
	return s
}

func TestRunConvertsAFolderAndABadFileCostsOnlyItself(t *testing.T) {
	good := greyPNG(t, 9)
	folder := folderWith(t, map[string]string{
		"in/a.png": good, "in/a.jpg": good, "in/sub/b.PNG": good, "in/no-extension": good, "in/cut\x1b.png": good[:40],
		"in/notes.txt": "no image", "in/.hidden.png": good, "in/out/old.png": good, "other/c.png": good,
	})
	for link, target := range map[string]string{"in/linked": "../other", "in/sub/loop": ".."} {
		if err := os.Symlink(target, filepath.Join(folder, link)); err != nil {
			t.Fatal(err)
		}
	}
	runIn(t, folder, "--set size=8 --out in/out in in/a.png", 1, `in/cut\x1b.png: image: the PNG is cut short`, "5 written, 1 passed over as no image, 1 failed")
	wantFiles(t, folder+"/in/out",
		"a.jpg.safetensors", "a.png.safetensors", "linked/c.png.safetensors", "no-extension.safetensors", "old.png", "sub/b.PNG.safetensors")
}

func TestRunPrintsTheSummaryOfOneFile(t *testing.T) {
	folder := folderWith(t, map[string]string{"a.png": greyPNG(t, 9)})
	got := parseSummary(t, runIn(t, folder, "--set profile=caris --expression left,dog --expression cat a.png", 0))
	if !slices.Equal(got.Tensors["pixel_values"].Shape, []int{1, 3, 448, 448}) || fmt.Sprint(got.Meta.Expressions) != "[{[[CLS] left , dog [SEP]]} {[[CLS] cat [SEP]]}]" {
		t.Errorf("got %+v", got)
	}
}

func TestRunRefusesWrongArgumentsOnce(t *testing.T) {
	folder := folderWith(t, map[string]string{"in/a.png": greyPNG(t, 9), "empty/notes.txt": ""})
	for arguments, mention := range map[string]string{
		"in":                                  "--out",
		"--out o --set sise=3 in":             `"size"`,
		"--out o --set size in":               "OPTION=VALUE",
		"--out o --expression \u200b in":      "--expression: the text has no tokens",
		"--out in --set format=png in":        "could replace",
		"--out o missing.png":                 "missing.png: no such file",
		"--out o empty":                       "no image and no sample",
		"--out o --max-body 20 in":            "--max-body",
		"--out o --max-image-side 5 in/a.png": "--max-image-side",
	} {
		runIn(t, folder, arguments, 1, mention)
	}
	wantFiles(t, folder, "empty/notes.txt", "in/a.png")
}

func TestRunNeverGivesTwoInputsOneOutput(t *testing.T) {
	folder := folderWith(t, map[string]string{"x/a.png": greyPNG(t, 1), "y/a.png": greyPNG(t, 2)})
	runIn(t, folder, "--set size=1 --set dtype=uint8 --set format=json --out o x y", 1, "y/a.png: x/a.png would have the same output")
	if got := parseSummary(t, wantFiles(t, folder+"/o", "a.png.json")["a.png.json"]).Tensors["pixel_values"].Data; got[0] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestRunReadsAListHoweverItIsSaved(t *testing.T) {
	list := `{"image": "p/a.png", "expression": "dog", "mask": "p/m.png", "boxes": [[0, 0, 3, 2]]}

{"image": "p/a.png", "expression": ["cat", "cow"], "mask": [{"size": [4, 6], "counts": [1, 23]}, "p/m.png"], "label": null}
{"image": "../data/p/a.png", "label": "p/a.png", "name": "named/first"}
{"image": "p/m.png", "expresion": "dog"}
{"image": "p/m.png", "name": "../escapes"}
{"image": "p/m.png",}
{"image": "p/gone.png"}
{"image": "p/a.png", "name": "named/first"}
`
	for name, text := range map[string]string{"clean": list, "Windows": "\uFEFF" + strings.ReplaceAll(list, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			folder := folderWith(t, map[string]string{"data/list.jsonl": text, "data/p/a.png": greyPNG(t, 9), "data/p/m.png": greyPNG(t, 255)})
			runIn(t, folder, "--set size=none --set format=json --expression bird --out o data/list.jsonl", 1,
				`list.jsonl:5 (p/m.png): there is no key "expresion". Did you mean "expression"?`, "list.jsonl:6 (p/m.png): name:",
				"list.jsonl:7: this is not JSON", "list.jsonl:8 (p/gone.png)", "list.jsonl:9 (p/a.png): data/list.jsonl:4", "3 written, 5 failed")
			files := wantFiles(t, folder+"/o", "named/first.json", "p/a.png.json", "p/a.png.line-3.json")
			first, second, third := parseSummary(t, files["p/a.png.json"]), parseSummary(t, files["p/a.png.line-3.json"]), parseSummary(t, files["named/first.json"])
			got := fmt.Sprint(first.Tensors["boxes"].Data, second.Tensors["masks"].Shape, second.Tensors["masks"].Data[:2],
				second.Tensors["input_ids"].Shape, third.Tensors["label"].Data[0], third.Meta.Expressions)
			if want := "[0 0 3 2] [1 2 4 6] [0 1] [2 20] 9 [{[[CLS] bird [SEP]]}]"; got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
		})
	}
}

func manyPhotos(t *testing.T, count int) string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("in/%03d.png", i)] = greyPNG(t, uint8(i))
	}
	return folderWith(t, files)
}

// wantPartOf checks that some but not all files were written, and that each is whole.
func wantPartOf(t *testing.T, all, got map[string][]byte) {
	t.Helper()
	if len(got) == 0 || len(got) >= len(all) {
		t.Errorf("%d of %d files were written", len(got), len(all))
	}
	for name, contents := range got {
		if !bytes.Equal(contents, all[name]) {
			t.Errorf("%s has %d bytes, and is not what a whole run writes", name, len(contents))
		}
	}
}

func TestRunResumesAfterAKill(t *testing.T) {
	folder := manyPhotos(t, 60)
	runIn(t, folder, "--set size=200 --out whole in", 0)
	whole := filesIn(t, folder+"/whole")

	// The list stays open, so the kill comes before the end however fast the machine is.
	command := launch.Command(t.Context(), "run", "--set", "size=200", "--out", "../out", "-")
	command.Dir = folder + "/in"
	list, _ := command.StdinPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	for i := range 50 {
		fmt.Fprintf(list, "{\"image\": \"%03d.png\"}\n", i)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if entries, _ := os.ReadDir(folder + "/out"); len(entries) >= 10 {
			break
		}
	}
	_ = command.Process.Kill()
	_ = command.Wait()
	partial := filesIn(t, folder+"/out")
	maps.DeleteFunc(partial, func(name string, _ []byte) bool { return strings.HasPrefix(name, ".refprep-") })
	wantPartOf(t, whole, partial)

	runIn(t, folder, "--set size=200 --resume --out out in", 0, fmt.Sprintf("%d written, %d done before", 60-len(partial), len(partial)))
	resumed := filesIn(t, folder+"/out")
	for name, contents := range whole {
		if !bytes.Equal(resumed[name], contents) {
			t.Errorf("%s differs after resuming", name)
		}
	}
}

func TestRunStopsWhenTheDiskIsFull(t *testing.T) {
	folder := manyPhotos(t, 20)
	runIn(t, folder, "--set size=200 --out whole in", 0)
	binary, _ := launch.Binary()
	// The small disk exists only in the script's own mount namespace.
	script := `mkdir disk && mount -t tmpfs -o size=3m none disk || exit 99
		"$0" run --set size=200 --out disk/out in; code=$?; cp -R disk/out out; exit $code`
	command := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c", script, binary)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if _, missing := os.Stat(folder + "/out"); missing != nil {
		t.Skipf("a small disk cannot be mounted here: %v %s", err, output)
	}
	if command.ProcessState.ExitCode() != 1 || bytes.Count(output, []byte("no space left")) != 1 || !bytes.Contains(output, []byte("--resume")) {
		t.Errorf("got %v\n%s", err, output)
	}
	wantPartOf(t, filesIn(t, folder+"/whole"), filesIn(t, folder+"/out"))
}
