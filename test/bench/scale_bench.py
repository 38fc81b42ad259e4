"""Throughput, memory and restarts from a tenth of --objects up to --most-objects, and disk use after overwriting."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

from harness import wait_until
from servers import MIB, kindred_cluster, load, pb_target, seconds_to_start

FLAGS = ["--sync", "interval", "--memory", "1GiB"]
PATIENCE = 120


def with_peak_memory(cluster, work):
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not wait([running], 0.1).done:
            peak = max(peak, *(node.memory() for node in cluster.nodes))
        return running.result(), peak / MIB


def grow(cluster, sizes, options):
    target, held, first_rate = pb_target(cluster.nodes), 0, None
    for size in sizes:
        fill, filling_peak = with_peak_memory(cluster, lambda: load(
            target, expect=None, mode="fill", first_key=held, keys=size - held, connections=128))
        report, peak = with_peak_memory(cluster, lambda: load(
            target, expect=None, keys=size, duration=f"{6 * options.seconds}s"))
        rate, held = report["requests_per_second"], size
        first_rate = first_rate or rate
        cluster[0].kill()
        restart = seconds_to_start(cluster[0])
        cluster.wait_until_settled()
        print(f"{size:>10,} objects: written at {fill['requests_per_second']:,.0f} a second; then {rate:,.0f} "
              f"requests/s, {rate / first_rate:.2f} of the first; at most {max(peak, filling_peak):.0f} MiB of 1024; "
              f"serves again {restart:.2f} s after kill -9; {fill['errors'] + report['errors']} requests failed, and "
              f"the slowest write of the fill took {fill['writes']['max_ms'] / 1000:.1f} s")


def disk_bytes(node):
    try:
        return sum(path.stat().st_size for path in node.data_dir.rglob("*"))
    except FileNotFoundError:  # A compaction removed it while we looked.
        return disk_bytes(node)


def overwrite(cluster, keys):
    target, live = pb_target(cluster.nodes), keys * 1024
    for _ in range(6):
        load(target, mode="fill", keys=keys, connections=128)
    began, before = time.monotonic(), disk_bytes(cluster[0])
    try:
        wait_until(lambda: disk_bytes(cluster[0]) < 1.5 * live, "the space is won back", PATIENCE, pause=0.5)
    except AssertionError as gave_up:
        print(gave_up)
    print(f"{keys:,} keys written six times: a node's folder is {before / live:.2f} times their values at the end, and "
          f"{disk_bytes(cluster[0]) / live:.2f} times {time.monotonic() - began:.0f} s later")


def run(options):
    with kindred_cluster(flags=FLAGS) as cluster:
        overwrite(cluster, options.objects // 10)
    with kindred_cluster(flags=FLAGS) as cluster:
        grow(cluster, sorted({options.objects // 10, options.objects, options.most_objects}), options)
