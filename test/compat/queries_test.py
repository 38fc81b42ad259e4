"""Range reads, link walks, and the index queries and jobs that the conformance checks leave out."""

import json
import random
from urllib.parse import unquote_to_bytes

from checks.harness import collect, pairs, values
from checks.index import pages, query, request
from checks.mapreduce import COUNT, KEYS, VALUES, http_run, json_job, run
from support import ApiTest
from wire import ALL


def keys_of(reply):
    return [found["key"] for found in reply.get("objects", [])]


class Queries(ApiTest):
    size = 3
    types = {"channels": {"placement_prefix": 2}}

    def read_range(self, **fields):
        reply = self.s.call("range", type="channels", **fields)
        return keys_of(reply), reply.get("more", False)

    def test_a_range_is_read_in_both_directions_and_skips_deleted_keys(self):
        for key in ("a/9", "b/1", "b/2", "b/3", "b/4", "b/5", "c/0"):
            self.s.put(key, "of " + key, type="channels")
        self.s.call("delete", key="b/4", type="channels")
        bounds = {"first": "b/", "last": b"b/\xff"}
        self.assertEqual(self.read_range(**bounds), ([b"b/1", b"b/2", b"b/3", b"b/5"], False))
        self.assertEqual(self.read_range(**bounds, backwards=True, limit=2), ([b"b/5", b"b/3"], True))
        self.assertEqual(self.read_range(**bounds, backwards=True, after="b/3"), ([b"b/2", b"b/1"], False))
        self.assertEqual(self.read_range(after="b/3"), ([b"b/5", b"c/0"], False))
        self.assertEqual(self.read_range(first="c", last="a"), ([], False))
        for wrong, text in (({"r": 4}, "n_val_violation"), ({"limit": 0}, "from 1 to")):
            with self.refused(text):
                self.read_range(**wrong)

    def test_a_range_gives_siblings_and_a_context_that_resolves_them(self):
        for value in "ab":
            self.s.put(b"k\xff", value, type="channels")
        self.s.put("z", "z", type="channels")
        reply = self.s.fetch(self.s.path("range?first=k&limit=1", "channels"))
        self.assertEqual(reply.header("X-Kindred-More"), "true")
        self.assertEqual(sorted((unquote_to_bytes(part.header("Location"))[-2:], part.body) for part in reply.parts()),
                         [(b"k\xff", b"a"), (b"k\xff", b"b")])
        part = reply.parts()[0]
        self.s.store(part.header("Location"), "c", {"X-Riak-Vclock": part.header("X-Riak-Vclock")})
        self.assertEqual(values(self.s.call("range", type="channels")["objects"][0]["object"]), [b"c"])

    def test_keys_that_share_a_placement_prefix_share_an_arc(self):
        def arc(key):
            return self.s.call("preflist", key=key, type="channels")["preflist"][0]["partition"]

        self.assertEqual(len({arc(f"ab{number}") for number in range(10)}), 1)
        self.assertGreater(len({arc(f"{number}ab") for number in range(10)}), 1)

    def test_long_answers_are_whole_across_pages_and_nodes(self):
        names = [f"k{number:04}" for number in range(1300)]
        for number, name in enumerate(names):
            self.s.put(name, "v", {"indexes": pairs([("n_int", str(number - 600))])})
        everything = [name.encode() for name in names]
        self.assertEqual(self.s.fetch_json(self.s.path("keys?keys=true")), {"keys": names})
        self.assertEqual(self.s.fetch_json(self.s.path(f"index/n_int/-600/{10**30}")), {"keys": names})
        self.assertEqual(run(self.s, self.s.bucket.encode(), COUNT), [1300])
        self.assertEqual(http_run(self.s, self.s.bucket, VALUES), ["v"] * 1300)
        first = query(self.s, "n_int", "-999", "999", max_results=1100)
        rest = query(self.connect(self.cluster[1]), "n_int", "-999", "999", continuation=first["continuation"])
        self.assertEqual((first["keys"], rest), (everything[:1100], {"keys": everything[1100:]}))
        matches = pages(self.s, "$key", "a", "z", term_regex="99$", max_results=11)
        self.assertEqual([page["keys"] for page in matches], [everything[99:1100:100], everything[1199::100]])

    def test_a_continuation_outlives_its_key_and_fits_only_its_index(self):
        for key in "abc":
            self.s.put(key, "v", {"indexes": pairs([("Tag_BIN", "x"), ("n_int", "007")])})
        continuation = query(self.s, "tag_bin", "x", max_results=1)["continuation"]
        self.s.call("delete", key="a", w=ALL)
        self.assertEqual(query(self.s, "TAG_bin", "x", continuation=continuation), {"keys": [b"b", b"c"]})
        self.assertEqual(query(self.s, "n_int", "+7"), {"keys": [b"b", b"c"]})
        with self.refused("another bucket or index"):
            query(self.s, "n_int", "7", continuation=continuation)

    def test_return_body_gives_the_objects(self):
        for key in "abc":
            self.s.put(key, "of " + key)
        reply = self.s.call("index_bodies", **request("$key", "b", "z"), return_body=True)
        self.assertEqual([values(found["object"]) for found in reply["objects"]], [[b"of b"], [b"of c"]])
        *frames, last = self.s.pb.stream("index_bodies", bucket=self.s.bucket, **request("$bucket", "_"),
                                         return_body=True, stream=True, max_results=2)
        self.assertEqual((keys_of({"objects": collect(frames, "objects")}), sorted(last)),
                         ([b"a", b"b"], ["continuation", "done"]))

    def test_a_job_takes_a_list_of_keys_and_an_empty_query_gives_one(self):
        for key in "ab":
            self.s.put(key, "of " + key)
        self.assertEqual(http_run(self.s, [[self.s.bucket, key] for key in "axb"], VALUES), ["of a", "of b"])
        self.assertEqual(run(self.s, [(self.s.bucket.encode(), b"b")], VALUES), [b"of b"])
        reply = self.s.send_json("POST", "/mapred", {"inputs": self.s.bucket, "query": []})
        self.assertEqual(reply.json(), [[self.s.bucket, "a"], [self.s.bucket, "b"]])

    def test_a_map_phase_leaves_out_listed_keys_that_are_deleted(self):
        for key in ("b_kept", "b_gone"):
            self.s.put(key, "v")
        self.s.call("delete", key="b_gone")
        self.assertEqual(http_run(self.s, [[self.s.bucket, "b_kept"], [self.s.bucket, "b_gone"]], KEYS), ["kept"])

    def test_a_job_on_an_unknown_type_names_it(self):
        self.assert_reply(self.s.send_json("POST", "/mapred", json_job(["absent", "b"], COUNT)), 404, "absent")

    def test_the_special_indexes_may_be_named_in_any_case(self):
        self.s.put("k", "v")
        self.assertEqual([query(self.s, index, "k") for index in ("$KEY", "$Bucket")], [{"keys": [b"k"]}] * 2)

    def test_a_costly_regex_is_refused_or_runs_in_slices(self):
        letters = random.Random(1)
        terms = [first + "".join(letters.choices("ab", k=8000)) + "a" * 1001 + "cd"[n % 2]
                 for n, first in enumerate("0123456789")]
        for term in terms:
            self.s.put(term[0], "v", {"indexes": pairs([("t_bin", term)])})
        everything, costly = ("t_bin", "0", "z"), "a[ab]{1000}c"
        self.assertEqual(query(self.s, *everything, term_regex=costly), {"keys": [b"0", b"2", b"4", b"6", b"8"]})
        with self.refused("^timeout$"):
            query(self.s, *everything, term_regex="a[ab]{1000}[ab]{900}e", timeout=30)
        for pattern in ("a" + "[ab]{1000}" * 4 + "c", "a{0,1000}" * 400):
            with self.refused("too complex: the limit is 2000 instructions"):
                query(self.s, *everything, term_regex=pattern)

    def test_what_is_out_of_scope_is_refused_by_name(self):
        job = {"inputs": "b", "query": [{"map": {"language": "javascript", "source": "function () {}"}}]}
        with self.refused("does not support JavaScript"):
            self.s.pb.call("mapreduce", request=json.dumps(job), content_type="application/json")
        self.assert_reply(self.s.fetch("/search/query/players?q=x"), 400, "full-text search")
        for props, text in (({"consistent": True}, "strong consistency"), ({"search_index": "x"}, "full-text search"),
                            ({"precommit": [{"mod": "m", "fun": "f"}]}, "no Erlang")):
            self.assert_reply(self.s.send_json("PUT", self.s.path("props"), {"props": props}), 400, text)

    def test_links_are_walked_by_bucket_and_tag(self):
        def store(key, **links):
            targets = [{"bucket": self.s.bucket, "key": target, "tag": tag} for target, tag in links.items()]
            self.s.put(key, key, {"links": targets})

        def walk(path):
            return [[part.body for part in step.parts()] for step in self.s.fetch(path).parts()]

        store("ann", bob="friend", cat="friend", dan="foe", nobody="friend")
        store("bob", eve="friend")
        store("cat", eve="friend", ann="foe")
        store("dan")
        store("eve")
        start = self.s.url("ann")
        self.assertEqual(walk(f"{start}/_,_,_"), [[b"bob", b"cat", b"dan"]])
        self.assertEqual(walk(f"{start}/{self.s.bucket},friend,1/_,friend,0"), [[b"bob", b"cat"], [b"eve"]])
        self.assertEqual(walk(f"{start}/_,friend,_/_,foe,_"), [[b"ann"]])
        self.assertEqual(walk(f"{start}/elsewhere,_,_"), [[]])
        [[foe]] = [step.parts() for step in self.s.fetch(f"/riak/{self.s.bucket}/ann/_,foe,1").parts()]
        self.assertEqual(foe.header("Location"), f"/riak/{self.s.bucket}/dan")
        self.assertEqual(foe.header("X-Riak-Vclock"), self.s.fetch(self.s.url("dan")).header("X-Riak-Vclock"))
        self.assert_reply(self.s.fetch(self.s.url("nobody") + "/_,_,_"), 404)
        self.assert_reply(self.s.fetch(start + "/_,_"), 400, "BUCKET,TAG,KEEP")


class SilentMember(ApiTest):
    size = 3

    def test_a_timeout_ends_a_query_that_is_waiting_for_a_page(self):
        job = {**json_job(self.s.bucket, COUNT), "timeout": 20}
        requests = {"list_keys": {"bucket": self.s.bucket, "timeout": 20}, "list_buckets": {"timeout": 20},
                    "index": {"bucket": self.s.bucket, "timeout": 20, **request("n_int", "1")},
                    "mapreduce": {"request": json.dumps(job), "content_type": "application/json"}}
        self.cluster[2].freeze()
        self.addCleanup(self.cluster[2].thaw)
        for operation, fields in requests.items():
            with self.refused("^timeout$"):
                self.s.pb.call(operation, **fields)

        # The official Python client needs a whole 200 here. Reading a stream that was cut short would raise.
        for path in (self.s.path("keys?keys=stream"), "/buckets?buckets=stream", f"/riak/{self.s.bucket}?keys=stream"):
            reply = self.s.fetch(path + "&timeout=20")
            self.assertEqual((reply.status, reply.chunks[-1]), (200, b'{"error":"timeout"}'))
        for reply in (self.s.fetch(self.s.path("index/n_int/1?stream=true&timeout=20")),
                      self.s.send_json("POST", "/mapred?chunked=true", job)):
            self.assertEqual((reply.status, [part.json() for part in reply.parts()]), (200, [{"error": "timeout"}]))
