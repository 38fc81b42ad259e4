"""What the courier and the command line put on the wire, and how they find their way: names and proxies."""

import socket
import socketserver
import subprocess
import threading
from urllib.parse import urlsplit

from harness import ClusterTest, kindred
from receiver import Receiver, figures, job_in_state, submit
from secured import Authority

QUICK = ("--first-retry", "20ms", "--longest-retry", "50ms")
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        first = self.request.recv(65536)
        method, target, _ = first.split(b"\r\n")[0].decode().split()
        url = urlsplit("//" + target if method == "CONNECT" else target)
        self.server.asked.append((method, url.hostname))
        with socket.create_connection(("127.0.0.1", url.port)) as server:
            if method == "CONNECT":
                self.request.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                server.sendall(first.replace(f"http://{url.netloc}".encode(), b"", 1))
            threading.Thread(target=self.copy, args=(server, self.request), daemon=True).start()
            self.copy(self.request, server)

    @staticmethod
    def copy(source, sink):
        try:
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            pass  # Either side may hang up.


class Proxy(socketserver.ThreadingTCPServer):
    """Notes each connection's first request, and takes every host to be 127.0.0.1."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.asked = []
        url = f"http://127.0.0.1:{self.server_address[1]}"
        self.variables = {"http_proxy": url, "https_proxy": url, "no_proxy": "direct.test"}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class OutgoingTest(ClusterTest):
    def start_node(self, launcher=()):
        cluster = self.make_cluster(1, ["--shards", 1, "--http-names", "node.test"])
        cluster[0].launcher = list(launcher)
        cluster.found()
        return cluster[0]

    def start_node_with_hosts(self, hosts, **variables):
        """The node looks names up in this text alone. With None, each lookup hangs on a pipe that nobody writes."""
        if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode != 0:
            self.skipTest("mount namespaces are not allowed here")
        folder = self.temporary_folder()
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        if hosts is None:
            subprocess.run(["mkfifo", folder / "hosts"], check=True)
        else:
            (folder / "hosts").write_text(hosts)
        script = 'for name in hosts nsswitch.conf; do mount --bind "$0/$name" "/etc/$name" || exit; done; exec "$@"'
        return self.start_node([*OWN_MOUNTS, "sh", "-c", script, str(folder), "env", "-i",
                                *(f"{name}={value}" for name, value in variables.items())])


class Wire(OutgoingTest):
    def test_a_status_line_that_ends_with_its_number_is_an_answer(self):
        node = self.start_node()
        receiver = self.enterContext(Receiver(lambda _: b"HTTP/1.1 200\r\nContent-Length: 0\r\n\r\n"))
        node.cli("delivery", "add", "d", receiver.url, *QUICK)
        job_in_state(node, "d", submit(node, "d"), "succeeded")
        self.assertEqual(len(receiver.arrivals), 1)

    def test_a_request_that_a_reused_connection_leaves_unanswered_is_not_repeated_in_secret(self):
        node = self.start_node()
        receiver = self.enterContext(Receiver(lambda arrival: b"" if arrival.body == b"hang up" else 200))
        node.cli("delivery", "add", "d", receiver.url, "--first-retry", "1h")
        job_in_state(node, "d", submit(node, "d"), "succeeded")
        history = job_in_state(node, "d", submit(node, "d", b"hang up"), "awaiting_retry")
        first, second = receiver.arrivals
        self.assertEqual(first.port, second.port)
        self.assertEqual(history[-1]["problem"], "the connection was closed with no answer")
        self.assertEqual(figures(node, "d")["possible_duplicates"], 1)

    def test_only_the_documented_headers_are_sent_and_the_path_is_not_tidied(self):
        node = self.start_node()
        receiver = self.enterContext(Receiver())
        node.cli("delivery", "add", "d", receiver.url + "/a/../b", "--header", "X-Empty:")
        receiver.wait_for([submit(node, "d", b"x" * 2 ** 20)])
        [arrival] = receiver.arrivals
        self.assertEqual((arrival.path, arrival.headers["X-Empty"]), ("/a/../b", ""))
        self.assertCountEqual(arrival.headers.keys(), [
            "Host", "User-Agent", "X-Empty", "Content-Type", "Content-Length", "Idempotency-Key", "Webhook-Id",
            "Webhook-Timestamp", "Kindred-Source", "Kindred-Attempt"])


class Names(OutgoingTest):
    def test_a_name_whose_first_address_is_silent_is_reached(self):
        receiver = self.enterContext(Receiver(host="127.0.0.3"))
        silent = ("127.0.0.1", receiver.server.server_port)
        # Once its queue is full, a listener that accepts nothing leaves further connections unanswered.
        self.enterContext(socket.create_server(silent, backlog=0))
        self.enterContext(socket.create_connection(silent))
        hosts = "127.0.0.1 many.test\n127.0.0.2 many.test\n127.0.0.3 many.test\n"  # The second address refuses.
        node = self.start_node_with_hosts(hosts, RESOLV_MULTI="on")
        node.cli("delivery", "add", "d", f"http://many.test:{silent[1]}", "--timeout", "3s", "--first-retry", "1h")
        job_in_state(node, "d", submit(node, "d"), "succeeded")

    def test_a_lookup_that_hangs_times_out_and_holds_up_nothing(self):
        node = self.start_node_with_hosts(None)
        receiver = self.enterContext(Receiver())
        node.cli("delivery", "add", "stuck", "http://stuck.test", "--timeout", "100ms", "--first-retry", "1h")
        history = job_in_state(node, "stuck", submit(node, "stuck"), "awaiting_retry")
        self.assertEqual(history[-1]["problem"], "no connection within 100 ms")
        node.cli("delivery", "add", "d", receiver.url)
        receiver.wait_for([submit(node, "d")])
        node.stop()


class Proxies(OutgoingTest):
    def test_jobs_go_through_the_proxy_unless_their_host_is_local_or_exempt(self):
        proxy = self.enterContext(Proxy())
        node = self.start_node_with_hosts("127.0.0.1 direct.test\n", **proxy.variables)
        authority = Authority(self.temporary_folder())
        plain = self.enterContext(Receiver())
        secure = self.enterContext(Receiver(certificate=authority.issue("receiver", "DNS:secure.test")))
        for host in ("127.0.0.1", "localhost", "direct.test", "plain.test"):
            node.cli("delivery", "add", "plain", plain.url.replace("127.0.0.1", host))
            plain.wait_for([submit(node, "plain")])
        node.cli("delivery", "add", "secure", secure.url.replace("127.0.0.1", "secure.test"),
                 "--receiver-ca", authority.certificate)
        secure.wait_for([submit(node, "secure")])
        self.assertEqual(proxy.asked, [("POST", "plain.test"), ("CONNECT", "secure.test")])

    def test_commands_go_through_the_proxy_unless_the_node_is_local(self):
        proxy = self.enterContext(Proxy())
        node = self.start_node()
        for host in ("127.0.0.1", "localhost", "node.test"):
            kindred("delivery", "list", "--node", f"{host}:{node.http_port}", env=proxy.variables)
        self.assertEqual(proxy.asked, [("GET", "node.test")])
