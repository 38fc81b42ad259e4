"""Stores that were set aside are salvaged, what may have been deleted is quarantined, and what is lost says so."""

import json
import shutil

import wire
from harness import ROOT, ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total
from notes import wait_for_note
from snapshots import JSON, lines_of, take

QUICK_REMOVAL = ["--tombstone-grace", "1s", "--repair-interval", "1h"]
RELEASE = ROOT / "test" / "fixtures" / "0.1.0"
RELEASE_FLAGS = ["--shards", "2", "--tombstone-grace", "36500d"]


def outcomes(node, keys):
    """For each key, its values or the server's refusal."""
    found = {}
    with Bucket(node) as bucket:
        for key in keys:
            try:
                found[key] = bucket.values(key)
            except wire.ServerError as error:
                found[key] = error.text
    return found


def store_folders(node):
    return sorted(path.name for path in node.data_dir.glob("shard-*"))


def quarantined(node, *scope):
    return [copy["key"] for copy in node.cli_json("quarantine", "list", *scope)]


class SalvageTest(ClusterTest):
    def wait_for_salvage(self, cluster, node):
        wait_until(lambda: "salvaged" in node.log(), f"{node.name} has salvaged a store")
        cluster.wait_until_settled()

    def remove_tombstones_of(self, node, keys):
        erase(node, keys, w=3)
        wait_until(lambda: total(node, "tombstones") == 0, "the tombstones are gone")

    def assert_all_well(self, node):
        wait_until(lambda: all("fewer members" in note for note in node.status()["notes"]), "status has no remark")


class Rollback(SalvageTest):
    def start_first_on_older_copy(self, deletions):
        """n1 takes 100 writes alone on a folder that still has the keys that were deleted."""
        cluster = self.start_cluster(flags=QUICK_REMOVAL)
        n1 = cluster[0]
        kept, deleted, alone = sample(20, "kept"), sample(deletions, "deleted"), sample(100, "alone")
        store(n1, kept | deleted, w=3, dw=3)
        n1.stop()
        older = shutil.copytree(n1.data_dir, cluster.folder / "older")
        cluster.start()
        self.remove_tombstones_of(n1, deleted)
        for node in cluster.nodes:
            node.stop()
        n1.wipe()
        older.rename(n1.data_dir)
        n1.start()
        store(n1, alone)
        cluster.start()
        self.wait_for_salvage(cluster, n1) if deleted else cluster.wait_until_settled()
        for node in cluster.nodes:
            self.assertEqual(differences(node, kept | alone | dict.fromkeys(deleted)), {})
        return cluster, deleted

    def test_writes_on_an_older_copy_are_kept(self):
        cluster, _ = self.start_first_on_older_copy(0)
        self.assert_all_well(cluster[0])

    def test_they_are_salvaged_after_tombstones_were_removed_and_deleted_keys_are_quarantined(self):
        cluster, deleted = self.start_first_on_older_copy(10)
        n1, n2 = cluster[0], cluster[1]
        self.assertEqual({name.split(".")[1] for name in store_folders(n1)}, {"2"})
        n1.kill()
        cluster.start()
        self.assertEqual(quarantined(n2), sorted(deleted))
        self.assertEqual(quarantined(n2, "--bucket", "other"), [])
        self.assertIn(b"n1 has 10 copies in quarantine", n2.cli("status").stdout)
        self.assertIn(b"kindred_quarantined_copies 10", n1.http("GET", "/metrics").body)
        exported = n2.cli("quarantine", "export", "--bucket", "b", "--key", "deleted3").stdout
        self.assertEqual(json.loads(exported)["siblings"][0]["value"].encode(), deleted["deleted3"])

        n2.cli("quarantine", "merge", expect=2)
        n2.cli("quarantine", "discard", expect=2)
        n2.cli("quarantine", "discard", "--key", "deleted3", "--yes", expect=2)
        self.assertEqual(n2.http("GET", "/admin/quarantine?after=nonsense").status, 400)
        self.assertEqual(n2.cli_json("quarantine", "merge", "--bucket", "b", "--key", "deleted3", "--yes")["copies"], 1)
        self.assertEqual(n2.cli_json("quarantine", "discard", "--yes")["copies"], 9)
        self.assertEqual(differences(n2, dict.fromkeys(deleted) | {"deleted3": deleted["deleted3"]}), {})
        self.assert_all_well(n2)


class ReturningDisks(SalvageTest):
    def test_three_of_five_start_once_on_empty_mount_points(self):
        cluster = self.start_cluster(5, QUICK_REMOVAL)
        data, deleted = sample(300), sample(5, "deleted")
        store(cluster[0], data | deleted, w=3, dw=3)
        self.remove_tombstones_of(cluster[0], deleted)
        unmounted, n5 = cluster.nodes[:3], cluster[4]
        for node in unmounted:
            node.stop()
            node.data_dir.rename(cluster.folder / f"disk of {node.name}")
        cluster.start()
        cluster.wait_until_settled()

        wait_for_note(n5, "may be lost")
        refusals = {key: found for key, found in outcomes(n5, data).items() if found != [data[key]]}
        self.assertTrue(0 < len(refusals) < 100, len(refusals))
        for refusal in refusals.values():
            self.assertIn("kindred accept-loss", refusal)

        for node in unmounted:
            node.stop()
            node.wipe()
            (cluster.folder / f"disk of {node.name}").rename(node.data_dir)
        cluster.start()
        for node in unmounted:
            self.wait_for_salvage(cluster, node)
        self.assertEqual(differences(n5, data | dict.fromkeys(deleted) | dict.fromkeys(sample(100, "never"))), {})
        self.assert_all_well(n5)

    def test_a_removed_member_brings_back_its_last_writes_and_no_deleted_key(self):
        cluster = self.start_cluster(4, QUICK_REMOVAL)
        n1, n4 = cluster[0], cluster[3]
        deleted, alone = sample(20, "deleted"), sample(30, "alone")
        store(n1, deleted, w=3, dw=3)
        for node in cluster.nodes:
            node.stop()
        n4.start()
        store(n4, alone)
        n4.stop()
        for node in cluster.nodes[:3]:
            node.launch()
        cluster.wait_until_connected()
        n1.cli("cluster", "remove", "n4")
        n1.cli("cluster", "commit", "--wait")
        self.remove_tombstones_of(n1, deleted)

        n4.start(ready=False)
        wait_until(lambda: n1.cli_json("cluster", "plan")["changes"], "n4 has asked to join")
        n1.cli("cluster", "commit", "--wait")
        self.wait_for_salvage(cluster, n4)
        self.assertEqual(differences(n1, alone | dict.fromkeys(deleted)), {})
        self.assertTrue(set() < set(quarantined(n1)) <= set(deleted))


class Loss(SalvageTest):
    def lose_stores(self, node):
        node.stop()
        for folder in node.data_dir.glob("shard-*"):
            shutil.rmtree(folder)
        node.start()
        wait_for_note(node, "may be lost in 1024 of the 1024 arcs")

    def test_a_lone_node_without_its_store_says_so_until_the_loss_is_accepted(self):
        node = self.start_cluster(1)[0]
        store(node, {"saved": b"1"})
        backups = self.temporary_folder()
        take(node, backups)
        store(node, {"gone": b"2"})
        self.lose_stores(node)
        self.assertEqual(node.status()["pending_transfers"], 0)
        self.assertIn(b"kindred_possibly_lost_arcs 1024", node.http("GET", "/metrics").body)

        store(node, {"new": b"3"})
        node.cli("snapshot", "restore", backups)
        found = outcomes(node, ["saved", "gone", "new"])
        self.assertEqual((found["saved"], found["new"]), ([b"1"], [b"3"]))
        self.assertIn("kindred accept-loss", found["gone"])
        self.assertEqual(node.http("GET", "/buckets/b/keys/saved").headers["X-Kindred-Partial"], "true")

        self.assertEqual(json.loads(node.http("GET", "/buckets/b/keys?keys=true").body),
                         {"keys": ["new", "saved"], "partial": True})
        self.assertEqual(json.loads(node.http("GET", "/buckets?buckets=true").body),
                         {"buckets": ["b"], "partial": True})
        self.assertEqual(node.http("GET", "/buckets/b/index/$bucket/_").status, 503)
        with Bucket(node) as bucket, self.assertRaisesRegex(wire.ServerError, "may have been lost"):
            bucket.keys()
        exported = node.cli("export")
        self.assertEqual(len(exported.stdout.splitlines()), 2)
        self.assertIn(b"partial", exported.stderr)
        self.assertIn(b"partial", node.cli("snapshot", "create", self.temporary_folder()).stderr)

        node.cli("accept-loss", expect=2)
        self.assertEqual(node.cli_json("accept-loss", "--yes")["arcs"], 1024)
        node.kill()
        node.start()
        self.assertEqual(differences(node, {"saved": b"1", "gone": None, "new": b"3"}), {})
        self.assertNotIn("X-Kindred-Partial", node.http("GET", "/buckets/b/keys/saved").headers)
        self.assert_all_well(node)

    def test_a_loss_and_its_acceptance_leave_a_trace_and_each_message_names_the_cause(self):
        node = self.start_cluster(1)[0]
        self.lose_stores(node)
        self.assertIn("keys may be lost", node.log())
        self.assertIn(b"may be lost whole", node.cli("lost").stderr)
        store(node, {"k": b"1"})
        for key in "k", "missing":
            self.assertIn(b"has lost data", node.cli("status", "--bucket", "b", "--key", key).stdout)
        self.assertEqual(node.http("POST", "/chat/rosters/r/p/add", '{"jid":"b@chat.example"}', JSON).status, 200)
        self.assertIn(b"have lost data", node.http("GET", "/chat/rosters/r/p").body)

        node.cli("accept-loss", "--yes")
        wait_until(lambda: b"lost keys" in node.cli("audit").stdout, "the audit log has it")
        self.assertEqual(node.cli("lost").stderr, b"")

    def test_no_kind_of_read_passes_off_what_is_left_as_certain(self):
        node = self.start_cluster(1)[0]
        node.cli("type", "create", "counters", json.dumps({"props": {"datatype": "counter"}}))
        node.set_props("b", allow_mult=True)
        self.lose_stores(node)
        store(node, {"k": b"1"})
        for path in "/types/counters/buckets/b/datatypes/c", "/buckets/b/counters/c":
            self.assertEqual(node.http("POST", path, "1", {"Content-Type": "application/json"}).status, 204)
            self.assertEqual(node.http("GET", path).headers["X-Kindred-Partial"], "true")
        with Bucket(node) as bucket:
            counter = {"type": "counters", "bucket": "b", "key": "c"}
            self.assertTrue(bucket.pb.call("dt_fetch", **counter, report_partial=True)["partial"])
            self.assertNotIn("partial", bucket.pb.call("dt_fetch", **counter))
            for asks in True, False:
                batch = bucket.pb.call("batch_get", bucket="b", keys=["k"], report_partial=asks)
                self.assertEqual("partial" in batch["results"][0]["object"], asks)

        def read_in_batch(query=""):
            reply = node.http("POST", f"/buckets/b/batch/get{query}", '{"keys":["k"]}', JSON)
            return json.loads(reply.body)["results"][0]

        self.assertIn(b"may be out of date", node.cli("get", "b", "k").stderr)
        self.assertTrue(node.cli_json("get", "b", "k")["partial"])
        self.assertTrue(read_in_batch()["partial"])
        self.assertEqual(read_in_batch("?pr=1")["status"], 503)
        values = {"language": "erlang", "module": "riak_kv_mapreduce", "function": "map_object_value"}
        job = json.dumps({"inputs": [["b", "k"]], "query": [{"map": values}]})
        for reply in node.http("POST", "/mapred", job, JSON), node.http("GET", "/buckets/b/keys/k/_,_,1"):
            self.assertEqual(reply.status, 503)
            self.assertIn(b"no owner is sure", reply.body)

        node.cli("accept-loss", "--yes")
        self.assertNotIn("X-Kindred-Partial", node.http("GET", "/types/counters/buckets/b/datatypes/c").headers)
        self.assertNotIn("partial", read_in_batch())
        self.assertEqual(node.cli("get", "b", "k").stderr, b"")


class ReleasedStores(SalvageTest):
    def test_stores_that_the_release_set_aside_are_salvaged(self):
        cluster = self.make_cluster(1, RELEASE_FLAGS)
        node = cluster[0]
        shutil.copytree(RELEASE / "data", node.data_dir).chmod(0o700)
        (node.data_dir / "shard-0.2").mkdir()
        (node.data_dir / "shard-1.1").rename(node.data_dir / "shard-5.1")  # As if it had had more shards.
        node.start()
        self.wait_for_salvage(cluster, node)
        self.assertEqual(lines_of(node.cli("export").stdout), lines_of((RELEASE / "export.jsonl").read_bytes()))
        self.assertEqual(store_folders(node), ["shard-0.2", "shard-1.1"])

    def new_cluster_beside(self, *released_folders):
        cluster = self.start_cluster(1, RELEASE_FLAGS)
        node = cluster[0]
        node.stop()
        for folder in list(node.data_dir.glob("*.1")):
            folder.rename(folder.with_suffix(".2"))
        for name in released_folders:
            shutil.copytree(RELEASE / "data" / name, node.data_dir / name)
        node.start()
        return cluster

    def test_a_store_of_another_cluster_is_left_alone(self):
        node = self.new_cluster_beside("node.1", "shard-0.1")[0]
        wait_for_note(node, "data of another cluster")
        self.assertEqual((node.cli("export").stdout, node.status()["pending_transfers"]), (b"", 0))
        shutil.rmtree(node.data_dir / "shard-0.1")
        self.assert_all_well(node)

    def test_a_store_of_unknown_origin_is_quarantined(self):
        cluster = self.new_cluster_beside("shard-0.1", "shard-1.1")
        node = cluster[0]
        self.wait_for_salvage(cluster, node)
        self.assertEqual(node.cli("export").stdout, b"")
        self.assertLessEqual(set((RELEASE / "export.jsonl").read_bytes().splitlines()),
                             set(node.cli("quarantine", "export").stdout.splitlines()))
