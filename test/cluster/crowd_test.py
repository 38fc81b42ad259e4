"""Many clients at once."""

import os
from contextlib import ExitStack

import wire
from harness import ClusterTest, wait_until
from kv import Bucket, differences, sample, store, total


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
