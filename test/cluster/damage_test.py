"""Files with flipped bits, garbled ends or missing ends cost only the keys that have no sound copy anywhere."""

import itertools
import os
import random
import re
import shutil

from damage import files_of, flip_bit, flip_bit_in_value, noise, overwrite, unreadable, used_size
from harness import ClusterTest, wait_until
from kv import store, total
from snapshots import lines_of


class Cases:
    """Each is run with large and with small values, and on nodes that were stopped and that were killed."""

    size = 1024
    killed = False

    def halt(self, *nodes):
        for node in nodes:
            node.kill() if self.killed else node.stop()

    def start_with(self, data, size=3, flags=()):
        cluster = self.start_cluster(size, flags)
        store(cluster[0], data, w=size, dw=size)
        return cluster

    def assert_whole(self, cluster, data, harm):
        """Every key can be read at once, and each node comes to have them all."""
        self.assertEqual(unreadable(cluster[0], data), {}, harm)
        cluster.wait_until_settled()
        wait_until(lambda: total(cluster[0], "objects") == len(cluster.nodes) * len(data), f"all are back after {harm}")
        for node in cluster.nodes[1:]:
            self.assertEqual(unreadable(node, data, r=1), {}, harm)
        wait_until(lambda: total(cluster[0], "lost") == 0, f"no copy is lost after {harm}")

    def test_a_bit_in_another_value_on_each_node_loses_nothing(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        self.halt(*cluster.nodes)
        keys = random.sample(list(data), 3)
        harm = [flip_bit_in_value(node, data[key]) for node, key in zip(cluster.nodes, keys)]
        cluster.start()
        self.assert_whole(cluster, data, harm)

    def test_a_bit_in_a_table_of_each_node_loses_nothing(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        for node in cluster.nodes:
            node.move_rows_to_tables()
        self.halt(*cluster.nodes)
        harm = [flip_bit(files_of(node, "*.ldb")[0]) for node in cluster.nodes]
        cluster.start()
        self.assert_whole(cluster, data, harm)

    def test_a_bit_in_a_log_file_of_each_node_loses_nothing(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        self.halt(*cluster.nodes)
        harm = [flip_bit(files_of(node, "*.wal")[0]) for node in cluster.nodes]
        cluster.start()
        self.assert_whole(cluster, data, harm)

    def write_to_n1_alone(self):
        old, new = noise(100, self.size, "old"), noise(500, self.size, "new")
        cluster = self.start_with(old)
        self.halt(*cluster.nodes[1:])
        cluster.wait_until_connected()
        store(cluster[0], new)
        self.halt(cluster[0])
        return cluster, old | new

    def test_writes_that_one_node_took_alone_survive_a_bit_in_another_key(self):
        cluster, data = self.write_to_n1_alone()
        harm = flip_bit_in_value(cluster[0], data["old50"])
        cluster.start()
        cluster.wait_until_settled()
        self.assert_whole(cluster, data, harm)

    def test_a_bit_in_one_of_the_writes_that_one_node_took_alone_costs_only_that_key(self):
        cluster, data = self.write_to_n1_alone()
        harm = flip_bit_in_value(cluster[0], data["new250"], "*.wal")
        cluster.start()
        cluster.wait_until_settled()
        for node in cluster.nodes:
            # A small value is in its row too.
            self.assertEqual(list(unreadable(node, data)), ["new250"] if self.size > 256 else [], harm)

    def test_a_lone_node_starts_and_is_saved_with_a_bit_flipped_in_any_kind_of_file(self):
        data = noise(200, self.size)
        cluster = self.start_with(dict(itertools.islice(data.items(), 150)), 1)
        node = cluster[0]
        node.move_rows_to_tables()
        store(node, dict(itertools.islice(data.items(), 150, None)))
        self.halt(node)
        sound = shutil.copytree(node.data_dir, cluster.folder / "sound")
        kinds = {(folder, path.suffix or path.name.split("-")[0]): path
                 for folder in ("shard-*", "node.*") for path in reversed(files_of(node, "*", folder))}
        self.assertLessEqual({("shard-*", ".wal"), ("shard-*", ".ldb"), ("shard-*", "MANIFEST")}, set(kinds))
        for path in kinds.values():
            node.wipe()
            shutil.copytree(sound, node.data_dir)
            with self.subTest(flip_bit(path)):
                try:
                    node.start()
                    self.assert_saved_but_for_one_value(cluster, data, may_lose=path.suffix == ".wal")
                finally:
                    process, node.process = node.process, None
                    process.kill()
                    process.wait()

    def assert_saved_but_for_one_value(self, cluster, data, may_lose):
        exported = cluster[0].cli("export", expect=None)
        lost = unreadable(cluster[0], data)
        self.assertLessEqual(len(lost), int(may_lose), list(lost.items())[:3])
        self.assertEqual(exported.returncode, len(lost), exported.stderr)
        self.assertEqual({line["key"] for line in lines_of(exported.stdout)}, set(data) - set(lost))
        saved = cluster[0].cli_json("snapshot", "create", cluster.folder / "backups", expect=len(lost))
        self.assertEqual((saved["objects"], saved["lost"]), (len(data), len(lost)))

    def test_what_a_power_cut_leaves_past_the_last_fsync_is_no_damage(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        self.halt(*cluster.nodes)
        for node, tail in zip(cluster.nodes, [bytes(4096), random.randbytes(4096), bytes(512) + random.randbytes(512)]):
            for path in [*node.data_dir.glob("*/*.log"), *node.data_dir.glob("*/MANIFEST-*")]:
                overwrite(path, path.stat().st_size, tail)
            for path in node.data_dir.glob("*/*.wal"):
                overwrite(path, used_size(path) + 64, tail)  # The last record may itself end in zeros.
        cluster.start()
        self.assert_whole(cluster, data, "garbled tails")
        self.assertEqual(total(cluster[0], "stores_set_aside") + total(cluster[0], "values_found_damaged"), 0)

    def test_a_table_that_is_cut_short_under_a_running_node_loses_nothing(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        node = cluster[0]
        node.move_rows_to_tables()
        self.halt(node)
        cluster.start()
        for path in files_of(node, "*.ldb"):
            os.truncate(path, path.stat().st_size // 2)
        self.assert_whole(cluster, data, "tables that were cut short")
        self.halt(node)
        cluster.start()
        self.assert_whole(cluster, data, "a start on tables that were cut short")

    def test_a_node_whose_log_was_cut_short_starts_and_gets_its_values_back(self):
        data = noise(300, self.size)
        cluster = self.start_with(data)
        self.halt(cluster[1])
        log = files_of(cluster[1], "*.wal")[0]
        os.truncate(log, used_size(log) // 2)
        cluster.start()
        self.assert_whole(cluster, data, "a log that was cut short")
        cluster[0].cli("repair", "--wait")
        self.halt(cluster[0], cluster[2])
        self.assertEqual(unreadable(cluster[1], data), {})


class LargeValuesStopped(Cases, ClusterTest):
    def test_the_scrub_finds_and_heals_a_value_that_nobody_reads(self):
        data = noise(300)
        cluster = self.start_with(data, flags=["--repair-interval", "1s"])
        node = cluster[1]
        node.move_rows_to_tables()
        node.stop()
        flip_bit_in_value(node, data["key7"])
        cluster.start()
        wait_until(lambda: total(node, "values_found_damaged") == 1 and total(node, "lost") == 0, "it is healed")
        self.assertRegex(node.http("GET", "/metrics").body.decode(), r"(?m)^kindred_values_found_damaged_total 1$")
        self.halt(cluster[0], cluster[2])
        self.assertEqual(unreadable(node, data), {})

    def test_the_scrub_reports_damage_that_it_mends_from_the_index(self):
        data = noise(30, 100)
        node = self.start_with(data, 1, ["--repair-interval", "1s"])[0]
        node.move_rows_to_tables()
        node.stop()
        for log in files_of(node, "*.wal"):
            for found in re.finditer(re.escape(data["key7"]), log.read_bytes()):
                flip_bit(log, found.start())
        node.start()
        wait_until(lambda: total(node, "values_found_damaged") == 1, "it is found")
        self.assertRegex(node.log(), '"key7".* is damaged')
        self.assertEqual(unreadable(node, data), {})


class LargeValuesKilled(Cases, ClusterTest):
    killed = True


class SmallValuesStopped(Cases, ClusterTest):
    size = 20


class SmallValuesKilled(Cases, ClusterTest):
    size = 20
    killed = True
