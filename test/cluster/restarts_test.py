"""Stopping and restarting nodes so that no client notices."""

import http.client
import itertools
import re
import signal
import socket
import subprocess
import threading
from contextlib import closing
from pathlib import Path

from haproxy import HAProxy
from harness import KINDRED, PATIENCE, ClusterTest, kindred, wait_until
from kv import Bucket, differences, sample, store


class LibraryLoad:
    """test/client/steady_load.cc"""

    def __init__(self, test, mode, *addresses):
        self.errors = test.temporary_folder() / "errors"
        self.process = test.enterContext(subprocess.Popen(
            [Path(KINDRED).with_name("steady_load"), mode, *addresses], text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=test.enterContext(self.errors.open("w"))))
        test.addCleanup(self.process.kill)

    def written(self):
        self.process.stdin.write("\n")
        return int(self.process.stdout.readline())

    def finish(self):
        """Gives its failures."""
        self.process.stdin.close()
        return self.errors.read_text().splitlines() + ([f"exit {code}"] if (code := self.process.wait()) else [])


class HttpLoad:
    """Puts new keys over connections that it keeps, and never tries one again."""

    def __init__(self, test, port):
        self.stored, self.failures = {}, []
        self._numbers = itertools.count()
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._write, args=[port]) for _ in range(3)]
        test.addCleanup(self.finish)
        for thread in self._threads:
            thread.start()

    def _write(self, port):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            while not self._stop.wait(0.005):
                key = str(next(self._numbers))
                try:
                    connection.request("PUT", f"/buckets/http/keys/{key}", key, {"Content-Type": "text/plain"})
                    reply = connection.getresponse()
                    if (body := reply.read()) or reply.status != 204:
                        raise http.client.HTTPException(reply.status, body)
                    self.stored[key] = key.encode()
                except (OSError, http.client.HTTPException) as error:
                    self.failures.append(repr(error))
                    connection.close()

    def written(self):
        return len(self.stored)

    def finish(self):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        return self.failures


def readiness(node):
    return node.http("GET", "/health/ready")[::2]


class Restarts(ClusterTest):
    def restart_in_turn(self, cluster, loads, after_start=lambda node: None):
        def let_loads_run():
            for load, before in [(load, load.written()) for load in loads]:
                wait_until(lambda: load.written() >= before + 20, "the load has gone on")

        everyone = ",".join(node.http_address for node in cluster.nodes)
        for node in cluster.nodes:
            let_loads_run()
            node.stop()
            node.launch()
            kindred("status", "--wait", "--node", everyone)
            after_start(node)
        let_loads_run()
        self.assertEqual([load.finish() for load in loads], [[]] * len(loads))

    # With four members, a node is no owner of a quarter of the keys, and forwards their writes.
    def test_a_rolling_restart_behind_haproxy_fails_no_request(self):
        cluster = self.start_cluster(4, ["--drain-time", "3s"])
        balancer = self.enterContext(HAProxy(cluster))
        for node in cluster.nodes:
            readiness(node)  # With the balancer's first probe, that is enough for the node to expect more.
            balancer.wait_until_using(node)
        web = HttpLoad(self, balancer.http_port)
        library = LibraryLoad(self, "proxied", f"127.0.0.1:{balancer.pb_port}")
        self.restart_in_turn(cluster, [web, library], balancer.wait_until_using)
        self.assertEqual(differences(cluster[0], web.stored, "http"), {})

    def test_a_rolling_restart_fails_no_request_of_the_library_and_waits_for_no_balancer(self):
        cluster = self.start_cluster(3, ["--drain-time", "1h", "--shards", "2"])
        load = LibraryLoad(self, "direct", *(node.pb_address for node in cluster.nodes))
        self.restart_in_turn(cluster, [load])

    def test_a_probed_node_turns_unready_serves_on_and_finishes_what_it_has(self):
        cluster = self.start_cluster(2, ["--drain-time", "1h"])
        node, other = cluster.nodes
        self.assertEqual([readiness(node), readiness(node)], [(200, b"OK\n")] * 2)
        idle = self.enterContext(Bucket(node))
        idle.put("k", b"before")
        node.process.terminate()
        wait_until(lambda: readiness(node) == (503, b"stopping\n"), "it is unready")

        reply = node.http("GET", "/buckets/b/keys/k")
        self.assertEqual((reply.body, reply.headers["Connection"]), (b"before", "close"))
        self.assertEqual(node.http("GET", "/health/live").status, 200)
        self.assertIn(b"n1 is stopping", other.cli("status", "--wait", "--timeout", "1ms", expect=1).stderr)

        upload = self.enterContext(socket.create_connection((node.host, node.http_port), PATIENCE))
        upload.sendall(b"PUT /buckets/b/keys/late HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n"
                       b"Content-Length: 4\r\n\r\nla")
        node.process.terminate()  # A second one ends the wait for balancers.
        self.assertEqual(idle.pb.socket.recv(1), b"", "a Riak client gets no frame that it did not ask for")
        upload.sendall(b"te")
        self.assertRegex(upload.makefile("rb").readline(), b"^HTTP/1.1 204")
        node.stop()
        self.assertEqual(differences(other, {"late": b"late"}), {})

    def test_a_probed_node_that_leaves_turns_unready_while_it_still_serves(self):
        first, leaving = self.start_cluster(2, ["--drain-time", "1h"]).nodes
        self.assertEqual([readiness(leaving)[0], readiness(leaving)[0]], [200, 200])
        first.cli("cluster", "shrink", "--keep", "n1")
        wait_until(lambda: leaving.status()["move"] == "releasing", "it has handed its data over")
        self.assertEqual(readiness(leaving), (503, b"leaving its cluster\n"))
        self.assertIn(b"being moved", first.cli("status", "--wait", "--timeout", "1s", expect=1).stderr)
        store(leaving, sample(3))
        leaving.process.send_signal(signal.SIGINT)  # Ctrl-C waits for no balancer.
        self.assertEqual(leaving.process.wait(PATIENCE), 0)
        leaving.process = None

    def test_a_stop_ends_a_stream_of_changes_and_says_how_to_go_on(self):
        node = self.start_cluster(1)[0]
        with closing(http.client.HTTPConnection(node.host, node.http_port, timeout=PATIENCE)) as connection:
            connection.request("GET", "/changes?follow=true")
            stream = connection.getresponse()
            node.stop()
            self.assertIn(b"go on from the last cursor", stream.read().splitlines()[-1])
        self.assertNotIn("have not ended", node.log())

    def test_status_does_not_call_it_safe_to_stop_the_only_member(self):
        self.assertIn(b"nothing is served while it is stopped", self.start_cluster(1)[0].cli("status", "--wait").stderr)

    def test_status_waits_until_a_member_is_back_and_has_its_hints_and_shows_versions(self):
        cluster = self.start_cluster(2)
        cluster[1].stop()
        cluster.wait_until_connected()
        store(cluster[0], sample(50))
        self.assertIn(b"n2 is down", cluster[0].cli("status", "--wait", "--timeout", "1ms", expect=1).stderr)
        cluster[1].launch()
        status = cluster[0].cli_json("status", "--wait")
        version = kindred("--version").stdout.decode().split()[1]
        self.assertEqual([(node["objects"], node["version"]) for node in status["nodes"]], [(50, version)] * 2)
        self.assertRegex(cluster[0].cli("status").stdout.decode(), rf"n2 +up +{re.escape(version)} ")
