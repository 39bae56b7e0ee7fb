package resample

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/refprep/refprep/internal/pool"
)

func TestRunMatchesLibraries(t *testing.T) {
	cases := loadCases(t).Resize
	eachInstructionSet(t, func(t *testing.T) {
		for i, c := range cases {
			j := newJob(c.Job[0], c.Job[1], c.Job[2], c.Job[3], c.Job[4], Filter(c.Job[5]))
			j.Flip = c.Job[6] == 1
			planes := []int{Packed, channels, channels}[i%3]
			if crc32.ChecksumIEEE(resize(t, j, noise(j.Width, j.Height), planes, byte(255-i))) != c.CRC {
				t.Errorf("%+v: pixels differ", j)
			}
		}
	})
}

func TestOrientingFirstGivesTheSamePixels(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		j := drawJob(t)
		upright := newJob(j.uprightSize().X, j.uprightSize().Y, 1, j.OutWidth, j.OutHeight, j.Filter)
		orient := j
		orient.OutWidth, orient.OutHeight = upright.Width, upright.Height

		stored := noise(j.Width, j.Height)
		want := resize(t, upright, resize(t, orient, stored, Packed, 0), Packed, 0)
		if !slices.Equal(resize(t, j, stored, channels, 0xff), want) {
			t.Fatal("pixels differ")
		}
	})
}

func TestCropIsPartOfTheWhole(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) {
		checkProperty(t, func(t *rapid.T) {
			j := drawJob(t)
			stored := noise(j.Width, j.Height)
			whole := resize(t, j, stored, Packed, 0)

			left, top := rapid.IntRange(0, j.OutWidth-1).Draw(t, "left"), rapid.IntRange(0, j.OutHeight-1).Draw(t, "top")
			j.Crop = image.Rect(left, top, rapid.IntRange(left+1, j.OutWidth).Draw(t, "right"), rapid.IntRange(top+1, j.OutHeight).Draw(t, "bottom"))
			j.Flip = rapid.Bool().Draw(t, "flip")
			var want []byte
			for y := top; y < j.Crop.Max.Y; y++ {
				pixels := slices.Collect(slices.Chunk(whole[y*j.OutWidth*channels:][left*channels:j.Crop.Max.X*channels], channels))
				if j.Flip {
					slices.Reverse(pixels)
				}
				want = append(want, slices.Concat(pixels...)...)
			}
			if !slices.Equal(resize(t, j, stored, channels, 0xff), want) {
				t.Fatal("pixels differ")
			}
		})
	})
}

func TestGreyEqualsThreeEqualPlanes(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		j := drawJob(t)
		grey := noise(j.Width, j.Height)
		for i := range grey {
			grey[i] = grey[i-i%channels]
		}
		if !slices.Equal(resize(t, j, grey, 1, 0xff), resize(t, j, grey, channels, 0)) {
			t.Fatal("pixels differ")
		}
	})
}

// eachPath runs test on a job for each kind of pass.
func eachPath(t *testing.T, test func(t *testing.T, j Job)) {
	cropped := newJob(40, 900, 1, 30, 200, TorchvisionBicubic)
	cropped.Crop = image.Rect(0, 90, 30, 110)
	for _, j := range []Job{
		newJob(40, 900, 1, 40, 900, PillowBilinear),
		newJob(40, 900, 6, 900, 40, PillowBilinear),
		newJob(40, 900, 1, 30, 200, PillowBilinear),
		newJob(40, 900, 6, 3, 30, PillowBicubic),
		newJob(40, 900, 1, 30, 2, OpenCVLinear),
		newJob(40, 900, 6, 2, 30, OpenCVLetterbox),
		cropped,
	} {
		t.Run(fmt.Sprint(j), func(t *testing.T) { test(t, j) })
	}
}

// sourceThat calls event as it reads the given row.
func sourceThat(row int, event func() error) (src Source, read *int) {
	read = new(int)
	return Source{Packed, func(_ []byte, _, _, n int) error {
		if *read += n; *read > row {
			return event()
		}
		return nil
	}}, read
}

func TestRunReportsDamageInAnyRow(t *testing.T) {
	eachPath(t, func(t *testing.T, j Job) {
		damage := errors.New("damage")
		for _, row := range []int{0, j.Height / 2, j.Height - 1} {
			src, read := sourceThat(row, func() error { return damage })
			if err := j.Run(t.Context(), src, ignoreRow); !errors.Is(err, damage) || *read > row+sourceStrip {
				t.Errorf("damage in row %d: got %v after %d rows", row, err, *read)
			}
		}
	})
}

func TestRunStopsWhenCancelled(t *testing.T) {
	eachPath(t, func(t *testing.T, j Job) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		src, read := sourceThat(100, func() error { cancel(); return nil })
		if err := j.Run(ctx, src, ignoreRow); !errors.Is(err, context.Canceled) || *read > 100+horizontalStrip {
			t.Errorf("got %v after %d rows", err, *read)
		}
	})
}

func blank(planes int) Source {
	return Source{planes, func([]byte, int, int, int) error { return nil }}
}

var oneOfEachKind = []Filter{PillowBilinear, TorchvisionBicubic, OpenCVLinear, PillowNearest, OpenCVLetterbox}

func TestMemoryCoversRun(t *testing.T) {
	cubicTables()
	for _, shape := range [][4]int{{1, 1, 1, 1}, {641, 427, 480, 480}, {65535, 1, 3, 3}, {1, 65535, 1, 1}, {3, 2, 65535, 2}, {900, 700, 900, 700}} {
		for _, filter := range oneOfEachKind {
			for _, orientation := range []int{1, 6} {
				j := newJob(shape[0], shape[1], orientation, shape[2], shape[3], filter)
				// Run reuses this buffer, so that the pool's rounding is counted once.
				buffer := pool.Get(pooledBytes(j, Packed))
				pool.Put(buffer)
				weightsCache.values, tapsCache.values = nil, nil

				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if err := j.Run(t.Context(), blank(Packed), ignoreRow); err != nil {
					t.Fatal(err)
				}
				runtime.ReadMemStats(&after)
				used := int64(after.TotalAlloc-before.TotalAlloc) + int64(cap(buffer))
				if bound := j.Memory(); used > bound || bound > 3*used+32<<10 {
					t.Errorf("%+v: used %d bytes, Memory is %d", j, used, bound)
				}
			}
		}
	}
}

func TestLargeImagesStream(t *testing.T) {
	for _, side := range []int{1, 7, 100, 224, 480} {
		for _, filter := range oneOfEachKind {
			for orientation := 1; orientation <= 8; orientation++ {
				if j := newJob(8160, 6120, orientation, side, side, filter); j.Memory() > 10<<20 {
					t.Errorf("%+v needs %d bytes", j, j.Memory())
				}
			}
		}
	}
}

func TestCroppedSliverNeedsLittleMemory(t *testing.T) {
	j := newJob(1, 65535, 1, 224, 224*65535, TorchvisionBicubic)
	j.Crop = image.Rect(0, 112*65534, 224, 112*65536)
	if j.Memory() > 1<<20 {
		t.Errorf("it needs %d bytes", j.Memory())
	}
}

func TestCacheIsBounded(t *testing.T) {
	for in := 3000; in < 3200; in++ {
		axis{in: in, out: 480, to: 480}.weights(true)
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
	flipped, clip := newJob(3264, 2448, 1, 3264, 2448, PillowBilinear), newJob(640, 480, 1, 298, 224, TorchvisionBicubic)
	flipped.Flip, clip.Crop = true, image.Rect(37, 0, 261, 224)
	for _, c := range []struct {
		name string
		job  Job
	}{
		{"640x480", newJob(640, 480, 1, 480, 480, PillowBilinear)},
		{"640x427", newJob(640, 427, 1, 480, 480, PillowBilinear)},
		{"640x427/bicubic", newJob(640, 427, 1, 480, 480, PillowBicubic)},
		{"640x427/opencv", newJob(640, 427, 1, 1199, 800, OpenCVLinear)},
		{"640x427/enlarged", newJob(640, 427, 1, 1008, 1008, TorchvisionBilinear)},
		{"640x427/enlarged/bicubic", newJob(640, 427, 1, 768, 768, TorchvisionBicubic)},
		{"640x427/letterbox", newJob(640, 427, 1, 416, 416, OpenCVLetterbox)},
		{"640x480/cropped", clip},
		{"8mp", newJob(3264, 2448, 1, 480, 480, PillowBilinear)},
		{"8mp/turned", newJob(3264, 2448, 6, 480, 480, PillowBilinear)},
		{"8mp/bicubic", newJob(3264, 2448, 1, 480, 480, PillowBicubic)},
		{"8mp/opencv", newJob(3264, 2448, 1, 1067, 800, OpenCVLinear)},
		{"8mp/opencv/turned", newJob(3264, 2448, 6, 800, 1067, OpenCVLinear)},
		{"8mp/copy/flipped", flipped},
		{"8mp/copy/turned", newJob(3264, 2448, 6, 2448, 3264, PillowBilinear)},
		{"8mp/1x1/turned", newJob(3264, 2448, 6, 1, 1, PillowBilinear)},
		{"50mp", newJob(8160, 6120, 1, 480, 480, PillowBilinear)},
		{"50mp/turned", newJob(8160, 6120, 6, 480, 480, PillowBilinear)},
	} {
		for _, source := range []string{"planar", "packed"} {
			b.Run(c.name+"/"+source, func(b *testing.B) {
				src := blank(map[string]int{"planar": channels, "packed": Packed}[source])
				eachInstructionSet(b, func(b *testing.B) {
					for b.Loop() {
						if err := c.job.Run(b.Context(), src, ignoreRow); err != nil {
							b.Fatal(err)
						}
					}
				})
			})
		}
	}
}

func BenchmarkComputeWeights(b *testing.B) {
	for b.Loop() {
		computeWeights(weightsKey{axis{in: 640, out: 480, to: 480}, true})
	}
}
