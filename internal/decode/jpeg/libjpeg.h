// Glue to libjpeg, whose errors are long jumps that must not cross Go frames.
#include <stddef.h>
#include <stdint.h>

typedef struct refprep_jpeg refprep_jpeg;

typedef enum {
  REFPREP_JPEG_OK,
  REFPREP_JPEG_MORE,
  REFPREP_JPEG_CUT,
  REFPREP_JPEG_DAMAGED,
  REFPREP_JPEG_UNSUPPORTED,
  REFPREP_JPEG_NO_MEMORY,
} refprep_jpeg_status;

// Each call is given the whole file again, since C may not keep a pointer to Go memory.

refprep_jpeg *refprep_jpeg_new(void);
// Reads the headers and, of a file with several scans, the next part. Call it again while it returns MORE.
refprep_jpeg_status refprep_jpeg_start(refprep_jpeg *j, const uint8_t *file, size_t size, int channels, int scans);
// Decodes n rows and, after the last row, checks the end of the file.
refprep_jpeg_status refprep_jpeg_read(refprep_jpeg *j, const uint8_t *file, size_t size, uint8_t *dst, size_t stride, int n);
// Tells whether a scan was followed by bytes that are neither padding nor a segment.
int refprep_jpeg_has_stray_bytes(refprep_jpeg *j);
// Describes the last failure.
const char *refprep_jpeg_message(refprep_jpeg *j);
void refprep_jpeg_free(refprep_jpeg *j);
