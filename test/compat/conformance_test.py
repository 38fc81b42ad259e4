"""Every check of conformance.py as a test, on a lone node and on three."""

from checks import datatypes, index, kv_basics, kv_buckets, kv_versions, mapreduce
from checks.harness import BUCKET_TYPES
from support import ApiTest

MODULES = (kv_basics, kv_versions, kv_buckets, index, datatypes, mapreduce)


class OneNode(ApiTest):
    types = BUCKET_TYPES


class ThreeNodes(OneNode):
    size = 3
    flags = ("--shards", 2)


def as_test(check, turn):
    return lambda self: check.function(self.connect(self.cluster[turn % self.size]))


for module in MODULES:
    for turn, check in enumerate(module.check.checks):
        setattr(OneNode, f"test_{module.check.name}_{check.function.__name__}", as_test(check, turn))
