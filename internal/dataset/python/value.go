// Package python reads Python values that pickle or pyarrow.serialize wrote, as inert data.
//
// Nothing that the input names is looked up or called. Strings are not copied, so values are valid as long
// as their input is. They may share parts or contain themselves: descend only as far as a known layout goes.
package python

import (
	"errors"
	"unicode/utf8"
)

// Value is a Python value. Read it with the functions of this package.
type Value any

// A Value is nil, a bool, an int64, a []byte, or one of these.
type (
	// text is a str in UTF-8.
	text []byte
	// list is a list, a tuple or a set.
	list struct{ items []Value }
	// dict has keys and values in turn.
	dict struct{ items []Value }
	// global is the name of a class or function, without its module, which NumPy's versions disagree on.
	global struct{ name text }
	// object records a call that was not made, and what a pickle then did to its result.
	object struct {
		class global
		args  []Value
		state Value
		dict  // An OrderedDict's items.
	}
	// opaque stands for a value that no dataset needs, such as a float.
	opaque struct{}
)

var (
	errCutShort = errors.New("it is cut short")
	errTooMany  = errors.New("it holds too many values")
)

// Decode reads a pickle or the output of pyarrow.serialize. It refuses one that takes more than
// maxSteps steps to build; a step takes constant time and memory.
func Decode(data []byte, maxSteps int) (Value, error) {
	if len(data) > 0 && data[0] == opProto {
		return Unpickle(data, maxSteps)
	}
	return deserializeArrow(data, maxSteps)
}

// call returns the object that a class or function of this name made, or nil if v is something else.
func call(v Value, name string) *object {
	if o, ok := v.(*object); ok && string(o.class.name) == name {
		return o
	}
	return nil
}

// List returns the items of a list or tuple.
func List(v Value) ([]Value, bool) {
	l, ok := v.(*list)
	if !ok {
		return nil, false
	}
	return l.items, true
}

// Field returns the value of a key in a dict. It returns nil for a missing key, or if v is no dict.
func Field(v Value, key string) Value {
	var items []Value
	switch v := v.(type) {
	case *dict:
		items = v.items
	case *object:
		items = v.items
	}
	for i := len(items) - 2; i >= 0; i -= 2 {
		if string(stringBytes(items[i])) == key {
			return items[i+1]
		}
	}
	return nil
}

// Int returns the value of an int or a NumPy integer.
func Int(v Value) (int64, bool) {
	if scalar := call(v, "scalar"); scalar != nil && len(scalar.args) == 2 {
		data, _ := Bytes(scalar.args[1])
		values, err := Array{Descr: descrOf(scalar.args[0]), Shape: []int{1}, Data: data}.Int64s()
		if err != nil {
			return 0, false
		}
		return values[0], true
	}
	n, ok := v.(int64)
	return n, ok
}

// stringBytes returns the bytes of a str, which Python 2 does not tell from bytes. It returns nil for other types.
func stringBytes(v Value) []byte {
	switch v := v.(type) {
	case text:
		return v
	case []byte:
		return v
	}
	return nil
}

// Text returns a copy of a str, unless it is not valid UTF-8.
func Text(v Value) (string, bool) {
	encoded := stringBytes(v)
	if encoded == nil || !utf8.Valid(encoded) {
		return "", false
	}
	return string(encoded), true
}

// Bytes returns the contents of a bytes or bytearray value.
func Bytes(v Value) ([]byte, bool) {
	if array := call(v, "bytearray"); array != nil && len(array.args) == 1 {
		v = array.args[0]
	}
	// Protocol 2 has no bytes. It writes bytes() or _codecs.encode(str, "latin1").
	if empty := call(v, "bytes"); empty != nil && len(empty.args) == 0 {
		return nil, true
	}
	if encode := call(v, "encode"); encode != nil && len(encode.args) == 2 {
		encoded, ok := encode.args[0].(text)
		if !ok || string(stringBytes(encode.args[1])) != "latin1" {
			return nil, false
		}
		return latin1(encoded)
	}
	data, ok := v.([]byte)
	return data, ok
}
