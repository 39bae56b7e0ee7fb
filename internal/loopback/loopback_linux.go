// Package loopback tunes sockets whose other end is on the same machine. It changes nothing but the socket that it is given.
package loopback

import (
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// StopPacing picks the plainest congestion control if the address is a loopback one, where there is no network to congest.
// A host's default may be BBR, whose timers add to the cost of sending a tensor.
func StopPacing(socket syscall.RawConn, address string) {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().IsLoopback() {
		// A refusal only costs time.
		_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") })
	}
}
