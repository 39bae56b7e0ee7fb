//go:build !amd64 || purego

package resample

func eachInstructionSet[T any](t T, test func(T)) { test(t) }
