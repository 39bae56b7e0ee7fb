package python

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
)

// maxDimensions is NumPy's own limit.
const maxDimensions = 64

// Array is a pickled NumPy array of numbers. Data may disagree with Shape.
type Array struct {
	// Descr is the element type as a .npy header spells it, such as "<f8".
	Descr   string
	Fortran bool
	Shape   []int
	Data    []byte
}

// The places of things in the states that ndarray and dtype pickle.
const (
	arrayShape, arrayDType, arrayFortran, arrayData = 1, 2, 3, 4
	dtypeOrder, dtypeNames                          = 1, 3
)

// stateOf returns the state of an object that the named function made, or nil unless it has an item at last.
func stateOf(v Value, function string, last int) []Value {
	if o := call(v, function); o != nil {
		if state, _ := List(o.state); len(state) > last {
			return state
		}
	}
	return nil
}

// descrOf spells a pickled dtype. It returns "" for other values.
func descrOf(dtype Value) string {
	state := stateOf(dtype, "dtype", dtypeOrder)
	if state == nil || len(call(dtype, "dtype").args) == 0 {
		return ""
	}
	return fmt.Sprintf("%.1s%.16s", stringBytes(state[dtypeOrder]), stringBytes(call(dtype, "dtype").args[0]))
}

// AsArray reads an ndarray of numbers.
func AsArray(v Value) (Array, error) {
	errNotArray := errors.New("it is not a NumPy array of numbers")
	state := stateOf(v, "_reconstruct", arrayData)
	if state == nil {
		return Array{}, errNotArray
	}
	sides, hasShape := List(state[arrayShape])
	fortran, hasOrder := state[arrayFortran].(bool)
	data, hasData := Bytes(state[arrayData])
	if !hasShape || !hasOrder || !hasData || len(sides) > maxDimensions {
		return Array{}, errNotArray
	}
	shape := make([]int, len(sides))
	for i, v := range sides {
		side, ok := v.(int64)
		if !ok || side < 0 || side > math.MaxInt32 {
			return Array{}, errNotArray
		}
		shape[i] = int(side)
	}
	return Array{descrOf(state[arrayDType]), fortran, shape, data}, nil
}

var integerDescr = regexp.MustCompile(`^[<>|][iu][1248]$`)

// Int64s returns the values of a vector of integers.
func (a Array) Int64s() ([]int64, error) {
	if !integerDescr.MatchString(a.Descr) || len(a.Shape) != 1 {
		return nil, fmt.Errorf("it has type %q and shape %v, and is not a vector of integers", a.Descr, a.Shape)
	}
	bigEndian, signed, size := a.Descr[0] == '>', a.Descr[1] == 'i', int(a.Descr[2]-'0')
	if len(a.Data) != a.Shape[0]*size {
		return nil, fmt.Errorf("it has %d bytes for %d values of type %q", len(a.Data), a.Shape[0], a.Descr)
	}
	values := make([]int64, a.Shape[0])
	for i := range values {
		element := littleEndian(a.Data[i*size:][:size])
		if bigEndian {
			element = bits.ReverseBytes64(element) >> (64 - 8*size)
		}
		values[i] = int64(element)
		if signed {
			values[i] = signExtend(values[i], size)
		} else if values[i] < 0 {
			return nil, errors.New("it has a value that int64 cannot hold")
		}
	}
	return values, nil
}

// signExtend reads the low size bytes of n as a signed number.
func signExtend(n int64, size int) int64 {
	unused := 64 - 8*size
	return n << unused >> unused
}

// Row returns the only row of a structured array, as a dict for Field.
func Row(v Value) (Value, error) {
	if state := stateOf(v, "_reconstruct", arrayData); state != nil {
		dtype := stateOf(state[arrayDType], "dtype", dtypeNames)
		rows, _ := List(state[arrayData])
		if dtype != nil && len(rows) == 1 {
			names, _ := List(dtype[dtypeNames])
			values, ok := List(rows[0])
			if ok && len(values) == len(names) {
				row := &dict{}
				for i, name := range names {
					row.items = append(row.items, name, values[i])
				}
				return row, nil
			}
		}
	}
	return nil, errors.New("it is not a NumPy record array of one row")
}
