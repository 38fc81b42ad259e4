"""Joining, leaving, replacing and removing members, and changing the number of copies."""

from concurrent.futures import ThreadPoolExecutor

from harness import ClusterTest, wait_until
from kv import differences, sample, store, total
from workload import SequentialClients


def members(node):
    return sorted(entry["name"] for entry in node.status()["nodes"] if entry["state"] == "member")


class Membership(ClusterTest):
    def start_with(self, size, data, flags=()):
        cluster = self.start_cluster(size, flags)
        store(cluster[0], data, w=min(size, 3))
        return cluster

    def assert_copies(self, node, count):
        wait_until(lambda: node.status()["pending_transfers"] == 0 and total(node, "objects") == count,
                   f"there are exactly {count} copies")

    def test_growing_to_five_and_back_under_load_fails_no_request(self):
        data = sample(300)
        cluster = self.start_with(3, data)
        with SequentialClients(cluster[:3]) as clients:
            newcomers = [cluster.add(), cluster.add()]
            self.assertNotIn(b"cluster remove", cluster[1].cli("cluster", "commit", "--wait").stderr)
            self.assertEqual(members(newcomers[0]), ["n1", "n2", "n3", "n4", "n5"])
            self.assertTrue(all(node.figures()["objects"] > 100 for node in newcomers))
            self.assertEqual(differences(newcomers[1], data), {})
            for node in newcomers:
                cluster[0].cli("cluster", "leave", node.name)
            newcomers[0].cli("cluster", "commit", "--wait")
            self.assertEqual([entry["name"] for entry in cluster[0].status()["nodes"]], ["n1", "n2", "n3"])
            for node in newcomers:
                node.stop()
        self.assertEqual(clients.problems, [])
        self.assertGreater(clients.steps, 0)
        self.assertEqual(differences(cluster[2], clients.expected, clients.bucket), {})
        self.assert_copies(cluster[0], 3 * (len(data) + sum(map(bool, clients.expected.values()))))

    def test_reads_at_r_1_find_every_key_while_nodes_join_and_one_dies(self):
        data = sample(200, size=1000)
        cluster = self.start_with(3, data, ["--transfer-rate", "30KiB"])
        newcomer, _ = cluster.add(), cluster.add()
        cluster[0].cli("cluster", "commit")
        self.assertGreater(cluster[0].status()["pending_transfers"], 0)
        cluster[2].kill()
        wait_until(lambda: newcomer.status()["ready"], "n4 is a member")
        for node in (newcomer, cluster[0]):
            self.assertEqual(differences(node, data, r=1), {})

    def test_a_transfer_finishes_unaided_whoever_is_killed_or_frozen(self):
        data = sample(300, size=1000)
        cluster = self.start_with(3, data, ["--transfer-rate", "20KiB"])
        newcomer = cluster.add()
        cluster[0].cli("cluster", "commit")
        cluster[1].freeze()
        wait_until(lambda: "n2" in newcomer.figures()["transfer"]["waiting_for"], "status names what n4 waits for")
        self.assertRegex(newcomer.cli("status").stdout.decode(), "n4 has received .* waits for .*n2")
        cluster[1].thaw()
        for node in (cluster[0], newcomer, cluster[2], cluster[1]):
            node.kill()
            node.start()
        self.assert_copies(cluster[0], 900)
        self.assertEqual(differences(newcomer, data), {})

    def test_a_dead_member_is_replaced(self):
        data = sample(100)
        cluster = self.start_with(3, data)
        cluster[1].kill()
        successor = cluster.add()
        cluster[0].cli("cluster", "replace", "n2", "n4")
        cluster[0].cli("cluster", "commit", "--wait")
        self.assertEqual(members(successor), ["n1", "n3", "n4"])
        self.assertEqual(successor.figures()["objects"], 100)

    def test_a_removed_members_copies_are_made_again_and_it_rejoins_empty(self):
        data = sample(100)
        cluster = self.start_with(4, data)
        cluster[3].kill()
        cluster.wait_until_connected()
        cluster[0].cli("cluster", "remove", "n4")
        cluster[0].cli("cluster", "commit", "--wait")
        self.assertEqual([entry["objects"] for entry in cluster[0].status()["nodes"]], [100, 100, 100])
        cluster[3].start(ready=False)
        wait_until(lambda: not cluster[3].status()["ready"] and total(cluster[3], "objects") == 0,
                   "the removed node has learnt of it")
        self.assertEqual(members(cluster[0]), ["n1", "n2", "n3"])

    def test_a_plan_that_would_lose_the_last_copy_is_refused(self):
        cluster = self.start_cluster(3)
        cluster[0].set_props("single", n_val=1)
        cluster.wait_until_settled()
        store(cluster[0], sample(30), "single")
        cluster[2].kill()
        cluster.wait_until_connected()
        cluster[0].cli("cluster", "remove", "n3")
        self.assertIn("would be refused", cluster[0].cli("cluster", "plan").stdout.decode())
        self.assertIn("--force", cluster[0].cli("cluster", "commit", expect=1).stderr.decode())
        cluster[1].cli("cluster", "clear")
        self.assertEqual(cluster[0].cli_json("cluster", "commit", "--wait")["changes"], [])
        self.assertEqual(members(cluster[0]), ["n1", "n2", "n3"])

    def test_two_commits_at_once_have_one_winner(self):
        cluster = self.start_with(3, sample(50))
        cluster.add()
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(lambda node: node.http("POST", "/admin/cluster/commit"), cluster[:2]))
        winners = [reply for reply in replies if reply.status == 200 and b'"join"' in reply.body]
        self.assertEqual(len(winners), 1, replies)
        loser, = (reply for reply in replies if reply is not winners[0])
        self.assertTrue(loser.status == 409 or b'"changes":[]' in loser.body, loser)  # The latter if it came after.
        self.assert_copies(cluster[0], 150)

    def test_a_minority_cannot_commit(self):
        cluster = self.start_cluster(3)
        cluster[1].freeze()
        cluster[2].freeze()
        wait_until(lambda: sum(entry["up"] for entry in cluster[0].status()["nodes"]) == 1, "n1 is alone")
        cluster[0].cli("cluster", "remove", "n3")
        self.assertIn("majority", cluster[0].cli("cluster", "commit", expect=1).stderr.decode())

    def test_n_val_goes_up_and_down_under_load_and_leaves_no_orphans(self):
        data = sample(100)
        cluster = self.start_cluster(5)
        clients = SequentialClients(cluster.nodes)
        store(cluster[0], data, clients.bucket)
        for copies in (5, 2):
            with clients:
                cluster[0].set_props(clients.bucket, n_val=copies)
                wait_until(lambda: cluster[0].status()["pending_transfers"] == 0, "the move has ended")
            self.assertEqual(clients.problems, [])
            self.assert_copies(cluster[0], copies * (len(data) + sum(map(bool, clients.expected.values()))))
            self.assertEqual(differences(cluster[4], data, clients.bucket, pr=copies), {})

    def test_a_node_of_another_cluster_gets_no_place(self):
        cluster = self.start_cluster(1)
        stranger = self.make_cluster(1, ["--cluster", "other", "--join", cluster[0].peer_address])[0]
        stranger.name = "stranger"
        stranger.start(ready=False)
        wait_until(lambda: "other" in " ".join(stranger.status()["notes"]) + stranger.log().split("listening")[-1],
                   "it says why it is refused")
        self.assertEqual(cluster[0].cli_json("cluster", "plan")["changes"], [])
