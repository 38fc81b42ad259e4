"""One client's costly requests leave a node within its memory, and serving the others."""

import json
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wire
from harness import ClusterTest
from kv import Bucket, differences, sample, store, total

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


class CostlyKeys(ClusterTest):
    def setUp(self):
        self.cluster = self.start_cluster()

    def together(self, operation, requests):
        """Sends each request to the next node on a connection of its own. Gives each one's reply or error."""
        clients = [self.enterContext(Bucket(self.cluster[number % 3])).pb for number in range(len(requests))]
        for client in clients:
            client.call("ping")
        for node in self.cluster.nodes:
            node.freeze()  # So that they arrive together, however slow this process is.
        for client, fields in zip(clients, requests):
            client.socket.sendall(wire.request_frame(operation, bucket="b", key="k", **fields))
        for node in self.cluster.nodes:
            node.thaw()
        outcomes = []
        for client in clients:
            try:
                outcomes.append(client.receive(operation))
            except wire.ServerError as error:
                outcomes.append(error)
        return outcomes

    def test_updates_of_a_large_set_are_applied_together_and_fail_alone(self):
        node = self.cluster[0]
        node.cli("type", "create", "sets", json.dumps({"props": {"datatype": "set"}}))
        members = [b"member %05d" % number for number in range(5000)]
        pb = self.enterContext(Bucket(node)).pb
        pb.call("dt_update", type="sets", bucket="b", key="k", op={"set_op": {"adds": members}}, w=3)
        before = total(node, "replica_writes")
        changes = [{"adds": [b"new %03d" % number]} for number in range(120)]
        for number in (7, 8, 60):
            changes[number]["removes"] = [b"never there"]
        changes[9] = {"removes": members[:1]}
        outcomes = self.together("dt_update", [{"type": "sets", "op": {"set_op": change}} for change in changes])

        self.assertEqual([number for number, outcome in enumerate(outcomes) if isinstance(outcome, Exception)],
                         [7, 8, 60])
        self.assertLess(total(node, "replica_writes") - before, 60)  # One by one, it would be three for each.
        added = [b"new %03d" % number for number in range(120) if number not in (7, 8, 9, 60)]
        found = pb.call("dt_fetch", type="sets", bucket="b", key="k")["value"]["set_value"]
        self.assertTrue(sorted(found) == members[1:] + added)

    def test_puts_beside_many_large_siblings_are_applied_together_and_all_kept(self):
        node = self.cluster[0]
        node.set_props("b", allow_mult=True)
        values = [os.urandom(100_000) for _ in range(6)]
        bucket = self.enterContext(Bucket(node))
        for value in values:
            bucket.put("k", value, w=3)
        before = total(node, "replica_writes")
        more = [b"%d" % number for number in range(60)]
        self.assertEqual(self.together("put", [{"content": {"value": value}} for value in more]), [{}] * 60)
        self.assertLess(total(node, "replica_writes") - before, 60)
        found = bucket.read("k")
        self.assertTrue(found.values == sorted(values + more))
        bucket.put("k", b"merged", found.context)
        self.assertEqual(bucket.values("k"), [b"merged"])
