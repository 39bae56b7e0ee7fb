// Glue to libheif 1.15 and later.
#include <libheif/heif.h>

typedef struct {
  int width, height, depth, alpha, premultiplied;
  int cancelled;
  enum heif_error_code code;
  enum heif_suberror_code subcode;
  char message[200];
} refprep_heif_info;

void refprep_heif_start(void);
// Describes the primary image and, unless image is NULL, decodes it to 8-bit RGB, or RGBA if it has alpha.
void refprep_heif_read(const uint8_t *file, size_t size, refprep_heif_info *info, struct heif_image **image);
// Asks a read on another thread to stop. libheif heeds it from 1.19 on, between tiles.
void refprep_heif_cancel(refprep_heif_info *info);
