#include "libjpeg.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <jpeglib.h>

#include <jerror.h>

#ifndef LIBJPEG_TURBO_VERSION
#error "refprep needs libjpeg-turbo: other JPEG libraries give other pixels"
#endif

struct refprep_jpeg {
  struct jpeg_decompress_struct info;  // First, so that callbacks can cast.
  struct jpeg_error_mgr errors;
  struct jpeg_source_mgr source;
  jmp_buf escape;
  refprep_jpeg_status failure;
  const uint8_t *file;  // Set only during a call.
  size_t size;
  size_t checked;  // Where the search for padding goes on.
  size_t decoded;  // Where the search for zeros goes on.
  int started, ran_out, in_scan;
  int finishing;     // Every row has been given, so that a fault in what follows does no harm.
  int stray, zeros;  // Whether a scan had stray bytes, and whether one had a long run of zeros.
  char message[JMSG_LENGTH_MAX];
};

static void fail(refprep_jpeg *j, refprep_jpeg_status status) {
  j->failure = j->finishing ? REFPREP_JPEG_OK : j->ran_out ? REFPREP_JPEG_CUT : status;
  longjmp(j->escape, 1);
}

static void on_error(j_common_ptr info) {
  refprep_jpeg *j = (refprep_jpeg *)info;
  info->err->format_message(info, j->message);
  switch (info->err->msg_code) {
    case JERR_OUT_OF_MEMORY:
      fail(j, REFPREP_JPEG_NO_MEMORY);
      break;
    case JERR_IMAGE_TOO_BIG:
    case JERR_FRACT_SAMPLE_NOTIMPL:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_NOT_COMPILED:
      fail(j, REFPREP_JPEG_UNSUPPORTED);
      break;
    default:
      fail(j, REFPREP_JPEG_DAMAGED);
  }
}

static size_t position(refprep_jpeg *j) { return j->ran_out ? j->size : j->size - j->source.bytes_in_buffer; }

// An unfinished download leaves a stretch of zeros, which decodes as pixels and usually leaves true data over.
// Either alone is innocent: a flat picture can be all zeros, and webcams and scanners write stray bytes.
static void check_decoded_bytes(refprep_jpeg *j, size_t end) {
  enum { LONG_RUN = 64 };
  for (size_t start = j->decoded; start + LONG_RUN <= end && !j->zeros;) {
    size_t i = start + LONG_RUN;
    while (i > start && j->file[i - 1] == 0) i--;
    j->zeros = i == start;
    start = i;
  }
  j->decoded = position(j);
  if (!j->zeros || !j->stray) return;
  snprintf(j->message, sizeof j->message, "part of it is zeros, as in an unfinished download");
  j->finishing = 0;
  fail(j, REFPREP_JPEG_DAMAGED);
}

// Tells padding (bytes 00 and FF before markers) from stray bytes, when libjpeg has skipped count bytes of a scan.
// Its count may have built up over several restart intervals.
static void check_skipped_bytes(refprep_jpeg *j, size_t count, int marker) {
  enum { READ_AHEAD = 8 };  // So many bytes can be left over without any warning.
  size_t padding = 0, run = 0, end = position(j);
  for (size_t i = j->checked; i < end; i++) {
    if (j->file[i] == 0x00 || j->file[i] == 0xFF) {
      run++;
      continue;
    }
    if (run > 0 && j->file[i - 1] == 0xFF) padding += run - 1;
    run = 0;
  }
  j->checked = end;
  int before_restart = marker >= JPEG_RST0 && marker <= JPEG_RST0 + 7;
  if (j->ran_out || count > padding + run + (before_restart ? READ_AHEAD : 0)) j->stray = 1;
  // The scan itself ended within the zeros that the file ends with.
  if (run > count + (j->ran_out ? READ_AHEAD + 1 : 4 * READ_AHEAD)) j->stray = j->zeros = 1;
  check_decoded_bytes(j, end > count ? end - count : 0);
}

static void on_message(j_common_ptr info, int level) {
  refprep_jpeg *j = (refprep_jpeg *)info;
  const int *values = info->err->msg_parm.i;
  switch (info->err->msg_code) {
    case JTRC_SOS_PARAMS:
      j->in_scan = 1;
      j->checked = j->decoded = position(j);
      return;
    case JTRC_RST:
    case JTRC_PARMLESS_MARKER:
      return;
    case JWRN_EXTRANEOUS_DATA:
      if (j->in_scan) check_skipped_bytes(j, (unsigned)values[0], values[1]);
      return;
    case JWRN_ADOBE_XFORM:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
      return;
  }
  if (level < 0) on_error(info);
  j->in_scan = 0;  // Any other trace is of a segment.
}

static void do_nothing(j_decompress_ptr info) { (void)info; }

// Supplies an end marker, once. Whether the file lacked more than that shows later.
static boolean on_end_of_file(j_decompress_ptr info) {
  static const JOCTET end_marker[] = {0xFF, JPEG_EOI};
  refprep_jpeg *j = (refprep_jpeg *)info;
  int again = j->ran_out;
  j->ran_out = 1;
  // An arithmetic decoder takes a marker for zeros, without a warning.
  if (again || info->arith_code) fail(j, REFPREP_JPEG_CUT);
  j->source.next_input_byte = end_marker;
  j->source.bytes_in_buffer = sizeof end_marker;
  return TRUE;
}

static void skip(j_decompress_ptr info, long n) {
  if (n <= 0) return;
  if ((size_t)n > info->src->bytes_in_buffer) fail((refprep_jpeg *)info, REFPREP_JPEG_CUT);
  info->src->next_input_byte += n;
  info->src->bytes_in_buffer -= n;
}

static void borrow_file(refprep_jpeg *j, const uint8_t *file, size_t size) {
  j->file = file;
  j->size = size;
  if (!j->ran_out) j->source.next_input_byte = file + size - j->source.bytes_in_buffer;
}

static refprep_jpeg_status return_file(refprep_jpeg *j, refprep_jpeg_status status) {
  j->file = NULL;
  if (!j->ran_out) j->source.next_input_byte = NULL;
  return status;
}

// Tells whether the scans so far gave every component, and the first count coefficients of each to their last bit.
static int has_coefficients(refprep_jpeg *j, int count) {
  for (int c = 0; c < j->info.num_components; c++) {
    if (!j->info.comp_info[c].quant_table) return 0;
    for (int k = 0; j->info.progressive_mode && k < count; k++) {
      if (j->info.coef_bits[c][k] != 0) return 0;
    }
  }
  return 1;
}

// A progressive file's coefficients are held whole, and faulting them in page by page would cost an eighth of its time.
static void prefer_huge_pages(refprep_jpeg *j) {
#ifdef MADV_HUGEPAGE
  const uintptr_t huge = 2 << 20;
  jvirt_barray_ptr *planes = jpeg_read_coefficients(&j->info);  // In buffered mode, this reads nothing.
  for (int c = 0; c < j->info.num_components; c++) {
    const jpeg_component_info *plane = &j->info.comp_info[c];
    uintptr_t start = (uintptr_t)j->info.mem->access_virt_barray((j_common_ptr)j, planes[c], 0, 1, TRUE)[0];
    uintptr_t end = (start + sizeof(JBLOCK) * plane->width_in_blocks * plane->height_in_blocks) & -huge;
    start = (start + huge - 1) & -huge;
    if (start < end) madvise((void *)start, end - start, MADV_HUGEPAGE);
  }
#endif
}

static void read_headers(refprep_jpeg *j, const uint8_t *file, size_t size, int channels) {
  jpeg_create_decompress(&j->info);
  j->source = (struct jpeg_source_mgr){file, size, do_nothing, on_end_of_file, skip, jpeg_resync_to_restart, do_nothing};
  j->info.src = &j->source;
  jpeg_read_header(&j->info, TRUE);
  j->info.out_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_EXT_RGB : JCS_CMYK;
  // Buffered mode gives the same pixels, and lets the caller stop between parts of the input.
  j->info.buffered_image = jpeg_has_multiple_scans(&j->info);
  jpeg_start_decompress(&j->info);
  if (j->info.buffered_image) prefer_huge_pages(j);
  j->started = 1;
}

// Tells whether the last of so many scans has completed a Huffman-coded image, which then needs no end marker.
// An arithmetic decoder takes whatever follows a cut for data.
static int is_whole(refprep_jpeg *j, int scans) {
  return j->info.input_scan_number == scans && !j->info.arith_code && has_coefficients(j, DCTSIZE2);
}

static refprep_jpeg_status read_scans(refprep_jpeg *j, int scans) {
  enum { PIXELS_PER_CALL = 1 << 20, COARSE = 10 };
  for (long done = 0; done < PIXELS_PER_CALL; done += 16L * j->info.image_width) {
    int event = jpeg_consume_input(&j->info);
    if (event == JPEG_SCAN_COMPLETED) check_decoded_bytes(j, position(j));
    if (event == JPEG_REACHED_EOI || (event == JPEG_SCAN_COMPLETED && is_whole(j, scans))) {
      // libjpeg does not warn of missing scans. With an end marker, an encoder may have left fine detail out on purpose,
      // but not the coarse coefficients, which libjpeg would guess, and each version differently.
      if (!has_coefficients(j, j->ran_out ? DCTSIZE2 : COARSE)) fail(j, REFPREP_JPEG_CUT);
      jpeg_start_output(&j->info, j->info.input_scan_number);
      return REFPREP_JPEG_OK;
    }
  }
  return REFPREP_JPEG_MORE;
}

// Looks for bytes that are left over. Nothing else may be asked of libjpeg afterwards, as it may have failed.
static void finish(refprep_jpeg *j) {
  check_decoded_bytes(j, position(j));
  j->finishing = !j->info.arith_code;
  if (j->info.buffered_image) {
    jpeg_finish_output(&j->info);
  } else {
    jpeg_finish_decompress(&j->info);
  }
}

static void read_rows(refprep_jpeg *j, uint8_t *dst, size_t stride, int n) {
  enum { BATCH = 32 };
  JSAMPROW rows[BATCH];
  for (int done = 0; done < n;) {
    int count = n - done < BATCH ? n - done : BATCH;
    for (int i = 0; i < count; i++) rows[i] = dst + (done + i) * stride;
    for (int i = 0; i < count;) {
      int got = jpeg_read_scanlines(&j->info, rows + i, count - i);
      if (got == 0) fail(j, REFPREP_JPEG_CUT);
      i += got;
    }
    done += count;
  }
}

refprep_jpeg *refprep_jpeg_new(void) {
  refprep_jpeg *j = calloc(1, sizeof *j);
  if (!j) return NULL;
  j->info.err = jpeg_std_error(&j->errors);
  j->errors.error_exit = on_error;
  j->errors.emit_message = on_message;
  return j;
}

refprep_jpeg_status refprep_jpeg_start(refprep_jpeg *j, const uint8_t *file, size_t size, int channels, int scans) {
  if (j->failure || setjmp(j->escape)) return return_file(j, j->failure);
  borrow_file(j, file, size);
  if (!j->started) read_headers(j, file, size, channels);
  return return_file(j, j->info.buffered_image ? read_scans(j, scans) : REFPREP_JPEG_OK);
}

refprep_jpeg_status refprep_jpeg_read(refprep_jpeg *j, const uint8_t *file, size_t size, uint8_t *dst, size_t stride, int n) {
  if (j->failure || setjmp(j->escape)) return return_file(j, j->failure);
  borrow_file(j, file, size);
  read_rows(j, dst, stride, n);
  if (n > 0 && j->info.output_scanline == j->info.output_height) finish(j);
  return return_file(j, REFPREP_JPEG_OK);
}

int refprep_jpeg_has_stray_bytes(refprep_jpeg *j) { return j->stray; }

const char *refprep_jpeg_message(refprep_jpeg *j) { return j->message; }

void refprep_jpeg_free(refprep_jpeg *j) {
  jpeg_destroy_decompress(&j->info);
  free(j);
}
