package webp

import (
	"bytes"
	"encoding/binary"
	"slices"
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
	data := decodetest.Read(t, "animated.webp")
	copy(data[24:30], binary.LittleEndian.AppendUint64(nil, (side-1)<<24|(side-1)))
	decodetest.CheckHugeHeader(t, Open, data)
}

func TestOrientationAfterJPEGsPrefix(t *testing.T) {
	data := decodetest.Read(t, "orientation-5.webp")
	body := bytes.LastIndex(data, []byte("EXIF")) + 8
	data = slices.Insert(data, body, []byte(codec.EXIFPrefix)...)
	binary.LittleEndian.PutUint32(data[body-4:], uint32(len(data)-body))
	binary.LittleEndian.PutUint32(data[4:], uint32(len(data)-8))
	for name, decoder := range decodetest.Decoders {
		if got := decodetest.MustOpen(t, Open, data, decoder).Orientation; got != 5 {
			t.Errorf("%s: orientation %d, want 5", name, got)
		}
	}
}
