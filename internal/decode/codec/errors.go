package codec

import (
	"context"
	"errors"
	"strings"

	"github.com/refprep/refprep/internal/fault"
)

var (
	// ErrNoMemory is the server's fault, not the file's.
	ErrNoMemory = errors.New("a decoder could not allocate memory")
	// ErrShortData is a cause to give to Damaged.
	ErrShortData = errors.New("its compressed pixels end early")
)

// Name spells the format as people write it.
func (f Format) Name() string {
	if f == WebP {
		return "WebP"
	}
	return strings.ToUpper(string(f))
}

// Corrupt refuses a damaged file.
func Corrupt(format Format, cause string, args ...any) error {
	return fault.New(fault.CorruptImage, "the "+format.Name()+" file is damaged: "+cause+"; send an intact copy", args...)
}

// CutShort refuses a file that lacks its end.
func CutShort(format Format) error {
	return fault.New(fault.CorruptImage, "the %s file is cut short; send the whole file", format.Name())
}

// Unsupported refuses a sound file for a feature that cannot be read.
func Unsupported(format Format, feature string, args ...any) error {
	return fault.New(fault.UnsupportedFormat,
		format.Name()+" with "+feature+" is not supported; convert it to an 8-bit PNG", args...)
}

// Damaged turns a decompressor's error into a refusal, unless it stopped because ctx is done.
func Damaged(ctx context.Context, format Format, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return Corrupt(format, "%v", err)
}
