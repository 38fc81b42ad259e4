"""Real `kindred serve` processes on free loopback ports. $KINDRED names the program (default build/kindred)."""

import http.client
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections import namedtuple
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KINDRED = str(Path(os.environ.get("KINDRED", ROOT / "build" / "kindred")).resolve())
PATIENCE = float(os.environ.get("KINDRED_PATIENCE", 60))  # Seconds after which a wait counts as a hang.
SHARDS = int(os.environ.pop("KINDRED_SHARDS", 1))  # Unless a test says. Many nodes share this machine's cores.

Reply = namedtuple("Reply", "status headers body")

_claims = []


def claim_port(port):
    """Whether `port` is free. If so, no other test process will pick it while this one lives."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0kindred-test-port-{port}")
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    return True


def free_port():
    """Below the range that outgoing connections use, so that it stays free while its node is down."""
    return next(port for port in random.SystemRandom().sample(range(10_000, 32_000), 1000) if claim_port(port))


def wait_until(condition, what, patience=PATIENCE, pause=0.05):
    """Gives the first true value of `condition`. A refused connection counts as false."""
    deadline = time.monotonic() + patience
    while True:
        try:
            if value := condition():
                return value
        except ConnectionError:
            pass
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(pause)


def kindred(*arguments, stdin=b"", expect=0, **options):
    """Runs the program to its end, and checks its exit status unless `expect` is None. Output is bytes."""
    done = subprocess.run([KINDRED, *map(str, arguments)], input=stdin, capture_output=True,
                          **{"timeout": 3 * PATIENCE, **options})
    if expect is not None and done.returncode != expect:
        raise AssertionError(f"kindred {arguments} exited with {done.returncode}, not {expect}: {done.stderr.decode()}")
    return done


class Node:
    """One process, which keeps its folder, ports and flags when it is started again."""

    def __init__(self, name, folder, flags=()):
        self.name = name
        self.data_dir = Path(folder) / name
        self.log_path = Path(folder) / f"{name}.log"
        self.flags = list(flags)
        self.shards = SHARDS  # None leaves it to the node.
        self.host = "127.0.0.1"
        self.launcher = []  # A command that the program is run under.
        self.login = None  # Whom http() and cli() log in as. See secured.py.
        self.process = None
        self.take_new_ports()

    def take_new_ports(self):
        self.pb_port, self.http_port, self.peer_port = free_port(), free_port(), free_port()

    pb_address = property(lambda self: f"{self.host}:{self.pb_port}")
    http_address = property(lambda self: f"{self.host}:{self.http_port}")
    peer_address = property(lambda self: f"{self.host}:{self.peer_port}")

    def serve_arguments(self):
        shards = ["--shards", self.shards] if self.shards and not {"--shards", "--config"} & set(self.flags) else []
        return ["serve", "--name", self.name, "--data-dir", str(self.data_dir), "--pb", self.pb_address,
                "--http", self.http_address, "--peer", self.peer_address, *map(str, shards + self.flags)]

    def launch(self):
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen([*self.launcher, KINDRED, *self.serve_arguments()],
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self, ready=True):
        """Returns when it serves requests as a member or, if not `ready`, when it answers at all."""
        self.launch()
        wait_until(lambda: self.status()["ready"] or not ready, f"{self.name} has started")

    def stop(self):
        """SIGTERM, which must end it with status 0."""
        process, self.process = self.process, None
        process.terminate()
        process.send_signal(signal.SIGCONT)
        try:
            code = process.wait(PATIENCE)
        finally:
            process.kill()
        assert code == 0, f"{self.name} exited with {code}:\n{self.log()[-4000:]}"

    def kill(self):
        self.check_alive()
        process, self.process = self.process, None
        process.kill()
        process.wait()

    def freeze(self):
        """Waits until every thread has stopped. On a busy machine they run on for a while after the signal."""
        self.process.send_signal(signal.SIGSTOP)
        if self.process.returncode is None:
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def wipe(self):
        shutil.rmtree(self.data_dir)

    def move_rows_to_tables(self):
        """Waits until each idle store has flushed its rows to a table of LevelDB, and starts again with cold caches."""
        def is_begun(path):
            """A log file that was only made ahead of time is empty, or all zeros."""
            with open(path, "rb") as file:
                return any(file.read(1))

        def last_change(folder, pattern):
            return max((path.stat().st_mtime_ns for path in folder.glob(pattern)
                        if path.suffix != ".wal" or is_begun(path)), default=0)

        def flushed():
            try:
                return all(last_change(folder, "*.ldb") >= last_change(folder, "*.wal")
                           for folder in self.data_dir.glob("shard-*"))
            except FileNotFoundError:  # It went while we looked.
                return False

        wait_until(flushed, "the rows are flushed")
        self.stop()
        self.start()

    def check_alive(self):
        if self.process and self.process.poll() is not None:
            raise AssertionError(f"{self.name} exited with {self.process.returncode}:\n{self.log()[-4000:]}")

    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def memory(self, kind="RssAnon"):
        """In bytes. The default leaves out files that are mapped, which the system takes back as it needs."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(kind + ":"))

    def http(self, method, path, body=None, headers=None):
        if self.login:
            return self.login.http(self, method, path, body, headers)
        with closing(http.client.HTTPConnection(self.host, self.http_port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def cli(self, *arguments, **options):
        return kindred(*arguments, "--node", self.http_address, *(self.login.flags if self.login else []), **options)

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def status(self):
        self.check_alive()
        return json.loads(self.http("GET", "/admin/status").body)

    def figures(self):
        """This node's own entry in the status."""
        return next(entry for entry in self.status()["nodes"] if entry["name"] == self.name)

    def set_props(self, bucket, **props):
        reply = self.http("PUT", f"/buckets/{bucket}/props", json.dumps({"props": props}),
                          {"Content-Type": "application/json"})
        assert reply.status == 204, reply


class Cluster:
    """Nodes named n1, n2 and so on, in a temporary folder. cluster[0] is n1. `flags` go to every node."""

    def __init__(self, size=3, flags=()):
        self.folder = Path(tempfile.mkdtemp(prefix="kindred-"))
        self.flags = list(flags)
        self.nodes = [Node(f"n{number + 1}", self.folder, flags) for number in range(size)]

    def __getitem__(self, index):
        return self.nodes[index]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def running(self):
        return [node for node in self.nodes if node.process]

    def found(self):
        members = ",".join(f"{node.name}={node.peer_address}" for node in self.nodes)
        for node in self.nodes:
            node.flags += ["--members", members]
        self.start()

    def start(self):
        """Starts all that are not running, together."""
        for node in self.nodes:
            if not node.process:
                node.launch()
        self.wait_until_connected()

    def add(self, flags=()):
        """Starts one more node, and returns it once its join is staged."""
        member = self.running()[0]
        node = Node(f"n{len(self.nodes) + 1}", self.folder, [*self.flags, "--join", member.peer_address, *flags])
        self.nodes.append(node)
        node.start(ready=False)
        wait_until(lambda: any(change["name"] == node.name for change in member.cli_json("cluster", "plan")["changes"]),
                   f"{node.name} has asked to join")
        return node

    def wait_until_connected(self):
        """Until each running node is ready, and sees exactly the running ones as up."""
        names = {node.name for node in self.running()}

        def connected(status):
            return status["ready"] and {entry["name"] for entry in status["nodes"] if entry["up"]} == names

        wait_until(lambda: all(connected(node.status()) for node in self.running()), f"{sorted(names)} are connected")

    def wait_until_settled(self):
        """Until, besides, no hint or transfer is pending."""
        def settled(status):
            return status["pending_hints"] == 0 and status["pending_transfers"] == 0

        self.wait_until_connected()
        wait_until(lambda: all(settled(node.status()) for node in self.running()), "hints and transfers have drained")

    def logs(self, lines=25):
        return "\n".join(line for node in self.nodes for line in node.log().splitlines()[-lines:])

    def close(self):
        """Fails if a node has crashed, or does not stop cleanly."""
        try:
            for node in self.running():
                node.stop()
        finally:
            for node in self.running():
                node.process.kill()
                node.process.wait()
            shutil.rmtree(self.folder, ignore_errors=True)


class ClusterTest(unittest.TestCase):
    """Ends its clusters after each test, and shows the end of their logs if it failed."""

    def run(self, result=None):
        result = result or self.defaultTestResult()
        earlier = len(result.failures) + len(result.errors)
        self._has_failed = lambda: len(result.failures) + len(result.errors) > earlier
        return super().run(result)

    def make_cluster(self, size=3, flags=()):
        """Not started yet, so that single nodes can be given flags before found()."""
        cluster = self.enterContext(Cluster(size, flags))
        self.addCleanup(lambda: self._has_failed() and print(cluster.logs()))
        return cluster

    def start_cluster(self, size=3, flags=()):
        cluster = self.make_cluster(size, flags)
        cluster.found()
        return cluster

    def temporary_folder(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kindred-")))


class SharedClusterTest(ClusterTest):
    """Its tests share three nodes, and each has a bucket of its own."""

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(3))
        cls.cluster.found()

    def setUp(self):
        self.node = self.cluster[0]
        self.bucket = self._testMethodName
        self.addCleanup(lambda: self._has_failed() and print(self.cluster.logs()))
