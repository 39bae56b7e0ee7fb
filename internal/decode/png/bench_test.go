package png

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	stdpng "image/png"
	"math/rand/v2"
	"testing"
)

func BenchmarkRows(b *testing.B) {
	rng := rand.New(rand.NewPCG(5, 6))
	photo := image.NewNRGBA(image.Rect(0, 0, 1920, 1080))
	for i := range photo.Pix {
		photo.Pix[i] = byte(i%photo.Stride/40 + i/photo.Stride/8 + rng.IntN(4))
	}
	opaque, monochrome := image.NewRGBA(photo.Rect), image.NewGray(photo.Rect)
	draw.Draw(opaque, photo.Rect, image.Black, image.Point{}, draw.Src)
	draw.Draw(opaque, photo.Rect, photo, image.Point{}, draw.Over)
	draw.Draw(monochrome, photo.Rect, photo, image.Point{}, draw.Src)
	mask := image.NewGray(image.Rect(0, 0, 640, 480))
	draw.Draw(mask, image.Rect(100, 100, 400, 300), image.White, image.Point{}, draw.Src)

	for kind, picture := range map[string]image.Image{"rgba": photo, "rgb": opaque, "grey": monochrome, "mask": mask} {
		var file bytes.Buffer
		if err := stdpng.Encode(&file, picture); err != nil {
			b.Fatal(err)
		}
		for name, route := range routes {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					skipRows(b, file.Bytes(), route)
				}
			})
		}
	}
}

func skipRows(b *testing.B, data []byte, route int) {
	f, err := Parse(data)
	if err != nil {
		b.Fatal(err)
	}
	r := f.Rows(b.Context())
	defer r.Close()
	r.maxAtOnce = route
	for range f.Height {
		if _, err := r.Next(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkUnfilter(b *testing.B) {
	rng := rand.New(rand.NewPCG(7, 8))
	for filter, name := range []string{"none", "sub", "up", "average", "paeth"} {
		for _, step := range []int{1, 3, 4} {
			n := 1920 * step
			dst, src, above := make([]byte, n), randomBytes(rng, n), randomBytes(rng, n)
			b.Run(fmt.Sprint(name, "/", step), func(b *testing.B) {
				b.SetBytes(int64(n))
				for b.Loop() {
					unfilter(byte(filter), dst, src, above, step)
				}
			})
		}
	}
}
