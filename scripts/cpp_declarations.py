"""Reads the structs, enums and aliases that C++ sources declare outside functions, for check_formats.py."""

import re
from dataclasses import dataclass, field
from pathlib import Path

LITERAL = r'''R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+\''''
NOT_CODE = re.compile(LITERAL + r"|//[^\n]*|/\*.*?\*/|^#[^\n]*|\[\[[\w:, ]+\]\]", re.S | re.M)
TOKEN = re.compile(LITERAL + r"|\w+(?:::\w+)*|\S", re.S)


@dataclass
class Declaration:
    kind: str  # struct, class, enum or using
    name: str  # With its namespaces and enclosing classes.
    file: str
    parameters: list[str]  # Of a template.
    base: list[str]  # The tokens of a struct's base, an enum's underlying type, or what an alias stands for.
    members: list[tuple[str, list[str]]] = field(default_factory=list)  # A member's type, or an enumerator's value.
    constants: dict[str, str] = field(default_factory=dict)


def split_list(tokens: list[str]) -> list[list[str]]:
    """Splits at the commas that are outside angle brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "<") - (token == ">")
        if token == "," and depth <= 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def tokens_of(code: str) -> list[str]:
    """All that a pair of braces or parentheses holds is one token."""
    tokens, depth, start = [], 0, 0
    for match in TOKEN.finditer(code):
        if depth == 0:
            start = match.start()
        depth += (match[0] in ("(", "{")) - (match[0] in (")", "}"))
        if depth == 0:
            tokens.append(code[start:match.end()])
    return tokens


def is_function(statement: list[str]) -> bool:
    depth = 0
    for token in statement:
        depth += (token == "<") - (token == ">")
        if depth == 0 and (token == "=" or token[0] in "({" or token.endswith("operator")):
            return token != "=" and token[0] != "{"
    return False


class Sources:
    def __init__(self, root: Path, files: list[str]) -> None:
        self.code: dict[str, str] = {}  # Without comments and directives. Lines keep their numbers.
        self.includes: dict[str, list[str]] = {}
        self.declarations: dict[str, list[Declaration]] = {}
        for file in files:
            text = (root / file).read_text()
            self.includes[file] = re.findall(r'^#include "(.*)"', text, re.M)
            self.code[file] = NOT_CODE.sub(lambda m: m[0] if m[0][0] in "R\"'" else "\n" * m[0].count("\n"), text)
            self._read_scope(self.code[file], file, "", None)

    def visible_from(self, file: str) -> list[str]:
        """The file and all that it includes, the nearest first."""
        files = [file]
        for seen in files:
            files += [name for name in self.includes[seen] if name in self.code and name not in files]
        return files

    def find(self, name: str, scope: str, file: str) -> Declaration | None:
        """Looks a name up as C++ does, from the innermost scope outwards."""
        scopes = scope.split("::")
        for depth in range(len(scopes), -1, -1):
            found = self.declarations.get("::".join([*scopes[:depth], name]), [])
            if len(found) > 1 or (found and found[0].file.endswith(".cc")):
                found = [each for each in found if each.file in self.visible_from(file)]
            if found:
                return found[0]
        return None

    def _read_scope(self, code: str, file: str, scope: str, owner: Declaration | None) -> None:
        statement: list[str] = []
        for token in tokens_of(code):
            if token == ":" and statement in (["public"], ["private"], ["protected"]):
                statement = []
            elif token[0] == "{" and statement[:1] == ["namespace"]:
                self._read_scope(token[1:-1], file, "::".join(filter(None, [scope, *statement[1:]])), None)
                statement = []
            elif token == ";" or (token[0] == "{" and (not statement or is_function(statement))):
                if statement and not is_function(statement):
                    self._read_statement(statement, file, scope, owner)
                statement = []
            else:
                statement.append(token)

    def _read_statement(self, tokens: list[str], file: str, scope: str, owner: Declaration | None) -> None:
        parameters = []
        if tokens[0] == "template" and ">" in tokens:
            parameters = [part[-1] for part in split_list(tokens[2:tokens.index(">")])]
            tokens = tokens[tokens.index(">") + 1:]
        kind = tokens[0]
        cut = next((at for at, token in enumerate(tokens) if token == "=" or token[0] == "{"), len(tokens))
        head, rest = [token for token in tokens[:cut] if token not in ("class", "struct", "enum")], tokens[cut:]
        if kind in ("struct", "class", "enum", "using"):
            if not rest or not head:
                return
            name, base = (head[1], rest[1:]) if kind == "using" else (head[0], head[2:])
            declared = Declaration(kind, f"{scope}::{name}", file, parameters, base)
            self.declarations.setdefault(declared.name, []).append(declared)
            if kind == "enum":
                items = split_list(tokens_of(rest[0][1:-1].replace("<<", " shl ")))
                declared.members = [(item[0], item[2:]) for item in items]
            elif kind != "using":
                self._read_scope(rest[0][1:-1], file, declared.name, declared)
            if owner and kind != "using" and rest[1:]:
                owner.members.append((rest[1], [name]))
        elif owner and kind == "static":
            owner.constants[head[-1]] = "".join(rest).strip("={}")
        elif owner and kind != "friend":
            # The comma of `int a = 0, b = 0` is kept, so that such a line cannot pass for one member.
            owner.members.append((head[-1], head[:-1] + [","] * (len(split_list(rest)) > 1)))
