"""Clusters that are linked again, after deletes whose tombstones have gone."""

import json
import shutil

from harness import ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total
from links import link, link_status, sync

QUICK = ["--repair-interval", "1s", "--tombstone-grace", "1s", "--shards", "1"]
JSON = {"Content-Type": "application/json"}
DELETED = dict.fromkeys(sample(10))


class RelinkTest(ClusterTest):
    def start_linked(self, size=1):
        self.main = self.start_cluster(size, [*QUICK, "--cluster", "main"])
        self.far = self.start_cluster(1, [*QUICK, "--cluster", "far"])
        self.main[0].set_props("b", allow_mult=True)
        store(self.main[0], sample(20))
        link(self.main, self.far)
        sync(self.main)

    def unlink(self):
        self.main[0].cli("replication", "remove", "backup")
        wait_until(lambda: not self.far[0].status()["replication_sources"], "the link has gone")

    def delete_for_good(self, cluster, keys):
        erase(cluster[0], keys)
        wait_until(lambda: total(cluster[0], "tombstones") == 0, "the tombstones have gone")

    def test_links_in_both_directions_undo_no_delete_and_lose_no_write(self):
        self.start_linked(2)
        self.unlink()
        store(self.far[0], {"made there": b"there"})
        with Bucket(self.far[0]) as bucket:
            bucket.replace("key0", b"raced with the delete")
        store(self.main[0], {"made here": b"here"})
        self.delete_for_good(self.main, DELETED)
        self.main[0].stop()
        self.main.start()
        store(self.main[0], {"key1": b"made again"})

        link(self.main, self.far)
        link(self.far, self.main)
        for cluster in self.far, self.main:
            sync(cluster)
        wanted = sample(20) | DELETED | {"made there": b"there", "made here": b"here",
                                         "key0": b"raced with the delete", "key1": b"made again"}
        for cluster in self.main, self.far:
            self.assertEqual(differences(cluster[0], wanted), {})

    def test_the_reverse_link_alone_undoes_no_delete(self):
        self.start_linked()
        self.unlink()
        self.delete_for_good(self.main, DELETED)
        store(self.far[0], {"made there": b"there"})
        link(self.far, self.main)
        sync(self.far)
        self.assertEqual(differences(self.main[0], sample(20) | DELETED | {"made there": b"there"}), {})

    def test_the_same_link_again_delivers_the_deletes(self):
        self.start_linked()
        self.unlink()
        store(self.far[0], {"made there": b"there"})
        self.delete_for_good(self.main, DELETED)
        self.main[0].stop()
        self.main.start()
        store(self.main[0], {"key1": b"made again"})
        link(self.main, self.far)
        sync(self.main)
        wanted = sample(20) | DELETED | {"key1": b"made again"}
        self.assertEqual(differences(self.far[0], wanted | {"made there": b"there"}), {})
        self.assertEqual(differences(self.main[0], wanted | {"made there": None}), {})

    def test_a_bucket_that_opted_out_for_a_time_keeps_its_deletes(self):
        self.start_linked()
        link(self.far, self.main)
        self.main[0].set_props("b", repl=False)
        sync(self.main)
        store(self.far[0], {"made there": b"there"})
        self.delete_for_good(self.main, DELETED)
        self.main[0].set_props("b", repl=True)
        for cluster in self.main, self.far, self.main:
            sync(cluster)
        for cluster in self.main, self.far:
            self.assertEqual(differences(cluster[0], sample(20) | DELETED | {"made there": b"there"}), {})

    def test_a_key_that_may_be_deleted_or_unsent_is_refused_until_the_operator_decides(self):
        self.start_linked()
        self.unlink()
        store(self.main[0], {"made here": b"here"})
        self.delete_for_good(self.far, sample(20))
        link(self.main, self.far)
        self.assertEqual(sync(self.main, expect=1)["refused"], 20)
        self.assertEqual(differences(self.far[0], dict.fromkeys(sample(20)) | {"made here": b"here"}), {})
        self.assertIn("--revive-deleted", link_status(self.main)["refusals"][0]["reason"])

        erase(self.main[0], DELETED)
        self.main[0].cli("replication", "sync", "backup", "--wait", "--revive-deleted")
        self.assertEqual(differences(self.far[0], sample(20) | DELETED), {})

    def test_a_set_and_a_roster_that_were_deleted_keep_only_what_was_added_elsewhere(self):
        def add(cluster, name):
            cluster[0].http("POST", "/types/sets/buckets/b/datatypes/k", json.dumps({"add": name}), JSON)
            cluster[0].cli("roster", "invite", "ann", f"{name}@x", "--bucket", "rosters")

        self.start_linked()
        self.main[0].cli("type", "create", "sets", '{"props":{"datatype":"set"}}')
        add(self.main, "old")
        sync(self.main)
        self.unlink()
        self.main[0].cli("delete", "b", "k", "--type", "sets")
        self.main[0].cli("delete", "rosters", "ann")
        self.delete_for_good(self.main, [])
        add(self.far, "new")
        link(self.far, self.main)
        sync(self.far)
        merged = json.loads(self.main[0].http("GET", "/types/sets/buckets/b/datatypes/k").body)
        self.assertEqual(merged["value"], ["new"])
        contacts = self.main[0].cli_json("roster", "show", "ann", "--bucket", "rosters")
        self.assertEqual([contact["jid"] for contact in contacts], ["new@x"])

    def test_a_cluster_that_was_never_linked_directly_undoes_no_delete(self):
        self.start_linked()
        third = self.start_cluster(1, [*QUICK, "--cluster", "third"])
        link(self.far, third)
        sync(self.far)
        self.far[0].cli("replication", "remove", "backup")
        wait_until(lambda: not third[0].status()["replication_sources"], "the link has gone")
        self.delete_for_good(self.main, DELETED)
        link(third, self.main)
        sync(third)
        self.assertEqual(differences(self.main[0], sample(20) | DELETED), {})

    def test_keys_that_were_lost_with_their_stores_stay_on_the_backup_and_can_be_sent_back(self):
        self.main = self.start_cluster(2, [*QUICK, "--cluster", "main"])
        self.far = self.start_cluster(1, [*QUICK, "--cluster", "far"])
        store(self.main[0], sample(10) | {"brief": b"brief"})
        self.delete_for_good(self.main, ["brief"])
        link(self.main, self.far)
        sync(self.main)
        for node in self.main.nodes:
            node.stop()
        for node in self.main.nodes:
            for store_folder in node.data_dir.glob("shard-*"):
                shutil.rmtree(store_folder)
        self.main.start()
        self.main.wait_until_settled()
        self.main[0].cli("accept-loss", "--yes")
        sync(self.main)
        link(self.far, self.main)
        self.assertEqual(sync(self.far, expect=1)["refused"], 10)
        self.assertEqual(differences(self.far[0], sample(10)), {})
        self.far[0].cli("replication", "sync", "backup", "--wait", "--revive-deleted")
        self.assertEqual(differences(self.main[0], sample(10)), {})

    def test_keys_that_were_lost_to_an_old_disk_image_stay_on_the_backup(self):
        self.main = self.start_cluster(1, [*QUICK, "--cluster", "main"])
        self.far = self.start_cluster(1, [*QUICK, "--cluster", "far"])
        node = self.main[0]
        store(node, {"brief": b"brief"})
        node.stop()
        image = shutil.copytree(node.data_dir, self.main.folder / "image")
        node.start()
        link(self.main, self.far)
        store(node, sample(10))
        sync(self.main)
        node.stop()
        node.wipe()
        shutil.copytree(image, node.data_dir)
        node.start()
        self.delete_for_good(self.main, ["brief"])
        link(self.main, self.far)
        sync(self.main)
        self.assertEqual(differences(self.far[0], sample(10) | {"brief": None}), {})
