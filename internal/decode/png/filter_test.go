//go:build unix

package png

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPaethMatchesTheStandard(t *testing.T) {
	distance := func(a, b int) int { return max(a-b, b-a) }
	for i := range 1 << 24 {
		left, above, corner := i>>16, i>>8&255, i&255
		estimate, want := left+above-corner, left
		if distance(estimate, above) < distance(estimate, want) {
			want = above
		}
		if distance(estimate, corner) < distance(estimate, want) {
			want = corner
		}
		if got := paeth(left, above, corner); got != want {
			t.Fatalf("paeth(%d, %d, %d) = %d, want %d", left, above, corner, got, want)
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
