"""Chat documents as other programs store them."""

import gzip
import json

from harness import wait_until


def store(node, path, document):
    """With no vclock. Bytes are stored as they are, once gzipped."""
    text = document if isinstance(document, bytes) else json.dumps(document).encode()
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    reply = node.http("PUT", path, gzip.compress(text), headers)
    assert reply.status == 204, reply


def stored(node, path):
    reply = node.http("GET", path)
    assert reply.status == 200, reply
    return json.loads(gzip.decompress(reply.body))


def props(node, bucket):
    return json.loads(node.http("GET", f"/buckets/{bucket}/props").body)["props"]


def leave_running(cluster, *nodes):
    """Stops the others first, so that these learn nothing from them."""
    for node in cluster.running():
        if node not in nodes:
            node.kill()
    for node in nodes:
        if not node.process:
            node.launch()
    cluster.wait_until_connected()


def wait_for_no_tombstones(cluster):
    wait_until(lambda: all(node.figures()["tombstones"] == 0 for node in cluster.nodes), "the tombstones have gone")
