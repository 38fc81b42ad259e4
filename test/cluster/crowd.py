"""Idle connections, a slow sender and many uploads at once, beside a client that wants to be served."""

import os
import resource
import socket
import threading
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import wire

Outcome = namedtuple("Outcome", "idle_bytes peak_bytes stored refused seconds latencies")


def _connect(node, http):
    """A socket on which requests can be sent, and the headers that they need."""
    if not node.login:
        return wire.connect(node.http_port if http else node.pb_port), []
    if http:
        plain = wire.connect(node.http_port)
        return node.login.authority.context.wrap_socket(plain, server_hostname=node.host), [*node.login.headers.items()]
    connection = node.login.pb(node)
    connection._reader.close()
    return connection.socket, []


def _put_head(key, size, headers):
    return wire.request_head("PUT", f"/buckets/crowd/keys/{key}",
                             [*headers, ("Content-Type", "text/plain"), ("Content-Length", str(size))])


def _upload(node, number, value, frame, together):
    """Whether it was stored. The only other answer allowed is "overload"."""
    http = number % 2 == 0
    connection, headers = _connect(node, http)
    with connection:
        connection.settimeout(1800)
        together.wait(300)
        if http:
            connection.sendall(_put_head("upload", len(value), headers))
            connection.sendall(value)
            reply = wire.read_response(connection)
            stored, said = reply.status == 204, reply.body
        else:
            connection.sendall(frame)
            with connection.makefile("rb") as reader:
                said = reader.read(int.from_bytes(reader.read(4), "big"))
            stored = said[:1] == b"\x0c"
    assert stored or b"overload" in said, said
    return stored


def besiege(node, idle, uploads, size):
    """Memory is the node's anonymous memory. Each latency is of a write of 1 or 100 KB and its read, in seconds."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    value = os.urandom(size)
    frame = wire.request_frame("put", bucket="crowd", key="upload", content={"value": value})
    with ExitStack() as stack:
        idlers = [stack.enter_context(_connect(node, number % 2)[0]) for number in range(idle)]
        slow, headers = _connect(node, http=True)
        stack.enter_context(slow).sendall(_put_head("slow", 10_000, headers))
        other = stack.enter_context(closing(node.login.pb(node) if node.login else wire.Pb(node.pb_port)))
        other.call("ping")
        idle_bytes = peak = node.memory()

        together = threading.Barrier(uploads)
        pool = stack.enter_context(ThreadPoolExecutor(uploads))
        began, latencies = time.monotonic(), []
        jobs = [pool.submit(_upload, node, number, value, frame, together) for number in range(uploads)]
        while not latencies or not all(job.done() for job in jobs):
            small = os.urandom(100_000 if len(latencies) % 2 else 1000)
            asked = time.monotonic()
            other.call("put", bucket="crowd", key="small", content={"value": small})
            assert other.call("get", bucket="crowd", key="small")["content"][0]["value"] == small
            latencies.append(time.monotonic() - asked)
            if len(latencies) < 10_000:
                slow.sendall(b"s")
            for _ in range(10):
                peak = max(peak, node.memory())
                time.sleep(0.005)
        seconds = time.monotonic() - began
        stored = sum(job.result() for job in jobs)

        slow.sendall(b"s" * (10_000 - min(len(latencies), 9_999)))
        assert wire.read_response(slow).status == 204
        for connection in idlers[::2]:
            connection.sendall(wire.request_frame("ping"))
            assert connection.recv(5) == wire.frame(2)
        for connection in idlers:
            connection.shutdown(socket.SHUT_RDWR)
    return Outcome(idle_bytes, peak, stored, uploads - stored, seconds, sorted(latencies))
