"""What Riak's own clients, and their set-up scripts, send to a lone node and expect of it."""

import json

from checks import terms
from checks.mapreduce import COUNT, VALUES
from support import ApiTest

UNION = ("reduce", "riak_kv_mapreduce", "reduce_set_union")


def step(phase, **more):
    kind, module, function = phase
    return {kind: {"language": "erlang", "module": module, "function": function, **more}}


class ClientHabits(ApiTest):
    def set_props(self, **props):
        return self.s.send_json("PUT", self.s.path("props"), {"props": props})

    def run_job(self, *query, path="/mapred"):
        return self.s.send_json("POST", path, {"inputs": self.s.bucket, "query": query})

    def fill(self):
        for key, value in zip("abc", "xyx"):
            self.s.put(key, value)

    def test_a_boolean_property_may_be_a_word_in_any_case_or_an_integer(self):
        for given, meant in ("TRUE", True), ("false", False), (7, True), (0, False), ("True", True), (-1, False):
            self.assert_reply(self.set_props(allow_mult=given, notfound_ok=given, search="false"), 204)
            props = self.s.fetch_json(self.s.path("props"))["props"]
            self.assertIs(props["allow_mult"], meant)
            self.assertIs(props["notfound_ok"], meant)
        for wrong in "yes", "1", 1.0:
            self.assert_reply(self.set_props(allow_mult=wrong), 400, "true or false")
        self.assert_reply(self.set_props(document_kind="roster", allow_mult="false"), 400, "need siblings")

    def test_stats_have_the_version_of_riak_core(self):
        self.assertEqual(self.s.fetch_json("/stats")["riak_core_version"], "3.2.0")

    def test_a_preflist_has_n_val_entries(self):
        self.assertEqual([(item["node"], item["primary"]) for item in self.s.call("preflist", key="k")["preflist"]],
                         [(b"n1", True)] * 3)
        self.set_props(n_val=2)
        self.assertEqual(len(self.s.fetch_json(self.s.url("k") + "/preflist")["preflist"]), 2)

    def test_reduce_phases_follow_a_map_phase(self):
        self.assertEqual(self.run_job(step(VALUES), step(COUNT)).json(), [0])
        self.assertEqual(self.run_job(step(VALUES), step(UNION)).json(), [])
        self.fill()
        for query, results in (([VALUES, COUNT], [3]), ([VALUES, UNION], ["x", "y"]), ([VALUES, UNION, COUNT], [2]),
                               ([COUNT, COUNT], [3]), ([UNION], [[self.s.bucket, key] for key in "abc"])):
            self.assertEqual(self.run_job(*map(step, query)).json(), results)
        self.assert_reply(self.run_job(step(COUNT), step(VALUES)), 400, "a map phase after another")
        self.assert_reply(self.run_job(*[step(COUNT)] * 9), 400, "more than 8 phases")

    def test_each_phase_that_is_kept_gives_its_results_under_its_number(self):
        self.fill()
        both = step(VALUES, keep=True), step(UNION), step(COUNT)
        self.assertEqual(self.run_job(*both).json(), [["x", "y", "x"], [2]])
        self.assertEqual([part.json() for part in self.run_job(*both, path="/mapred?chunked=true").parts()],
                         [{"phase": 0, "data": ["x", "y", "x"]}, {"phase": 2, "data": [2]}])
        self.assertEqual(self.run_job(step(VALUES, keep=True), step(COUNT, keep=False)).json(), ["x", "y", "x"])
        self.assertEqual(self.run_job(step(VALUES, keep=False), step(COUNT, keep=False)).json(), [3])

        query = [(kind, ("modfun", module, function), "none", keep)
                 for (kind, module, function), keep in ((VALUES, "false"), (UNION, "true"), (COUNT, "true"))]
        *frames, _ = self.s.pb.stream("mapreduce", content_type="application/x-erlang-binary",
                                      request=terms.encode([("inputs", self.s.bucket.encode()), ("query", query)]))
        self.assertEqual([(frame["phase"], terms.decode(frame["response"])) for frame in frames],
                         [(1, [b"x", b"y"]), (2, [2])])

    def test_a_union_that_is_too_large_is_refused(self):
        for key in range(18):
            self.s.put(str(key), str(key).ljust(1_000_000))
        job = {"inputs": self.s.bucket, "query": [step(VALUES), step(UNION)]}
        with self.refused("up to 16 MiB"):
            self.s.pb.call("mapreduce", request=json.dumps(job), content_type="application/json")
