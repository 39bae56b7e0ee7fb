package browser

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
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

var languages = []string{"curl", "Python", "JavaScript"}

// runSnippet runs the page's code in a folder, and returns the reply that it got.
func runSnippet(t *testing.T, p *page, language, folder string) answer {
	t.Helper()
	p.enter("#language", language)
	p.enter("#format", "json")
	code := p.texts("#snippet")[0]
	switch language {
	case "Python":
		python := cmp.Or(os.Getenv("REFPREP_PYTHON"), "python3")
		if exec.Command(python, "-c", "import requests").Run() != nil {
			t.Skip("name a Python that has requests in REFPREP_PYTHON")
		}
		write(t, folder, "request.py", []byte(code+"\nimport json; print(json.dumps(result))"))
		return decode[answer](t, shell(t, folder, `"$0" request.py`, python))
	case "JavaScript":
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
