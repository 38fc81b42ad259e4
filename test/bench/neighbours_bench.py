"""A light, steady load beside each kind of costly client: its p99, members reported down, and peak memory."""

import json
import os
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import wire
from kv import Bucket, store
from servers import MIB, kindred_cluster, load, pb_target

MEMORY_MIB = 256


def in_parallel(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def repeat(stop, clients, node, request):
    """Has each client make `request(connection)` again and again. Says how many were served and refused."""
    def client(_):
        served = tried = 0
        with closing(wire.Pb(node.pb_port)) as connection:
            connection.socket.settimeout(120)  # A costly request may rightly take until the node's own timeout.
            while not tried or not stop.is_set():
                tried += 1
                with suppress(wire.ServerError):
                    request(connection)
                    served += 1
        return served, tried - served

    began = time.monotonic()
    served, refused = map(sum, zip(*in_parallel(clients, client)))
    return f"{served / (time.monotonic() - began):,.1f} served a second, {refused:,} refused"


# Each case prepares the cluster, and gives a function that behaves badly until its event is set.

def nobody(node, scaled):
    return lambda stop: stop.wait() and "for comparison"


def costly_regex(node, scaled):
    with Bucket(node) as bucket:
        for number in range(scaled(100)):
            index = {"key": "t_bin", "value": "".join(random.choices("ab", k=16_000))}
            bucket.pb.call("put", bucket="b", key=str(number), content={"value": "v", "indexes": [index]})
    return lambda stop: repeat(stop, 1, node, lambda pb: pb.call(
        "index", bucket="b", index="t_bin", qtype=1, range_min="a", range_max="c", term_regex="a[ab]{1000}[ab]{990}c"))


def unread_replies(node, scaled):
    store(node, {"k": os.urandom(900_000)})

    def behave(stop):
        with ExitStack() as stack:
            clients = [stack.enter_context(wire.connect(node.pb_port)) for _ in range(scaled(2000))]
            for client in clients:
                client.sendall(wire.request_frame("get", bucket="b", key="k"))
            stop.wait()
        return f"{len(clients):,} clients"
    return behave


def listing_buckets(node, scaled):
    def fill(part):
        with Bucket(node) as bucket:
            for number in range(part, scaled(100_000), 8):
                bucket.pb.call("put", bucket=f"b{number}", key="k", content={"value": "v"})

    in_parallel(8, fill)
    return lambda stop: repeat(stop, 1, node, lambda pb: pb.call("list_buckets"))


def setting_properties(node, scaled):
    def set_one(connection):
        connection.call("set_bucket", bucket=os.urandom(8).hex(), props={"allow_mult": True})

    def fill(_):
        with closing(wire.Pb(node.pb_port)) as connection:
            for _ in range(scaled(20_000) // 8):
                set_one(connection)

    in_parallel(8, fill)
    return lambda stop: repeat(stop, 1, node, set_one)


def large_set(node, scaled):
    def add(connection, members=1):
        adds = [os.urandom(6).hex() for _ in range(members)]
        connection.call("dt_update", type="sets", bucket="b", key="k", op={"set_op": {"adds": adds}})

    node.cli("type", "create", "sets", json.dumps({"props": {"datatype": "set"}}))
    with closing(wire.Pb(node.pb_port)) as connection:
        for _ in range(10):
            add(connection, scaled(10_000))
    return lambda stop: repeat(stop, scaled(200), node, add)


def large_siblings(node, scaled):
    """Writers add siblings of 100 KB until the key has as many as it may, and then resolve them."""
    value = os.urandom(100_000)
    node.set_props("b", allow_mult=True)

    def write(connection):
        try:
            connection.call("put", bucket="b", key="k", content={"value": value})
        except wire.ServerError:
            context = connection.call("get", bucket="b", key="k", head=True)["vclock"]
            connection.call("put", bucket="b", key="k", content={"value": value}, vclock=context)

    return lambda stop: repeat(stop, scaled(20), node, write)


def measure(case, options):
    share = min(options.objects / 1_000_000, 1)  # So that --objects scales this section down too.
    with kindred_cluster(flags=["--memory", f"{MEMORY_MIB}MiB"]) as cluster, ThreadPoolExecutor(1) as pool:
        target = pb_target(cluster.nodes)
        load(target, mode="fill", keys=1000)
        behave = case(cluster[0], lambda full: max(int(full * share), 2))
        logged = [len(node.log()) for node in cluster.nodes]
        stop = threading.Event()
        neighbour = pool.submit(behave, stop)
        try:
            report = load(target, expect=None, keys=1000, connections=12, rate=500, duration=f"{2 * options.seconds}s")
        finally:
            stop.set()
        outcome = neighbour.result()
        down = any(" is down" in node.log()[start:] for node, start in zip(cluster.nodes, logged))
        peak = max(node.memory("VmHWM") for node in cluster.nodes)
    print(f"{case.__name__.replace('_', ' '):20}{report['all']['p99_ms']:8.1f}{report['errors']:8}"
          f"{'yes' if down else 'no':>13}{peak / MIB:10.0f}  {outcome}")


def run(options):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print(f"500 requests a second on three nodes with --memory {MEMORY_MIB}MiB\n")
    print(f"{'beside':20}{'p99 ms':>8}{'failed':>8}{'member down':>13}{'peak MiB':>10}  the costly client")
    for case in nobody, costly_regex, unread_replies, listing_buckets, setting_properties, large_set, large_siblings:
        measure(case, options)
