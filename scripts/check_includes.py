#!/usr/bin/env python3
"""Fails if a source file includes something from a layer above it, or a library that its layer must do without."""

import re
import sys
from pathlib import Path
from typing import Iterator

# The folders whose headers each folder may include, besides its own.
MAY_USE: dict[str, set[str]] = {
    "base": set(),
    "crdt": {"base"},
    "ring": {"base"},
    "proto": {"base", "crdt", "ring"},
    "tls": {"base"},
    "client": {"base", "crdt", "ring", "proto", "tls"},
    "node": {"base", "crdt", "ring", "proto", "tls"},
    "mdc_repl": {"base", "crdt", "ring", "proto", "node"},
    "cli": {"base", "crdt", "ring", "proto", "node", "mdc_repl", "client", "tls"},
}

SERVER_ONLY = ("boost/", "zmq", "leveldb/", "spdlog/")
INPUT_OUTPUT = ("boost/asio", "boost/beast", "zmq", "spdlog/", "sys/", "netinet/", "unistd.h", "fcntl.h", "fstream",
                "iostream", "filesystem", "thread")
PROTOCOL_CODE = INPUT_OUTPUT + ("node/runtime/real/", "node/api/", "tls/")

# What the files below a path may not include. The longest path that matches counts.
BARRED: dict[str, tuple[str, ...]] = {
    "base/": SERVER_ONLY + INPUT_OUTPUT,
    "crdt/": SERVER_ONLY + INPUT_OUTPUT,
    "ring/": SERVER_ONLY + INPUT_OUTPUT,
    "proto/": INPUT_OUTPUT,
    "proto/riak/": SERVER_ONLY + INPUT_OUTPUT,
    "tls/": SERVER_ONLY,
    "client/": SERVER_ONLY + ("openssl/",),
    "node/": PROTOCOL_CODE,
    "node/api/": (),
    "node/runtime/real/": (),
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def violations(path: str, text: str) -> Iterator[str]:
    layer = path.split("/")[0]
    barred = BARRED.get(max((prefix for prefix in BARRED if path.startswith(prefix)), key=len, default=""), ())
    above = tuple(f"{folder}/" for folder in {*MAY_USE, "test"} - MAY_USE[layer] - {layer})
    for number, line in enumerate(text.splitlines(), 1):
        found = INCLUDE.match(line)
        if found and found[1].startswith((*barred, *above, "../")):
            yield f"{path}:{number}: {Path(path).parent}/ may not include {found[1]}"


def main() -> int:
    root = Path(__file__).resolve().parents[1]
    files = sorted(path for layer in MAY_USE for path in (root / layer).rglob("*") if path.suffix in (".h", ".cc"))
    found = [line for path in files for line in violations(str(path.relative_to(root)), path.read_text())]
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
