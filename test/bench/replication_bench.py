"""A linked backup: lag at half of peak load, the cost of a dead destination, and of comparing the two."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

from harness import wait_until
from kv import Bucket, total
from links import link, link_status, sync, wait_until_sent
from servers import MIB, kindred_cluster, load, pb_target

FLAGS = ["--sync", "interval", "--repair-interval", "1h"]
PATIENCE = 1800


@contextmanager
def linked_pair(keys, flags=()):
    with kindred_cluster(flags=[*FLAGS, *flags]) as source, kindred_cluster(1, FLAGS) as backup:
        load(pb_target(source.nodes), mode="fill", keys=keys, connections=128)
        wait_until(lambda: total(source[0], "objects") == 3 * keys, "every copy has arrived", PATIENCE)
        yield source, backup


def throughput(source, options, **flags):
    report = load(pb_target(source.nodes), keys=options.keys, duration=f"{options.seconds}s", **flags)
    return report["requests_per_second"]


def probe_lag(source, backup, until):
    """Milliseconds from each write's acknowledgement until a read of the backup finds it, in order."""
    lags = []
    with Bucket(source[0], "probes") as writer, Bucket(backup[0], "probes") as reader:
        while not until():
            key = str(len(lags))
            writer.put(key, b"probe")
            acknowledged = time.monotonic()
            wait_until(lambda: reader.values(key), "the probe has arrived", pause=0.001)
            lags.append(1000 * (time.monotonic() - acknowledged))
    return sorted(lags)


def lag(options):
    with linked_pair(options.keys) as (source, backup), ThreadPoolExecutor(1) as pool:
        peak = throughput(source, options)
        link(source, backup)
        sync(source)
        linked = throughput(source, options)
        wait_until_sent(source, patience=PATIENCE)
        half = pool.submit(throughput, source, options, rate=int(peak / 2))
        lags = probe_lag(source, backup, half.done)
        print(f"peak: {peak:,.0f} requests/s with no link, {linked:,.0f} with the backup on the same cores")
        print(f"lag at {half.result():,.0f} requests/s, of {len(lags)} probes: p50 {median(lags):.1f} ms, "
              f"p99 {lags[len(lags) * 99 // 100]:.1f} ms, longest {lags[-1]:.1f} ms")


def dead_destination(options):
    def measure(with_link):
        with linked_pair(options.keys) as (source, backup):
            if with_link:
                link(source, backup)
                sync(source)
            backup[0].kill()
            return throughput(source, options)

    rounds = [(measure(False), measure(True)) for _ in range(options.rounds)]
    alone, owing = map(median, zip(*rounds))
    print(f"dead destination: {owing:,.0f} requests/s against {alone:,.0f} with no link, ratio {owing / alone:.3f}")


def memory_while_owing(options):
    """Memory also grows with what is stored, so the same fill runs with no link. The budget is small, to be used up."""
    def measure(with_link):
        with linked_pair(1, ["--memory", "64MiB"]) as (source, backup):
            if with_link:
                link(source, backup)
            backup[0].kill()
            for batch in range(4):
                load(pb_target(source.nodes), mode="fill", keys=options.objects // 4, bucket=f"batch{batch}")
                owed = link_status(source)["pending"] if with_link else 0
                yield owed, max(node.memory() for node in source.nodes) / MIB

    for (_, alone), (owed, owing) in zip(list(measure(False)), list(measure(True))):
        print(f"  owing {owed:>9,} keys: {owing:.0f} MiB of anonymous memory at most, against {alone:.0f} with no link")


def comparison(options):
    """What is written while there is no link is in no outbox, so only the comparison can find it."""
    with linked_pair(options.objects) as (source, backup):
        began = time.monotonic()
        link(source, backup)
        wait_until_sent(source, patience=PATIENCE)
        print(f"a new link sends {options.objects:,} objects in {time.monotonic() - began:.1f} s")
        print(f"{'keys differ':>12}{'seconds':>9}{'objects sent':>14}{'digest bytes':>14}{'sent in the next pass':>23}")
        for count in 0, 10, options.objects // 100, options.objects // 10:
            before = link_status(source)
            source[0].cli("replication", "remove", "backup")
            if count:
                load(pb_target(source.nodes), mode="fill", keys=count)
            began = time.monotonic()
            link(source, backup)
            wait_until_sent(source, patience=PATIENCE)
            seconds, after = time.monotonic() - began, link_status(source)
            objects, digests = (after[name] - before[name] for name in ("objects_sent", "digest_bytes"))
            print(f"{count:12,}{seconds:9.2f}{objects:14,}{digests:14,}"
                  f"{sync(source, timeout=None)['objects_sent']:23,}")


def run(options):
    lag(options)
    dead_destination(options)
    memory_while_owing(options)
    comparison(options)
