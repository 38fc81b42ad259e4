"""A node uses the cores that it is allowed, and their number may change at any start."""

import os
import re
import socket

from harness import PATIENCE, ClusterTest, free_port, kindred, wait_until
from kv import Bucket, differences, sample, store


def loops_and_stores(node):
    return tuple(map(int, re.findall(r"event loops: (\d+), stores: (\d+)", node.log())[-1]))


def peer_connections(node):
    """How many connections its peer port has accepted."""
    with open("/proc/net/tcp") as table:
        rows = [line.split() for line in table][1:]
    return sum(row[1].endswith(f":{node.peer_port:04X}") and row[3] == "01" for row in rows)


class Loops(ClusterTest):
    def test_by_default_there_is_a_loop_for_each_core_of_the_affinity(self):
        cores = sorted(os.sched_getaffinity(0))[:2]
        node = self.make_cluster(1)[0]
        node.shards = None
        node.launcher = ["taskset", "--cpu-list", str(cores[0])]
        node.start()
        self.assertEqual(loops_and_stores(node), (1, 1))
        store(node, sample(20))
        node.stop()
        node.launcher = ["taskset", "--cpu-list", ",".join(map(str, cores))]
        node.start()
        self.assertIn(loops_and_stores(node), [(1, 1), (len(cores), 1)])  # A control group may allow fewer.
        self.assertEqual(differences(node, sample(20)), {})

    def test_the_number_changes_at_a_restart_and_no_data_moves(self):
        cluster = self.make_cluster(3)
        for node in cluster.nodes:
            node.shards = 2
        cluster.found()
        version = cluster[0].status()["version"]
        data = {}
        for counts in (1, 5, 3), (4, 1, 2):
            for node, count in zip(cluster.nodes, counts):
                node.stop()
                node.shards = count
                node.start()
                self.assertEqual(loops_and_stores(node), (count, 2))
            cluster.wait_until_connected()
            for node in cluster.nodes:
                for connection in range(node.shards):  # Connections are dealt to the loops in turn.
                    written = sample(5, f"{counts}{node.name}{connection}")
                    store(node, written, w=3)
                    data |= written
        for node in cluster.nodes:
            for _ in range(node.shards):
                self.assertEqual(differences(node, data), {})
                with Bucket(node) as bucket:
                    self.assertEqual(bucket.keys(), sorted(data))
        self.assertEqual(cluster[0].status()["version"], version)

    def test_each_loop_gets_a_connection_of_its_own_to_a_peer(self):
        cluster = self.make_cluster(2)
        cluster[0].shards = cluster[1].shards = 3
        cluster.found()

        def all_are_connected():
            store(cluster[0], sample(20), w=2)
            return peer_connections(cluster[1]) >= 3
        wait_until(all_are_connected, "three loops have connected")
        cluster[1].kill()
        cluster[1].start()
        cluster.wait_until_connected()
        wait_until(all_are_connected, "they have connected again")

    def test_status_counts_the_requests_of_loops_without_a_store(self):
        node = self.start_cluster(1)[0]
        node.stop()
        node.shards = 3
        node.start()
        for number in range(6):
            store(node, sample(1, str(number)))
        self.assertEqual(node.figures()["counters"]["writes"], 6)

    def test_the_peer_port_is_shared_with_no_other_program(self):
        node = self.start_cluster(1, ["--shards", 2])[0]
        with socket.socket() as other:
            other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            other.bind(("127.0.0.1", free_port()))
            other.listen()
            for port in node.peer_port, other.getsockname()[1]:
                complaint = kindred("serve", "--data-dir", self.temporary_folder() / "data", "--shards", 2,
                                    "--pb", f"127.0.0.1:{free_port()}", "--http", f"127.0.0.1:{free_port()}",
                                    "--peer", f"127.0.0.1:{port}", expect=1, timeout=PATIENCE).stderr.decode()
                self.assertIn("cannot listen for peers", complaint)
