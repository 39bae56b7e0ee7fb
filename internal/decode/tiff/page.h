// What the child process that runs libtiff says about the first page of a file.
#include <stdint.h>

enum refprep_tiff_task {
  // A refprep_tiff_page, and then xmp_size bytes.
  REFPREP_TIFF_PAGE,
  // For each row, each plane's samples as stored, as wide as its tiles together. Samples of 16 bits are big-endian.
  REFPREP_TIFF_SAMPLES,
  // Rows from libtiff's own conversion to 8-bit RGBA, which is what OpenCV uses.
  REFPREP_TIFF_RGBA,
};

enum { REFPREP_TIFF_ABSENT = 0xffff, REFPREP_TIFF_MAX_XMP = 256 << 10 };

// A strip counts as a tile of the image's width.
typedef struct {
  // Where the rows start, if they follow one another and need no decoding; or else 0.
  uint64_t bare_rows;
  uint32_t width, height, tile_width, tile_height;
  // The bytes that libtiff read to open the file, and those of the largest compressed tile.
  uint32_t directory_size, largest_tile;
  uint32_t xmp_size;
  uint16_t depth, samples, sample_format, compression, planar, fill_order, ink_set, tiled, has_rgba;
  // These may be REFPREP_TIFF_ABSENT. extra is the meaning of the first sample after a pixel's colour.
  uint16_t photometric, extra, orientation;
  uint16_t colour_map[3][256];
} refprep_tiff_page;
