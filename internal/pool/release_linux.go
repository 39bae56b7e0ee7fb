package pool

import "golang.org/x/sys/unix"

// releasePages frees a dead buffer's memory now, not at some later garbage collection.
func releasePages(buffer []byte) {
	// Buffers this large start on a page of their own. Elsewhere the call fails, and the collector does the job.
	if len(buffer) >= 256<<10 {
		_ = unix.Madvise(buffer[:len(buffer)&^(unix.Getpagesize()-1)], unix.MADV_DONTNEED)
	}
}

// preferHugePages saves most of a large buffer's page faults, which would cost as much as filling it.
func preferHugePages(buffer []byte) {
	if len(buffer) >= 8<<20 {
		_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // A kernel without them only runs slower.
	}
}
