"""A stand-in for another node's peer port, on loopback, which sends frames that a test has made by hand."""

import ctypes
import ctypes.util

from harness import free_port

HELLO, GREETING, VERSIONS = 1, 3, 5

_DEALER, _ROUTER = 5, 6
_LINGER, _RCVTIMEO, _CURVE_SERVER, _PUBLIC_KEY, _SECRET_KEY, _SERVER_KEY = 17, 27, 47, 48, 49, 50

_zmq = ctypes.CDLL(ctypes.util.find_library("zmq"))
_zmq.zmq_ctx_new.restype = _zmq.zmq_socket.restype = ctypes.c_void_p


def encode(value):
    """As docs/formats.md says. A tuple is a struct, and a list a vector or an optional."""
    if isinstance(value, int):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode(value >> 7)
    if isinstance(value, list):
        return encode(len(value)) + b"".join(map(encode, value))
    body = value.encode() if isinstance(value, str) else b"".join(map(encode, value))
    return encode(len(body)) + body


def cluster_in(frame):
    """The id of its sender's cluster, which is a varint after the version, the kind and the stamp's length."""
    end = next(place for place in range(3, len(frame)) if frame[place] < 128)
    return sum((byte & 127) << 7 * place for place, byte in enumerate(frame[3:end + 1]))


class MockPeer:
    """`key` is the entry of a key file that it proves to the node, and `listens_as` the one for the node's answers."""

    NAME, ID = "mock", 77

    def __init__(self, node, node_key=None, key=None, listens_as=None):
        self.address = f"127.0.0.1:{free_port()}"
        self.context = ctypes.c_void_p(_zmq.zmq_ctx_new())
        self.outbound, self.inbound = self._socket(_DEALER), self._socket(_ROUTER)
        if key:
            self._set(self.outbound, _SERVER_KEY, bytes.fromhex(node_key["public"]))
            self._set(self.outbound, _PUBLIC_KEY, bytes.fromhex(key["public"]))
            self._set(self.outbound, _SECRET_KEY, bytes.fromhex(key["secret"]))
            self._set(self.inbound, _CURVE_SERVER, bytes(ctypes.c_int(1)))
            self._set(self.inbound, _SECRET_KEY, bytes.fromhex((listens_as or key)["secret"]))
        assert _zmq.zmq_bind(self.inbound, f"tcp://{self.address}".encode()) == 0
        assert _zmq.zmq_connect(self.outbound, f"tcp://{node.peer_address}".encode()) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _zmq.zmq_close(self.outbound)
        _zmq.zmq_close(self.inbound)
        _zmq.zmq_ctx_term(self.context)

    def _socket(self, kind):
        socket = ctypes.c_void_p(_zmq.zmq_socket(self.context, kind))
        self._set(socket, _LINGER, bytes(ctypes.c_int(0)))
        self._set(socket, _RCVTIMEO, bytes(ctypes.c_int(200)))
        return socket

    def _set(self, socket, option, value):
        assert _zmq.zmq_setsockopt(socket, option, value, ctypes.c_size_t(len(value))) == 0

    def send(self, kind, body, version=1, speaks=(1, 1), cluster=0):
        stamp = (cluster, self.ID, 0, (1, 0), (0, 0), [(speaks, self.NAME, self.address)])
        self.send_frame(bytes([version, kind]) + encode(stamp) + encode(body))

    def send_frame(self, frame):
        _zmq.zmq_send(self.outbound, frame, ctypes.c_size_t(len(frame)), 1)

    def say_hello(self, cluster_name, **options):
        """As a node that wants to join, and asks for an answer."""
        member = (self.ID, 0, self.NAME, "", self.address, 1)
        self.send(HELLO, (cluster_name, (member,), False, True), **options)

    def greet(self, cluster):
        """As a member of the cluster with this id."""
        self.send(GREETING, (self.address, False, True), cluster=cluster)

    def receive(self):
        """The start of the next frame, or None if there is none for a moment."""
        buffer = ctypes.create_string_buffer(256)
        if _zmq.zmq_recv(self.inbound, buffer, ctypes.c_size_t(len(buffer)), 0) < 0:
            return None
        size = _zmq.zmq_recv(self.inbound, buffer, ctypes.c_size_t(len(buffer)), 0)
        return buffer.raw[:size]
