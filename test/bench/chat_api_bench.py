"""Loading a roster of 300 friends as JSON through HTTP, beside the C++ library."""

import json
import re
import socket
import statistics
import time

from harness import Cluster

LOADS = 3000
REQUEST = b"GET /chat/rosters/bench_roster/one HTTP/1.1\r\nHost: localhost\r\n\r\n"


def load(connection, buffer):
    """Reads the whole reply and does not parse it, since that time would be Python's."""
    connection.sendall(REQUEST)
    received = connection.recv_into(buffer)
    head = re.match(rb"(?s)HTTP/1.1 200 .*?Content-Length: (\d+)\r\n.*?\r\n\r\n", buffer[:received])
    assert head, bytes(buffer[:received])
    while received < head.end() + int(head[1]):
        count = connection.recv_into(buffer[received:])
        assert count, "the node hung up"
        received += count
    return buffer[head.end():received]


def time_http(node):
    buffer, times = memoryview(bytearray(1 << 20)), []
    with socket.create_connection((node.host, node.http_port)) as connection:
        assert len(json.loads(bytes(load(connection, buffer)))["contacts"]) == 300
        for _ in range(LOADS):
            began = time.perf_counter()
            load(connection, buffer)
            times.append(1000 * (time.perf_counter() - began))
    cuts = statistics.quantiles(times, n=100)
    return cuts[49], cuts[98]


def time_library(node):
    """It also stores the roster."""
    times = node.cli_json("bench", "roster", "--rounds", LOADS)["load"]
    return times["p50_ms"], times["p99_ms"]


def run(options):
    with Cluster(3) as cluster:
        cluster.found()
        rounds = [(*time_library(cluster[0]), *time_http(cluster[0])) for _ in range(options.rounds)]
    library_p50, library_p99, http_p50, http_p99 = map(statistics.median, zip(*rounds))
    print(f"{'':10}{'p50 ms':>8}{'p99 ms':>8}")
    print(f"{'library':10}{library_p50:8.2f}{library_p99:8.2f}")
    print(f"{'HTTP':10}{http_p50:8.2f}{http_p99:8.2f}    target: p99 under 3")
    print(f"{'ratio':10}{http_p50 / library_p50:8.2f}{http_p99 / library_p99:8.2f}    target: at most 2")
