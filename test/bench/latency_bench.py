"""Latency against load, for --long-seconds at half of the peak, beside background work, and at twice the peak."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from harness import ROOT, wait_until
from plot import latency_plot
from servers import kindred_cluster, load, pb_target

FLAGS = ["--sync", "interval"]
SHARES = 0.1, 0.25, 0.5, 0.65, 0.8, 0.9
CROWD = 3000  # Connections, so that twice the peak can be offered.


def describe(report):
    latency = report["all"]
    return (f"{report['requests_per_second']:7,.0f} requests/s, {report['errors']} failed; median read "
            f"{report['reads']['p50_ms']:.2f} ms and write {report['writes']['p50_ms']:.2f} ms, "
            f"p99 {latency['p99_ms']:.2f} ms, p99.9 {latency['p999_ms']:.2f} ms")


def sweep(run_load, peak, options):
    reports = [run_load(options.seconds, rate=int(peak * share)) for share in SHARES]
    for share, report in zip(SHARES, reports):
        print(f"{share:4.0%} of the peak: {describe(report)}")
    if options.plot:
        (ROOT / options.plot).write_text(latency_plot(reports))


def beside_background_work(cluster, run_load, rate, options):
    """Each job has a tenth of --objects to work on, and only the seconds in which it ran are counted. The repair is
    of a wiped node. The load ends first, and the job then goes on at full speed."""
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

    load(pb_target(cluster.nodes), mode="fill", keys=options.objects // 10, bucket="cold", connections=128)
    run_load(2 * options.seconds, rate=rate)  # Until what the fill left to do is done.
    calm = p99_during(lambda: time.sleep(2 * options.seconds))[0]
    print(f"with no background work, the median second's p99 is {calm:.2f} ms")
    for prepare, job in (wipe_one, repair), (None, snapshot), (cluster.add, rebalance):
        if prepare:
            prepare()
        usual, worst, seconds, errors = p99_during(job)
        print(f"  during a {job.__name__} of {seconds:.1f} s: {usual:.2f} ms, {usual / calm:.1f} times that; "
              f"{worst:.2f} ms in the worst second; {errors} failed")
    print(f"  on the four nodes afterwards: {p99_during(lambda: time.sleep(2 * options.seconds))[0]:.2f} ms")


def overload(peak, options):
    for flags in [], ["--max-requests", "64"]:
        with kindred_cluster(flags=[*FLAGS, *flags]) as cluster:
            target = pb_target(cluster.nodes)
            load(target, mode="fill", keys=options.keys)
            report = load(target, expect=None, keys=options.keys, connections=CROWD, rate=int(2 * peak),
                          duration=f"{options.seconds}s")
        refusals = report["refusals"]
        print(f"twice the peak offered on {CROWD} connections, with {' '.join(flags) or 'the default limit'}: "
              f"{report['requests_per_second'] / peak:.2f} times the peak served; "
              f"{refusals['requests'] / report['seconds']:,.0f} a second refused, p99 {refusals['p99_ms']:.1f} ms")


def run(options):
    with kindred_cluster(flags=FLAGS) as cluster:
        target = pb_target(cluster.nodes)

        def run_load(seconds, **flags):
            return load(target, keys=options.keys, duration=f"{seconds}s", **flags)

        load(target, mode="fill", keys=options.keys)
        peak = median(run_load(options.seconds)["requests_per_second"] for _ in range(options.rounds))
        print(f"the peak at 32 connections is {peak:,.0f} requests/s")
        sweep(run_load, peak, options)
        long_run = run_load(options.long_seconds, rate=int(peak / 2))
        print(f"half of it for {options.long_seconds:.0f} s: {describe(long_run)}")
        beside_background_work(cluster, run_load, int(peak / 2), options)
    overload(peak, options)
