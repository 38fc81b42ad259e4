"""The chat API through either protocol: api.invite(bucket=..., player=..., jid=...) gives the reply, or raises Refusal.

Requests are laid out by the node's own OpenAPI description, and protoc encodes and decodes the protobuf messages.
"""

import codecs
import json
import re
import struct
import subprocess
import sys
from collections import namedtuple
from contextlib import closing
from functools import cache
from urllib.parse import quote, urlencode

from harness import PATIENCE, ROOT

sys.path.append(str(ROOT / "test" / "compat"))

import wire  # noqa: E402

HISTORY = '{"props":{"placement_prefix":4,"document_kind":"message"}}'
CODES = ["", "invalid", "not_found", "unknown_type", "precondition_failed", "conflict", "too_large",
         "too_many_siblings", "unavailable", "timeout", "outcome_unknown", "overload", "disk_full", "damaged",
         "unsupported", "forbidden"]

# `parameters` and `body` give each field's schema by its name, and `required` names those that must be given.
Operation = namedtuple("Operation", "method path parameters body required reply")


class Refusal(Exception):
    def __init__(self, code, detail, field=None):
        super().__init__(f"{code}: {detail} (field {field})")
        self.code, self.detail, self.field = code, detail, field


def refusal_in(reply):
    assert reply.headers["Content-Type"] == "application/problem+json", reply
    problem = json.loads(reply.body)
    assert problem["status"] == reply.status, reply
    return Refusal(problem["code"], problem["detail"], problem.get("field"))


@cache
def description_of(node):
    return json.loads(node.http("GET", "/openapi.json").body)


class Api:
    def __init__(self, node, user=None):
        self.node, self.user = node, user or node.login
        description = description_of(node)
        self.schemas = description["components"]["schemas"]
        self.operations = {re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), operation["operationId"]):
                           self._read(method.upper(), path, operation)
                           for path, item in description["paths"].items() if path.startswith("/chat/")
                           for method, operation in item.items() if method in ("get", "put", "post")}

    @staticmethod
    def _read(method, path, operation):
        def schema_in(part):
            return part["content"]["application/json"]["schema"] if part else {"properties": {}, "required": []}

        body, parameters = schema_in(operation.get("requestBody")), operation.get("parameters", [])
        return Operation(method, path, {entry["name"]: entry["schema"] for entry in parameters}, body["properties"],
                         {*body["required"], *(entry["name"] for entry in parameters if entry["required"])},
                         schema_in(operation["responses"]["200"]))

    def resolved(self, schema):
        return self.schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def __getattr__(self, name):
        return lambda **fields: self.call(name, fields)


class Http(Api):
    def request(self, name, fields):
        """The method, the target, and the body as a dict or None."""
        operation, fields = self.operations[name], dict(fields)
        path = ("/types/{type}" if "type" in fields and "{type}" not in operation.path else "") + operation.path
        path = re.sub(r"{(\w+)}", lambda capture: quote(fields.pop(capture[1]), safe=""), path)
        if operation.method != "GET":
            return operation.method, path, fields or None
        query = {key: json.dumps(value) if isinstance(value, bool) else value for key, value in fields.items()}
        return "GET", f"{path}?{urlencode(query)}", None

    def send(self, method, target, body):
        """A body of bytes goes as it is."""
        request = method, target, body if body is None or isinstance(body, bytes) else json.dumps(body)
        reply = self.user.http(self.node, *request) if self.user else self.node.http(*request)
        if reply.status != 200:
            raise refusal_in(reply)
        return json.loads(reply.body)

    def call(self, name, fields):
        return self.send(*self.request(name, fields))


class Protobuf(Api):
    def call(self, name, fields):
        if "groups" in fields:
            fields = {**fields, "groups": {"items": fields["groups"]}}
        answer = protoc("--decode=kindred.chat.ChatResp", self.send(encode(name, fields)))
        lines = iter(answer.decode().splitlines())
        assert next(lines) == name + " {", answer
        return self._parse(lines, self.operations[name].reply)

    def send(self, message):
        with closing(self.user.pb(self.node) if self.user else wire.Pb(self.node.pb_port, self.node.host)) as client:
            client.socket.settimeout(PATIENCE)
            client.socket.sendall(wire.frame(172, message))
            with client.socket.makefile("rb") as replies:
                length, code = struct.unpack(">IB", replies.read(5))
                body = replies.read(length - 1)
        if code == 0:
            error = wire.decode("ErrorResp", body)
            raise Refusal(CODES[error["error_code"]], error["errmsg"].decode(errors="replace"))
        assert code == 173, code
        return body

    def _parse(self, lines, schema):
        """From protobuf's text format, up to the closing brace."""
        properties = schema["properties"]
        members = {name: [] for name in schema["required"] if properties[name].get("type") == "array"}
        while (line := next(lines).strip()) != "}":
            name, text = re.fullmatch(r"(\w+):? (.*)", line).groups()
            if text == "{":
                value = self._parse(lines, self.resolved(properties[name].get("items", properties[name])))
            else:
                value = codecs.escape_decode(text[1:-1])[0].decode() if text[0] == '"' else json.loads(text)
            members[name] = [*members.get(name, []), value] if "items" in properties[name] else value
        return members


def protoc(mode, data):
    return subprocess.run(["protoc", mode, "proto/chat.proto"], input=data, cwd=ROOT, check=True,
                          stdout=subprocess.PIPE).stdout


def encode(name, fields):
    """A ChatReq."""
    def text_of(value):
        if isinstance(value, dict):
            return "{" + " ".join(f"{key}: {text_of(member)}" for key, member in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(text_of, value)) + "]"
        return json.dumps(value, ensure_ascii=False)

    return protoc("--encode=kindred.chat.ChatReq", f"{name} {text_of(fields)}".encode())
