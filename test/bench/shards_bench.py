"""A lone node with one event loop and with two: its rate, and its processor time for each request."""

import os
from pathlib import Path
from statistics import median

from servers import kindred_cluster, load, pb_target

CASES = (1, 1), (2, 2), (2, 1), (1, 2)  # Loops, and stores.


def processor_seconds(node):
    user, system = Path(f"/proc/{node.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(loops, stores, sync, options):
    with kindred_cluster(1, ["--sync", sync], shards=stores) as cluster:
        node, target = cluster[0], pb_target(cluster.nodes)
        if loops != stores:
            node.stop()
            node.shards = loops
            node.start()
        load(target, mode="fill", keys=options.keys)
        before = processor_seconds(node)
        report = load(target, keys=options.keys, connections=128, duration=f"{options.seconds}s")
        return report["requests_per_second"], 1e6 * (processor_seconds(node) - before) / report["all"]["requests"]


def run(options):
    for sync, cases in ("always", CASES), ("interval", CASES[:2]):
        rounds = [[measure(*case, sync, options) for case in cases] for _ in range(options.rounds)]
        medians = [[median(figures) for figures in zip(*runs)] for runs in zip(*rounds)]
        for (loops, stores), (rate, micros) in zip(cases, medians):
            print(f"sync = {sync}, loops: {loops}, stores: {stores}: {rate:,.0f} requests/s "
                  f"({rate / medians[0][0]:.2f}), {micros:.1f} µs each ({micros / medians[0][1]:.2f})")
