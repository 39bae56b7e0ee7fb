package jpeg

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/fault"
)

func TestFixtures(t *testing.T) { decodetest.Run(t, Open) }

func FuzzFixtures(f *testing.F) { decodetest.Fuzz(f, Open) }

func BenchmarkFixtures(b *testing.B) { decodetest.Benchmark(b, Open) }

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) { decodetest.CheckDamage(t, Open, 20, nil) }

func TestHugeHeaderOpensWithoutAllocating(t *testing.T) {
	const side = decodetest.HugeSide
	data := decodetest.Read(t, "progressive.jpg")
	binary.BigEndian.PutUint32(data[bytes.Index(data, []byte("\xff\xc2"))+5:], side<<16|side)
	decodetest.CheckHugeHeader(t, Open, data)
}

func TestScanLimit(t *testing.T) {
	const scans = 10
	data := decodetest.Read(t, "progressive.jpg")
	if _, err := Open(t.Context(), slices.Concat(data, data), codec.Options{MaxScans: scans}); err != nil {
		t.Errorf("at the limit, with a second image appended: %v", err)
	}
	_, err := Open(t.Context(), data, codec.Options{MaxScans: scans - 1})
	if fault.CodeOf(err) != fault.TooLarge || !strings.Contains(err.Error(), "--max-jpeg-scans") {
		t.Errorf("past the limit: %v", err)
	}
}
