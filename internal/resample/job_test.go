package resample

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/refprep/refprep/internal/pool"
)

// libraryCases is what testdata/generate.py got from Pillow, OpenCV and NumPy.
type libraryCases struct {
	Resize []struct {
		Job [7]int
		CRC uint32
	}
	Nearest []struct {
		In, Out int
		Filter  Filter
		CRC     uint32
	}
	Norm []struct {
		Norm Norm
		CRC  uint32
	}
}

func loadCases(t *testing.T) (cases libraryCases) {
	t.Helper()
	data, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	return cases
}

// noise is the image of the same name in testdata/generate.py.
func noise(width, height int) []byte {
	pixels := make([]byte, width*height*channels)
	for i := range pixels {
		mixed := uint32(i+1) * 2654435761
		mixed = (mixed ^ mixed>>15) * 2246822519
		pixels[i] = byte(min(max(int(mixed>>23)-128, 0), 255))
	}
	return pixels
}

type sourceFunc func(dst []byte, stride, n int) error

func (f sourceFunc) Read(dst []byte, stride, n int) error { return f(dst, stride, n) }

func ignoreRow(int, []byte) {}

// checkProperty is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, property)
}

// resize runs j in dirty buffers, and checks that it reads and emits each row once.
func resize(t rapid.TB, j Job, unread []byte, overlap bool, dirt byte) []byte {
	t.Helper()
	passes, place := j.plan()
	_, scratch, _ := j.layout(passes, place, overlap)
	dirty := pool.Get(scratch)
	dirty[0] = dirt
	for n := 1; n < len(dirty); n *= 2 {
		copy(dirty[n:], dirty[:n])
	}
	pool.Put(dirty)

	src := sourceFunc(func(dst []byte, stride, n int) error {
		for i := range n {
			unread = unread[copy(dst[i*stride:], unread[:j.Width*channels]):]
		}
		return nil
	})
	rows := make([][]byte, j.OutHeight)
	err := j.Run(context.Background(), src, overlap, func(y int, rgb []byte) {
		if rows[y] != nil || len(rgb) != j.OutWidth*channels {
			t.Fatalf("%+v: row %d came twice, or with %d bytes", j, y, len(rgb))
		}
		rows[y] = slices.Clone(rgb)
	})
	if err != nil || len(unread) > 0 {
		t.Fatalf("%+v: error %v, %d bytes unread", j, err, len(unread))
	}
	return slices.Concat(rows...)
}

func TestRunMatchesLibraries(t *testing.T) {
	for _, c := range loadCases(t).Resize {
		j := Job{c.Job[0], c.Job[1], c.Job[2], c.Job[3], c.Job[4], Filter(c.Job[5]), c.Job[6] == 1}
		for overlap, dirt := range map[bool]byte{false: 0xff, true: 0x5a} {
			if crc32.ChecksumIEEE(resize(t, j, noise(j.Width, j.Height), overlap, dirt)) != c.CRC {
				t.Errorf("%+v, overlap %v: pixels differ", j, overlap)
			}
		}
	}
}

func TestOrientingFirstGivesTheSamePixels(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		side := func(name string) int { return rapid.IntRange(1, 400).Draw(t, name) }
		j := Job{Width: side("width"), Height: side("height"), OutWidth: side("outWidth"), OutHeight: side("outHeight")}
		j.Orientation, j.Filter = rapid.IntRange(2, 8).Draw(t, "orientation"), Filter(rapid.IntRange(0, 2).Draw(t, "filter"))
		upright := j
		upright.Orientation = 1
		if j.Orientation > 4 {
			upright.Width, upright.Height = j.Height, j.Width
		}
		orient := j
		orient.OutWidth, orient.OutHeight = upright.Width, upright.Height

		stored := noise(j.Width, j.Height)
		want := resize(t, upright, resize(t, orient, stored, false, 0), false, 0)
		if !slices.Equal(resize(t, j, stored, true, 0xff), want) {
			t.Fatal("pixels differ")
		}
	})
}

func TestNearestMatchesLibraries(t *testing.T) {
	for _, c := range loadCases(t).Nearest {
		data, _ := binary.Append(nil, binary.LittleEndian, Nearest(c.In, c.Out, c.Filter))
		if crc32.ChecksumIEEE(data) != c.CRC {
			t.Errorf("Nearest(%d, %d, %d) picks other pixels", c.In, c.Out, c.Filter)
		}
	}
}

// eachPath runs test on a job for each kind of pass, with and without overlap.
func eachPath(t *testing.T, test func(t *testing.T, j Job, overlap bool)) {
	for _, j := range []Job{
		{40, 900, 1, 40, 900, PillowBilinear, false},
		{40, 900, 6, 900, 40, PillowBilinear, false},
		{40, 900, 1, 30, 200, PillowBilinear, false},
		{40, 900, 6, 3, 30, PillowBicubic, false},
		{40, 900, 1, 30, 2, OpenCVLinear, false},
		{40, 900, 6, 2, 30, OpenCVLinear, false},
	} {
		for _, overlap := range []bool{false, true} {
			t.Run(fmt.Sprint(j, overlap), func(t *testing.T) { test(t, j, overlap) })
		}
	}
}

// sourceThat calls event as it reads the given row.
func sourceThat(row int, event func() error) (src Source, read *int) {
	read = new(int)
	return sourceFunc(func(_ []byte, _, n int) error {
		if *read += n; *read > row {
			return event()
		}
		return nil
	}), read
}

func TestRunReportsDamageInAnyRow(t *testing.T) {
	eachPath(t, func(t *testing.T, j Job, overlap bool) {
		damage := errors.New("damage")
		for _, row := range []int{0, j.Height / 2, j.Height - 1} {
			src, read := sourceThat(row, func() error { return damage })
			if err := j.Run(t.Context(), src, overlap, ignoreRow); !errors.Is(err, damage) || *read > row+stripRows {
				t.Errorf("damage in row %d: got %v after %d rows", row, err, *read)
			}
		}
	})
}

func TestRunStopsWhenCancelled(t *testing.T) {
	eachPath(t, func(t *testing.T, j Job, overlap bool) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		src, read := sourceThat(100, func() error { cancel(); return nil })
		if err := j.Run(ctx, src, overlap, ignoreRow); !errors.Is(err, context.Canceled) || *read > 100+stripRows {
			t.Errorf("got %v after %d rows", err, *read)
		}
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestSourcePanicReachesCaller(t *testing.T) {
	eachPath(t, func(t *testing.T, j Job, overlap bool) {
		src, _ := sourceThat(500, func() error { panic("decoder") })
		if got := panicOf(func() { _ = j.Run(t.Context(), src, overlap, ignoreRow) }); got != "decoder" {
			t.Errorf("recovered %v", got)
		}
	})
}

func TestRunOutlastsItsReader(t *testing.T) {
	var reading atomic.Bool
	entered := make(chan struct{}, 100)
	src, _ := sourceThat(stripRows, func() error {
		reading.Store(true)
		defer reading.Store(false)
		entered <- struct{}{}
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	got := panicOf(func() {
		_ = Job{40, 900, 1, 40, 900, PillowBilinear, false}.Run(t.Context(), src, true, func(int, []byte) {
			<-entered
			panic("emit")
		})
	})
	if got != "emit" || reading.Load() {
		t.Errorf("recovered %v; still reading: %v", got, reading.Load())
	}
}

var blank = sourceFunc(func([]byte, int, int) error { return nil })

func TestMemoryCoversRun(t *testing.T) {
	for _, shape := range [][4]int{{1, 1, 1, 1}, {641, 427, 480, 480}, {65535, 1, 3, 3}, {1, 65535, 1, 1}, {3, 2, 65535, 2}, {900, 700, 900, 700}} {
		for _, filter := range []Filter{PillowBilinear, PillowBicubic, OpenCVLinear} {
			for _, orientation := range []int{1, 6} {
				j := Job{shape[0], shape[1], orientation, shape[2], shape[3], filter, false}
				passes, place := j.plan()
				_, scratch, _ := j.layout(passes, place, true)
				// Run reuses this buffer, so that the pool's rounding is counted once.
				buffer := pool.Get(scratch)
				pool.Put(buffer)
				weightsCache.values, tapsCache.values = nil, nil

				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if err := j.Run(t.Context(), blank, true, ignoreRow); err != nil {
					t.Fatal(err)
				}
				runtime.ReadMemStats(&after)
				used := int64(after.TotalAlloc-before.TotalAlloc) + int64(cap(buffer))
				if bound := j.Memory(); used > bound || bound > used*3/2+32<<10 {
					t.Errorf("%+v: used %d bytes, Memory is %d", j, used, bound)
				}
			}
		}
	}
}

func TestLargeImagesStream(t *testing.T) {
	for _, side := range []int{1, 7, 100, 224, 480} {
		for _, filter := range []Filter{PillowBilinear, PillowBicubic, OpenCVLinear} {
			for orientation := 1; orientation <= 8; orientation++ {
				if j := (Job{8160, 6120, orientation, side, side, filter, false}); j.Memory() > 10<<20 {
					t.Errorf("%+v needs %d bytes", j, j.Memory())
				}
			}
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	for in := 3000; in < 3200; in++ {
		axis{in: in, out: 480}.weights(true)
		held := 0
		for _, w := range weightsCache.values {
			held += w.bytes()
		}
		if held == 0 || held > maxCachedBytes {
			t.Fatalf("the cache holds %d bytes", held)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, c := range []struct {
		name string
		job  Job
	}{
		{"640x480", Job{640, 480, 1, 480, 480, PillowBilinear, false}},
		{"640x427", Job{640, 427, 1, 480, 480, PillowBilinear, false}},
		{"375x500", Job{375, 500, 1, 480, 480, PillowBilinear, false}},
		{"640x427/bicubic", Job{640, 427, 1, 480, 480, PillowBicubic, false}},
		{"640x427/opencv", Job{640, 427, 1, 1199, 800, OpenCVLinear, false}},
		{"8mp", Job{3264, 2448, 1, 480, 480, PillowBilinear, false}},
		{"8mp/turned", Job{3264, 2448, 6, 480, 480, PillowBilinear, false}},
		{"8mp/bicubic", Job{3264, 2448, 1, 480, 480, PillowBicubic, false}},
		{"8mp/opencv", Job{3264, 2448, 1, 1067, 800, OpenCVLinear, false}},
		{"8mp/opencv/turned", Job{3264, 2448, 6, 800, 1067, OpenCVLinear, false}},
		{"8mp/copy/flipped", Job{3264, 2448, 1, 3264, 2448, PillowBilinear, true}},
		{"8mp/copy/turned", Job{3264, 2448, 6, 2448, 3264, PillowBilinear, false}},
		{"8mp/1x1/turned", Job{3264, 2448, 6, 1, 1, PillowBilinear, false}},
		{"50mp", Job{8160, 6120, 1, 480, 480, PillowBilinear, false}},
		{"50mp/turned", Job{8160, 6120, 6, 480, 480, PillowBilinear, false}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if err := c.job.Run(b.Context(), blank, false, ignoreRow); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkComputeWeights(b *testing.B) {
	for b.Loop() {
		computeWeights(weightsKey{axis{in: 640, out: 480}, true})
	}
}
