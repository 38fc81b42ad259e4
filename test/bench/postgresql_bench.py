"""Read one of --objects values of 1 KiB and write it back, against a PostgreSQL primary with two standbys."""

from statistics import median

import scale_bench
from postgresql import postgresql_cluster
from servers import kindred_cluster


def run(options):
    if options.objects not in scale_bench.rates:
        with kindred_cluster() as cluster:
            scale_bench.grow_and_measure(cluster, 0, options.objects, options)
    with postgresql_cluster() as primary:
        primary.fill(options.objects)
        rates = [primary.requests_per_second(options.objects, 6 * options.seconds) for _ in range(options.rounds)]
    # After a checkpoint, the first change to each page logs the whole page, so the first run is the slowest.
    print(f"PostgreSQL, in runs one after another: {', '.join(f'{rate:,.0f}' for rate in rates)} requests/s")
    for phase in scale_bench.FILLED, scale_bench.OVERWRITTEN:
        ours = scale_bench.rates[options.objects][phase]
        print(f"Kindred {phase}: {ours:,.0f} requests/s, {ours / median(rates):.2f} times their median "
              f"and {ours / max(rates):.2f} times their best")
