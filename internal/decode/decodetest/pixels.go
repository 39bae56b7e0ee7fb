package decodetest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"image/color"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
)

// ReadAll returns packed RGB rows. It reads in uneven batches, with a gap between rows that must stay untouched.
func ReadAll(ctx context.Context, im *codec.Image, options codec.RowOptions) ([]byte, codec.Notes, error) {
	rows, err := im.Rows(ctx, options)
	if err != nil {
		return nil, codec.Notes{}, err
	}
	defer rows.Close()
	gap := bytes.Repeat([]byte{0xa5}, 40)
	stride := 3*im.Width + len(gap)
	var pix []byte
	for y, n := 0, 1; y < im.Height; y, n = y+n, min(2*n+1, 99) {
		n = min(n, im.Height-y)
		batch := bytes.Repeat(gap[:1], n*stride)
		if err := rows.Read(batch, stride, n); err != nil {
			return nil, codec.Notes{}, err
		}
		for row := range slices.Chunk(batch, stride) {
			if !bytes.HasSuffix(row, gap) {
				return nil, codec.Notes{}, fmt.Errorf("wrote past the end of a row near %d", y)
			}
			pix = append(pix, row[:3*im.Width]...)
		}
	}
	return pix, rows.Notes(), nil
}

// UprightDigest is the digest of the rows of im after its orientation.
func UprightDigest(im *codec.Image, pix []byte) string {
	width, height, o := im.Width, im.Height, im.Orientation
	if o >= 5 {
		width, height = height, width
	}
	turned := make([]byte, 0, len(pix))
	for i := range width * height {
		x, y := i%width, i/width
		if o >= 5 {
			x, y = y, x
		}
		if o == 2 || o == 3 || o == 7 || o == 8 {
			x = im.Width - 1 - x
		}
		if o == 3 || o == 4 || o == 6 || o == 7 {
			y = im.Height - 1 - y
		}
		turned = append(turned, pix[3*(y*im.Width+x):][:3]...)
	}
	return digest(width, height, turned)
}

func digest(width, height int, pix []byte) string {
	sum := sha256.Sum256(pix)
	return fmt.Sprintf("%dx%d %x", width, height, sum[:8])
}

// rgbaOf converts as Pillow does.
func rgbaOf(r *codec.Raster) (rgba []byte) {
	step := codec.CeilDiv(r.Depth, 8)
	for pixel := range slices.Chunk(r.Pix, r.PixelBytes()) {
		c := color.NRGBA{pixel[0], pixel[0], pixel[0], 255}
		if r.Palette != nil {
			c = r.Palette[pixel[0]]
		}
		if r.Channels >= 3 {
			c.G, c.B = pixel[step], pixel[2*step]
		}
		if r.Channels%2 == 0 {
			c.A = pixel[len(pixel)-step]
		}
		if bytes.Equal(pixel, r.Key) {
			c.A = 0
		}
		rgba = append(rgba, c.R, c.G, c.B, c.A)
	}
	return rgba
}
