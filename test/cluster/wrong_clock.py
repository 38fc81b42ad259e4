"""Runs a node with its wall clock set wrong. libfaketime cannot do that, since it deadlocks with jemalloc."""

from preload import launcher_with

_SOURCE = """
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += atoll(getenv("CLOCK_ERROR"));
  return result;
}
"""


def set_clock(node, seconds_ahead):
    """From the node's next start. Zero sets it right."""
    node.launcher = launcher_with(_SOURCE, CLOCK_ERROR=seconds_ahead) if seconds_ahead else []
