package dataset

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// maxLinkHops ends a loop of links in a tar.
const maxLinkHops = 8

// tarMember is where a file's bytes lie in a tar, or the name of the member that it links to.
type tarMember struct {
	offset, size int64
	link         string
}

// tarIndex maps the cleaned names of a tar's files to their places.
type tarIndex map[string]tarMember

// memberName spells "./a/b", "/a/b" and "a/b" alike.
func memberName(name string) string { return path.Clean("/" + name) }

// indexTar reads the headers of archive and skips its contents.
func indexTar(archive *io.SectionReader) (tarIndex, error) {
	index := tarIndex{}
	reader := tar.NewReader(archive)
	for previous := ""; ; {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return index, nil
		case err != nil && previous == "":
			return nil, errors.New("it is not a plain tar file; a compressed one cannot be read in place, " +
				"so decompress it first (for .tar.gz, with gunzip)")
		case err != nil:
			return nil, fmt.Errorf("the tar is cut short or damaged at or after %.200q: %w", previous, err)
		}
		name := memberName(header.Name)
		switch header.Typeflag {
		case tar.TypeReg:
			offset, _ := archive.Seek(0, io.SeekCurrent) // Asking for the position cannot fail.
			index[name] = tarMember{offset: offset, size: header.Size}
		case tar.TypeLink:
			index[name] = tarMember{link: memberName(header.Linkname)}
		case tar.TypeSymlink:
			index[name] = tarMember{link: path.Join(path.Dir(name), header.Linkname)}
		}
		previous = name
	}
}

// find follows links, inside the tar only. It returns nil if name leads to no file.
func (index tarIndex) find(archive io.ReaderAt, name string) *io.SectionReader {
	for range maxLinkHops {
		member, ok := index[name]
		if !ok {
			break
		}
		if member.link == "" {
			return io.NewSectionReader(archive, member.offset, member.size)
		}
		name = member.link
	}
	return nil
}

// filesByStem returns the files whose names are prefix, a stem and suffix.
func (index tarIndex) filesByStem(archive io.ReaderAt, prefix, suffix string) map[string]*io.SectionReader {
	files := map[string]*io.SectionReader{}
	for name := range index {
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		if stem, hasSuffix := strings.CutSuffix(rest, suffix); hasPrefix && hasSuffix {
			files[stem] = index.find(archive, name)
		}
	}
	return files
}
