"""Expiry, dropping buckets, the life of a bucket type, and Kindred's additions to requests."""

import base64
import ctypes
import json
import re

from checks.harness import pairs, unpair, values
from harness import wait_until
from support import ApiTest
from wire import ALL, ServerError, varint


def with_counter(context, counter):
    """A context of one actor, with another counter and a checksum that fits."""
    def record(members):
        return varint(len(members)) + members

    version, _, subject, _, count, _, actor, _ = re.findall(rb"[\x80-\xff]*[\0-\x7f]", context[:-4])
    sealed = version + record(subject + record(count + record(actor + varint(counter))))
    checksum = ctypes.CDLL("libxxhash.so.0").XXH32(sealed, ctypes.c_size_t(len(sealed)), 1)
    return sealed + checksum.to_bytes(4, "big", signed=True)


class Buckets(ApiTest):
    size = 3
    types = {"siblings": {}, "once": {"write_once": True}}

    def admin(self, method, rest, **props):
        path = "/admin/types/" + rest
        return self.s.http(method, path) if method == "DELETE" else self.s.send_json(method, path, {"props": props})

    def test_values_expire_by_the_buckets_ttl_unless_a_put_overrides_it(self):
        self.s.call("set_bucket", props={"others": pairs([("ttl", "1")])})
        self.s.put("pb-kept", "v", ttl=0)
        self.s.store(self.s.url("http-kept") + "?ttl=3600", "v")
        self.s.put("gone", "v", {"indexes": pairs([("at_int", "1")])})
        wait_until(lambda: self.s.get("gone") == {}, "it has expired")
        self.assertEqual(self.s.list_keys(), [b"http-kept", b"pb-kept"])
        self.assertEqual(self.s.fetch_json(self.s.path("index/at_int/1")), {"keys": []})
        self.assertEqual(self.s.fetch(self.s.url("gone")).header("X-Riak-Deleted"), "true")

    def test_an_expired_sibling_shows_as_a_tombstone_without_its_value(self):
        self.s.put("k", "kept", type="siblings")
        self.s.store(self.s.url("k", "siblings") + "?ttl=1", "secret")
        wait_until(lambda: values(self.s.get("k", type="siblings")) == [b"kept"], "it has expired")
        contents = self.s.get("k", type="siblings")["content"]
        self.assertEqual(sorted((c["value"], "deleted" in c) for c in contents), [(b"", True), (b"kept", False)])

    def test_dropping_a_bucket_deletes_its_keys_and_no_others(self):
        for number in range(1100):
            self.s.put(f"k{number}", "v", {"indexes": pairs([("n_int", str(number))])})
        self.s.put("k0", "typed", type="siblings")
        reply = self.s.http("DELETE", f"/admin/types/default/buckets/{self.s.bucket}")
        self.assertEqual(reply.json(), {"deleted": 1100})
        self.assertEqual(self.connect(self.cluster[2]).list_keys(), [])
        self.assertEqual(self.s.fetch_json(self.s.path("index/n_int/0/2000")), {"keys": []})
        self.assertEqual(list(self.s.get("k7", deletedvclock=True)), ["vclock"])
        self.assertEqual(values(self.s.get("k0", type="siblings")), [b"typed"])

    def test_a_type_can_be_deleted_only_when_empty_and_comes_back_clean(self):
        name = self.s.bucket
        self.assert_reply(self.admin("POST", name, r=1), 204)
        self.assert_reply(self.admin("POST", name), 409, "exists already")
        self.assert_reply(self.admin("PUT", name, w=1), 204)
        self.connect(self.cluster[1]).put("k", "v", type=name, w=ALL)
        self.assert_reply(self.admin("DELETE", name), 409, f'still has keys, in bucket "{name}".*bucket drop')
        self.assert_reply(self.admin("DELETE", f"{name}/buckets/{name}"), 200)
        self.assert_reply(self.admin("DELETE", name), 204)
        self.assertNotIn(name, self.connect(self.cluster[2]).fetch_json("/admin/types")["types"])
        self.assert_reply(self.s.fetch(self.s.url("k", name)), 404, f"^Unknown bucket type: {name}\n$")

        self.assert_reply(self.admin("POST", name, placement_prefix=4), 409, "had placement_prefix 0")
        self.assert_reply(self.admin("POST", name), 204)
        props = self.s.fetch_json("/admin/types/" + name)["props"]
        self.assertEqual((props["r"], props["w"], self.s.get("k", type=name)), ("quorum", "quorum", {}))

    def test_properties_that_were_read_can_be_sent_back(self):
        for path in (self.s.path("props"), self.s.path("props", "once"), "/types/once/props"):
            document = self.s.fetch_json(path)
            self.assert_reply(self.s.send_json("PUT", path, document), 204)
            self.assertEqual(self.s.fetch_json(path), document)

    def test_properties_must_be_sent_as_json(self):
        self.s.store(self.s.path("props"), json.dumps({"props": {}}), status=415)

    def test_a_write_once_bucket_keeps_one_value(self):
        for value in "ab":
            self.s.put("k", value, type="once")
        self.assertEqual(len(self.s.get("k", type="once")["content"]), 1)
        self.assertEqual((self.s.props(type="once").get("write_once"), self.s.props().get("write_once")), (True, None))

    def test_a_siblings_own_context_does_not_replace_the_others(self):
        url = self.s.url("k", "siblings")
        for value in "ab":
            self.s.store(url + "?w=all", value)
        vtags = {content["value"]: content["vtag"].decode() for content in self.s.get("k", type="siblings")["content"]}
        for shown in vtags:
            context = base64.b64decode(self.s.fetch(f"{url}?vtag={vtags[shown]}").header("X-Riak-Vclock"))
            with self.refused("^modified$"):
                self.s.put("k", "c", type="siblings", vclock=context, if_not_modified=True)
        self.s.put("k", "c", type="siblings", vclock=context)
        self.assertIn(next(value for value in vtags if value != shown), values(self.s.get("k", type="siblings")))

    def test_a_made_up_context_harms_no_other_key(self):
        self.s.put("k", "v")
        self.s.put("k", "w", vclock=with_counter(self.s.get("k")["vclock"], 2**64 - 2))
        for key in "kabcdefgh":
            self.s.put(key, "x")
            self.assertEqual(values(self.s.get(key, r=ALL)), [b"x"])

    def test_a_request_can_keep_siblings_in_a_bucket_that_does_not(self):
        for value in "ab":
            self.s.put("k", value, keep_siblings=True)
        self.assertEqual(values(self.s.get("k", keep_siblings=True)), [b"a", b"b"])
        self.assertEqual(len(self.s.get("k")["content"]), 1)

    def test_additions_show_only_to_a_client_that_asks(self):
        self.cluster[0].set_props(self.s.bucket, ttl=60)
        self.assertNotIn("others", self.s.props())
        self.assertIn((b"ttl", b"60"), unpair(self.s.props(with_others=True)["others"]))
        for typed, kind in ((None, None), (True, 3)):
            with self.assertRaises(ServerError) as caught:
                self.s.get("k", type="missing", typed_errors=typed)
            self.assertEqual((caught.exception.text, caught.exception.kind), ("no_type", kind))

    def test_a_resolver_that_picks_the_tombstone_deletes_the_key(self):
        self.s.put("k", "v")
        self.s.put("k", "", {"deleted": True}, vclock=self.s.get("k")["vclock"])
        self.assertEqual(self.s.get("k"), {})

    def test_a_flag_may_be_given_as_default(self):
        self.s.put("k", "v")
        for name in ("notfound_ok", "basic_quorum", "asis", "sloppy_quorum"):
            self.assert_reply(self.s.fetch(self.s.url("k") + f"?{name}=default"), 200, "^v$")
            self.assert_reply(self.s.fetch(self.s.url("k") + f"?{name}=maybe"), 400, name)

    def test_keys_that_are_not_asked_for_are_not_listed(self):
        self.s.put("k", "v")
        for query in ("", "?keys=false"):
            self.assertEqual(self.s.fetch_json(self.s.path("keys") + query), {})
        self.assert_reply(self.s.fetch("/types/unknown/buckets/b/keys"), 404)

    def test_accept_can_rule_out_the_stored_type(self):
        self.s.put("k", "v")
        for accept, status in (("application/json", 406), ("text/*", 200), ("*/*, text/plain;q=0", 406)):
            self.assert_reply(self.s.fetch(self.s.url("k"), {"Accept": accept}), status)

    def test_if_unmodified_since_takes_every_date_form_and_ignores_a_missing_key(self):
        dates = ("Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994")
        for number, date in enumerate(dates):
            with self.subTest(date):
                for status in (204, 412):
                    self.s.store(self.s.url(str(number)), "v", {"If-Unmodified-Since": date}, status)

    def test_stats_count_requests_under_riaks_names(self):
        before = self.s.fetch_json("/stats")
        self.s.put("k", "v" * 1000)
        self.s.get("k")
        self.s.get("k")
        after = self.s.fetch_json("/stats")
        self.assertEqual([after[name] - before[name] for name in ("node_puts_total", "node_gets_total")], [1, 2])
        self.assertGreater(after["node_get_fsm_time_99"], 0)
        self.assertGreaterEqual(after["node_get_fsm_objsize_100"], 1000)
        self.assertEqual(sorted(after["connected_nodes"]), ["n2", "n3"])


class OneOfThreeDown(ApiTest):
    size = 3
    types = {"single": {"n_val": 1}}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for number in range(30):
            headers = {"Content-Type": "text/plain", "X-Riak-Index-n_int": str(number)}
            cls.cluster[2].http("PUT", f"/buckets/earlier/keys/{number}", "v", headers)
        cls.cluster.wait_until_settled()
        cls.cluster[2].kill()
        cls.cluster.wait_until_connected()

    def test_node_confirms_counts_nodes_that_answered(self):
        self.s.put("k", "v", node_confirms=2)
        with self.refused("node_confirms_val_unsatisfied,3"):
            self.s.put("k", "v", node_confirms=3)
        self.assert_reply(self.s.fetch(self.s.url("k") + "?node_confirms=3"), 503)

    def test_a_conditional_put_fails_when_its_read_does(self):
        self.s.call("set_bucket", props={"pr": 3})
        with self.refused("pr_val_unsatisfied"):
            self.s.put("k", "v", if_none_match=True)
        self.assertEqual(self.s.get("k", pr=0), {})

    def test_an_index_query_is_complete_or_fails(self):
        found = self.s.fetch_json("/buckets/earlier/index/n_int/0/99")
        self.assertEqual(found, {"keys": [str(number) for number in range(30)]})
        self.assert_reply(self.s.fetch(self.s.path("index/n_int/0/99", "single")), 503)

    def test_the_preflist_leaves_out_the_node_that_is_down(self):
        owners = self.s.fetch_json(self.s.url("k") + "/preflist")["preflist"]
        self.assertEqual(sorted(owner["node"] for owner in owners if owner["primary"]), ["n1", "n2"])
        self.assertIn([owner["node"] for owner in owners if not owner["primary"]], (["n1"], ["n2"]))
