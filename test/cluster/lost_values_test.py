"""What clients and operators see of a value that has no sound copy, and their ways out."""

import json
import os

from damage import flip_bit_in_value, noise, unreadable
from harness import ClusterTest, wait_until
from kv import Bucket, store, total
from links import link, sync
from snapshots import JSON, lines_of, take

PATH = "/buckets/b/keys/key3"


class LostValues(ClusterTest):
    def start_with_data(self, size=1):
        self.data = noise(10)
        self.cluster = self.start_cluster(size)
        self.node = self.cluster[0]
        self.folder = self.cluster.folder / "backups"
        self.node.set_props("b", allow_mult=True)
        store(self.node, self.data, w=size, dw=size)

    def lose(self, value, nodes=None):
        for node in nodes or self.cluster.nodes:
            node.stop()
            flip_bit_in_value(node, value)
        self.cluster.start()

    def lose_key3(self):
        self.lose(self.data["key3"])
        self.assertEqual(list(unreadable(self.node, self.data)), ["key3"])

    def test_every_kind_of_read_gives_an_error_that_names_the_key(self):
        self.start_with_data()
        self.node.http("PUT", "/buckets/b/keys/from", b"x", JSON | {"Link": f'<{PATH}>; riaktag="t"'})
        self.lose_key3()
        job = {"inputs": [["b", "key3"]], "query": [{"map": {
            "language": "erlang", "module": "riak_kv_mapreduce", "function": "map_object_value"}}]}
        for request in [("GET", PATH), ("GET", "/buckets/b/keys/from/b,t,1"), ("GET", "/buckets/b/counters/key3"),
                        ("POST", "/mapred", json.dumps(job), JSON)]:
            reply = self.node.http(*request)
            self.assertEqual(reply.status, 500, (request, reply))
            self.assertRegex(reply.body.decode(), '"key3".* lost to disk damage.*No owner is down.*accept-loss')
        self.assertEqual(self.node.http("HEAD", PATH).status, 500)
        self.assertIn(b"lost to disk damage", self.node.cli("get", "b", "key3", expect=1).stderr)
        with Bucket(self.node) as bucket:
            self.assertIn("key3", bucket.keys())

    def test_status_metrics_and_the_list_show_the_key_until_it_is_put_again(self):
        self.start_with_data(3)
        self.lose_key3()
        wait_until(lambda: total(self.node, "lost") == 3, "each owner counts it")
        self.assertRegex(self.node.cli("status").stdout.decode(), "n2 has lost the value of 1 key .*`kindred lost`")
        self.assertIn(b"LOST", self.node.cli("status", "--bucket", "b", "--key", "key3").stdout)
        self.assertRegex(self.node.http("GET", "/metrics").body.decode(), r"(?m)^kindred_lost_keys 1$")
        listed = [{"type": "default", "bucket": "b", "key": "key3", "nodes": ["n1", "n2", "n3"]}]
        wait_until(lambda: self.node.cli_json("lost")["keys"] == listed, "it is listed")
        self.assertRegex(self.node.cli("lost").stdout.decode(), r"key3 +b +default +n1, n2, n3")

        self.node.cli("put", "b", "key3", stdin=b"again")
        self.assertEqual(unreadable(self.node, self.data | {"key3": b"again"}), {})
        wait_until(lambda: self.node.cli("lost").stdout == b"No key has lost a value.\n", "it is not listed")

    def test_a_snapshot_and_an_export_use_the_one_sound_copy(self):
        self.start_with_data(3)
        for key, spared in zip(["key1", "key2", "key3"], self.cluster.nodes):
            self.lose(self.data[key], [node for node in self.cluster.nodes if node is not spared])
        self.assertEqual(self.node.cli_json("snapshot", "create", self.folder)["lost"], 0)
        self.assertEqual(len(lines_of(self.node.cli("export").stdout)), 10)

    def test_a_partial_snapshot_names_the_key_and_displaces_no_complete_one(self):
        self.start_with_data()
        complete = take(self.node, self.folder)
        self.lose_key3()
        made = self.node.cli("snapshot", "create", self.folder, "--keep", "1", expect=1)
        self.assertRegex(made.stderr.decode(), '(?s)"key3".* was lost.*the snapshot is partial')
        self.assertTrue(complete.exists())

        empty = self.start_cluster(1)[0]
        self.assertIn(b'"key3"', empty.cli("snapshot", "restore", self.folder).stderr)
        self.assertEqual(list(unreadable(empty, self.data)), ["key3"])
        empty.cli("snapshot", "restore", complete, "--revive-deleted")
        self.assertEqual(unreadable(empty, self.data), {})

    def test_a_partial_snapshot_does_not_replace_an_older_value(self):
        self.start_with_data()
        other = self.start_cluster(1)[0]
        other.cli("snapshot", "restore", take(self.node, self.folder))
        newer = noise(1)["key0"]
        with Bucket(self.node) as bucket:
            bucket.replace("key3", newer)
        self.lose(newer)
        self.node.cli("snapshot", "create", self.folder, expect=1)
        for flag in ("--revive-deleted", "--rewind"):
            self.assertIn(b"already lost", other.cli("snapshot", "restore", self.folder, flag, expect=1).stderr)
        self.assertEqual(unreadable(other, self.data), {})

    def test_an_export_keeps_a_sound_sibling_and_an_import_heals_the_lost_one(self):
        self.start_with_data()
        before = self.node.cli("export").stdout
        self.lose_key3()
        store(self.node, {"key3": b"beside"})
        partial = self.node.cli("export", expect=1)
        self.assertIn(b'"key3"', partial.stderr)
        siblings = next(line["siblings"] for line in lines_of(partial.stdout) if line["key"] == "key3")
        shown = [(one.get("lost"), one.get("value")) for one in siblings]
        self.assertCountEqual(shown, [(True, None), (None, "beside")])

        self.node.cli("import", "-", stdin=before)
        self.node.cli("import", "-", stdin=partial.stdout)
        with Bucket(self.node) as bucket:
            self.assertCountEqual(bucket.values("key3"), [self.data["key3"], b"beside"])

    def test_a_backup_cluster_gives_the_value_back(self):
        self.start_with_data()
        backup = self.start_cluster(1, ["--cluster", "backup"])
        link(self.cluster, backup)
        sync(self.cluster)
        self.lose_key3()
        wait_until(lambda: self.node.cli("replication", "sync", "backup", "--wait", expect=None).returncode == 0,
                   "the clusters are compared")
        self.node.cli("snapshot", "restore", take(backup[0], self.folder), "--bucket", "b", "--key", "key3")
        self.assertEqual(unreadable(self.node, self.data), {})

    def test_a_lost_privacy_list_allows_nothing(self):
        self.start_with_data()
        for number in range(10):  # So that the list is too large to be kept in its row.
            self.node.cli("privacy", "block", "anna", f"{os.urandom(30).hex()}@chat.example", "--bucket", "privacy")
        self.lose(self.node.http("GET", "/buckets/privacy/keys/anna").body)
        checked = self.node.cli("privacy", "check", "anna", "troll@chat.example", "--bucket", "privacy", expect=1)
        self.assertIn(b"lost to disk damage", checked.stderr)
