"""A delete of a set, map or chat document removes what its author saw, whatever raced with it."""

import gzip
import json

from harness import ClusterTest

GZIPPED_JSON = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
ROSTER = "/buckets/rosters/keys/ann"


def roster_of(*names):
    return gzip.compress(json.dumps({"v": 1, "ts": 5, "log": [], "val": [{"jid": name} for name in names]}).encode())


def contacts(node):
    return [contact["jid"] for contact in node.cli_json("roster", "show", "ann", "--bucket", "rosters")]


def invite(node, jid):
    node.cli("roster", "invite", "ann", jid, "--bucket", "rosters")


def context_of(node, path):
    return {"X-Riak-Vclock": node.http("GET", path).headers["X-Riak-Vclock"]}


def update(node, kind, operation):
    reply = node.http("POST", f"/types/{kind}/buckets/b/datatypes/k", json.dumps(operation),
                      {"Content-Type": "application/json"})
    assert reply.status == 204, reply


def value(node, kind):
    return json.loads(node.http("GET", f"/types/{kind}/buckets/b/datatypes/k").body)["value"]


class RacingDeletes(ClusterTest):
    def start(self, size):
        cluster = self.start_cluster(size)
        cluster[0].set_props("rosters", allow_mult=True, document_kind="roster")
        for kind in ("set", "map", "counter"):
            cluster[0].cli("type", "create", kind, json.dumps({"props": {"datatype": kind}}))
        return cluster

    def test_a_merge_of_siblings_by_the_node_brings_back_nothing(self):
        node = self.start(1)[0]
        for number in range(75):
            self.assertEqual(node.http("PUT", ROSTER, roster_of(f"old{number}@x"), GZIPPED_JSON).status, 204)
        context = context_of(node, ROSTER)
        node.http("PUT", ROSTER, roster_of("new@x"), GZIPPED_JSON)
        self.assertEqual(node.http("DELETE", ROSTER, None, context).status, 204)
        self.assertEqual(contacts(node), ["new@x"])

    def test_an_update_on_a_node_that_missed_the_delete_brings_back_nothing(self):
        cluster = self.start(3)
        first, lone = cluster[0], cluster[2]
        invite(first, "old@x")
        update(first, "set", {"add_all": ["a", "b"]})
        update(first, "map", {"update": {"old_register": "x", "tags_set": {"add": "a"}}})
        update(lone, "counter", 10)
        first.cli("repair", "--wait")
        lone.stop()
        cluster.wait_until_connected()
        first.cli("delete", "rosters", "ann")
        for kind in ("set", "map", "counter"):
            first.cli("delete", "b", "k", "--type", kind)
        for node in cluster.running():
            node.stop()

        lone.start()
        invite(lone, "new@x")
        update(lone, "set", {"add": "c"})
        update(lone, "map", {"update": {"tags_set": {"add": "c"}}})
        update(lone, "counter", 1)
        cluster.start()
        cluster.wait_until_settled()
        for node in cluster.nodes:
            self.check_only_the_new(node)

        copy = self.start(1)[0]
        copy.cli("import", "-", stdin=first.cli("export").stdout)
        self.check_only_the_new(copy)

        update(first, "set", {"add": "d"})
        invite(first, "old@x")
        self.assertEqual((value(lone, "set"), contacts(lone)), (["c", "d"], ["new@x", "old@x"]))

    def check_only_the_new(self, node):
        self.assertEqual((contacts(node), value(node, "set"), value(node, "map"), value(node, "counter")),
                         (["new@x"], ["c"], {"tags_set": ["c"]}, 1))

    def test_a_write_that_was_read_before_the_delete_brings_back_nothing(self):
        node = self.start(1)[0]
        node.http("PUT", ROSTER, roster_of("old@x"), GZIPPED_JSON)
        context = context_of(node, ROSTER)
        node.cli("delete", "rosters", "ann")
        node.http("PUT", ROSTER, roster_of("late@x", "old@x"), GZIPPED_JSON | context)
        self.assertEqual(contacts(node), ["late@x"])

    def test_a_delete_with_an_old_context_removes_only_what_that_saw(self):
        node = self.start(1)[0]
        invite(node, "old@x")
        update(node, "set", {"add": "old"})
        contexts = {path: context_of(node, path) for path in (ROSTER, "/types/set/buckets/b/keys/k")}
        invite(node, "new@x")
        update(node, "set", {"add": "new"})
        for path, context in contexts.items():
            self.assertEqual(node.http("DELETE", path, None, context).status, 204)
        self.assertEqual((contacts(node), value(node, "set")), (["new@x"], ["new"]))

    def test_what_was_deleted_can_be_stored_again_or_rewound(self):
        cluster = self.start(1)
        node, path = cluster[0], "/types/set/buckets/b/keys/k"
        node.http("PUT", ROSTER, roster_of("old@x"), GZIPPED_JSON)
        update(node, "set", {"add": "old"})
        stored = node.http("GET", path)
        snapshot = node.cli("snapshot", "create", cluster.folder / "snapshots").stdout.split()[-1].decode()

        def store_again():
            node.http("PUT", ROSTER, roster_of("old@x"), GZIPPED_JSON)
            node.http("PUT", path, stored.body, {"Content-Type": stored.headers["Content-Type"]})

        for bring_back in (store_again, lambda: node.cli("snapshot", "restore", snapshot, "--rewind")):
            node.cli("delete", "rosters", "ann")
            node.cli("delete", "b", "k", "--type", "set")
            bring_back()
            invite(node, "new@x")
            update(node, "set", {"add": "new"})
            self.assertEqual((contacts(node), value(node, "set")), (["new@x", "old@x"], ["new", "old"]))
