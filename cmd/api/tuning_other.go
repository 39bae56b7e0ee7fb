//go:build !linux

package main

func useBatchScheduling() {}
