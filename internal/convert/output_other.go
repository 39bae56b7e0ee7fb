//go:build !linux

package convert

import "errors"

func writeUnnamed(string, contents) error { return errors.ErrUnsupported }
