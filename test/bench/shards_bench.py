"""A lone node with one shard and with two."""

from statistics import median

from servers import kindred_cluster, load, pb_target


def requests_per_second(shards, options):
    with kindred_cluster(1, ["--sync", "interval", "--shards", shards]) as cluster:
        target = pb_target(cluster.nodes)
        load(target, mode="fill", keys=options.keys)
        return load(target, keys=options.keys, connections=128, duration=f"{options.seconds}s")["requests_per_second"]


def run(options):
    rounds = [[requests_per_second(shards, options) for shards in (1, 2)] for _ in range(options.rounds)]
    one, two = map(median, zip(*rounds))
    print(f"128 connections: {one:,.0f} requests/s with one shard and {two:,.0f} with two, ratio {two / one:.2f}")
