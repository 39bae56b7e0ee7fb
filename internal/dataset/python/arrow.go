package python

import (
	"errors"
	"fmt"
	"runtime"
)

// arrowStreamStart follows the counts of the tensors and buffers that come after the stream.
const arrowStreamStart = 16

// deserializeArrow reads the output of pyarrow.serialize: an Arrow stream of one row,
// in which every Python value is a dense union of the types that occur at its place.
func deserializeArrow(data []byte, maxSteps int) (v Value, err error) {
	if len(data) < arrowStreamStart+4 || le.Uint32(data[arrowStreamStart:]) != continuationMarker {
		return nil, errors.New("it is neither a pickle of protocol 2 to 5 nor from pyarrow.serialize 0.15 or later")
	}
	// FlatBuffers checks no offset but by Go's bounds checks, and the columns are read in the same way.
	// Memory is taken only for counts that were checked.
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(runtime.Error); !ok {
				panic(r)
			}
			err = errors.New("an offset or length in it is out of range")
		}
		if err != nil {
			v, err = nil, fmt.Errorf("unreadable pyarrow value: %w", err)
		}
	}()
	root, err := firstColumn(data[arrowStreamStart:])
	if err != nil {
		return nil, err
	}
	return root.value(0, &maxSteps)
}

// value returns a row as a Python value. It goes by the column's Arrow type, since the tags
// that pyarrow names columns with differ between its versions.
func (c *column) value(row int, stepsLeft *int) (Value, error) {
	// Rows may share their items, so a small batch can describe an enormous value.
	if *stepsLeft--; *stepsLeft < 0 {
		return nil, errTooMany
	}
	if c.kind == nullType || len(c.validity) > 0 && !bit(c.validity, row) {
		return nil, nil
	}
	switch c.kind {
	case boolType:
		return bit(c.buffers[0], row), nil
	case intType:
		if c.bits == 64 { // A narrower one is the number of a tensor.
			return int64(le.Uint64(c.buffers[0][8*row:])), nil
		}
	case binaryType:
		return c.stringAt(row), nil
	case utf8Type:
		return text(c.stringAt(row)), nil
	case listType:
		return c.container(row, stepsLeft)
	case unionType:
		for i, child := range c.children {
			if offsetAt(c.codes, i) == int(c.buffers[0][row]) {
				return child.value(offsetAt(c.buffers[1], row), stepsLeft)
			}
		}
		return nil, errors.New("a value has a type that the schema lacks")
	}
	return opaque{}, nil
}

// container returns a row of a list column. A dict is a list of structs, each a key and a value.
func (c *column) container(row int, stepsLeft *int) (Value, error) {
	parts, isDict := c.children[:1], c.children[0].kind == structType
	if isDict {
		parts = []*column{parts[0].children[0], parts[0].children[1]}
	}
	start, end := offsetAt(c.buffers[0], row), offsetAt(c.buffers[0], row+1)
	if end < start {
		return nil, errors.New("a list ends before it starts")
	}
	var items []Value
	for i := start; i < end; i++ {
		for _, part := range parts {
			item, err := part.value(i, stepsLeft)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	if isDict {
		return &dict{items}, nil
	}
	return &list{items}, nil
}

func (c *column) stringAt(row int) []byte {
	start, end := offsetAt(c.buffers[0], row), offsetAt(c.buffers[0], row+1)
	return c.buffers[1][start:end:end]
}

func offsetAt(offsets []byte, i int) int { return int(le.Uint32(offsets[4*i:])) }

func bit(bitmap []byte, i int) bool { return bitmap[i/8]>>(i%8)&1 != 0 }
