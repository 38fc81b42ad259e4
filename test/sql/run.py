#!/usr/bin/env python3
"""`kindred roster import` from real MariaDB, PostgreSQL and SQLite, and from what their own programs write."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

import databases  # noqa: E402
from harness import KINDRED, Cluster, kindred, wait_until  # noqa: E402

TAME = ["Bob", "Zoë 😀", ""]
ODD = ['say "hi"', '"Ace"', '"open', "it's", "a,b;c", "NULL", "\\o/", "ends in \\", " padded ", "a|b", "a\tb",
       "two\nlines", "two\r\nlines", "ends in a break\n", "\nstarts with one", "return\r", "(4 rows)", "C:\\files"]

# A file with tabs and no escapes cannot be told from one of mysql's if these are its only backslashes.
LIKE_ESCAPES = ["C:\\new", "\\N", "\\\\"]

USERS = "SELECT * FROM rosterusers"
GROUPS = "SELECT * FROM rostergroups"
JOIN = "SELECT * FROM rosterusers u LEFT JOIN rostergroups g ON g.username = u.username AND g.jid = u.jid"
FEW = "SELECT username, jid, subscription, ask, nick, askmessage FROM rosterusers"


def contact(player, jid, nick="", message="", groups=(), sub="both", ask="none", approved=False):
    return {"player": player, "jid": jid, "nick": nick, "askm": message, "groups": sorted(groups), "sub": sub,
            "ask": ask, "approved": approved, "created_at": "2022-03-04 05:06:07"}


def contacts_with(texts):
    """Each text is a nick, a message and a group."""
    return [contact("ann", "approved@x", "Al", sub="to", approved=True), *(
        entry for number, text in enumerate(texts) for entry in (
            contact("ann", f"nick{number}@x", text, groups={"Team", text} - {""}),
            contact("bob", f"message{number}@x", message=text, sub="none", ask="in")))]


def in_order(contacts, names=tuple(contact("", ""))):
    return sorted(({name: entry[name] for name in names} for entry in contacts), key=lambda c: (c["player"], c["jid"]))


def setUpModule():
    global node, folder
    cluster = unittest.enterModuleContext(Cluster(1, ["--sync", "interval"]))
    cluster.found()
    node, folder = cluster[0], cluster.folder


class Source:
    """`exact` and `lossy` name the arguments that make the database's client write a query's rows in some form. The
    first must be read right. The second may be refused, unless the texts are tame."""

    maxDiff = None
    password_flags = ()

    def setUp(self):
        self.bucket = self.id().removeprefix("__main__.")

    def fill(self, contacts, hosts=False):
        self.db.create_tables(hosts)
        users, groups = [], []
        for entry in contacts:
            names = {"username": entry["player"], "jid": entry["jid"]}
            names |= {"server_host": entry["host"]} if hosts else {}
            users.append({**names, "nick": entry["nick"], "subscription": entry["sub"][0].upper(),
                          "ask": entry["ask"][0].upper(), "askmessage": entry["askm"], "approved": entry["approved"],
                          "created_at": entry["created_at"]})
            groups += [{**names, "grp": group} for group in entry["groups"]]
        self.db.insert("rosterusers", users)
        self.db.insert("rostergroups", groups)

    def run_import(self, *arguments, **options):
        return node.cli("roster", "import", *arguments, "--bucket", self.bucket, "--json", **options)

    def import_database(self, *flags, **options):
        return self.run_import(self.db.url, *self.password_flags, *flags, **options)

    def stored(self, *players):
        return in_order({"player": player, "approved": False, **entry} for player in players
                        for entry in node.cli_json("roster", "show", player, "--bucket", self.bucket))

    def save(self, name, form, query):
        (folder / name).write_bytes(self.db.client(*(word.replace("QUERY", query) for word in form)))
        return folder / name

    def read_back(self, *arguments):
        """None if it is refused."""
        done = self.run_import(*arguments, "--dry-run", expect=None)
        if done.returncode == 0:
            return json.loads(done.stdout)
        self.assertEqual((done.returncode, done.stdout), (1, b""), done.stderr)
        self.assertRegex(done.stderr, b"(--format|--null|mysql://).*nothing was imported")
        return None

    def test_the_database_itself_arrives_whole(self):
        contacts = [*contacts_with(TAME + ODD + LIKE_ESCAPES), contact("Ann", "nick0@x", "not ann's"),
                    contact("ann", "a\\40b@x", groups=["escaped"])]
        self.fill(contacts)
        self.db.insert("rostergroups", [{"username": "ann", "jid": "gone@x", "grp": "of nobody"}])
        self.assertEqual(json.loads(self.import_database().stdout),
                         {"players": 3, "imported": len(contacts), "left_alone": 0, "bad_rows": 0})
        self.assertEqual(self.stored("ann", "Ann", "bob"), in_order(contacts))
        self.assertEqual(json.loads(self.import_database().stdout)["imported"], 0)

    def test_hosts_are_kept_apart_and_a_bad_row_is_named(self):
        good = contact("ann", "bob@x", groups=["here"])
        self.fill([{**contact("ann", "bob@x", groups=["there"]), "host": "y"}, {**good, "host": "x"},
                   {**contact("ann", "@"), "host": "x"}], hosts=True)
        self.assertIn(b"--host", self.import_database(expect=1).stderr)
        self.assertIn(b'player "ann", contact "@"', self.import_database("--host", "x", expect=1).stderr)
        self.assertEqual(self.stored("ann"), [good])

    def test_without_the_table_of_groups_nothing_is_stored(self):
        self.fill(contacts_with(TAME))
        self.db.run("DROP TABLE rostergroups;")
        self.assertRegex(self.import_database(expect=1).stderr, b"rostergroups: .*nothing was imported")
        self.assertEqual(self.stored("ann"), [])

    def test_exports_that_lose_nothing_are_read_right(self):
        contacts = [*contacts_with(TAME + ODD + LIKE_ESCAPES), contact("ann", "a\\40b@x")]
        self.fill(contacts)
        for form in self.exact:
            with self.subTest(form):
                files = self.save("users", form, USERS), "--groups", self.save("groups", form, GROUPS)
                self.assertEqual(in_order(self.read_back(*files)), in_order(contacts))
                # In a join, mysql writes the same for a group that is named NULL as for no group.
                unseen = {"NULL"} if "--batch" in form else set()
                joined = [{**entry, "groups": sorted(set(entry["groups"]) - unseen)} for entry in contacts]
                self.assertEqual(in_order(self.read_back(self.save("join", form, JOIN))), in_order(joined))

    def test_no_export_is_misread(self):
        names = "player", "jid", "nick", "askm", "sub", "ask"
        for texts in TAME, ODD, *([text] for text in ODD):
            contacts = contacts_with(texts)
            self.fill(contacts)
            for form in self.exact + self.lossy:
                for query in (USERS, FEW) if texts in (TAME, ODD) or form in self.lossy else [FEW]:
                    with self.subTest((texts, form, query)):
                        if (found := self.read_back(self.save("users", form, query))) is not None:
                            self.assertEqual(in_order(found, names), in_order(contacts, names))
                        self.assertFalse(found is None and texts == TAME)

    def test_forms_for_a_screen_and_dumps_are_refused_by_name(self):
        contacts = contacts_with(TAME)
        self.fill(contacts)
        for form in self.drawn:
            file = self.save("users", form, JOIN)
            self.assertIn(b"drawn for a screen", self.run_import(file, expect=1).stderr)
            self.assertEqual(in_order(self.read_back(file, "--format", "plain")), in_order(contacts))
        for form in self.others:
            self.assertIn(b"is a header", self.run_import(self.save("users", form, USERS), expect=1).stderr, form)
        for dump in self.dumps():
            self.assertIn(b"a SQL dump", self.run_import("-", stdin=dump, expect=1).stderr)
        self.assertEqual(self.stored("ann"), [])


class Server(Source):
    @classmethod
    def setUpClass(cls):
        cls.db = cls.enterClassContext(cls.start())
        (folder / "password").write_text(cls.db.password + " \n")
        cls.password_flags = "--source-password-file", folder / "password"

    def test_the_password_may_come_in_other_ways_and_is_never_shown(self):
        self.fill(contacts_with(TAME))
        self.run_import(self.db.url.replace("@", f":{self.db.password}@"))
        self.run_import(self.db.url, env={**os.environ, "KINDRED_SOURCE_PASSWORD": self.db.password})
        for login, more in (":hush@", ""), (":hush%zz@", ""), (":a@hush@", "?unknown=1"):
            done = self.run_import(self.db.url.replace("@", login) + more, expect=1)
            self.assertRegex(done.stderr, b"the database: .*(denied|authentication failed|URL)")
            self.assertNotIn(b"hush", done.stderr)


class Mariadb(Server, unittest.TestCase):
    start = staticmethod(databases.mariadb)
    exact = [["--batch", "-e", "QUERY"]]
    lossy = [["--batch", "--raw", "-e", "QUERY"]]
    drawn = [["--table", "-e", "QUERY"]]
    others = [[flag, "-e", "QUERY"] for flag in ("--skip-column-names", "--vertical", "--xml", "--html")]

    def dumps(self):
        return [databases.output_of("mysqldump", *self.db.login, *flags, "ejabberd") for flags in ([], ["--compact"])]

    def test_emoji_that_mysql_had_lost_are_pointed_out_and_can_be_mended(self):
        contacts = contacts_with(TAME)
        self.fill(contacts)
        file = self.save("users", ["--default-character-set=utf8mb3", *self.exact[0]], USERS)
        self.assertRegex(self.run_import(file).stderr, b"(?s)utf8mb4.*--groups")
        self.run_import(f"mysql://ejabberd@localhost/ejabberd?socket={self.db.socket}", *self.password_flags)
        self.assertEqual(self.stored("ann", "bob"), in_order(contacts))


class Postgresql(Server, unittest.TestCase):
    start = staticmethod(databases.postgresql)
    exact = [["--csv", "-c", "QUERY"], *(["-c", f"\\copy (QUERY) TO STDOUT ({options})"] for options in (
        "HEADER", "FORMAT csv, HEADER", "FORMAT csv, HEADER, FORCE_QUOTE *", "FORMAT csv, HEADER, DELIMITER ';'"))]
    lossy = [["-A", "-c", "QUERY"], ["-A", "-F", "\t", "-c", "QUERY"],
             ["-c", "\\copy (QUERY) TO STDOUT (FORMAT csv, HEADER, DELIMITER E'\\t')"]]
    drawn = [["-c", "QUERY"]]
    others = [["-x", "-c", "QUERY"], ["-At", "-c", "QUERY"], ["-c", "\\copy (QUERY) TO STDOUT"]]

    def dumps(self):
        return [databases.output_of(databases.postgres_program("pg_dump"), *flags, self.db.url, env=self.db.environment)
                for flags in ([], ["--inserts"], ["--format=custom"])]

    def test_an_import_that_was_killed_can_be_run_again(self):
        self.db.create_tables()
        self.db.run("""INSERT INTO rosterusers (username, jid, nick, subscription, ask, askmessage)
                       SELECT 'p' || n % 1500, n || '@x', '', 'B', 'N', '' FROM generate_series(1, 6000) n""")
        before = node.figures()["objects"]
        with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
                [KINDRED, "roster", "import", self.db.url, *self.password_flags, "--bucket", self.bucket, "--node",
                 node.http_address], env={"TMPDIR": scratch}, stdout=subprocess.DEVNULL) as process:
            wait_until(lambda: node.figures()["objects"] > before, "a roster has been stored", pause=0.005)
            process.kill()
            self.assertEqual(os.listdir(scratch), [])
        tally = json.loads(self.import_database().stdout)
        self.assertEqual((tally["players"], tally["imported"] + tally["left_alone"]), (1500, 6000))
        self.assertGreater(tally["left_alone"], 0)
        self.assertEqual(len(self.stored("p0", "p999")), 8)


class Sqlite(Source, unittest.TestCase):
    exact = [["-header", "-csv", "QUERY"]]
    lossy = [["-header", "QUERY"], ["-header", "-tabs", "QUERY"]]
    drawn = [["-table", "QUERY"], ["-markdown", "QUERY"]]
    others = [["QUERY"], *(["-header", flag, "QUERY"] for flag in ("-json", "-line", "-box", "-column", "-quote"))]

    @classmethod
    def setUpClass(cls):
        cls.db = databases.Sqlite(folder)

    def dumps(self):
        return [self.db.client(".dump")]

    def test_jids_are_folded_and_rows_that_disagree_are_named(self):
        self.fill([contact("p", "Ann@Chat.Example", "one", groups=["Team"]), contact("p", "ann@chat.example", "two")])
        self.assertIn(b'the rows for "ann@chat.example" disagree', self.import_database().stderr)
        self.assertEqual([(entry["jid"], entry["nick"], entry["groups"]) for entry in self.stored("p")],
                         [("ann@chat.example", "one", ["Team"])])

    def test_the_export_of_an_empty_table_of_groups_is_refused_with_the_way_out(self):
        self.fill([contact("p", "a@x")])
        users, groups = (self.save(table, self.exact[0], f"SELECT * FROM {table}")
                         for table in ("rosterusers", "rostergroups"))
        self.assertIn(b"leave --groups out", self.run_import(users, "--groups", groups, expect=1).stderr)

    def test_a_dry_run_needs_no_cluster(self):
        self.fill(contacts_with(TAME))
        self.assertIn("Zoë 😀", kindred("roster", "import", self.db.url, "--bucket", "b", "--dry-run", "--node",
                                       node.peer_address).stdout.decode())


if __name__ == "__main__":
    unittest.main()
