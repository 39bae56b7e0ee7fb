// Glue to libheif 1.12 and later. It runs in a child process, which ends with the job and so frees nothing.
#include <libheif/heif_plugin.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "../isolate/child.h"
#include "picture.h"

static void load_plugins(void) {
#if REFPREP_HEIF_SINCE(13)
  heif_init(NULL);
#endif
}

refprep_heif_decoders refprep_heif_find_decoders(void) {
  load_plugins();
  refprep_heif_decoders found = {heif_have_decoder_for_format(heif_compression_HEVC), heif_have_decoder_for_format(heif_compression_AV1)};
#if REFPREP_HEIF_SINCE(13)
  heif_deinit();
#endif
  return found;
}

static void check(struct heif_error error) {
  enum { PLUGIN_LOADING_ERROR = 11 }; // Older headers lack its name.
  char text[200];
  if (error.code == heif_error_Ok) return;
  if (error.code == heif_error_Memory_allocation_error || error.subcode == heif_suberror_Security_limit_exceeded)
    isolate_fail(ISOLATE_TOO_LARGE, error.message);
  if (error.subcode == heif_suberror_End_of_data) isolate_fail(ISOLATE_CUT_SHORT, "");
  // An older libheif takes an image of a newer kind for a missing one, and allows an auxiliary image only one owner.
  int too_new = strstr(error.message, "'pitm' box references") || strstr(error.message, "Non-existing aux image") ||
                strstr(error.message, "Too many auxiliary");
  if (too_new || error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype ||
      (int)error.code == PLUGIN_LOADING_ERROR) {
    snprintf(text, sizeof text, "a codec or feature that the server's libheif %s lacks (%.120s)", heif_get_version(), error.message);
    isolate_fail(ISOLATE_UNSUPPORTED, text);
  }
  isolate_fail(ISOLATE_DAMAGED, error.message);
}

static int64_t position(void *file) { return (void)file, isolate_position; }

static int read_file(void *to, size_t size, void *file) { return (void)file, isolate_read(to, size) < size; }

static int seek_file(int64_t to, void *file) { return (void)file, (isolate_position = to) > isolate_file_size; }

static enum heif_reader_grow_status reaches(int64_t size, void *file) {
  (void)file;
  return (uint64_t)size <= isolate_file_size ? heif_reader_grow_status_size_reached : heif_reader_grow_status_size_beyond_eof;
}

static void send_header(const struct heif_image_handle *handle) {
  refprep_heif_header header = {
      heif_image_handle_get_width(handle),
      heif_image_handle_get_height(handle),
      heif_image_handle_get_ispe_width(handle),
      heif_image_handle_get_ispe_height(handle),
      heif_image_handle_get_luma_bits_per_pixel(handle),
      heif_image_handle_has_alpha_channel(handle),
      heif_image_handle_is_premultiplied_alpha(handle),
  };
  isolate_write(&header, sizeof header);
}

static struct heif_image *decode_image(const struct heif_image_handle *handle) {
  struct heif_image *image;
  struct heif_decoding_options *options = heif_decoding_options_alloc();
#if REFPREP_HEIF_SINCE(21)
  options->num_codec_threads = 1;
#endif
#if REFPREP_HEIF_SINCE(23)
  options->output_image_nclx_profile_passthrough = 1;
#endif
  check(heif_decode_image(handle, &image, heif_colorspace_undefined, heif_chroma_undefined, options));
  if (heif_image_has_channel(image, heif_channel_interleaved)) { // An uncompressed image may come so.
    heif_image_release(image);
    check(heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_444, options));
  }
  return image;
}

static void send_planes(const struct heif_image *image) {
  static const enum heif_channel ycbcr[] = {heif_channel_Y, heif_channel_Cb, heif_channel_Cr, heif_channel_Alpha},
                                 gbr[] = {heif_channel_G, heif_channel_B, heif_channel_R, heif_channel_Alpha};
  const enum heif_channel *channels = heif_image_get_colorspace(image) == heif_colorspace_RGB ? gbr : ycbcr;
  refprep_heif_planes planes = {
      .width = heif_image_get_width(image, channels[0]),
      .height = heif_image_get_height(image, channels[0]),
      .matrix = channels == gbr ? heif_matrix_coefficients_RGB_GBR : heif_matrix_coefficients_unspecified,
      .full_range = 1,
  };
  struct heif_color_profile_nclx *colours;
  if (channels == ycbcr && heif_image_get_nclx_color_profile(image, &colours).code == heif_error_Ok) {
    planes.matrix = colours->matrix_coefficients;
    planes.full_range = colours->full_range_flag;
  }
  struct {
    const uint8_t *samples;
    int stride, width, height;
  } plane[4];
  for (int c = 0; c < 4; c++) {
    if (!heif_image_has_channel(image, channels[c])) continue;
    planes.depth[c] = heif_image_get_bits_per_pixel_range(image, channels[c]);
    plane[c].samples = heif_image_get_plane_readonly(image, channels[c], &plane[c].stride);
    plane[c].width = heif_image_get_width(image, channels[c]);
    plane[c].height = heif_image_get_height(image, channels[c]);
  }
  if (planes.depth[0] == 0) isolate_fail(ISOLATE_UNSUPPORTED, "this layout of colours");
  if (planes.depth[3] > 0 && (plane[3].width != planes.width || plane[3].height != planes.height))
    isolate_fail(ISOLATE_UNSUPPORTED, "alpha of another size than the image, which the server's libheif cannot fit to it,");
  planes.halved = planes.depth[1] > 0 && plane[1].width < planes.width;
  isolate_write(&planes, sizeof planes);

  for (int y = 0; y < planes.height; y++)
    for (int c = 0; c < 4; c++) {
      if (planes.depth[c] == 0) continue;
      size_t size = howmany(planes.depth[c], 8), wanted = planes.halved && c % 3 ? howmany(planes.width, 2) : planes.width;
      size_t present = MIN(wanted, (size_t)plane[c].width);
      size_t from = MIN(plane[c].height < planes.height ? y / 2 : y, plane[c].height - 1);
      const uint8_t *row = plane[c].samples + from * plane[c].stride;
      isolate_write(row, present * size);
      // Cropping may leave Cb and Cr one sample short.
      for (; present < wanted; wanted--) isolate_write(row + (present - 1) * size, size);
    }
}

#if REFPREP_HEIF_SINCE(15) && !REFPREP_HEIF_SINCE(19)
// These versions turn every frame into RGB, whatever is asked for, and that takes nearly as long as decoding it.
// So the best decoder is registered again, under a higher priority, with a last step that sends the frame itself.
static struct heif_decoder_plugin decoder, shortcut;
static struct heif_color_profile_nclx *declared_colours;

static int highest_priority(enum heif_compression_format format) { return decoder.does_support_format(format) ? INT_MAX : 0; }

static struct heif_error decode_and_send(void *state, struct heif_image **frame) {
  struct heif_error error = decoder.decode_image(state, frame);
  if (error.code != heif_error_Ok || !*frame) return error;
  if (declared_colours) heif_image_set_nclx_color_profile(*frame, declared_colours);
  send_planes(*frame);
  isolate_finish();
}

static void take_shortcut(const struct heif_image_handle *handle, enum heif_compression_format format) {
  const struct heif_decoder_descriptor *best;
  // A descriptor is the plug-in itself. That is not promised, so it is relied on only in the version that is known.
  if (heif_get_version_number() >> 16 != LIBHEIF_NUMERIC_VERSION >> 16 || heif_get_decoder_descriptors(format, &best, 1) < 1) return;
  shortcut = decoder = *(const struct heif_decoder_plugin *)best;
  shortcut.init_plugin = NULL;
  shortcut.does_support_format = highest_priority;
  shortcut.decode_image = decode_and_send;
  if (heif_image_handle_get_nclx_color_profile(handle, &declared_colours).code != heif_error_Ok) declared_colours = NULL;
  heif_register_decoder_plugin(&shortcut);
}
#else
#define take_shortcut(handle, format) (void)0
#endif

static void decode(uint64_t task) {
  static const struct heif_reader reader = {
      .reader_api_version = 1, .get_position = position, .read = read_file, .seek = seek_file, .wait_for_file_size = reaches};
  struct heif_context *context = heif_context_alloc();
  struct heif_image_handle *handle;
#if REFPREP_HEIF_SINCE(13)
  heif_context_set_max_decoding_threads(context, 0);
#endif
  check(heif_context_read_from_reader(context, &reader, NULL, NULL));
  check(heif_context_get_primary_image_handle(context, &handle));
  if (task == REFPREP_HEIF_HEADER) return send_header(handle);
  if (task != REFPREP_HEIF_PLANES) take_shortcut(handle, task == REFPREP_HEIF_AV1_FRAME ? heif_compression_AV1 : heif_compression_HEVC);
  send_planes(decode_image(handle));
}

__attribute__((constructor)) static void serve(void) { isolate_serve("libheif", load_plugins, decode); }
