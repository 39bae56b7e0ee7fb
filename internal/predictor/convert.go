package predictor

import (
	"math"

	"github.com/x448/float16"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/tensor"
)

// largestWhole has the types that can be sent, each with the largest of the whole numbers from 0 up that it holds exactly.
var largestWhole = map[tensor.DType]int64{
	tensor.Float32: 1 << 24, tensor.Float16: 1 << 11, tensor.Int64: math.MaxInt64, tensor.Int32: math.MaxInt32, tensor.Uint8: math.MaxUint8, tensor.Bool: 1,
}

// dtypeOf returns "" for a type that cannot be sent.
func dtypeOf(input oip.TensorMetadata) tensor.DType {
	for dtype := range largestWhole {
		if dtype.OIP() == input.Datatype {
			return dtype
		}
	}
	return ""
}

func isFloat(dtype tensor.DType) bool { return dtype == tensor.Float32 || dtype == tensor.Float16 }

// convert returns a tensor with the same values in another type. It refuses a whole number that the type cannot hold.
func convert(t tensor.Tensor, to tensor.DType) (tensor.Tensor, error) {
	if t.DType == to {
		return t, nil
	}
	if t.Deferred != nil {
		t.Data = make([]byte, t.Bytes())
		t.Deferred.Fill(t.Data, 0)
	}
	converted := tensor.Tensor{Name: t.Name, DType: to, Shape: t.Shape, Data: make([]byte, t.Len()*to.Size())}
	var largest float64
	switch t.DType {
	case tensor.Uint8:
		largest = fill(converted, tensor.View[uint8](t.Data))
	case tensor.Int32:
		largest = fill(converted, tensor.View[int32](t.Data))
	case tensor.Int64:
		largest = fill(converted, tensor.View[int64](t.Data))
	case tensor.Float32:
		fill(converted, tensor.View[float32](t.Data))
	default:
		for i, half := range tensor.View[uint16](t.Data) {
			tensor.View[float32](converted.Data)[i] = float16.Frombits(half).Float32()
		}
	}
	if largest > float64(largestWhole[to]) {
		return converted, failed("the model takes the input %s as %s, which cannot hold its value %.0f", fault.Quote(t.Name), to.OIP(), largest)
	}
	return converted, nil
}

type number interface {
	uint8 | int32 | int64 | float32
}

// fill writes the values into a tensor of any type, and returns the largest.
func fill[T number](t tensor.Tensor, values []T) float64 {
	switch t.DType {
	case tensor.Float32:
		cast(tensor.View[float32](t.Data), values)
	case tensor.Int64:
		cast(tensor.View[int64](t.Data), values)
	case tensor.Int32:
		cast(tensor.View[int32](t.Data), values)
	case tensor.Float16:
		for i, value := range values {
			tensor.View[uint16](t.Data)[i] = float16.Fromfloat32(float32(value)).Bits()
		}
	default:
		cast(t.Data, values)
	}
	var largest T
	for _, value := range values {
		largest = max(largest, value)
	}
	return float64(largest)
}

func cast[To, From number](dst []To, src []From) {
	for i, value := range src {
		dst[i] = To(value)
	}
}
