package bmp

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
)

func TestFixtures(t *testing.T) { decodetest.Run(t, Open) }

func FuzzFixtures(f *testing.F) { decodetest.Fuzz(f, Open) }

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) { decodetest.CheckDamage(t, Open, 20, nil) }

func TestHugeHeaderOpensWithoutAllocating(t *testing.T) {
	const side = decodetest.HugeSide
	data := decodetest.Read(t, "rle8.bmp")
	binary.LittleEndian.PutUint64(data[18:], side<<32|side)
	decodetest.CheckHugeHeader(t, Open, data)
}

func TestPixelsThatPillowMisreadsAreRightAndNotExact(t *testing.T) {
	data := decodetest.Read(t, "palette8.bmp")
	binary.LittleEndian.PutUint32(data[46:], 2)
	copy(data[54:], "\x00\x00\x00\x00\xff\xff\xff\x00")
	right, im := decodetest.MustOpen(t, Open, data, codec.OpenCV), decodetest.MustOpen(t, Open, data, codec.Pillow)
	want, _, _ := decodetest.ReadAll(t.Context(), right, codec.RowOptions{})
	if got, _, err := decodetest.ReadAll(t.Context(), im, codec.RowOptions{}); err != nil || im.Exact || !bytes.Equal(got, want) {
		t.Errorf("exact is %t, and the pixels are %v, %v", im.Exact, got, err)
	}
}
