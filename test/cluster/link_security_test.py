"""Keys and protocol versions on the links between nodes and between clusters."""

import json
import shutil

from harness import ClusterTest, Node, kindred, wait_until
from kv import differences, erase, sample, store, total
from links import link, link_status, wait_until_sent
from mock_peer import GREETING, HELLO, VERSIONS, MockPeer, cluster_in, encode


def own_keys(path):
    return json.loads(path.read_text())["own"]


def public_key(path, index=0):
    return own_keys(path)[index]["public"]


def trust(path, cluster, other, role):
    kindred("key", "trust", path, cluster, public_key(other), "--as", role)


def wait_for_line(node, text):
    wait_until(lambda: text in node.log(), f"{node.name} has logged {text!r}")


def answer_to(mock, say):
    return wait_until(lambda: say() or mock.receive(), "the node has answered")


class KeyTest(ClusterTest):
    def make_key(self):
        path = self.temporary_folder() / "link.key"
        kindred("key", "create", path)
        return path

    def start_named(self, name, key, size=1, flags=()):
        return self.start_cluster(size, ["--cluster", name, "--link-key", key, "--shards", "1", *flags])

    def change_keys(self, cluster, *arguments):
        """Returns when every node has read the changed file."""
        before = [node.log().count("has changed") for node in cluster.nodes]
        kindred("key", *arguments)
        for node, count in zip(cluster.nodes, before):
            wait_until(lambda: node.log().count("has changed") > count, f"{node.name} has read its keys")


class KeyFileTest(KeyTest):
    def test_a_key_file_is_private_never_overwritten_and_shows_no_secret(self):
        path, other = self.make_key(), self.make_key()
        [pair] = own_keys(path)
        self.assertIn(b"File exists", kindred("key", "create", path, expect=1).stderr)
        trust(path, "far", other, "both")
        self.assertEqual((path.stat().st_mode & 0o777, own_keys(path)), (0o600, [pair]))
        self.assertEqual(kindred("key", "show", path).stdout.decode().splitlines(),
                         [f"{pair['public']}  this cluster, in use",
                          f"{public_key(other)}  cluster far, source and destination"])
        self.assertIn(b"in use", kindred("key", "remove", path, pair["public"], expect=1).stderr)
        self.assertIn(b"own key", kindred("key", "trust", path, "x", pair["public"], "--as", "both", expect=1).stderr)
        self.assertIn(b"64 digits", kindred("key", "trust", path, "x", "abc", "--as", "both", expect=2).stderr)

    def test_a_change_through_a_link_reaches_the_file_itself(self):
        path = self.make_key()
        link = path.with_name("link")
        link.symlink_to(path)
        trust(link, "far", self.make_key(), "both")
        self.assertIn(b"cluster far", kindred("key", "show", path).stdout)

    def test_a_node_refuses_a_key_file_that_it_cannot_rely_on(self):
        path = self.make_key()
        good, secret = path.read_text(), own_keys(path)[0]["secret"]
        node = Node("n1", path.parent, ["--link-key", path])
        for text, mode, cause in [
                (good, 0o644, "chmod 600"),
                (good, 0o620, "chmod 600"),
                (good[:-20], 0o600, "damaged"),
                (good.replace(secret, secret[::-1]), 0o600, "does not match"),
                (good.replace('keys": 1', 'keys": 2'), 0o600, "format 2"),
                ("{}", 0o600, "kindred key create"),
                (None, None, "No such file")]:
            with self.subTest(cause=cause):
                path.unlink()
                if text:
                    path.write_text(text)
                    path.chmod(mode)
                said = kindred(*node.serve_arguments(), expect=1).stderr.decode()
                self.assertRegex(said, f"{path}.*{cause}")
                self.assertNotIn(secret, said)


class MemberTest(KeyTest):
    def test_only_a_node_with_the_clusters_key_may_join_and_both_sides_say_why(self):
        key = self.make_key()
        cluster = self.start_named("main", key)
        for name, flags, its_line, our_line in [
                ("wrong", ["--link-key", self.make_key()], "does not prove a key", "expects this node to have another"),
                ("keyless", [], "start this node with --link-key", "runs without --link-key")]:
            node = Node(name, cluster.folder, ["--cluster", "main", "--join", cluster[0].peer_address, *flags])
            cluster.nodes.append(node)
            node.start(ready=False)
            wait_for_line(node, f'cannot connect to "{cluster[0].peer_address}"')
            wait_for_line(node, its_line)
            wait_for_line(cluster[0], our_line)
            self.assertEqual(cluster[0].cli_json("cluster", "plan")["changes"], [])
            node.stop()
        cluster.add()
        self.assertNotIn(own_keys(key)[0]["secret"], cluster.logs(1000))

    def test_a_member_that_came_back_without_its_key_is_reached_once_it_has_it_again(self):
        cluster = self.start_named("main", self.make_key(), 2)
        flags = cluster[1].flags
        cluster[1].stop()
        cluster[1].flags = flags[:2] + flags[4:]
        cluster[1].start(ready=False)
        wait_for_line(cluster[0], f'cannot connect to "{cluster[1].peer_address}"')
        cluster[1].stop()
        cluster[1].flags = flags
        cluster.start()

    def test_what_a_frame_may_do_follows_from_the_key_that_it_came_with(self):
        key, linked, stranger = self.make_key(), self.make_key(), self.make_key()
        trust(key, "far", linked, "both")
        node = self.start_named("main", key)[0]
        [ours], [theirs], [unknown] = own_keys(key), own_keys(linked), own_keys(stranger)

        with MockPeer(node, ours, unknown, listens_as=ours) as mock:
            mock.say_hello("main")
            wait_for_line(node, f"its key {unknown['public']} is not in {key}")
            self.assertIsNone(mock.receive())
        with MockPeer(node, ours, theirs, listens_as=ours) as mock:
            mock.say_hello("main")
            wait_for_line(node, 'cluster "far", which may replicate but not act as a member')
            self.assertIsNone(mock.receive())
        with MockPeer(node, ours, ours) as mock:
            hello = answer_to(mock, lambda: mock.say_hello("main"))
            self.assertEqual(hello[1], HELLO)
        with MockPeer(node, ours, theirs) as mock:
            mock.greet(cluster_in(hello))
            wait_for_line(node, 'trusted for cluster "far", but it speaks for cluster "main"')
            self.assertIsNone(mock.receive())
            self.assertEqual(answer_to(mock, lambda: mock.greet(5))[1], GREETING)


class LinkedClusterTest(KeyTest):
    def test_a_link_needs_trust_on_both_sides_and_runs_only_the_way_that_is_trusted(self):
        main_key, far_key = self.make_key(), self.make_key()
        quick = ["--repair-interval", "1s", "--tombstone-grace", "1s"]
        main, far = self.start_named("main", main_key, flags=quick), self.start_named("far", far_key, flags=quick)

        def refusal(source, destination):
            return source[0].cli("replication", "add", "x", destination[0].peer_address, expect=1).stderr.decode()

        self.assertIn("trusts no key for it", refusal(main, far))
        self.change_keys(main, "trust", main_key, "near", public_key(far_key), "--as", "destination")
        self.assertIn(f"does not trust this node's key {public_key(main_key)}", refusal(main, far))
        self.change_keys(far, "trust", far_key, "main", public_key(main_key), "--as", "both")
        self.assertIn('trusted for cluster "near", but it speaks for cluster "far"', refusal(main, far))
        self.change_keys(main, "trust", main_key, "far", public_key(far_key), "--as", "destination")
        self.assertIn("does not trust this one's key as a source", refusal(far, main))

        data = sample(50)
        link(main, far)
        store(main[0], data)
        wait_until_sent(main)
        self.assertEqual(differences(far[0], data), {})
        self.assertEqual(main[0].status()["replication_sources"], [])
        erase(main[0], data)
        wait_until(lambda: total(far[0], "objects") + total(far[0], "tombstones") == 0, "the deletes have settled")

        self.change_keys(far, "remove", far_key, public_key(main_key))
        store(main[0], {"late": b"x"})
        wait_until(lambda: not link_status(main)["connected"], "the link is down")
        self.assertEqual(differences(far[0], {"late": None}), {})

    def test_a_key_is_changed_with_one_node_down_at_a_time(self):
        key, far_key = self.make_key(), self.make_key()
        trust(key, "far", far_key, "destination")
        trust(far_key, "main", key, "source")
        main, far = self.start_named("main", key, 2), self.start_named("far", far_key)
        link(main, far)
        stolen = shutil.copy(key, key.with_name("old.key"))

        self.change_keys(main, "add", key)
        old, new = public_key(key, 0), public_key(key, 1)
        self.change_keys(far, "trust", far_key, "main", new, "--as", "source")
        kindred("key", "use", key, new)
        for node in main.nodes:
            node.stop()
            main.start()
            data = sample(10, node.name)
            store(node, data, pw=2)
            wait_until(lambda: not differences(far[0], data), "the backup has the writes")
        self.change_keys(main, "remove", key, old)

        with MockPeer(main[0], own_keys(key)[0], own_keys(stolen)[0]) as mock:
            mock.say_hello("main")
            wait_for_line(main[0], f"its key {old} is not in")
        main.wait_until_connected()


class VersionTest(ClusterTest):
    def test_a_later_release_is_told_this_ones_versions_and_refused_by_name_if_they_share_none(self):
        node = self.start_cluster(1, ["--cluster", "main"])[0]
        introduction = encode(((1, 2), node.name, node.peer_address))
        with MockPeer(node) as mock:
            answer = answer_to(mock, lambda: mock.say_hello("main", version=1, speaks=(1, 3)))
            self.assertEqual(answer[:2], bytes([2, HELLO]))
            self.assertIn(introduction, answer)
        with MockPeer(node) as mock:
            self.assertEqual(answer_to(mock, lambda: mock.say_hello("main", version=3, speaks=(1, 3)))[1], VERSIONS)
        self.assertNotIn("refused", node.log())
        with MockPeer(node) as mock:
            answer = answer_to(mock, lambda: mock.say_hello("main", version=3, speaks=(3, 4)))
            self.assertEqual(answer[1], VERSIONS)
            self.assertIn(introduction, answer)
            wait_for_line(node, f'"{mock.address}": "mock" speaks peer protocol versions 3 to 4, and n1 speaks 1 to 2')
