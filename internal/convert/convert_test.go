package convert

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tensor"
)

// brokenContents fails halfway.
type brokenContents struct{}

func (brokenContents) Size() int64 { return 8 }

func (brokenContents) WriteTo(w io.Writer) (int64, error) {
	n, _ := w.Write([]byte("half"))
	return int64(n), errors.New("broken")
}

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	for name, write := range map[string]func(string, contents) error{"best way": writeWhole, "portable way": writeAndRename} {
		folder := t.TempDir()
		path := filepath.Join(folder, "a")
		err := errors.Join(write(path, tensor.Raw([]byte("the first"))), write(path, tensor.Raw([]byte("second"))))
		if err != nil || write(path, brokenContents{}) == nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(folder); string(got) != "second" || len(entries) != 1 {
			t.Errorf("%s left %q, among %d files", name, got, len(entries))
		}
	}
}

func TestProgressIsOnlyForATerminal(t *testing.T) {
	for _, terminal := range []bool{true, false} {
		var shown strings.Builder
		report := NewReport(&shown, terminal)
		report.total = 4
		report.add(failed, source{origin: "a.jpg"}, nil, errors.New("cut"))
		want := "a.jpg: cut\n"
		if terminal {
			want = clearLine + want + clearLine + "1 of 4 (25%)"
		}
		if shown.String() != want {
			t.Errorf("got %q, want %q", &shown, want)
		}
	}
}

func TestAnOutputNeverReplacesAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a": "", "a.png": "", "b.png": "", "list.jsonl": `{"image": "a", "mask": "b.png", "name": "b"}`} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := &Converter{Options: &option.Set{Format: option.PNG}, Out: ".", MaxInput: 1000}
	var refused []string
	for s := range c.sources([]string{"a", "./a.png", "list.jsonl"}) {
		if s.err != nil && strings.Contains(s.err.Error(), "would replace") {
			refused = append(refused, s.name)
		}
	}
	if got := strings.Join(refused, " "); got != "a b" {
		t.Errorf("refused %q, want a and b", got)
	}
}
