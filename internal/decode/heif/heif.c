#include "heif.h"

#include <stdio.h>
#include <string.h>

#define HEIF_SINCE(minor) (LIBHEIF_NUMERIC_VERSION >= (1 << 24 | (minor) << 16))

static int has_aom;

void refprep_heif_start(void) {
  enum { MOST = 8 };
  const struct heif_decoder_descriptor *decoders[MOST];
  heif_init(NULL);
  for (int n = heif_get_decoder_descriptors(heif_compression_AV1, decoders, MOST); n-- > 0;) {
    const char *name = heif_decoder_descriptor_get_id_name(decoders[n]);
    has_aom |= name && strcmp(name, "aom") == 0;
  }
}

void refprep_heif_cancel(refprep_heif_info *info) { __atomic_store_n(&info->cancelled, 1, __ATOMIC_RELAXED); }

#if HEIF_SINCE(19)
static int is_cancelled(void *info) { return __atomic_load_n(&((refprep_heif_info *)info)->cancelled, __ATOMIC_RELAXED); }
#endif

// The message belongs to the context, so it is copied.
static int succeeds(refprep_heif_info *info, struct heif_error error) {
  info->code = error.code;
  info->subcode = error.subcode;
  snprintf(info->message, sizeof info->message, "%s", error.message ? error.message : "");
  return error.code == heif_error_Ok;
}

static void decode(struct heif_image_handle *handle, int is_av1, refprep_heif_info *info, struct heif_image **image) {
  struct heif_decoding_options *options = heif_decoding_options_alloc();
  options->convert_hdr_to_8bit = 1;
  // libaom keeps to the calling thread, where dav1d starts one for each core.
  if (is_av1 && has_aom) options->decoder_id = "aom";
#if HEIF_SINCE(19)
  options->cancel_decoding = is_cancelled;
  options->progress_user_data = info;
#endif
#if HEIF_SINCE(21)
  options->num_codec_threads = 1;
#endif
  enum heif_chroma chroma = info->alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  succeeds(info, heif_decode_image(handle, image, heif_colorspace_RGB, chroma, options));
  heif_decoding_options_free(options);
}

void refprep_heif_read(const uint8_t *file, size_t size, refprep_heif_info *info, struct heif_image **image) {
  struct heif_context *context = heif_context_alloc();
  struct heif_image_handle *handle = NULL;
  heif_context_set_max_decoding_threads(context, 0);
  if (succeeds(info, heif_context_read_from_memory_without_copy(context, file, size, NULL)) &&
      succeeds(info, heif_context_get_primary_image_handle(context, &handle))) {
    info->width = heif_image_handle_get_width(handle);
    info->height = heif_image_handle_get_height(handle);
    info->depth = heif_image_handle_get_luma_bits_per_pixel(handle);
    info->alpha = heif_image_handle_has_alpha_channel(handle);
    info->premultiplied = heif_image_handle_is_premultiplied_alpha(handle);
    if (image) decode(handle, heif_has_compatible_brand(file, (int)size, "avif") == 1, info, image);
    heif_image_handle_release(handle);
  }
  heif_context_free(context);
}
