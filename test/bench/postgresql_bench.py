"""PostgreSQL and Redis under the loads of `scale` and `latency`, to compare with whichever of those ran before."""

from statistics import median

import latency_bench
import scale_bench
from harness import ROOT
from plot import linear, logarithmic, plot
from postgresql import postgresql_cluster
from servers import kindred_cluster, load, redis_target


def measure_postgresql(sizes, options):
    rates, latencies, held = {}, [], 0
    with postgresql_cluster() as primary:
        for keys in sizes:
            primary.fill(held, keys)
            held = keys
            # After a checkpoint, the first change to each page logs the whole page, so the first run is the slowest.
            runs = [primary.requests_per_second(keys, 6 * options.seconds if keys == options.objects else 0)
                    for _ in range(options.rounds)]
            print(f"PostgreSQL with {keys:,} rows, in runs one after another: "
                  f"{', '.join(f'{rate:,.0f}' for rate in runs)} requests/s")
            rates[keys] = median(runs)
            if keys == options.objects and latency_bench.sweep_points:
                latencies = [primary.p99_at(keys, rates[keys] * share, options.seconds)
                             for share in latency_bench.SHARES]
    return rates, latencies


def measure_redis(sizes, options):
    rates, latencies, held = {}, [], 0
    with redis_target() as target:
        def run_load(keys, **flags):
            return load(target, keys=keys, duration=f"{options.seconds}s", **flags)

        for keys in sizes:
            load(target, mode="fill", keys=keys - held, first_key=held, connections=128)
            held = keys
            rates[keys] = median(run_load(keys)["requests_per_second"] for _ in range(options.rounds))
            print(f"Redis with {keys:,} keys: {rates[keys]:,.0f} requests/s")
            if keys == options.objects and latency_bench.sweep_points:
                reports = [run_load(keys, rate=int(rates[keys] * share)) for share in latency_bench.SHARES]
                latencies = [(report["requests_per_second"], report["all"]["p99_ms"]) for report in reports]
    return rates, latencies


def run(options):
    if not scale_bench.rates:
        with kindred_cluster() as cluster:
            scale_bench.grow_and_measure(cluster, 0, options.objects, options)
    sizes = sorted(scale_bench.rates)
    postgresql, postgresql_latencies = measure_postgresql(sizes, options)
    # Three copies of more would not fit in memory.
    redis, redis_latencies = measure_redis([keys for keys in sizes if keys <= options.objects], options)
    for keys in sizes:
        print(f"Kindred with {keys:,} keys, as times PostgreSQL's median: " + ", ".join(
            f"{rate / postgresql[keys]:.2f} {phase}" for phase, rate in scale_bench.rates[keys].items()))
    if not options.plots:
        return
    ours = [(keys, scale_bench.rates[keys][scale_bench.OVERWRITTEN]) for keys in sizes]
    (ROOT / options.plots / "growth.svg").write_text(plot(
        "Requests a second against data size: three servers, 1 KiB values, 32 connections", "keys",
        {"Kindred": ours, "PostgreSQL": [*postgresql.items()], "Redis, not fsynced": [*redis.items()]},
        logarithmic, linear))
    if latency_bench.sweep_points:
        (ROOT / options.plots / "latency.svg").write_text(plot(
            f"p99 in ms against load: three servers, {options.objects:,} values of 1 KiB", "requests a second",
            {"Kindred": latency_bench.sweep_points, "PostgreSQL": postgresql_latencies,
             "Redis, not fsynced": redis_latencies}, linear, logarithmic))
