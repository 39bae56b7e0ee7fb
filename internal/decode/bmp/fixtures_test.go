package bmp

import (
	"encoding/binary"
	"testing"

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
