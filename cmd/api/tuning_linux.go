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

// quietenMonitor keeps the runtime's monitor thread, the first that it starts, from preempting a worker.
// It wakes some 40 times in a request that ends a pause, and loses nothing by waiting for its turn.
func quietenMonitor() {
	tasks, err := os.Open("/proc/self/task")
	if err != nil {
		return
	}
	defer tasks.Close()
	if threads, _ := tasks.Readdirnames(2); len(threads) == 2 { // In the order of their birth.
		monitor, _ := strconv.Atoi(threads[1])
		if policy, err := unix.SchedGetAttr(monitor, 0); err == nil && policy.Policy == unix.SCHED_NORMAL {
			policy.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(monitor, policy, 0)
		}
	}
}
