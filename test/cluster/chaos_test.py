"""The short form of `make chaos`, and proof that its checker can fail."""

import random
import unittest

import chaos
from harness import ClusterTest
from workload import Ledger


class Chaos(ClusterTest):
    def test_kills_freezes_and_flipped_bits_lose_no_write_and_undo_no_delete(self):
        seed = random.randrange(10**6)
        violations = chaos.run(self.make_cluster(5, chaos.FLAGS), links=None, seconds=15, seed=seed)
        self.assertEqual(violations, [], f"seed {seed}")


class Checker(unittest.TestCase):
    def setUp(self):
        self.ledger = Ledger()
        self.act([], b"first", acknowledged=True)

    def act(self, seen, value, acknowledged):
        self.ledger.attempt("k", seen, value)
        if acknowledged:
            self.ledger.acknowledge("k", seen, value)

    def test_it_reports_a_lost_write(self):
        self.act([], b"second", acknowledged=True)
        self.assertEqual(self.ledger.violations("k", [b"second"]), ["k: first is lost"])

    def test_it_reports_an_undone_delete(self):
        self.act([b"first"], None, acknowledged=True)
        self.assertEqual(self.ledger.violations("k", [b"first"]), ["k: first is back after being deleted or replaced"])

    def test_it_lets_a_failed_write_go_either_way(self):
        self.act([b"first"], b"second", acknowledged=False)
        self.assertEqual(self.ledger.violations("k", [b"first"]) + self.ledger.violations("k", [b"second"]), [])
