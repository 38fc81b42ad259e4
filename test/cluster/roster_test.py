"""`kindred roster`, and the short example program."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import KINDRED, ROOT, SharedClusterTest

SAMPLE = (ROOT / "test/chat/data/roster.json").read_bytes()
GZIPPED_JSON = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
TABLE = ("username\tjid\tnick\tsubscription\task\taskmessage\tcreated_at\n"
         "ann\tbob@x\tZoë\tB\tN\t\t2022-03-01 09:00:00\n"
         "ann\tcat@x\tCat\tN\tI\tgg\\nwp\t2022-03-02 09:00:00\n"
         "bob\tann@x\tAnn\tB\tN\t\t2022-03-01 09:00:00\n")


class Rosters(SharedClusterTest):
    def setUp(self):
        super().setUp()
        self.path = f"/buckets/{self.bucket}/keys/ann"

    def roster(self, *arguments, node=None, **options):
        return (node or self.node).cli("roster", *arguments, "--bucket", self.bucket, **options)

    def contacts(self, player="ann"):
        return {entry["jid"]: entry for entry in json.loads(self.roster("show", player, "--json").stdout)}

    def states(self, player="ann"):
        return {jid: f"{entry['sub']}/{entry['ask']}" for jid, entry in self.contacts(player).items()}

    def store(self, value):
        self.assertEqual(self.node.http("PUT", self.path, value, GZIPPED_JSON).status, 204)

    def props(self):
        return json.loads(self.node.http("GET", f"/buckets/{self.bucket}/props").body)["props"]

    def test_a_roster_stored_over_http_is_shown_with_its_log_applied_and_can_be_changed(self):
        self.store(gzip.compress(SAMPLE))
        self.assertEqual(self.states(), {"sum100@chat.example": "both/none", "sum300@chat.example": "none/out"})
        self.assertIn("Zoë", self.roster("show", "ann").stdout.decode())
        self.roster("set", "ann", "sum100@chat.example", "--nick", "Top", "--note", "")
        document = json.loads(gzip.decompress(self.node.http("GET", self.path).body))
        self.assertEqual((document["v"], document["mod"], document["log"]), (1, "mod_roster_riak", []))
        self.assertEqual((document["val"][0]["nick"], document["val"][0]["priority"]), ("Top", "3"))
        self.assertEqual((self.props()["n_val"], self.props()["allow_mult"]), (3, True))

    def test_sixteen_processes_invite_one_player_at_once(self):
        self.store(gzip.compress(SAMPLE))
        for player in ("ann", "new"):
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(lambda n: self.roster("invite", player, f"s{n}@x", node=self.cluster[n % 3]), range(16)))
            invited = {jid for jid, state in self.states(player).items() if state == "none/in"}
            self.assertEqual(invited, {f"s{n}@x" for n in range(16)})
            self.assertEqual(self.node.http("GET", f"/buckets/{self.bucket}/keys/{player}").status, 200)

    def test_the_example_program_shows_the_same(self):
        done = subprocess.run([Path(KINDRED).with_name("example_invite"), *(n.pb_address for n in self.cluster.nodes)],
                              capture_output=True, text=True, timeout=120)
        self.assertEqual((done.returncode, done.stderr, done.stdout.count(" in\n")), (0, "", 16))

    def test_a_contact_goes_from_invitation_to_removal(self):
        self.roster("accept", "ann", "bob@x", expect=1)
        self.roster("invite", "ann", "bob@x", "--message", "duo?")
        self.assertEqual(self.contacts()["bob@x"]["askm"], "duo?")
        self.roster("accept", "ann", "bob@x")
        self.roster("stanza", "ann", "bob@x", "sent", "subscribe")
        self.assertEqual(self.states(), {"bob@x": "from/out"})
        self.roster("remove", "ann", "bob@x")
        self.roster("set", "ann", "bob@x", "--nick", "B", expect=1)
        self.roster("set", "ann", "bob@x", expect=2)
        self.assertEqual(self.states(), {})
        self.assertEqual((self.props()["n_val"], self.props()["document_kind"]), (5, "roster"))

    def test_a_contact_has_groups_an_approval_and_a_whole_invitation_and_the_version_follows_them(self):
        versions = []
        for command in (["add", "ann", "bob@x", "--group", "A, B", "--group", "C"],
                        ["set", "ann", "bob@x", "--add-group", "D", "--remove-group", "C"],
                        ["invite", "ann", "bob@x", "--stanza", "<presence/>"],
                        ["add", "ann", "cat@x", "--approved", "true"],
                        ["invite", "ann", "cat@x"]):
            self.roster(*command)
            versions.append(self.roster("version", "ann").stdout)
        self.assertEqual(len(set(versions)), 5)
        self.assertEqual(self.states(), {"bob@x": "none/in", "cat@x": "from/none"})
        self.assertEqual(self.contacts()["bob@x"]["ask_stanza"], "<presence/>")
        self.roster("stanza", "ann", "bob@x", "received", "unsubscribe")
        self.assertEqual(self.contacts()["bob@x"]["groups"], ["A, B", "D"])
        self.roster("set", "ann", "bob@x", "--group", "")
        self.assertEqual((self.contacts()["bob@x"]["groups"], self.contacts()["bob@x"]["group"]), ([], "**Default"))

    def test_befriending_is_safe_to_repeat_and_a_full_roster_leaves_no_half(self):
        self.roster("stanza", "ann", "bob@x", "sent", "subscribe")
        for _ in range(2):
            self.roster("befriend", "ann", "bob", "--domain", "x")
        self.assertEqual((self.states(), self.states("bob")), ({"bob@x": "both/none"}, {"ann@x": "both/none"}))
        self.roster("befriend", "cat", "bob", "--domain", "x", "--max-contacts", 1, expect=1)
        self.assertEqual(self.states("cat"), {})

    def test_a_damaged_sibling_is_named_and_kept_and_the_others_stay_in_use(self):
        self.node.set_props(self.bucket, allow_mult=True)
        self.store(b"not gzip")
        self.assertIn('key "ann"', self.roster("show", "ann", expect=1).stderr.decode())
        self.store(gzip.compress(SAMPLE))
        self.store(gzip.compress(SAMPLE[:100]))
        for command in (["show", "ann"], ["invite", "ann", "cat@x"], ["remove", "ann", "sum300@chat.example"],
                        ["set", "ann", "sum100@chat.example", "--nick", "Top"]):
            self.assertIn('key "ann"', self.roster(*command).stderr.decode())
        self.assertEqual(self.states(), {"sum100@chat.example": "both/none", "cat@x": "none/in"})
        self.assertEqual(self.contacts()["sum100@chat.example"]["nick"], "Top")
        self.assertIn(b"not gzip", self.node.http("GET", self.path, headers={"Accept": "multipart/mixed"}).body)

    def test_the_node_merges_siblings_near_the_limit_and_keeps_a_damaged_one(self):
        def invitation(number):
            add = {"type": "add", "ts": 5, "val": {"jid": f"s{number}@x"}}
            return gzip.compress(json.dumps({"log": [add]}).encode())

        self.node.set_props(self.bucket, allow_mult=True)
        self.store(b"not gzip")
        self.node.set_props(self.bucket, document_kind="roster")
        for number in range(250):
            self.store(invitation(number))
        self.assertEqual(len(self.contacts()), 250)
        self.assertIn(b"not gzip", self.node.http("GET", self.path, headers={"Accept": "multipart/mixed"}).body)

    def test_an_import_can_be_repeated_and_overrides_no_change(self):
        self.roster("import", "-", stdin=TABLE.encode())
        self.assertEqual(self.states(), {"bob@x": "both/none", "cat@x": "none/in"})
        self.assertEqual(self.contacts()["cat@x"]["askm"], "gg\nwp")
        self.roster("set", "ann", "bob@x", "--nick", "")
        self.roster("remove", "ann", "cat@x")
        again = (TABLE + "ann\tdan@x\tDan\tX\tN\t\t\nann\teve@x\tÈve\tT\tN\t\t\n").encode("utf-16")
        done = self.roster("import", "-", "--encoding", "utf-16", "--json", stdin=again, expect=1)
        self.assertIn("line 5:", done.stderr.decode())
        self.assertIn("1 row and 0 rosters", done.stderr.decode())
        self.assertEqual(json.loads(done.stdout), {"players": 2, "imported": 1, "left_alone": 3, "bad_rows": 1})
        self.assertEqual({jid: entry["nick"] for jid, entry in self.contacts().items()}, {"bob@x": "", "eve@x": "Ève"})

    def test_a_file_with_a_row_cut_in_two_stores_nothing(self):
        cut = b"username|jid|subscription|ask|askmessage\nann|bob@x|B|N|\nann|cat@x|N|I|gg\nwp\n"
        self.assertRegex(self.roster("import", "-", stdin=cut, expect=1).stderr, b"line 4: .*cut a row in two")
        self.assertEqual(self.contacts(), {})

    def test_a_second_import_adds_the_groups(self):
        groups = self.temporary_folder() / "groups.csv"
        groups.write_text("username,jid,grp\nann,bob@x,Team\nann,bob@x,Family\n")
        self.assertIn(b"--groups", self.roster("import", "-", stdin=TABLE.encode()).stderr)
        self.roster("set", "ann", "bob@x", "--nick", "Mine")
        self.roster("import", "-", "--groups", groups, stdin=TABLE.encode())
        self.assertEqual([self.contacts()["bob@x"][name] for name in ("nick", "groups")], ["Mine", ["Family", "Team"]])

    def test_the_benchmark_replays_the_graph_in_a_snapshot_and_leaves_its_rosters_alone(self):
        self.roster("import", "-", stdin=TABLE.encode())
        before = self.node.http("GET", self.path).body
        path = self.node.cli("snapshot", "create", self.temporary_folder()).stdout.decode().splitlines()[-1]
        replay = ["bench", "--snapshot", path, "--rate", 30, "--duration", "1s", "--bucket", "re", "--roster-bucket"]
        figures = self.node.cli_json(*replay, self.bucket)
        self.assertEqual((figures["players"], figures["friendships"], figures["errors"]), (2, 2, 0))
        self.assertEqual([figures[kind]["requests"] for kind in ("logins", "invitations", "messages")], [9, 3, 18])
        self.assertEqual(self.node.http("GET", self.path).body, before)
        self.assertIn(b"no roster", self.node.cli(*replay, "elsewhere", expect=1).stderr)

    def test_the_benchmark_runs_and_its_roster_is_under_10_kb(self):
        figures = self.node.cli_json("bench", "roster", "--rounds", 2)
        self.assertLess(figures["stored_bytes"], 10_000)
