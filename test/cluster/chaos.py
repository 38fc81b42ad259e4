#!/usr/bin/env python3
"""Kills, freezes, wipes and partitions five real nodes under load, and flips bits in their files. Then it heals them,
and checks that no acknowledged write is lost, no delete is undone, and copies, hints and tombstones come to rest."""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "compat"))

import network  # noqa: E402
from harness import Cluster, wait_until  # noqa: E402
from kv import Bucket, total  # noqa: E402
from workload import RacingClients  # noqa: E402

# Short enough for tombstones to be removed while faults go on, and small enough for log files to be cleaned.
FLAGS = ["--tombstone-grace", "4s", "--repair-interval", "3s", "--memory", "16MiB"]
SECONDS_BETWEEN_WIPES = 100
LOG_SUFFIXES = (".wal", ".vlog")


def flip_any_bit(path, chance):
    """Short of the zeros that a file which was allocated ahead ends in."""
    with open(path, "r+b", buffering=0) as file:
        if content := file.read().rstrip(b"\0"):
            place = chance.randrange(len(content))
            os.pwrite(file.fileno(), bytes([content[place] ^ 1 << chance.randrange(8)]), place)


class Faults:
    """Disturbs a cluster at random. Faults overlap, and last until they are mended at random too."""

    def __init__(self, cluster, links, chance):
        self.cluster, self.links, self.chance = cluster, links, chance
        self.frozen = []
        self.counts = Counter()
        self.rested_at = 0  # Every owner has what was written before this time.

    def disturb(self):
        awake = [node for node in self.cluster.running() if node not in self.frozen]
        choices = [self.mend_one] * 4 + [self.mend_all, self.flip_bit]
        if len(awake) > 1:
            choices += [self.kill, self.kill, self.freeze, self.freeze]
        if self.links:
            choices += [self.split, self.split, self.cut_one_way, self.heal_network, self.heal_network]
        fault = self.chance.choices([*choices, self.kill_all], [5] * len(choices) + [1])[0]
        self.counts[fault.__name__] += 1
        fault(awake)

    def kill(self, awake):
        self.chance.choice(awake).kill()

    def kill_all(self, _):
        for node in self.cluster.running():
            node.kill()
        self.frozen.clear()
        self.mend_all()

    def freeze(self, awake):
        self.frozen.append(self.chance.choice(awake))
        self.frozen[-1].freeze()

    def flip_bit(self, _=None):
        """In any file of any node, but for logs that may hold the one copy of a write."""
        with suppress(FileNotFoundError):  # The node has removed the file meanwhile.
            by_kind = defaultdict(list)
            for path in sorted(self.chance.choice(self.cluster.nodes).data_dir.glob("*.*/**/*")):
                stat = path.stat()
                may_be_alone = path.suffix in LOG_SUFFIXES and stat.st_mtime > self.rested_at
                if path.is_file() and stat.st_size and not may_be_alone:
                    by_kind[path.suffix].append(path)
            if by_kind:
                flip_any_bit(self.chance.choice(self.chance.choice(list(by_kind.values()))), self.chance)

    def split(self, awake):
        some, others = self.cut_one_way(awake)
        self.links.cut(others, some)

    def cut_one_way(self, _):
        nodes = self.chance.sample(self.cluster.nodes, len(self.cluster.nodes))
        size = self.chance.randrange(1, len(nodes))
        self.links.cut(nodes[:size], nodes[size:])
        return nodes[:size], nodes[size:]

    def heal_network(self, _=None):
        if self.links:
            self.links.heal()

    def mend_one(self, awake):
        if ailing := [node for node in self.cluster.nodes if node not in awake]:
            self._mend(self.chance.choice(ailing))

    def mend_all(self, _=None):
        self.heal_network()
        for node in self.cluster.nodes:
            self._mend(node)

    def wipe(self):
        """Only at rest: a node that was cut off may hold the one copy of a write until it has handed it on."""
        self.counts["wipe"] += 1
        node = self.chance.choice(self.cluster.nodes)
        node.kill()
        node.wipe()
        node.launch()

    def _mend(self, node):
        if node in self.frozen:
            self.frozen.remove(node)
            node.thaw()
        elif not node.process:
            node.launch()


def come_to_rest(cluster, faults):
    faults.mend_all()
    cluster.wait_until_settled()
    cluster[0].cli("repair", "--wait")
    faults.rested_at = time.time()


def damage_and_restart(cluster, faults):
    """At rest, when any file may be harmed. A start reads what a running node has no need of."""
    for _ in range(2 * len(cluster.nodes)):
        faults.counts["flip_bit"] += 1
        faults.flip_bit()
    faults.kill_all(None)
    come_to_rest(cluster, faults)


def settle_doubts(cluster, ledger):
    """As an operator would, since tombstones stay while keys may be lost. The ledger still demands every write."""
    for line in cluster[0].cli("quarantine", "export").stdout.splitlines():
        copy = json.loads(line)
        print("quarantined:", copy["key"], flush=True)
        for sibling in copy["siblings"]:
            ledger.note_quarantined(copy["key"], sibling.get("value", "").encode())
    cluster[0].cli("quarantine", "discard", "--yes")
    cluster[0].cli("accept-loss", "--yes")


def audit(cluster, clients):
    """Gives the violations."""
    wait_until(lambda: total(cluster[0], "tombstones") == total(cluster[0], "strays") == 0,
               "tombstones and stand-in copies are gone", patience=180)
    copies = total(cluster[0], "objects")  # Counted first, as reading would repair what the cluster had missed.
    with Bucket(cluster[0], clients.bucket) as bucket:
        held = {key: bucket.values(key, r=3, pr=3) for key in clients.ledger.keys()}
    found = [line for key, values in held.items() for line in clients.ledger.violations(key, values)]
    live = sum(1 for values in held.values() if values)
    if copies != 3 * live:
        found.append(f"{live} live keys have {copies} copies, not three each")
    if not (clients.writes and clients.deletes):
        found.append("too little was acknowledged to show anything")
    return found + clients.problems


def run(cluster, links, seconds, seed):
    """Gives the violations."""
    cluster.found()
    faults = Faults(cluster, links, random.Random(seed))
    clients = RacingClients(cluster.nodes, 8, seed)
    remaining = seconds
    while remaining > 0:
        end = time.monotonic() + min(remaining, SECONDS_BETWEEN_WIPES)
        with clients:
            while time.monotonic() < end:
                time.sleep(faults.chance.uniform(0.1, 1.5))
                faults.disturb()
        come_to_rest(cluster, faults)
        damage_and_restart(cluster, faults)
        settle_doubts(cluster, clients.ledger)
        remaining -= SECONDS_BETWEEN_WIPES
        print(f"{seconds - max(remaining, 0):.0f} s: {clients.writes} writes and {clients.deletes} deletes "
              f"acknowledged, {clients.failed} attempts failed; {dict(faults.counts)}", flush=True)
        if remaining > 0:
            faults.wipe()
    return audit(cluster, clients)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="how long faults go on (default 600)")
    parser.add_argument("--seed", type=int, help="repeats the order of faults, but not their timing")
    parser.add_argument("--no-partitions", action="store_true", help="stay on loopback, which needs no root")
    arguments = parser.parse_args()
    if not arguments.no_partitions:
        if os.geteuid() != 0:
            parser.error("partitions need root; run it with sudo, or add --no-partitions")
        network.isolate_this_process()
    seed = random.randrange(10**6) if arguments.seed is None else arguments.seed
    print(f"seed {seed}", flush=True)

    with Cluster(5, FLAGS) as cluster, ExitStack() as stack:
        links = None if arguments.no_partitions else network.Network(cluster.nodes)
        if links:
            stack.callback(links.close)
        violations = ["it did not finish"]
        try:
            violations = run(cluster, links, arguments.seconds, seed)
        finally:
            if violations:
                kept = tempfile.mkdtemp(prefix="kindred-chaos-")
                for node in cluster.nodes:
                    shutil.copy(node.log_path, kept)
                print(*violations[:50], f"FAILED; the logs are in {kept}", sep="\n")
    if not violations:
        print("No acknowledged write was lost, and no delete was undone.")
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
