"""Values of 100 bytes and of 100 KiB, beside the build that --baseline names."""

from statistics import median

from servers import fill, kindred_cluster, load, pb_target

LOADS = {"read and write back": {}, "the same, one connection": {"connections": 1}, "read": {"mode": "read"}}


def measure(program, value_size, keys, options):
    """Requests a second for each kind of load, on fresh nodes."""
    with kindred_cluster(program=program) as cluster:
        rates = {"fill": fill(cluster, keys, value_size=value_size)["requests_per_second"]}
        for name, flags in LOADS.items():
            reports = [load(pb_target(cluster.nodes), keys=keys, value_size=value_size,
                            duration=f"{options.seconds}s", **flags) for _ in range(options.rounds)]
            rates[name] = median(report["requests_per_second"] for report in reports)
    return rates


def run(options):
    print(f"{'value':8}{'keys':>10}  {'load':26}{'requests/s':>11}"
          + (f"{'baseline':>11}{'ratio':>7}" if options.baseline else ""))
    for value_size, keys in ("100B", options.keys), ("100B", options.objects), ("100KiB", options.keys):
        ours = measure(None, value_size, keys, options)
        baseline = options.baseline and measure(options.baseline, value_size, keys, options)
        for name, rate in ours.items():
            print(f"{value_size:8}{keys:10,}  {name:26}{rate:11,.0f}"
                  + (f"{baseline[name]:11,.0f}{rate / baseline[name]:7.2f}" if baseline else ""))
