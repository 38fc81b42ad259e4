"""Nodes that die, freeze and come back."""

import wire
from harness import ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total
from workload import SequentialClients

NO_COMPARISON = ["--repair-interval", "1h"]  # So that only hints can explain what arrives.


def owners(cluster, key):
    with Bucket(cluster.running()[0]) as bucket:
        names = [item["node"].decode() for item in bucket.pb.call("preflist", bucket="b", key=key)["preflist"]]
    return [node for node in cluster.nodes if node.name in names]


class Failover(ClusterTest):
    def keep_going(self, clients, steps=150):
        goal = clients.steps + steps
        wait_until(lambda: clients.steps >= goal or clients.problems, "the clients have gone on")
        self.assertEqual(clients.problems, [])

    def test_no_request_fails_while_one_of_three_is_killed(self):
        cluster = self.start_cluster()
        with SequentialClients(cluster[:2]) as clients:
            self.keep_going(clients)
            cluster[2].kill()
            self.keep_going(clients)
            cluster.start()
            self.keep_going(clients)
        self.assertEqual(differences(cluster[2], clients.expected, clients.bucket), {})

    def test_no_request_fails_while_one_of_three_is_frozen(self):
        cluster = self.start_cluster()
        with SequentialClients(cluster[:2]) as clients:
            self.keep_going(clients)
            cluster[2].freeze()
            wait_until(lambda: not cluster[0].status()["nodes"][2]["up"], "n3 is seen as down")
            self.keep_going(clients)
            cluster[2].thaw()
            self.keep_going(clients)
        self.assertEqual(differences(cluster[2], clients.expected, clients.bucket), {})

    def test_every_acknowledged_write_survives_kill_9_of_all_three(self):
        for sync in ("always", "interval"):
            with self.subTest(sync=sync):
                cluster = self.start_cluster(flags=["--sync", sync])
                data = sample(200)
                store(cluster[0], data)
                for node in cluster.nodes:
                    node.kill()
                cluster.start()
                self.assertEqual(differences(cluster[1], data), {})

    def test_a_node_that_is_alone_takes_writes_and_hands_them_on(self):
        cluster = self.start_cluster(flags=NO_COMPARISON)
        cluster[1].kill()
        cluster[2].kill()
        cluster.wait_until_connected()
        data = sample(50)
        store(cluster[0], data)
        self.assertGreater(cluster[0].status()["pending_hints"], 0)
        cluster.start()
        cluster.wait_until_settled()
        self.assertEqual([entry["objects"] for entry in cluster[0].status()["nodes"]], [50, 50, 50])

    def test_a_restarted_stand_in_sends_its_data_home_with_no_traffic(self):
        cluster = self.start_cluster(4, NO_COMPARISON)
        cluster[3].stop()
        cluster.wait_until_connected()
        data = sample(100)
        store(cluster[0], data, w=3, dw=3)
        self.assertGreater(total(cluster[0], "strays"), 0)
        for node in cluster.running():
            node.kill()
        cluster.start()
        cluster.wait_until_settled()
        wait_until(lambda: total(cluster[0], "strays") == 0, "the stand-ins have dropped their copies")
        self.assertEqual(total(cluster[0], "objects"), 300)
        self.assertEqual(differences(cluster[3], data, pr=3), {})

    def test_a_tombstone_parked_on_a_stand_in_spares_the_recreated_key(self):
        cluster = self.start_cluster(4, ["--tombstone-grace", "1s", "--repair-interval", "1s"])
        absent, present, _ = key_owners = owners(cluster, "k")
        stand_in, = set(cluster.nodes) - set(key_owners)
        store(present, {"k": b"old"}, w=3)
        absent.stop()
        cluster.wait_until_connected()
        erase(present, ["k"], w=3, dw=3)
        self.assertEqual(stand_in.figures()["tombstones"], 1)
        stand_in.stop()
        absent.start()
        cluster.wait_until_connected()
        wait_until(lambda: absent.figures()["objects"] == 0, "the delete has reached the owner that missed it")
        store(present, {"k": b"new"})
        cluster.start()
        cluster.wait_until_settled()
        wait_until(lambda: total(present, "strays") == 0, "the stand-in has dropped the tombstone")
        self.assertEqual(differences(stand_in, {"k": b"new"}, pr=3), {})

    def test_strict_quorums_fail_as_soon_as_two_owners_fall_silent(self):
        cluster = self.start_cluster(5)
        first, *others = owners(cluster, "k")
        store(first, {"k": b"v"}, w=3)
        for node in others:
            node.freeze()
        with Bucket(first) as bucket:
            self.assertRaisesRegex(wire.ServerError, "pr_val_unsatisfied", bucket.read, "k", pr=2)
            self.assertRaisesRegex(wire.ServerError, "pw_val_unsatisfied", bucket.put, "k", b"w", pw=2)

    def test_a_member_comes_back_on_a_new_address(self):
        cluster = self.start_cluster()
        cluster[1].stop()
        data = sample(30)
        store(cluster[0], data)
        cluster[1].take_new_ports()
        cluster.start()
        cluster.wait_until_settled()
        self.assertEqual(cluster[2].status()["nodes"][1]["peer"], cluster[1].peer_address)
        self.assertEqual(differences(cluster[1], data, pr=3), {})

    def test_a_key_written_across_sixty_restarts_loses_nothing(self):
        cluster = self.start_cluster(flags=["--memory", "64MiB"])
        cluster[0].set_props("b", allow_mult=True)
        history = b""
        for restart in range(60):
            node = cluster[restart % 3]
            node.kill()
            node.start()
            with Bucket(node) as bucket:
                wait_until(lambda: all(entry["up"] for entry in node.status()["nodes"]), "it sees the others")
                read = bucket.read("k")
                self.assertEqual(read.values, [history] if history else [])
                history += b"%d," % restart
                bucket.put("k", history, read.context, pw=2)
        cluster.wait_until_settled()
        cluster[0].cli("repair", "--wait")
        self.assertEqual(cluster[0].cli_json("repair", "--wait")["objects_sent"], 0)
        self.assertEqual(differences(cluster[0], {"k": history}, pr=3), {})
