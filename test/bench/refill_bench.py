"""With many 1 KiB objects: the cost of comparing equal copies, and of refilling a wiped node."""

import time

from harness import wait_until
from kv import total
from servers import MIB, kindred_cluster, load, pb_target

PATIENCE = 1800


def compare(cluster):
    reads = total(cluster[0], "comparison_objects")
    summary = cluster[0].cli_json("repair", "--wait")
    reads = total(cluster[0], "comparison_objects") - reads
    print(f"comparing equal copies: {reads} objects read, {summary['digest_bytes']:,} bytes of digests "
          f"sent by all three nodes together")


def refill(cluster, objects):
    node = cluster[2]
    node.kill()
    node.wipe()
    peaks = {member: 0 for member in cluster.nodes}

    def refilled():
        for member in peaks:
            peaks[member] = max(peaks[member], member.memory())
        return node.figures()["objects"] == objects and cluster[0].status()["pending_transfers"] == 0

    began = time.monotonic()
    node.start()
    wait_until(refilled, "the node has refilled", PATIENCE)
    print(f"refilling {objects:,} objects: {time.monotonic() - began:.1f} s; peak anonymous memory "
          f"{peaks.pop(node) / MIB:.0f} MiB on the wiped node and {max(peaks.values()) / MIB:.0f} MiB on a sender, "
          f"of a budget of 1024 MiB")


def run(options):
    with kindred_cluster(flags=["--sync", "interval", "--memory", "1GiB"]) as cluster:
        report = load(pb_target(cluster.nodes), mode="fill", keys=options.objects, connections=128)
        print(f"writing {options.objects:,} objects: {report['seconds']:.1f} s")
        wait_until(lambda: total(cluster[0], "objects") == 3 * options.objects, "every copy has arrived", PATIENCE)
        compare(cluster)
        refill(cluster, options.objects)
