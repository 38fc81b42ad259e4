"""Flags that contradict the data folder, and flags that have only grown old."""

from harness import PATIENCE, ClusterTest, free_port, kindred
from kv import differences, sample, store
from notes import wait_for_note


class FolderFlags(ClusterTest):
    def test_a_contradiction_is_refused_and_harms_nothing(self):
        node = self.make_cluster(1, ["--cluster", "na1", "--zone", "a", "--shards", 2])[0]
        node.start()
        store(node, sample(5))
        node.stop()
        elsewhere = f"127.0.0.1:{free_port()}"
        for flag, value in (("--cluster", "staging"), ("--name", "n2"), ("--zone", "b"),
                            ("--members", f"n1={node.peer_address},n2={elsewhere}"), ("--join", elsewhere)):
            with self.subTest(flag):
                arguments = ["serve", "--data-dir", node.data_dir, "--pb", node.pb_address, "--http", node.http_address,
                             "--peer", node.peer_address, flag, value]
                complaint = kindred(*arguments, expect=1, timeout=PATIENCE).stderr.decode()
                self.assertRegex(complaint, f"data folder {node.data_dir} .*{flag}")
        node.start()
        self.assertEqual(differences(node, sample(5)), {})

    def test_what_is_left_out_follows_the_folder(self):
        node = self.make_cluster(1, ["--cluster", "na1", "--zone", "a", "--shards", 2])[0]
        node.name = "db7"
        node.start()
        store(node, sample(5))
        node.stop()
        node.flags = []
        arguments = node.serve_arguments()
        node.serve_arguments = lambda: ["serve", *arguments[3:]]
        node.start()
        self.assertEqual((node.status()["cluster"], node.status()["node"], node.figures()["zone"]), ("na1", "db7", "a"))
        self.assertEqual(differences(node, sample(5)), {})

    def test_flags_that_stay_while_the_members_change_are_no_contradiction(self):
        cluster = self.start_cluster(2)
        cluster.add()
        cluster[0].cli("cluster", "commit", "--wait")
        cluster[1].cli("cluster", "leave", "n1")
        cluster[1].cli("cluster", "commit", "--wait")
        for node in cluster.nodes:
            node.stop()
        del cluster.nodes[0]
        cluster.start()
        self.assertEqual([note for node in cluster.nodes for note in node.status()["notes"] if "--" in note], [])

    def test_status_names_a_flag_that_leads_to_no_member(self):
        cluster, other = self.start_cluster(2), self.start_cluster(1)
        for node in cluster.nodes:
            node.stop()
        cluster[0].flags[-1] += f",n9=127.0.0.1:{free_port()}"
        cluster[1].flags = ["--join", other[0].peer_address]
        cluster.start()
        for node, words in (cluster[0], "--members of n1 lists n9"), (cluster[1], "--join names that address"):
            wait_for_note(node, words)
            self.assertIn(words, node.log())
