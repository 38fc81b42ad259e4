"""Links between clusters of real processes."""

import json
import time

from harness import ClusterTest, free_port, wait_until
from kv import Bucket, differences, erase, sample, store, total
from links import link, link_status, sync, wait_until_sent

# With no comparison to fall back on, a test sees what the outbox does alone.
NO_REPAIR = ["--repair-interval", "1h"]
QUICK = ["--repair-interval", "1s", "--tombstone-grace", "1s"]


class LinkTest(ClusterTest):
    def start_pair(self, sizes=(3, 2), flags=NO_REPAIR):
        return (self.start_cluster(sizes[0], [*flags, "--cluster", "main", "--shards", "2"]),
                self.start_cluster(sizes[1], [*flags, "--cluster", "far", "--shards", "3"]))

    def wait_for(self, cluster, data, **options):
        wait_until(lambda: not differences(cluster.running()[-1], data, **options), "the data has arrived")

    def wait_for_no_tombstones(self, *clusters):
        wait_until(lambda: not any(total(cluster[0], "tombstones") for cluster in clusters), "tombstones are gone")


class SendingTest(LinkTest):
    def test_adding_a_link_sends_old_data_types_and_properties_and_then_every_change(self):
        main, far = self.start_pair()
        old, new = sample(200, "old"), sample(200, "new")
        store(main[0], old)
        main[0].set_props("b", allow_mult=True)
        main[0].cli("type", "create", "history", '{"props":{"placement_prefix":2,"n_val":2}}')
        main[0].cli("put", "channel", "message", "--type", "history", stdin=b"hello")
        link(main, far)
        wait_until_sent(main)
        self.assertEqual(differences(far[1], old), {})
        self.assertEqual(far[1].cli("get", "channel", "message", "--type", "history").stdout, b"hello")

        store(main[1], new)
        erase(main[2], old)
        main[1].cli("type", "update", "history", '{"props":{"r":1}}')
        wait_until_sent(main)
        self.assertEqual(differences(far[0], new | dict.fromkeys(old)), {})
        self.assertEqual(sync(main)["objects_sent"], 0)
        props = far[0].cli_json("type", "show", "history")["props"]
        self.assertEqual((props["placement_prefix"], props["n_val"], props["r"]), (2, 2, 1))
        self.assertTrue(json.loads(far[0].http("GET", "/buckets/b/props").body)["props"]["allow_mult"])
        self.assertEqual(link_status(main)["lag_seconds"], 0)
        self.assertIsNotNone(link_status(main)["seconds_since_clean_comparison"])
        self.assertRegex(main[2].cli("status").stdout, rb"backup +far +connected to 2 of 2 +0 ")
        self.assertIn(b"Cluster main replicates to this one", far[0].cli("replication", "status").stdout)

    def test_the_backup_gets_every_write_and_delete_that_the_killed_sources_owed_it(self):
        main, far = self.start_pair()
        old, new = sample(100, "old"), sample(300, "new")
        link(main, far)
        store(main[0], old)
        wait_until_sent(main)
        for node in far.nodes:
            node.freeze()
        store(main[1], new)
        erase(main[2], old)
        wait_until(lambda: not link_status(main)["connected"], "the link is down")
        for node in main.nodes:
            node.kill()
        main.start()
        self.assertEqual(link_status(main)["pending"], 400)
        wait_until(lambda: link_status(main)["lag_seconds"] > 1, "the lag counts from before the restart")
        main[0].cli("replication", "sync", "backup", "--wait", expect=1)
        for node in far.nodes:
            node.thaw()
        wait_until_sent(main)
        self.assertEqual(differences(far[0], new | dict.fromkeys(old)), {})

    def test_a_comparison_sends_just_what_differs_and_the_next_is_clean(self):
        main, far = self.start_pair((1, 1))
        store(main[0], sample(400))
        link(main, far)
        sync(main)
        for count in 0, 4, 40:
            before = link_status(main)["objects_sent"]
            main[0].cli("replication", "remove", "backup")  # So that no outbox hears of these.
            store(main[0], sample(count))
            link(main, far)
            wait_until_sent(main)
            self.assertEqual(sync(main)["objects_sent"], 0)
            self.assertEqual(link_status(main)["objects_sent"] - before, count)

    def test_a_link_follows_failures_and_membership_on_both_sides(self):
        main, far = self.start_pair((3, 2))
        link(main, far)
        for cluster in main, far:
            cluster.add()
        far[0].cli("cluster", "leave", "n1")
        for cluster in main, far:
            cluster[1].cli("cluster", "commit", "--wait")
        far[0].kill()
        far[1].kill()
        main[0].kill()
        data = sample(200)
        store(main[3], data)
        self.wait_for(far, data)

    def test_a_dead_or_paused_destination_holds_up_no_other(self):
        main, far = self.start_pair((1, 1))
        dead, paused = self.start_cluster(1), self.start_cluster(1)
        for name, cluster in {"backup": far, "dead": dead, "paused": paused}.items():
            link(main, cluster, name=name)
            sync(main, name)
        dead[0].freeze()
        main[0].cli("replication", "pause", "paused")
        data = sample(100)
        store(main[0], data)
        wait_until_sent(main)
        self.assertEqual(differences(far[0], data), {})
        self.assertEqual([link_status(main, name)["pending"] for name in ("dead", "paused")], [100, 100])
        self.assertEqual(total(paused[0], "objects"), 0)
        self.assertIn(b"paused", main[0].cli("replication", "sync", "paused", expect=1).stderr)
        main[0].cli("replication", "resume", "paused")
        self.wait_for(paused, data)

    def test_two_way_links_make_siblings_and_come_to_rest(self):
        main, far = self.start_pair((2, 1))
        for cluster, value in (main, b"here"), (far, b"there"):
            cluster[0].set_props("b", allow_mult=True)
            store(cluster[0], {"key": value})
        link(main, far)
        link(far, main)
        for cluster in main, far, main:
            sync(cluster)
        for cluster in main, far:
            with Bucket(cluster[0]) as bucket:
                self.assertEqual(bucket.values("key"), [b"here", b"there"])

        sent = [link_status(cluster)["objects_sent"] for cluster in (main, far)]
        store(main[0], sample(50))
        for cluster in main, far:
            wait_until_sent(cluster)
        self.assertEqual([link_status(cluster)["objects_sent"] for cluster in (main, far)], [sent[0] + 50, sent[1]])

    def test_a_bucket_opts_out_and_in_again(self):
        main, far = self.start_pair((1, 1))
        data = sample(20)
        main[0].set_props("local", repl=False)
        store(main[0], sample(10), "local")
        link(main, far)
        store(main[0], data, "local")
        sync(main)
        self.assertEqual(total(far[0], "objects"), 0)
        main[0].set_props("local", repl=True)
        sync(main)
        self.assertEqual(differences(far[0], data, "local"), {})

    def test_a_refused_object_is_named_and_blocks_nothing(self):
        main, far = self.start_pair((1, 1))
        link(main, far)
        far[0].set_props("shut", repl=False)
        data = sample(50)
        store(main[0], {"unwanted": b"value"}, "shut")
        store(main[0], data)
        self.assertEqual(sync(main, expect=1)["refused"], 1)
        self.assertEqual(differences(far[0], data), {})
        status = link_status(main)
        self.assertEqual((status["pending"], [entry["key"] for entry in status["refusals"]]), (0, ["unwanted"]))
        self.assertRegex(main[0].cli("status").stdout, rb"backup refuses .*unwanted.*repl=false")
        far[0].set_props("shut", repl=True)
        self.assertEqual(sync(main)["refused"], 0)
        self.assertEqual(differences(far[0], {"unwanted": b"value"}, "shut"), {})

    def test_a_refused_object_counts_once_however_many_owners_send_it(self):
        main, far = self.start_pair((3, 1))
        far[0].set_props("shut", repl=False)
        store(main[0], {"unwanted": b"value"}, "shut", w=3)
        link(main, far)
        self.assertEqual(sync(main, expect=1)["refused"], 1)
        status = link_status(main)
        self.assertEqual((status["refused"], [entry["key"] for entry in status["refusals"]]), (1, ["unwanted"]))

    def test_a_refused_object_is_sent_again_by_a_new_link(self):
        main, far = self.start_pair((1, 1))
        far[0].set_props("shut", repl=False)
        store(main[0], {"unwanted": b"value"}, "shut")
        link(main, far)
        self.assertEqual(sync(main, expect=1)["refused"], 1)
        main[0].cli("replication", "remove", "backup")
        wait_until(lambda: not far[0].status()["replication_sources"], "the link has gone")
        far[0].set_props("shut", repl=True)
        link(main, far)
        sync(main)
        self.assertEqual(differences(far[0], {"unwanted": b"value"}, "shut"), {})

    def test_status_names_no_refusal_of_a_bucket_that_has_since_opted_out(self):
        main, far = self.start_pair((1, 1))
        link(main, far)
        for bucket in ("first", "second"):
            far[0].set_props(bucket, repl=False)
            store(main[0], {"key": b"value"}, bucket)
            sync(main, expect=1)
            self.assertEqual([entry["bucket"] for entry in link_status(main)["refusals"]], [bucket])
            main[0].set_props(bucket, repl=False)
            wait_until(lambda: sync(main, expect=None)["refused"] == 0, "the refused object is no longer owed")

    def test_a_bucket_that_opts_out_is_no_longer_named_while_another_is_still_refused(self):
        main, far = self.start_pair((1, 1))
        for bucket in ("mended", "shut"):
            far[0].set_props(bucket, repl=False)
            store(main[0], sample(8), bucket)
        link(main, far)
        sync(main, expect=1)
        main[0].set_props("mended", repl=False)
        wait_until(lambda: sync(main, expect=None)["refused"] == 8, "only one bucket's objects are owed")
        self.assertEqual({entry["bucket"] for entry in link_status(main)["refusals"]}, {"shut"})

    def test_keys_of_a_type_that_is_placed_otherwise_there_are_refused(self):
        main, far = self.start_pair((1, 1))
        main[0].cli("type", "create", "t", '{"props":{"placement_prefix":2}}')
        far[0].cli("type", "create", "t")
        main[0].cli("put", "b", "key", "--type", "t", stdin=b"value")
        link(main, far)
        self.assertEqual(sync(main, expect=1)["refused"], 1)
        self.assertIn("placement_prefix", link_status(main)["refusals"][0]["reason"])

    def test_a_link_that_cannot_be_made_says_why(self):
        main, far = self.start_pair((1, 1))
        link(main, far)
        for name, address, why in (("other", f"127.0.0.1:{free_port()}", b"no cluster answers"),
                                   ("other", main[0].peer_address, b"this very cluster"),
                                   ("other", far[0].peer_address, b"already"),
                                   ("a b", far[0].peer_address, b"cannot name a link")):
            self.assertIn(why, main[0].cli("replication", "add", name, address, expect=1).stderr)
        for verb in "remove", "pause", "resume", "sync":
            self.assertIn(b"no link is named", main[0].cli("replication", verb, "other", expect=1).stderr)

    def test_another_cluster_at_the_same_address_is_sent_nothing(self):
        main, far = self.start_pair((1, 1))
        link(main, far)
        far[0].kill()
        far[0].wipe()
        far.start()
        store(main[0], sample(5))
        wait_until(lambda: "another cluster" in (link_status(main)["problem"] or ""), "status names the cause")
        self.assertEqual(total(far[0], "objects"), 0)
        main[0].cli("replication", "remove", "backup")
        link(main, far)
        self.wait_for(far, sample(5))


class LinkedTombstonesTest(LinkTest):
    def test_an_old_copy_in_a_cut_off_cluster_undoes_no_delete(self):
        main, far = self.start_pair(flags=QUICK)
        data = sample(20)
        link(main, far)
        link(far, main)
        store(main[0], data)
        sync(main)
        for node in far.nodes:
            node.kill()
        erase(main[0], data, w=3)
        time.sleep(15)  # Longer than removal takes where nothing is in its way.
        self.assertEqual(total(main[0], "tombstones"), 60)
        far.start()
        self.wait_for_no_tombstones(main, far)
        for cluster in main, far:
            self.assertEqual(differences(cluster[0], dict.fromkeys(data)), {})

    def test_tombstones_go_on_both_sides_once_a_link_is_removed(self):
        main, far = self.start_pair((1, 1), QUICK)
        link(main, far)
        store(main[0], sample(10))
        erase(main[0], sample(10))
        sync(main)
        far[0].kill()
        main[0].cli("replication", "remove", "backup")
        self.wait_for_no_tombstones(main)
        far.start()
        self.wait_for_no_tombstones(far)
        self.assertEqual(far[0].status()["replication_sources"], [])

    def test_a_backup_can_forget_a_source_that_is_gone(self):
        main, far = self.start_pair((1, 1), QUICK)
        link(main, far)
        store(main[0], sample(10))
        sync(main)
        main[0].kill()
        erase(far[0], sample(10))
        far[0].cli("replication", "remove", "main")
        self.wait_for_no_tombstones(far)
