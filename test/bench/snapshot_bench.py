"""Snapshots three nodes of 1 KiB objects and restores them into three more, at a tenth of the size and in full."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import KINDRED, wait_until
from kv import total
from servers import MIB, kindred_cluster, load, pb_target

PATIENCE = 1800


def measure(node, *arguments):
    """Runs the command, and gives its seconds and peak resident MiB."""
    began = time.monotonic()
    command = subprocess.Popen([KINDRED, *arguments, "--node", node.http_address], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    command.returncode = os.waitstatus_to_exitcode(status)
    assert command.returncode == 0, f"{arguments} exited with {command.returncode}"
    return time.monotonic() - began, usage.ru_maxrss * 1024 / MIB


def wait_for_copies(cluster, objects):
    wait_until(lambda: total(cluster[0], "objects") == 3 * objects, "every copy has arrived", PATIENCE)


def round_trip(objects):
    with tempfile.TemporaryDirectory(prefix="kindred-snapshots-") as folder:
        with kindred_cluster() as source:
            load(pb_target(source.nodes), mode="fill", keys=objects, connections=128)
            wait_for_copies(source, objects)
            saved = measure(source[0], "snapshot", "create", folder)
        with kindred_cluster() as target:
            restored = measure(target[0], "snapshot", "restore", next(Path(folder).iterdir()))
            wait_for_copies(target, objects)
    print(f"{objects:,} objects: snapshot and verify {saved[0]:.1f} s in {saved[1]:.0f} MiB; "
          f"restore {restored[0]:.1f} s in {restored[1]:.0f} MiB")
    return saved[0], restored[0]


def run(options):
    tenth, whole = round_trip(options.objects // 10), round_trip(options.objects)
    print(f"ten times the data takes {whole[0] / tenth[0]:.1f} times as long to snapshot, "
          f"and {whole[1] / tenth[1]:.1f} times to restore")
