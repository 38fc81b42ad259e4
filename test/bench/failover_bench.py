"""What clients of two nodes notice when the third is frozen or killed."""

import threading

from harness import Node
from servers import kindred_cluster, load, pb_target

RATE = 2000
SECONDS_BEFORE = 3
SECONDS_AFTER = 5


def run(options):
    for fault, name in ((Node.freeze, "frozen"), (Node.kill, "killed")):
        with kindred_cluster() as cluster:
            target = pb_target(cluster[:2])
            load(target, mode="fill", keys=options.keys)
            timer = threading.Timer(SECONDS_BEFORE + 0.2, fault, [cluster[2]])  # The generator takes a moment to begin.
            timer.start()
            report = load(target, expect=None, keys=options.keys, rate=RATE,
                          duration=f"{SECONDS_BEFORE + SECONDS_AFTER}s")
            timer.join()
        p99 = [f"{second['p99_ms']:.1f}" for second in report["by_second"]]
        print(f"{name}, at {RATE} requests/s: {report['errors']} failed, {report['not_found']} not found, "
              f"the slowest took {report['all']['max_ms']:.0f} ms")
        print(f"  p99 ms in each second: {' '.join(p99[:SECONDS_BEFORE])} | {name} | {' '.join(p99[SECONDS_BEFORE:])}")
