// Package jpegtest makes JPEGs for tests, with libjpeg's encoder. A test file cannot call C itself.
package jpegtest

/*
#cgo pkg-config: libjpeg
#include <stdio.h>
#include <stdlib.h>
#include <jpeglib.h>

static struct jpeg_compress_struct *create(unsigned char **out, unsigned long *size) {
  struct {
    struct jpeg_compress_struct info;
    struct jpeg_error_mgr errors;
  } *c = calloc(1, sizeof *c);
  c->info.err = jpeg_std_error(&c->errors);
  c->errors.trace_level = -1;  // Coarse tables draw a caution.
  jpeg_create_compress(&c->info);
  jpeg_mem_dest(&c->info, out, size);
  return &c->info;
}

static void write_row(struct jpeg_compress_struct *info, unsigned char *row) { jpeg_write_scanlines(info, &row, 1); }
*/
import "C"

import (
	"math/rand/v2"
	"runtime"
	"unsafe"
)

// Encoding says how a picture is written. Settings that libjpeg refuses end the process.
type Encoding struct {
	Width, Height   int
	Grey            bool
	H, V            int // Luma's sampling factors.
	Quality         int
	WideQuant       bool // Allow steps of over 255.
	RestartInterval int  // In MCUs.
	Optimise        bool
	// Tables gives each component's Huffman tables, 0 or 1.
	Tables [3]int
	// Shuffle, if not nil, deals the standard codes to other symbols, so that long codes become common.
	Shuffle *rand.Rand
	// Scans makes the file progressive.
	Scans []Scan
}

// A Scan is one pass of a progressive file. Before and Shift are the low bits left out before it and after it.
type Scan struct {
	Components                 []int
	First, Last, Before, Shift int
}

// Encode compresses packed RGB.
func Encode(e Encoding, rgb []byte) []byte {
	out, size := new(*C.uchar), new(C.ulong)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(out)
	pinner.Pin(size)
	info := C.create(out, size)
	defer C.free(unsafe.Pointer(info))
	defer C.jpeg_destroy_compress(info)

	e.configure(info, &pinner)
	C.jpeg_start_compress(info, C.TRUE)
	for y := range e.Height {
		C.write_row(info, (*C.uchar)(&rgb[3*e.Width*y]))
	}
	C.jpeg_finish_compress(info)
	defer C.free(unsafe.Pointer(*out))
	return C.GoBytes(unsafe.Pointer(*out), C.int(*size))
}

func (e Encoding) configure(info *C.struct_jpeg_compress_struct, pinner *runtime.Pinner) {
	info.image_width, info.image_height = C.JDIMENSION(e.Width), C.JDIMENSION(e.Height)
	info.input_components, info.in_color_space = 3, C.JCS_RGB
	C.jpeg_set_defaults(info)
	if e.Grey {
		C.jpeg_set_colorspace(info, C.JCS_GRAYSCALE)
	}
	C.jpeg_set_quality(info, C.int(e.Quality), boolean(!e.WideQuant))
	info.restart_interval, info.optimize_coding = C.uint(e.RestartInterval), boolean(e.Optimise)

	components := unsafe.Slice(info.comp_info, info.num_components)
	components[0].h_samp_factor, components[0].v_samp_factor = C.int(e.H), C.int(e.V)
	for c := range components {
		components[c].dc_tbl_no, components[c].ac_tbl_no = C.int(e.Tables[c]), C.int(e.Tables[c])
	}
	for i := 0; i < 2 && e.Shuffle != nil; i++ {
		for _, symbols := range [][]C.UINT8{info.dc_huff_tbl_ptrs[i].huffval[:12], info.ac_huff_tbl_ptrs[i].huffval[:162]} {
			e.Shuffle.Shuffle(len(symbols), func(a, b int) { symbols[a], symbols[b] = symbols[b], symbols[a] })
		}
	}

	scans := make([]C.jpeg_scan_info, len(e.Scans))
	for i, s := range e.Scans {
		scans[i] = C.jpeg_scan_info{
			comps_in_scan: C.int(len(s.Components)), Ss: C.int(s.First), Se: C.int(s.Last), Ah: C.int(s.Before), Al: C.int(s.Shift),
		}
		for j, c := range s.Components {
			scans[i].component_index[j] = C.int(c)
		}
	}
	if len(scans) > 0 {
		pinner.Pin(&scans[0])
		info.scan_info, info.num_scans = &scans[0], C.int(len(scans))
	}
}

func boolean(b bool) C.boolean {
	if b {
		return C.TRUE
	}
	return C.FALSE
}
