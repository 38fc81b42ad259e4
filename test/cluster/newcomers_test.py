"""Nodes that share only a name or an address with a member."""

import time

from harness import ClusterTest, Node
from kv import differences, sample, store, total
from notes import wait_for_note


def ids(node):
    return [entry["id"] for entry in node.status()["nodes"]]


class Unnamed(Node):
    def serve_arguments(self):
        return ["serve", *super().serve_arguments()[3:]]


class Newcomers(ClusterTest):
    def setUp(self):
        self.cluster = self.start_cluster()
        self.data = sample(30)
        store(self.cluster[0], self.data, w=3)

    def outsider(self, name, flags=(), kind=Node):
        others = self.make_cluster(0)
        others.nodes.append(kind(name, others.folder, flags))
        return others[0]

    def start_namesake(self):
        namesake = self.outsider("n1", ["--join", self.cluster[1].peer_address], Unnamed)
        namesake.start(ready=False)
        wait_for_note(self.cluster[1], f"An empty node at {namesake.peer_address}")
        return namesake

    def test_a_newcomer_with_the_default_name_does_not_take_the_place_of_a_member_that_restarts(self):
        before = ids(self.cluster[1])
        namesake = self.start_namesake()
        self.cluster[0].stop()
        self.cluster.wait_until_connected()
        time.sleep(1)  # Longer than a wiped member takes to get its place.
        self.assertEqual(self.cluster[1].cli_json("cluster", "commit")["changes"], [])
        self.assertEqual(ids(self.cluster[1]), before)
        self.cluster.start()
        self.assertEqual(self.cluster[0].figures()["objects"], 30)
        self.assertFalse(namesake.status()["ready"])
        wait_for_note(namesake, "another --name")

    def test_an_operator_gives_a_dead_members_place_to_a_namesake(self):
        namesake = self.start_namesake()
        self.assertIn(b"is up", self.cluster[1].cli("cluster", "replace", "n1", "n1", expect=1).stderr)
        self.cluster[0].kill()
        self.cluster.wait_until_connected()
        self.cluster[1].cli("cluster", "replace", "n1", "n1")
        self.cluster[1].cli("cluster", "commit", "--wait")
        self.assertEqual(namesake.figures()["objects"], 30)

    def test_a_wiped_member_that_had_joined_refills_unaided(self):
        joined = self.cluster.add()
        self.cluster[0].cli("cluster", "commit", "--wait")
        joined.kill()
        joined.wipe()
        self.cluster.start()
        self.cluster.wait_until_settled()
        self.assertEqual(total(joined, "objects"), 90)

    def test_a_node_that_reuses_a_members_address_stays_apart_and_status_says_so(self):
        self.cluster[2].stop()
        for name, flags in ("n3", ["--cluster", "other"]), ("n1", []), ("fresh", []):
            with self.subTest(name=name):
                other = self.outsider(name, flags)
                other.peer_port = self.cluster[2].peer_port
                other.start()
                self.assertEqual([entry["objects"] for entry in other.status()["nodes"]], [0])
                wait_for_note(self.cluster[0], f'"{name}" at {other.peer_address} is ignored')
                self.assertEqual(self.cluster[0].cli_json("cluster", "plan")["changes"], [])
                other.stop()
        self.cluster.start()
        self.assertEqual(differences(self.cluster[2], self.data, pr=3), {})
