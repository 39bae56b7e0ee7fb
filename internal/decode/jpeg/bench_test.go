//go:build unix

package jpeg

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/decode/jpeg/fast"
	"github.com/refprep/refprep/internal/pool"
)

var photos = flag.String("photos", "testdata/files/long-*.jpg", "a pattern for the files that BenchmarkPaths decodes")

type planarRows interface {
	Planes() int
	ReadPlanes(dst []byte, stride, planeStride, n int) error
}

// BenchmarkPaths decodes all the photos once, in strips, with libjpeg and with each set of kernels.
func BenchmarkPaths(b *testing.B) {
	names, err := filepath.Glob(*photos)
	files := make([][]byte, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		files[i], err = os.ReadFile(names[i])
	}
	if err != nil || len(files) == 0 {
		b.Fatalf("%d files: %v", len(files), err)
	}
	for _, kernels := range append(fast.Supported(), 0) {
		b.Run([]string{"libjpeg", fast.AVX2: "avx2", fast.AVX512: "avx512"}[kernels], func(b *testing.B) {
			least := time.Hour
			for b.Loop() {
				start := cpuTime()
				for _, data := range files {
					if err := decodeInStrips(b, data, kernels); err != nil {
						b.Fatal(err)
					}
				}
				least = min(least, cpuTime()-start)
			}
			b.ReportMetric(1e3*least.Seconds()/float64(len(files)), "least-cpu-ms/file")
		})
	}
}

// cpuTime is steadier than the clock on a busy machine.
func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

func decodeInStrips(b *testing.B, data []byte, kernels fast.Kernels) error {
	const stripRows = 16
	im, err := open(data, decodetest.Options(codec.OpenCV), fast.Options{Kernels: kernels, Buffers: fast.Buffers{Get: pool.Get, Put: pool.Put}})
	if err != nil {
		return err
	}
	rows, err := im.Rows(b.Context(), codec.RowOptions{})
	if err != nil {
		return err
	}
	defer rows.Close()
	planeStride := codec.CeilDiv(im.Width, 64)*64 | 64
	strip := pool.Get(stripRows*3*planeStride + 16)
	defer pool.Put(strip)
	for y := 0; y < im.Height && err == nil; y += stripRows {
		if planar, ok := rows.(planarRows); ok {
			err = planar.ReadPlanes(strip, 3*planeStride, planeStride, min(stripRows, im.Height-y))
		} else { // libjpeg would write aligned rows past the cache.
			err = rows.Read(strip[16:], 3*planeStride, min(stripRows, im.Height-y))
		}
	}
	return err
}
