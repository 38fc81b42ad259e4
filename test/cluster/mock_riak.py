"""A stand-in for a Riak cluster's protobuf port, on loopback, with three replicas of each key that a test can spoil.

It follows riak_kv_get_fsm and riak_kv_get_core for reads, riak_core_coverage_plan for listings, riak_object for the
encoding of vclocks, and the TLS of Erlang R16.
"""

import itertools
import socket
import socketserver
import struct
import threading
import zlib
from collections import defaultdict, namedtuple

import wire
from checks import terms

N = 3
SECONDS_BEFORE_1970 = 62_167_219_200  # Times in vclocks count from the year 0.

# What a replica may be, besides a Copy or None: one that answers with an error, and one that never answers.
CORRUPT, SILENT = "corrupt", "silent"

Sibling = namedtuple("Sibling", "dot second value")
Copy = namedtuple("Copy", "vclock siblings")  # The vclock maps each node to its count and time, the latest first.

GRANTS = {"get": "riak_kv.get", "dt_fetch": "riak_kv.get", "list_keys": "riak_kv.list_keys",
          "list_buckets": "riak_kv.list_buckets", "get_bucket": "riak_core.get_bucket"}


class Refusal(Exception):
    pass


def merged(copies):
    if len(copies) == 1:
        return copies[0]
    nodes = sorted({node for copy in copies for node in copy.vclock})

    def replaced(sibling):
        node, count = sibling.dot
        return any(copy.vclock.get(node, (0,))[0] >= count and sibling not in copy.siblings for copy in copies)

    return Copy({node: max(copy.vclock.get(node, (0,)) for copy in copies) for node in nodes},
                sorted({sibling for copy in copies for sibling in copy.siblings if not replaced(sibling)}))


def old_erlang_can_read(hello):
    """Whether a ClientHello has only the signature algorithms and the curves that Erlang R16 has a clause for."""
    at = 43  # Past the headers, the version and the random bytes.
    for width in 1, 2, 1:  # The session, the ciphers and the compressions.
        at += width + int.from_bytes(hello[at:at + width])
    at += 2
    while at < len(hello):
        kind, size = struct.unpack_from(">HH", hello, at)
        pairs = list(zip(hello[at + 6:at + 4 + size:2], hello[at + 7:at + 4 + size:2]))
        if kind == 13 and any(digest > 6 or signature > 3 for digest, signature in pairs):
            return False
        if kind == 10 and any(high or low > 25 for high, low in pairs):
            return False
        at += 4 + size
    return True


class MockRiak(socketserver.ThreadingTCPServer):
    """Every bucket has siblings on, and those of the type `counters` hold counters."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Session)
        self.url = f"riak://127.0.0.1:{self.server_address[1]}"
        self.replicas = defaultdict(lambda: [None] * N)  # By type, bucket and key.
        self.hangs_up_on = set()  # Keys whose read ends the connection.
        self.deflates_vclocks = True
        self.tls = self.login = None
        self.grants = set(GRANTS.values())
        self._plans = defaultdict(itertools.count)
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def copies(self, key, kind="default"):
        return self.replicas[kind.encode(), b"b", key.encode()]

    def put(self, key, value, second=1_700_000_000, node="a", replaces=True, on=range(N), kind="default"):
        """A write that `node` coordinates when its clock shows `second`, and that reaches the replicas `on`."""
        copies = self.copies(key, kind)
        before = merged([copy for copy in copies if isinstance(copy, Copy)])
        count = before.vclock.get(node, (0,))[0] + 1
        others = {name: entry for name, entry in before.vclock.items() if name != node}
        for index in on:
            copies[index] = Copy({node: (count, second), **others},
                                 [*([] if replaces else before.siblings), Sibling((node, count), second, value)])

    def read(self, request):
        """The replicas answer in turn, and the reply goes out as soon as it is certain."""
        r = {wire.ALL: N, wire.QUORUM: 2, wire.ONE: 1, None: 2}.get(request.get("r"), request.get("r"))
        if request["key"].decode() in self.hangs_up_on:
            raise ConnectionResetError
        found, missing, failed = [], 0, 0
        for copy in self.replicas.get((request.get("type", b"default"), request["bucket"], request["key"]), [None] * N):
            found += [copy] if isinstance(copy, Copy) else []
            missing += copy is None
            failed += copy == CORRUPT
            good = len(found) + (missing if request.get("notfound_ok", True) else 0)
            if good >= r:
                return merged(found) if found else None
            if len(found) + missing + failed - good > N - r:
                if not found and not failed:
                    return None
                raise Refusal(f"{{r_val_unsatisfied,{r},{good}}}")
        raise Refusal("timeout")

    def listing(self, wanted):
        """Asks one replica of each key, and another one the next time."""
        replica = next(self._plans[wanted]) % N
        return {name[len(wanted)] for name, copies in self.replicas.items()
                if name[:len(wanted)] == wanted and copies[replica] is not None}

    def encode_vclock(self, vclock):
        entries = [(b"\xff" + node.encode(), (count, SECONDS_BEFORE_1970 + second))
                   for node, (count, second) in vclock.items()]
        if self.deflates_vclocks:
            return zlib.compress(terms.encode(entries), wbits=-15)
        return terms.encode(("encode_raw", entries))

    def answer(self, operation, request):
        kind = request.get("type", b"default")
        if operation in GRANTS and GRANTS[operation] not in self.grants:
            raise Refusal(f"Permission denied: User 'importer' does not have '{GRANTS[operation]}' on default/b")
        if operation == "auth" and (request["user"].decode(), request["password"].decode()) != self.login:
            raise Refusal("Authentication failed")
        if operation == "get_bucket":
            return [{"props": {"allow_mult": True, "datatype": "counter" if kind == b"counters" else None}}]
        if operation == "list_buckets":
            return [{"buckets": self.listing((kind,))}, {"done": True}]
        if operation == "list_keys":
            return [{"keys": sorted(self.listing((kind, request["bucket"])))}, {"done": True}]
        if operation not in ("get", "dt_fetch"):
            return [{}]
        copy = self.read(request)
        if operation == "dt_fetch":
            return [{"type": 1, "value": copy and {"counter_value": int(copy.siblings[0].value)}}]
        media_type = "application/riak_counter" if kind == b"counters" else "text/plain"
        return [{"vclock": self.encode_vclock(copy.vclock),
                 "content": [{"value": sibling.value, "content_type": media_type, "last_mod": sibling.second}
                             for sibling in copy.siblings]} if copy else {}]


class Session(socketserver.BaseRequestHandler):
    def receive(self, size):
        data = b""
        while len(data) < size:
            if not (more := self.request.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def start_tls(self):
        header = self.request.recv(5, socket.MSG_PEEK | socket.MSG_WAITALL)
        hello = self.request.recv(5 + int.from_bytes(header[3:]), socket.MSG_PEEK | socket.MSG_WAITALL)
        if not old_erlang_can_read(hello):
            raise ConnectionResetError
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)

    def serve_one(self):
        size, code = struct.unpack(">IB", self.receive(5))
        operation = next(name for name, codes in wire.OPERATIONS.items() if codes[0] == code)
        _, request_name, reply_code, reply_name = wire.OPERATIONS[operation]
        try:
            replies = self.server.answer(operation, wire.decode(request_name, self.receive(size - 1)))
        except Refusal as refusal:
            reply_code, reply_name, replies = 0, "ErrorResp", [{"errmsg": str(refusal), "errcode": 0}]
        self.request.sendall(b"".join(wire.frame(reply_code, wire.encode(reply_name, reply)) for reply in replies))
        if operation == "start_tls":
            self.start_tls()

    def handle(self):
        try:
            while True:
                self.serve_one()
        except OSError:
            self.request.close()
