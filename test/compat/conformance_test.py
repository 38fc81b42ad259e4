"""Every check of conformance.py as a test, on a lone node and on three."""

import json
import unittest

from checks import index, kv_basics, kv_buckets, kv_versions, mapreduce
from checks.harness import BUCKET_TYPES, Server
from harness import Cluster

MODULES = (kv_basics, kv_versions, kv_buckets, index, mapreduce)


class Checks:
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(cls.size, cls.flags))
        cls.cluster.found()
        for name, props in BUCKET_TYPES.items():
            cls.cluster[0].cli("type", "create", name, json.dumps({"props": props}))


def as_test(check, turn):
    def test(self):
        node = self.cluster[turn % self.size]
        server = Server(node.pb_port, node.http_port)
        self.addCleanup(server.close)
        check.function(server)

    return test


for module in MODULES:
    for turn, check in enumerate(module.check.checks):
        setattr(Checks, f"test_{module.check.name}_{check.function.__name__}", as_test(check, turn))


class OneNode(Checks, unittest.TestCase):
    size, flags = 1, []


class ThreeNodes(Checks, unittest.TestCase):
    size, flags = 3, ["--shards", 2]
