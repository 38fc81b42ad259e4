"""Throughput, latency, memory and restarts as one cluster grows from --keys to --objects and --most-objects."""

import os
import time
from contextlib import suppress

from servers import fill, kindred_cluster, load, pb_target, peak_memory, seconds_to_start

FILLED, OVERWRITTEN, COLD = "straight after the fill", "after overwriting", "with a cold page cache"
MOST_OVERWRITES = 2  # For each key, while waiting for the cleaner to start.

rates = {}  # Requests a second, by the number of keys and then by phase. The section `postgresql` uses them too.


def cleaned_since(cluster, moment):
    """Whether every node's cleaner has written since then. Only it writes .vlog files."""
    def last_write(node):
        times = [0]
        for path in node.data_dir.glob("shard-*/*.vlog"):
            with suppress(FileNotFoundError):
                times.append(path.stat().st_mtime)
        return max(times)

    return all(last_write(node) > moment for node in cluster.nodes)


def overwrite_until_cleaning(cluster, keys, options):
    """Random keys, so that every log file keeps some live values. Gives the overwrites for each key."""
    writes = 0
    while writes < MOST_OVERWRITES * keys:
        began = time.time()
        report = load(pb_target(cluster.nodes), keys=keys, connections=128, duration=f"{options.seconds}s")
        writes += report["writes"]["requests"]
        if cleaned_since(cluster, began):
            break
    return writes / keys


def drop_page_cache(cluster):
    """What the nodes hold in their own memory stays."""
    for node in cluster.nodes:
        for path in node.data_dir.glob("shard-*/*"):
            with suppress(FileNotFoundError), open(path, "rb") as file:
                os.fdatasync(file)  # Dirty pages would not be dropped.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_phase(cluster, keys, phase, options, **flags):
    """Prints one line, and gives the requests a second."""
    seconds = 6 * options.seconds
    halfway = time.time() + seconds / 2
    report = load(pb_target(cluster.nodes), expect=None, keys=keys, duration=f"{seconds}s", **flags)
    print(f"  {phase:26}{report['requests_per_second']:8,.0f} requests/s, {report['errors']} failed, "
          f"{report['not_found']} not found; p99 {report['all']['p99_ms']:.1f} ms, "
          f"p99.9 {report['all']['p999_ms']:.1f} ms; "
          f"the cleaner was {'at work' if cleaned_since(cluster, halfway) else 'idle'}")
    return report["requests_per_second"]


def grow_and_measure(cluster, held, keys, options):
    report = fill(cluster, keys - held, first_key=held, expect=None)
    print(f"{keys:,} keys: written at {report['requests_per_second']:,.0f} a second, {report['errors']} failed, "
          f"the slowest in {report['writes']['max_ms']:,.0f} ms")
    rates[keys] = {FILLED: measure_phase(cluster, keys, FILLED, options)}
    print(f"  each key is overwritten {overwrite_until_cleaning(cluster, keys, options):.2f} more times on average")
    rates[keys][OVERWRITTEN] = measure_phase(cluster, keys, OVERWRITTEN, options)


def measure_hardships(cluster, keys, options):
    measure_phase(cluster, keys, "at half of that load", options, rate=int(rates[keys][OVERWRITTEN] / 2))
    drop_page_cache(cluster)
    rates[keys][COLD] = measure_phase(cluster, keys, COLD, options)
    memory = peak_memory(cluster.nodes)
    cluster[0].kill()
    print(f"  at most {memory:.0f} MiB resident, {memory / 1024:.2f} of --memory; "
          f"serves again {seconds_to_start(cluster[0]):.2f} s after kill -9")
    cluster.wait_until_settled()


def run(options):
    sizes = sorted({options.keys, options.objects, options.most_objects})
    with kindred_cluster() as cluster:
        for held, keys in zip([0, *sizes], sizes):
            grow_and_measure(cluster, held, keys, options)
            measure_hardships(cluster, keys, options)
    base = rates[sizes[0]] | {COLD: rates[sizes[0]][OVERWRITTEN]}  # Few keys do not stay cold.
    for keys in sizes[1:]:
        print(f"{keys:,} keys keep of the rate at {sizes[0]:,}: "
              + ", ".join(f"{rate / base[phase]:.2f} {phase}" for phase, rate in rates[keys].items()))
