"""A bucket with a document_kind takes nothing that its readers could not load."""

import gzip
import json

from harness import ROOT, SharedClusterTest, wait_until

SAMPLE = (ROOT / "test/chat/data/roster.json").read_bytes()
JSON = {"Content-Type": "application/json"}


class DocumentKind(SharedClusterTest):
    def put(self, value):
        return self.node.http("PUT", f"/buckets/{self.bucket}/keys/ann", value, JSON | {"Content-Encoding": "gzip"})

    def change_props(self, **props):
        return self.node.http("PUT", f"/buckets/{self.bucket}/props", json.dumps({"props": props}), JSON)

    def test_what_is_no_document_is_refused(self):
        self.node.set_props(self.bucket, document_kind="roster")
        large = json.dumps({"val": [{"jid": f"sum{number}@chat.example"} for number in range(20_000)]}).encode()
        for value, status in [(gzip.compress(SAMPLE[:200]), 400), (gzip.compress(SAMPLE)[:-20], 400), (b"", 400),
                              (gzip.compress(b"[]"), 400), (gzip.compress(b'{"v":2}'), 400),
                              (gzip.compress(large[:-1]), 400), (gzip.compress(b" " * (17 << 20) + SAMPLE), 413)]:
            reply = self.put(value)
            self.assertEqual(reply.status, status, value[:40])
            self.assertIn(b"holds roster documents", reply.body)
        self.assertEqual(self.node.http("POST", f"/buckets/{self.bucket}/counters/ann", "1").status, 409)
        self.node.cli("get", self.bucket, "ann", expect=1)
        self.assertEqual(self.put(gzip.compress(large)).status, 204)

    def test_its_documents_keep_their_siblings(self):
        self.node.set_props(self.bucket, allow_mult=False)
        self.node.set_props(self.bucket, document_kind="roster")
        self.assertEqual(self.node.http("DELETE", f"/buckets/{self.bucket}/props").status, 204)
        for name in ("bob@x", "cat@x"):
            self.put(gzip.compress(json.dumps({"val": [{"jid": name}]}).encode()))
        self.assertEqual(len(self.node.cli_json("roster", "show", "ann", "--bucket", self.bucket)), 2)
        self.assertEqual(self.change_props(allow_mult=False).status, 400)
        self.assertEqual(self.change_props(last_write_wins=True).status, 400)
        self.assertEqual(self.change_props(document_kind="none", allow_mult=False).status, 204)

    def test_status_names_a_stored_value_that_is_no_document_until_it_is_mended(self):
        def named():
            return [note for note in self.node.cli_json("status")["notes"] if self.bucket in note and "ann" in note]

        self.assertEqual(self.put(gzip.compress(SAMPLE[:200])).status, 204)
        self.node.set_props(self.bucket, document_kind="roster")
        self.assertIn("cannot be read", wait_until(named, "status names the document")[0])
        self.node.cli("put", self.bucket, "ann", "--content-encoding", "gzip", stdin=gzip.compress(SAMPLE))
        wait_until(lambda: not named(), "status has forgotten it")
