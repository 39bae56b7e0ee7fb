package webp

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
	data := decodetest.Read(t, "animated.webp")
	copy(data[24:30], binary.LittleEndian.AppendUint64(nil, (side-1)<<24|(side-1)))
	decodetest.CheckHugeHeader(t, Open, data)
}
