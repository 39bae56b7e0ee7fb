package browser

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

func TestDownloadEveryFormat(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.upload("image", sampleImage)
	p.enter("#expression", "dog")
	p.setOptions("size=32")
	formats := evaluate[[]string](p, `[...document.querySelector("#format").options].map(o => o.value)`)
	if len(formats) < 7 {
		t.Errorf("the formats are %q", formats)
	}
	for _, format := range formats {
		want := shell(t, "", "curl -sS --fail -F expression=dog -F image=@"+sampleImage+" '"+server+"/v1/preprocess?size=32&format="+format+"'")
		if !bytes.Equal(p.download(format), want) {
			t.Errorf("the %s download differs from the API's reply", format)
		}
	}
}

func TestMarkupAndQuotesStayText(t *testing.T) {
	const (
		name   = `<img src=x onerror=alert(1)> "a" 'b' $(c) \;type=d,é.jpg`
		output = `<i>'"&$x`
	)
	expressions := []string{`<script>alert("x")</script> it's`, `@sample.jpg;type=a`, "<sample.jpg `id` $HOME \\n 狗 %s"}
	server, folder := startServer(t), t.TempDir()
	p := openPlayground(t, server)
	p.upload("image", write(t, folder, name, read(t, sampleImage)))
	p.upload("mask", write(t, folder, "-", read(t, sampleMask)))
	p.enter("#expression", strings.Join(expressions, "\n"))
	p.enter("#boxes", "[[1, 2, 30, 40]]")
	outputs := "pixel_values:" + output + ",input_ids,masks,boxes"
	p.setOptions("size=32 max_tokens=40 outputs=" + outputs)
	p.expect("#image-list .name", name)
	p.expect(tensorNames, output, "input_ids", "masks", "boxes")
	if made := evaluate[int](p, `document.querySelectorAll("body script, img[src=x], i").length`); made > 0 {
		t.Errorf("the text became %d elements", made)
	}

	want := decode[answer](t, callAPI(t, server+"/v1/preprocess?size=32&max_tokens=40", fields{
		"image": read(t, sampleImage), "mask": read(t, sampleMask), "boxes": [][]int{{1, 2, 30, 40}}, "expression": expressions, "outputs": outputs,
	}))
	for _, language := range languages {
		t.Run(language, func(t *testing.T) {
			if got := runSnippet(t, p, language, folder); !reflect.DeepEqual(got, want) {
				t.Errorf("the code gives other tensors:\n%s", p.texts("#snippet"))
			}
		})
	}
}

func TestCodeNeverSendsAnImageAsItsOwnMask(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.upload("image", write(t, t.TempDir(), "1.png", read(t, sampleImage)))
	p.upload("mask", write(t, t.TempDir(), "1.png", read(t, sampleMask)))
	if code := p.texts("#snippet")[0]; !strings.Contains(code, "image=@1.png") || !strings.Contains(code, "mask=@mask-1/1.png") {
		t.Errorf("the code does not tell the files apart:\n%s", code)
	}
}

func TestCopyPutsTheCodeOnTheClipboard(t *testing.T) {
	p := openPlayground(t, startServer(t))
	p.enter("#expression", "dog")
	p.settle()
	p.run(`navigator.clipboard.writeText = async (text) => { window.copied = text }`)
	p.click("#copy")
	p.waitUntil(`window.copied`)
	p.expect("#snippet", evaluate[string](p, `copied`))
}

func TestCodeForTheSampleNeedsNoFiles(t *testing.T) {
	server := startServer(t)
	p := openPlayground(t, server)
	p.useSample("#annotated-sample")
	p.setOptions("size=8 resize_mask=true")
	want := decode[answer](t, callAPI(t, server+"/v1/preprocess?size=8&resize_mask=true", fields{
		"image": read(t, sampleImage), "mask": read(t, sampleMask), "expression": "the dog on the left", "boxes": [][]int{{68, 158, 266, 386}, {307, 334, 357, 384}},
	}))
	for _, language := range languages {
		t.Run(language, func(t *testing.T) {
			if got := runSnippet(t, p, language, t.TempDir()); len(got.Tensors) != 5 || !reflect.DeepEqual(got, want) {
				t.Errorf("the code gives other tensors:\n%s", p.texts("#snippet"))
			}
		})
	}
}

func TestCurlFailsAndSavesNothingWhenRefused(t *testing.T) {
	p, folder := openPlayground(t, startServer(t)), t.TempDir()
	p.upload("image", write(t, folder, "photo.jpg", read(t, sampleImage)))
	write(t, folder, "photo.jpg", []byte("%PDF-1.7"))
	command := exec.Command("sh", "-c", p.snippet("curl", "npz"))
	command.Dir = folder
	output, err := command.CombinedOutput()
	if _, absent := os.Stat(filepath.Join(folder, "reply.npz")); err == nil || absent == nil || !bytes.Contains(output, []byte("415")) {
		t.Errorf("curl ended with %v, the file gives %v, and it said %s", err, absent, output)
	}
}

// The page joins the table from two replies. A download is one request, so it is the judge.
func TestTableAndHeaderLengthAreThoseOfTheDownload(t *testing.T) {
	p := openPlayground(t, startServer(t, "--dataset", "refer=refer-lmdb:"+stores+"refer-pyarrow.lmdb"))
	p.useSample("#annotated-sample")
	p.enter("#expression", "the dog\na small red ball")
	compare := func(options string) (length int) {
		t.Helper()
		p.setOptions(options)
		body := p.download("oip")
		var header struct {
			Inputs []struct {
				Name  string
				Shape []int
			}
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		must(t, decoder.Decode(&header))
		var names, dimensions []string
		for _, input := range header.Inputs {
			names, dimensions = append(names, input.Name), append(dimensions, strings.ReplaceAll(fmt.Sprint(input.Shape), " ", ", "))
		}
		p.expect(tensorNames, names...)
		p.expect(shapes, dimensions...)
		return int(decoder.InputOffset())
	}
	want := fmt.Sprintf("Inference-Header-Content-Length: %d", compare("size=16"))
	p.expect("#tensors tr:first-child td:nth-child(3)", "[2, 3, 16, 16]")
	p.waitForText("#saved", want)
	if said := shell(t, t.TempDir(), p.snippet("curl", "oip")); !bytes.Contains(said, []byte(want)) {
		t.Errorf("curl printed %s, want %s", said, want)
	}

	compare("repeat_images=false pad_to=longest")
	compare("repeat_images=auto outputs=attention_mask:m,boxes,pixel_values:x")
	p.click("#reset")
	for _, profile := range evaluate[[]string](p, `[...document.querySelector("#option-profile").options].map(o => o.value)`) {
		compare("profile=" + profile)
	}
	p.enter("#source", "refer")
	compare("profile=cgformer size=16")
}

func TestDoubleClickSavesOnceAndAFailureKeepsTheResult(t *testing.T) {
	var downloads atomic.Int32
	var isDown atomic.Bool
	p := openPlayground(t, behindProxy(t, startServer(t), func(w http.ResponseWriter, r *http.Request) bool {
		if isDown.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return true
		}
		if r.URL.Query().Get("format") == "npz" {
			downloads.Add(1)
		}
		return false
	}))
	p.enter("#expression", "dog")
	p.download("npz")
	p.waitForText("#saved", "Saved reply.npz")
	// The second click of a double click, which comes after a quick download has ended.
	p.run(`document.querySelector("#download").dispatchEvent(new MouseEvent("click", {detail: 2}))`)
	p.check(`document.querySelector("#saved").textContent.startsWith("Saved")`)

	p.expected = "status of 502"
	isDown.Store(true)
	p.click("#download")
	p.waitForText("#saved.error", "Nothing was saved")
	p.expect(words, "dog")
	if downloads.Load() != 1 {
		t.Errorf("%d downloads", downloads.Load())
	}
}

var languages = []string{"curl", "Python", "Node.js"}

func (p *page) snippet(language, format string) string {
	p.t.Helper()
	p.enter("#language", language)
	p.enter("#format", format)
	p.settle()
	return p.texts("#snippet")[0]
}

// runSnippet runs the page's code in a folder, and returns the reply that it got.
func runSnippet(t *testing.T, p *page, language, folder string) answer {
	t.Helper()
	code := p.snippet(language, "json")
	switch language {
	case "Python":
		python := cmp.Or(os.Getenv("REFPREP_PYTHON"), "python3")
		if exec.Command(python, "-c", "import requests").Run() != nil {
			t.Skip("name a Python that has requests in REFPREP_PYTHON")
		}
		write(t, folder, "request.py", []byte(code+"\nimport json; print(json.dumps(result))"))
		return decode[answer](t, shell(t, folder, `"$0" request.py`, python))
	case "Node.js":
		write(t, folder, "request.mjs", []byte(code+"\nconsole.log(JSON.stringify(result));"))
		return decode[answer](t, shell(t, folder, "node request.mjs"))
	}
	shell(t, folder, code)
	return decode[answer](t, read(t, filepath.Join(folder, "reply.json")))
}

func shell(t *testing.T, folder, script string, arguments ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script}, arguments...)...)
	command.Dir, command.Stderr = folder, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, &stderr)
	}
	return output
}
