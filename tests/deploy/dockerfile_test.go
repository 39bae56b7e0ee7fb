package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) []byte { return must(os.ReadFile(filepath.Join(root, path))) }

func parseDockerfile(t *testing.T) (build, final instructions.Stage) {
	t.Helper()
	parsed := must(parser.Parse(bytes.NewReader(read("Dockerfile"))))
	lint := linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) { t.Errorf("%s: %s", rule, message) }})
	stages, _, err := instructions.Parse(parsed.AST, lint)
	if err != nil || len(stages) != 2 || len(parsed.Warnings) > 0 {
		t.Fatalf("want two stages, got %d, error %v, warnings %v", len(stages), err, parsed.Warnings)
	}
	return stages[0], stages[1]
}

// only returns the stage's one instruction of that type.
func only[T instructions.Command](t *testing.T, stage instructions.Stage) T {
	t.Helper()
	var found []T
	for _, command := range stage.Commands {
		if match, ok := command.(T); ok {
			found = append(found, match)
		}
	}
	if len(found) != 1 {
		t.Fatalf("want one %T, got %d", found, len(found))
	}
	return found[0]
}

func TestStagesShareADebianRelease(t *testing.T) {
	build, final := parseDockerfile(t)
	_, release, _ := strings.Cut(build.BaseName, "-")
	if want := "debian:" + release + "-slim"; final.BaseName != want {
		t.Errorf("the binary is linked on %s and runs on %s, want %s", build.BaseName, final.BaseName, want)
	}
}

func TestBuildStageHasTheModulesGo(t *testing.T) {
	build, _ := parseDockerfile(t)
	version, _, _ := strings.Cut(strings.TrimPrefix(build.BaseName, "golang:"), "-")
	if !bytes.Contains(read("go.mod"), []byte("\ngo "+version+".")) {
		t.Errorf("go.mod does not ask for Go %s", version)
	}
}

func TestServerIsTheFirstProcess(t *testing.T) {
	_, final := parseDockerfile(t)
	if only[*instructions.EntrypointCommand](t, final).PrependShell {
		t.Error("a shell would take SIGTERM, and the server would not drain")
	}
}

func TestContextHasEveryFileOfTheBuild(t *testing.T) {
	ignored := must(patternmatcher.New(must(ignorefile.ReadAll(bytes.NewReader(read(".dockerignore"))))))
	const sources = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .CgoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .CFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .HFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .SFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}`
	needed := []string{"Makefile", "go.mod", "go.sum", "scripts/install-libraries.sh", "tokenizer/vocab/LICENSE", "tokenizer/vocab/NOTICE"}
	for file := range strings.Lines(string(must(exec.Command("go", "list", "-C", root, "-deps", "-f", sources, "./cmd/api").Output()))) {
		if file = strings.TrimSpace(file); file != "" {
			needed = append(needed, must(filepath.Rel(must(filepath.Abs(root)), file)))
		}
	}
	if !slices.Contains(needed, "cmd/api/main.go") {
		t.Fatalf("go list gave %v", needed)
	}
	for _, file := range needed {
		if _, err := os.Stat(filepath.Join(root, file)); err != nil || must(ignored.MatchesOrParentMatches(file)) {
			t.Errorf("%s is missing, or .dockerignore leaves it out", file)
		}
	}
	for _, file := range []string{".git/config", ".env", "bin/refprep", "web/node_modules/x"} {
		if !must(ignored.MatchesOrParentMatches(file)) {
			t.Errorf(".dockerignore lets %s in", file)
		}
	}
}
