"""One wrong clock makes nothing expire early, and status names it."""

from harness import ClusterTest, wait_until
from kv import Bucket, differences, sample, store
from links import link, sync
from wrong_clock import set_clock

HOUR = 3600


def clock_notes(node):
    return [note for note in node.cli_json("status")["notes"] if "clock" in note]


def wait_for_clock_notes(node, count):
    """Clocks are compared in heartbeats, so a note comes a moment after a link."""
    return wait_until(lambda: len(notes := clock_notes(node)) == count and notes, f"status has {count} notes on clocks")


class Clocks(ClusterTest):
    def start_with(self, errors):
        cluster = self.make_cluster(len(errors))
        for node, error in zip(cluster.nodes, errors):
            set_clock(node, error)
        cluster.found()
        cluster[0].set_props("b", ttl=HOUR)
        return cluster

    def check_values_last_through_every_node(self, cluster):
        data = {}
        for node in cluster.nodes:
            written = sample(5, node.name)
            store(node, written, w=len(cluster.nodes))
            data |= written
        for node in cluster.nodes:
            self.assertEqual(differences(node, data), {}, node.name)
            with Bucket(node) as bucket:
                self.assertEqual(bucket.keys(), sorted(data))

    def check_values_expire(self, cluster):
        for writer in cluster.nodes:
            writer.cli("put", "b", "brief", "--ttl", "1s", stdin=b"brief")
            wait_until(lambda: not any(differences(node, {"brief": None}) for node in cluster.nodes), "it has expired")

    def test_a_clock_that_is_ahead_is_outvoted(self):
        cluster = self.start_with([0, 0, 2 * HOUR])
        self.check_values_last_through_every_node(cluster)
        self.check_values_expire(cluster)
        self.assertRegex(wait_for_clock_notes(cluster[0], 1)[0], r"^n3 has a clock that is \d+ s ahead of the other")

    def test_a_clock_that_is_behind_is_outvoted(self):
        cluster = self.start_with([-2 * HOUR, 0, 0])
        self.check_values_last_through_every_node(cluster)
        self.check_values_expire(cluster)
        self.assertRegex(wait_for_clock_notes(cluster[1], 1)[0], r"^n1 has a clock that is \d+ s behind the other")

    def test_of_two_clocks_neither_is_enough(self):
        cluster = self.start_with([0, 2 * HOUR])
        self.check_values_last_through_every_node(cluster)
        wait_for_clock_notes(cluster[0], 2)

    def test_a_cluster_of_one_gets_its_values_back_once_its_clock_is_right(self):
        node = self.start_with([0])[0]
        store(node, sample(5))
        for error, live in ((2 * HOUR, 0), (0, 5)):
            node.stop()
            set_clock(node, error)
            node.start()
            wait_until(lambda: node.figures()["objects"] == live, f"{live} keys are live")
        self.assertEqual(differences(node, sample(5)), {})

    def test_a_backup_of_one_node_goes_by_its_source_too(self):
        main, backup = self.start_with([0]), self.make_cluster(1, ["--cluster", "backup"])
        set_clock(backup[0], 2 * HOUR)
        backup.found()
        link(main, backup)
        store(main[0], sample(5))
        sync(main)
        for cluster in main, backup:
            self.assertEqual(differences(cluster[0], sample(5)), {})
            wait_for_clock_notes(cluster[0], 1)

    def test_a_member_that_starts_alone_with_a_wrong_clock_expires_nothing(self):
        cluster = self.start_with([0, 0, 0])
        self.assertEqual(clock_notes(cluster[0]), [])
        data = sample(5)
        store(cluster[0], data, w=3)
        for node in cluster.nodes:
            node.stop()
        lone = cluster[2]
        for error in (2 * HOUR, -2 * HOUR):
            set_clock(lone, error)
            lone.start()
            written = sample(5, str(error))
            store(lone, written)
            data |= written
            self.assertEqual(differences(lone, data), {})
            wait_for_clock_notes(lone, 1)
            lone.stop()
        cluster.start()
        cluster.wait_until_settled()
        self.assertEqual(differences(cluster[0], data), {})
