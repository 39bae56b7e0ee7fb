package tensor

import (
	"encoding/binary"
	"math"
	"strconv"
	"unsafe"

	"github.com/x448/float16"
)

const maxFloatText = len("-1.23456789e-10,")

// MaxTextBytes returns the most bytes that an element takes in JSON data, with its comma.
func MaxTextBytes(dtype DType) int {
	switch dtype {
	case Uint8:
		return len("255,")
	case Bool:
		return len("false,")
	case Int32:
		return len("-2147483648,")
	case Int64:
		return len("-9223372036854775808,")
	default:
		return maxFloatText
	}
}

// TextBytes returns the bytes that value, as an element of type dtype, takes in JSON data, with its comma.
func TextBytes(dtype DType, value float64) int {
	var buffer [32]byte
	switch dtype {
	case Float32:
		return len(appendFloat(buffer[:0], float32(value))) + 1
	case Float16:
		return len(appendFloat(buffer[:0], float16.Fromfloat32(float32(value)).Float32())) + 1
	default:
		return len(strconv.AppendInt(buffer[:0], int64(value), 10)) + 1
	}
}

// appendFloat appends the shortest text that reads back as v, whether it is parsed as float32 or as float64.
func appendFloat(dst []byte, v float32) []byte {
	digits := -1
	switch math.Float32bits(v) {
	case 1 << 31:
		return append(dst, "-0.0"...) // Python reads -0 as the integer 0.
	case 0x15ae43fd, 0x95ae43fd:
		// Of all float32 values, only ±7.038531e-26 becomes its neighbour when rounded through float64.
		digits = 9
	}
	return strconv.AppendFloat(dst, float64(v), 'g', digits, 32)
}

// A formatter appends each element of data and a comma. dst has room for MaxTextBytes for each.
type formatter func(dst, data []byte) ([]byte, error)

func formatterFor(dtype DType, cache *floatCache) formatter {
	switch dtype {
	case Uint8:
		return appendIntegers[uint8]
	case Bool:
		return appendBooleans
	case Int32:
		return appendIntegers[int32]
	case Int64:
		return appendIntegers[int64]
	case Float16:
		return floatFormatter(cache, halfValue)
	default:
		return floatFormatter(cache, math.Float32frombits)
	}
}

func halfValue(bits uint16) float32 { return float16.Frombits(bits).Float32() }

// byteTexts has the text of 0 to 255, each with its comma.
var byteTexts = func() (texts [256]struct{ text, length uint32 }) {
	for i := range texts {
		var text [4]byte
		texts[i].length = uint32(copy(text[:], strconv.Itoa(i)+","))
		texts[i].text = binary.NativeEndian.Uint32(text[:])
	}
	return texts
}()

func appendIntegers[T uint8 | int32 | int64](dst, data []byte) ([]byte, error) {
	for values := elements[T](data); ; values = values[1:] {
		if dst, values = appendByteValues(dst, values); len(values) == 0 {
			return dst, nil
		}
		dst = append(strconv.AppendInt(dst, int64(values[0]), 10), ',')
	}
}

// appendByteValues appends values up to the first that is outside 0 to 255, and returns the rest.
// Like appendCached, it makes no call and checks its bounds once, which keeps the loop in registers.
func appendByteValues[T uint8 | int32 | int64](dst []byte, values []T) ([]byte, []T) {
	_ = dst[:len(dst)+4*len(values)]
	start, n := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)
	for i, v := range values {
		if uint64(v) > 255 {
			return dst[:n], values[i:]
		}
		known := &byteTexts[uint8(v)]
		*(*uint32)(unsafe.Add(start, n)) = known.text
		n += int(known.length)
	}
	return dst[:n], nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func appendBooleans(dst, data []byte) ([]byte, error) {
	for _, value := range data {
		dst = append(strconv.AppendBool(dst, value != 0), ',')
	}
	return dst, nil
}
