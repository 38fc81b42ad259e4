#!/usr/bin/env python3
"""A chat server that keeps everything in Kindred, through its JSON routes. See docs/chat-api.md.

    chat_server.py KINDRED_HOST:PORT PORT

Connect with `nc localhost PORT` and type a name. Then: invite NAME, accept NAME, block NAME, say NAME TEXT, log NAME.
It asks for no password, so it listens only on this machine.
"""

import json
import re
import sys
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any
from urllib.parse import urlencode

ROSTERS, PRIVACY, OFFLINE, ARCHIVES = (f"/chat/{kind}/{kind}" for kind in ("rosters", "privacy", "offline", "archives"))


class Refused(Exception):
    pass


def kindred(method: str, path: str, fields: dict[str, Any] | None = None) -> Any:
    with closing(HTTPConnection(sys.argv[1], timeout=30)) as connection:
        if method == "GET":
            connection.request(method, f"{path}?{urlencode(fields or {})}")
        else:
            connection.request(method, path, json.dumps(fields or {}), {"Content-Type": "application/json"})
        response = connection.getresponse()
        reply = json.load(response)
    if response.status != 200:
        raise Refused(reply["detail"])
    return reply


def jid(name: str) -> str:
    if not re.fullmatch("[a-z0-9]+", name):
        raise Refused("a name is lower-case letters and digits")
    return f"{name}@chat.example"


class Session(StreamRequestHandler):
    online: dict[str, "Session"] = {}
    name = ""

    def send(self, line: str) -> None:
        self.wfile.write(f"{line}\n".encode())

    def handle(self) -> None:
        try:
            while line := self.rfile.readline(4096):
                text = line.decode(errors="replace").strip()
                try:
                    self.obey(text) if self.name else self.log_in(text)
                    self.send("ok")
                except (Refused, HTTPException, OSError) as error:
                    self.send(f"error: {error}")
        finally:
            if self.online.get(self.name) is self:
                del self.online[self.name]

    def log_in(self, name: str) -> None:
        jid(name)
        buckets = {"rosters": "rosters", "privacy": "privacy", "offline": "offline"}
        login = kindred("GET", f"/chat/login/{name}", buckets)
        self.name, self.online[name] = name, self
        for contact in login["roster"]["contacts"]:
            self.send(f"contact {contact['jid']} {contact['sub']}/{contact['ask']}")
        for message in login["messages"]:
            self.send(message["stanza"])
        # Only after delivery, so that a crash repeats a message and loses none.
        if ids := [message["id"] for message in login["messages"]]:
            kindred("POST", f"{OFFLINE}/{name}/ack", {"ids": ids})

    def obey(self, line: str) -> None:
        command, other, text = (line.split(" ", 2) + ["", ""])[:3]
        me, them = jid(self.name), jid(other)
        if command in ("invite", "say"):
            if not kindred("GET", f"{PRIVACY}/{other}/check", {"jid": me, "rosters": "rosters"})["allowed"]:
                raise Refused(f"{other} has blocked you")
        if command in ("invite", "accept"):
            presence = "subscribe" if command == "invite" else "subscribed"
            for player, contact, direction in (self.name, them, "sent"), (other, me, "received"):
                kindred("POST", f"{ROSTERS}/{player}/presence",
                        {"jid": contact, "direction": direction, "presence": presence})
        elif command == "block":
            kindred("POST", f"{PRIVACY}/{self.name}/block", {"jid": them})
        elif command == "say":
            self.say(other, f"{self.name}: {text}")
        elif command == "log":
            page = kindred("GET", f"{ARCHIVES}/{self.name}", {"with": them, "latest": "true", "limit": 20})
            for message in page["messages"]:
                self.send(message["stanza"])
        else:
            raise Refused("the commands are invite, accept, block, say and log")

    def say(self, other: str, stanza: str) -> None:
        message = {"id": str(uuid.uuid4()), "stanza": stanza}
        for player, party in (self.name, other), (other, self.name):
            kindred("POST", f"{ARCHIVES}/{player}", {**message, "with": jid(party)})
        with suppress(KeyError, OSError):
            return self.online[other].send(stanza)
        kindred("POST", f"{OFFLINE}/{other}", {**message, "from": jid(self.name)})


def main() -> None:
    # A real server would do this once, when it is set up, so that a mistyped name is noticed.
    for bucket in ROSTERS, PRIVACY, OFFLINE, ARCHIVES:
        kindred("PUT", bucket)
    ThreadingTCPServer.daemon_threads = ThreadingTCPServer.allow_reuse_address = True
    with ThreadingTCPServer(("127.0.0.1", int(sys.argv[2])), Session) as server:
        server.serve_forever()


if __name__ == "__main__":
    main() if len(sys.argv) == 3 else sys.exit(__doc__)
