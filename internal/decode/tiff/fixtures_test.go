package tiff

import (
	"encoding/binary"
	"testing"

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
