"""The example chat back end and its checker, while nodes fail and join."""

import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import network
from harness import KINDRED, PATIENCE, ClusterTest, wait_until
from receiver import Receiver, figures

HISTORY = '{"props":{"placement_prefix":4,"document_kind":"message"}}'


class Backend:
    def __init__(self, test, cluster, push_host="127.0.0.1"):
        cluster[0].cli("type", "create", "history", HISTORY)
        self.pushes = test.enterContext(Receiver(host=push_host))
        cluster[0].cli("delivery", "add", "example_push", self.pushes.url)
        self.test = test
        self.cluster = cluster
        # It is told of one node only, and must learn the others before that one is killed.
        self.process = test.enterContext(subprocess.Popen(
            [Path(KINDRED).with_name("example_chat_backend"), cluster[0].pb_address],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1))
        test.addCleanup(self.process.kill)

    def counts(self, command=""):
        print(command, file=self.process.stdin)
        _, done, _, failed = self.process.stdout.readline().split()
        return int(done), int(failed)

    def work(self, actions=150):
        goal = self.counts()[0] + actions
        wait_until(lambda: self.counts()[0] >= goal, f"{actions} more actions have succeeded")

    def check(self):
        """Gives how many actions failed."""
        _, failed = self.counts("stop")
        self.cluster.wait_until_settled()
        report = self.process.communicate(timeout=PATIENCE)[0]
        self.test.assertRegex(report, r"^messages [1-9]\d*\nfound [1-9]\d+ violations 0\n$")
        self.check_pushes(int(re.match(r"messages (\d+)", report)[1]), failed)
        return failed

    def check_pushes(self, messages, failed):
        """Each message has one notification under one id. A call that failed may have made one as well."""
        wait_until(lambda: len(self.pushes.delivered()) >= messages
                   and figures(self.cluster[0], "example_push").get("backlog") == 0, "every message has been pushed")
        pushed = {json.loads(arrival.body)["message"] for arrival in self.pushes.successes}
        self.test.assertEqual(len(pushed), len(self.pushes.delivered()))
        self.test.assertLessEqual(len(pushed), messages + failed)


class Faults(ClusterTest):
    def test_no_call_fails_while_one_node_is_killed_frozen_or_added(self):
        cluster = self.start_cluster(4)
        backend = Backend(self, cluster)
        backend.work()
        for node in cluster[:2]:
            node.kill()
            backend.work()
            node.start()
            cluster.wait_until_connected()
        cluster[2].freeze()
        backend.work()
        cluster[2].thaw()
        cluster.wait_until_connected()
        cluster.add()
        cluster[0].cli("cluster", "commit", "--wait")
        backend.work()
        self.assertEqual(backend.check(), 0)

    def test_a_partition_loses_and_revives_nothing(self):
        if network.ISOLATED not in os.environ:
            if subprocess.run(["unshare", "--net", "nft", "list", "ruleset"], capture_output=True).returncode != 0:
                self.skipTest("it needs network namespaces and nftables, and so root")
            done = subprocess.run([sys.executable, __file__, f"Faults.{self._testMethodName}"])
            return self.assertEqual(done.returncode, 0)
        cluster = self.make_cluster(5)
        links = network.Network(cluster.nodes)
        self.addCleanup(links.close)
        cluster.found()
        backend = Backend(self, cluster, network.HUB)
        backend.work()
        for split in (2, 1):
            links.cut(cluster[:split], cluster[split:])
            links.cut(cluster[split:], cluster[:split])
            backend.work(300)
            links.heal()
            cluster.wait_until_connected()
            backend.work()
        backend.check()


if __name__ == "__main__":
    network.isolate_this_process()
    unittest.main()
