"""Nodes whose disks fill up, with their own data or with another program's."""

import itertools
import os
import subprocess

from harness import ClusterTest, wait_until
from kv import Bucket, attempt, differences, erase, sample, store

DISK_BYTES = 300_000_000
VALUE_BYTES = 100_000


def noise(count, prefix="key", size=VALUE_BYTES):
    return {f"{prefix}{number}": os.urandom(size) for number in range(count)}


class FullDisk(ClusterTest):
    def mount_disk(self, size):
        disk = self.temporary_folder()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "small", disk],
                          capture_output=True).returncode:
            self.skipTest("mounting a small disk needs root")
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk], check=True)
        return disk

    def start_on_small_disks(self, size, flags=(), disk_bytes=DISK_BYTES):
        disks = [self.mount_disk(disk_bytes) for _ in range(size)]
        cluster = self.make_cluster(size, flags)
        for node, disk in zip(cluster.nodes, disks):
            node.data_dir = disk / node.name
        cluster.found()
        return cluster

    def write_until_refused(self, node, **options):
        """Gives what was acknowledged."""
        data = {}
        with Bucket(node) as bucket:
            for number in range(DISK_BYTES // VALUE_BYTES):
                key, value = f"key{number}", os.urandom(VALUE_BYTES)
                if refusal := attempt(lambda: bucket.put(key, value, **options)):
                    self.assertRegex(refusal, "disk|space")
                    self.assertGreater(len(data) * VALUE_BYTES, DISK_BYTES / 2, "most of the disk takes data")
                    return data
                data[key] = value
        self.fail("the disk never filled")

    def take_last_byte(self, node):
        """As another program would. Gives its file."""
        ballast = node.data_dir.parent / "ballast"
        with self.assertRaisesRegex(OSError, "No space"), open(ballast, "ab", buffering=0) as file:
            for _ in range(DISK_BYTES >> 19):
                file.write(bytes(1 << 20))
        return ballast

    def delete_every_other(self, node, data):
        """So that no file empties by itself."""
        deleted = dict.fromkeys(itertools.islice(data, 0, None, 2))
        erase(node, deleted)
        return data | deleted

    def assert_takes_writes_again(self, cluster, room, **options):
        """Waits until every node has `room` bytes for values, and gives what it wrote there."""
        data = noise(int(room) // VALUE_BYTES, "later")
        with Bucket(cluster[0]) as bucket:
            for key, value in data.items():
                wait_until(lambda: not attempt(lambda: bucket.replace(key, value, **options)), f"{key} is taken")
        return data

    def test_a_node_that_filled_its_disk_starts_reads_deletes_and_gets_its_space_back(self):
        cluster = self.start_on_small_disks(1)
        node = cluster[0]
        data = self.write_until_refused(node)
        wait_until(lambda: "disk" in " ".join(node.figures()["problems"]), "the full disk shows in status")
        for end in node.stop, node.kill:
            end()
            node.start()
            self.assertEqual(differences(node, data), {})
        data = self.delete_every_other(node, data)
        data |= self.assert_takes_writes_again(cluster, DISK_BYTES / 6)
        node.kill()
        node.start()
        self.assertEqual(differences(node, data), {})

    def test_three_full_nodes_take_deletes_and_a_bucket_drop(self):
        cluster = self.start_on_small_disks(3)
        data = self.write_until_refused(cluster[0], w=3)
        deleted = dict.fromkeys(list(data)[:10])
        erase(cluster[1], deleted, w=3)
        self.assertEqual(differences(cluster[2], data | deleted), {})
        for node in cluster.nodes:
            node.kill()
        cluster.start()
        cluster[0].cli("bucket", "drop", "b", "--yes")
        self.assertEqual(differences(cluster[1], dict.fromkeys(data)), {})
        later = self.assert_takes_writes_again(cluster, DISK_BYTES / 3, w=3)
        self.assertEqual(differences(cluster[2], later), {})

    def test_a_node_takes_deletes_when_another_program_has_taken_the_last_byte(self):
        cluster = self.start_on_small_disks(1, ["--disk-reserve", "32MiB"])  # The deletes free only 75 MB.
        node = cluster[0]
        data = noise(DISK_BYTES // 2 // VALUE_BYTES)
        store(node, data)
        self.take_last_byte(node)
        wait_until(lambda: "disk" in " ".join(node.figures()["problems"]), "the full disk shows in status")
        self.assertRegex(attempt(store, node, noise(1, "more")), "disk|space")
        self.assertEqual(differences(node, data), {})
        data = self.delete_every_other(node, data)
        self.assertEqual(differences(node, data), {})
        data |= self.assert_takes_writes_again(cluster, DISK_BYTES / 30)
        self.assertEqual(differences(node, data), {})

    def test_a_node_starts_when_another_program_has_taken_the_last_byte(self):
        for ending in "stop", "kill":
            with self.subTest(ending):
                cluster = self.start_on_small_disks(1)
                node = cluster[0]
                data = noise(DISK_BYTES // 2 // VALUE_BYTES)
                store(node, data)
                getattr(node, ending)()
                self.take_last_byte(node)
                node.start()
                self.assertEqual(differences(node, data), {})
                node.cli("bucket", "drop", "b", "--yes")
                later = self.assert_takes_writes_again(cluster, DISK_BYTES / 6)
                self.assertEqual(differences(node, dict.fromkeys(data) | later), {})
            self.doCleanups()

    def test_a_disk_within_its_reserve_refuses_writes_and_takes_reads_and_deletes(self):
        data = sample(10)
        node = self.start_cluster(1)[0]
        store(node, data)
        node.stop()
        node.flags += ["--disk-reserve", "8000TiB"]
        node.start()
        self.assertRegex(attempt(store, node, {"more": b"x"}), "disk")
        self.assertEqual(differences(node, self.delete_every_other(node, data)), {})
        self.assertRegex(" ".join(node.figures()["problems"]), "disk")

    def test_with_no_reserve_a_write_that_does_not_fit_is_refused_and_the_node_recovers(self):
        node = self.start_on_small_disks(1, ["--memory", "64MiB", "--disk-reserve", "0"], 64 << 20)[0]
        data = noise(100, size=1000)
        store(node, data)
        ballast = self.take_last_byte(node)
        self.assertRegex(attempt(store, node, noise(700, "large")), "disk|space")
        self.assertEqual(differences(node, data), {})
        ballast.unlink()
        wait_until(lambda: not attempt(store, node, {"later": b"x"}), "writes are taken again")
        node.kill()
        node.start()
        self.assertEqual(differences(node, data | {"later": b"x"}), {})

    def test_a_member_with_a_full_disk_fails_no_request_and_catches_up(self):
        disk = self.mount_disk(DISK_BYTES)
        cluster = self.make_cluster(3, ["--repair-interval", "2s"])
        cluster[2].data_dir = disk / "n3"
        cluster.found()
        ballast = self.take_last_byte(cluster[2])
        data = noise(200, size=1000)
        store(cluster[0], data)
        wait_until(lambda: cluster[2].figures()["problems"], "the full disk shows in status")
        more = sample(50, "more")
        store(cluster[2], more)
        data |= more
        self.assertEqual(differences(cluster[2], data), {})
        ballast.unlink()
        wait_until(lambda: cluster[2].figures()["objects"] == len(data), "it has caught up")
        cluster.wait_until_settled()
        for node in cluster.nodes[:2]:
            node.stop()
        self.assertEqual(differences(cluster[2], data), {})
