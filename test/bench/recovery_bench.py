"""Snapshot, restore and refill of 1 KiB objects, at a tenth of --objects and in full, and comparing equal copies."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import KINDRED, wait_until
from kv import total
from servers import MIB, fill, kindred_cluster, peak_memory

PATIENCE = 3600


def timed(node, *arguments):
    """Runs the command, and gives its seconds and peak resident MiB."""
    began = time.monotonic()
    command = subprocess.Popen([KINDRED, *arguments, "--node", node.http_address], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    command.returncode = os.waitstatus_to_exitcode(status)
    assert command.returncode == 0, f"{arguments} exited with {command.returncode}"
    return time.monotonic() - began, usage.ru_maxrss * 1024 / MIB


def wait_for_copies(cluster, objects):
    wait_until(lambda: total(cluster[0], "objects") == 3 * objects, "every copy has arrived", PATIENCE)


def compare(cluster):
    reads = total(cluster[0], "comparison_objects")
    summary = cluster[0].cli_json("repair", "--wait")
    reads = total(cluster[0], "comparison_objects") - reads
    print(f"  comparing equal copies: {reads} objects read, {summary['digest_bytes']:,} bytes of digests "
          f"sent by all three nodes together")


def snapshot(cluster, folder):
    seconds, memory = timed(cluster[0], "snapshot", "create", folder)
    print(f"  snapshot and verify: {seconds:.1f} s; the command holds {memory:.0f} MiB")
    return seconds


def restore(folder, objects):
    with kindred_cluster() as cluster:
        seconds, memory = timed(cluster[0], "snapshot", "restore", next(Path(folder).iterdir()))
        wait_for_copies(cluster, objects)
    print(f"  restore into three new nodes: {seconds:.1f} s; the command holds {memory:.0f} MiB")
    return seconds


def refill(cluster, objects):
    node = cluster[2]
    node.kill()
    node.wipe()
    began = time.monotonic()
    node.start()
    wait_until(lambda: node.figures()["objects"] == objects and cluster[0].status()["pending_transfers"] == 0,
               "the node has refilled", PATIENCE, pause=0.1)
    seconds = time.monotonic() - began
    print(f"  refill of a wiped node: {seconds:.1f} s; at most {peak_memory([node]):.0f} MiB resident there, and "
          f"{peak_memory(cluster.nodes[:2]):.0f} MiB on a sender since it started")
    return seconds


def measure(cluster, held, objects):
    print(f"{objects:,} objects")
    fill(cluster, objects - held, first_key=held)
    wait_for_copies(cluster, objects)
    compare(cluster)
    with tempfile.TemporaryDirectory(prefix="kindred-snapshots-") as folder:
        return {"snapshot": snapshot(cluster, folder), "restore": restore(folder, objects),
                "refill": refill(cluster, objects)}


def run(options):
    with kindred_cluster() as cluster:
        tenth = measure(cluster, 0, options.objects // 10)
        whole = measure(cluster, options.objects // 10, options.objects)
    for job in whole:
        print(f"ten times the data takes {whole[job] / tenth[job]:.1f} times as long to {job}")
