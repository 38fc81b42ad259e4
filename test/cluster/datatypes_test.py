"""Data types through several nodes, restarts and bad requests. test/compat has their everyday behaviour."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness import ClusterTest


def path(kind, key="k"):
    return f"/types/{kind}/buckets/b/datatypes/{key}"


def update(node, kind, operation, key="k"):
    return node.http("POST", path(kind, key), json.dumps(operation), {"Content-Type": "application/json"})


def fetch(node, kind, key="k"):
    return json.loads(node.http("GET", path(kind, key)).body)


def nested(depth):
    return {"update": {"m_map": nested(depth - 1)}} if depth else {}


class Datatypes(ClusterTest):
    def start_with_types(self, size):
        cluster = self.start_cluster(size)
        for kind in ("counter", "set", "map", "hll"):
            cluster[0].cli("type", "create", kind, json.dumps({"props": {"datatype": kind}}))
        return cluster

    def test_concurrent_updates_all_count_across_restarts(self):
        cluster = self.start_with_types(3)

        def count_and_add(number):
            node = cluster[number % 3]
            return update(node, "counter", 1).status, update(node, "set", {"add": f"{number:03}"}).status

        for numbers in (range(60), range(60, 120)):
            with ThreadPoolExecutor(6) as pool:
                self.assertEqual(set(pool.map(count_and_add, numbers)), {(204, 204)})
            for node in cluster.nodes:
                node.kill()
            cluster.start()
        self.assertEqual(fetch(cluster[0], "counter")["value"], 120)
        self.assertEqual(fetch(cluster[1], "set")["value"], [f"{number:03}" for number in range(120)])

    def test_bad_operations_are_refused_and_change_nothing(self):
        node = self.start_with_types(1)[0]
        self.assertEqual(update(node, "map", nested(30)).status, 204)
        update(node, "counter", 2**63 - 1)
        before = fetch(node, "map"), fetch(node, "counter")
        for kind, operation, status, words in [
            ("map", nested(31), 413, b"30 deep"),
            ("map", {"update": {"a_register": "x", "b_flag": "on"}}, 400, b'"b_flag"'),
            ("map", {"update": {"a_hll": {"add": "x"}}}, 400, b"must end in"),
            ("map", {"update": {"a_register": "x"}, "context": 5}, 400, b"base64"),
            ("map", {"update": {"a_register": "x", "m_map": {"remove": "no_flag"}}}, 412, b"not_present"),
            ("map", {"update": {"a_register": "x" * 9_000_000}}, 413, b"8 MiB"),
            ("counter", 1, 400, b"overflow"),
            ("counter", 1.5, 400, b"integer"),
            ("counter", {"decrement": -2**63}, 400, b"integer"),
        ]:
            reply = update(node, kind, operation)
            self.assertEqual(reply.status, status, reply.body)
            self.assertIn(words, reply.body)
        self.assertEqual((fetch(node, "map"), fetch(node, "counter")), before)

    def test_a_large_field_may_be_removed_over_and_over_in_one_operation(self):
        node = self.start_with_types(1)[0]
        fill = {"update": {"s_set": {"add_all": [str(number) for number in range(100_000)]}}}
        update(node, "map", fill)
        removals = {"remove": ["s_set"] * 200_000, "context": fetch(node, "map")["context"]}
        self.assertEqual(update(node, "map", removals).status, 204)
        self.assertEqual(fetch(node, "map")["value"], {})

        update(node, "map", {"update": {"m_map": fill}})
        again = ",".join(['"m_map":{"remove":"s_set","update":{"s_set":{"add":"x"}}}'] * 100_000)
        reply = node.http("POST", path("map"), '{"update":{' + again + "}}", {"Content-Type": "application/json"})
        self.assertEqual(reply.status, 204)
        self.assertEqual(fetch(node, "map")["value"], {"m_map": {"s_set": ["x"]}})

    def test_a_hyperloglog_keeps_its_count_when_its_precision_is_lowered(self):
        node = self.start_with_types(1)[0]
        update(node, "hll", {"add_all": [str(number) for number in range(20_000)]})
        stored = len(node.http("GET", "/types/hll/buckets/b/keys/k").body)
        node.cli("type", "update", "hll", '{"props":{"hll_precision":10}}')
        update(node, "hll", {"add": "0"})
        self.assertAlmostEqual(fetch(node, "hll")["value"], 20_000, delta=2000)
        self.assertLess(len(node.http("GET", "/types/hll/buckets/b/keys/k").body), stored / 8)
