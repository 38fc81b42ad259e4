"""Crowds of idle connections, at a node with a low limit on open files."""

import os
import re
import resource
import socket
from contextlib import ExitStack
from pathlib import Path

from harness import PATIENCE, ClusterTest, wait_until
from kv import Bucket, differences, store

LIMIT = 512
CROWD = LIMIT + 100


def shed(node, kind):
    metrics = node.http("GET", "/metrics").body.decode()
    return float(re.search(rf'kindred_connections_shed_total{{kind="{kind}"}} (\S+)', metrics)[1])


class OpenFiles(ClusterTest):
    def setUp(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def start_limited(self, size, flags=()):
        cluster = self.make_cluster(size, ["--memory", "64MiB", *flags])
        cluster[0].launcher = ["prlimit", f"--nofile=64:{LIMIT}"]
        cluster.found()
        return cluster

    def crowd(self, port):
        stack = self.enterContext(ExitStack())
        return [stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE)) for _ in range(CROWD)]

    def assert_has_files_to_spare(self, node):
        files = Path(f"/proc/{node.process.pid}/fd")
        wait_until(lambda: len(os.listdir(files)) <= LIMIT / 2, "half of the descriptors are free")

    def test_idle_connections_fail_no_write_and_keep_no_client_out(self):
        node = self.start_limited(1, ["--shards", 2])[0]
        data = {f"key{number}": os.urandom(500_000) for number in range(150)}  # Enough to need new files.
        with Bucket(node) as pooled:
            pooled.put("first", b"x")
            for port in node.http_port, node.pb_port, node.peer_port:
                self.crowd(port)
            for key, value in data.items():
                pooled.put(key, value)
        self.assert_has_files_to_spare(node)
        self.assertGreater(wait_until(lambda: shed(node, "client"), "an HTTP client is served"), CROWD)
        self.assertGreater(wait_until(lambda: shed(node, "peer"), "the peer port is counted"), 0)
        wait_until(lambda: differences(node, data) == {}, "a protobuf client is served")
        self.assertIn(f"the limit on open files is {LIMIT}", node.log())
        self.assertIn("clients have used their share of open files", node.log())
        self.assertIn("the peer port has used its share of open files", node.log())

    def test_a_new_client_takes_the_place_of_one_that_fell_silent(self):
        node = self.start_limited(1, ["--stall-timeout", "3s"])[0]
        for _ in range(CROWD):
            client = self.enterContext(socket.create_connection(("127.0.0.1", node.http_port), PATIENCE))
            try:
                client.sendall(b"GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\n")
                client.recv(1000)
            except ConnectionError:
                pass
        self.assert_has_files_to_spare(node)
        self.assertGreater(wait_until(lambda: shed(node, "client"), "a new client is served"), 0)

    def test_a_member_links_up_through_a_crowded_peer_port(self):
        cluster = self.start_limited(2)
        cluster[1].stop()
        self.crowd(cluster[0].peer_port)
        cluster.start()
        store(cluster[1], {"k": b"v"}, w=2, node_confirms=2)
        self.assert_has_files_to_spare(cluster[0])
        self.assertGreater(shed(cluster[0], "peer"), 0)
