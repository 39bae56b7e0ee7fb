// Package tensor holds named arrays and writes them in the formats that model servers read.
package tensor

import "unsafe"

// DType is an element type, under NumPy's name.
type DType string

// The element types that refprep produces.
const (
	Float32 DType = "float32"
	Float16 DType = "float16"
	Uint8   DType = "uint8"
	Int32   DType = "int32"
	Int64   DType = "int64"
	Bool    DType = "bool" // A byte of 0 or 1.
)

// dtypes has each type's width in bytes and its name in each format.
var dtypes = map[DType]struct {
	size                  int
	safetensors, npy, oip string
}{
	Float32: {4, "F32", "<f4", "FP32"},
	Float16: {2, "F16", "<f2", "FP16"},
	Uint8:   {1, "U8", "|u1", "UINT8"},
	Int32:   {4, "I32", "<i4", "INT32"},
	Int64:   {8, "I64", "<i8", "INT64"},
	Bool:    {1, "BOOL", "|b1", "BOOL"},
}

// Size returns the bytes in one element.
func (d DType) Size() int { return dtypes[d].size }

// OIP returns the type's name in the Open Inference Protocol.
func (d DType) OIP() string { return dtypes[d].oip }

// Tensor is a named array.
type Tensor struct {
	Name  string
	DType DType
	Shape []int
	// Data is row-major and little-endian. It is nil in a tensor that is only planned.
	Data []byte
	// Deferred, if it is set, stands in for Data.
	Deferred *Deferred
}

// Len returns the number of elements that Shape describes.
func (t Tensor) Len() int {
	n := 1
	for _, side := range t.Shape {
		n *= side
	}
	return n
}

// Bytes returns the size that Data has once it is filled.
func (t Tensor) Bytes() int { return t.Len() * t.DType.Size() }

// Element is a Go type that can view a tensor's data; uint16 stands for float16.
type Element interface {
	float32 | uint16 | uint8 | int32 | int64
}

// View returns data as elements of type T, without a copy.
func View[T Element](data []byte) []T { return elements[T](data) }

// Bytes returns the memory of values, without a copy.
func Bytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

func elements[T Element | uint32](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}
