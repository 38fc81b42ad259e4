#!/usr/bin/env python3
"""Gives every thread of a cluster and its backup work at once, for ThreadSanitizer to watch. Use `make races`."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "compat"))

import links  # noqa: E402
import snapshots  # noqa: E402
from harness import Cluster  # noqa: E402
from kv import Bucket  # noqa: E402
from workload import Clients, RacingClients  # noqa: E402

# Little memory makes for compactions, and the short times for repair and the removal of tombstones.
FLAGS = ["--shards", "3", "--memory", "32MiB", "--tombstone-grace", "4s", "--repair-interval", "3s",
         "--heartbeat-interval", "1s"]
SUPPRESSIONS = Path(__file__).with_name("races.supp")
# The sanitizer would list the address of each suppressed report, and search that list until a node misses deadlines.
OPTIONS = f"suppressions='{SUPPRESSIONS}' second_deadlock_stack=1 suppress_equal_addresses=0"
REPORT = "WARNING: ThreadSanitizer"


class Onlookers(Clients):
    """Ask for what is gathered from every shard. An answer may be an error, since members come and go."""

    PATHS = ["/admin/status", "/stats", "/metrics", "/buckets?buckets=true", "/buckets/racing/keys?keys=stream",
             "/buckets/racing/index/$bucket/_?max_results=20", "/buckets/racing/props"]

    def __init__(self, nodes):
        super().__init__(2)
        self.nodes = nodes

    def step(self, number, chance):
        node = chance.choice(self.nodes)
        node.http("GET", chance.choice(self.PATHS))
        node.http("POST", "/types/sets/buckets/b/datatypes/k", json.dumps({"add": str(chance.randrange(50))}),
                  snapshots.JSON)


def work(cluster, backup, seconds):
    first = cluster[0]
    links.link(cluster, backup)
    snapshots.fill_with_variety(first)
    with RacingClients(cluster.nodes[:], 4, seed=1) as racers, Onlookers(cluster.nodes[:2]) as onlookers:
        cluster.add()
        first.cli("cluster", "commit", "--wait")
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            first.cli("bench", "--duration", "5s", "--keys", "500", "--connections", "8", "--pb", first.pb_address)
            first.cli("snapshot", "create", cluster.folder / "snapshots", "--keep", "1")
            first.cli("repair", "--wait")
            cluster[2].stop()
            first.set_props("racing", r=1)
            cluster.start()
            cluster.wait_until_settled()
    links.sync(cluster)
    with Bucket(first, racers.bucket) as bucket:
        violations = [line for key in racers.ledger.keys()
                      for line in racers.ledger.violations(key, bucket.values(key, r=3))]
    print(f"{racers.writes} writes, {racers.deletes} deletes and {onlookers.steps} queries, besides the load")
    return racers.problems + onlookers.problems + violations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    seconds = parser.parse_args().seconds
    os.environ["TSAN_OPTIONS"] = OPTIONS
    with Cluster(3, FLAGS) as cluster, Cluster(1, [*FLAGS, "--cluster", "backup"]) as backup:
        try:
            cluster.found()
            backup.found()
            problems = work(cluster, backup, seconds)
            for node in cluster.running() + backup.running():
                node.stop()
        finally:
            reports = [part for node in cluster.nodes + backup.nodes for part in node.log().split("=" * 18)
                       if REPORT in part]
            print(*reports, f"{len(reports)} reports from ThreadSanitizer", sep="\n")
    print(*problems, sep="\n", end="\n" * bool(problems))
    return 1 if problems or reports else 0


if __name__ == "__main__":
    sys.exit(main())
