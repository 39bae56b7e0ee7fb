// What a child's memory holds, how much it gets, and which system calls it may make. Only Linux enforces these.
#define _GNU_SOURCE
#include "child.h"

#ifndef __linux__
void isolate_confine_template(void) {}
void isolate_limit_memory(uint64_t bytes) { (void)bytes; }
#else
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREAD_STACK = 1 << 20 };

// The address space that a child has before its job begins.
static uint64_t baseline;

#if defined(__x86_64__) || defined(__aarch64__)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// Leaves no way to open a file or a socket, or to read another process. Without sched_getaffinity,
// dav1d keeps to one thread, which libheif cannot ask of it before version 1.21.
static int filter_system_calls(void) {
  struct sock_filter rules[] = {
      LOAD(arch),
#ifdef __x86_64__
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0), REFUSE, LOAD(nr), ALLOW(fork), ALLOW(dup2),
#else
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_AARCH64, 1, 0), REFUSE, LOAD(nr), ALLOW(dup3),
#endif
      ALLOW(read), ALLOW(write), ALLOW(writev), ALLOW(recvmsg), ALLOW(close),
      ALLOW(brk), ALLOW(mmap), ALLOW(mremap), ALLOW(munmap), ALLOW(mprotect), ALLOW(madvise), ALLOW(prlimit64),
      ALLOW(clone), ALLOW(futex), ALLOW(set_robust_list), ALLOW(set_tid_address), ALLOW(sched_yield),
#ifdef SYS_rseq
      ALLOW(rseq),
#endif
      ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(restart_syscall), ALLOW(clock_gettime),
      ALLOW(getpid), ALLOW(gettid), ALLOW(prctl), ALLOW(kill), ALLOW(tgkill), ALLOW(wait4), ALLOW(exit), ALLOW(exit_group),
      REFUSE,
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}
#else
static int filter_system_calls(void) { return 0; }
#endif

void isolate_confine_template(void) {
  prctl(PR_SET_NAME, "refprep-decoder");
#ifdef __GLIBC__
  // Decoders leave parts of a damaged image as malloc gave them. This makes that zeros, never an address or old data.
  mallopt(M_PERTURB, 0xff);
  // Each further arena would take 64 MiB of the limit.
  mallopt(M_ARENA_MAX, 1);
  // The buffers of one tile are then reused for the next, without new page faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
  // A thread's stack counts against the limit, and is otherwise as large as `ulimit -s` says.
  pthread_attr_t threads;
  pthread_attr_init(&threads);
  pthread_attr_setstacksize(&threads, THREAD_STACK);
  pthread_setattr_default_np(&threads);

  unsigned long pages;
  FILE *sizes = fopen("/proc/self/statm", "r");
  if (!sizes || fscanf(sizes, "%lu", &pages) != 1) _exit(1);
  fclose(sizes);
  baseline = (uint64_t)pages * sysconf(_SC_PAGESIZE);
  // Emulators have no filters. There dav1d starts a thread for each core.
  if (!filter_system_calls()) baseline += 2 * (uint64_t)THREAD_STACK * sysconf(_SC_NPROCESSORS_ONLN);
}

void isolate_limit_memory(uint64_t bytes) {
  // This fails only where a lower limit is in force already.
  setrlimit(RLIMIT_AS, &(struct rlimit){baseline + bytes, baseline + bytes});
}
#endif
