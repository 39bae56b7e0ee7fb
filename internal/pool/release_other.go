//go:build !linux

package pool

func releasePages([]byte) {}

func preferHugePages([]byte) {}
