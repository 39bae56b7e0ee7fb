package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// loadPhotos returns the ordinary uploads: JPEGs of about COCO's size.
func loadPhotos(folder string) (photos [][]byte, err error) {
	if folder == "" {
		for i := range 16 {
			photos = append(photos, asJPEG(scene(640-16*i, 400+16*i)))
		}
		return photos, nil
	}
	files, err := readFolder(folder)
	for _, file := range files {
		if size, err := jpeg.DecodeConfig(bytes.NewReader(file)); err == nil && size.Width*size.Height <= 1e6 {
			photos = append(photos, file)
		}
	}
	if err == nil && len(photos) == 0 {
		err = fmt.Errorf("%s has no JPEG of up to 1 megapixel", folder)
	}
	return photos, err
}

func readFolder(folder string) (files [][]byte, _ error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		file, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, err
}

// scene is gradients with grain, which compresses about as badly as a photo. Its size is its seed.
func scene(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	random := rand.NewPCG(uint64(width), uint64(height))
	for y := range height {
		for x := range width {
			grain, pixel := int(random.Uint64()%24), picture.Pix[picture.PixOffset(x, y):]
			pixel[0], pixel[1], pixel[2], pixel[3] = byte(x*230/width+grain), byte(y*230/height+grain), byte((x+y)%230+grain), 255
		}
	}
	return picture
}

// The encoders below write to memory, which cannot fail.

func asJPEG(picture image.Image) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, picture, &jpeg.Options{Quality: 90})
	return file.Bytes()
}

func asPNG(picture image.Image) []byte {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes()
}

func asBMP(picture image.Image) []byte {
	var file bytes.Buffer
	_ = bmp.Encode(&file, picture)
	return file.Bytes()
}

func asTIFF(picture image.Image) []byte {
	var file bytes.Buffer
	_ = tiff.Encode(&file, picture, &tiff.Options{Compression: tiff.Deflate})
	return file.Bytes()
}

func asProgressiveJPEG(ctx context.Context, picture image.Image) ([]byte, error) {
	encoder := exec.CommandContext(ctx, "cjpeg", "-progressive")
	encoder.Stdin, encoder.Stderr = bytes.NewReader(asBMP(picture)), os.Stderr
	file, err := encoder.Output()
	if err != nil {
		return nil, fmt.Errorf("making a progressive JPEG needs cjpeg (Debian's libjpeg-turbo-progs): %w", err)
	}
	return file, nil
}
