// Glue to libtiff. All of it runs in a child process, which ends with the job and so frees nothing.
#include "page.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tiffio.h>

#include "../isolate/child.h"

static int opened, reached_end;
static uint64_t bytes_read;
static char complaint[200] = "libtiff cannot read it";

static _Noreturn void fail(void) { isolate_fail(reached_end ? ISOLATE_CUT_SHORT : ISOLATE_DAMAGED, complaint); }

// While it opens a file, libtiff also reports errors in tags that it can do without.
static void on_error(const char *module, const char *format, va_list arguments) {
  (void)module;
  vsnprintf(complaint, sizeof complaint, format, arguments);
  if (opened) fail();
}

// Some warnings mean that libtiff is about to make pixels up.
static void on_warning(const char *module, const char *format, va_list arguments) {
  static const char *const harmful[] = {
      "Premature", "premature", "Line length mismatch", "bad Huffman code", "bad arithmetic code", "instead of RST",
      "reading of \"Color", "reading of \"YCbCr", "reading of \"ReferenceBlackWhite", "reading of \"JPEGTables",
  };
  char text[sizeof complaint];
  (void)module;
  vsnprintf(text, sizeof text, format, arguments);
  for (size_t i = 0; i < sizeof harmful / sizeof *harmful; i++)
    if (strstr(text, harmful[i])) strcpy(complaint, text), fail();
}

static tmsize_t read_file(thandle_t file, void *to, tmsize_t size) {
  (void)file;
  tmsize_t got = isolate_read(to, size);
  reached_end |= got < size;
  bytes_read += got;
  return got;
}

static toff_t seek_file(thandle_t file, toff_t offset, int from) {
  (void)file;
  return isolate_position = offset + (from == SEEK_CUR ? isolate_position : from == SEEK_END ? isolate_file_size : 0);
}

static toff_t size_of_file(thandle_t file) { return (void)file, isolate_file_size; }

static int close_file(thandle_t file) { return (void)file, 0; }

static void *allocate(size_t count, size_t size) {
  void *block = calloc(count, size);
  if (!block) fail();
  return block;
}

static void describe(TIFF *tiff, refprep_tiff_page *page) {
  uint16_t extras, *meanings, *colours[3];
  char why_not[1024];
  page->photometric = page->extra = page->orientation = REFPREP_TIFF_ABSENT;
  page->ink_set = INKSET_CMYK;
  page->directory_size = MIN(bytes_read, isolate_file_size);
  TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page->width);
  TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page->height);
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page->photometric);
  TIFFGetField(tiff, TIFFTAG_ORIENTATION, &page->orientation);
  TIFFGetField(tiff, TIFFTAG_INKSET, &page->ink_set);
  TIFFGetField(tiff, TIFFTAG_COMPRESSION, &page->compression);
  TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page->depth);
  TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
  TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &page->sample_format);
  TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &page->planar);
  TIFFGetFieldDefaulted(tiff, TIFFTAG_FILLORDER, &page->fill_order);
  if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings) && extras > 0) page->extra = meanings[0];
  if (page->depth <= 8 && TIFFGetField(tiff, TIFFTAG_COLORMAP, colours, colours + 1, colours + 2))
    for (int c = 0; c < 3; c++) memcpy(page->colour_map[c], colours[c], sizeof **colours << page->depth);
  page->has_rgba = TIFFRGBAImageOK(tiff, why_not);

  if ((page->tiled = TIFFIsTiled(tiff))) {
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page->tile_width);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page->tile_height);
  } else {
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &page->tile_height);
    page->tile_width = page->width;
    page->tile_height = MIN(page->tile_height, page->height);
  }
  for (uint32_t i = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff); i-- > 0;)
    page->largest_tile = MAX(page->largest_tile, MIN(TIFFGetStrileByteCount(tiff, i), isolate_file_size));

  // Both OpenCV and Pillow let libjpeg convert the colours.
  if (page->compression == COMPRESSION_JPEG && page->photometric == PHOTOMETRIC_YCBCR && page->planar == PLANARCONFIG_CONTIG) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page->photometric = PHOTOMETRIC_RGB;
  }
}

// Returns where the rows start if the file holds them just as send_samples would send them, or else 0.
static uint64_t find_bare_rows(TIFF *tiff, const refprep_tiff_page *page) {
  if (page->compression != COMPRESSION_NONE || page->tiled || page->planar != PLANARCONFIG_CONTIG || page->depth > 8 ||
      page->fill_order != FILLORDER_MSB2LSB || page->tile_height == 0)
    return 0;
  uint64_t start = TIFFGetStrileOffset(tiff, 0), end = start;
  for (uint64_t strip = 0, top = 0; top < page->height; strip++, top += page->tile_height) {
    uint64_t size = TIFFScanlineSize64(tiff) * MIN(page->tile_height, page->height - top);
    if (TIFFGetStrileOffset(tiff, strip) != end || TIFFGetStrileByteCount(tiff, strip) < size) return 0;
    end += size;
  }
  return start;
}

static void send_page(TIFF *tiff, refprep_tiff_page *page) {
  void *field = NULL;
  if (TIFFGetField(tiff, TIFFTAG_DNGVERSION, &field)) isolate_fail(ISOLATE_UNSUPPORTED, "a camera's raw data (DNG)");
  if (!TIFFIsCODECConfigured(page->compression)) {
    const TIFFCodec *codec = TIFFFindCODEC(page->compression);
    snprintf(complaint, sizeof complaint, "compression %d (%s), which the server's libtiff lacks,", page->compression,
             codec ? codec->name : "not a standard one");
    isolate_fail(ISOLATE_UNSUPPORTED, complaint);
  }
  if (page->orientation == REFPREP_TIFF_ABSENT) TIFFGetField(tiff, TIFFTAG_XMLPACKET, &page->xmp_size, &field);
  page->xmp_size = MIN(page->xmp_size, REFPREP_TIFF_MAX_XMP);
  page->bare_rows = find_bare_rows(tiff, page);
  isolate_write(page, sizeof *page);
  if (page->xmp_size > 0) isolate_write(field, page->xmp_size);
}

static void send_samples(TIFF *tiff, const refprep_tiff_page *page) {
  size_t row_size = page->tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff), tile_size = row_size * page->tile_height;
  size_t across = howmany(page->width, page->tile_width), planes = page->planar == PLANARCONFIG_SEPARATE ? page->samples : 1;
  char *band = allocate(across * planes, tile_size);
  for (uint32_t top = 0; top < page->height; top += page->tile_height) {
    size_t rows = MIN(page->tile_height, page->height - top);
    for (size_t i = 0; i < across * planes; i++) {
      char *tile = band + i * tile_size;
      tmsize_t size = page->tiled ? TIFFReadTile(tiff, tile, i % across * page->tile_width, top, 0, i / across)
                                  : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, i), tile, rows * row_size);
      if (size < (tmsize_t)(rows * row_size)) fail();
      if (page->depth == 16 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) TIFFSwabArrayOfShort((uint16_t *)tile, size / 2);
    }
    if (across * planes == 1) {
      isolate_write(band, rows * row_size);
      continue;
    }
    for (size_t y = 0; y < rows; y++)
      for (size_t i = 0; i < across * planes; i++) isolate_write(band + i * tile_size + y * row_size, row_size);
  }
}

static void send_rgba(TIFF *tiff, const refprep_tiff_page *page) {
  TIFFRGBAImage image;
  char why_not[1024];
  if (!TIFFRGBAImageBegin(&image, tiff, 1, why_not)) isolate_fail(ISOLATE_UNSUPPORTED, "this layout of colours");
  image.req_orientation = image.orientation; // The rows stay as stored.
  // libtiff takes the size of its buffer, which it rounds up, for that of an uncompressed tile, and then calls it wrong.
  if (page->tiled && page->compression == COMPRESSION_NONE) TIFFReadBufferSetup(tiff, allocate(1, TIFFTileSize(tiff)), TIFFTileSize(tiff));
  uint32_t *band = allocate((size_t)page->width * MIN(page->tile_height, page->height), sizeof *band);
  for (uint32_t top = 0; top < page->height; top += page->tile_height) {
    size_t rows = MIN(page->tile_height, page->height - top);
    image.row_offset = top;
    if (!TIFFRGBAImageGet(&image, band, page->width, rows)) fail();
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) TIFFSwabArrayOfLong(band, rows * page->width);
    isolate_write(band, rows * page->width * sizeof *band);
  }
}

static void decode(uint64_t task) {
  static refprep_tiff_page page;
  TIFF *tiff = TIFFClientOpen("TIFF", "rm", NULL, read_file, read_file, seek_file, close_file, size_of_file, NULL, NULL);
  if (!tiff) fail();
  describe(tiff, &page);
  opened = 1;
  reached_end = errno = 0;
  if (task == REFPREP_TIFF_PAGE) send_page(tiff, &page);
  if (task == REFPREP_TIFF_SAMPLES) send_samples(tiff, &page);
  if (task == REFPREP_TIFF_RGBA) send_rgba(tiff, &page);
}

static void prepare(void) {
  TIFFSetErrorHandler(on_error);
  TIFFSetWarningHandler(on_warning);
}

__attribute__((constructor)) static void serve(void) { isolate_serve("libtiff", prepare, decode); }
