"""The first chat write makes a bucket safe for its kind, whoever makes it, and harms no other bucket."""

from chat_documents import leave_running, props, store
from harness import ClusterTest
from secured import secure


def plain_append(node, bucket):
    store(node, f"/buckets/{bucket}/keys/ann",
          {"log": [{"type": "add", "ts": 5, "val": {"id": "plain", "from": "cat@x", "stanza": "hi"}}]})


def waiting(node, bucket):
    return {message["id"] for message in node.cli_json("offline", "show", "ann", "--bucket", bucket)}


def send(bucket):
    return "offline", "send", "ann", "bob@x", "hi", "--id", "first", "--bucket", bucket


class FirstWrite(ClusterTest):
    def test_a_user_who_may_only_read_and_write_gets_a_bucket_with_siblings(self):
        cluster = self.make_cluster(1)
        root = secure(cluster)
        cluster.found()
        node = cluster[0]
        chat, reader = root.add_user(node, "chat", "read,write"), root.add_user(node, "reader", "read")
        chat.cli(node, *send("mail"))
        plain_append(node, "mail")
        self.assertEqual(waiting(node, "mail"), {"first", "plain"})
        self.assertEqual(props(node, "mail")["document_kind"], "offline")

        reader.cli(node, "privacy", "init", "--bucket", "privacy", expect=1)
        check = "privacy", "check", "ann", "bob@x", "--bucket", "privacy"
        self.assertIn(b"privacy init", reader.cli(node, *check, expect=1).stderr)
        chat.cli(node, "privacy", "init", "--bucket", "privacy")
        self.assertEqual(reader.cli(node, *check).stdout, b"allowed\n")
        self.assertEqual(props(node, "privacy")["n_val"], 5)

    def test_a_bucket_that_holds_other_data_is_left_as_it_is(self):
        node = self.start_cluster(1)[0]
        node.http("PUT", "/buckets/settings/keys/bob", b"dark", {"Content-Type": "text/plain"})
        store(node, "/buckets/scores/keys/bob", {"score": 3})
        store(node, "/buckets/rosters/keys/bob", {"mod": "mod_roster_riak", "val": []})
        for bucket in ("settings", "scores", "rosters"):
            before = props(node, bucket)
            self.assertIn(b"holds other data", node.cli(*send(bucket), expect=1).stderr)
            self.assertEqual(props(node, bucket), before)
            self.assertEqual(node.http("GET", f"/buckets/{bucket}/keys/ann").status, 404)

    def test_the_kind_of_a_type_does_not_vouch_for_a_mistyped_bucket(self):
        node = self.start_cluster(1)[0]
        node.cli("type", "create", "privacy", '{"props":{"document_kind":"privacy"}}')
        node.cli("privacy", "block", "bob", "cat@x", "--type", "privacy", "--bucket", "used")
        node.cli("privacy", "init", "--type", "privacy", "--bucket", "new")
        for bucket, status in (("used", 0), ("new", 0), ("mistyped", 1)):
            node.cli("privacy", "check", "ann", "cat@x", "--type", "privacy", "--bucket", bucket, expect=status)

    def test_a_lone_node_turns_siblings_on_and_leaves_the_kind_for_later(self):
        cluster = self.start_cluster()
        node = cluster[0]
        leave_running(cluster, node)
        node.cli(*send("mail"))
        plain_append(node, "mail")
        self.assertNotIn("document_kind", props(node, "mail"))
        cluster.start()
        cluster.wait_until_settled()
        node.cli("offline", "ack", "ann", "none", "--bucket", "mail")
        self.assertEqual((waiting(node, "mail"), props(node, "mail")["document_kind"]), ({"first", "plain"}, "offline"))
