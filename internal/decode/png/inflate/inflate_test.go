package inflate

import (
	"bytes"
	"compress/zlib"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
)

// content mixes literals of a skewed alphabet, which get codes of every length, with matches at every distance.
func content(random *rand.Rand, size int) (data []byte) {
	spread, matchShare := 1+random.Float64()*40, random.Float64()*random.Float64()
	for len(data) < size {
		if len(data) == 0 || random.Float64() > matchShare {
			data = append(data, byte(random.ExpFloat64()*spread))
			continue
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data
}

func compress(random *rand.Rand, data []byte) []byte {
	var stream bytes.Buffer
	w, _ := zlib.NewWriterLevel(&stream, []int{zlib.HuffmanOnly, zlib.NoCompression, 1, 6, 6}[random.IntN(5)])
	for part := range slices.Chunk(data, 1+len(data)/(1+random.IntN(3))) {
		_, _ = w.Write(part)
		_ = w.Flush()
	}
	_ = w.Close()
	return stream.Bytes()
}

func inflate(source io.Reader) ([]byte, error) {
	r := NewReader(source)
	defer r.Close()
	return io.ReadAll(r)
}

func TestUndoesTheStandardCompressor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		want := content(random, random.IntN(1<<(i%21)))
		got, err := inflate(iotest.HalfReader(bytes.NewReader(compress(random, want))))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("case %d: %d bytes, %v; want %d bytes", i, len(got), err, len(want))
		}
	}
}

func TestCutStreamGivesOnlyTrueBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		want := content(random, 600)
		stream := compress(random, want)
		for size := range stream {
			if got, err := inflate(bytes.NewReader(stream[:size])); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(want, got) {
				t.Fatalf("the first %d of %d bytes gave %d bytes, %v", size, len(stream), len(got), err)
			}
		}
	}
}

// agreeWithStandard also compares what comes before a wrong checksum, which is where most damage shows.
func agreeWithStandard(t *testing.T, stream []byte) {
	if len(stream) > 1 && stream[1]&0x20 != 0 {
		return // The standard reader takes an empty dictionary, which PNG forbids.
	}
	var want []byte
	standard, wantErr := zlib.NewReader(bytes.NewReader(stream))
	if wantErr == nil {
		want, wantErr = io.ReadAll(standard)
	}
	got, err := inflate(bytes.NewReader(stream))
	if (err == nil) != (wantErr == nil) || (err == nil || errors.Is(wantErr, zlib.ErrChecksum)) && !bytes.Equal(got, want) {
		t.Fatalf("%x gave %d bytes, %v; want %d bytes, %v", stream, len(got), err, len(want), wantErr)
	}
}

func TestDamagedStreamAgreesWithTheStandardReader(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50 {
		stream := compress(random, content(random, 2000))
		for range 60 {
			damaged := slices.Clone(stream)
			damaged[random.IntN(min(len(stream), 1<<(5+random.IntN(7))))] ^= 1 << random.IntN(8)
			agreeWithStandard(t, damaged)
		}
	}
}

func FuzzAgreesWithTheStandardReader(f *testing.F) {
	random := rand.New(rand.NewPCG(7, 8))
	for i := range 12 {
		f.Add(compress(random, content(random, 1<<i)))
	}
	f.Fuzz(agreeWithStandard)
}

func TestAdlerAtItsLargestSums(t *testing.T) {
	data := bytes.Repeat([]byte{255}, 3*adlerBlock)
	for _, size := range []int{0, 31, 32, 33, adlerBlock, len(data) - 1} {
		sum := adler{low: 1}
		if sum.add(data[:size]); sum.sum() != adler32.Checksum(data[:size]) {
			t.Errorf("%d bytes gave %x", size, sum.sum())
		}
	}
}
