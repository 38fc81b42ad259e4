"""Many clients at once."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import wire
from crowd import besiege
from harness import ClusterTest, wait_until
from kv import Bucket, differences, sample, store, total
from secured import secure


def cpu_ticks(node):
    with open(f"/proc/{node.process.pid}/stat") as stat:
        return sum(map(int, stat.read().split()[13:15]))


class Crowd(ClusterTest):
    def test_256_readers_of_one_key_share_fetches_and_see_their_own_writes(self):
        node = self.start_cluster()[0]
        readers = [self.enterContext(Bucket(node)) for _ in range(256)]
        for reader in readers:
            reader.pb.call("ping")
        for writer in readers[::32]:
            value = os.urandom(8)
            writer.put("hot", value)
            node.freeze()  # So that the reads arrive together, however slow this process is.
            for reader in readers:
                reader.pb.socket.sendall(wire.request_frame("get", bucket="b", key="hot"))
            node.thaw()
            self.assertEqual({reader.pb.receive("get")["content"][0]["value"] for reader in readers}, {value})
        self.assertEqual(total(node, "reads"), 8 * 256)
        self.assertLessEqual(10 * total(node, "replica_reads"), 8 * 256)

    def test_abandoned_listings_stop_and_hold_little_memory(self):
        cluster = self.start_cluster(1, ["--sync", "interval"])
        node = cluster[0]
        data = {f"{number:08}".ljust(4000, "k"): b"v" for number in range(5000)}  # 20 MB a listing.
        store(node, data)
        before = node.memory()
        with ExitStack() as stack:
            for number in range(50):
                connection = stack.enter_context(wire.connect(node.pb_port))
                connection.sendall(wire.request_frame("list_keys", bucket="b"))
                if number % 2:
                    connection.recv(1)
                    connection.close()
            others = sample(20)
            store(node, others, "other")
            self.assertEqual(differences(node, others, "other"), {})

            ticks = []
            wait_until(lambda: ticks.append(cpu_ticks(node)) or len(ticks) > 10 and ticks[-1] - ticks[-11] < 10,
                       "the scans have stopped")
            self.assertLess(node.memory() - before, 25 * 20e6 / 2)
            with Bucket(node) as bucket:
                self.assertEqual(bucket.keys(), sorted(data))

    def test_idlers_a_slow_sender_and_uploads_leave_a_node_within_its_budget_and_serving(self):
        for tls in (False, True):
            with self.subTest(tls=tls):
                cluster = self.make_cluster(1, ["--memory", "64MiB", "--sync", "interval"])
                if tls:
                    secure(cluster)
                cluster.found()
                outcome = besiege(cluster[0], idle=200, uploads=40, size=3_000_000)
                self.assertGreater(outcome.stored, 20)
                if not re.search("lib[at]san", Path(f"/proc/{cluster[0].process.pid}/maps").read_text()):
                    self.assertLess(outcome.peak_bytes, 64 << 20)

    def test_an_upload_that_dawdles_with_memory_that_others_need_is_dropped(self):
        node = self.start_cluster(1, ["--memory", "16MiB", "--stall-timeout", "1h"])[0]
        headers = [("Content-Type", "text/plain"), ("Content-Length", "9000000")]
        with wire.connect(node.http_port) as dawdler:
            dawdler.sendall(wire.request_head("PUT", "/buckets/b/keys/k", headers) + bytes(8_000_000))
            self.assertEqual(node.http("PUT", "/buckets/b/keys/k", bytes(2_000_000), dict(headers[:1])).status, 204)
            self.assertEqual(dawdler.recv(1), b"")
