"""The include check, on small source trees that each break one of its rules."""

import runpy
import tempfile
import unittest
from pathlib import Path

violations = runpy.run_path(str(Path(__file__).resolve().parents[2] / "scripts/check_includes.py"))["violations"]


def check(headers_by_file):
    with tempfile.TemporaryDirectory() as folder:
        for name, headers in headers_by_file.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"#include {header}\n" for header in headers))
        return list(violations(Path(folder)))


class IncludesTest(unittest.TestCase):
    def test_a_folder_may_use_what_its_row_names_and_whatever_that_may(self):
        self.assertEqual(check({"tools/bench/a.cc": ['"client/client.h"', '"base/text.h"', "<fstream>"]}), [])

    def test_a_forbidden_include_is_named_with_its_line(self):
        self.assertEqual(check({"tools/a.cc": ["<string>", '"node/view/view.h"']}),
                         ["tools/a.cc:2: tools/ may not include node/view/view.h"])

    def test_a_private_header_is_forbidden_to_a_folder_that_may_use_its_neighbours(self):
        self.assertEqual(check({"node/repair/a.cc": ['"node/store/store.h"', '"node/store/rows.h"']}),
                         ["node/repair/a.cc:2: node/repair/ may not include node/store/rows.h"])

    def test_a_pure_folder_may_do_no_input_or_output(self):
        self.assertEqual(check({"ring/a.cc": ["<fstream>"], "host/a.cc": ["<fstream>"]}),
                         ["ring/a.cc:1: ring/ may not include fstream"])

    def test_a_folder_and_its_sub_folder_may_not_include_each_other(self):
        one_way = {"cli/chat/a.h": ['"cli/b.h"']}
        self.assertEqual(check(one_way), [])
        [cycle] = check({**one_way, "cli/b.cc": ['"cli/chat/a.h"']})
        self.assertRegex(cycle, "cycle: (cli <- cli/chat <- cli|cli/chat <- cli <- cli/chat)$")
