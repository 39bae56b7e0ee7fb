//go:build unix

package png

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// TestPaethMatchesTheStandard tries every left, above and corner.
func TestPaethMatchesTheStandard(t *testing.T) {
	const step, size = 8, 2*256 + 8
	distance := func(a, b int) int { return max(a-b, b-a) }
	var want, above, filtered, got [size]byte
	for i := range size {
		want[i] = byte(i/(2*step)*step + i%step) // Every value stands in an even pixel.
	}
	for pair := range 1 << 16 {
		for i := range size {
			above[i] = byte(pair >> (i & step))
			var left, corner int
			if i >= step {
				left, corner = int(want[i-step]), int(above[i-step])
			}
			estimate, nearest := left+int(above[i])-corner, left
			if distance(estimate, int(above[i])) < distance(estimate, nearest) {
				nearest = int(above[i])
			}
			if distance(estimate, corner) < distance(estimate, nearest) {
				nearest = corner
			}
			filtered[i] = want[i] - byte(nearest)
		}
		if unfilter(filterPaeth, got[:], filtered[:], above[:], step); got != want {
			t.Fatalf("with %d and %d above, got %v", pair&255, pair>>8, got)
		}
	}
}

// guardedPage returns a page between two that fault when touched.
func guardedPage(t *testing.T) []byte {
	t.Helper()
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:2*size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return pages[size : 2*size]
}

func TestKernelsEqualTheirTwinWithinBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pages := [3][]byte{guardedPage(t), guardedPage(t), guardedPage(t)}
	for i := range 20_000 {
		filter, step := byte(filterSub+rng.IntN(4)), []int{1, 2, 3, 4, 6, 8}[rng.IntN(6)]
		n := step * rng.IntN(1<<rng.IntN(9)+1)
		bits := byte(rng.Uint32()) | 1 // Few bits make Paeth's ties common.
		var rows [3][]byte
		for j, page := range pages {
			rows[j] = page[i%2*(len(page)-n):][:n] // Against either guard.
			for k := range n {
				rows[j][k] = byte(rng.Uint32()) & bits
			}
		}
		got, want := rows[0], make([]byte, n)
		unfilterGo(filter, want, rows[1], rows[2], step, 0)
		unfilter(filter, got, rows[1], rows[2], step)
		if !bytes.Equal(got, want) {
			t.Fatalf("filter %d, step %d: got %v, want %v", filter, step, got, want)
		}
	}
}
