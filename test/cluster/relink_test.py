"""Clusters that are linked again, after deletes whose tombstones have gone."""

from harness import ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total
from links import link, link_status, sync

QUICK = ["--repair-interval", "1s", "--tombstone-grace", "1s", "--shards", "1"]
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
