// What the child process that runs libheif says about the primary image of a file.
#include <libheif/heif.h>

#define REFPREP_HEIF_SINCE(minor) (LIBHEIF_NUMERIC_VERSION >= (1 << 24 | (minor) << 16))

enum refprep_heif_task {
  // A refprep_heif_header.
  REFPREP_HEIF_HEADER,
  // A refprep_heif_planes, and then, for each row of the upright image, that row of each plane.
  REFPREP_HEIF_PLANES,
  // The same, where the caller knows that the primary image is the codec's frame as it is.
  REFPREP_HEIF_HEVC_FRAME,
  REFPREP_HEIF_AV1_FRAME,
};

typedef struct {
  // The coded size is that before the image is cropped and turned.
  int32_t width, height, coded_width, coded_height;
  int32_t depth, alpha, premultiplied;
} refprep_heif_header;

// The planes are Y, Cb, Cr and alpha. RGB is G, B, R with the identity matrix, as in AV1 and HEVC.
typedef struct {
  int32_t width, height;
  // A plane of depth 0 is absent. Samples of over 8 bits take two bytes, in the machine's order.
  int32_t depth[4];
  // halved is set if Cb and Cr have one sample for two columns.
  int32_t halved, matrix, full_range;
} refprep_heif_planes;

typedef struct {
  int hevc, av1;
} refprep_heif_decoders;

// This alone runs in the calling process. It reads no image.
refprep_heif_decoders refprep_heif_find_decoders(void);
