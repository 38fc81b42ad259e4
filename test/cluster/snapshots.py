"""What the tests of snapshots, rewinds and exports share."""

import gzip
import json
from pathlib import Path

from kv import Bucket

JSON = {"Content-Type": "application/json"}


def take(node, folder, *flags):
    return Path(node.cli("snapshot", "create", folder, *flags).stdout.decode().splitlines()[-1])


def lines_of(exported):
    return [json.loads(line) for line in exported.splitlines()]


def props_of(node, path):
    return json.loads(node.http("GET", path + "/props").body)["props"]


def update(node, type_name, operation):
    reply = node.http("POST", f"/types/{type_name}/buckets/b/datatypes/k", json.dumps(operation), JSON)
    assert reply.status == 204, reply


def value_of(node, type_name):
    return json.loads(node.http("GET", f"/types/{type_name}/buckets/b/datatypes/k").body)["value"]


def fill_with_variety(node):
    """Binary names and values, siblings, metadata, gzipped JSON, a data type and a deleted key."""
    node.set_props("siblings", allow_mult=True)
    with Bucket(node, "siblings") as bucket:
        for value in (b"one", b"two", b"\xff\x00three"):
            bucket.put("k", value)
    with Bucket(node, b"\xff\x00bucket") as bucket:
        bucket.put(bytes(range(256)), bytes(range(256)))
        bucket.put("empty", b"")
        bucket.put("zo\u00eb \"\n", "\u2603\x00\r\n".encode())
        bucket.put("gone", b"x")
        bucket.delete("gone")
    reply = node.http("PUT", "/buckets/rich/keys/k", gzip.compress(b'{"val":[{"nick":"a"}],"ts":12345678901234567890}'),
                      JSON | {"Content-Encoding": "gzip", "X-Riak-Meta-Team": "blue", "X-Riak-Index-level_int": "30",
                              "Link": '</buckets/siblings/keys/k>; riaktag="friend"'})
    assert reply.status == 204, reply
    node.cli("type", "create", "sets", '{"props":{"datatype":"set"}}')
    update(node, "sets", {"add_all": ["a", "b"]})
