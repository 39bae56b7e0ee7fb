package browser

import (
	"strings"
	"testing"
)

func TestDocsShowEveryRouteWithAnExampleThatRuns(t *testing.T) {
	server := behindProxy(t, startServer(t, "--dataset", "mine=voc:"+stores+"voc.tar"), nil)
	p := open(t, server+"/docs")
	p.waitFor("#schema-Options")
	folder := t.TempDir()
	write(t, folder, "photo.jpg", read(t, sampleImage))

	type spec struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	paths := decode[spec](t, callAPI(t, server+"/openapi.json", nil)).Paths
	if len(paths) == 0 {
		t.Fatal("the spec has no routes")
	}
	for path, methods := range paths {
		for method, operation := range methods {
			card := "#" + operation.OperationID
			p.expect(card+" h3", method+path)
			example := p.texts(card + " pre")[0]
			if !strings.Contains(example, server+"/") {
				t.Fatalf("the example is not addressed to this server: %s", example)
			}
			shell(t, folder, example+" --fail")
		}
	}
	if broken := evaluate[[]string](p, `[...document.querySelectorAll("a[href^='#']")].map(a => a.hash).filter(id => !document.querySelector(id))`); len(broken) > 0 {
		t.Errorf("links lead nowhere: %q", broken)
	}
}
