"""`snapshot restore --rewind` on a live cluster."""

import json

from harness import ClusterTest
from kv import Bucket, differences, erase, sample, store
from snapshots import fill_with_variety, lines_of, props_of, take, update, value_of


def contents(node):
    """Every key's siblings, without their versions."""
    return {json.dumps([line["type"], line["bucket"], line["key"]]):
            sorted(json.dumps(sibling | {"dot": 0, "written": 0}) for sibling in line["siblings"])
            for line in lines_of(node.cli("export", "--type", "default").stdout)}


class RewindTest(ClusterTest):
    def test_it_undoes_deletes_and_overwrites_and_leaves_later_keys(self):
        cluster = self.start_cluster(3)
        node = cluster[0]
        fill_with_variety(node)
        store(node, sample(20) | {"again": b"first"})
        erase(node, ["again"])
        path, before = take(node, self.temporary_folder()), contents(node)
        for bucket in ("siblings", "rich"):
            node.cli("bucket", "drop", bucket, "--yes")
        node.set_props("siblings", allow_mult=False)
        later = {"made since": b"x", "again": b"second"}
        store(node, later | {"key0": b"overwritten"})

        damaged = node.cli("export").stdout
        plan = node.cli("snapshot", "restore", path, "--rewind", "--dry-run").stdout.decode()
        self.assertEqual(node.cli("export").stdout, damaged)
        self.assertFalse(props_of(node, "/buckets/siblings")["allow_mult"])
        self.assertRegex(plan, 'would be changed: .*"key0"')
        self.assertIn("2 keys brought back, 1 changed", plan)

        cluster[2].stop()
        node.cli("snapshot", "restore", path, "--rewind")
        cluster.start()
        self.assertEqual(differences(cluster[2], sample(20) | later, r=3), {})
        self.assertLessEqual(before.items(), contents(cluster[2]).items())
        self.assertTrue(props_of(node, "/buckets/siblings")["allow_mult"])

        rewound = node.cli("export").stdout
        node.cli("snapshot", "restore", path, "--rewind")
        node.cli("snapshot", "restore", path)
        self.assertEqual(node.cli("export").stdout, rewound)

    def test_it_keeps_to_one_key_or_one_bucket(self):
        node = self.start_cluster(1)[0]
        for bucket in ("a", "b"):
            store(node, sample(2), bucket)
        path = take(node, self.temporary_folder())
        for bucket in ("a", "b"):
            erase(node, sample(2), bucket)
        rewind = ["snapshot", "restore", path, "--rewind"]
        node.cli(*rewind, "--bucket", "b", "--key", "key0")
        self.assertEqual(differences(node, sample(2) | {"key1": None}), {})
        node.cli(*rewind, "--bucket", "b")
        self.assertEqual(differences(node, sample(2)), {})
        self.assertEqual(differences(node, dict.fromkeys(sample(2)), "a"), {})

        for typo in (["--type", "typo"], ["--bucket", "typo"], ["--bucket", "b", "--key", "typo"]):
            self.assertIn(b'"typo"', node.cli(*rewind, *typo, expect=1).stderr)
        node.cli(*rewind, "--key", "key0", expect=2)
        node.cli(*rewind, "--revive-deleted", expect=2)

    def test_a_bucket_without_siblings_gets_the_same_winner(self):
        node = self.start_cluster(1)[0]
        node.set_props("b", allow_mult=True)
        with Bucket(node) as bucket:
            for value in (b"z", b"a", b"last"):
                bucket.put("k", value)
            node.set_props("b", allow_mult=False)
            path = take(node, self.temporary_folder())
            bucket.put("k", b"mistake")
            node.cli("snapshot", "restore", path, "--rewind")
            self.assertEqual(bucket.values("k"), [b"last"])

    def test_data_types_go_back_and_take_further_updates(self):
        cluster = self.start_cluster(3)
        node = cluster[0]
        steps = {"counter": ({"increment": 5}, {"increment": 100}, {"increment": 1}, 6),
                 "set": ({"add_all": ["a", "b"]}, {"remove": "a"}, {"add": "c"}, ["a", "b", "c"]),
                 "map": ({"update": {"n_counter": 2, "name_register": "x"}}, {"remove": ["name_register"]},
                         {"update": {"n_counter": 1}}, {"n_counter": 3, "name_register": "x"})}
        for kind, (first, *_) in steps.items():
            node.cli("type", "create", kind, json.dumps({"props": {"datatype": kind, "w": "all"}}))
            update(node, kind, first)
        path = take(node, self.temporary_folder())
        for kind, (_, mistake, *_) in steps.items():
            update(cluster[1], kind, mistake)

        self.assertEqual(node.cli_json("snapshot", "restore", path, "--rewind")["changed"], 3)
        self.assertEqual(node.cli_json("snapshot", "restore", path, "--rewind")["unchanged"], 3)
        for kind, (_, _, further, result) in steps.items():
            update(cluster[1], kind, further)
            self.assertEqual(value_of(cluster[2], kind), result)
