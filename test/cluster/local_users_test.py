"""Ports that ask for no login or key serve only root, the node's own user and its group. These tests need root."""

import os
import pwd
import socket
import struct
import subprocess
import unittest
from contextlib import closing, contextmanager

import wire
from harness import KINDRED, PATIENCE, ClusterTest, wait_until
from kv import Bucket
from links import link, wait_until_sent
from secured import secure

NOBODY = pwd.getpwnam("nobody").pw_uid
TEXT = {"Content-Type": "text/plain"}
KEY = "/buckets/b/keys/k"
OVERWRITE = wire.request_frame("put", bucket="b", key="k", content={"value": "overwritten"})

# Accounts that exist only for the processes that run_as() starts.
IDS = {"keeper": 61001, "primary": 61002, "supplementary": 61003, "outsider": 61004}
PASSWD = """root:x:0:0::/:/bin/false
keeper:x:61001:61001::/:/bin/false
primary:x:61002:61001::/:/bin/false
supplementary:x:61003:61003::/:/bin/false
outsider:x:61004:61004::/:/bin/false
"""
GROUP = "root:x:0:\nkeepers:x:61001:supplementary\n"

ZMTP_GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0")
ZMTP_READY = b"\x04\x1c\x05READY\x0bSocket-Type\0\0\0\x06ROUTER"


@contextmanager
def acting_as(uid):
    """The sockets that are made meanwhile belong to that user."""
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


def as_user(uid):
    """What runs under this command can still reach the program and the test's files."""
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", "--inh-caps=+dac_override",
            "--ambient-caps=+dac_override"]


def run_as(node, uid):
    """It sees the accounts above in place of the machine's."""
    folder = node.data_dir.parent
    (folder / "passwd").write_text(PASSWD)
    (folder / "group").write_text(GROUP)
    node.launcher = ["unshare", "--mount", "sh", "-ec",
                     'mount --bind "$0/passwd" /etc/passwd; mount --bind "$0/group" /etc/group; exec "$@"', folder,
                     *as_user(uid)]


def wait_for_line(node, text):
    wait_until(lambda: text in node.log(), f"{node.name} has logged {text!r}")


@unittest.skipUnless(os.geteuid() == 0, "acting as other users needs root")
class LocalUsersTest(ClusterTest):
    def start_with_secret(self, flags=(), uid=None, prepare=lambda cluster: None):
        cluster = self.make_cluster(1, ["--shards", 1, *flags])
        if uid:
            run_as(cluster[0], uid)
        prepare(cluster)
        cluster.found()
        self.assertEqual(cluster[0].http("PUT", KEY, "secret", TEXT).status, 204)
        return cluster

    def assert_unchanged(self, node):
        self.assertEqual(node.http("GET", KEY).body, b"secret")


class Clients(LocalUsersTest):
    def assert_refused(self, node, uid, words):
        with acting_as(uid):
            replies = [node.http("GET", KEY), node.http("PUT", KEY, "overwritten", TEXT), node.http("DELETE", KEY),
                       node.http("GET", "/metrics")]
            bucket = Bucket(node)
        for reply in replies:
            self.assertEqual(reply.status, 403)
            self.assertIn(words, reply.body.decode())
        with bucket, self.assertRaisesRegex(wire.ServerError, words):
            bucket.put("k", "overwritten")
        self.assert_unchanged(node)

    def assert_served(self, node, uid):
        with acting_as(uid), Bucket(node) as bucket:
            self.assertEqual((node.http("GET", KEY).body, bucket.values("k")), (b"secret", [b"secret"]))

    def test_another_user_is_told_how_to_get_in_and_may_only_probe(self):
        node = self.start_with_secret()[0]
        self.assert_refused(node, NOBODY, "usermod -aG root nobody")
        with acting_as(NOBODY):
            probes = [node.http("GET", path).status for path in ("/ping", "/health/live", "/health/ready")]
        self.assertEqual(probes, [200] * 3)
        self.assertIn("refused a client", node.log())

    def test_another_user_exports_nothing(self):
        node = self.start_with_secret()[0]
        done = subprocess.run([*as_user(NOBODY), KINDRED, "export", "--node", node.http_address], capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"usermod -aG root nobody", done.stderr)

    def test_the_nodes_user_and_group_are_served_and_changes_count_at_once(self):
        cluster = self.start_with_secret(uid=IDS["keeper"])
        node = cluster[0]
        for uid in 0, IDS["keeper"], IDS["primary"], IDS["supplementary"]:
            with self.subTest(uid):
                self.assert_served(node, uid)
        self.assert_refused(node, 61999, "useradd --uid 61999 -G keepers")
        self.assert_refused(node, IDS["outsider"], "usermod -aG keepers outsider")
        (cluster.folder / "group").write_text(GROUP.replace("supplementary", "outsider"))
        self.assert_served(node, IDS["outsider"])
        self.assert_refused(node, IDS["supplementary"], "usermod -aG keepers supplementary")

    def test_ipv6_is_held_to_the_same(self):
        node = self.make_cluster(1)[0]
        node.host = "[::1]"
        node.launch()
        node.host = "::1"
        wait_until(lambda: node.status()["ready"], "it has started")
        node.http("PUT", KEY, "secret", TEXT)
        self.assert_served(node, 0)
        self.assert_refused(node, NOBODY, "user nobody")

    def test_an_ipv6_socket_may_reach_an_ipv4_port_as_javas_do(self):
        node = self.start_with_secret()[0]
        with closing(wire.Pb(node.pb_port, "::ffff:127.0.0.1")) as own:
            self.assertEqual(own.call("get", bucket="b", key="k")["content"][0]["value"], b"secret")
        with acting_as(NOBODY), closing(wire.Pb(node.pb_port, "::ffff:127.0.0.1")) as other:
            self.assertRaisesRegex(wire.ServerError, "user nobody", other.call, "get", bucket="b", key="k")

    def test_a_client_that_has_left_before_the_node_looks_is_not_taken_for_root(self):
        node = self.start_with_secret()[0]
        by_http = wire.request_head("DELETE", KEY, [])
        node.freeze()
        for port, request in (node.pb_port, OVERWRITE), (node.http_port, by_http):
            for resets in False, True:
                with acting_as(NOBODY), wire.connect(port) as sock:
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
                    sock.sendall(request)
        node.thaw()
        wait_for_line(node, "the other end of the connection is closed")
        self.assert_unchanged(node)

    def test_a_client_that_has_only_stopped_sending_is_served(self):
        node = self.start_with_secret()[0]
        node.freeze()
        with wire.connect(node.http_port) as sock:
            sock.sendall(wire.request_head("GET", KEY, []))
            sock.shutdown(socket.SHUT_WR)
            node.thaw()
            self.assertEqual(wire.read_response(sock).body, b"secret")

    def test_insecure_or_a_login_lets_any_user_in(self):
        self.assert_served(self.start_with_secret(["--insecure"])[0], NOBODY)
        node = self.start_with_secret(prepare=secure)[0]
        with acting_as(NOBODY):
            self.assert_unchanged(node)


class Peers(LocalUsersTest):
    def start_source(self, uid):
        """Its copy of the key is newer than any other. With --insecure, it would talk to anybody."""
        source = self.make_cluster(1, ["--cluster", "source", "--shards", 1, "--insecure"])
        run_as(source[0], uid)
        source.found()
        source[0].http("PUT", KEY, "overwritten", TEXT)
        return source

    def test_another_users_cluster_cannot_link_or_join(self):
        node = self.start_with_secret()[0]
        source = self.start_source(NOBODY)
        source[0].cli("replication", "add", "victim", node.peer_address, expect=1)
        newcomer = self.make_cluster(1, ["--join", node.peer_address, "--insecure"])[0]
        newcomer.name = "n2"
        run_as(newcomer, IDS["outsider"])
        newcomer.start(ready=False)
        wait_for_line(node, "refused a peer, since this node has no --link-key and user nobody")
        wait_for_line(node, f"refused a peer, since this node has no --link-key and user {IDS['outsider']}")
        self.assertEqual(node.cli_json("cluster", "plan")["changes"], [])
        self.assert_unchanged(node)

    def test_a_member_of_the_group_may_link_to_a_node_without_logins(self):
        backup = self.start_with_secret(["--cluster", "backup"], IDS["keeper"])
        source = self.start_source(IDS["supplementary"])
        link(source, backup)
        wait_until_sent(source)
        wait_until(lambda: backup[0].http("GET", KEY).body == b"overwritten", "the key has arrived")

    def test_a_node_with_logins_takes_no_writes_from_a_cluster_without_a_key(self):
        node = self.start_with_secret(["--cluster", "backup"], IDS["keeper"], secure)[0]
        sources = [self.start_source(IDS[name]) for name in ("supplementary", "keeper")]
        for source, words in zip(sources, (b"", b"kindred key trust")):
            self.assertIn(words, source[0].cli("replication", "add", "backup", node.peer_address, expect=1).stderr)
        wait_for_line(node, "user supplementary is neither root nor")
        self.assert_unchanged(node)

    def test_nothing_is_sent_to_another_user_at_a_stopped_members_address(self):
        cluster = self.start_cluster(2, ["--shards", 1])
        cluster[1].stop()
        with acting_as(NOBODY), socket.create_server((cluster[1].host, cluster[1].peer_port)) as listener:
            listener.settimeout(PATIENCE)
            for _ in range(3):
                with listener.accept()[0] as sock, sock.makefile("rb") as stream:
                    sock.settimeout(PATIENCE)
                    sock.sendall(ZMTP_GREETING + ZMTP_READY)
                    stream.read(len(ZMTP_GREETING))
                    self.assertIn(b"READY", stream.read(stream.read(2)[1]))
                    self.assertEqual(stream.read(1), b"")
        wait_for_line(cluster[0], "does not trust whoever listens there: user nobody")
        cluster.start()
