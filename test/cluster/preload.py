"""Runs a node with some functions of the C library replaced."""

import functools
import subprocess
import tempfile


@functools.cache
def _library(source):
    """The file lasts as long as this process."""
    library = tempfile.NamedTemporaryFile(prefix="kindred-preload-", suffix=".so")
    subprocess.run(["gcc", "-shared", "-fPIC", "-x", "c", "-o", library.name, "-"], input=source, text=True, check=True)
    return library


def launcher_with(source, **variables):
    """For Node.launcher. `source` is C, and `variables` go into the environment."""
    return ["sh", "-c", 'ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 exec env "$@"', "sh",
            f"LD_PRELOAD={_library(source).name}", *(f"{name}={value}" for name, value in variables.items())]
