package dataset

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

var (
	errNotAFile = errors.New("it is not a regular file")
	errShrunk   = errors.New("the file was cut short after it was opened")
)

// storeFile is an open file of a store. Its errors name no path, so a client may see them.
// It is not memory-mapped: a mapped file that shrinks would kill the process.
type storeFile struct {
	file *os.File
	size int64
}

func openFile(path string) (*storeFile, error) {
	// Opening a named pipe would block, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errNotAFile
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	return &storeFile{file, info.Size()}, nil
}

// whole returns a reader of the file with a position of its own.
func (f *storeFile) whole() *io.SectionReader { return io.NewSectionReader(f, 0, f.size) }

func (f *storeFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset+int64(n) < f.size {
		return n, errShrunk
	}
	return n, withoutPath(err)
}

func (f *storeFile) Close() error { return f.file.Close() }

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
