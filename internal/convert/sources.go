package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/refprep/refprep/preprocess"
)

// source is one sample whose files are not read yet.
type source struct {
	// origin tells people which sample it is: a path, or a list and a line.
	origin string
	// name is the path of its output in the output folder, without the format's extension.
	name string
	// err is set if the sample is at fault already.
	err error

	image, label string
	masks        []maskSource
	expressions  []string
	boxes        []preprocess.Box
}

// maskSource is the path of a file, or else the JSON of a COCO segmentation.
type maskSource struct {
	path         string
	segmentation []byte
}

// imageExtensions include formats that refprep cannot read, so that such a photo is reported and not passed over.
var imageExtensions = strings.Fields(
	".jpg .jpeg .jpe .jfif .png .apng .webp .gif .bmp .tif .tiff .heic .heif .hif .avif .jxl .jp2 .ppm .pgm .dng .psd .svg")

// errNoImage marks a file in a folder that is no image by its name or by its contents. That is not a failure.
var errNoImage = errors.New("it is not an image")

// finder lists the samples that the command's inputs name, and gives each an output of its own.
type finder struct {
	*Converter
	yield func(source) bool
	out   fs.FileInfo // Nil if the output folder does not exist.
	taken map[string]string
	// named has the command's inputs, by their last element.
	named map[string][]string
}

func (c *Converter) sources(inputs []string) iter.Seq[source] {
	return func(yield func(source) bool) {
		f := &finder{Converter: c, yield: yield, taken: map[string]string{}, named: map[string][]string{}}
		for _, input := range inputs {
			key := keyOf(filepath.Base(input))
			f.named[key] = append(f.named[key], input)
		}
		f.out, _ = os.Stat(c.Out)
		for _, input := range inputs {
			if !f.input(input) {
				return
			}
		}
	}
}

// The finder's methods return false once the caller wants no more.

func (f *finder) input(path string) bool {
	if isList(path) {
		return f.list(path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return f.yield(source{origin: path, err: err})
	case !info.IsDir():
		return f.offer(source{origin: path, name: filepath.Base(path), image: path})
	case os.SameFile(info, f.out) && slices.Contains(imageExtensions, f.extension()):
		return f.yield(source{origin: path, err: errors.New("pictures written into this folder could replace its own. Choose another --out")})
	}
	return f.folder(path, "", []fs.FileInfo{info})
}

// folder follows links, and leaves out hidden files and the output folder. above holds the folders that lead here.
func (f *finder) folder(path, name string, above []fs.FileInfo) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return f.yield(source{origin: path, err: err})
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !f.entry(filepath.Join(path, entry.Name()), filepath.Join(name, entry.Name()), above) {
			return false
		}
	}
	return true
}

func (f *finder) entry(path, name string, above []fs.FileInfo) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return f.yield(source{origin: path, err: err})
	case info.Mode().IsRegular():
		if !slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(path))) && !startsAsImage(path) {
			return f.yield(source{origin: path, err: errNoImage})
		}
		return f.offer(source{origin: path, name: name, image: path})
	case !info.IsDir(), os.SameFile(info, f.out), slices.ContainsFunc(above, func(seen fs.FileInfo) bool { return os.SameFile(info, seen) }):
		return true
	}
	return f.folder(path, name, append(above, info))
}

// offer yields a sample, with an error if another has its output. The same file, named twice, is converted once.
func (f *finder) offer(s source) bool {
	first, taken := f.taken[keyOf(s.name)]
	switch {
	case !taken:
		f.taken[keyOf(s.name)], s.err = s.origin, cmp.Or(s.err, f.checkKeepsInputs(s))
	case sameFile(first, s.origin):
		return true
	default:
		s.err = fmt.Errorf("%s would have the same output. Name a folder that holds both, or give each its own --out", printable(first))
	}
	return f.yield(s)
}

// checkKeepsInputs refuses a sample whose output would replace an input, as a preview can a PNG.
func (f *finder) checkKeepsInputs(s source) error {
	output := f.outputOf(s)
	inputs := append([]string{s.image, s.label}, f.named[keyOf(filepath.Base(output))]...)
	for _, mask := range s.masks {
		inputs = append(inputs, mask.path)
	}
	for _, input := range inputs {
		if keyOf(filepath.Base(input)) == keyOf(filepath.Base(output)) && sameFile(input, output) {
			return fmt.Errorf("its output would replace %s. Choose another --out", printable(input))
		}
	}
	return nil
}

// keyOf returns the same text for two names of one file.
func keyOf(name string) string {
	if runtime.GOOS == "darwin" { // Its file systems ignore letter case.
		return strings.ToLower(name)
	}
	return name
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
