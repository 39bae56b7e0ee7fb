package preprocess_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log"

	"github.com/refprep/refprep/preprocess"
)

// photo stands for the contents of an uploaded file.
func photo(width, height int) *preprocess.File {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		log.Fatal(err)
	}
	return &preprocess.File{Data: file.Bytes()}
}

func ExampleProcess() {
	sample := preprocess.Sample{Image: photo(64, 48), Expressions: []string{"the dog on the left"}}
	result, err := preprocess.Process(context.Background(), sample, preprocess.Setting{Name: "profile", Value: "caris"})
	if err != nil {
		log.Fatal(err)
	}
	defer result.Release()
	for _, t := range result.Tensors {
		fmt.Println(t.Name, t.DType, t.Shape)
	}
	// Output:
	// pixel_values float32 [1 3 448 448]
	// input_ids int64 [1 20]
	// attention_mask int64 [1 20]
}

func ExamplePlanImages() {
	options, err := preprocess.BuiltInProfiles().Resolve(preprocess.Setting{Name: "profile", Value: "mmdet"})
	if err != nil {
		log.Fatal(err)
	}
	request := preprocess.Request{Samples: []preprocess.Sample{{Image: photo(64, 48)}, {Image: photo(50, 50)}}, Options: options, Batch: true}
	plan, err := preprocess.PlanImages(context.Background(), request, preprocess.DefaultLimits())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("before decoding:", plan.Tensors()[0].Shape)

	result, err := plan.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer result.Release()
	fmt.Println("the second image:", result.Meta.Images[1].ResizedShape)
	// Output:
	// before decoding: [2 3 800 1088]
	// the second image: [800 800 3]
}

func ExampleError() {
	_, err := preprocess.Process(context.Background(), preprocess.Sample{Image: &preprocess.File{Data: []byte("%PDF-1.7")}})
	if refusal, ok := errors.AsType[*preprocess.Error](err); ok && refusal.Code == preprocess.UnsupportedFormat {
		fmt.Println("ask the user for another", refusal.Field)
	}
	// Output: ask the user for another image
}
