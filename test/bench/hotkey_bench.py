"""How many reads the replicas do while 256 clients read one key."""

from kv import total
from servers import kindred_cluster, load, pb_target


def run(options):
    with kindred_cluster() as cluster:
        target = pb_target(cluster.nodes)
        load(target, mode="fill", keys=1)
        report = load(target, mode="read", keys=1, connections=256, duration=f"{options.seconds}s")
        reads, replica_reads = total(cluster[0], "reads"), total(cluster[0], "replica_reads")
    print(f"{reads:,} reads by clients and {replica_reads:,} by replicas, {reads / replica_reads:.0f} times fewer; "
          f"p99 {report['all']['p99_ms']:.1f} ms")
