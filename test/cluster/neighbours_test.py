"""One client's costly requests leave a node within its memory, and serving the others."""

import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wire
from harness import ClusterTest
from kv import Bucket, differences, sample, store

MIB = 1 << 20


def is_sanitized(node):
    return re.search("lib[at]san", Path(f"/proc/{node.process.pid}/maps").read_text())


class UnreadReplies(ClusterTest):
    def check(self, size, keys, request):
        """400 clients ask for 900 KB each, and read nothing."""
        cluster = self.start_cluster(size, ["--memory", "64MiB", "--sync", "interval", "--stall-timeout", "1h"])
        large = {str(number): os.urandom(900_000) for number in range(keys)}
        others = {**sample(10), **sample(3, "medium", 100_000)}
        store(cluster[0], large)
        store(cluster[0], others, "other")
        node = cluster[0]
        before = [member.memory("VmHWM") for member in cluster.nodes]
        clients = [self.enterContext(wire.connect(node.pb_port)) for _ in range(400)]
        for number, client in enumerate(clients):
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.sendall(request(str(number % keys)))
        self.assertEqual(differences(node, others, "other"), {})
        for client in clients:
            self.assertTrue(client.recv(1))  # The start of a value, or of a refusal.
        for member, earlier in zip(cluster.nodes, before):
            self.assertTrue(is_sanitized(member) or member.memory("VmHWM") - earlier < 64 * MIB,
                            (earlier, member.memory("VmHWM")))
        self.assertEqual(differences(node, large), {})

    def test_of_one_key(self):
        self.check(1, 1, lambda key: wire.request_frame("get", bucket="b", key=key))

    def test_of_many_keys_that_other_nodes_hold(self):
        self.check(4, 20, lambda key: wire.request_frame("get", bucket="b", key=key, timeout=50_000 + os.urandom(1)[0]))

    def test_of_ranges(self):
        self.check(1, 4, lambda key: wire.request_frame("range", bucket="b", first=key, last=key))

    def test_clients_that_do_read_all_get_values_that_would_not_fit_together(self):
        node = self.start_cluster(1, ["--memory", "16MiB"])[0]
        value = os.urandom(900_000)
        store(node, {"k": value})

        def read(_):
            with Bucket(node) as bucket:
                return bucket.values("k") == [value]

        with ThreadPoolExecutor(30) as pool:
            self.assertTrue(all(pool.map(read, range(60))))
