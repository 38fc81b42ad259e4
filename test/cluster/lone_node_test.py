"""A node that has missed writes and is now alone promises nothing that it cannot know."""

from harness import ClusterTest
from kv import Bucket, differences, sample, store

TEXT = {"Content-Type": "text/plain"}
DATA = sample(21)


class LoneNode(ClusterTest):
    def setUp(self):
        self.cluster = self.start_cluster(3)
        self.lone = self.cluster[2]
        self.cluster[0].cli("type", "create", "t")
        self.cluster[0].set_props("promised", w=2)
        self.cluster[0].cli("put", "b", "old", stdin=b"old")
        self.cluster[0].cli("repair", "--wait")
        self.lone.stop()
        self.cluster.wait_until_connected()
        store(self.cluster[0], DATA)
        for node in self.cluster.running():
            node.stop()
        self.lone.start()

    def put(self, path, headers=None):
        return self.lone.http("PUT", path, "value", TEXT | (headers or {}))

    def test_a_number_of_copies_that_was_asked_for_does_not_shrink(self):
        for query in ("w=3&dw=3", "w=2", "dw=2", "w=all", "dw=all"):
            reply = self.put(f"/buckets/b/keys/k?{query}")
            self.assertEqual(reply.status, 503, query)
        self.assertEqual(self.put("/buckets/promised/keys/k").status, 503)
        for query in ("", "w=quorum", "w=1&dw=1", "w=default"):
            self.assertEqual(self.put(f"/buckets/b/keys/k?{query}").status, 204, query)

    def test_deletes_drops_and_conditions_fail_and_change_nothing(self):
        for command in (("delete", "b", "key0"), ("delete", "b", "old"), ("bucket", "drop", "b", "--yes")):
            self.assertIn(b"owners", self.lone.cli(*command, expect=1).stderr)
        self.assertEqual(self.lone.http("DELETE", "/buckets/b/keys/key1?rw=1").status, 503)
        self.assertEqual(self.put("/buckets/b/keys/key2", {"If-None-Match": "*"}).status, 503)
        self.cluster.start()
        self.assertEqual(differences(self.lone, DATA | {"old": b"old"}), {})

    def test_a_delete_of_what_was_read_is_taken(self):
        with Bucket(self.lone) as bucket:
            bucket.delete("old", bucket.read("old").context)
        self.cluster.start()
        self.assertEqual(differences(self.cluster[0], {"old": None}, r=3), {})


class OneNodeDown(ClusterTest):
    def test_a_quorum_of_owners_is_a_majority_of_those_that_there_are(self):
        cluster = self.start_cluster(3)
        cluster[0].set_props("b", n_val=5)
        cluster.wait_until_settled()
        cluster[2].stop()
        cluster.wait_until_connected()
        self.assertEqual(cluster[0].http("PUT", "/buckets/b/keys/k?pw=quorum", "value", TEXT).status, 204)
        self.assertEqual(cluster[0].http("GET", "/buckets/b/keys/k?pr=quorum").body, b"value")
        self.assertEqual(cluster[0].cli_json("bucket", "drop", "b", "--yes")["deleted"], 1)

    def test_a_type_is_not_deleted_while_a_member_that_may_hold_its_keys_is_down(self):
        cluster = self.start_cluster(3)
        cluster[0].cli("type", "create", "t")
        cluster[0].stop()
        cluster[1].stop()
        cluster[2].cli("put", "b", "k", "--type", "t", stdin=b"only here")
        cluster[2].stop()
        cluster[0].launch()
        cluster[1].launch()
        cluster.wait_until_connected()
        self.assertIn(b"down", cluster[0].cli("type", "delete", "t", expect=1).stderr)
        cluster.start()
        cluster.wait_until_settled()
        self.assertEqual(cluster[0].cli("get", "b", "k", "--type", "t").stdout, b"only here")
