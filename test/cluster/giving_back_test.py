"""A restore or an import gives back all that a cluster held, and nothing that it has deleted or replaced since."""

import json

from harness import ClusterTest, kindred, wait_until
from kv import Bucket, differences, erase, sample, store, total
from links import link, sync
from snapshots import JSON, lines_of, run_with_clock, take
from wrong_clock import set_clock

HOUR = 3600


def load(node, lines, *flags, expect=0):
    return node.cli("import", "-", *flags, stdin=lines, expect=expect)


class OldDataTest(ClusterTest):
    def setUp(self):
        self.node = self.start_cluster(1, ["--tombstone-grace", "1s"])[0]
        store(self.node, sample(3))

    def delete_for_good(self, *keys):
        erase(self.node, keys)
        wait_until(lambda: total(self.node, "tombstones") == 0, "the tombstones have gone")

    def test_an_old_export_revives_nothing_unless_asked(self):
        exports = [self.node.cli("export", *flags).stdout for flags in ([], ["--unzip"])]
        self.delete_for_good("key1")
        for exported in exports:
            self.assertRegex(load(self.node, exported, expect=1).stderr, rb"line 2: .*--revive-deleted")
            self.assertEqual(differences(self.node, sample(3) | {"key1": None}), {})
        load(self.node, exports[0], "--revive-deleted")
        self.assertEqual(differences(self.node, sample(3)), {})

    def test_an_old_value_does_not_return_beside_a_key_that_was_made_again(self):
        self.node.set_props("b", allow_mult=True)
        exported = self.node.cli("export").stdout
        self.delete_for_good("key1")
        self.node.stop()
        self.node.start()
        store(self.node, {"key1": b"again"})
        load(self.node, exported, expect=1)
        self.assertEqual(differences(self.node, {"key1": b"again"}), {})

    def test_new_keys_and_other_buckets_import_as_ever(self):
        other = self.start_cluster(1)[0]
        store(other, sample(3), "theirs")
        self.delete_for_good("key1")
        load(self.node, other.cli("export").stdout + b'{"bucket":"b","key":"new","value":"v"}\n')
        self.assertEqual((differences(self.node, sample(3), "theirs"), differences(self.node, {"new": b"v"})), ({}, {}))

    def test_a_cluster_that_took_over_the_data_knows_of_the_deletes(self):
        exported, older = self.node.cli("export").stdout, take(self.node, self.temporary_folder())
        self.delete_for_good("key1")
        restored, imported = self.start_cluster(1)[0], self.start_cluster(1)[0]
        restored.cli("snapshot", "restore", take(self.node, self.temporary_folder()))
        load(restored, exported, expect=1)
        load(imported, self.node.cli("export").stdout)
        self.assertIn(b"--revive-deleted", imported.cli("snapshot", "restore", older, expect=1).stderr)
        for node in restored, imported:
            self.assertEqual(differences(node, sample(3) | {"key1": None}), {})

    def test_an_import_from_riak_that_is_run_again_revives_nothing(self):
        riak = self.start_cluster(1)[0]
        store(riak, sample(3, "riak"))
        command = ["import", f"riak://{riak.pb_address}", "--state-dir", self.temporary_folder()]
        self.delete_for_good("key1")
        self.node.cli(*command)
        self.delete_for_good("riak1")
        store(riak, {"later": b"v"})
        self.assertRegex(self.node.cli(*command, expect=1).stderr, rb'"riak1".*--revive-deleted')
        self.assertEqual(differences(self.node, sample(3, "riak") | {"riak1": None, "later": b"v"}), {})
        self.node.cli(*command, "--revive-deleted")
        self.assertEqual(differences(self.node, sample(3, "riak")), {})


class LinesWithoutClocksTest(ClusterTest):
    def test_they_replace_no_value_and_undo_no_delete_unless_asked(self):
        node = self.start_cluster(1)[0]
        store(node, sample(3))
        node.http("PUT", "/buckets/b/keys/same", b'{"b": 1, "a": 2}', JSON)
        unzipped = node.cli("export", "--unzip").stdout
        hand_made = b"".join(b'{"bucket":"b","key":"key%d","value":"old"}\n' % number for number in (0, 1))
        store(node, {"key0": b"newer"})
        erase(node, ["key1"])
        for lines in unzipped, hand_made:
            said = load(node, lines, expect=1).stderr
            self.assertRegex(said, rb"line 1: .*--overwrite.*\n.*line 2: .*--revive-deleted.*\n.*2 of the lines")
            self.assertEqual(differences(node, {"key0": b"newer", "key1": None, "same": b'{"b": 1, "a": 2}'}), {})
        load(node, unzipped, "--overwrite")
        self.assertEqual(differences(node, sample(3)), {})


class SizeTest(ClusterTest):
    def test_siblings_far_over_the_size_limit_are_restored_and_imported(self):
        flags = ["--max-object-size", "1MiB"]
        source = self.start_cluster(1, flags)[0]
        source.set_props("b", allow_mult=True)
        for number in range(1, 7):  # As writes that met only afterwards.
            line = {"bucket": "b", "key": "k", "clock": [f"{number}:1"], "dot": f"{number}:1",
                    "value": str(number) * 1_000_000}
            load(source, json.dumps(line).encode())
        with Bucket(source) as bucket:
            held = bucket.values("k")
        self.assertEqual(len(held), 6)

        path, exported = take(source, self.temporary_folder()), source.cli("export").stdout
        for give_back in (lambda node: node.cli("snapshot", "restore", path), lambda node: load(node, exported),
                          lambda node: node.cli("snapshot", "restore", path, "--rewind")):
            target = self.start_cluster(2, [*flags, "--shards", "2"])[0]
            target.set_props("b", allow_mult=True)
            give_back(target)
            with Bucket(target) as bucket:
                self.assertTrue(bucket.values("k") == held)

    def test_an_exported_value_is_imported_under_a_lower_limit(self):
        source, target = self.start_cluster(1)[0], self.start_cluster(1, ["--max-object-size", "1MiB"])[0]
        data = sample(1, size=2_000_000)
        store(source, data)
        load(target, source.cli("export").stdout)
        self.assertEqual(list(differences(target, data)), [])


class WrongClockTest(ClusterTest):
    def test_one_wrong_clock_drops_no_live_key(self):
        source, backup = self.start_cluster(1), self.make_cluster(1, ["--cluster", "backup"])
        set_clock(backup[0], 2 * HOUR)
        backup.found()
        source[0].set_props("b", ttl=HOUR)
        store(source[0], sample(5))
        link(source, backup)
        sync(source)
        path = take(backup[0], self.temporary_folder())
        for exported in (backup[0].cli("export"), kindred("export", "--snapshot", path),
                         run_with_clock(2 * HOUR, source[0], "export")):
            self.assertEqual(len(lines_of(exported.stdout)), 5)
        erase(source[0], sample(5))
        run_with_clock(2 * HOUR, source[0], "snapshot", "restore", path, "--rewind", "--bucket", "b")
        self.assertEqual(differences(source[0], sample(5)), {})
