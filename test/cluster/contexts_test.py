"""In a bucket without siblings, too, a context replaces only what it covers."""

from harness import SharedClusterTest
from kv import Bucket


class Contexts(SharedClusterTest):
    def put(self, value, *flags):
        self.node.cli("put", self.bucket, "k", *flags, stdin=value)

    def get(self):
        found = self.node.cli_json("get", self.bucket, "k")
        return [sibling["value"] for sibling in found["siblings"]], found["context"]

    def plain(self, method="GET", headers=None):
        return self.node.http(method, f"/buckets/{self.bucket}/keys/k", None, headers)

    def test_two_puts_from_one_read_are_both_kept_and_a_plain_client_reads_one(self):
        self.put(b"first")
        context = self.get()[1]
        self.put(b"ann", "--context", context)
        self.put(b"bob", "--context", context)
        self.assertEqual(self.get()[0], ["ann", "bob"])
        self.assertEqual((self.plain().status, self.plain().body), (200, b"bob"))
        self.put(b"both", "--context", self.get()[1])
        self.assertEqual(self.get()[0], ["both"])

    def test_an_empty_context_on_the_command_line_replaces_nothing(self):
        self.put(b"first")
        self.put(b"second", "--context", "")
        self.assertEqual(self.get()[0], ["first", "second"])

    def test_a_put_with_no_context_replaces_everything(self):
        self.put(b"first")
        self.put(b"second", "--context", "")
        with Bucket(self.node, self.bucket) as bucket:
            bucket.put("k", b"blind")
        self.assertEqual(self.get()[0], ["blind"])

    def test_a_delete_with_an_old_context_leaves_the_write_that_it_never_saw(self):
        self.put(b"first")
        context = self.get()[1]
        self.put(b"unseen")
        self.assertEqual(self.plain("DELETE", {"X-Riak-Vclock": context}).status, 204)
        self.assertEqual((self.plain().status, self.plain().body), (200, b"unseen"))
        with Bucket(self.node, self.bucket) as bucket:
            self.assertEqual(bucket.keys(), ["k"])
        self.assertIn(b"unseen", self.node.cli("export", "--bucket", self.bucket).stdout)
        self.plain("DELETE")
        self.assertEqual(self.plain().status, 404)

    def test_a_key_at_the_sibling_limit_refuses_a_put_and_takes_a_delete(self):
        self.put(b"first")
        stale = {"X-Riak-Vclock": self.get()[1], "Content-Type": "text/plain"}
        statuses = [self.node.http("PUT", f"/buckets/{self.bucket}/keys/k", "v", stale).status for _ in range(101)]
        self.assertEqual(statuses, [204] * 100 + [409])
        self.assertEqual(self.plain("DELETE", stale).status, 204)
        self.assertEqual(self.plain("DELETE").status, 204)
        self.assertEqual(self.plain().status, 404)

    def test_last_write_wins_ignores_contexts(self):
        self.node.set_props(self.bucket, last_write_wins=True)
        with Bucket(self.node, self.bucket) as bucket:
            bucket.put("k", b"first")
            context = bucket.read("k").context
            for number in range(110):
                bucket.put("k", b"%d" % number, context)
        self.assertEqual(self.get()[0], ["109"])
