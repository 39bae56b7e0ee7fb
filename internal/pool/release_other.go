//go:build !linux

package pool

func releasePages([]byte) {}
