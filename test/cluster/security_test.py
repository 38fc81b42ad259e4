"""TLS, users and logins, from the operator's and the client's side."""

import json
import os
import re
import socket
import ssl
import stat
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import wire
from harness import KINDRED, ROOT, Cluster, ClusterTest, Node, kindred, wait_until
from secured import Authority, Login, secure

TEXT = {"Content-Type": "text/plain"}
KEY = "/buckets/b/keys/k"
MISSING = "/riak/b/none"


def as_source(login):
    return [re.sub("^--", "--source-", str(word)) for word in login.flags]


def give_link_key(cluster):
    path = cluster.folder / "link.key"
    kindred("key", "create", path)
    for node in cluster.nodes:
        node.flags += ["--link-key", path]
    return path


def files_in(*folders):
    return [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]


def is_private(folder):
    return all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [folder, *folder.rglob("*")])


class SecuredCluster(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(2, ["--shards", 2, "--log-level", "debug"]))
        cls.link_key = give_link_key(cls.cluster)
        cls.root = secure(cls.cluster)
        cls.cluster.found()
        cls.node, cls.other = cls.cluster.nodes
        cls.authority = cls.root.authority

    def user(self, *arguments):
        return self.root.add_user(self.node, *arguments)

    def test_large_and_pipelined_requests_pass_through_tls(self):
        value = os.urandom(3 << 20)
        self.assertEqual(self.node.http("PUT", "/buckets/b/keys/large", value, TEXT).status, 204)
        with closing(self.root.pb(self.other)) as connection:
            connection.socket.sendall(wire.request_frame("ping") * 5000)
            connection.socket.sendall(wire.request_frame("get", bucket="b", key="large"))
            for _ in range(5000):
                connection.receive("ping")
            self.assertEqual(connection.receive("get")["content"][0]["value"], value)
        self.assertEqual(self.node.cli("get", "b", "large").stdout, value)

    def test_what_is_taken_away_is_gone_from_open_connections_on_every_member(self):
        user = self.user("leaver", "read")
        pb, https = self.enterContext(closing(user.pb(self.other))), self.enterContext(closing(user.https(self.other)))
        self.assertEqual(pb.call("get", bucket="b", key="none"), {})
        self.assertEqual(user.ask(https, "GET", MISSING).status, 404)
        self.node.cli("user", "revoke", "leaver", "read")
        self.assertRaisesRegex(wire.ServerError, "Permission denied", pb.call, "get", bucket="b", key="none")
        self.assertEqual(user.ask(https, "GET", KEY).status, 403)

        self.node.cli("user", "grant", "leaver", "read")
        renewed = Login(self.authority, "leaver")
        self.node.cli("user", "password", "leaver", stdin=renewed.password.encode())
        self.assertRaisesRegex(wire.ServerError, "authenticate first", pb.call, "get", bucket="b", key="none")
        self.assertEqual([login.ask(https, "GET", MISSING).status for login in (user, renewed)], [401, 404])

        self.node.cli("user", "remove", "leaver")
        self.assertEqual(renewed.ask(https, "GET", KEY).status, 401)
        self.assertEqual(self.user("leaver").ask(https, "GET", KEY).status, 403)

    def test_a_login_does_not_outlast_its_request_on_a_shared_connection(self):
        with closing(self.root.https(self.node)) as connection:
            self.assertEqual(self.root.ask(connection, "GET", "/admin/users").status, 200)
            refused = Login(self.authority).ask(connection, "GET", "/admin/users")
            self.assertEqual((refused.status, refused.headers["WWW-Authenticate"][:5]), (401, "Basic"))

    def test_guessing_is_limited_and_holds_up_nobody_else(self):
        def status_for(login):
            return login.http(self.node, "GET", MISSING).status

        victim, bystander = self.user("victim", "read"), self.user("bystander", "read")
        with closing(victim.pb(self.node)) as connected, ThreadPoolExecutor(40) as pool:
            guessers = [Login(self.authority, "victim") for _ in range(60)]
            statuses = list(pool.map(status_for, guessers))
            self.assertEqual(set(statuses), {401, 429})
            self.assertLess(statuses.count(401), 30)
            connected.call("get", bucket="b", key="none")
            self.assertEqual(victim.http(self.node, "GET", MISSING, source="127.0.0.2").status, 404)
            self.assertEqual(set(pool.map(status_for, [bystander] * 40)), {404})
        self.assertIn('a login from 127.0.0.1 as "victim" failed', self.node.log())

    def test_bytes_sent_behind_starttls_and_strangers_bodies_are_not_taken(self):
        with closing(wire.Pb(self.node.pb_port)) as connection:
            connection.socket.sendall(wire.request_frame("start_tls") + wire.request_frame("ping"))
            self.assertRaisesRegex(wire.ServerError, "STARTTLS first", connection.receive, "start_tls")
        with closing(Login(self.authority).pb(self.node)) as connection:
            connection.socket.sendall(wire.frame(11, bytes(1 << 20))[:100])
            self.assertRaisesRegex(wire.ServerError, "authenticate first", connection.receive, "put")
        unsent = Login(self.authority).http(self.node, "PUT", KEY, None, {"Content-Length": "9999999"})
        self.assertEqual(unsent.status, 401)

    def test_a_new_certificate_is_served_without_a_restart_and_a_bad_one_is_not(self):
        def served():
            plain = wire.connect(self.node.http_port)
            with self.authority.context.wrap_socket(plain, server_hostname="localhost") as tls:
                return tls.getpeercert()["subject"][0][0][1]

        certificate, key = self.authority.issue("renewed")
        with closing(self.root.pb(self.node)) as connected:
            certificate.replace(self.cluster.folder / "node.pem")
            wait_until(lambda: "keeping the present TLS certificate" in self.node.log(), "the mismatch is noticed")
            self.assertEqual(served(), "node")
            key.replace(self.cluster.folder / "node.key")
            wait_until(lambda: served() == "renewed", "the new certificate is served")
            connected.call("ping")

    def test_commands_log_in_and_say_what_is_wrong_when_they_cannot(self):
        user = self.user("chat", "read,write", "--bucket", "rosters")
        user.cli(self.node, "roster", "invite", "sum1", "sum2@pvp.net", "--bucket", "rosters")
        user.password_file.write_bytes(b"\xef\xbb\xbf" + user.password.encode() + b" \t\r\n")
        self.assertIn(b"sum2", user.cli(self.node, "roster", "show", "sum1", "--bucket", "rosters").stdout)
        environment = {**os.environ, "KINDRED_USER": "chat", "KINDRED_PASSWORD": user.password,
                       "KINDRED_TLS_CA": str(self.authority.certificate)}
        self.assertIn(b"rosters", kindred("user", "whoami", "--node", self.node.http_address, env=environment).stdout)
        for mode in ("fill", "update"):
            self.node.cli("bench", "--mode", mode, "--keys", 50, "--value-size", "40KiB", "--connections", 2,
                          "--duration", "100ms")

        wrong = Login(self.authority, "chat")
        for flags, status, words in [([], 1, "--user"), (user.flags, 1, "does not have"),
                                     (wrong.flags, 1, "Authentication failed"), (user.flags[2:], 1, "not trusted"),
                                     (user.flags[:4], 2, "needs a password"),
                                     (["--tls-ca", "/none"], 1, "No such file"),
                                     (["--user", "chat", "--password", "x"], 2, "--password")]:
            with self.subTest(words):
                refused = kindred("status", "--node", self.node.http_address, *flags, expect=status)
                self.assertIn(words, refused.stderr.decode())
        refused = kindred("bench", "--pb", self.node.pb_address, *wrong.flags, expect=1)
        self.assertIn(b"Authentication failed", refused.stderr)

    def test_a_mistaken_change_of_users_is_refused(self):
        self.user("careful", "read", "--bucket", "b")
        for arguments, words in [(["add", "careful"], "exists already"), (["add", "root"], "--root-password-file"),
                                 (["add", "a:b"], "not a user's name"), (["grant", "ghost", "read"], "no user"),
                                 (["grant", "careful", "reed"], "no permission"),
                                 (["revoke", "careful", "read"], "no grant"),
                                 (["grant", "careful", "write", "--bucket", ""], "zero-length")]:
            with self.subTest(words):
                self.assertIn(words, self.node.cli("user", *arguments, stdin=b"secret", expect=1).stderr.decode())
        misspelt = json.dumps({"grants": [{"permission": "write", "buckets": "b"}]})
        self.assertEqual(self.node.http("POST", "/admin/users/careful/grant", misspelt).status, 400)
        self.assertEqual(self.other.cli_json("user", "show", "careful")["grants"],
                         [{"permission": "read", "type": "default", "bucket": "b"}])

    def test_backups_and_imports_log_in_and_carry_no_secret(self):
        saver = self.user("saver", "read,list")
        self.node.http("PUT", "/buckets/kept/keys/k", "v", TEXT)
        backup = self.enterContext(Cluster(1, ["--cluster", "backup"]))
        their_root = secure(backup)
        their_key = give_link_key(backup)
        for path, cluster, other, role in [(self.link_key, "backup", their_key, "destination"),
                                           (their_key, self.node.status()["cluster"], self.link_key, "source")]:
            kindred("key", "trust", path, cluster, json.loads(other.read_text())["own"][0]["public"], "--as", role)
        wait_until(lambda: all("has changed" in node.log() for node in self.cluster.nodes), "the keys have been read")
        backup.found()
        key = self.cluster.folder / "push.key"
        key.write_text("hidden-key")
        self.node.cli("delivery", "add", "push", f"https://{backup[0].http_address}/hidden-path?hidden-query",
                      "--secret-file", key, "--header", "Authorization: hidden-token")
        self.addCleanup(self.node.cli, "delivery", "remove", "push", "--force")
        self.node.cli("delivery", "pause", "push")
        self.assertEqual(self.node.http("POST", "/deliveries/push?source=s", "hidden-payload", TEXT).status, 202)
        copy = backup[0].cli_json("import", f"riak://{self.node.pb_address}", "--bucket", "kept",
                                  "--state-dir", backup.folder, *as_source(saver))
        self.assertEqual(copy["copied"], 1)

        def script(name, *arguments):
            done = subprocess.run([ROOT / "scripts" / name, *map(str, arguments)], capture_output=True,
                                  stdin=subprocess.DEVNULL, env={**os.environ, "KINDRED": KINDRED})
            self.assertEqual(done.returncode, 0, done.stderr)

        shelf = backup.folder / "snapshots"
        script("backup.sh", shelf, "--node", self.node.http_address, *saver.flags)
        script("restore.sh", shelf, "--node", backup[0].http_address, *their_root.flags, "--bucket", "kept")
        self.node.cli("replication", "add", "backup", backup[0].peer_address)
        self.addCleanup(self.node.cli, "replication", "remove", "backup")
        script("backup.sh", shelf, "--node", backup[0].http_address, *their_root.flags,
               "--source", self.node.http_address, *as_source(self.root))

        self.assertEqual(backup[0].cli_json("user", "list"), {"users": []})
        reports = ("/admin/status", "/admin/activity", "/admin/users", "/admin/deliveries", "/admin/deliveries/push",
                   "/admin/replication", "/stats", "/metrics")
        shown = [self.node.log().encode(), self.other.log().encode(), saver.cli(self.node, "export").stdout,
                 *(self.node.http("GET", path).body for path in reports),
                 *files_in(shelf, backup[0].data_dir)]
        for secret in ("$argon2", "hidden-", saver.password, self.root.password, saver.headers["Authorization"][6:]):
            self.assertFalse(any(secret.encode() in text for text in shown), secret)
        kept = b"".join(files_in(*self.node.data_dir.glob("node*")))
        self.assertEqual((b"$argon2id$" in kept, saver.password.encode() in kept), (True, False))
        self.assertTrue(is_private(shelf) and is_private(self.node.data_dir))


class LockingDown(ClusterTest):
    def test_users_made_beforehand_count_once_a_node_has_a_certificate(self):
        cluster = self.make_cluster(1)
        node = cluster[0]
        node.data_dir.mkdir(0o755)
        cluster.found()
        self.assertTrue(is_private(node.data_dir))
        added = node.cli("user", "add", "ann", "--grant", "administer", stdin=b"her secret\n")
        self.assertIn(b"--tls-cert", added.stderr)
        node.stop()

        authority = Authority(cluster.folder)
        certificate, key = authority.issue("node", "IP:127.0.0.1", rsa=True)
        node.flags += ["--tls-cert", certificate, "--tls-key", key]
        node.login = Login(authority, "ann", "her secret")
        node.start()
        self.assertEqual(Login(authority, "root").http(node, "GET", KEY).status, 401)
        by_name = kindred("status", "--node", f"localhost:{node.http_port}", *node.login.flags, expect=1)
        self.assertIn(b"hostname mismatch", by_name.stderr)
        stranger = Authority(cluster.folder, "stranger")
        distrusted = kindred("status", "--node", node.http_address, "--tls-ca", stranger.certificate, expect=1)
        self.assertIn(b"not trusted", distrusted.stderr)
        wait_until(lambda: "TLS handshake from 127.0.0.1 failed" in node.log(), "the handshake is logged")

        authority.context.maximum_version = ssl.TLSVersion.TLSv1_2
        node.login.pb(node).close()
        authority.context.set_ciphers("AES128-GCM-SHA256")  # With no forward secrecy.
        self.assertRaises(ssl.SSLError, node.login.pb, node)
        with self.subTest("the cipher that Riak's Node.js client asks for with TLS 1.2"):
            try:
                authority.context.set_ciphers("DHE-RSA-AES128-SHA256")
            except ssl.SSLError:
                self.skipTest("this system's OpenSSL has no DHE ciphers")
            node.login.pb(node).close()

    def test_a_node_does_not_start_open_to_the_network_or_half_secured(self):
        folder = self.temporary_folder()
        node = Node("n1", folder)
        node.data_dir.write_text("")  # So that a node which passes the check goes no further, and listens nowhere.
        authority = Authority(folder)
        certificate, key = authority.issue("node")
        tls = ["--tls-cert", certificate, "--tls-key", key]
        wide = {flag: [flag, f"0.0.0.0:{node.pb_port}", "--advertise", "127.0.0.1"]
                for flag in ("--pb", "--http", "--peer")}
        for value in ("true", "false"):
            (folder / value).write_text(f"insecure = {value}")
        passed = "cannot use data folder"
        for flags, words in [*((flags, "--insecure") for flags in wide.values()), (wide["--peer"] + tls, "--link-key"),
                             (wide["--pb"] + ["--config", folder / "false"], "--insecure"),
                             (wide["--pb"] + ["--config", folder / "true"], passed), (wide["--http"] + tls, passed),
                             (wide["--peer"] + ["--insecure"], passed), (["--pb", f"localhost:{node.pb_port}"], passed),
                             (tls[:2], "go together"), (["--tls-cert", "", "--tls-key", ""], "is empty"),
                             (["--root-password-file", key], "needs --tls-cert")]:
            with self.subTest(flags):
                self.assertIn(words, kindred(*node.serve_arguments(), *flags, expect=None).stderr.decode())
        node.data_dir.unlink()
        mismatched = kindred(*node.serve_arguments(), *tls[:3], authority.issue("other")[1], expect=1)
        self.assertIn(b"other.key as the TLS key", mismatched.stderr)


class Browsers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cluster = cls.enterClassContext(Cluster(1, ["--http-names", "riak.example"]))
        cluster.found()
        cls.node = cluster[0]

    def test_a_stored_page_is_confined_and_its_metadata_adds_no_header(self):
        attack = "x\r\nContent-Security-Policy: script-src *\r\nSet-Cookie: a=b"
        with closing(wire.Pb(self.node.pb_port)) as connection:
            connection.call("put", bucket="b", key="page", content={
                "value": "<script>alert(1)</script>", "content_type": "text/html;" + attack, "charset": attack,
                "content_encoding": attack, "usermeta": [{"key": attack, "value": attack}],
                "indexes": [{"key": "i_bin", "value": attack}],
                "links": [{"bucket": attack, "key": attack, "tag": attack}]})
        headers = self.node.http("GET", "/buckets/b/keys/page").headers
        self.assertEqual([policy.split(";")[0] for policy in headers.get_all("Content-Security-Policy")], ["sandbox"])
        self.assertEqual((headers["X-Content-Type-Options"], headers["Set-Cookie"]), ("nosniff", None))

    def test_only_the_nodes_own_pages_and_plain_clients_are_served(self):
        own, port = f"http://{self.node.http_address}", self.node.http_port
        rebound = f"evil.example:{port}"
        for expected, headers in [
                (204, {}), (204, {"Origin": own}), (204, {"Origin": own, "Sec-Fetch-Site": "same-origin"}),
                (204, {"Sec-Fetch-Site": "none"}), (204, {"Host": f"localhost:{port}"}),
                (204, {"Host": f"[::1]:{port}"}),
                (204, {"Host": "RIAK.example"}), (403, {"Origin": "https://evil.example"}), (403, {"Origin": "null"}),
                (403, {"Origin": "http://127.0.0.1:1"}), (403, {"Sec-Fetch-Site": "cross-site"}),
                (403, {"Sec-Fetch-Site": "same-site"}), (403, {"Host": rebound}),
                (403, {"Host": "127.0.0.1.evil.example"}),
                (403, {"Host": rebound, "Origin": f"http://{rebound}", "Sec-Fetch-Site": "same-origin"})]:
            with self.subTest(headers):
                self.assertEqual(self.node.http("POST", KEY, "v", {**TEXT, **headers}).status, expected)
                self.assertEqual(self.node.http("GET", KEY, None, headers).status, 200 if expected == 204 else 403)
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        self.assertEqual([self.node.http("GET", path, None, link).status for path in ("/", KEY)], [200, 403])

    def test_a_target_may_be_a_whole_url(self):
        with socket.create_connection((self.node.host, self.node.http_port)) as connection:
            connection.sendall(wire.request_head("GET", f"http://{self.node.http_address}/ping", []))
            self.assertEqual(wire.read_response(connection).body, b"OK")
