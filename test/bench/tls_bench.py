"""What TLS and the check of grants cost, for reading and writing back 1 KiB on three nodes."""

import statistics
from contextlib import ExitStack

from harness import Cluster
from secured import secure
from servers import kindred_cluster, load, pb_target


def run(options):
    with ExitStack() as stack:
        secured = stack.enter_context(Cluster(3))
        root = secure(secured)
        secured.found()
        user = root.add_user(secured[0], "chat", "read,write", "--bucket", "bench")
        targets = [pb_target(stack.enter_context(kindred_cluster()).nodes), pb_target(secured.nodes) + user.flags]
        for target in targets:
            load(target, mode="fill", keys=options.keys)
        rounds = [[load(target, keys=options.keys, duration=f"{options.seconds * 1000:.0f}ms")["requests_per_second"]
                   for target in targets] for _ in range(options.rounds)]
    plain, tls = map(statistics.median, zip(*rounds))
    print(f"plain {plain:,.0f} requests/s; with TLS and a login {tls:,.0f}, which is {tls / plain:.0%} of that")
