"""The latest 50 messages of a channel that had --objects deleted, before and after the tombstones are removed."""

from harness import Cluster, wait_until

PATIENCE = 3600


def tombstones(cluster):
    return sum(node["tombstones"] for node in cluster[0].status()["nodes"])


def measure(cluster, *arguments):
    figures = cluster[0].cli_json("bench", "history", *arguments, timeout=PATIENCE)
    print(f"{tombstones(cluster):>9} tombstones: p50 {figures['purged']['p50_ms']:.2f} ms against "
          f"{figures['clean']['p50_ms']:.2f} ms for a clean channel, ratio {figures['ratio']:.2f}")


def run(options):
    with Cluster(3, ["--sync", "interval"]) as cluster:
        cluster.found()
        measure(cluster, "--deleted", options.objects)
        for node in cluster.nodes:
            node.stop()
            node.flags += ["--tombstone-grace", "2s", "--repair-interval", "2s"]
        cluster.start()
        wait_until(lambda: tombstones(cluster) == 0, "the tombstones are removed", PATIENCE)
        measure(cluster, "--reuse")
