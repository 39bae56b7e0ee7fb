package tiff

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
)

func TestFixtures(t *testing.T) {
	decodetest.Cuts = 12
	decodetest.Run(t, Open)
}

func FuzzFixtures(f *testing.F) { decodetest.Fuzz(f, Open) }

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) { decodetest.CheckDamage(t, Open, 6, nil) }

func TestHugeHeaderOpensWithoutAllocating(t *testing.T) {
	const side = decodetest.HugeSide
	data := decodetest.Read(t, "rgb8.tif")
	entries := data[binary.LittleEndian.Uint32(data[4:])+2:]
	binary.LittleEndian.PutUint16(entries[8:], side)
	binary.LittleEndian.PutUint16(entries[12+8:], side)
	decodetest.CheckHugeHeader(t, Open, data)
}

func TestScannedPageNeedsLessThanAByteAPixel(t *testing.T) {
	im := decodetest.MustOpen(t, Open, decodetest.Read(t, "one-large-strip.tif"), codec.OpenCV)
	if im.Memory() > int64(im.Width*im.Height) {
		t.Errorf("%dx%d pixels need %d bytes", im.Width, im.Height, im.Memory())
	}
	raster, err := im.Raster(t.Context())
	if err != nil || bytes.Count(raster.Pix, []byte{255}) != im.Width*im.Height {
		t.Errorf("the page is not white, or %v", err)
	}
}

func TestWhatADecoderGarblesIsNotCalledExact(t *testing.T) {
	for _, f := range decodetest.Fixtures(t) {
		for name, decoder := range decodetest.Decoders {
			if strings.HasPrefix(f.Name, "inexact-"+name) && decodetest.MustOpen(t, Open, f.Data, decoder).Exact {
				t.Errorf("%s is called exact", f.Name)
			}
		}
	}
}
