"""A chat server's wrong clock hides nothing, removes nothing and revives nothing."""

import json
import subprocess
import time
from types import SimpleNamespace

from chat_documents import store, stored
from harness import KINDRED, PATIENCE, SharedClusterTest
from wrong_clock import set_clock

DAY = 24 * 3600


class WrongClock(SharedClusterTest):
    def run_at(self, seconds_ahead, *arguments):
        server = SimpleNamespace()
        set_clock(server, seconds_ahead)
        done = subprocess.run([*server.launcher, KINDRED, *arguments, "--json", "--node", self.node.http_address],
                              capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def about_ann(self, seconds_ahead, kind, command, *arguments):
        return self.run_at(seconds_ahead, kind, command, "ann", *arguments, "--bucket", self.bucket)

    def test_offline_messages_expire_by_the_time_of_the_cluster(self):
        for name, ahead in (("right", 0), ("slow", -DAY), ("fast", DAY)):
            self.about_ann(ahead, "offline", "send", "bob@x", "hi", "--id", name, "--expire-after", "1h")
        for ahead in (DAY, 0):
            self.assertEqual([message["id"] for message in self.about_ann(ahead, "offline", "show")],
                             ["right", "slow", "fast"])

    def test_recent_removals_are_not_forgotten(self):
        path = f"/buckets/{self.bucket}/keys/ann"
        removed = {f"s{number}@x": time.time_ns() // 1000 for number in range(20)}
        store(self.node, path, {"val": [], "stamps": {"val": [], "removed": removed}})
        self.about_ann(100 * DAY, "roster", "invite", "bob@x")
        self.assertEqual(stored(self.node, path)["stamps"]["removed"], removed)

    def test_an_add_loses_to_a_later_removal_that_did_not_see_it(self):
        self.about_ann(100 * DAY, "roster", "invite", "bob@x")
        store(self.node, f"/buckets/{self.bucket}/keys/ann",
              {"log": [{"type": "del", "ts": (int(time.time()) + 60) * 10**6, "val": ["bob", "x", ""]}]})
        self.assertEqual(self.about_ann(0, "roster", "show"), [])

    def test_history_is_in_order_and_whole_for_every_reader(self):
        for text, ahead in (("first", 30 * DAY), ("second", 0), ("third", -30 * DAY)):
            self.run_at(ahead, "history", "post", self.bucket, "ann", text)
        self.run_at(0, "history", "post", self.bucket, "ann", "future", "--id", str(2**63 - 1))
        for ahead in (0, -30 * DAY):
            self.assertEqual([message["text"] for message in self.run_at(ahead, "history", "show", self.bucket)],
                             ["first", "second", "third", "future"])
