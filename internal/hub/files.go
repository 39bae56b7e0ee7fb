package hub

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refprep/refprep/internal/fault"
)

// maxFileBytes is several times the largest tokenizer.json of a WordPiece or CLIP model.
const maxFileBytes = 32 << 20

// readText returns the text of one of the folder's files, and whether there is such a file. It may be a link.
func (f *folder) readText(name string) (text []byte, found bool, err error) {
	path := filepath.Join(f.dir, name)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	text, err = readFile(path)
	return text, true, inFile(name, err)
}

func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readFile(path string) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than %s, the most that refprep reads of one file", fault.Size(maxFileBytes))
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("it is a link to a file that is not there. Copy or mount the cache's blobs folder too, or copy with cp -L")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return nil, tooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileBytes+1), unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileBytes:
		return nil, tooLarge
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("it is empty. Download it again")
	case !utf8.Valid(text):
		return nil, errors.New("it is not UTF-8 text. Download it again, or save it as UTF-8")
	case bytes.HasPrefix(text, []byte("version https://git-lfs")):
		return nil, errors.New("it is only a Git LFS pointer. Run git lfs pull in the folder")
	}
	return text, nil
}
