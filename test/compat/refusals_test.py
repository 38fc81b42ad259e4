"""An HTTP request that asks for something that its route would pass over is refused, and changes nothing."""

import base64
import gzip
import hashlib
import json
import re

import wire
from checks.harness import JSON, TEXT, values
from support import ApiTest

DATE = "Sun, 06 Nov 1994 08:49:37 GMT"
CHUNKED = ("Transfer-Encoding", "chunked")


def chunks(body, trailer=b""):
    return b"%x\r\n%b\r\n0\r\n%b\r\n" % (len(body), body, trailer)


class RefusalTest(ApiTest):
    flags = ("--shards", 1)
    types = {"sets": {"datatype": "set"}, "siblings": {}}

    def setUp(self):
        super().setUp()
        self.url = self.s.url("k")
        self.s.store(self.url, "old")

    def ask(self, method, headers, body=b"", path=None):
        with wire.connect(self.s.http_port) as sock:
            sock.sendall(wire.request_head(method, path or self.url, [*TEXT.items(), *headers]) + body)
            return wire.read_response(sock)

    def put(self, *headers, method="PUT", path=None):
        return self.ask(method, [*headers, ("Content-Length", "3")], b"new", path)

    def context(self, url=None):
        return self.s.fetch(url or self.url).header("X-Riak-Vclock")

    def assert_refused(self, reply, status, words):
        left = values(self.s.get("k"))
        self.s.store(self.url, "old")
        self.assert_reply(reply, status, words)
        self.assertEqual(left, [b"old"])


class Headers(RefusalTest):
    def test_a_body_whose_bytes_are_in_doubt_is_not_stored(self):
        for headers, body, status, words in [
                ([("Transfer-Encoding", "identity")], b"new", 400, "only be chunked"),
                ([("Transfer-Encoding", "chunked, gzip")], chunks(b"new"), 400, "only be chunked"),
                ([("Transfer-Encoding", "gzip, chunked")], chunks(gzip.compress(b"new")), 501, "Content-Encoding"),
                ([("Transfer-Encoding", "gzip"), CHUNKED], chunks(gzip.compress(b"new")), 501, "only be chunked"),
                ([("Transfer-Encoding", "gzip"), ("Content-Length", "3")], b"new", 400, "only one of the two"),
                ([CHUNKED, ("Content-Length", "3")], chunks(b"new"), 400, "well-formed"),
                ([("Content-Length", "3"), ("Content-Length", "2")], b"new", 400, "well-formed"),
                ([CHUNKED], chunks(b"new", b"If-None-Match: *\r\n"), 400, "behind the body"),
                ([], b"", 411, "Content-Length")]:
            with self.subTest(headers):
                self.assert_refused(self.ask("PUT", headers, body), status, words)

    def test_a_header_that_would_change_a_write_is_not_passed_over(self):
        stale = self.context()
        self.s.store(self.url, "old")
        for headers, status, words in [
                ([("Content-Range", "bytes 0-2/10")], 400, "whole value"),
                ([("Content-MD5", base64.b64encode(bytes(16)).decode())], 400, "does not match"),
                ([("Expect", "202-accepted")], 417, "100-continue"),
                ([("X-HTTP-Method-Override", "GET")], 400, "method itself"),
                ([("Content-Type", "image/png")], 400, "two values"),
                ([("X-Riak-Vclock", stale), ("x-riak-vclock", self.context())], 400, "two values"),
                ([("If-Unmodified-Since", "yesterday")], 400, "must be a date"),
                ([("If-Modified-Since", DATE)], 400, "only for reads"),
                ([("If-None-Match", "")], 400, "ETag"), ([("If-None-Match", "'*'")], 400, "ETag"),
                ([("X-Riak-If-Not-Modified", "")], 400, "of a read"), ([("X-Riak-If-Not-Modified", "?")], 400, "read"),
                ([("X-Riak-If-Not-Modified", stale), ("If-Match", "*")], 400, "cannot go with")]:
            with self.subTest(headers):
                self.assert_refused(self.put(*headers, method="POST"), status, words)

    def test_sound_forms_of_those_headers_are_taken(self):
        digest = base64.b64encode(hashlib.md5(b"new").digest()).decode()
        context = ("X-Riak-Vclock", self.context())
        self.assert_reply(self.put(("Content-MD5", digest), context, context, *TEXT.items()), 204)
        self.assert_reply(self.ask("PUT", [CHUNKED], chunks(b"newer", b"Server-Timing: a\r\n")), 204)
        self.assertEqual(self.s.fetch(self.url, {"If-Modified-Since": "yesterday"}).body, b"newer")
        self.assert_reply(self.ask("PUT", [("Content-Length", "0")]), 204)

    def test_riaks_if_not_modified_lets_only_an_up_to_date_writer_through(self):
        url = self.s.url("k", "siblings")
        self.s.store(url, "first")
        first = {"X-Riak-If-Not-Modified": self.context(url)}
        self.s.store(url, "second", first)
        self.s.store(url, "third", first, status=409)
        self.assert_reply(self.s.http("DELETE", url, None, first), 409, "modified")
        self.assertEqual(values(self.s.get("k", type="siblings")), [b"second"])
        second = {"X-Riak-If-Not-Modified": self.context(url)}
        self.assert_reply(self.s.http("DELETE", url, None, second), 204)
        self.s.store(url, "fourth", second, status=409)

    def test_a_route_that_cannot_honour_a_condition_refuses_it(self):
        members = self.s.path("datatypes/k", "sets")
        for method, path, body in [("POST", members, '{"add":"a"}'), ("PUT", self.s.path("props"), '{"props":{"r":1}}'),
                                   ("DELETE", f"/admin/types/default/buckets/{self.s.bucket}", None)]:
            for condition in {"If-Match": '"stale"'}, {"X-Riak-If-Not-Modified": self.context()}:
                with self.subTest(path, **condition):
                    self.assert_refused(self.s.http(method, path, body, {**JSON, **condition}), 400, "cannot honour")
        self.assert_reply(self.s.fetch(members), 404)


class Inputs(RefusalTest):
    def test_a_drop_with_anything_more_in_it_drops_nothing(self):
        drop = f"/admin/types/default/buckets/{self.s.bucket}"
        for query, body, words in [("?dry_run=true", None, 'no parameter "dry_run"'), ("?key=other", None, '"key"'),
                                   ("", '{"dry_run":true}', 'no body member "dry_run"'), ("", "dry_run=1", "no body")]:
            with self.subTest(query, body=body):
                self.assert_refused(self.s.http("DELETE", drop + query, body), 400, words)

    def test_each_of_kindreds_own_routes_refuses_an_unknown_parameter(self):
        own = [route for route in self.s.fetch_json("/admin/routes")["http"]
               if re.match(r"/(admin|deliveries|health|metrics|dashboard)|.*/(range|batch)\b", route["path"])]
        self.assertGreater(len(own), 45)
        for route in own:
            with self.subTest(route):
                path = re.sub(r"{\w+}", "x", route["path"]) + "?dryrun=true"
                self.assert_reply(self.s.http(route["method"], path), 400, r'no parameter \\?"dryrun')

    def test_a_body_has_only_known_members_of_the_right_kind(self):
        for method, path, body, words in [
                ("POST", "/admin/cluster/commit", '{"dry_run":true}', "takes only force"),
                ("POST", "/admin/cluster/commit", '{"force":false,"force":true}', "twice"),
                ("POST", "/admin/repair", '{"wait":"true"}', "true or false"),
                ("POST", "/admin/repair", '[{"wait":true}]', "JSON object"),
                ("POST", "/admin/types/t", '{"props":{},"datatype":"set"}', '"datatype"'),
                ("POST", "/admin/users/u", '{"password":"p","grant":[]}', '"grant"'),
                ("PUT", "/admin/replication/r", json.dumps({"address": self.cluster[0].peer_address, "bandwith": 1}),
                 '"bandwith"')]:
            with self.subTest(body):
                self.assert_reply(self.s.http(method, path, body, JSON), 400, words)

    def test_riaks_routes_take_unknown_parameters_but_none_that_would_restrain_a_write(self):
        for method, query, words in [("DELETE", "dry-run=true", "dry-run"), ("DELETE", "vtag=abc", "vtag"),
                                     ("POST", "_method=GET", "_method"), ("PUT", "TTL=60", "TTL"),
                                     ("PUT", "w=1&w=3", "two values")]:
            with self.subTest(query):
                body = None if method == "DELETE" else "new"
                self.assert_refused(self.s.http(method, f"{self.url}?{query}", body, TEXT), 400, words)
        self.assert_refused(self.s.http("DELETE", self.url, "a body"), 400, "no body")
        expiring = self.s.path("datatypes/k?ttl=9", "sets")
        self.assert_reply(self.s.http("POST", expiring, '{"add":"a"}', JSON), 400, "ttl")
        self.s.store(self.url + "?client_id=7&w=1&w=1&", "new")
        for path in self.url, "/ping", "/stats", self.s.path("props"):
            self.assert_reply(self.s.fetch(path + "?_=1234"), 200)
