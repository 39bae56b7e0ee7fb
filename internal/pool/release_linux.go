package pool

import "golang.org/x/sys/unix"

// releasePages frees a dead buffer's memory now, not at some later garbage collection.
func releasePages(buffer []byte) {
	// Buffers this large start on a page of their own. Elsewhere the call fails, and the collector does the job.
	if len(buffer) >= 256<<10 {
		_ = unix.Madvise(buffer[:len(buffer)&^(unix.Getpagesize()-1)], unix.MADV_DONTNEED)
	}
}
