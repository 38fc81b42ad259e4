"""Runs a node with its wall clock set wrong. libfaketime cannot do that, since it deadlocks with jemalloc."""

import functools
import subprocess
import tempfile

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


@functools.cache
def _library():
    """The file lasts as long as this process."""
    library = tempfile.NamedTemporaryFile(prefix="kindred-clock-", suffix=".so")
    subprocess.run(["gcc", "-shared", "-fPIC", "-x", "c", "-o", library.name, "-"],
                   input=_SOURCE, text=True, check=True)
    return library


def set_clock(node, seconds_ahead):
    """From the node's next start. Zero sets it right."""
    node.launcher = ["sh", "-c", 'ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 exec env "$@"', "sh",
                     f"LD_PRELOAD={_library().name}", f"CLOCK_ERROR={seconds_ahead}"] if seconds_ahead else []
