//go:build !linux

package main

import "net"

func stopPacingOnLoopback(net.Listener) {}

func useBatchScheduling() {}
