"""Kills a node at an exact point of its work on files."""

from preload import launcher_with

_SOURCE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/types.h>

static int steps;

#define STEP(name, parameters, arguments)                                         \\
  int name parameters {                                                           \\
    if (__sync_add_and_fetch(&steps, 1) == atoi(getenv("KILL_AT"))) raise(SIGKILL); \\
    return ((int(*) parameters)dlsym(RTLD_NEXT, #name))arguments;                 \\
  }

STEP(fsync, (int file), (file))
STEP(fdatasync, (int file), (file))
STEP(ftruncate, (int file, off_t size), (file, size))
STEP(rename, (const char* from, const char* to), (from, to))
STEP(unlink, (const char* path), (path))
"""


def kill_at_step(node, step):
    """From its next start, SIGKILL comes just before it syncs, resizes, renames or removes a file for the `step`th
    time."""
    node.launcher = launcher_with(_SOURCE, KILL_AT=step)
