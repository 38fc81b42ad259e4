"""The dashboard, in headless Chromium."""

import gzip
import unittest

from browser import Browser
from harness import Cluster, wait_until
from kv import Bucket
from links import link
from samples import put, put_roster_siblings
from secured import secure

MARKUP = "<img src=x onerror='window.ran = true'><script>window.ran = true</script>"


class DashboardTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())
        cls.cluster = cls.enterClassContext(Cluster(3))
        cls.cluster.found()
        cls.node = cls.cluster[0]

    def open(self, node):
        self.addCleanup(self.browser.open, "about:blank")
        self.browser.complaints()
        self.browser.open(f"http://{node.http_address}/dashboard")
        self.browser.wait_for("#members td")

    def inspect(self, bucket, key):
        self.browser.type("[name=bucket]", bucket)
        self.browser.type("[name=key]", key)
        self.browser.click("#inspect button")
        self.browser.wait_for("#inspection > h3", key)

    def test_it_shows_the_ring_the_members_and_live_traffic_with_nothing_from_elsewhere(self):
        self.open(self.node)
        self.assertEqual(self.browser.texts("#members .badge"), ["up"] * 3)
        owners = self.browser.run("""return [...document.querySelectorAll('#ring [data-member]')]
            .filter((path) => path.getTotalLength() > 0).map((path) => path.dataset.member)""")
        self.assertEqual(sorted(owners), ["n1", "n2", "n3"])
        pieces = self.browser.run("""return [...document.querySelectorAll('#ring [data-member]')]
            .flatMap((path) => path.getAttribute('d').match(/M/g)).length""")
        self.assertLessEqual(pieces, 3 + 6 + 6, "arcs with the same owners are drawn together")

        with Bucket(self.cluster[1]) as bucket:
            def reads_are_drawn():
                bucket.read("popular")
                return self.browser.texts("#throughput-legend b")[0] != "0" and self.browser.texts("#latency .curve")

            wait_until(reads_are_drawn, "the charts show another node's reads")
        self.browser.wait_for("#hottest a", "popular")
        fetched = self.browser.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
        self.assertEqual({url.split("/")[2] for url in fetched}, {self.node.http_address})
        self.assertEqual(self.browser.complaints(), [])

    def test_the_inspector_unzips_siblings_and_shows_their_merge(self):
        put_roster_siblings(self.node, "rosters", "sum1", "Zoë", "정글러")
        put(self.node, "ids", "..", gzip.compress(b'{"id":9007199254740993}'))
        self.open(self.node)
        self.inspect("rosters", "sum1")
        self.assertEqual(sorted(("Zoë" in text, "정글러" in text) for text in self.browser.texts(".sibling pre")),
                         [(False, True), (True, False)])
        self.assertRegex(self.browser.texts(".merge pre")[0], "(?s)Zoë.*정글러")
        self.assertEqual(self.browser.texts("#inspection .badge"), ["current"] * 3)
        self.inspect("ids", "..")
        self.assertEqual(self.browser.texts(".sibling pre"), ['{\n  "id": 9007199254740993\n}'])
        self.assertEqual(self.browser.complaints(), [])

    def test_a_key_named_script_stays_text(self):
        put(self.node, MARKUP, "<script>", MARKUP.ljust(2 ** 20), MARKUP)
        self.open(self.node)
        self.browser.wait_for("#notes", '"<script>"')
        self.assertEqual(self.browser.texts("#largest a")[0], "<script>")
        self.browser.click("#largest a")
        self.browser.wait_for(".sibling pre", MARKUP)
        self.assertEqual(self.browser.run("return [document.scripts.length, document.images.length, window.ran]"),
                         [1, 0, None])
        self.assertEqual(self.browser.complaints(), [])

    def test_the_policy_lets_the_page_load_no_stored_value_as_a_script_or_style(self):
        policy = self.node.http("GET", "/dashboard").headers["Content-Security-Policy"]
        self.assertRegex(policy, r"default-src 'none'; script-src 'sha256-[^ ]+'; style-src 'sha256-[^ ]+';")

    def test_over_tls_a_monitor_sees_the_figures_and_no_values(self):
        cluster = self.enterContext(Cluster(1))
        root = secure(cluster)
        cluster.found()
        put(cluster[0], "b", "k", "private")
        user = root.add_user(cluster[0], "watcher", "monitor")
        self.addCleanup(self.browser.open, "about:blank")
        self.browser.open(f"https://{user.name}:{user.password}@{cluster[0].http_address}/dashboard")
        self.browser.wait_for("#largest a", "k")
        self.browser.click("#largest a")
        self.browser.wait_for("#inspection .bad", "denied")

    def test_it_shows_a_transfer_a_link_a_lost_member_and_its_own_node_falling_silent(self):
        main = self.enterContext(Cluster(2, ["--transfer-rate", "1KiB"]))
        far = self.enterContext(Cluster(1, ["--cluster", "far"]))
        main.found()
        far.found()
        link(main, far)
        main[0].cli("replication", "pause", "backup")
        for number in range(20):
            put(main[0], "b", f"key{number}", "x" * 20_000)
        main.add()
        main[0].cli("cluster", "commit")
        self.open(main[0])
        self.browser.wait_for("#transfers td", "n3")
        self.browser.wait_for("#replication .badge", "paused")
        self.browser.wait_for("#notes code", "kindred replication resume backup")

        main[1].kill()
        self.browser.wait_for("#verdict", "1 member down")
        self.browser.wait_for("#ring [data-member=n2].faded")
        self.assertEqual(self.browser.complaints(), [])
        main[0].kill()
        self.browser.wait_for("#verdict", "No answer")
