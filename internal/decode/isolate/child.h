// What a decoder's C code uses to run in a child process. Package isolate describes the processes.
#include <stddef.h>
#include <stdint.h>

#define ISOLATE_VARIABLE "REFPREP_ISOLATED_LIBRARY"

// The descriptor on which the template and each child talk to the parent.
enum { ISOLATE_SOCKET = 3 };

// The parent sends a job, and after that only the parts of the file that the child wants.
typedef struct {
  uint64_t task, file_size, memory, cpu_seconds;
} isolate_job;

// The child sends messages. ISOLATE_WANT names a part of the file, and the rest are followed by `size` bytes.
typedef struct {
  uint64_t kind, offset, size;
} isolate_message;

enum isolate_kind {
  ISOLATE_WANT = 1,
  ISOLATE_OUTPUT,
  ISOLATE_DAMAGED,
  ISOLATE_CUT_SHORT,
  ISOLATE_UNSUPPORTED,
  ISOLATE_TOO_LARGE,
};

// Call this from a constructor. It returns at once, unless the process was started as the named library's template.
// Then it calls prepare once, and decode in each child, and the Go runtime never starts.
void isolate_serve(const char *library, void (*prepare)(void), void (*decode)(uint64_t task));

// The file is read like a stream. A read that reaches its end gives fewer bytes.
extern uint64_t isolate_file_size, isolate_position;
size_t isolate_read(void *to, size_t size);

void isolate_write(const void *output, size_t size);

// Ends the process, as returning from decode does.
_Noreturn void isolate_finish(void);

// Refuses the file and ends the process.
_Noreturn void isolate_fail(enum isolate_kind kind, const char *cause);

// Between the parts of this package.
_Noreturn void isolate_run_child(void (*decode)(uint64_t task));
void isolate_confine_template(void);
void isolate_limit_memory(uint64_t bytes);
