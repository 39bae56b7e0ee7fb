package convert

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// writeUnnamed writes a file that has no name until it is complete, so that even a kill leaves nothing behind.
func writeUnnamed(path string, data contents) error {
	fd, err := unix.Open(filepath.Dir(path), unix.O_WRONLY|unix.O_TMPFILE|unix.O_CLOEXEC, 0o666)
	if err != nil { // Such as on NFS. The other way reports what is really wrong.
		return errors.ErrUnsupported
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	// Reserving the space at once saves a third of the writing. If it fails for want of space, so will the writes.
	_ = unix.Fallocate(fd, 0, 0, data.Size())
	if _, err := data.WriteTo(file); err != nil {
		return err
	}
	link := func() error {
		return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
	}
	if err = link(); errors.Is(err, fs.ErrExist) {
		if err = unix.Unlink(path); err == nil {
			err = link()
		}
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist): // There is no /proc.
		return errors.ErrUnsupported
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
