// Package libdeflate inflates a whole zlib stream at once, two to four times as fast as klauspost/compress.
package libdeflate

/*
#cgo pkg-config: libdeflate
#include <libdeflate.h>
*/
import "C"

import "unsafe"

// Inflate reports whether src starts with a sound zlib stream of exactly len(dst) bytes, and if so fills dst.
func Inflate(dst, src []byte) bool {
	decompressor := C.libdeflate_alloc_decompressor()
	if decompressor == nil {
		return false
	}
	defer C.libdeflate_free_decompressor(decompressor)
	return C.libdeflate_zlib_decompress(decompressor,
		unsafe.Pointer(unsafe.SliceData(src)), C.size_t(len(src)),
		unsafe.Pointer(unsafe.SliceData(dst)), C.size_t(len(dst)), nil) == C.LIBDEFLATE_SUCCESS
}
