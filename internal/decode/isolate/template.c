// The template: a process that has loaded the libraries, never sees a file, and forks the children.
#define _GNU_SOURCE
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

// Go closes its own descriptors on exec, but not those that the parent inherited or that C code opened.
static void close_stray_descriptors(void) {
  DIR *list = opendir("/proc/self/fd");
  if (!list && !(list = opendir("/dev/fd"))) _exit(1);
  for (struct dirent *entry; (entry = readdir(list));) {
    int descriptor = atoi(entry->d_name);
    if (descriptor > ISOLATE_SOCKET && descriptor != dirfd(list)) close(descriptor);
  }
  closedir(list);
}

// An order is the id of a child to end, or else 0 with the socket for a new one. Returns 0 once the parent has gone.
static int next_order(int32_t *pid, int *socket) {
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof *socket)];
  } control;
  struct iovec body = {pid, sizeof *pid};
  struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  *socket = -1;
  if (recvmsg(ISOLATE_SOCKET, &message, MSG_WAITALL) != sizeof *pid) return 0;
  if (CMSG_FIRSTHDR(&message)) memcpy(socket, CMSG_DATA(&control.header), sizeof *socket);
  return 1;
}

void isolate_serve(const char *library, void (*prepare)(void), void (*decode)(uint64_t task)) {
  const char *wanted = getenv(ISOLATE_VARIABLE);
  if (!wanted || strcmp(wanted, library) != 0 || getpgrp() != getpid()) return;
  close_stray_descriptors();
  // A service manager may signal every process at once, while the parent still has requests to finish.
  signal(SIGTERM, SIG_IGN);
  signal(SIGINT, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prepare();
  isolate_confine_template();

  int32_t pid;
  for (int socket; next_order(&pid, &socket); close(socket)) {
    if (pid > 0) {
      // A child is collected only here, so its id cannot have passed to another process.
      kill(pid, SIGKILL);
      waitpid(pid, NULL, 0);
    } else if (socket >= 0 && fork() == 0) {
      dup2(socket, ISOLATE_SOCKET);
      close(socket);
      isolate_run_child(decode);
    }
  }
  kill(0, SIGKILL); // The template's process group is itself and its children.
  _exit(0);
}
