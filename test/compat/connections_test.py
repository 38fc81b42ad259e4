"""Clients that are malformed, oversized, slow or gone cost only their own connection."""

import json
import socket
import struct
import subprocess

import wire
from checks.harness import JSON, TEXT, pairs, values
from checks.mapreduce import VALUES, json_job
from harness import wait_until
from support import ApiTest

MIB = 1 << 20


class ConnectionTest(ApiTest):
    def raw(self, port):
        return self.enterContext(wire.connect(port))

    def http_raw(self, request):
        sock = self.raw(self.s.http_port)
        sock.sendall(request)
        return sock

    def stat(self, name):
        return self.s.fetch_json("/stats")[name]


class Protobuf(ConnectionTest):
    def test_pipelined_requests_take_effect_and_are_answered_in_order(self):
        key = {"bucket": self.s.bucket, "key": "k"}
        self.s.pb.socket.sendall(b"".join(
            wire.request_frame("put", **key, content={"value": str(n)}) + wire.frame(99)
            + wire.request_frame("get", **key) for n in range(50)))
        for n in range(50):
            self.s.pb.receive("put")
            with self.refused("^Unknown message code: 99$"):
                self.s.pb.receive("ping")
            self.assertEqual(values(self.s.pb.receive("get")), [str(n).encode()])

    def test_a_request_may_come_a_byte_at_a_time(self):
        for byte in wire.request_frame("put", bucket=self.s.bucket, key="k", content={"value": "v"}):
            self.s.pb.socket.sendall(bytes([byte]))
        self.s.pb.receive("put")
        self.assertEqual(values(self.s.get("k")), [b"v"])

    def test_malformed_frames_get_errors_on_a_connection_that_stays_open(self):
        for frame, text in ((b"\0\0\0\0", "length 0"), (wire.frame(9, b"\xff\xff"), "no RpbGetReq"),
                            (wire.frame(11, b"\x0a\x01b"), "required field"), (wire.frame(27), "full-text search"),
                            (wire.frame(90), "time series"), (wire.frame(255), "STARTTLS not allowed")):
            self.s.pb.socket.sendall(frame)
            with self.refused(text):
                self.s.pb.receive("ping")
        self.assertEqual(self.s.pb.call("ping"), {})

    def test_frames_that_claim_four_gigabytes_are_refused_at_once(self):
        before = self.stat("memory_total")
        for _ in range(20):
            client = self.connect(self.cluster[0])
            client.pb.socket.sendall(struct.pack(">IB", 2**32 - 1, 11))
            with self.refused("4294967295 bytes is over the limit"):
                client.pb.receive("put")
        self.assertLess(self.stat("memory_total") - before, 1024 * MIB)
        self.s.put("k", "v")

    def test_a_request_of_millions_of_empty_fields_is_refused(self):
        content = b"\x0a\x00" + b"\x32\x00" * (8 * MIB)
        self.s.pb.socket.sendall(wire.frame(11, b"\x0a\x01b\x22" + wire.varint(len(content)) + content))
        with self.refused("too many fields"):
            self.s.pb.receive("put")

    def test_a_query_with_nothing_to_send_yet_stops_when_its_client_leaves(self):
        for number in range(450):
            self.s.put(str(number), "v")
        job = json.dumps(json_job([[self.s.bucket, "missing"]] * 100, VALUES))
        for frame in (wire.request_frame("mapreduce", request=job, content_type="application/json"),
                      wire.request_frame("index", bucket=self.s.bucket, index="$bucket", qtype=0, return_body=True)):
            with self.subTest(frame[4]):
                sock = self.raw(self.s.pb_port)
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)  # The request and the close come together.
                sock.sendall(frame)
                sock.shutdown(socket.SHUT_WR)
                self.assertEqual(sock.recv(1), b"")

    def test_index_entries_cannot_multiply_a_long_key(self):
        content = {"indexes": pairs(("n_int", str(number)) for number in range(2000))}
        with self.refused("2000 index entries, and names of this length leave room for"):
            self.s.put("k" * 16_000, "v", content)
        self.s.put("k", "v", content)

    def test_a_large_value_comes_back_whole(self):
        value = bytes(range(256)) * (5 * MIB // 256)
        self.s.put("k", value)
        self.assertTrue(values(self.s.get("k")) == [value])
        self.assertTrue(self.s.fetch(self.s.url("k")).body == value)


class Http(ConnectionTest):
    def test_requests_on_one_connection_are_answered_in_order(self):
        url = self.s.url("k")
        sock = self.http_raw(wire.request_head("PUT", url, [*TEXT.items(), ("Content-Length", "5")]) + b"hello\r\n"
                             + wire.request_head("HEAD", url, [])
                             + wire.request_head("HEAD", self.s.path("keys?keys=true"), [])
                             + wire.request_head("GET", url, [("Connection", "close")]))
        replies = sock.makefile("rb").read().split(b"HTTP/1.1 ")[1:]
        self.assertEqual([(reply[:3], reply.partition(b"\r\n\r\n")[2]) for reply in replies],
                         [(b"204", b""), (b"200", b""), (b"200", b""), (b"200", b"hello")])

    def test_a_client_that_expects_100_continue_is_told_to_go_on(self):
        headers = [*TEXT.items(), ("Content-Length", "1"), ("Expect", "100-continue")]
        sock = self.http_raw(wire.request_head("PUT", self.s.url("k"), headers))
        self.assertEqual(sock.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        sock.sendall(b"v")
        self.assertEqual(wire.read_response(sock).status, 204)

    def test_curl_uploads_from_a_pipe_in_chunks(self):
        value = b"0123456789" * 200_000
        subprocess.run(["curl", "--fail", "--silent", "--noproxy", "*", "-H", "Content-Type: text/plain", "-T", "-",
                        f"http://{self.cluster[0].http_address}{self.s.url('k')}"], input=value, check=True)
        self.assertTrue(values(self.s.get("k")) == [value])

    def test_http_1_0_gets_a_listing_without_chunks(self):
        self.s.put("k", "v")
        sock = self.http_raw(f"GET {self.s.path('keys?keys=true')} HTTP/1.0\r\n\r\n".encode())
        self.assertEqual(sock.makefile("rb").read().partition(b"\r\n\r\n")[2], b'{"keys":["k"]}')

    def test_a_target_may_be_a_whole_url(self):
        self.s.put("k", "v")
        host = self.cluster[0].http_address
        for path, status in ((self.s.url("k") + "?r=1", 200), (self.s.url("missing"), 404), ("", 200)):
            request = f"GET http://{host}{path} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()
            self.assertEqual(wire.read_response(self.http_raw(request)).status, status)

    def test_malformed_requests_get_a_status(self):
        chunked = b"PUT /riak/b/k HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        for request, status in ((b"\0\0\0\1\1\r\n\r\n", 400), (b"GET /riak/b/%zz HTTP/1.1\r\n\r\n", 400),
                                (b"GET * HTTP/1.1\r\n\r\n", 400), (b"GET /nowhere HTTP/1.1\r\n\r\n", 404),
                                (b"PATCH /riak/b/k HTTP/1.1\r\n\r\n", 405), (b"GET /buckets HTTP/1.1\r\n\r\n", 400),
                                (b"PUT /riak/b/k HTTP/1.1\r\nContent-Length: 4294967296\r\n\r\n", 413),
                                (b"GET /ping HTTP/1.1\r\n" + b"A: b\r\n" * MIB, 431), (chunked + b"ffffffff\r\n", 413),
                                (chunked + b"1;" + b"x" * 2 * MIB, 431), (chunked + b"zz\r\n", 400)):
            with self.subTest(request[:70]):
                self.assertEqual(wire.read_response(self.http_raw(request)).status, status)

    def test_an_operators_request_has_a_small_limit(self):
        self.assert_reply(self.s.http("DELETE", "/admin/cluster/plan", json.dumps([0] * 50_000), JSON), 413, "64 KiB")

    def test_a_percent_sign_in_a_headers_name_comes_back_as_it_went(self):
        self.s.store(self.s.url("k"), "v", {"X-Riak-Meta-A%20b": "m", "X-Riak-Index-a%20b_bin": "t"})
        reply = self.s.fetch(self.s.url("k"))
        self.assertEqual((reply.header("X-Riak-Meta-A%20b"), reply.header("X-Riak-Index-a%20b_bin")), ("m", "t"))

    def test_no_stored_byte_breaks_a_header(self):
        evil = b"x\r\nForged: yes\r\n\r\n\0"
        self.s.put("k", "v", {"content_type": evil, "charset": evil, "content_encoding": evil,
                              "usermeta": pairs([(evil, evil)]), "indexes": pairs([(evil + b"_bin", evil)]),
                              "links": [{"bucket": evil, "key": evil, "tag": evil}]})
        reply = self.s.fetch(self.s.url("k"))
        self.assertEqual((reply.status, reply.body, reply.header("Forged")), (200, b"v", None))
        self.assertEqual(reply.header("Content-Encoding"), "x%0D%0AForged: yes%0D%0A%0D%0A%00")
        self.assertIsNotNone(reply.header("X-Riak-Vclock"))


class Stalls(ConnectionTest):
    flags = ("--stall-timeout", "1s")

    def test_a_half_sent_request_is_dropped_and_an_idle_connection_is_not(self):
        self.s.pb.call("ping")
        stalled = [self.raw(self.s.pb_port), self.http_raw(b"GET /ping HTTP/1.1\r\nHo")]
        stalled[0].sendall(wire.frame(9, b"0123456789")[:-1])
        self.assertEqual([sock.recv(1) for sock in stalled], [b"", b""])
        self.assertEqual(self.s.pb.call("ping"), {})

    def test_a_client_that_never_reads_is_not_served_further(self):
        self.s.put("k", b"v" * MIB)
        wait_until(lambda: self.stat("pbc_active") == 1, "earlier connections have ended")
        before = self.stat("node_gets_total")
        deaf = self.raw(self.s.pb_port)
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.sendall(wire.request_frame("get", bucket=self.s.bucket, key="k") * 500)
        wait_until(lambda: self.stat("node_gets_total") > before, "it has been answered")
        self.assertEqual(self.s.pb.call("ping"), {})
        wait_until(lambda: self.stat("pbc_active") == 1, "it has been disconnected")
        self.assertLess(self.stat("node_gets_total") - before, 100)

    def test_a_listing_that_nobody_reads_is_abandoned(self):
        for number in range(1200):
            self.s.put(f"{number}".ljust(16_000, "."), "v")
        wait_until(lambda: self.stat("pbc_active") == 1, "earlier connections have ended")
        before = self.stat("list_fsm_create_total")
        deaf = self.raw(self.s.pb_port)
        deaf.sendall(wire.request_frame("list_keys", bucket=self.s.bucket))
        wait_until(lambda: self.stat("list_fsm_create_total") > before, "it has started")
        wait_until(lambda: self.stat("pbc_active") == 1, "it has been disconnected")
        self.assertLess(len(deaf.makefile("rb").read()), 1200 * 16_000)
        self.assertEqual(len(self.s.list_keys()), 1200)


class Limits(ConnectionTest):
    flags = ("--max-object-size", "64KiB", "--max-siblings", 3)
    types = {"siblings": {}}

    def test_a_value_over_the_limit_leaves_the_stored_one(self):
        self.s.put("k", "old")
        for size in (65 * 1024, 3 * MIB):
            with self.refused("over the limit"):
                self.s.put("k", b"v" * size)
            self.assert_reply(self.s.http("PUT", self.s.url("k"), b"v" * size, TEXT), 413, "over the limit of 65536")
        self.assertEqual(values(self.s.get("k")), [b"old"])

    def test_keys_may_be_16_kib_long_on_both_protocols(self):
        longest = b"\xff" * 16384
        self.s.store(self.s.url(longest), "v")
        self.assertEqual(values(self.s.get(longest)), [b"v"])
        with self.refused("Key is 16385 bytes long, over the limit of 16384"):
            self.s.put(longest + b"x", "v")
        self.assert_reply(self.s.fetch(self.s.url(longest + b"x")), 413, "over the limit of 16384")

    def test_a_write_that_resolves_siblings_is_taken_at_their_limit(self):
        for value in "abc":
            self.s.put("k", value, type="siblings")
        with self.refused("siblings"):
            self.s.put("k", "d", type="siblings")
        self.s.store(self.s.url("k", "siblings"), "d", status=409)
        found = self.s.get("k", type="siblings")
        self.assertEqual(values(found), [b"a", b"b", b"c"])
        self.s.put("k", "merged", type="siblings", vclock=found["vclock"])
        self.assertEqual(values(self.s.get("k", type="siblings")), [b"merged"])
