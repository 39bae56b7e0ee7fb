//go:build !linux

package loopback

import "syscall"

// StopPacing has nothing to do outside Linux.
func StopPacing(syscall.RawConn, string) {}
