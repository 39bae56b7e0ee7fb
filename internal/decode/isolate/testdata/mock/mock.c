#include "mock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../child.h"

static char buffer[1 << 20];
// Blocks pass through here, so that the compiler cannot know what is in them.
static char *volatile block;

static int recurse(volatile int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }

static void decode(uint64_t task) {
  switch (task) {
  case MOCK_COPY:
    for (size_t size = 1, n; (n = isolate_read(buffer, size)) > 0; size = size * 3 % 200003) isolate_write(buffer, n);
    break;
  case MOCK_BABBLE:
    if (write(ISOLATE_SOCKET, buffer, isolate_read(buffer, sizeof buffer)) < 0) abort();
    break;
  case MOCK_SPIN:
    isolate_write(&(int32_t){getpid()}, sizeof(int32_t));
    isolate_write(buffer, 100000); // So much is sent at once.
    for (;;) block = NULL;
  case MOCK_CRASH:
    recurse(0);
    break;
  case MOCK_ALLOCATE:
    block = malloc(MOCK_ALLOCATED_BYTES);
    memset(block, 1, MOCK_ALLOCATED_BYTES);
    isolate_write(block, 1);
    break;
  case MOCK_SHOW_NEW_MEMORY:
    for (size_t size = 16; size < MOCK_SHOWN_BYTES; size *= 2) {
      block = malloc(size);
      memset(block, 0x5a, size);
      free(block);
      block = malloc(size);
      isolate_write(block, size);
    }
    break;
  case MOCK_OPEN_A_FILE:
    isolate_write(&(char){open("/dev/null", O_RDONLY) >= 0}, 1);
  }
}

static void prepare(void) {}

__attribute__((constructor)) static void serve(void) { isolate_serve("mock", prepare, decode); }
