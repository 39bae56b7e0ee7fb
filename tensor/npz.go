package tensor

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strings"

	"github.com/refprep/refprep/internal/pool"
)

const (
	zipVersion   = 20
	zipUTF8Names = 0x800
	zipEpoch     = 1<<5 | 1 // 1 January 1980.
)

// EncodeNPZ encodes an uncompressed archive for numpy.load.
func EncodeNPZ(tensors []Tensor) (*Encoded, error) {
	if err := validate(tensors); err != nil {
		return nil, err
	}
	var out zipParts
	archive := zip.NewWriter(&out)
	for _, t := range tensors {
		if err := out.add(archive, t); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return &Encoded{parts: append(out.parts, partOf(out.framing))}, nil
}

// zipParts keeps a copy of what a zip.Writer puts around the tensors' data, and only a reference to the data.
type zipParts struct {
	parts   []part
	framing []byte
	inData  bool
}

func (z *zipParts) Write(p []byte) (int, error) {
	if !z.inData {
		z.framing = append(z.framing, p...)
	}
	return len(p), nil
}

func (z *zipParts) add(archive *zip.Writer, t Tensor) error {
	name := t.Name + ".npy"
	if len(name) > math.MaxUint16 || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%w: %.40q is too long for npz, or has a NUL; choose another", ErrName, t.Name)
	}
	header := npyHeaderFor(t)
	size := uint64(len(header) + t.Bytes())
	checksum := crc32.NewIEEE()
	_, _ = checksum.Write(header) // A hash never fails.
	_, _ = t.part().writeTo(checksum)
	member, err := archive.CreateRaw(&zip.FileHeader{
		Name:               name,
		Method:             zip.Store,
		CreatorVersion:     zipVersion,
		ReaderVersion:      zipVersion,
		Flags:              zipUTF8Names,
		ModifiedDate:       zipEpoch, //nolint:staticcheck // CreateRaw ignores Modified.
		CRC32:              checksum.Sum32(),
		CompressedSize64:   size,
		UncompressedSize64: size,
	})
	if err != nil {
		return err
	}
	writeThrough := func(p []byte) error {
		_, err := member.Write(p)
		return errors.Join(err, archive.Flush())
	}
	if err := writeThrough(header); err != nil {
		return err
	}
	z.parts, z.framing = append(z.parts, partOf(z.framing), t.part()), nil
	z.inData = true
	defer func() { z.inData = false }()
	// The archive only counts these bytes, so any will do.
	filler := pool.Get(min(t.Bytes(), pieceBytes))
	defer pool.Put(filler)
	for rest := t.Bytes(); rest > 0 && err == nil; rest -= len(filler) {
		err = writeThrough(filler[:min(rest, len(filler))])
	}
	return err
}
