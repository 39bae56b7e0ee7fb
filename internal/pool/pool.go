// Package pool recycles large byte buffers, which saves clearing them and faulting their pages in.
//
// Unlike sync.Pool it keeps a bounded amount, and gives the rest back to the system at once,
// so that the process's resident memory follows the server's memory budget.
package pool

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	smallest     = 4 << 10
	maxIdleBytes = 64 << 20
	maxIdleCount = 256
)

var idle struct {
	sync.Mutex
	buffers [][]byte // Oldest first.
	bytes   int
}

// capacityFor rounds n up to one of four sizes per doubling.
func capacityFor(n int) int {
	n = max(n, smallest)
	step := 1 << (bits.Len(uint(n-1)) - 3)
	return (n + step - 1) &^ (step - 1)
}

// Get returns n bytes, aligned for any element type. They hold whatever their last user left.
func Get(n int) []byte {
	capacity := capacityFor(n)
	idle.Lock()
	for i, buffer := range slices.Backward(idle.buffers) {
		if cap(buffer) == capacity {
			idle.buffers = slices.Delete(idle.buffers, i, i+1)
			idle.bytes -= capacity
			idle.Unlock()
			return buffer[:n]
		}
	}
	idle.Unlock()
	buffer := make([]byte, capacity)
	preferHugePages(buffer)
	return buffer[:n]
}

// Put takes back a buffer from Get, which must not be used again. A nil buffer is ignored.
func Put(buffer []byte) {
	if cap(buffer) == 0 {
		return
	}
	if cap(buffer) > maxIdleBytes {
		releasePages(buffer[:cap(buffer)])
		return
	}
	var evicted [][]byte
	idle.Lock()
	idle.buffers = append(idle.buffers, buffer)
	idle.bytes += cap(buffer)
	for idle.bytes > maxIdleBytes || len(idle.buffers) > maxIdleCount {
		evicted = append(evicted, idle.buffers[0])
		idle.bytes -= cap(idle.buffers[0])
		idle.buffers = slices.Delete(idle.buffers, 0, 1)
	}
	idle.Unlock()
	for _, old := range evicted {
		releasePages(old[:cap(old)])
	}
}
