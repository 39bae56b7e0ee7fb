package postprocess_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/refprep/refprep/postprocess"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

func ExampleRestore() {
	options, err := preprocess.BuiltInProfiles().Resolve(preprocess.Setting{Name: "profile", Value: "cgformer"})
	if err != nil {
		log.Fatal(err)
	}
	// A model's answer: the object is on the right.
	logits := tensor.Tensor{Name: "logits", DType: tensor.Float32, Shape: []int{1, 1, 2, 2}, Data: make([]byte, 16)}
	copy(tensor.View[float32](logits.Data), []float32{-8, 8, -8, 8})

	results, err := postprocess.Restore(context.Background(), postprocess.Request{
		Outputs: []tensor.Tensor{logits},
		Sizes:   []postprocess.Size{{Width: 6, Height: 2}},
		Options: options,
	}, preprocess.DefaultLimits())
	if err != nil {
		log.Fatal(err)
	}
	text, _ := json.Marshal(results[0])
	fmt.Println(string(text))

	pixels := make([]uint8, 6*2)
	results[0].Objects[0].Mask.Draw(pixels)
	fmt.Printf("%d\n", pixels[:6])
	// Output:
	// {"size":[2,6],"objects":[{"box":[3,0,6,2],"area":6,"mask":{"size":[2,6],"counts":"66"}}]}
	// [0 0 0 1 1 1]
}
