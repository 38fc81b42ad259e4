"""A message that is deleted or acknowledged never returns, and two messages with one id are never mixed or lost."""

import json
from concurrent.futures import ThreadPoolExecutor

from chat_documents import leave_running, store, stored, wait_for_no_tombstones
from harness import ClusterTest, SharedClusterTest


def post(node, channel, message_id, author, text, **options):
    return node.cli("history", "post", channel, author, text, "--id", message_id, **options)


def page(node, channel, *flags):
    return sorted((message["author"], message["text"]) for message in node.cli_json("history", "show", channel, *flags))


def send(node, bucket, message_id, sender, text, **options):
    return node.cli("offline", "send", "ann", sender, text, "--id", message_id, "--bucket", bucket, **options)


def waiting(node, bucket):
    return {(message["from"], message["stanza"]): message["id"]
            for message in node.cli_json("offline", "show", "ann", "--bucket", bucket)}


class OneId(SharedClusterTest):
    def test_a_second_post_is_refused_and_a_repeat_is_not(self):
        post(self.node, self.bucket, 7, "zed", "first")
        for _ in range(2):
            self.assertIn(b"another message", post(self.node, self.bucket, 7, "ann", "second", expect=1).stderr)
            post(self.node, self.bucket, 7, "zed", "second", expect=1)
            post(self.node, self.bucket, 7, "zed", "first")
            self.node.cli("history", "edit", self.bucket, 7, "edited")
        self.assertEqual(page(self.node, self.bucket), [("zed", "edited")])

    def test_posts_that_race_are_shown_if_they_were_acknowledged(self):
        post(self.node, "another", 1, "ann", "so that the type exists")
        posts = [(f"p{number}", f"t{9 - number}") for number in range(6)]
        with ThreadPoolExecutor(6) as pool:
            codes = list(pool.map(
                lambda n: post(self.cluster[n % 3], self.bucket, 7, *posts[n], expect=None).returncode, range(6)))
        self.assertIn(0, codes)
        self.assertEqual(page(self.node, self.bucket), [one for one, code in zip(posts, codes) if code == 0])

    def test_an_append_with_the_id_of_another_message_is_refused(self):
        send(self.node, self.bucket, "m", "bob@x", "first")
        for _ in range(2):
            self.assertIn(b"another message", send(self.node, self.bucket, "m", "cat@x", "second", expect=1).stderr)
            send(self.node, self.bucket, "m", "bob@x", "first")
            self.node.cli("offline", "ack", "ann", "m", "--bucket", self.bucket)
        self.assertEqual(waiting(self.node, self.bucket), {})

    def test_an_acknowledgement_outlives_its_place_in_the_mailbox(self):
        path = f"/buckets/{self.bucket}/keys/ann"
        long_ago = {f"m{number}": 1000 for number in range(20)}
        store(self.node, path, {"mod": "offline", "val": [], "stamps": {"val": [], "removed": long_ago}})
        send(self.node, self.bucket, "new", "bob@x", "new")
        self.assertEqual(stored(self.node, path)["stamps"]["removed"], {})
        for message_id in ("m3", "m17"):
            send(self.node, self.bucket, message_id, "bob@x", "again")
        send(self.node, self.bucket, "newer", "bob@x", "newer")
        self.assertEqual(list(waiting(self.node, self.bucket).values()), ["new", "newer"])


class Apart(ClusterTest):
    def test_a_post_that_is_repeated_after_its_tombstone_has_gone_stays_deleted(self):
        cluster = self.start_cluster(1, ["--tombstone-grace", "1s", "--repair-interval", "1s"])
        node = cluster[0]
        for message_id in (1, 2):
            post(node, "lobby", message_id, "ann", f"secret {message_id}")
        node.cli("history", "delete", "lobby", 1)
        wait_for_no_tombstones(cluster)
        post(node, "lobby", 1, "ann", "secret 1")
        self.assertEqual(page(node, "lobby"), [("ann", "secret 2")])
        self.assertEqual(page(node, "lobby", "--after", 0), [("ann", "secret 2")])
        post(node, "lobby", 1, "bob", "another", expect=1)
        self.assertNotIn("secret", json.dumps(stored(node, f"/types/history/buckets/lobby/keys/~0000-{1:020}")))

    def test_messages_that_get_one_id_on_two_sides_of_an_outage_are_both_kept(self):
        cluster = self.start_cluster()
        n1, n2, n3 = cluster.nodes
        post(n1, "another", 1, "ann", "so that the type exists")
        for side, (sender, text) in (((n1, n2), ("ann@x", "zzz")), ((n3,), ("zed@x", "aaa"))):
            leave_running(cluster, *side)
            post(side[0], "lobby", 7, sender, text)
            send(side[0], "mail", "m", sender, text)
        cluster.start()
        cluster.wait_until_settled()
        n1.cli("repair", "--wait")
        both = [("ann@x", "zzz"), ("zed@x", "aaa")]
        self.assertEqual(page(n1, "lobby"), both)
        ids = waiting(n1, "mail")
        self.assertEqual(sorted(ids), both)

        n1.cli("offline", "ack", "ann", ids[both[0]], "--bucket", "mail")
        send(n1, "mail", "m", *both[0])
        self.assertEqual(list(waiting(n1, "mail")), both[1:])
        n1.cli("history", "edit", "lobby", 7, "whose?", expect=1)
        n1.cli("history", "delete", "lobby", 7)
        self.assertEqual(page(n1, "lobby"), [])
