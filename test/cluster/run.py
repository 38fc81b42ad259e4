#!/usr/bin/env python3
"""Runs every *_test.py below test/, a few files at a time, or those that are named.

    test/cluster/run.py                  all of them
    test/cluster/run.py disk membership  disk_test.py and membership_test.py
    test/cluster/run.py disk -k wiped    the tests there whose names contain "wiped"
"""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
HELPERS = os.pathsep.join(str(TESTS / folder) for folder in ("cluster", "compat"))


def run_file(path, pattern):
    """Gives the numbers passed, failed and skipped."""
    began = time.monotonic()
    command = [sys.executable, "-m", "unittest", "discover", "-v", "-s", path.parent, "-p", path.name]
    done = subprocess.run(command + (["-k", pattern] if pattern else []), env={**os.environ, "PYTHONPATH": HELPERS},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    summary = done.stdout[done.stdout.rfind("\nRan "):]
    ran, failures, errors, skipped = (int(found[1]) if (found := re.search(word + r"(\d+)", summary)) else 0
                                      for word in ("Ran ", "failures=", "errors=", "skipped="))
    failed = max(failures + errors, int(done.returncode != 0))
    details = f"\n{done.stdout}" if failed else ""
    print(f"{'FAIL' if failed else 'ok  '} {path.relative_to(TESTS)}: {ran} tests in {time.monotonic() - began:.0f} s"
          + (f", {skipped} skipped" if skipped else "") + details, flush=True)
    return max(ran - failed - skipped, 0), failed, skipped


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("-k", dest="pattern")
    parser.add_argument("-j", dest="jobs", type=int, default=2 * os.cpu_count())
    arguments = parser.parse_args()
    files = {path.name.removesuffix("_test.py"): path for path in sorted(TESTS.glob("*/*_test.py"))}
    if unknown := set(arguments.names) - set(files):
        parser.error(f"no tests named {', '.join(unknown)}; there are {', '.join(files)}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        counts = list(pool.map(lambda name: run_file(files[name], arguments.pattern), arguments.names or files))
    passed, failed, skipped = map(sum, zip(*counts))
    print(f"cluster: {passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
