package decodetest

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Process is a running or unreaped process.
type Process struct {
	ID, Parent int
	Resident   int64 // In bytes.
}

// Descendants returns the processes below the one with this id, each after its parent. It skips the test outside Linux.
func Descendants(t testing.TB, id int) (found []Process) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	children := map[int][]Process{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // The process may have ended.
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 21 {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(fields[1])
			pages, _ := strconv.ParseInt(fields[21], 10, 64)
			children[parent] = append(children[parent], Process{pid, parent, pages * int64(os.Getpagesize())})
		}
	}
	found = children[id]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].ID]...)
	}
	return found
}

// Eventually waits for something that another process brings about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// WaitForIdleDecoder waits until a library has only its template and its two spare children.
func WaitForIdleDecoder(t testing.TB) {
	t.Helper()
	Eventually(t, "only the template and its spares are left", func() bool { return len(Descendants(t, os.Getpid())) == 3 })
}
