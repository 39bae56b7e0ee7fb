package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func openDocs(t *testing.T, server string) *page {
	t.Helper()
	p := open(t, server+"/docs")
	p.waitFor("#schema-Options")
	return p
}

func TestDocsShowEveryRouteWithExamplesThatRun(t *testing.T) {
	for name, setting := range map[string]string{"with a dataset": "--dataset=mine=voc:" + stores + "voc.tar", "with a key": "REFPREP_API_KEY=sesame"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("REFPREP_API_KEY", "sesame")
			// A server with a key does not tell the page its datasets, so the example needs the name that the spec gives.
			server := behindProxy(t, startServer(t, setting, startModel(t).flag(), "--dataset=val=refer-lmdb:"+stores+"refer-pyarrow.lmdb"), nil)
			p := openDocs(t, server)
			p.expected = "status of 401"

			type spec struct {
				Paths map[string]map[string]struct{ OperationID string }
			}
			paths := decode[spec](t, callAPI(t, server+"/openapi.json", nil)).Paths
			for path, methods := range paths {
				for method, operation := range methods {
					p.expect("#"+operation.OperationID+" h3", method+path)
				}
			}
			examples, folder := p.texts(".example pre"), t.TempDir()
			if len(paths) == 0 || len(examples) <= len(paths) {
				t.Fatalf("%d examples for %d routes", len(examples), len(paths))
			}
			write(t, folder, "photo.jpg", read(t, sampleImage))
			for _, example := range examples {
				if !strings.Contains(example, server+"/") {
					t.Fatalf("the example is not addressed to this server: %s", example)
				}
				shell(t, folder, example+" --fail")
			}
		})
	}
}

func TestDocsCanBeReadAlone(t *testing.T) {
	server := startServer(t, "--profiles", write(t, t.TempDir(), "profiles.yaml", []byte("small: {size: 32}")))
	p := openDocs(t, server)
	codes := evaluate[[]string](p, `fetch("openapi.json").then(reply => reply.json()).then(spec => spec.components.schemas.Problem.properties.code.enum)`)
	explained := evaluate[[]string](p, `[...document.querySelectorAll("#errors ~ table tr")]
		.filter(({cells}) => cells.length === 3 && Number(cells[0].textContent) >= 400 && cells[2].textContent).map(({cells}) => cells[1].textContent)`)
	if len(codes) == 0 || slices.ContainsFunc(codes, func(code string) bool { return !slices.Contains(explained, code) }) {
		t.Errorf("the codes are %q, and the page gives a status and a meaning for %q", codes, explained)
	}
	contents := strings.Join(p.texts("#contents a"), "\n")
	for _, topic := range []string{"JSON", "Limits", "CORS", "key", "small"} {
		if !strings.Contains(contents, topic) {
			t.Errorf("the contents lack %s", topic)
		}
	}
	p.expect("#profile-small code", "size=32")
	// No Markdown is left as it was typed, no id is there twice, and no link leads nowhere.
	p.check(`![...document.querySelectorAll("main :is(p, td, li)")].some(e => /\x60|\]\(|\*\*|^[|#]/.test(e.textContent))`)
	p.check(`[...document.querySelectorAll("[id]")].every(e => document.getElementById(e.id) === e)`)
	p.check(`[...document.querySelectorAll("a[href^='#']")].every(a => document.getElementById(a.hash.slice(1)))`)

	p.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	p.check(`document.activeElement.id === "reference"`)
	p.follow(`document.querySelector("#profile-small a").click()`, "#request")
	p.waitForText("#view-facts", "32 × 32")
}
