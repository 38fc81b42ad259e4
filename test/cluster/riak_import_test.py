"""`kindred import riak://`, with a second Kindred as the source."""

import json
import subprocess
import time
from contextlib import closing

from harness import KINDRED, ClusterTest, free_port, wait_until
from wire import Pb

TEXT = {"Content-Type": "text/plain"}


def put(node, path, body, **headers):
    """Replaces whatever is there."""
    context = node.http("GET", path).headers["X-Riak-Vclock"]
    reply = node.http("PUT", path, body, {**TEXT, **headers, **({"X-Riak-Vclock": context} if context else {})})
    assert reply.status == 204, reply


def update(node, kind, operation):
    reply = node.http("POST", f"/types/{kind}/buckets/b/datatypes/k", json.dumps(operation))
    assert reply.status == 204, reply


def value(node, kind):
    return json.loads(node.http("GET", f"/types/{kind}/buckets/b/datatypes/k").body)["value"]


class RiakImport(ClusterTest):
    def setUp(self):
        self.source = self.start_cluster(1)[0]
        self.target = self.start_cluster(3 if "siblings" in self.id() else 1)[0]
        self.state = self.temporary_folder()
        self.command = ["import", f"riak://{self.source.pb_address}", "--state-dir", self.state]

    def run_import(self, *flags, **options):
        done = self.target.cli(*self.command, "--json", *flags, **options)
        return {**json.loads(done.stdout or "{}"), "stderr": done.stderr.decode()}

    def create_type(self, kind):
        for node in (self.source, self.target):
            node.cli("type", "create", kind, json.dumps({"props": {"datatype": kind}}))

    def test_siblings_metadata_indexes_times_and_old_counters_arrive(self):
        self.source.set_props("rosters", allow_mult=True)
        for body in ("ann", "bob"):
            self.source.http("PUT", "/buckets/rosters/keys/two", body, TEXT)
        self.source.http("POST", "/buckets/rosters/counters/visits", "41")
        described = {"Content-Encoding": "gzip", "X-Riak-Meta-Realm": "NA1", "X-Riak-Index-Level_int": "30",
                     "Link": '</buckets/rosters/keys/two>; riaktag="friend"'}
        put(self.source, "/buckets/%FF/keys/%00%2F", b"\x00\xff", **described)

        summary = self.run_import("--verify")
        self.assertEqual((summary["copied"], summary["compared"], summary["differences"]), (3, 3, 0))
        self.assertEqual(self.target.http("GET", "/buckets/rosters/keys/two").status, 300)
        self.assertEqual(self.target.http("GET", "/buckets/rosters/counters/visits").body, b"41")
        theirs, ours = (node.http("GET", "/buckets/%FF/keys/%00%2F") for node in (self.source, self.target))
        self.assertEqual(ours.body, theirs.body)
        for name in (*described, "Content-Type", "Last-Modified"):
            self.assertEqual(ours.headers[name], theirs.headers[name])
        self.assertEqual(json.loads(self.target.http("GET", "/buckets/%FF/index/level_int/30").body)["keys"], ["\0/"])
        self.assertEqual(self.run_import()["copied"], 0)
        self.assertEqual(list(self.state.iterdir()), [])

    def test_a_repeat_brings_changes_and_undoes_nothing_that_kindred_did(self):
        path = "/buckets/b/keys/{}".format
        self.source.set_props("b", allow_mult=True)
        for key in ("changed", "edited", "deleted", "both"):
            put(self.source, path(key), "old")
        put(self.target, path("both"), "old")
        self.run_import()
        self.assertEqual(self.target.http("GET", path("both")).status, 200)
        put(self.source, path("changed"), "new")
        put(self.target, path("edited"), "ours")
        put(self.target, path("extra"), "ours")
        for key in ("deleted", "both"):
            self.target.http("DELETE", path(key))

        summary = self.run_import("--verify", expect=1)
        self.assertEqual((summary["copied"], summary["differences"]), (1, 4))
        for words in ('"edited" in bucket "b" differs', '"deleted" in bucket "b" is missing', "is only in Kindred"):
            self.assertIn(words, summary["stderr"])
        self.assertEqual([self.target.http("GET", path(key)).body for key in ("changed", "edited", "deleted", "both")],
                         [b"new", b"ours", b"not found\n", b"not found\n"])

        self.target.http("DELETE", path("extra"))
        self.assertEqual(self.run_import("--overwrite", "--verify")["copied"], 3)

    def test_data_types_follow_the_source_and_count_nothing_twice(self):
        steps = {
            "counter": (5, -2),
            "set": ({"add_all": ["a", "b"]}, {"add": "c", "remove": "a"}),
            "gset": ({"add": "a"}, {"add": "b"}),
            "hll": ({"add_all": ["a", "b", "c"]}, {"add_all": [str(number) for number in range(50_000)]}),
            "map": ({"update": {"n_counter": 0, "on_flag": "enable", "in_map": {"update": {"a_register": "1"}}}},
                    {"update": {"n_counter": 4, "on_flag": "disable", "s_set": {},
                                "in_map": {"remove": "a_register", "update": {"b_register": ""}}}}),
        }
        for kind, operations in steps.items():
            self.create_type(kind)
            for operation in operations:
                update(self.source, kind, operation)
                self.assertEqual(self.run_import("--type", kind, "--verify")["copied"], 1)
                wanted = value(self.source, kind)
                self.assertAlmostEqual(value(self.target, kind), wanted, delta=wanted // 200 if kind == "hll" else 0)

        for node in (self.source, self.target):
            update(node, "counter", 10)
        self.run_import("--type", "counter", "--verify")
        update(self.target, "counter", 100)
        self.run_import("--type", "counter")
        self.assertEqual(value(self.target, "counter"), 113)
        self.run_import("--type", "counter", "--overwrite", "--verify")

    def test_it_keeps_to_its_rate_and_goes_on_after_being_killed(self):
        with closing(Pb(self.source.pb_port)) as riak:
            for key in range(500):
                riak.call("put", bucket="b", key=str(key), content={"value": "v"})
        began = time.monotonic()
        with subprocess.Popen([KINDRED, *self.command, "--node", self.target.http_address, "--rate", "100",
                               "--jobs", "1"]) as process:
            wait_until(lambda: self.target.figures()["objects"] > 110, "a batch has been imported")
            process.kill()
        self.assertLessEqual(self.target.figures()["objects"], 100 * (time.monotonic() - began) + 1)
        summary = self.run_import("--rate", "0", "--verify")
        self.assertRegex(summary["stderr"], "going on after [1-4]00 keys")
        self.assertEqual((summary["compared"], summary["differences"]), (500, 0))

    def test_mistakes_are_named(self):
        self.source.cli("type", "create", "sets", '{"props":{"datatype":"set"}}')
        self.assertIn('{"props":{"datatype":"set"}}', self.run_import("--type", "sets", expect=1)["stderr"])
        self.assertIn("--state-dir", self.target.cli(*self.command[:3], self.state / "no", expect=1).stderr.decode())
        for url, status, words in [("riak://localhost", 2, "riak://HOST:PORT"),
                                   (f"riak://{self.target.pb_address}", 2, "must be another"),
                                   (f"riak://127.0.0.1:{free_port()}", 1, "refused")]:
            self.assertIn(words, self.target.cli("import", url, expect=status).stderr.decode())
