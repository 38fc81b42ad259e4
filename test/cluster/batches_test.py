"""Batches of gets, puts and deletes, over HTTP and protobuf."""

import base64
import json
from contextlib import closing

import wire
from harness import SharedClusterTest
from openapi import Description


def statuses(results):
    return [result["status"] for result in results]


def values(result):
    return [sibling["value"] for sibling in result.get("siblings", [])]


class Batches(SharedClusterTest):
    def setUp(self):
        super().setUp()
        self.api = Description(self.node)

    def ask(self, verb, body, expect=200):
        return self.api.call("POST", f"/buckets/{self.bucket}/batch/{verb}", body, expect)

    def get(self, *keys):
        return self.ask("get", {"keys": list(keys)})["results"]

    def put(self, *items):
        return self.ask("put", {"items": list(items)})["results"]

    def test_a_thousand_keys_are_stored_read_in_the_order_asked_and_deleted(self):
        keys = [f"k{number * 7919 % 1000}" for number in range(1000)]
        self.assertEqual(statuses(self.put(*({"key": key, "value": key.upper()} for key in keys))), [204] * 1000)
        self.assertEqual([(result["key"], values(result)) for result in self.get(*keys)],
                         [(key, [key.upper()]) for key in keys])
        self.assertEqual(self.cluster[1].http("GET", f"/buckets/{self.bucket}/keys/k5").body, b"K5")
        deleted = self.ask("delete", {"items": [{"key": key} for key in [*keys[:200], "never"]]})["results"]
        self.assertEqual(statuses(deleted), [204] * 200 + [404])
        self.assertEqual(statuses(self.get(*keys[198:202], keys[201])), [404, 404, 200, 200, 200])
        self.assertEqual((self.get(), self.put()), ([], []))

    def test_bytes_metadata_and_json_survive(self):
        binary = {"base64": base64.b64encode(b"\xff\x00<b>").decode()}
        described = {"value": binary, "content_type": "image/png", "metadata": [{"name": "by", "value": "Zoë 🎮"}],
                     "indexes": [{"name": "age_int", "term": "7"}]}
        self.put({"key": binary, "ttl": 600, **described}, {"key": '<a href="x">🎮', "json": {"n": [1, None]}})
        first, second = self.get(binary, '<a href="x">🎮')
        sibling = first["siblings"][0]
        self.assertEqual((first["key"], {name: sibling[name] for name in described}), (binary, described))
        self.assertGreater(sibling["expires"], sibling["written"])
        self.assertEqual(values(second), ['{"n":[1,null]}'])
        self.assertEqual(second["siblings"][0]["content_type"], "application/json")
        self.assertEqual(self.node.http("GET", f"/buckets/{self.bucket}/keys/%FF%00%3Cb%3E").body, b"\xff\x00<b>")

    def test_each_key_succeeds_or_fails_by_itself(self):
        self.node.set_props(self.bucket, allow_mult=True)
        self.put(*({"key": key, "value": "old"} for key in "abcd"))
        vclocks = {result["key"]: result["vclock"] for result in self.get(*"abcd")}
        self.put({"key": "c", "value": "changed", "vclock": vclocks["c"]})
        results = self.put({"key": "a", "value": "new", "vclock": vclocks["a"], "if_not_modified": True},
                           {"key": "b", "value": "new"},
                           {"key": "c", "value": "new", "vclock": vclocks["c"], "if_not_modified": True},
                           {"key": "d", "value": "new", "if_none_match": True},
                           {"key": "e", "value": "new", "if_none_match": True},
                           {"key": "f", "value": "new", "vclock": "AAAA"}, {"key": "", "value": "new"})
        self.assertEqual(statuses(results), [204, 204, 412, 412, 204, 400, 400])
        self.assertEqual(results[3]["error"]["code"], "precondition_failed")
        self.assertEqual([values(result) for result in self.get(*"abcdef")],
                         [["new"], ["old", "new"], ["changed"], ["old"], ["new"], []])
        guarded = [{"key": key, "vclock": vclocks[key], "if_not_modified": True} for key in "cd"]
        self.assertEqual(statuses(self.ask("delete", {"items": guarded})["results"]), [412, 204])

    def test_large_values_behind_small_ones_all_come(self):
        sizes = [1] * 20 + [900_000] * 6 + [1, 2_500_000, 1]
        for number, size in enumerate(sizes):
            self.node.http("PUT", f"/buckets/{self.bucket}/keys/{number}", b"x" * size, {"Content-Type": "text/plain"})
        self.assertEqual([len(values(result)[0]) for result in self.get(*map(str, range(len(sizes))))], sizes)

    def test_a_bad_request_is_refused_whole_and_names_its_fault(self):
        good = {"key": "good", "value": "v"}
        self.put({"key": "kept", "value": "v"})
        for verb, name, first in ("get", "keys", "kept"), ("put", "items", good), ("delete", "items", {"key": "kept"}):
            for body, status, field in [
                    (b"", 400, None), (b'{"items": [', 400, None), (b"[]", 400, None), (b'"\xff"', 400, None),
                    (b"[" * 100_000, 413, None), (b" " * (5 << 20), 413, None), ({}, 400, name),
                    ({name: "x"}, 400, name), ({name: [first, 7]}, 400, f"{name}[1]"),
                    ({name: [first] * 1001}, 400, name), ({name: [first], "dry_run": True}, 400, "dry_run")]:
                with self.subTest(verb, body=str(body)[:40]):
                    self.assertEqual(self.ask(verb, body, status).get("field"), field)
            self.assertEqual(self.ask(verb + "?dry_run=true", {name: [first]}, 400)["field"], "dry_run")
            self.assertIn("n_val_violation", self.ask(verb + "?node_confirms=9", {name: [first]}, 400)["detail"])
            self.api.call("POST", f"/types/absent/buckets/b/batch/{verb}", {name: [first]}, 404)
        for member, wrong in [("key", 1), ("key", None), ("value", {"a": 1}), ("value", None), ("ttl", -1),
                              ("ttl", "1"), ("vclock", "!"), ("vclock", 1234), ("if_none_match", "yes"),
                              ("indexes", {}), ("tll", 1)]:
            with self.subTest(member, wrong=wrong):
                problem = self.ask("put", {"items": [good, {"key": "k", "value": "v", member: wrong}]}, 400)
                self.assertEqual(problem["field"], f"items[1].{member}")
        self.assertIn("twice", self.ask("put", {"items": [good, good]}, 400)["detail"])
        self.assertEqual(statuses(self.get("good", "kept")), [404, 200])

    def test_a_body_past_the_limit_of_any_request_gets_a_problem_too(self):
        reply = self.node.http("POST", "/buckets/b/batch/put", None, {"Content-Length": str(1 << 30)})
        self.assertEqual((reply.status, json.loads(reply.body)["code"]), (413, "too_large"))

    def test_protobuf(self):
        pb = self.enterContext(closing(wire.Pb(self.node.pb_port)))
        items = [{"key": f"k{number}", "content": {"value": f"v{number}"}, "if_none_match": True}
                 for number in range(40)]
        pb.call("batch_put", bucket=self.bucket, items=items[:1])
        results = pb.call("batch_put", bucket=self.bucket, items=items)["results"]
        self.assertEqual([result.get("error") for result in results], [b"match_found"] + [None] * 39)
        results = pb.call("batch_delete", bucket=self.bucket, items=[{"key": "k1"}, {"key": "never"}])["results"]
        self.assertEqual([result.get("error_code") for result in results], [None, 2])
        keys = [item["key"] for item in items]
        results = pb.call("batch_get", bucket=self.bucket, keys=keys)["results"]
        self.assertEqual([[content["value"].decode() for content in result["object"].get("content", [])]
                          for result in results], [[] if number == 1 else [f"v{number}"] for number in range(40)])
        frames = pb.stream("batch_get", bucket=self.bucket, keys=keys, stream=True)
        self.assertEqual([result for frame in frames for result in frame.get("results", [])], results)
        with self.assertRaisesRegex(wire.ServerError, "at most 1000 keys"):
            pb.call("batch_get", bucket=self.bucket, keys=["k"] * 1001)
