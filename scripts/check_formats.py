#!/usr/bin/env python3
"""Compares the structs, enums, variants and message numbers that Kindred stores or sends with proto/formats.lock.

The codec writes a struct's members by position, so reordering them changes the bytes on disk and on the wire.
"""

import argparse
import re
import sys
from pathlib import Path

from codec_types import NAME, TAGS, Collector, Formats, Unreadable
from cpp_declarations import Sources

LOCK = "proto/formats.lock"
PREAMBLE = "# What proto/codec.h stores and sends. Written by scripts/check_formats.py --record.\n"
RETIRED = [("retired", "forever")]  # In place of the members of a message that is gone, so that its number stays taken.


def read_sources(root: Path) -> Formats:
    folders = [path for path in root.iterdir() if not re.match(r"test$|examples$|build|\.", path.name)]
    folders = [path for path in folders if not (path / "CMakeCache.txt").exists()]
    files = [path for folder in folders for pattern in ("*.h", "*.cc") for path in folder.rglob(pattern)]
    return Collector(Sources(root, sorted(str(path.relative_to(root)) for path in files))).collect()


def read_lock(path: Path) -> Formats:
    formats: Formats = {}
    for block in path.read_text().split("\n\n")[1:] if path.exists() else ():
        heading, *lines = block.splitlines()
        formats[heading] = [(line.split()[0], line.split()[1]) for line in lines]
    return formats


def lock_text(formats: Formats) -> str:
    blocks = ([heading, *(f"  {name} {what}" for name, what in formats[heading])] for heading in sorted(formats))
    return PREAMBLE + "".join("\n" + "\n".join(block) + "\n" for block in blocks)


class Comparison:
    """Finds the changes after which old bytes would be read differently. Appending and renaming are not among them."""

    def __init__(self, old: Formats, new: Formats) -> None:
        self.old, self.new = old, new
        self.problems: list[str] = []
        self.successors = {heading: heading for heading in old if heading in new}
        for heading in list(self.successors):
            self._compare(heading, heading)
        # A renamed type that no other holds is known by its members.
        for heading in old:
            for candidate in new:
                if heading not in self.successors and self._looks_renamed(heading, candidate):
                    self._pair(heading, candidate)
        for heading, members in old.items():
            if heading not in self.successors and members != RETIRED:
                self.problems.append(f"{heading} is gone, or has changed its number or name along with its members")

    def _looks_renamed(self, was: str, now: str) -> bool:
        if was.startswith(TAGS) or now in self.successors.values() or len(self.old[was]) != len(self.new[now]):
            return False
        return any(all(a[part] == b[part] for a, b in zip(self.old[was], self.new[now])) for part in (0, 1))

    def _pair(self, was: str, now: str) -> bool:
        """Takes `now` for a new name of `was`, unless either name is in use on both sides."""
        if was not in self.successors and now not in self.old and was.split()[0] == now.split()[0]:
            self.successors[was] = now
            self._compare(was, now)
        return self.successors.get(was) == now

    def _same_type(self, was: str, now: str) -> bool:
        if re.sub(NAME, "T", was) != re.sub(NAME, "T", now):
            return False
        return all(a == b or any(self._pair(f"{kind} {a}", f"{kind} {b}") for kind in ("struct", "enum", "variant")
                                 if f"{kind} {a}" in self.old and f"{kind} {b}" in self.new)
                   for a, b in zip(re.findall(NAME, was), re.findall(NAME, now)))

    def _compare(self, was: str, now: str) -> None:
        old, new = self.old[was], self.new[now]
        if old == RETIRED:
            self.problems.append(f"{was} belonged to a message that is gone; take a number that was never used")
            return
        if was.startswith("enum "):  # Only values count, not the order in which they are written.
            by_value = {value: (name, value) for name, value in new}
            new = [by_value.get(value, ("", "")) for _, value in old]
        old_names, new_names = dict(old), dict(self.new[now])
        for at, (name, what) in enumerate(old):
            new_name, new_what = new[at] if at < len(new) else ("", "")
            moved = name != new_name and (name in new_names or new_name in old_names)
            if moved or not self._same_type(what, new_what):
                found = f"`{new_name} {new_what}`" if new_what else "nothing"
                self.problems.append(f"{now}: where `{name} {what}` was, there is now {found}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="record new types, appended members and renames")
    parser.add_argument("--new-version", action="store_true", help="record any change, as part of a new format version")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parent.parent, help="the source folder")
    arguments = parser.parse_args()
    lock = arguments.root / LOCK
    try:
        old, new = read_lock(lock), read_sources(arguments.root)
    except Unreadable as error:
        print(error, file=sys.stderr)
        return 1

    problems = Comparison(old, new).problems
    if problems and not arguments.new_version:
        print(*problems, "Stored data and older nodes would be misread. Restore the order, types and numbers, and add "
              "members only at the end.\nIf this is part of a new format version (docs/formats.md), run "
              "scripts/check_formats.py --new-version.", sep="\n", file=sys.stderr)
        return 1
    new |= {heading: RETIRED for heading in old if heading.startswith(TAGS) and heading not in new}
    if arguments.record or arguments.new_version:
        lock.write_text(lock_text(new))
    elif changed := sorted(heading for heading in old | new if old.get(heading) != new.get(heading)):
        print(f"{LOCK} is out of date for: {', '.join(changed)}.\nThe changes are compatible. Run "
              "scripts/check_formats.py --record, and commit the file.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
