"""Finds the types that proto/codec.h stores or sends, for check_formats.py."""

import re
from collections.abc import Iterator

from cpp_declarations import Declaration, Sources, split_list, tokens_of

# Each type's or message's heading, with its members' names and types (or its enumerators' names and values) in order.
Formats = dict[str, list[tuple[str, str]]]

# A struct with one of these constants is a peer message, a bulk request or a record of delivery.
TAGS = ("kKind", "kPath", "kBucketPrefix")

# What templates hand to the codec: structs with a tag, their replies, and `T`, which callers name or also encode.
TEMPLATE_PARAMETERS = {"Request", "Reply", "Record", "T"}

NAME = r"[A-Za-z_]\w*(?:::\w+)*"
TYPE = NAME + r"(?:<[\w:<>, ]*>)?"


class Unreadable(Exception):
    """The sources say something that this script cannot follow."""


def find_in_file(sources: Sources, name: str, file: str) -> Declaration | None:
    """Looks a name up in each namespace and class that the file has code of."""
    code = sources.code[file]
    spaces = re.findall(rf"^namespace ({NAME})", code, re.M)
    classes = re.findall(r"\b(\w+)::\w+\(", code) + re.findall(r"\b(?:class|struct) (\w+)", code)
    scopes = spaces + [f"{space}::{each}" for space in spaces for each in dict.fromkeys(classes)]
    return next(filter(None, (sources.find(name, scope, file) for scope in scopes)), None)


def member_type(sources: Sources, holder: str, member: str, file: str) -> str | None:
    for declared in filter(None, (find_in_file(sources, name, file) for name in re.findall(NAME, holder))):
        if tokens := dict(declared.members).get(member):
            found = [sources.find(token, declared.name, declared.file) for token in tokens]
            return " ".join(each.name if each else token for each, token in zip(found, tokens))
    return None


def declared_type(sources: Sources, operand: str, file: str, before: int) -> str | None:
    """The type of `Type{...}`, or of a variable and its members, judged by the variable's nearest declaration."""
    if built := re.match(rf"({TYPE})\{{", operand):
        return built[1]
    outer = re.sub(r"\[.*\]", "", "".join(token for token in tokens_of(operand) if token[0] != "("))
    names = [name for name in re.findall(NAME, outer) if not name.startswith("emplace")]
    if not names:
        return None
    texts = [sources.code[file][:before]]
    if names[0].endswith("_"):  # A member of the class, declared in this file or in a header.
        texts = [sources.code[each] for each in sources.visible_from(file)]
    declaration = re.compile(rf"(?<![\w:])(?!return\b|else\b)({TYPE})[&*]* {names[0]}(?: =| :|[;,(){{])")
    found: str | None = next((each[-1] for each in map(declaration.findall, texts) if each), None)
    for member in names[1:]:
        found = found and member_type(sources, found, member, file)
    return None if found == "auto" else found


def types_given_to_codec(sources: Sources, file: str) -> Iterator[str]:
    code = sources.code[file]
    yield from re.findall(r"codec::decode<([^(]*)>\(", code)
    streams = [r"codec::(?:Reader|Writer)\([^;]*?\)", *re.findall(r"codec::(?:Reader|Writer)&? (\w+)", code)]
    for call in re.finditer(rf"\b(?:codec::encode|(?:{'|'.join(streams)})\.(read|write))(?=\()", code):
        operand = tokens_of(code[call.end():].partition(";")[0])[0][1:-1].strip()
        if found := declared_type(sources, operand, file, call.start()):
            yield found
        elif call[1] == "read":  # What is only written here is found where it is read.
            line = code.count("\n", 0, call.start()) + 1
            raise Unreadable(f"{file}:{line}: cannot tell the type of `{operand}`; declare it with its type")


class Collector:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.formats: Formats = {}
        self.seen: dict[str, Declaration] = {}

    def collect(self) -> Formats:
        for declared in (each for same_name in self.sources.declarations.values() for each in same_name):
            for tag in TAGS:
                if tag in declared.constants:
                    self._add_message(f"{tag} {declared.constants[tag]}", declared)
        for file, code in self.sources.code.items():
            for text in types_given_to_codec(self.sources, file) if "codec::" in code else ():
                self._add_root(text, file)
        return self.formats

    def _add_message(self, heading: str, request: Declaration) -> None:
        name = self._add(request)
        if heading in self.formats:
            raise Unreadable(f"{name} and {self.formats[heading][0][1]} both have {heading}; give one a new number")
        self.formats[heading] = [("body", name)]
        if reply := self.sources.find(request.name + "::Reply", "", request.file):
            self.formats[heading].append(("reply", self._add(reply)))

    def _add_root(self, text: str, file: str) -> None:
        code = self.sources.code[file]
        for name in re.findall(NAME, text):
            declared = find_in_file(self.sources, name, file)
            if name.split("::")[0] in TEMPLATE_PARAMETERS and re.search(rf"typename {name}\b", code):
                continue
            if declared and declared.kind != "class":
                self._add(declared)
                for arguments in re.findall(rf"\b{name}<([^<>]*)>", code) if declared.parameters else ():
                    self._add_root(arguments, file)
            elif not declared and name[0].isupper() and name not in TEMPLATE_PARAMETERS:
                raise Unreadable(f"{file}: cannot find {name}, given to the codec; declare it outside functions")

    def _add(self, declared: Declaration) -> str:
        """Records a type and all that it holds. Returns how the lock file spells it."""
        if declared.kind == "using" and declared.base[0] != "std::variant":
            return self._spell(declared.base, declared)
        name = declared.name.removeprefix("kindred::")
        if self.seen.get(name, declared) is not declared:
            raise Unreadable(f"{declared.file} and {self.seen[name].file} both store or send a {name}; rename one")
        if name in self.seen or declared.kind == "class":  # The codec takes no class but a clock's time.
            return name
        self.seen[name] = declared
        if declared.kind == "enum":
            self.formats[f"enum {name}"] = list(enumerators(declared))
        elif declared.kind == "using":
            options = enumerate(split_list(declared.base[2:-1]))
            self.formats[f"variant {name}"] = [(str(at), self._spell(each, declared)) for at, each in options]
        elif declared.base or any(not tokens or tokens[-1] in ",:" or "[" in tokens for _, tokens in declared.members):
            raise Unreadable(f"{declared.file}: {name} must have no base, and one plain member to a declaration")
        else:
            self.formats[f"struct {name}"] = [(each, self._spell(what, declared)) for each, what in declared.members]
        return name

    def _spell(self, tokens: list[str], within: Declaration) -> str:
        words = []
        for token in tokens:
            if token in within.parameters or not token[0].isalpha():
                words.append(token)
            elif token == "SharedBytes":
                words.append("string")
            elif declared := self.sources.find(token, within.name, within.file):
                words.append(self._add(declared))
            elif token[0].isupper():
                raise Unreadable(f"{within.file}: cannot find {token}, which {within.name} holds")
            else:
                words.append(token.removeprefix("std::").replace("string_view", "string"))
        return "".join(words)


def enumerators(declared: Declaration) -> Iterator[tuple[str, str]]:
    value = -1
    for name, given in declared.members:
        try:
            value = int("".join(given), 0) if given else value + 1
        except ValueError:
            raise Unreadable(f"{declared.file}: give {declared.name}::{name} a plain number") from None
        yield name, str(value)
