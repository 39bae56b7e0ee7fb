package convert

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/form"
)

const standardInput = "-"

func isList(path string) bool {
	return path == standardInput || slices.Contains([]string{".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(path)))
}

// list yields the sample on each line of a JSON Lines file.
func (f *finder) list(path string) bool {
	var file io.Reader = os.Stdin
	if path != standardInput {
		opened, err := os.Open(path)
		if err != nil {
			return f.yield(source{origin: path, err: err})
		}
		defer opened.Close()
		file = opened
	}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, int(f.MaxInput))
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 && !f.line(path, number, lines.Bytes()) {
			return false
		}
	}
	err := lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("the line is over the limit of %s (--max-body), and the rest of the list is not read", fault.Size(f.MaxInput))
	}
	return err == nil || f.yield(source{origin: fmt.Sprintf("%s:%d", path, number), err: err})
}

func (f *finder) line(list string, number int, text []byte) bool {
	s := source{origin: fmt.Sprintf("%s:%d", list, number)}
	// A line at fault still takes its name, so that mending it gives no other line's output a new meaning.
	if s.err = f.parseLine(&s, text); s.image == "" {
		return f.yield(s)
	}
	if s.name == "" {
		if s.name = filepath.Clean(s.image); !filepath.IsLocal(s.name) {
			s.name = filepath.Base(s.name)
		}
		if _, taken := f.taken[keyOf(s.name)]; taken { // A dataset often has several samples of one photo.
			s.name += fmt.Sprintf(".line-%d", number)
		}
	}
	s.origin += " (" + s.image + ")"
	s.resolvePaths(filepath.Dir(list))
	return f.offer(s)
}

var lineKeys = []string{"image", "expression", "mask", "label", "boxes", "name"}

func (f *finder) parseLine(s *source, text []byte) error {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(text, &members); err != nil {
		return notASample(err)
	}
	maps.DeleteFunc(members, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	read := func(key, expected string, into any) error {
		if value, given := members[key]; given && json.Unmarshal(value, into) != nil {
			return fmt.Errorf("%s: give %s", key, expected)
		}
		return nil
	}
	if members["expression"].Kind() == '"' {
		members["expression"] = slices.Concat([]byte("["), members["expression"], []byte("]"))
	}
	err := cmp.Or(
		read("image", "a path", &s.image), read("label", "a path", &s.label), read("name", "a path", &s.name),
		read("expression", "a text, or a list of texts", &s.expressions),
	)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(lineKeys, key) {
			return errors.New(fault.NoSuch("key", key, lineKeys))
		}
	}
	switch {
	case err != nil:
		return err
	case s.image == "":
		return errors.New("image: give the path of the sample's image")
	case s.name != "" && (!filepath.IsLocal(s.name) || filepath.Clean(s.name) == "."):
		return fmt.Errorf("name: %s does not lie inside the output folder", fault.Quote(s.name))
	case s.name != "":
		s.name = filepath.Clean(s.name)
	}
	if boxes, given := members["boxes"]; given {
		if s.boxes, err = form.ParseBoxes(boxes, &f.Limits); err != nil {
			return fault.In("boxes", err)
		}
	}
	s.masks, err = parseMasks(members["mask"])
	return err
}

func notASample(err error) error {
	const advice = `Write one sample on each line, as in {"image": "a.jpg", "expression": "the dog"}`
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("this is not JSON from byte %d on: %w. %s", syntax.ByteOffset+1, syntax.Err, advice)
	}
	return errors.New("this is not a JSON object. " + advice)
}

// parseMasks reads a path or a segmentation, or a list of those.
func parseMasks(value jsontext.Value) (masks []maskSource, _ error) {
	if value == nil {
		return nil, nil
	}
	members, err := form.SplitMasks(value)
	if err != nil {
		return nil, fault.In("mask", err)
	}
	for _, member := range members {
		var mask maskSource
		if kind := jsontext.Value(member).Kind(); kind == '[' || kind == '{' {
			mask.segmentation = member
		} else if json.Unmarshal(member, &mask.path) != nil || mask.path == "" {
			return nil, errors.New("mask: give a path or a COCO segmentation, or a list of those")
		}
		masks = append(masks, mask)
	}
	return masks, nil
}

// resolvePaths makes relative paths start at a folder.
func (s *source) resolvePaths(folder string) {
	paths := []*string{&s.image, &s.label}
	for i := range s.masks {
		paths = append(paths, &s.masks[i].path)
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
}
