"""Copies of data folders: beside their originals, in their place, and forked into a cluster of their own."""

import shutil
from contextlib import suppress

import links
import wire
from harness import ClusterTest, kindred, wait_until
from kv import differences, erase, sample, store
from notes import wait_for_note
from receiver import Receiver, figures, submit


def members_flag(cluster):
    return ["--members", ",".join(f"{node.name}={node.peer_address}" for node in cluster.nodes)]


def stop(nodes):
    for node in nodes:
        node.stop()


class CopyTest(ClusterTest):
    def setUp(self):
        self.data = sample(50)

    def start_original(self, size=3, flags=()):
        cluster = self.start_cluster(size, flags)
        store(cluster[0], self.data, w=size)
        return cluster

    def copy(self, original):
        """Stops the original. The copies have new ports and a --members of their own, and are not started."""
        stop(original.running())
        copies = self.make_cluster(len(original.nodes))
        for node, copy in zip(original.nodes, copies.nodes):
            shutil.copytree(node.data_dir, copy.data_dir)
            copy.flags += members_flag(copies)
        return copies

    def assert_takes_no_write(self, node):
        self.assertEqual(node.http("PUT", "/buckets/b/keys/key0", b"x", {"Content-Type": "text/plain"}).status, 503)

    def assert_whole(self, cluster):
        cluster.wait_until_settled()
        cluster[0].cli("repair", "--wait")
        self.assertEqual([entry["peer"] for entry in cluster[-1].status()["nodes"]],
                         [node.peer_address for node in cluster.nodes])
        self.assertEqual(differences(cluster[0], self.data, pr=len(cluster.nodes)), {})

    def start_with_outside_effects(self):
        """A cluster of one with a backup, and a job that waits for a receiver which refuses it."""
        original = self.start_original(1, ["--shards", 2])
        backup = self.start_cluster(1, ["--cluster", "backup"])
        links.link(original, backup)
        links.sync(original)
        receiver = self.enterContext(Receiver(lambda _: 503))
        original[0].cli("delivery", "add", "hook", receiver.url, "--first-retry", "100ms", "--longest-retry", "200ms")
        return original, backup, receiver, submit(original[0], "hook")


class Copies(CopyTest):
    def test_copies_beside_their_originals_change_nothing_whichever_originals_are_stopped(self):
        original = self.start_original()
        for stopped in 0, 1, 3:
            with self.subTest(stopped=stopped):
                copies = self.copy(original)
                for node in original[stopped:]:
                    node.start()
                for copy in copies.nodes:
                    copy.launch()
                for copy in copies.nodes:
                    wait_for_note(copy, "cluster fork")
                    with suppress(wire.ServerError):
                        erase(copy, self.data)
                    self.assertEqual(copy.status()["ready"], stopped == 3)
                original.start()
                self.assert_whole(original)
                stop(copies.nodes)

    def test_a_second_process_with_a_members_id_serves_nothing_and_both_sides_say_so(self):
        original = self.start_original()
        copy = self.copy(original)[0]
        copy.flags = original[0].flags
        original.start()
        copy.start(ready=False)
        wait_for_note(copy, f"the original n1 has run at {original[0].peer_address}")
        for node in original.nodes:
            wait_for_note(node, f"second process at {copy.peer_address}")
        self.assert_takes_no_write(copy)
        store(original[0], sample(5, "later"), pw=3)

        stop([original[0], copy])
        copy.start(ready=False)
        self.assert_takes_no_write(copy)
        original.start()
        self.assert_whole(original)

    def test_an_outdated_copy_does_not_take_the_place_of_a_member_that_is_down(self):
        original = self.start_original()
        copy = self.copy(original)[0]
        copy.flags = original[0].flags
        original.start()
        original[0].stop()
        copy.start(ready=False)
        self.assert_takes_no_write(copy)
        original.start()
        self.assert_whole(original)

    def test_a_member_moves_by_a_copy_and_the_folder_left_behind_gets_no_place(self):
        cluster = self.start_original()
        moved, left_behind = self.copy(cluster)[0], cluster[0]
        moved.flags = left_behind.flags
        cluster.nodes[0] = moved
        cluster.start()
        self.assert_whole(cluster)
        self.assertEqual(moved.status()["notes"], [])

        self.addCleanup(left_behind.stop)
        left_behind.start(ready=False)
        wait_for_note(left_behind, f"another process with its id runs at {moved.peer_address}")
        self.assert_takes_no_write(left_behind)
        self.assert_whole(cluster)

    def test_members_move_one_at_a_time_or_all_at_once(self):
        cluster = self.start_original()
        for moving in [cluster[0]], [cluster[2]], cluster.nodes:
            stop(moving)
            for node in moving:
                node.take_new_ports()
            for node in moving:
                node.flags = members_flag(cluster)
            cluster.start()
            self.assert_whole(cluster)
            self.assertEqual(cluster[0].status()["notes"], [])

    def test_a_copy_feeds_neither_backup_nor_receiver_until_its_move_is_confirmed(self):
        original, backup, receiver, job = self.start_with_outside_effects()
        copies = self.copy(original)
        receiver.react = lambda _: 200
        copies.start()
        erase(copies[0], self.data)
        wait_for_note(copies[0], "cluster confirm-move")
        self.assertIn("unconfirmed", links.link_status(copies)["problem"])
        copies[0].cli("replication", "sync", "backup", "--wait", expect=1)
        self.assertEqual(differences(backup[0], self.data), {})
        self.assertEqual(receiver.successes, [])

        copies[0].cli("cluster", "confirm-move")
        receiver.wait_for([job])
        wait_until(lambda: not differences(backup[0], dict.fromkeys(self.data)), "the backup has the deletes")


class Fork(CopyTest):
    def fork(self, copies, node, *flags, name="staging", **options):
        return kindred("cluster", "fork", "--data-dir", node.data_dir, "--cluster", name, *members_flag(copies), *flags,
                       **options)

    def test_forked_copies_are_a_cluster_of_their_own_with_all_the_data(self):
        original = self.start_original(flags=["--shards", 2])
        original[0].cli("type", "create", "sets", '{"props":{"datatype":"set"}}')
        copies = self.copy(original)
        original.start()
        for copy in copies.nodes:
            copy.flags += ["--cluster", "staging"]
            self.assertIn(b"cluster fork", kindred(*copy.serve_arguments(), expect=1, timeout=15).stderr)
            self.assertEqual(self.fork(copies, copy).stdout, self.fork(copies, copy).stdout)
        copies.start()
        status = copies[0].status()
        self.assertEqual((status["cluster"], status["notes"], status["pending_transfers"]), ("staging", [], 0))
        self.assertEqual([entry["objects"] for entry in status["nodes"]], [50] * 3)
        self.assertEqual(differences(copies[1], self.data, pr=3), {})
        copies[2].cli("type", "show", "sets")

        erase(copies[0], self.data)
        self.assert_whole(original)
        links.link(original, copies, name="staging")
        store(original[0], sample(5, "later"))
        links.sync(original, "staging")
        self.assertEqual(differences(copies[0], sample(5, "later")), {})

    def test_a_fork_has_no_links_and_keeps_its_jobs_paused(self):
        original, backup, receiver, job = self.start_with_outside_effects()
        copies = self.copy(original)
        receiver.react = lambda _: 200
        self.fork(copies, copies[0])
        copies.start()
        erase(copies[0], self.data)
        self.assertEqual(copies[0].status()["replication"], [])
        self.assertEqual(figures(copies[0], "hook")["state"], "paused")
        self.assertEqual((differences(backup[0], self.data), receiver.successes), ({}, []))
        copies[0].cli("delivery", "resume", "hook")
        receiver.wait_for([job])

    def test_a_fork_that_would_do_harm_is_refused_and_changes_nothing(self):
        original = self.start_original(2)
        self.assertIn(b"in use", self.fork(original, original[0], expect=1).stderr)
        copies = self.copy(original)
        self.assertIn(b"--force", self.fork(copies, original[0], expect=1).stderr)
        self.assertIn(b"another --cluster", self.fork(copies, copies[0], name="kindred", expect=1).stderr)
        lone = self.make_cluster(1)
        self.assertIn(b'lacks "n2"', self.fork(lone, copies[0], expect=1).stderr)
        self.assertIn(b"no folder", self.fork(lone, lone[0], expect=1).stderr)
        lone[0].data_dir.mkdir()
        self.assertIn(b"not a Kindred data folder", self.fork(lone, lone[0], expect=1).stderr)
        original.start()
        self.assert_whole(original)
