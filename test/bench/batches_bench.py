"""100 gets of 1 KiB on three nodes: one call each, against one batch."""

import http.client
import json
import random
import time
from contextlib import closing
from statistics import median

import wire
from servers import fill, kindred_cluster

KEYS = 100
ROUNDS = 100


def over_http(node):
    connection = http.client.HTTPConnection(node.host, node.http_port)

    def ask(method, path, body=None):
        connection.request(method, path, body)
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        return reply.read()

    def batch(keys):
        results = json.loads(ask("POST", "/buckets/bench/batch/get", json.dumps({"keys": keys}).encode()))["results"]
        assert [result["status"] for result in results] == [200] * KEYS

    return connection, lambda keys: [ask("GET", f"/buckets/bench/keys/{key}") for key in keys], batch


def over_protobuf(node):
    """Replies are read but not decoded, since the tests' decoder in Python would take most of the time."""
    connection = wire.Pb(node.pb_port)

    def ask(operation, values, **fields):
        connection.socket.sendall(wire.request_frame(operation, bucket="bench", **fields))
        size = int.from_bytes(connection._reader.read(4), "big")
        assert len(connection._reader.read(size)) > 1024 * values

    return (connection, lambda keys: [ask("get", 1, key=key) for key in keys],
            lambda keys: ask("batch_get", KEYS, keys=keys))


def milliseconds(fetch, keys):
    began = time.monotonic()
    fetch(keys)
    return 1000 * (time.monotonic() - began)


def run(options):
    draw = random.Random(1)
    with kindred_cluster() as cluster:
        fill(cluster, options.keys, value_size=1024)
        keys = json.loads(cluster[0].http("GET", "/buckets/bench/keys?keys=true").body)["keys"]
        for name, connect in ("HTTP", over_http), ("protobuf", over_protobuf):
            connection, *ways = connect(cluster[0])
            with closing(connection):
                rounds = [[milliseconds(way, draw.sample(keys, KEYS)) for way in ways] for _ in range(ROUNDS)]
            singly, batched = map(median, zip(*rounds))
            print(f"{name}: {KEYS} calls {singly:.2f} ms, one batch {batched:.2f} ms: "
                  f"{singly / batched:.1f} times as fast (target: 5)")
