package browser

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"
)

func writePNG(t *testing.T, name string, picture image.Image) string {
	t.Helper()
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return write(t, t.TempDir(), name, file.Bytes())
}

// logo is a black square in the middle of a clear picture.
func logo(t *testing.T) string {
	picture := image.NewNRGBA(image.Rect(0, 0, 90, 90))
	draw.Draw(picture, picture.Rect.Inset(30), image.NewUniform(color.Black), image.Point{}, draw.Src)
	return writePNG(t, "logo.png", picture)
}

// noise is a PNG of 1.5 MB.
func noise(t *testing.T) string {
	picture := image.NewGray(image.Rect(0, 0, 1500, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	return writePNG(t, "noise.png", picture)
}

// portrait is the sample, stored at 640 × 427 with an EXIF orientation that turns it to 427 × 640.
func portrait(t *testing.T) string {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return write(t, t.TempDir(), "portrait.jpg", slices.Insert(read(t, sampleImage), 2, []byte(exif)...))
}

func pdf(t *testing.T) string { return write(t, t.TempDir(), "paper.pdf", []byte("%PDF-1.7\n")) }
