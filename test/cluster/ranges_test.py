"""Ranges as JSON, their count and delete, index queries backwards and with values, and `kindred bucket`."""

import json
from contextlib import closing

import wire
from harness import SharedClusterTest
from openapi import Description


class Ranges(SharedClusterTest):
    def setUp(self):
        super().setUp()
        self.api = Description(self.node)

    def fill(self, keys, value="v"):
        items = [{"key": key, "value": value, "indexes": [{"name": "n_int", "term": str(number // 2)}]}
                 for number, key in enumerate(keys)]
        reply = self.api.call("POST", f"/buckets/{self.bucket}/batch/put?w=all", {"items": items})
        self.assertEqual({result["status"] for result in reply["results"]}, {204})

    def ask(self, rest, method="GET", expect=200):
        return self.api.call(method, f"/buckets/{self.bucket}/{rest}", expect=expect)

    def keys(self, query=""):
        return [item["key"] for item in self.ask("range?keys_only=true&" + query)["items"]]

    def test_a_range_comes_as_json_or_as_keys_alone(self):
        self.fill(["a", "b", "b1", "b🎮", "c"])
        page = self.ask("range?first=b&limit=2")
        self.assertEqual(([(item["key"], item["siblings"][0]["value"]) for item in page["items"]], page["more"]),
                         ([("b", "v"), ("b1", "v")], True))
        self.assertEqual(self.ask("range?keys_only=true&after=b2"),
                         {"items": [{"key": "b🎮"}, {"key": "c"}], "more": False})
        self.assertEqual(self.keys("prefix=b&backwards=true"), ["b🎮", "b1", "b"])
        for headers in {}, {"Accept": "*/*"}:
            reply = self.node.http("GET", f"/buckets/{self.bucket}/range", None, headers)
            self.assertEqual(reply.headers.get_content_type(), "multipart/mixed")

    def test_a_count_covers_many_pages_and_no_deleted_key(self):
        for letter in "ab":
            self.fill([f"{letter}{number:03}" for number in range(600)], "x" * 1000)
        self.assertEqual(self.ask("range?first=a100&last=a199", "DELETE"), {"deleted": 100})
        totals = self.ask("range/count")
        self.assertEqual(totals["keys"], 1100)
        self.assertTrue(1100 * 1000 <= totals["bytes"] <= 1100 * 1300, totals)
        for query, count in ("prefix=b", 600), ("first=a099&last=a200", 2), ("last=a", 0), ("first=b&last=a", 0):
            self.assertEqual(self.ask("range/count?" + query)["keys"], count, query)

    def test_a_delete_takes_only_its_range_and_never_a_whole_bucket_by_mistake(self):
        keys = ["a", "b", "b1", "b🎮", "c"]
        self.fill(keys)
        for query in "", "first=a", "last=z", "prefix=", "first=&last=z", "prefix=a&last=z", "prefix=a&limit=1":
            with self.subTest(query):
                self.assertEqual(self.ask("range?" + query, "DELETE", 400)["code"], "invalid")
        self.ask("range?prefix=" + "x" * 20_000, "DELETE", 413)
        self.api.call("DELETE", f"/buckets/{self.bucket}/range?prefix=a", b"[" * 1000, 400)
        self.assertEqual(self.keys(), keys)
        self.assertEqual(self.ask("range?prefix=b", "DELETE"), {"deleted": 3})
        self.assertEqual(self.keys(), ["a", "c"])

    def pages(self, query):
        page = self.ask(query)
        yield page
        while "continuation" in page:
            page = self.ask(f"{query}&continuation={page['continuation']}")
            yield page

    def test_an_index_is_paged_backwards_and_with_values(self):
        keys = [f"k{number:02}" for number in range(30)]
        self.fill(keys)
        query = "index/n_int/1/12?backwards=true&max_results=5"
        self.assertEqual([key for page in self.pages(query) for key in page["keys"]], keys[25:1:-1])
        self.assertEqual([(item["term"], item["key"], item["siblings"][0]["value"])
                          for page in self.pages(query + "&return_body=true") for item in page["items"]],
                         [(str(number // 2), keys[number], "v") for number in range(25, 1, -1)])

    def test_an_index_gives_large_values_in_several_pages(self):
        keys = [f"k{number:02}" for number in range(40)]
        for key in keys:
            self.fill([key], "x" * 300_000)
        self.assertEqual([item["key"] for item in self.ask("index/n_int/0?return_body=true")["items"]], keys)

    def test_protobuf(self):
        self.fill(["a", "b1", "b2", "c"])
        pb = self.enterContext(closing(wire.Pb(self.node.pb_port)))
        self.assertEqual(pb.call("range", bucket=self.bucket, prefix="b", keys_only=True)["objects"],
                         [{"key": b"b1", "object": {}}, {"key": b"b2", "object": {}}])
        self.assertEqual(pb.call("index", bucket=self.bucket, index="n_int", qtype=1, range_min="0", range_max="9",
                                 backwards=True)["keys"], [b"c", b"b2", b"b1", b"a"])
        with self.assertRaisesRegex(wire.ServerError, "nothing was deleted"):
            pb.call("delete_range", bucket=self.bucket)
        self.assertEqual(pb.call("delete_range", bucket=self.bucket, first="b", last="b1"), {"keys": 1})
        self.assertEqual(pb.call("count_range", bucket=self.bucket), self.ask("range/count"))

    def test_buckets_are_listed_and_shown_with_their_keys_and_bytes(self):
        self.fill("abc", "x" * 1000)
        self.node.http("PUT", "/buckets/%FF%0A/keys/k", b"v", {"Content-Type": "text/plain"})
        self.node.cli("bucket", "create", "still empty")
        self.node.cli("bucket", "set", self.bucket, '{"props":{"r":1}}')
        shown = self.cluster[1].cli_json("bucket", "show", self.bucket)
        self.assertEqual((shown["keys"], shown["bytes"] // 1000, shown["props"]["r"]), (3, 3, 1))
        listed = self.node.cli_json("bucket", "list")["buckets"]
        self.assertIn(shown, listed)
        counts = [(bucket["name"], bucket["keys"]) for bucket in listed]
        self.assertIn(("still empty", 0), counts)
        self.assertIn(({"base64": "/wo="}, 1), counts)
        self.assertRegex(self.node.cli("bucket", "list", "--type", "default").stdout.decode(errors="replace"),
                         rf"default +{self.bucket} .* 3 +3 +3(\.\d+)?KiB")
        self.assertNotIn("keys", self.node.cli_json("bucket", "show", self.bucket, "--no-counts"))
        self.assertTrue(self.node.cli("bucket", "list", "--type", "absent", expect=1).stderr
                        .endswith(b"Unknown bucket type: absent\n"))

    def test_create_sets_all_that_a_kind_needs(self):
        for kind, where, prefix in [("roster", [], None), ("privacy", [], None), ("offline", [], None),
                                    ("message", [], 4), ("archive", ["--type", "mam"], 8)]:
            with self.subTest(kind):
                for _ in range(2):
                    props = self.node.cli_json("bucket", "create", kind, "--kind", kind, *where)["props"]
                self.assertEqual((props["document_kind"], props["allow_mult"], props.get("placement_prefix")),
                                 (kind, True, prefix))
        self.assertEqual(self.api.call("GET", "/chat/rosters/roster/sum1")["contacts"], [])
        self.assertEqual(self.node.cli_json("bucket", "show", "message", "--type", "history")["props"]["document_kind"],
                         "message")

    def test_a_create_that_is_refused_changes_nothing(self):
        self.fill("a")
        self.node.cli("bucket", "set", self.bucket, '{"props":{"r":1}}')
        self.assertIn(b"holds other data",
                      self.node.cli("bucket", "create", self.bucket, "--kind", "roster", expect=1).stderr)
        self.assertIn(b"bucket set",
                      self.node.cli("bucket", "create", self.bucket, '{"props":{"r":2}}', expect=1).stderr)
        self.node.cli("bucket", "create", "refused", "--kind", "rooster", expect=2)
        self.node.cli("bucket", "set", "refused", '{"r":1}', expect=2)
        for body in [b"{", b"[" * 1000, b" " * 100_000, {"kind": 1}, {"kind": ""}, {"kind": "rooster"},
                     {"knid": "roster"}, {"kind": "roster", "props": {"allow_mult": False}},
                     {"kind": "roster", "props": {"r": "some"}}]:
            with self.subTest(str(body)[:40]):
                reply = self.node.http("POST", "/admin/types/default/buckets/refused",
                                       body if isinstance(body, bytes) else json.dumps(body))
                self.assertIn(json.loads(reply.body)["status"], (400, 413))
        self.assertNotIn("refused", self.api.call("GET", "/admin/types/default/buckets")["buckets"])

    def test_an_export_says_when_its_bucket_has_no_keys(self):
        self.fill("a")
        self.assertNotIn(b"no keys", self.node.cli("export", "--bucket", self.bucket).stderr)
        done = self.node.cli("export", "--bucket", "tpyo")
        self.assertEqual(done.stdout, b"")
        self.assertIn(b'bucket "tpyo" has no keys', done.stderr)
