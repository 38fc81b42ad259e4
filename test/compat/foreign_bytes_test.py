"""Bytes of another protocol never lead to a request being run, whichever port they reach."""

import struct

import wire
from checks.harness import values
from mock_peer import MockPeer
from support import ApiTest

MIB = 1 << 20


def replies_until_closed(sock, *pieces):
    """It sends no more once the node has hung up. Fails if the node keeps the connection open."""
    received = b""
    try:
        for piece in pieces:
            sock.sendall(piece)
        while more := sock.recv(1 << 16):
            received += more
    except ConnectionError:
        pass
    return received


class ForeignBytes(ApiTest):
    flags = ("--max-object-size", "1MiB", "--shards", 1)

    def setUp(self):
        super().setUp()
        self.s.put("k", "old")
        self.overwrite = wire.request_frame("put", bucket=self.s.bucket, key="k", content={"value": "new"})

    def send(self, port, *pieces):
        with wire.connect(port) as sock:
            return replies_until_closed(sock, *pieces)

    def assert_unchanged(self):
        self.assertEqual(values(self.s.get("k")), [b"old"])

    def test_the_protobuf_port_hangs_up_on_text_and_on_tls(self):
        for before in b"", wire.frame(1):
            for start in b"POST / HTTP/1.1\r\n", b"GET / HTTP/1.1\r\n", b"\x16\x03\x01\x02\x00\x01", b"\r\n\r\n\0":
                with self.subTest(before + start):
                    self.assertIn(b"only Riak's protobuf protocol", self.send(self.s.pb_port, before, start))

    def test_no_request_runs_behind_a_long_first_frame_that_is_no_request(self):
        # Too long, an unknown code, a code that has no body, and a malformed body, as in STUN.
        for length, code in (3 * MIB, 11), (0x10008, 99), (0x10008, 1), (0x30008, 0x21):
            with self.subTest(length=length, code=code):
                self.send(self.s.pb_port, struct.pack(">IB", length, code).ljust(4 + length, b"\xff"), self.overwrite)
                self.assert_unchanged()

    def test_a_long_first_request_that_fails_keeps_its_connection(self):
        client = self.connect(self.cluster[0])
        with self.refused("match_found"):
            client.put("k", b"v" * 200_000, if_none_match=True)
        self.assertEqual(client.pb.call("ping"), {})

    def test_the_http_port_runs_nothing_behind_what_it_cannot_frame(self):
        delete = wire.request_head("DELETE", self.s.url("k"), [])
        for start in (b"\x16\x03\x01\x02\x00\x01\r\n\r\n", wire.frame(1) + b"\r\n\r\n",
                      b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", wire.request_head("CONNECT", "localhost:1", []),
                      wire.request_head("POST", "/ping", [("Transfer-Encoding", "identity")])):
            with self.subTest(start):
                self.assertEqual(self.send(self.s.http_port, start + delete).count(b"HTTP/1.1 4"), 1)
                self.assert_unchanged()

    def test_the_peer_port_finds_no_frames_in_a_browsers_request(self):
        node, frames = self.cluster[0], []
        with MockPeer(node) as mock:
            mock.send_frame = frames.append
            mock.say_hello(node.status()["cluster"])
            # In the first version of ZeroMQ's protocol, P is the length of a name, and frames follow that.
            head = b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n".ljust(1 + ord("P"))
            with wire.connect(node.peer_port) as sock:
                sock.sendall(head + 2 * (bytes([len(frames[0]) + 1, 0]) + frames[0]))
                self.assertIsNone(mock.receive() or mock.receive() or mock.receive())
                replies_until_closed(sock)
        self.assertEqual(node.cli_json("cluster", "plan")["changes"], [])
