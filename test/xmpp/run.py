#!/usr/bin/env python3
"""Drives real chat servers with npm's @xmpp/client, on Kindred and on their stock storage.

Each server gets the shared tests, and those in SERVER_cases.py. The servers are tested side by side, each in a network
namespace with no way out.
"""

import argparse
import importlib
import shutil
import subprocess
import sys
import unittest
from contextlib import closing
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(1, str(HERE.parent / "cluster"))

from chat_case import ChatCase, at_once  # noqa: E402
from network import isolate_this_process  # noqa: E402
from players import Clients  # noqa: E402
from server import NAMES, server_class  # noqa: E402

SHARED = ["driver", "basics", "two_servers", "races", "faults"]


def install_client(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in "package.json", "clients.js":
        shutil.copy(HERE / name, folder)
    subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], cwd=folder,
                   check=True)


def run_tests(folder, name, patterns):
    isolate_this_process()
    ChatCase.Server = server_class(name)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    modules = SHARED + [path.stem for path in HERE.glob(f"{name}_cases.py")]
    suite = unittest.TestSuite(loader.loadTestsFromModule(importlib.import_module(module)) for module in modules)
    with closing(Clients(folder)) as ChatCase.clients:
        return unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite).wasSuccessful()


def run_apart(folder, name, patterns):
    """In a process of its own, whose report is printed whole."""
    done = subprocess.run([sys.executable, __file__, "--installed", folder, name, *(f"-k{each}" for each in patterns)],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    print(f"{name}:\n{done.stdout}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the client is installed from npm")
    parser.add_argument("servers", nargs="*", help=f"{' or '.join(NAMES)}; all by default")
    parser.add_argument("-k", dest="patterns", action="append", default=[], help="only tests whose names contain this")
    parser.add_argument("--installed", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.servers) - set(NAMES):
        parser.error(f"no server named {', '.join(unknown)}")
    if arguments.installed:
        return run_tests(arguments.folder, *arguments.servers, arguments.patterns)
    install_client(arguments.folder)
    return all(at_once(*(partial(run_apart, arguments.folder, name, arguments.patterns)
                         for name in arguments.servers or NAMES)))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
