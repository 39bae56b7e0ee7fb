package resample

import (
	"context"
	"encoding/json"
	"flag"
	"image"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/refprep/refprep/internal/pool"
)

// libraryCases is what testdata/generate.py got from the Python libraries.
type libraryCases struct {
	Resize []struct {
		Job [7]int
		CRC uint32
	}
	Nearest []struct {
		Sizes  sizePair
		Filter Filter
		CRC    uint32
	}
	Letterbox []struct {
		Sizes    sizePair
		Matrices [2]Affine
	}
	Norm []struct {
		Norm Norm
		CRC  uint32
	}
}

type sizePair [4]int

func (s sizePair) points() (in, out image.Point) { return image.Pt(s[0], s[1]), image.Pt(s[2], s[3]) }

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

func rowOf(packed []byte) Row {
	width := len(packed) / channels
	row := Row{make([]byte, width, len(packed)), width}
	Deinterleave(packed, row.plane(0), row.plane(1), row.plane(2))
	return row
}

func newJob(width, height, orientation, outWidth, outHeight int, filter Filter) Job {
	return Job{Width: width, Height: height, Orientation: orientation, OutWidth: outWidth, OutHeight: outHeight, Filter: filter}
}

func ignoreRow(int, Row) {}

// checkProperty is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, property)
}

func drawJob(t *rapid.T) Job {
	side := func(name string) int { return rapid.IntRange(1, 400).Draw(t, name) }
	j := Job{Width: side("width"), Height: side("height"), OutWidth: side("outWidth"), OutHeight: side("outHeight")}
	j.Orientation, j.Filter = rapid.IntRange(1, 8).Draw(t, "orientation"), Filter(rapid.IntRange(0, int(OpenCVLetterbox)).Draw(t, "filter"))
	upright := j.uprightSize()
	if rapid.IntRange(0, 4).Draw(t, "resizes width") == 4 {
		j.OutWidth = upright.X
	}
	if rapid.IntRange(0, 4).Draw(t, "resizes height") == 4 {
		j.OutHeight = upright.Y
	}
	return j
}

// pooledBytes returns the size of the buffer that j takes from the pool.
func pooledBytes(j Job, planes int) int {
	passes, place := j.plan()
	_, scratch, _ := layout(sourcePass{Source{Planes: planes}, j.Width, j.Height}, passes, place)
	return scratch
}

// resize runs j in dirty buffers on packed pixels, which it gives as so many planes. It checks that each row is read and emitted once.
func resize(t rapid.TB, j Job, unread []byte, planes int, dirt byte) []byte {
	t.Helper()
	dirty := pool.Get(pooledBytes(j, planes))
	dirty[0] = dirt
	for n := 1; n < len(dirty); n *= 2 {
		copy(dirty[n:], dirty[:n])
	}
	pool.Put(dirty)

	read := func(dst []byte, stride, planeStride, n int) error {
		for i := range n {
			packed := unread[:j.Width*channels]
			unread = unread[len(packed):]
			if planes == Packed {
				copy(dst[i*stride:], packed)
				continue
			}
			row := rowOf(packed)
			for c := range planes {
				copy(dst[i*stride+c*planeStride:], row.plane(c))
			}
		}
		return nil
	}
	size := image.Pt(j.OutWidth, j.OutHeight)
	if !j.Crop.Empty() {
		size = j.Crop.Size()
	}
	rows := make([][]byte, size.Y)
	err := j.Run(context.Background(), Source{planes, read}, func(y int, row Row) {
		if rows[y] != nil || len(row.Pix) != size.X {
			t.Fatalf("%+v: row %d came twice, or with %d pixels", j, y, len(row.Pix))
		}
		rows[y] = make([]byte, size.X*channels)
		Interleave(rows[y], row.plane(0), row.plane(1), row.plane(2))
	})
	if err != nil || len(unread) > 0 {
		t.Fatalf("%+v: error %v, %d bytes unread", j, err, len(unread))
	}
	return slices.Concat(rows...)
}
