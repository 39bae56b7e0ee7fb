package main

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// useBatchScheduling keeps a thread that wakes from preempting a worker; later threads inherit that. Otherwise the runtime's
// monitor interrupts a request some 40 times, and in a flood each refusal does.
func useBatchScheduling() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if policy, err := unix.SchedGetAttr(id, 0); err == nil && policy.Policy == unix.SCHED_NORMAL {
			policy.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(id, policy, 0) // A refusal only costs time.
		}
	}
}
