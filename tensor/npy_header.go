package tensor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	npyMagic = "\x93NUMPY"
	// maxNPYDimensions is NumPy's own limit.
	maxNPYDimensions = 64
)

// NPYHeader describes the array in a .npy file.
type NPYHeader struct {
	// Descr is NumPy's name for the element type, such as "<f4". For a structured type it is the text of its list.
	Descr string
	// Fortran is true if the first index varies fastest.
	Fortran bool
	Shape   []int
}

// npyHeaderFor returns what precedes t's data in a .npy file.
func npyHeaderFor(t Tensor) []byte {
	shape := sides(t.Shape)
	if len(t.Shape) == 1 {
		shape += ","
	}
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", dtypes[t.DType].npy, shape)
	start := []byte(npyMagic + "\x01\x00")
	dict += strings.Repeat(" ", -(len(start)+2+len(dict)+1)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(dict))), dict...)
}

// ParseNPY splits a .npy file of version 1, 2 or 3 into its header and the payload, which it neither copies nor reads.
func ParseNPY(file []byte) (NPYHeader, []byte, error) {
	rest, ok := bytes.CutPrefix(file, []byte(npyMagic))
	switch {
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return NPYHeader{}, nil, errors.New("this is a zip archive such as .npz, not a .npy file; save one array with numpy.save")
	case !ok:
		return NPYHeader{}, nil, errors.New("this is not a .npy file; save the array with numpy.save")
	case len(rest) < 6:
		return NPYHeader{}, nil, errNPYCut
	case rest[0] < 1 || rest[0] > 3 || rest[1] != 0:
		return NPYHeader{}, nil, fmt.Errorf("the .npy file has version %d.%d; use 1.0, 2.0 or 3.0", rest[0], rest[1])
	}
	var length uint64
	if rest[0] == 1 {
		length, rest = uint64(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	} else {
		length, rest = uint64(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	}
	if length > uint64(len(rest)) {
		return NPYHeader{}, nil, errNPYCut
	}
	header, err := parseNPYDict(rest[:length])
	if err != nil {
		return NPYHeader{}, nil, fmt.Errorf("the .npy header is damaged: %w; save the array again with numpy.save", err)
	}
	return header, rest[length:], nil
}

var errNPYCut = errors.New("the .npy file ends inside its header; send the whole file")

func parseNPYDict(dict []byte) (NPYHeader, error) {
	items, ok := pythonItems(dict, '{', '}', 3)
	if !ok {
		return NPYHeader{}, errors.New("it is not a dictionary of descr, fortran_order and shape")
	}
	values := map[string][]byte{}
	for _, item := range items {
		key, value, _ := bytes.Cut(item, []byte(":"))
		name, _ := pythonString(bytes.TrimSpace(key))
		values[name] = bytes.TrimSpace(value)
	}

	var header NPYHeader
	descr := values["descr"]
	if header.Descr, ok = pythonString(descr); !ok {
		if !bytes.HasPrefix(descr, []byte("[")) && !bytes.HasPrefix(descr, []byte("(")) {
			return NPYHeader{}, errors.New("descr is not a type")
		}
		header.Descr = string(descr)
	}
	order := string(values["fortran_order"])
	if header.Fortran = order == "True"; !header.Fortran && order != "False" {
		return NPYHeader{}, errors.New("fortran_order is neither True nor False")
	}
	shape, ok := pythonItems(values["shape"], '(', ')', maxNPYDimensions)
	if !ok {
		return NPYHeader{}, fmt.Errorf("shape is not a tuple of at most %d sizes", maxNPYDimensions)
	}
	header.Shape = make([]int, len(shape))
	for i, text := range shape {
		side, err := strconv.Atoi(strings.TrimSuffix(string(text), "L")) // Python 2 wrote 3L.
		if err != nil || side < 0 {
			return NPYHeader{}, fmt.Errorf("%.40q in shape is not a size", text)
		}
		header.Shape[i] = side
	}
	return header, nil
}

// pythonItems returns the text of each item in a bracketed Python literal, if it has at most limit.
func pythonItems(literal []byte, opening, closing byte, limit int) (items [][]byte, ok bool) {
	literal = bytes.TrimSpace(literal)
	if len(literal) < 2 || literal[0] != opening || literal[len(literal)-1] != closing {
		return nil, false
	}
	body := literal[1 : len(literal)-1]
	var openQuote byte
	start, depth := 0, 0
	for i := 0; i < len(body) && depth >= 0 && len(items) <= limit; i++ {
		switch c := body[i]; {
		case openQuote != 0 && c == '\\':
			i++
		case openQuote != 0:
			if c == openQuote {
				openQuote = 0
			}
		case c == '\'' || c == '"':
			openQuote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, bytes.TrimSpace(body[start:i])), i+1
		}
	}
	if last := bytes.TrimSpace(body[start:]); len(last) > 0 {
		items = append(items, last)
	}
	return items, openQuote == 0 && depth == 0 && len(items) <= limit
}

// pythonString returns what is between a literal's quotes. No key or plain type needs an escape.
func pythonString(literal []byte) (string, bool) {
	if len(literal) < 2 || (literal[0] != '\'' && literal[0] != '"') || literal[len(literal)-1] != literal[0] {
		return "", false
	}
	return string(literal[1 : len(literal)-1]), true
}
