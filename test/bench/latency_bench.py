"""Latency against load, for --long-seconds at half of the peak, beside background work, and at twice the peak."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from disk_probe import disk_probe
from harness import wait_until
from scale_bench import overwrite_until_cleaning
from servers import fill, kindred_cluster, load, pb_target

SHARES = 0.1, 0.25, 0.5, 0.65, 0.8, 0.9
MANY = 256  # Connections that keep the nodes busy.
CROWD = 3000  # Connections, so that twice the peak can be offered.
LIGHT_RATE = 200

sweep_points = []  # Requests a second, and their p99. The section `postgresql` plots them.


def describe(report):
    latency = report["all"]
    return (f"{report['requests_per_second']:7,.0f} requests/s, {report['errors']} failed; median read "
            f"{report['reads']['p50_ms']:.2f} ms and write {report['writes']['p50_ms']:.2f} ms, "
            f"p99 {latency['p99_ms']:.2f} ms, p99.9 {latency['p999_ms']:.2f} ms")


def sweep(run_load, peak, options):
    reports = [run_load(options.seconds, rate=int(peak * share)) for share in SHARES]
    for share, report in zip(SHARES, reports):
        print(f"{share:4.0%} of the peak: {describe(report)}")
        sweep_points.append((report["requests_per_second"], report["all"]["p99_ms"]))


def beside_background_work(cluster, run_load, rate, options):
    """Only the seconds in which a job ran are counted. The repair is of a wiped node. The load ends first, and the
    job then goes on at full speed."""
    def p99_during(job):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run_load, 2 * options.seconds, rate=rate, expect=None)
            began = time.monotonic()
            job()
            seconds, report = time.monotonic() - began, running.result()
        during = [second["p99_ms"] for second in report["by_second"][:int(seconds) + 1]]
        return median(during), max(during), seconds, report["errors"]

    def repair():
        wait_until(lambda: cluster[0].status()["pending_transfers"] == 0, "the node has refilled", 600, pause=0.5)

    def wipe_one():
        cluster[2].kill()
        cluster[2].wipe()
        cluster[2].start()
        cluster.wait_until_connected()

    def snapshot():
        with tempfile.TemporaryDirectory(prefix="kindred-snapshots-") as folder:
            cluster[0].cli("snapshot", "create", folder, timeout=None)

    def rebalance():
        cluster[0].cli("cluster", "commit", "--wait", timeout=None)

    calm = p99_during(lambda: time.sleep(2 * options.seconds))[0]
    print(f"with no background work, the median second's p99 is {calm:.2f} ms")
    for prepare, job in (wipe_one, repair), (None, snapshot), (cluster.add, rebalance):
        if prepare:
            prepare()
        usual, worst, seconds, errors = p99_during(job)
        print(f"  during a {job.__name__} of {seconds:.1f} s: {usual:.2f} ms, {usual / calm:.1f} times that; "
              f"{worst:.2f} ms in the worst second; {errors} failed")


def overload(run_load, options):
    """More connections make larger commits, so twice the peak of a few could be served in full.

    The one thread that drives the crowd is itself late to read its replies, so a light client is timed beside it."""
    peak = run_load(2 * options.seconds, connections=MANY)["requests_per_second"]
    print(f"the peak at {MANY} connections is {peak:,.0f} requests/s")
    seconds = 12 * options.seconds
    with ThreadPoolExecutor(1) as pool:
        light = pool.submit(run_load, seconds, expect=None, connections=MANY // 4, rate=LIGHT_RATE)
        crowd = run_load(seconds, expect=None, connections=CROWD, rate=int(2 * peak))
    print(f"twice the peak offered on {CROWD} connections: {crowd['requests_per_second'] / peak:.2f} times the peak "
          "served")
    for name, report in ("the crowd", crowd), ("a light client", light.result()):
        refusals = report["refusals"]
        print(f"  {name}: p99 {report['all']['p99_ms']:.1f} ms, and in the median second "
              f"{median(second['p99_ms'] for second in report['by_second']):.1f} ms; "
              f"{refusals['requests'] / report['seconds']:,.0f} a second refused, median {refusals['p50_ms']:.1f} ms, "
              f"p99 {refusals['p99_ms']:.1f} ms")


def long_run(run_load, rate, options):
    with disk_probe(options.long_seconds) as probe:
        report = run_load(options.long_seconds, rate=rate)
        disk = probe.result()
    print(f"half of it for {options.long_seconds:.0f} s: {describe(report)}")
    print(f"  a bare write and fsync beside it: median {disk['p50_ms']:.2f} ms, p99 {disk['p99_ms']:.2f} ms, "
          f"p99.9 {disk['p999_ms']:.2f} ms; the requests' p99.9 is {report['all']['p999_ms'] / disk['p999_ms']:.1f} "
          "times that")


def run(options):
    with kindred_cluster() as cluster:
        target = pb_target(cluster.nodes)

        def run_load(seconds, **flags):
            return load(target, keys=options.objects, duration=f"{seconds}s", **flags)

        fill(cluster, options.objects)
        overwrite_until_cleaning(cluster, options.objects, options)
        peak = median(run_load(options.seconds)["requests_per_second"] for _ in range(options.rounds))
        print(f"with {options.objects:,} keys and the cleaner at work, the peak at 32 connections is {peak:,.0f} "
              "requests/s")
        sweep(run_load, peak, options)
        long_run(run_load, int(peak / 2), options)
        overload(run_load, options)
        beside_background_work(cluster, run_load, int(peak / 2), options)
