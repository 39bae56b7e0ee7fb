package refprep_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/refprep/refprep/"

// documentedOrder returns the packages in the table of docs/architecture.md, from the top down.
func documentedOrder(t *testing.T) (order []string) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(section, -1) {
		order = append(order, row[1])
	}
	return order
}

func importsByPackage(t *testing.T) map[string][]string {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"./cmd/...", "./handlers/...", "./internal/...", "./postprocess/...", "./preprocess/...", "./tensor/...", "./tokenizer/...", "./web").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		imports[strings.TrimPrefix(paths[0], module)] = paths[1:]
	}
	return imports
}

func TestImportsPointDownTheDocumentedTable(t *testing.T) {
	order, imports := documentedOrder(t), importsByPackage(t)
	rowOf := func(path string) int { // A package's own subpackages share its row.
		return slices.IndexFunc(order, func(row string) bool { return strings.HasPrefix(path+"/", row+"/") })
	}
	for _, row := range order {
		if imports[row] == nil {
			t.Errorf("the table lists %s, which does not exist", row)
		}
	}
	for path, imported := range imports {
		if rowOf(path) < 0 {
			t.Errorf("the table lacks %s", path)
		}
		for _, other := range imported {
			if other, ours := strings.CutPrefix(other, module); ours && rowOf(other) < rowOf(path) {
				t.Errorf("%s imports %s, which stands above it", path, other)
			}
		}
	}
}

func TestOnlyTheEdgeKnowsHTTP(t *testing.T) {
	edge := []string{"cmd/api", "handlers", "web", "internal/admission", "internal/predictor"}
	for path, imported := range importsByPackage(t) {
		if slices.Contains(imported, "net/http") && !slices.Contains(edge, path) {
			t.Errorf("%s imports net/http", path)
		}
	}
}
