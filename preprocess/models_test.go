package preprocess

import (
	"image"
	"image/draw"
	"math"
	"testing"

	"github.com/refprep/refprep/tensor"
)

// brightBox returns the bounds of the values above a level in the first plane of a uint8 tensor.
func brightBox(t tensor.Tensor, level uint8) (box image.Rectangle) {
	height, width := t.Shape[len(t.Shape)-2], t.Shape[len(t.Shape)-1]
	for i, value := range t.Data[:height*width] {
		if value > level {
			box = box.Union(image.Rect(i%width, i/width, i%width+1, i/width+1))
		}
	}
	return box
}

func TestMaskAndBoxStayOnTheirObjectInEveryModel(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 100, 60))
	draw.Draw(photo, image.Rect(30, 10, 56, 35), image.White, image.Point{}, draw.Src)
	file := pngFile(t, photo)
	for _, query := range []string{
		"profile=grounding-dino&size=333x200", "profile=clip", "profile=clip&flip=true", "profile=clip&size=90&crop=201x111",
		"profile=cris&size=150", "profile=cris&size=150&flip=true", "keep_ratio=true&size_rule=longest-edge&size=256&pad_size=256",
		"keep_ratio=true&size_rule=vilt&size=333x200&size_multiple=32",
	} {
		result, err := Process(t.Context(), Sample{Image: file, Masks: []File{*file}, Boxes: []Box{{30, 10, 56, 35}}},
			settings(query+"&dtype=uint8&mask_dtype=uint8&resize_mask=true&outputs=pixel_values,masks,boxes")...)
		if err != nil {
			t.Fatal(err)
		}
		object, box := brightBox(result.Tensors[0], 140), tensor.View[float32](result.Tensors[2].Data)
		mask := brightBox(result.Tensors[1], 0)
		for i, edge := range [][2]int{{object.Min.X, mask.Min.X}, {object.Min.Y, mask.Min.Y}, {object.Max.X, mask.Max.X}, {object.Max.Y, mask.Max.Y}} {
			// A flipped box is one pixel to the left, by mmdetection's rule. OpenCV's warp shifts pixels by half of what it enlarges them.
			if math.Abs(float64(edge[0]-edge[1])) > 1 || math.Abs(float64(edge[0])-float64(box[i])) > 2 {
				t.Errorf("%s: the object is at %v, its mask at %v and its box at %v", query, object, mask, box)
			}
		}
	}
}
