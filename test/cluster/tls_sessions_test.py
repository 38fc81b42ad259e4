"""What a new TLS connection costs its client."""

import socket
import ssl

import wire
from harness import PATIENCE, ClusterTest
from secured import secure

VERSIONS = (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3)


class TlsSessions(ClusterTest):
    def setUp(self):
        cluster = self.make_cluster(1)
        self.root = secure(cluster)
        cluster.found()
        self.node = cluster[0]

    def context(self, version):
        context = ssl.create_default_context(cafile=self.root.authority.certificate)
        context.minimum_version = context.maximum_version = version
        return context

    def connect(self, context, session=None):
        """Without TCP_NODELAY."""
        plain = socket.create_connection((self.node.host, self.node.http_port), PATIENCE)
        return context.wrap_socket(plain, server_hostname=self.node.host, session=session)

    @staticmethod
    def status(connection, headers):
        connection.sendall(wire.request_head("GET", "/buckets/b/keys/k", headers.items()))
        return wire.read_response(connection).status

    def test_a_session_is_resumed_and_its_login_is_not(self):
        for version in VERSIONS:
            with self.subTest(version):
                context = self.context(version)
                with self.connect(context) as first:
                    self.assertEqual(self.status(first, self.root.headers), 404)
                    session = first.session
                for _ in range(3):
                    with self.connect(context, session) as later:
                        self.assertTrue(later.session_reused)
                        self.assertEqual(self.status(later, {}), 401)
                        session = later.session
