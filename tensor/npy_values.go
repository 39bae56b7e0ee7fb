package tensor

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// npyNumbers has, for each numeric type, its width and how an element's bits become a float32.
var npyNumbers = map[string]struct {
	size  int
	value func(uint64) float32
}{
	"b1": {1, func(v uint64) float32 { return float32(min(v, 1)) }},
	"u1": {1, unsignedValue},
	"u2": {2, unsignedValue},
	"u4": {4, unsignedValue},
	"u8": {8, unsignedValue},
	"i1": {1, func(v uint64) float32 { return float32(int8(v)) }},
	"i2": {2, func(v uint64) float32 { return float32(int16(v)) }},
	"i4": {4, func(v uint64) float32 { return float32(int32(v)) }},
	"i8": {8, func(v uint64) float32 { return float32(int64(v)) }},
	"f2": {2, func(v uint64) float32 { return halfValue(uint16(v)) }},
	"f4": {4, func(v uint64) float32 { return math.Float32frombits(uint32(v)) }},
	"f8": {8, func(v uint64) float32 { return float32(math.Float64frombits(v)) }},
}

func unsignedValue(v uint64) float32 { return float32(v) }

// npyRefused names the other types by their first character.
var npyRefused = map[string]string{
	"O": "Python objects", "[": "structured records", "(": "structured records", "V": "raw records",
	"c": "complex numbers", "U": "text", "S": "text", "M": "dates", "m": "durations", "f": "extended-precision floats",
}

// Float32s returns the array in row-major order, as NumPy's astype(float32) converts it: NaN and infinity included.
// It reads floats, integers and booleans, and refuses every other type. It never unpickles.
// The values of a little-endian float32 array may share the payload's memory.
func (h NPYHeader) Float32s(payload []byte) ([]float32, error) {
	code := strings.TrimLeft(h.Descr, "<>|=")
	number, ok := npyNumbers[code]
	if !ok {
		kind := cmp.Or(npyRefused[code[:min(len(code), 1)]], "an unknown type")
		return nil, fmt.Errorf("the array holds %s (dtype %.60q); send plain numbers, such as array.astype('float32')", kind, h.Descr)
	}
	size, ok := byteCount(h.Shape, number.size)
	if !ok {
		return nil, fmt.Errorf("no array can have the shape %v; save it again with numpy.save", h.Shape)
	}
	if size != len(payload) {
		return nil, fmt.Errorf("an array of shape %v and dtype %s takes %d bytes, but the file has %d; send one whole array",
			h.Shape, code, size, len(payload))
	}

	var values []float32
	bigEndian := strings.HasPrefix(h.Descr, ">")
	if code == "f4" && !bigEndian {
		values = View[float32](payload)
	} else {
		values = make([]float32, size/number.size)
		for i := range values {
			element := littleEndian(payload[i*number.size:], number.size)
			if bigEndian {
				element = bits.ReverseBytes64(element) >> (64 - 8*number.size)
			}
			values[i] = number.value(element)
		}
	}
	if h.Fortran {
		return toRowMajor(values, h.Shape), nil
	}
	return values, nil
}

// byteCount returns an array's size. Like NumPy, it refuses sides that overflow even if another side is 0.
func byteCount(shape []int, elementSize int) (int, bool) {
	size := elementSize
	for _, side := range shape {
		if side < 0 || side > math.MaxInt/size {
			return 0, false
		}
		size *= max(side, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, true
	}
	return size, true
}

func littleEndian(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	default:
		return binary.LittleEndian.Uint64(data)
	}
}

func toRowMajor(columnMajor []float32, shape []int) []float32 {
	// Sides of 1 move nothing, and would cost a step for each element.
	shape = slices.DeleteFunc(slices.Clone(shape), func(side int) bool { return side == 1 })
	if len(shape) < 2 || len(columnMajor) == 0 {
		return columnMajor
	}
	rowMajor := make([]float32, len(columnMajor))
	gather(rowMajor, columnMajor, shape, 1)
	return rowMajor
}

// gather fills dst from a column-major array whose first index moves by stride.
func gather(dst, src []float32, shape []int, stride int) {
	if len(shape) == 1 {
		for i := range dst {
			dst[i] = src[i*stride]
		}
		return
	}
	n := len(dst) / shape[0]
	for i := range shape[0] {
		gather(dst[i*n:(i+1)*n], src[i*stride:], shape[1:], stride*shape[0])
	}
}
