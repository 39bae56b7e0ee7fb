package main

import (
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// stopPacingOnLoopback picks the plainest congestion control where there is no network to congest.
// A host's default may be BBR, whose timers add to the cost of sending a tensor.
func stopPacingOnLoopback(listener net.Listener) {
	tcp := listener.(*net.TCPListener)
	if socket, err := tcp.SyscallConn(); err == nil && tcp.Addr().(*net.TCPAddr).IP.IsLoopback() {
		// A refusal only costs time.
		_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") })
	}
}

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
