package tensor_test

import (
	"context"
	"log"
	"os"

	"github.com/refprep/refprep/tensor"
)

func Example() {
	ids := tensor.Tensor{Name: "input_ids", DType: tensor.Int64, Shape: []int{1, 3}}
	ids.Data = make([]byte, ids.Bytes())
	copy(tensor.View[int64](ids.Data), []int64{101, 3899, 102})

	request, _, err := tensor.EncodeOIP(context.Background(), nil, "inputs", []tensor.Tensor{ids}, []bool{false})
	if err != nil {
		log.Fatal(err)
	}
	defer request.Release()
	_, _ = request.WriteTo(os.Stdout)
	// Output:
	// {"inputs":[{"name":"input_ids","shape":[1,3],"datatype":"INT64","data":[101,3899,102]}]}
}

func ExampleEncodeSummary() {
	letters := tensor.Tensor{Name: "letters", DType: tensor.Uint8, Shape: []int{1, 3}, Data: []byte("abc")}
	summary, err := tensor.EncodeSummary(context.Background(), []tensor.Tensor{letters}, []byte(`{"texts":[{"tokens":["[",", ]"]}],"boxes":[[0,1],[]]}`), []byte(`{"flip":false}`))
	if err != nil {
		log.Fatal(err)
	}
	defer summary.Release()
	_, _ = summary.WriteTo(os.Stdout)
	// Output:
	// {
	//   "tensors": {
	//     "letters": {
	//       "dtype": "uint8",
	//       "shape": [1, 3],
	//       "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
	//       "data": [97, 98, 99]
	//     }
	//   },
	//   "meta": {
	//     "texts": [
	//       {
	//         "tokens": ["[", ", ]"]
	//       }
	//     ],
	//     "boxes": [
	//       [0, 1],
	//       []
	//     ]
	//   },
	//   "options": {
	//     "flip": false
	//   }
	// }
}
