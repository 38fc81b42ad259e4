"""Index pages among a tenth of the objects and among all, streaming every key, and listings that are abandoned."""

import random
import time
from contextlib import ExitStack, closing
from statistics import median

import wire
from harness import wait_until
from kv import total
from servers import MIB, kindred_cluster, load, pb_target

PATIENCE = 1800
INDEX = "name_bin"
LISTINGS = 50
DELETED = 80_000


def fill(cluster, keys, **flags):
    load(pb_target(cluster.nodes), mode="fill", keys=keys, connections=256, value_size=100, index=INDEX, **flags)


def page_milliseconds(node, objects):
    times, draw = [], random.Random(1)
    with closing(wire.Pb(node.pb_port)) as pb:
        for _ in range(500):
            began = time.monotonic()
            page = pb.call("index", bucket="bench", index=INDEX, qtype=1, max_results=100,
                           range_min=f"key{draw.randrange(objects // 10, objects // 2)}", range_max="z")
            times.append(1000 * (time.monotonic() - began))
            assert len(page["keys"]) == 100
    return median(times)


def memory(cluster):
    return max(node.memory() for node in cluster.nodes) / MIB


def stream_keys(cluster):
    before, peak, count, began = memory(cluster), 0, 0, time.monotonic()
    with closing(wire.Pb(cluster[0].pb_port)) as pb:
        frame = pb.call("list_keys", bucket="bench")
        while not frame.get("done"):
            count += len(frame["keys"])
            peak = max(peak, memory(cluster))
            frame = pb.receive("list_keys")
    print(f"streaming {count:,} keys: {time.monotonic() - began:.1f} s; anonymous memory {before:.0f} MiB before and "
          f"{peak:.0f} MiB at most")


def abandon_listings(cluster, options):
    def p99():
        report = load(pb_target(cluster.nodes), mode="read", keys=options.keys, rate=1000, duration="3s")
        return report["all"]["p99_ms"]

    calm, before = p99(), memory(cluster)
    with ExitStack() as stack:
        for number in range(LISTINGS):
            connection = stack.enter_context(wire.connect(cluster[0].pb_port))
            connection.sendall(wire.request_frame("list_keys", bucket="bench"))
            if number % 2:
                connection.close()
        print(f"{LISTINGS} listings, half closed and half never read: read p99 {calm:.1f} ms before, then for each "
              f"3 s {', '.join(f'{p99():.1f}' for _ in range(5))}; memory {before:.0f} to {memory(cluster):.0f} MiB")


def delete_indexed_keys(cluster, count):
    fill(cluster, count, bucket="doomed")
    cluster[0].cli("bucket", "drop", "doomed", "--yes", timeout=PATIENCE)
    found = [cluster[1].http("GET", f"/buckets/doomed/{query}").body.decode()
             for query in ("keys?keys=true", f"index/{INDEX}/a/z")]
    print(f"after deleting {count:,} indexed keys, a listing gives {found[0]} and the index {found[1]}")


def run(options):
    with kindred_cluster(flags=["--sync", "interval"]) as cluster:
        for objects in options.objects // 10, options.objects:
            fill(cluster, objects)
            wait_until(lambda: total(cluster[0], "objects") == 3 * objects, "every copy has arrived", PATIENCE)
            print(f"a page of 100 among {objects:,} objects: median {page_milliseconds(cluster[0], objects):.2f} ms")
        stream_keys(cluster)
        abandon_listings(cluster, options)
        delete_indexed_keys(cluster, min(DELETED, options.objects))
