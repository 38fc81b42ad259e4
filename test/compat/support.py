"""For tests of the client APIs that share one cluster."""

import json
import unittest
import uuid

from checks.harness import Server
from harness import Cluster
from wire import ServerError


class ApiTest(unittest.TestCase):
    """self.s is a connection to the first node, with a bucket of its own."""

    size = 1
    flags = ()
    types = {}

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(cls.size, cls.flags))
        cls.cluster.found()
        for name, props in cls.types.items():
            cls.cluster[0].cli("type", "create", name, json.dumps({"props": props}))

    def setUp(self):
        self.s = self.connect(self.cluster[0], "test-" + uuid.uuid4().hex[:16])

    def connect(self, node, bucket=None):
        server = Server(node.pb_port, node.http_port)
        server.bucket = bucket or self.s.bucket
        self.addCleanup(server.close)
        return server

    def refused(self, text):
        return self.assertRaisesRegex(ServerError, text)

    def assert_reply(self, reply, status, text=""):
        self.assertEqual(reply.status, status, reply.body[:300])
        self.assertRegex(reply.body.decode(errors="replace"), text or "^")
