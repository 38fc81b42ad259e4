"""`serve` and `dev`: their options, and what they say when they cannot start."""

import json
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

from harness import KINDRED, PATIENCE, ClusterTest, Node, claim_port, free_port, kindred, wait_until
from kv import differences, sample, store


class Serve(ClusterTest):
    def refusal(self, node, expect):
        """What it prints, without the hint that follows wrong usage."""
        lines = kindred(*node.serve_arguments(), expect=expect).stderr.decode().splitlines()
        self.assertEqual(len(lines), 1 + (expect == 2), lines)
        return lines[0]

    def configured(self, content, flags=()):
        node = self.make_cluster(1, flags)[0]
        path = node.data_dir.with_name("kindred.toml")
        path.write_bytes(content.encode())
        node.flags += ["--config", path]
        return node

    def test_a_lone_node_keeps_its_data_in_a_private_folder(self):
        node = self.make_cluster(1)[0]
        node.start()
        data = sample(10)
        store(node, data)
        node.stop()
        node.start()
        self.assertEqual(differences(node, data), {})
        self.assertEqual(stat.S_IMODE(node.data_dir.stat().st_mode), 0o700)

    def test_founding_waits_for_every_member(self):
        cluster = self.make_cluster(2, ["--log-level", "debug"])
        for node in cluster.nodes:
            node.flags += ["--members", f"n1={cluster[0].peer_address}, n2={cluster[1].peer_address}"]
        cluster[0].start(ready=False)
        self.assertRegex(cluster[0].cli("status").stdout.decode(), "(?s)NOT READY.*n2")
        cluster.start()

    def test_a_port_in_use_is_a_one_line_error_and_founds_nothing(self):
        node = self.make_cluster(1)[0]
        for flag, port in (("--pb", node.pb_port), ("--http", node.http_port), ("--peer", node.peer_port)):
            with socket.create_server((node.host, port)):
                self.assertRegex(self.refusal(node, 1), f"127.0.0.1:{port}.* in use.*{flag}")
        node.flags += ["--join", f"127.0.0.1:{free_port()}"]
        node.start(ready=False)
        self.assertFalse(node.status()["ready"])

    def test_a_folder_in_use_is_a_one_line_error_that_names_the_process(self):
        first = self.start_cluster(1)[0]
        second = Node("n1", first.data_dir.parent)
        self.assertIn(f"{first.data_dir} is in use by process {first.process.pid}", self.refusal(second, 1))
        store(first, sample(1))

    def test_a_folder_that_cannot_be_made_is_a_one_line_error(self):
        node = self.make_cluster(1)[0]
        node.data_dir.write_text("a file")
        self.assertIn(str(node.data_dir), self.refusal(node, 1))

    def test_flags_that_make_no_sense_are_wrong_usage(self):
        for flags, complaint in ((["--memory", "lots"], "not a size"), (["--memory", "1KiB"], "least is 16MiB"),
                                 (["--tombstone-grace", "60"], "not a duration"), (["--shards", "0"], "least is 1"),
                                 (["--sync", "never"], "always, interval"), (["--name", "../up"], "not a name"),
                                 (["--members", "n1"], "NAME=HOST:PORT"), (["--peer", "0.0.0.0:1"], "--advertise"),
                                 (["--members", "a=127.0.0.1:1"], "does not list this node"),
                                 (["--members", "n1=127.0.0.1:1,n1=127.0.0.1:2"], "repeats")):
            self.assertIn(complaint, self.refusal(self.make_cluster(1, flags)[0], 2))

    def test_others_are_told_the_advertised_host(self):
        node = self.make_cluster(1, ["--advertise", "localhost"])[0]
        node.start()
        self.assertEqual(node.figures()["peer"], f"localhost:{node.peer_port}")

    def test_a_file_sets_what_the_flags_do_not_as_any_editor_saves_it(self):
        node = self.configured('\ufeff# Settings\r\ncluster = "na1"\r\nzone = "a"\r\nshards = 2\r\n'
                               'max_object_size = "1 KiB"\r\nmembers = []', ["--zone", "b"])
        node.start()
        self.assertEqual((node.status()["cluster"], node.figures()["zone"]), ("na1", "b"))
        self.assertIn("limit", node.cli("put", "b", "k", stdin=bytes(2000), expect=1).stderr.decode())

    def test_a_mistake_in_the_file_is_named_with_its_line(self):
        for content, complaint in (('zone = "a"\nmemroy = "1GiB"', ':2: "memroy" is an unknown key'),
                                   ('memory = "much"', ':1: "memory": "much" is not a size'),
                                   ("memory = 1GiB", ":1: "), ("shards = 1.5", "whole number"),
                                   ("[node]", '"node" is an unknown key')):
            self.assertIn(complaint, self.refusal(self.configured(content), 2))
        self.assertIn("No such file", self.refusal(self.make_cluster(1, ["--config", "absent.toml"])[0], 2))


def free_port_offset():
    def usable(offset):
        return all(claim_port(first + offset + node + cluster) for first in (8088, 8097, 8187) for node in range(3)
                   for cluster in (0, 1000))

    return next(offset for offset in (free_port() - 8087 for _ in range(100)) if usable(offset))


class Dev(ClusterTest):
    def setUp(self):
        self.offset = free_port_offset()
        self.flags = ["dev", "--dir", str(self.temporary_folder() / "my cluster"), "--port-offset", str(self.offset)]
        self.node = ["--node", f"127.0.0.1:{8097 + self.offset}"]

    def start(self):
        """Gives the process, and its nodes' pids."""
        dev = self.enterContext(subprocess.Popen([KINDRED, *self.flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                                 text=True))
        self.addCleanup(dev.terminate)
        printed = ""
        while "Ctrl-C" not in printed:
            printed += dev.stdout.readline() or self.fail(dev.stderr.read())
        self.assertIn(f"127.0.0.1:{8099 + self.offset}", printed)
        return dev, [int(pid) for pid in re.findall(r"(?m)^n\d +(\d+)", printed)]

    def assert_ended(self, pids):
        def has_ended(pid):
            try:
                return "Z" in Path(f"/proc/{pid}/stat").read_text().split()[2]
            except (FileNotFoundError, ProcessLookupError):
                return True

        self.assertEqual(len(pids), 3)
        wait_until(lambda: all(map(has_ended, pids)), "the nodes have ended")

    def test_ctrl_c_stops_every_node_and_the_data_stays(self):
        dev, pids = self.start()
        kindred("put", "b", "k", *self.node, stdin=b"kept")
        dev.send_signal(signal.SIGINT)
        self.assertEqual(dev.wait(PATIENCE), 0)
        self.assert_ended(pids)
        self.assertIn("holds a cluster of 3", kindred(*self.flags, "--nodes", 2, expect=1).stderr.decode())
        self.start()
        self.assertEqual(kindred("get", "b", "k", *self.node).stdout, b"kept")

    def test_a_backup_cluster_is_linked_and_stays_so_even_if_it_is_wiped(self):
        self.flags += ["--backup-nodes", "1"]
        backup = ["--node", f"127.0.0.1:{9097 + self.offset}"]
        for key in "first", "second":
            dev, _ = self.start()
            kindred("put", "b", key, *self.node, stdin=b"copied")
            kindred("replication", "sync", "backup", "--wait", *self.node)
            self.assertEqual([kindred("get", "b", name, *backup).stdout for name in ("first", key)], [b"copied"] * 2)
            dev.send_signal(signal.SIGINT)
            self.assertEqual(dev.wait(PATIENCE), 0)
            shutil.rmtree(Path(self.flags[2]) / "b1")

    def test_the_others_go_on_when_a_node_is_killed_and_none_outlives_dev(self):
        dev, pids = self.start()
        os.kill(pids[2], signal.SIGKILL)
        self.assertIn("n3 has stopped", dev.stderr.readline())
        kindred("put", "b", "k", *self.node)
        self.assertTrue(json.loads(kindred("status", "--json", *self.node).stdout)["ready"])
        dev.kill()
        self.assert_ended(pids)

    def test_a_port_in_use_stops_it_with_one_line(self):
        with socket.create_server(("127.0.0.1", 8088 + self.offset)):
            complaint = kindred(*self.flags, expect=1).stderr.decode()
        self.assertRegex(complaint, r"\Akindred: n2 did not start: .*in use.* with --port-offset\n\Z")
