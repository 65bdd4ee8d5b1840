/* Preloaded into the command by spy.py. It appends each fsync and rename to the file SPY_LOG, and
 * runs the shell command SPY_RUN just before the first write to a file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void Log(const char* call, const char* first, const char* second) {
  const char* path = getenv("SPY_LOG");
  FILE* log = path != NULL ? fopen(path, "a") : NULL;
  if (log == NULL) return;
  fprintf(log, "%s\t%s\t%s\n", call, first, second);
  fclose(log);
}

static void RunOnce(int descriptor) {
  static atomic_flag has_run = ATOMIC_FLAG_INIT;
  const char* command = getenv("SPY_RUN");
  if (command == NULL || descriptor <= STDERR_FILENO || atomic_flag_test_and_set(&has_run)) return;
  unsetenv("LD_PRELOAD");
  if (system(command) != 0) abort();
}

int fsync(int descriptor) {
  char link[64];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0) Log("fsync", path, "");
  return (int)syscall(SYS_fsync, descriptor);
}

int rename(const char* from, const char* to) {
  Log("rename", from, to);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

ssize_t write(int descriptor, const void* data, size_t size) {
  RunOnce(descriptor);
  return syscall(SYS_write, descriptor, data, size);
}

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  RunOnce(descriptor);
  return syscall(SYS_pwrite64, descriptor, data, size, offset);
}
