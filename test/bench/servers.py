"""What the sections measure, and the load that they put on it."""

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager

from harness import Cluster, free_port, kindred, wait_until

MIB = 1 << 20


@contextmanager
def kindred_cluster(size=3, flags=(), program=None, shards=None):
    """The nodes share the cores out, unless given `shards`. With `program`, they are of that build."""
    with Cluster(size, flags) as cluster:
        for node in cluster.nodes:
            node.shards = shards or max(len(os.sched_getaffinity(0)) // size, 1)
            if program:
                node.launcher = ["sh", "-c", 'shift; exec "$0" "$@"', program]
        cluster.found()
        yield cluster


def pb_target(nodes):
    return ["--pb", ",".join(node.pb_address for node in nodes)]


def _redis_info(port):
    with socket.create_connection(("127.0.0.1", port), 10) as connection, connection.makefile("rb") as reader:
        connection.sendall(b"INFO\r\n")
        return reader.read(max(int(reader.readline()[1:]), 0)).decode()


@contextmanager
def redis_target():
    """A primary and two replicas, each with an append-only file."""
    with ExitStack() as stack:
        ports = [free_port() for _ in range(3)]
        for port in ports:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="kindred-redis-"))
            role = [] if port == ports[0] else ["--replicaof", "127.0.0.1", str(ports[0])]
            server = stack.enter_context(subprocess.Popen(
                ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--appendonly", "yes",
                 "--save", "", "--repl-diskless-sync-delay", "0", *role], stdout=subprocess.DEVNULL))
            stack.callback(server.terminate)
        wait_until(lambda: _redis_info(ports[0]).count("state=online") == 2, "both Redis replicas are online")
        yield ["--redis", f"127.0.0.1:{ports[0]}"]


def load(target, expect=0, **flags):
    """Runs `kindred bench`, and gives its report. value_size=1 stands for --value-size 1."""
    words = [word for name, value in flags.items() for word in ("--" + name.replace("_", "-"), value)]
    return json.loads(kindred("bench", "--json", *target, *words, expect=expect, timeout=None).stdout)


def fill(cluster, keys, **flags):
    return load(pb_target(cluster.nodes), mode="fill", keys=keys, connections=128, **flags)


def peak_memory(nodes):
    """The most MiB that any of them has had resident since it started."""
    return max(node.memory("VmHWM") for node in nodes) / MIB


def seconds_to_start(node):
    began = time.monotonic()
    node.launch()
    wait_until(lambda: node.http("GET", "/buckets/b/keys/k").status == 404, "it serves a read", pause=0.002)
    return time.monotonic() - began
