package convert

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// contents is a file's bytes, whose number is known before they are written.
type contents interface {
	io.WriterTo
	Size() int64
}

// writeWhole makes a file appear with all its contents, or not at all.
func writeWhole(path string, data contents) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := writeUnnamed(path, data); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return writeAndRename(path, data)
}

// writeAndRename works everywhere, but a kill leaves its hidden file behind.
func writeAndRename(path string, data contents) error {
	partial := filepath.Join(filepath.Dir(path), ".refprep-"+rand.Text())
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = data.WriteTo(file)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // The first error is the one to report.
	}
	return err
}
