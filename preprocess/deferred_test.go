package preprocess

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/refprep/refprep/tensor"
)

func TestDeferredTensorsHaveTheSameBytes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	sample := func(width, height int, expressions ...string) Sample {
		photo, classes := image.NewRGBA(image.Rect(0, 0, width, height)), make([]byte, width*height)
		_, _ = random.Read(photo.Pix)
		_, _ = random.Read(classes)
		label := greyFile(t, width, height, classes...)
		return Sample{Image: pngFile(t, photo), Expressions: expressions, Label: label, Masks: []File{*label}}
	}
	samples := []Sample{sample(50, 31, "left", "right"), sample(23, 60, "the tall one")}
	for _, query := range []string{
		"size=300",
		"size=500x300&keep_ratio=true&pad_multiple=32&resize_mask=true&repeat_images=true",
		"size=333&keep_ratio=true&layout=hwc&channels=bgr&mask_dtype=float32",
		"size=none&dtype=float16&mask_dtype=uint8",
		"size=100&crop=150x40&flip=true&pad_size=160&layout=hwc&dtype=float16&resize_mask=true",
		"size=77&dtype=uint8",
	} {
		options := resolve(t, query+"&mask_threshold=128&outputs=pixel_values,pixel_values:again,pixel_mask,masks,label,input_ids")
		var files [2]bytes.Buffer
		for i := range files {
			plan, err := PlanImages(t.Context(), Request{Samples: samples, Options: options, Batch: true}, DefaultLimits())
			if err != nil {
				t.Fatal(err)
			}
			if i == 1 {
				plan.Defer()
			}
			result, err := plan.Run(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			if pixels := result.Tensors[0]; (pixels.Deferred != nil) != (i == 1 && pixels.DType != tensor.Uint8) {
				t.Errorf("%s: run %d has Deferred %v", query, i, pixels.Deferred)
			}
			encoded, err := tensor.EncodeSafetensors(result.Tensors, nil)
			if err != nil {
				t.Fatal(err)
			}
			_, _ = encoded.WriteTo(&files[i])
			result.Release()
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("%s: the bytes differ", query)
		}
	}
}
