"""Folders that are wiped or rolled back."""

import shutil

from harness import ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total


class Disk(ClusterTest):
    def start_with(self, data, flags=()):
        cluster = self.start_cluster(flags=flags)
        cluster[0].set_props("b", allow_mult=True)
        store(cluster[0], data, w=3, dw=3)
        return cluster

    def assert_refills(self, cluster, node, data):
        """Checks that `node` comes to hold `data` by asking it while it is alone."""
        live = sum(value is not None for value in data.values())
        wait_until(lambda: node.figures()["objects"] == live, f"{node.name} holds {live} objects")
        cluster.wait_until_settled()
        for other in set(cluster.nodes) - {node}:
            other.stop()
        self.assertEqual(differences(node, data), {})

    def test_a_wiped_node_takes_its_place_and_refills_unaided(self):
        data = sample(300)
        cluster = self.start_with(data, ["--repair-interval", "1h"])
        cluster[0].kill()
        cluster[0].wipe()
        cluster[0].start()
        self.assert_refills(cluster, cluster[0], data)

    def test_a_refilling_node_loses_no_write_and_denies_no_key(self):
        data = sample(200, size=1000)
        cluster = self.start_with(data, ["--transfer-rate", "40KiB"])
        cluster[0].kill()
        cluster[0].wipe()
        cluster[0].start()
        store(cluster[0], {"key0": b"after the wipe"})
        with Bucket(cluster[1]) as bucket:
            self.assertEqual(bucket.values("key0", r=3), [b"after the wipe", data.pop("key0")])
        self.assertEqual(differences(cluster[0], data, r=1), {})

    def test_a_write_through_a_rolled_back_node_survives(self):
        cluster = self.start_with({"k": b"first"})
        backup = self.back_up(cluster, cluster[0])
        with Bucket(cluster[0]) as bucket:
            bucket.replace("k", b"second", w=3)
        self.roll_back(cluster, cluster[0], backup)
        store(cluster[0], {"k": b"third"})
        cluster[0].cli("repair", "--wait")
        with Bucket(cluster[1]) as bucket:
            self.assertEqual(bucket.values("k", r=3), [b"second", b"third"])

    def test_a_rolled_back_node_revives_nothing_whose_tombstone_is_gone(self):
        data = sample(40)
        cluster = self.start_with(data, ["--tombstone-grace", "1s", "--repair-interval", "1s"])
        backup = self.back_up(cluster, cluster[2])
        deleted = dict.fromkeys(list(data)[:20])
        erase(cluster[0], deleted, w=3)
        wait_until(lambda: total(cluster[0], "tombstones") == 0, "the tombstones are gone")
        self.roll_back(cluster, cluster[2], backup)
        self.assertEqual(differences(cluster[2], deleted, r=1), {})
        self.assert_refills(cluster, cluster[2], data | deleted)

    def back_up(self, cluster, node):
        node.stop()
        backup = shutil.copytree(node.data_dir, cluster.folder / "backup")
        cluster.start()
        return backup

    def roll_back(self, cluster, node, backup):
        node.kill()
        node.wipe()
        backup.rename(node.data_dir)
        cluster.start()
