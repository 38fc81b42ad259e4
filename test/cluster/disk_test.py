"""Folders that are wiped, rolled back or damaged."""

import os
import shutil

from harness import ClusterTest, wait_until
from kv import Bucket, attempt, differences, erase, sample, store, total


def noise(count):
    return {f"key{number}": os.urandom(1000) for number in range(count)}


def largest(node, pattern):
    return max(node.data_dir.glob(f"shard-*/{pattern}"), key=lambda path: path.stat().st_size)


def flip_bytes(path):
    content = bytearray(path.read_bytes())
    for offset in range(len(content) // 10, len(content) // 2, 3000):
        content[offset] ^= 0xFF
    path.write_bytes(content)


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

    def damage_a_table(self, node):
        node.move_rows_to_tables()
        node.stop()
        flip_bytes(largest(node, "*.ldb"))
        node.start()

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

    def test_a_node_with_a_truncated_journal_starts_and_refills(self):
        data = noise(300)
        cluster = self.start_with(data)
        cluster[1].stop()
        journal = largest(cluster[1], "*.journal")
        os.truncate(journal, journal.stat().st_size // 2)
        cluster[1].start()
        self.assertEqual(differences(cluster[1], data, r=1), {})
        self.assert_refills(cluster, cluster[1], data)

    def test_flipped_bytes_are_never_reported_as_not_found(self):
        data = noise(300)
        cluster = self.start_with(data)
        self.damage_a_table(cluster[1])
        self.assertEqual(differences(cluster[1], data, r=1), {})
        self.assertIn("aside", cluster[1].log())
        self.assert_refills(cluster, cluster[1], data)

    def test_the_scrub_finds_flipped_bytes_that_nobody_reads(self):
        data = noise(300)
        cluster = self.start_with(data, ["--repair-interval", "1s"])
        self.damage_a_table(cluster[1])
        wait_until(lambda: "aside" in cluster[1].log(), "the damaged store is set aside")
        self.assert_refills(cluster, cluster[1], data)

    def test_a_lone_node_reports_flipped_bytes_as_damage(self):
        data = noise(300)
        node = self.start_cluster(1)[0]
        store(node, data)
        self.damage_a_table(node)
        with Bucket(node) as bucket:
            refusals = [attempt(lambda: self.assertEqual(bucket.values(key), [data[key]])) for key in data]
        self.assertRegex(" ".join(filter(None, refusals)), "(?i)damage|corrupt")
