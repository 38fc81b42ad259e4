"""`kindred mam`, and the retention of archives and channels."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from chat_documents import leave_running
from harness import ClusterTest, SharedClusterTest, wait_until

DAY = 86400


def mam(node, bucket, command, *arguments, **options):
    return node.cli("mam", command, "ann", *arguments, "--bucket", bucket, "--json", **options)


def shown(node, bucket, *arguments):
    """The page's ids, and the total."""
    page = json.loads(mam(node, bucket, "show", *arguments).stdout)
    return [message["id"] for message in page["messages"]], page["total"]


def add_many(nodes, bucket, ids, *arguments):
    def add(number):
        mam(nodes[number % len(nodes)], bucket, "add", f"p{number % 2}@x/pc", "<m/>", "--id", ids[number], *arguments)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(len(ids))))


def keys(node, path):
    return json.loads(node.http("GET", f"{path}/keys?keys=true").body)["keys"]


def id_from(seconds_ago):
    return int((time.time() - seconds_ago - 1420070400) * 1000) << 22


class Archives(SharedClusterTest):
    def mam(self, *arguments, **options):
        return mam(self.node, self.bucket, *arguments, **options)

    def shown(self, *arguments):
        return shown(self.node, self.bucket, *arguments)

    def test_messages_are_added_paged_filtered_and_trimmed(self):
        for day, other in enumerate(["bob@x", "cy@x", "Bob@x/pc"], 1):
            self.mam("add", other, f"<m>{day}🎮</m>", "--id", day, "--time", f"2024-05-0{day}T14:00:00.5+02:00")
        self.assertEqual(json.loads(self.mam("show", "--first", "--limit", 1).stdout), {
            "messages": [{"id": "1", "time": "2024-05-01T12:00:00.500000Z", "with": "bob@x", "stanza": "<m>1🎮</m>"}],
            "total": 3, "complete": False})
        self.assertEqual(self.shown("--limit", 2), (["2", "3"], 3))
        self.assertEqual(self.shown("--with", "bob@x", "--before", 3), (["1"], 2))
        self.assertEqual(self.shown("--start", "2024-05-02T00:00:00Z", "--end", "1d", "--after", 2), (["3"], 2))
        self.assertIn(b"another message", self.mam("add", "bob@x", "<other/>", "--id", 1, expect=1).stderr)
        self.mam("show", "--start", "yesterday", expect=2)
        self.mam("trim", expect=2)
        self.assertEqual(json.loads(self.mam("trim", "--keep", 1).stdout), {"removed": 2})
        self.assertEqual(self.shown(), (["3"], 1))
        self.assertIn(b"trimmed", self.mam("show", "--after", 1, expect=1).stderr)

    def test_writers_on_every_node_repeat_their_ids_and_each_message_is_there_once(self):
        ids = [f"m{number}" for number in range(40)]
        add_many(self.cluster.nodes, self.bucket, ids + ids[:20])
        listed, total = self.shown()
        self.assertEqual((sorted(listed), total), (sorted(ids), 40))
        self.assertEqual(self.shown("--with", "p1@x", "--limit", 0), ([], 20))
        self.mam("trim", "--keep", 0)
        self.assertEqual(self.shown(), ([], 0))
        self.assertEqual([key for key in keys(self.node, f"/buckets/{self.bucket}") if "/m/" in key], [])

    def test_retention_hides_and_then_deletes_archived_messages_that_are_already_stored(self):
        add_many([self.node], self.bucket, [f"old{number}" for number in range(34)], "--time", "3d")
        self.mam("add", "p0@x", "<m/>", "--id", "new")
        self.node.set_props(self.bucket, retention=DAY)
        self.assertEqual(self.shown("--first"), (["new"], 1))
        self.node.set_props(self.bucket, retention=0)
        self.assertEqual(self.shown("--limit", 0), ([], 35))
        self.node.set_props(self.bucket, retention=1)
        wait_until(lambda: not any("/m/" in key for key in keys(self.node, f"/buckets/{self.bucket}")), "they are gone")
        self.node.set_props(self.bucket, retention=0)
        self.assertEqual(self.shown("--end", "1d"), ([], 0))

    def test_retention_is_only_for_messages_and_an_archive_takes_no_ttl(self):
        def refusal(**props):
            return self.node.http("PUT", f"/buckets/{self.bucket}/props", json.dumps({"props": props}),
                                  {"Content-Type": "application/json"}).body

        self.assertIn(b"set ttl", refusal(retention=60))
        self.assertIn(b"kindred mam init", self.mam("trim", "--keep", 1, expect=1).stderr)
        self.node.cli("mam", "init", "--bucket", self.bucket)
        self.assertIn(b"set retention", refusal(ttl=60))

    def test_retention_hides_and_then_deletes_a_channels_old_messages_even_if_just_edited(self):
        def history(*arguments):
            return self.node.cli_json("history", *arguments, "--type", "kept")

        def keep_for(seconds):
            self.node.cli("type", "update", "kept", json.dumps({"props": {"retention": seconds}}))

        old, future = id_from(30 * DAY), id_from(-3600)
        for number in (old, future):
            history("post", "lobby", "ann", "hi", "--id", number)
        history("edit", "lobby", old, "edited")
        keep_for(DAY)
        for page in ([], ["--after", 1], ["--before", future + 1], ["--around", old]):
            self.assertEqual([message["id"] for message in history("show", "lobby", *page)], [str(future)])
        keep_for(1)
        wait_until(lambda: len(keys(self.node, "/types/kept/buckets/lobby")) == 1, "the old message is deleted")

    def test_an_edit_does_not_restart_a_ttl(self):
        def expiry():
            (line,) = self.node.cli("export", "--type", "brief").stdout.splitlines()
            return [sibling["expires"] for sibling in json.loads(line)["siblings"]]

        self.node.cli("type", "create", "brief", json.dumps({"props": {"document_kind": "message", "ttl": DAY}}))
        posted = self.node.cli_json("history", "post", "lobby", "ann", "hi", "--type", "brief")["id"]
        before = expiry()
        self.node.cli("history", "edit", "lobby", posted, "edited", "--type", "brief")
        self.assertEqual(expiry(), before)

    def test_the_benchmark_finds_the_totals_that_it_expects(self):
        figures = self.node.cli_json("bench", "archive", "--messages", 1000, "--rounds", 1, timeout=300)
        self.assertEqual(figures["from_time_large"]["requests"], 1)


class LoneNode(ClusterTest):
    def test_what_a_lone_node_archived_is_merged_in_and_a_repeat_counts_once(self):
        cluster = self.start_cluster(3, ["--repair-interval", "1s"])
        lone, *others = cluster.nodes
        mam(lone, "a", "add", "p0@x", "<m/>", "--id", "first")
        leave_running(cluster, lone)
        add_many([lone], "a", ["both", "alone"])
        self.assertEqual(shown(lone, "a", "--limit", 0), ([], 3))
        leave_running(cluster, *others)
        add_many(others, "a", ["both"] + [f"m{number}" for number in range(35)])
        leave_running(cluster, *cluster.nodes)
        wait_until(lambda: all("alone" in shown(node, "a")[0] for node in cluster.nodes), "the sides have merged")
        ids, total = shown(lone, "a")
        self.assertEqual((len(set(ids)), len(ids), total), (38, 38, 38))
