package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
)

// The values are from Pillow's resize with torchvision's normalisation, and from Hugging Face tokenizers.
func Example() {
	stripes := image.NewGray(image.Rect(0, 0, 1000, 1))
	stripes.Pix = bytes.Repeat([]byte{0, 255}, 500)
	var photo bytes.Buffer
	if err := png.Encode(&photo, stripes); err != nil {
		fmt.Println(err)
	}
	if err := printTensors(context.Background(), photo.Bytes(), "the Snowboarder"); err != nil {
		fmt.Println(err)
	}
	printTokens("the Snowboarder")
	// Output:
	// pixel_values [1 3 448 448] [-0.25130582 0.108314134 0.12543888]
	// input_ids [1 20] [101 1996 4586 6277 2121 102 0 0]
	// attention_mask [1 20] [1 1 1 1 1 1 0 0]
	// 101 [CLS]
	// 1996 the
	// 4586 snow
	// 6277 ##board
	// 2121 ##er
	// 102 [SEP]
}
