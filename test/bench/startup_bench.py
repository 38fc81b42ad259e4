"""How soon a node serves requests, and its memory while idle."""

import time

from harness import Cluster
from servers import MIB, kindred_cluster, seconds_to_start


def run(options):
    with Cluster(1) as lone:
        print(f"a new lone node starts in {seconds_to_start(lone[0]):.3f} s")
    with kindred_cluster() as cluster:
        cluster[0].stop()
        print(f"a member of three restarts in {seconds_to_start(cluster[0]):.3f} s")
        time.sleep(options.seconds)
        resident, anonymous = (max(node.memory(kind) for node in cluster.nodes) / MIB for kind in ("VmRSS", "RssAnon"))
        print(f"an idle member holds {resident:.1f} MiB, of which {anonymous:.1f} MiB is anonymous")
