"""Jobs delivered by three nodes: how many, how soon beside bad neighbours, and what idle queues cost."""

import json
import os
import time
from pathlib import Path
from statistics import median

from harness import free_port, wait_until
from receiver import figures
from servers import MIB, kindred_cluster

RATE = 400


def jobs(cluster, *flags):
    others = ",".join(node.http_address for node in cluster[1:])
    return json.loads(cluster[0].cli("bench", "delivery", "--json", "--also", others, *flags, timeout=None).stdout)


def cpu_seconds(cluster):
    lines = (Path(f"/proc/{node.process.pid}/stat").read_text() for node in cluster.nodes)
    ticks = (line.rsplit(")", 1)[1].split()[11:13] for line in lines)
    return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")


def idle_share(cluster, seconds):
    """Of one core, for each node."""
    before = cpu_seconds(cluster)
    time.sleep(seconds)
    return (cpu_seconds(cluster) - before) / seconds / len(cluster.nodes)


def throughput(options):
    count = int(options.seconds * 10_000)
    with kindred_cluster() as cluster:
        before = cpu_seconds(cluster)
        runs = [jobs(cluster, "--jobs", count, "--size", 1024) for _ in range(options.rounds)]
        cost = (cpu_seconds(cluster) - before) / count / options.rounds
    print(f"{median(run['jobs_per_second'] for run in runs):.0f} jobs of 1 KiB a second, submitted over HTTP and "
          f"delivered; {cost * 1e6:.0f} us of the nodes' CPU each; {sum(run['duplicates'] for run in runs)} duplicates")


def isolation(options):
    neighbours = {"alone": [], "beside a destination that hangs": ["--hang"],
                  "beside a source held to 1,000 a second": ["--crowd", options.objects // 20]}
    runs = {name: [] for name in neighbours}
    for _ in range(options.rounds):
        for name, flags in neighbours.items():
            with kindred_cluster() as cluster:
                runs[name].append(jobs(cluster, "--jobs", int(options.seconds * RATE), "--rate", RATE, *flags))
    print(f"from submission to arrival, at {RATE} jobs a second from 1,000 sources:")
    alone = median(run["p99_ms"] for run in runs["alone"])
    for name, results in runs.items():
        p50, p99, left = (median(run[key] for run in results) for key in ("p50_ms", "p99_ms", "others_left_waiting"))
        print(f"  {name}: median {p50:.2f} ms, p99 {p99:.2f} ms"
              + (f" ({p99 / alone:.2f} times), with {left:.0f} jobs still waiting" if neighbours[name] else ""))


def queues(options):
    count = options.objects * 88 // 1000
    with kindred_cluster() as cluster:
        quiet = idle_share(cluster, options.seconds)
        empty = [node.memory() for node in cluster.nodes]
        cluster[0].cli("delivery", "add", "many", f"http://127.0.0.1:{free_port()}/")
        cluster[0].cli("delivery", "pause", "many")
        jobs(cluster, "--destination", "many", "--jobs", count, "--sources", count, "--size", 128)
        wait_until(lambda: figures(cluster[0], "many")["queues"] == count, "every queue has its job")
        time.sleep(options.seconds)  # The store finishes writing.
        busy = idle_share(cluster, options.seconds)
        grown = sorted((node.memory() - before) / MIB for node, before in zip(cluster.nodes, empty))
    print(f"{count} queues, each with a waiting job of 128 bytes: {grown[-1]:.0f} MiB more on their driver, "
          f"{grown[-2]:.0f} MiB on another node, the store's memory included")
    print(f"  idle, a node uses {busy:.2%} of a core; with no destination, {quiet:.2%}")


def run(options):
    throughput(options)
    isolation(options)
    queues(options)
