"""Values of 100 bytes and of 100 KiB, beside the build that --baseline names."""

from statistics import median

from servers import fill, kindred_cluster, load, pb_target

LOADS = {"read and write back": {}, "the same, one connection": {"connections": 1}, "read": {"mode": "read"}}


def measure(program, value_size, keys, options):
    """Requests a second for each kind of load, on fresh nodes."""
    with kindred_cluster(program=program) as cluster:
        reports = {"fill": fill(cluster, keys, value_size=value_size)}
        for name, flags in LOADS.items():
            reports[name] = load(pb_target(cluster.nodes), keys=keys, value_size=value_size,
                                 duration=f"{options.seconds}s", **flags)
    return {name: report["requests_per_second"] for name, report in reports.items()}


def run(options):
    """The builds take turns, since the machine's own speed drifts."""
    print(f"{'value':8}{'keys':>10}  {'load':26}{'requests/s':>11}"
          + (f"{'baseline':>11}{'ratio':>7}" if options.baseline else ""))
    programs = [None, options.baseline] if options.baseline else [None]
    for value_size, keys in ("100B", options.keys), ("100B", options.objects), ("100KiB", options.keys):
        rounds = [[measure(program, value_size, keys, options) for program in programs] for _ in range(options.rounds)]
        for name in "fill", *LOADS:
            ours, *baseline = (median(rates[name] for rates in runs) for runs in zip(*rounds))
            print(f"{value_size:8}{keys:10,}  {name:26}{ours:11,.0f}"
                  + "".join(f"{rate:11,.0f}{ours / rate:7.2f}" for rate in baseline))
