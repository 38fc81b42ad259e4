#!/usr/bin/env python3
"""scripts/check_formats.py, run on a small source tree that each test edits."""

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_formats.py"

HEADER = """namespace kindred {
enum class Colour : std::uint8_t { red, green };
struct Point {
  int x = 0;  // A comment; with { in it.
  int y = 0;
  bool operator==(const Point&) const = default;
  bool well_formed() const { return x < y; }
};
struct Label { std::string text; };
using Shape = std::variant<Point, Label>;
using Count = std::uint32_t;
struct Draw {
  static constexpr MessageKind kKind{10};
  using Reply = Count;
  std::vector<Shape> shapes;
  Colour colour{};
};
struct Clear { static constexpr MessageKind kKind{11}; };
struct NeverSent { int a; int b; };
}
"""

SOURCE = """#include "node/messages.h"
namespace kindred {
namespace {
struct Heading { long format; long length; };
struct Stamp { long sent; long heard; };
}
void load(std::string_view bytes) {
  codec::decode<Heading>(bytes);
  Stamp stamp;
  codec::Reader reader(bytes);
  reader.read(stamp);
}
}
"""

INCOMPATIBLE = {
    "two members of one type swapped": ("long format; long length;", "long length; long format;", "Heading"),
    "the same in a type that a Reader reads": ("long sent; long heard;", "long heard; long sent;", "Stamp"),
    "a member inserted": ("int y = 0;", "int z = 0; int y = 0;", "Point"),
    "a member removed": ("int y = 0;", "", "Point"),
    "a member retyped": ("int y", "unsigned y", "Point"),
    "a reply retyped through its alias": ("std::uint32_t", "std::string", "kKind 10"),
    "enumerators swapped": ("red, green", "green, red", "Colour"),
    "an enumerator renumbered": ("green", "green = 2", "Colour"),
    "alternatives swapped": ("Point, Label", "Label, Point", "Shape"),
    "a message renumbered": ("{11}", "{12}", "kKind 11"),
    "a message number used twice": ("{11}", "{10}", "both have kKind 10"),
    "a read of unknown type": ("Stamp stamp;", "auto stamp = make();", "cannot tell the type of `stamp`"),
    "two members in one declaration": ("int y = 0;", "int y = 0, z = 0;", "one plain member"),
}

COMPATIBLE = {
    "a member appended": ("int y = 0;", "int y = 0; int z = 0;"),
    "an enumerator appended": ("green", "green, blue"),
    "an alternative appended": ("Point, Label", "Point, Label, Colour"),
    "a member renamed": ("length", "size"),
    "a held type renamed": ("Point", "Spot"),
    "a message renamed": ("Draw", "Paint"),
    "a stored type renamed": ("Heading", "Header"),
}


class CheckFormatsTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ("node", "proto"):
            (self.root / folder).mkdir()
        self.write()
        self.assertEqual(self.check("--record"), "")
        self.lock = self.root / "proto/formats.lock"
        self.recorded = self.lock.read_text()

    def write(self, old="", new=""):
        (self.root / "node/messages.h").write_text(HEADER.replace(old, new))
        (self.root / "node/load.cc").write_text(SOURCE.replace(old, new))

    def check(self, *flags):
        """Its complaint, which is empty exactly when it passes."""
        done = subprocess.run([SCRIPT, "--root", self.root, *flags], capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def test_a_type_that_is_never_encoded_may_change(self):
        self.write("int a; int b;", "int b; int a;")
        self.assertEqual(self.check(), "")

    def test_an_incompatible_change_fails_by_name_and_cannot_be_recorded(self):
        for change, (old, new, named) in INCOMPATIBLE.items():
            with self.subTest(change):
                self.write(old, new)
                self.assertIn(named, self.check("--record"))
                self.assertEqual(self.lock.read_text(), self.recorded)

    def test_a_compatible_change_fails_until_it_is_recorded(self):
        for change, (old, new) in COMPATIBLE.items():
            with self.subTest(change):
                self.lock.write_text(self.recorded)
                self.write(old, new)
                self.assertIn("--record", self.check())
                self.assertEqual(self.check("--record"), "")
                self.assertEqual(self.check(), "")

    def test_a_rename_does_not_hide_a_swap(self):
        self.write("Heading", "Header")
        source = self.root / "node/load.cc"
        source.write_text(source.read_text().replace("long format; long length;", "long length; long format;"))
        self.assertIn("where `format long` was, there is now `length long`", self.check("--record"))

    def test_the_number_of_a_removed_message_stays_taken(self):
        self.write("{11}", "{12}")
        self.assertEqual(self.check("--new-version"), "")
        self.assertEqual(self.check(), "")
        self.write("kKind{11}; };", "kKind{12}; }; struct Other { static constexpr MessageKind kKind{11}; };")
        self.assertIn("kKind 11 belonged to a message that is gone", self.check("--record"))


if __name__ == "__main__":
    unittest.main()
