package preview

import (
	"context"
	"image"
	"image/png"

	"github.com/refprep/refprep/internal/coco"
	"github.com/refprep/refprep/internal/geometry"
)

// Object is a box on a photo, and its mask or nil.
type Object struct {
	Box  geometry.Box
	Mask *coco.RLE
}

// Overlay returns a PNG of a photo, given as rows of RGB, with the objects laid over it and the first on top.
func Overlay(ctx context.Context, rgb []uint8, size geometry.Size, objects []Object) ([]byte, error) {
	c, plane := Canvas{image.NewNRGBA(size.Rect())}, image.NewGray(size.Rect())
	for i := range size.Width * size.Height {
		c.Pix[4*i], c.Pix[4*i+1], c.Pix[4*i+2], c.Pix[4*i+3] = rgb[3*i], rgb[3*i+1], rgb[3*i+2], 255
	}
	for k := len(objects) - 1; k >= 0 && ctx.Err() == nil; k-- {
		if mask := objects[k].Mask; mask != nil {
			mask.Draw(plane.Pix)
			_ = c.Mask(ctx, k, plane) // PNG reports the context's error too.
		}
		// A predicted box may reach far past the photo, and its corners are pixels' edges where Box takes the last pixels.
		box := objects[k].Box
		for i, side := range []int{size.Width, size.Height, size.Width, size.Height} {
			box[i] = min(max(box[i], 0), float32(side)) - float32(i/2)
		}
		_ = c.Box(ctx, k, box)
	}
	return c.PNG(ctx)
}

// Masks returns a grey PNG that is 255 where any of the objects' masks is, and 0 elsewhere.
func Masks(ctx context.Context, size geometry.Size, objects []Object) ([]byte, error) {
	union, plane := image.NewGray(size.Rect()), make([]uint8, size.Width*size.Height)
	for k := 0; k < len(objects) && ctx.Err() == nil; k++ {
		objects[k].Mask.Draw(plane)
		for i, inside := range plane {
			union.Pix[i] |= 255 * inside
		}
	}
	return encode(ctx, union, png.BestSpeed, 0)
}
