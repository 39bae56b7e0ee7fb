// A child: it takes one job, fetches the parts of the file that its decoder reads, and sends the output back.
#include "child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

uint64_t isolate_file_size, isolate_position;

// Small reads and writes are gathered, since each message wakes the other process.
enum { BUFFER_SIZE = 128 << 10 };
static struct {
  uint64_t offset, size;
  char bytes[BUFFER_SIZE];
} input, output;

static void send_all(const void *from, size_t size) {
  for (ssize_t n; size > 0; from = (const char *)from + n, size -= n)
    if ((n = write(ISOLATE_SOCKET, from, size)) <= 0) _exit(1);
}

static void receive_all(void *to, size_t size) {
  for (ssize_t n; size > 0; to = (char *)to + n, size -= n)
    if ((n = read(ISOLATE_SOCKET, to, size)) <= 0) _exit(1);
}

static void send_message(enum isolate_kind kind, const void *body, size_t size) {
  isolate_message message = {kind, 0, size};
  ssize_t sent = writev(ISOLATE_SOCKET, (struct iovec[]){{&message, sizeof message}, {(void *)body, size}}, 2) - sizeof message;
  if (sent < 0) _exit(1);
  send_all((const char *)body + sent, size - sent);
}

static void fetch(void *to, size_t size) {
  send_all(&(isolate_message){ISOLATE_WANT, isolate_position, size}, sizeof(isolate_message));
  receive_all(to, size);
}

size_t isolate_read(void *to, size_t size) {
  if (isolate_position >= isolate_file_size) return 0;
  size = MIN(size, isolate_file_size - isolate_position);
  if (size > BUFFER_SIZE / 2) {
    fetch(to, size);
  } else {
    if (isolate_position < input.offset || isolate_position + size > input.offset + input.size) {
      input.offset = isolate_position;
      input.size = MIN(BUFFER_SIZE, isolate_file_size - isolate_position);
      fetch(input.bytes, input.size);
    }
    memcpy(to, input.bytes + (isolate_position - input.offset), size);
  }
  isolate_position += size;
  return size;
}

static void flush(void) {
  if (output.size > 0) send_message(ISOLATE_OUTPUT, output.bytes, output.size);
  output.size = 0;
}

void isolate_write(const void *from, size_t size) {
  if (size > BUFFER_SIZE / 2 || output.size + size > BUFFER_SIZE) flush();
  if (size > BUFFER_SIZE / 2) {
    send_message(ISOLATE_OUTPUT, from, size);
  } else {
    memcpy(output.bytes + output.size, from, size);
    output.size += size;
  }
}

void isolate_finish(void) {
  flush();
  _exit(0);
}

void isolate_fail(enum isolate_kind kind, const char *cause) {
  // Libraries report a failed allocation as all sorts of things.
  if (errno == ENOMEM) kind = ISOLATE_TOO_LARGE, cause = "it needs more memory than its declared size accounts for";
  send_message(kind, cause, strlen(cause));
  _exit(0);
}

static void report_crash(int signal) {
  (void)signal;
  isolate_fail(ISOLATE_DAMAGED, "its decoder crashed on it");
}

static void report_overtime(int signal) {
  (void)signal;
  errno = 0;
  isolate_fail(ISOLATE_TOO_LARGE, "it has so many parts that reading its header takes too long");
}

void isolate_run_child(void (*decode)(uint64_t task)) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  signal(SIGABRT, report_crash);
  signal(SIGSEGV, report_crash);
  signal(SIGXCPU, report_overtime);
  send_all(&(int32_t){getpid()}, sizeof(int32_t));

  isolate_job job;
  receive_all(&job, sizeof job);
  isolate_file_size = job.file_size;
  isolate_limit_memory(job.memory);
  if (job.cpu_seconds > 0) setrlimit(RLIMIT_CPU, &(struct rlimit){job.cpu_seconds, job.cpu_seconds + 1});
  errno = 0;
  decode(job.task);
  isolate_finish();
}
