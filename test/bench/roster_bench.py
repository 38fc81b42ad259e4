"""Loading a roster of 300 friends, alone and with three siblings."""

from harness import Cluster


def run(_options):
    with Cluster(3) as cluster:
        cluster.found()
        print(cluster[0].cli("bench", "roster").stdout.decode(), end="")
