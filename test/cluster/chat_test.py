"""`kindred privacy`, `offline` and `history`."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness import SharedClusterTest, wait_until

WINDOW = 10 * 24 * 3600 * 1000 << 22


class Chat(SharedClusterTest):
    def about_ann(self, kind, command, *arguments, node=None, **options):
        done = (node or self.node).cli(kind, command, "ann", *arguments, "--bucket", self.bucket, "--json", **options)
        return json.loads(done.stdout) if done.stdout else done.stderr.decode()

    def allowed(self, jid):
        return self.about_ann("privacy", "check", jid, "--roster-bucket", "rosters")["allowed"]

    def waiting(self):
        return [message["id"] for message in self.about_ann("offline", "show")]

    def post(self, message_id, text="hello"):
        self.node.cli("history", "post", self.bucket, "ann", text, "--id", message_id)

    def page(self, *arguments):
        return [int(message["id"]) for message in self.node.cli_json("history", "show", self.bucket, *arguments)]

    def test_blocks_and_rules_decide_who_may_reach_a_player(self):
        self.node.cli("roster", "befriend", "ann", "bob", "--domain", "x", "--bucket", "rosters")
        self.node.cli("privacy", "init", "--bucket", self.bucket)
        self.assertTrue(self.allowed("cat@x"))
        rules = [{"order": 2, "action": "deny"},
                 {"order": 1, "action": "allow", "type": "subscription", "value": "both"}]
        self.about_ann("privacy", "set", "friends", stdin=json.dumps(rules).encode())
        self.about_ann("privacy", "default", "friends")
        self.assertEqual((self.allowed("bob@x/pc"), self.allowed("cat@x")), (True, False))
        self.about_ann("privacy", "block", "bob@x")
        self.assertFalse(self.allowed("bob@x/pc"))
        self.assertEqual([(rule["list"], rule["order"]) for rule in self.about_ann("privacy", "show")],
                         [("", 0), ("friends", 1), ("friends", 2)])
        self.about_ann("privacy", "unblock", "bob@x")
        self.assertTrue(self.allowed("bob@x"))
        self.assertIn("is the default", self.about_ann("privacy", "remove", "friends", expect=1))
        self.assertIn("bucket of its own", self.about_ann("offline", "send", "bob@x", "hi", expect=1))

    def test_a_wrong_bucket_or_list_is_not_taken_for_an_empty_one(self):
        def check(bucket, *more, **options):
            return self.node.cli("privacy", "check", "ann", "cat@x", "--bucket", bucket, *more, **options).stderr

        self.node.cli("roster", "invite", "bob", "cat@x", "--bucket", "others")
        self.about_ann("privacy", "set", "duo", stdin=b'[{"order":1,"action":"deny","type":"group","value":"Duo"}]')
        self.assertEqual(check(self.bucket), b"")
        self.assertIn(b"is its name right?", check("mistyped", expect=1))
        self.assertIn(b"is its name right?",
                      check(self.bucket, "--list", "duo", "--roster-bucket", "mistyped", expect=1))
        self.assertIn(b"is its name right?", check(self.bucket, "--roster-bucket", "mistyped", expect=1))
        self.assertIn(b'of kind "privacy"',
                      check(self.bucket, "--list", "duo", "--roster-bucket", self.bucket, expect=1))
        self.assertIn(b"give --roster-bucket", check(self.bucket, "--list", "duo", expect=2))
        self.node.http("PUT", "/buckets/settings/keys/bob", b"dark", {"Content-Type": "text/plain"})
        self.assertIn(b"holds other data", check("settings", expect=1))
        for removal in (["privacy", "unblock"], ["roster", "remove"], ["offline", "ack"]):
            self.node.cli(*removal, "ann", "cat@x", "--bucket", "mistyped", expect=1)
        self.assertIn(b'of kind "roster"', check("others", expect=1))
        self.assertIn(b"no privacy list", check(self.bucket, "--list", "dou", expect=1))
        for kind in ("roster", "privacy", "offline"):
            self.assertIn(b"is its name right?", self.node.cli(kind, "show", "ann", "--bucket", "mistyped").stderr)

    def test_a_rule_that_would_allow_more_than_was_meant_is_refused(self):
        for mistake, named in (({"trafic": ["iq"]}, "trafic"), ({"value": "bob@x"}, "needs a type"),
                               ({"value": ["bob@x"]}, "must be a string")):
            rules = json.dumps([{"order": 1, "action": "allow", **mistake}]).encode()
            self.assertIn(named, self.about_ann("privacy", "set", "main", stdin=rules, expect=1))

    def test_messages_from_many_servers_wait_until_they_are_acknowledged(self):
        def send(number):
            return self.about_ann("offline", "send", "bob@x", "hi", node=self.cluster[number % 3])["id"]

        with ThreadPoolExecutor(8) as pool:
            ids = list(pool.map(send, range(8)))
        self.about_ann("offline", "send", "bob@x", "bye", "--id", "last")
        self.assertEqual((set(self.waiting()[:8]), self.waiting()[8:]), (set(ids), ["last"]))
        self.assertIn("full", self.about_ann("offline", "send", "bob@x", "hi", "--quota", 9, expect=1))
        self.about_ann("offline", "ack", ",".join(ids))
        self.about_ann("offline", "send", "bob@x", "hi", "--id", ids[0])
        self.about_ann("offline", "send", "bob@x", "hi", "--expire-after", "100ms")
        wait_until(lambda: self.waiting() == ["last"], "only the last message waits")

    def test_pages_cross_empty_windows_in_both_directions(self):
        ids = [window * WINDOW + offset for window in (3, 4, 200) for offset in (0, 7, WINDOW - 1)]
        for message_id in ids:
            self.post(message_id)
        ids.append(int(self.node.cli("history", "post", self.bucket, "ann", "now").stdout))
        self.assertEqual(self.page(), ids)
        self.assertEqual(self.page("--limit", 3), ids[-3:])
        self.assertEqual(self.page("--before", ids[6], "--limit", 4), ids[2:6])
        self.assertEqual(self.page("--after", ids[2], "--limit", 5), ids[3:8])
        self.assertEqual(self.page("--around", ids[6], "--limit", 5), ids[4:9])
        self.assertEqual(self.page("--before", ids[0]) + self.page("--after", ids[-1]), [])

    def test_a_deleted_message_stays_deleted_whatever_races_with_it(self):
        for message_id in (1, 2, 3):
            self.post(message_id)
        self.node.cli("history", "edit", self.bucket, 3, "changed")
        path = f"/types/history/buckets/{self.bucket}/keys/0000-{1:020}"
        read = self.node.http("GET", path)
        for message_id in (1, 2, 4):
            self.node.cli("history", "delete", self.bucket, message_id)
        late_edit = {"Content-Type": "application/json", "X-Riak-Vclock": read.headers["X-Riak-Vclock"]}
        self.assertEqual(self.node.http("PUT", path, read.body, late_edit).status, 204)
        for message_id in (2, 3, 4):
            self.post(message_id)
        self.node.cli("history", "edit", self.bucket, 2, "back", expect=1)
        [message] = self.node.cli_json("history", "show", self.bucket)
        self.assertEqual((message["id"], message["text"], bool(message["edited"])), ("3", "changed", True))
        self.assertEqual(self.node.http("GET", path).status, 404)

    def test_the_history_benchmark_runs(self):
        figures = self.node.cli_json("bench", "history", "--deleted", 50, "--rounds", 2)
        self.assertEqual(figures["purged"]["requests"], 2)
