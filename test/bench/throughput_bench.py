"""Read a random key and write it back: three nodes at quorum, against a Redis primary with two replicas."""

from contextlib import contextmanager
from functools import partial

from servers import kindred_cluster, load, pb_target, redis_target


@contextmanager
def kindred_target(sync):
    with kindred_cluster(flags=["--sync", sync]) as cluster:
        yield pb_target(cluster.nodes)


SERVERS = {"Kindred, sync = interval": partial(kindred_target, "interval"),
           "Kindred, sync = always": partial(kindred_target, "always"),
           "Redis": redis_target}


def measure(start, options, value_size, connections):
    """On fresh servers, so that no run pays for another's compactions."""
    with start() as target:
        load(target, mode="fill", keys=options.keys, value_size=value_size)
        return load(target, keys=options.keys, value_size=value_size, connections=connections,
                    duration=f"{options.seconds}s")


def median(reports):
    return sorted(reports, key=lambda report: report["requests_per_second"])[len(reports) // 2]


def run(options):
    print(f"{'value':6}{'conns':>6}  {'server':25}{'requests/s':>11}{'x Redis':>9}"
          f"{'p50 ms':>9}{'p99 ms':>9}{'p99.9 ms':>10}")
    for value_size, connections in (("1KiB", 32), ("10KiB", 32), ("1KiB", 1), ("10KiB", 1)):
        rounds = [{name: measure(start, options, value_size, connections) for name, start in SERVERS.items()}
                  for _ in range(options.rounds)]
        medians = {name: median([reports[name] for reports in rounds]) for name in SERVERS}
        for name, report in medians.items():
            rate, latency = report["requests_per_second"], report["all"]
            ratio = rate / medians["Redis"]["requests_per_second"]
            print(f"{value_size:6}{connections:6}  {name:25}{rate:11,.0f}{ratio:9.2f}"
                  f"{latency['p50_ms']:9.2f}{latency['p99_ms']:9.2f}{latency['p999_ms']:10.2f}")
