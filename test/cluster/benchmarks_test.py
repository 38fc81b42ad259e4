"""The benchmarks that no other test runs: against Redis's protocol, and of delivery."""

import json
import socketserver
import threading
import unittest

from harness import Cluster, kindred, wait_until


class RedisConnection(socketserver.StreamRequestHandler):
    """Answers GET, SET and WAIT, and refuses to set key0."""

    disable_nagle_algorithm = True

    def word(self):
        return self.rfile.read(int(self.rfile.readline()[1:]) + 2)[:-2]

    def handle(self):
        values = self.server.values
        while line := self.rfile.readline():
            match [self.word() for _ in range(int(line[1:]))]:
                case [b"GET", key] if key in values:
                    self.wfile.write(b"$%d\r\n%s\r\n" % (len(values[key]), values[key]))
                case [b"GET", _]:
                    self.wfile.write(b"$-1\r\n")
                case [b"SET", b"bench:key0", _]:
                    self.wfile.write(b"-OOM no room\r\n")
                case [b"SET", key, value]:
                    values[key] = value
                    self.wfile.write(b"+OK\r\n")
                case _:
                    self.wfile.write(b":1\r\n")


class Benchmarks(unittest.TestCase):
    def test_redis_replies_are_counted_as_done_missing_or_refused(self):
        server = self.enterContext(socketserver.ThreadingTCPServer(("127.0.0.1", 0), RedisConnection))
        server.values = {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        bench = ["bench", "--json", "--redis", "%s:%d" % server.server_address, "--connections", 2]

        done = kindred(*bench, "--mode", "fill", "--keys", 5, "--value-size", "200KiB", expect=1)
        self.assertIn(b"1 request failed; the first: OOM no room", done.stderr)
        self.assertEqual(json.loads(done.stdout)["writes"]["requests"], 4)
        self.assertEqual([len(value) for value in server.values.values()], [200 << 10] * 4)

        for key, is_missing in ((0, True), (1, False)):
            done = kindred(*bench, "--mode", "read", "--first-key", key, "--keys", 1, "--duration", "500ms")
            report = json.loads(done.stdout)
            self.assertGreater(report["reads"]["requests"], 0)
            self.assertEqual(report["not_found"], report["reads"]["requests"] if is_missing else 0)

    def test_the_delivery_benchmark_times_its_jobs_and_removes_its_destinations(self):
        cluster = self.enterContext(Cluster(1))
        cluster.found()
        node = cluster[0]
        report = node.cli_json("bench", "delivery", "--jobs", 20, "--connections", 2, "--hang")
        self.assertEqual((report["jobs"], report["others_left_waiting"]), (20, 20))
        self.assertGreater(report["p50_ms"], 0)
        wait_until(lambda: b"bench-" not in node.cli("delivery", "list").stdout, "its destinations are gone")
