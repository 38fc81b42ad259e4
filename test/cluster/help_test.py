"""What the program says about itself."""

import re
import tomllib

from harness import ClusterTest, kindred


def help_of(words):
    return kindred(*words, "--help").stdout.decode()


def section(text, heading):
    found = re.search(rf"^{heading}:\n((?:  .*\n?)*)", text, re.MULTILINE)
    return found[1] if found else ""


def entries(text, heading):
    """Each entry's first word and its description, which starts in column 30 of that line or the next."""
    found = re.findall(r"^(  \S.*)\n?( {30}.*)?", section(text, heading), re.MULTILINE)
    return [(line.split()[0], (next_line or line)[30:]) for line, next_line in found]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def walk(words=()):
    """Gives the words and the help of each subcommand below these words."""
    text = help_of(words)
    if words:
        yield words, text
    for name, _ in entries(text, "Subcommands"):
        yield from walk((*words, name))


class HelpTest(ClusterTest):
    def test_every_subcommand_explains_itself_and_gives_an_example_that_fits(self):
        tree = dict(walk())
        self.assertIn(("cluster", "commit"), tree)
        for words, text in tree.items():
            with self.subTest(" ".join(words)):
                examples = re.findall(rf"\bkindred {' '.join(words)}\b([^|\n]*)", section(text, "Examples?"))
                self.assertTrue(examples, "it has no example")
                known = {flag for other, more in tree.items() if other[:len(words)] == words
                         for flag, _ in entries(more, "Options")}
                self.assertEqual(flags_in(" ".join(examples)) - known, set())
                for heading in "Positionals", "Options", "Subcommands":
                    self.assertEqual([name for name, about in entries(text, heading) if not about], [])

    def test_the_version_is_one_line(self):
        self.assertRegex(kindred("--version").stdout.decode(), r"\Akindred \d+\.\d+\.\d+\n\Z")

    def test_a_mistyped_command_is_told_what_there_is(self):
        for words, message in [(["stauts"], 'there is no subcommand "stauts"; choose from: serve, .*status'),
                               (["type", "make", "t"], 'there is no subcommand "make"; choose from: create, update'),
                               (["--json", "status"], "--json must come after the subcommand")]:
            with self.subTest(words):
                self.assertRegex(kindred(*words, expect=2).stderr.decode(), message)

    def test_an_empty_name_is_wrong_usage(self):
        for words in ["get", "b", ""], ["delete", "", "k"], ["put", "b", "k", "--type", ""], ["type", "show", ""]:
            with self.subTest(words):
                self.assertIn(b"cannot be empty", kindred(*words, expect=2).stderr)

    def test_the_printed_configuration_has_every_setting_and_reads_back(self):
        text = kindred("config", "--data-dir", 'a "b"\\', "--shards", "2").stdout.decode()
        self.assertEqual(tomllib.loads(text), {"data-dir": 'a "b"\\', "shards": 2})
        everything = tomllib.loads(re.sub(r"^#(?=\w)", "", text, flags=re.MULTILINE))
        flags = {flag for flag, _ in entries(help_of(["serve"]), "Options")} - {"-h,--help", "--config"}
        self.assertEqual({"--" + key for key in everything}, flags)

        path = self.temporary_folder() / "kindred.toml"
        path.write_text(re.sub(r'^#(?=\w.*(?<!"")$)', "", text, flags=re.MULTILINE))
        again = tomllib.loads(kindred("config", "--config", path).stdout.decode())
        self.assertEqual(again, {key: value for key, value in everything.items() if value not in ("", False)})
