#!/usr/bin/env python3
"""Builds and lints the example chat servers, and holds one conversation with each against three nodes.

    test/examples/run.py FOLDER    installs the TypeScript server's packages from npm into FOLDER first
"""

import shutil
import socket
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

from harness import PATIENCE, ROOT, ClusterTest, free_port, wait_until  # noqa: E402


class Player:
    def __init__(self, port, name):
        self.socket = wait_until(lambda: socket.create_connection(("127.0.0.1", port), PATIENCE), "the server listens")
        self.lines = self.socket.makefile("r", encoding="utf-8")
        self.greeting = self.ask(name)

    def read(self):
        line = self.lines.readline()
        assert line, "the server hung up"
        return line.rstrip("\n")

    def ask(self, command):
        """Gives the lines of the answer, the last of which is `ok` or an error."""
        self.socket.sendall(f"{command}\n".encode())
        answer = [self.read()]
        while answer[-1] != "ok" and not answer[-1].startswith("error: "):
            answer.append(self.read())
        return answer

    def leave(self):
        """Returns once the server has seen it go."""
        self.socket.shutdown(socket.SHUT_WR)
        self.lines.read()
        self.lines.close()
        self.socket.close()


class Examples(ClusterTest):
    def converse(self, node, *command):
        port = free_port()
        server = self.enterContext(subprocess.Popen([*command, node.http_address, str(port)]))
        self.addCleanup(server.kill)

        ann = Player(port, "ann")
        self.assertEqual(ann.greeting, ["ok"])
        self.assertEqual(ann.ask("invite bob") + ann.ask("say bob gl hf 🎮"), ["ok", "ok"])
        bob = Player(port, "bob")
        self.assertEqual(bob.greeting, ["contact ann@chat.example none/in", "ann: gl hf 🎮", "ok"])
        self.assertEqual(bob.ask("accept ann") + bob.ask("say ann <b>gg</b>"), ["ok", "ok"])
        self.assertEqual(ann.read(), "bob: <b>gg</b>")
        self.assertEqual(ann.ask("log bob"), ["ann: gl hf 🎮", "bob: <b>gg</b>", "ok"])
        self.assertEqual(bob.ask("block ann"), ["ok"])
        self.assertEqual(ann.ask("say bob again?"), ["error: bob has blocked you"])
        self.assertRegex(ann.ask("say ../bob hi")[0], "^error: a name is")
        ann.leave()
        bob.leave()

        bob = Player(port, "bob")
        self.assertEqual(bob.greeting, ["contact ann@chat.example from/none", "ok"])
        bob.leave()
        [contact] = node.cli_json("roster", "show", "ann", "--bucket", "rosters")
        self.assertEqual((contact["jid"], contact["sub"]), ("bob@chat.example", "to"))

    def test_the_python_server(self):
        self.converse(self.start_cluster()[0], sys.executable, ROOT / "examples/chat_server_python/chat_server.py")

    def test_the_typescript_server(self):
        node = self.start_cluster()[0]
        shutil.copytree(ROOT / "examples/chat_server_typescript", FOLDER, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("node_modules"))
        (FOLDER / "openapi.json").write_bytes(node.http("GET", "/openapi.json").body)
        for step in ["install", "--ignore-scripts", "--no-audit", "--no-fund"], ["run", "build"], ["run", "lint"]:
            subprocess.run(["npm", "--loglevel=error", *step], cwd=FOLDER, check=True)
        self.converse(node, "node", FOLDER / "dist/server.js")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    FOLDER = Path(sys.argv[1]).resolve()
    unittest.main(argv=sys.argv[:1])
