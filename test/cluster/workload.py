"""Clients that run in the background while a test disturbs the cluster, and that know what they should read."""

import random
import threading
import time
from collections import defaultdict

import wire
from kv import Bucket

FAILURES = (OSError, wire.ProtocolError, wire.ServerError)


class Clients:
    """Threads that each call step(number, random) over and over, for as long as a `with` block lasts."""

    PAUSE = 0.02  # Between steps, so that the nodes get most of a small machine.

    def __init__(self, count, seed=None):
        self.count = count
        self.seed = seed
        self.problems = []
        self.steps = 0

    def __enter__(self):
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._run, args=(n,), daemon=True) for n in range(self.count)]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _run(self, number):
        chance = random.Random(None if self.seed is None else f"{self.seed}/{number}/{self.steps}")
        while not self._stopping.wait(self.PAUSE):
            try:
                self.step(number, chance)
            except Exception as error:
                self.problems.append(f"client {number} at {time.strftime('%T', time.gmtime())}: {error!r}")
                return
            self.steps += 1


class SequentialClients(Clients):
    """Each reads, writes and deletes keys of its own. Any error, sibling or stale read is a problem."""

    def __init__(self, nodes, count=3, bucket="sequential"):
        super().__init__(count)
        self.nodes = nodes
        self.bucket = bucket
        self.expected = {}
        nodes[0].set_props(bucket, allow_mult=True)

    def step(self, number, chance):
        key = f"{number}-{chance.randrange(100)}"
        node = chance.choice(self.nodes)
        with Bucket(node, self.bucket) as bucket:
            read = bucket.read(key)
            expected = self.expected.get(key)
            if read.values != ([expected] if expected else []):
                raise AssertionError(f"{key} reads as {read.values} through {node.name}, not as {expected}")
            if expected and chance.random() < 0.2:
                bucket.delete(key, read.context)
                self.expected[key] = None
            else:
                value = f"{key} at step {self.steps}".encode()
                bucket.put(key, value, read.context)
                self.expected[key] = value


class Ledger:
    """What clients did to each key, from which follows what it must and must not hold once the cluster has healed.

    Every value is written once. A write or delete replaces the values that its author had read. One that failed may
    have happened or not.
    """

    def __init__(self):
        self._lock = threading.Lock()
        self._sent = defaultdict(set)
        self._acknowledged = defaultdict(set)
        self._perhaps_replaced = defaultdict(set)
        self._replaced = defaultdict(set)

    def keys(self):
        return list(self._sent)

    def attempt(self, key, seen, value):
        """`value` is None for a delete."""
        with self._lock:
            self._sent[key].update([value] if value else [])
            self._perhaps_replaced[key].update(seen)

    def acknowledge(self, key, seen, value):
        with self._lock:
            self._acknowledged[key].update([value] if value else [])
            self._replaced[key].update(seen)

    def note_quarantined(self, key, value):
        """It was kept for an operator to decide on, so it need not be served."""
        self._perhaps_replaced[key].add(value)

    def violations(self, key, values):
        held = set(values)
        found = {"lost": self._acknowledged[key] - self._perhaps_replaced[key] - held,
                 "back after being deleted or replaced": self._replaced[key] & held,
                 "never written": held - self._sent[key],
                 "held twice": {value for value in held if values.count(value) > 1}}
        return [f"{key}: {value.decode().rstrip('.')} is {what}"
                for what, values in found.items() for value in sorted(values)]


class RacingClients(Clients):
    """Share keys, expect failures, and keep a ledger. Keys fall out of use, so that no later write hides a fault."""

    KEYS_IN_USE = 30
    STEPS_PER_KEY = 5
    TIMEOUT_MS = 2000

    def __init__(self, nodes, count, seed, bucket="racing"):
        super().__init__(count, seed)
        self.nodes = nodes
        self.bucket = bucket
        self.ledger = Ledger()
        self.writes = self.deletes = self.failed = 0
        nodes[0].set_props(bucket, allow_mult=True)

    def step(self, number, chance):
        key = f"key{self.steps // self.STEPS_PER_KEY + chance.randrange(self.KEYS_IN_USE)}"
        try:
            with self._connect(chance) as bucket:
                read = bucket.read(key, timeout=self.TIMEOUT_MS)
            value = None if read.values and chance.random() < 0.3 else self._new_value(number, chance)
            with self._connect(chance) as bucket:
                self.ledger.attempt(key, read.values, value)
                if value:
                    bucket.put(key, value, read.context, timeout=self.TIMEOUT_MS)
                else:
                    bucket.delete(key, read.context, timeout=self.TIMEOUT_MS)
        except FAILURES:
            self.failed += 1
            return
        self.ledger.acknowledge(key, read.values, value)
        self.writes += bool(value)
        self.deletes += not value

    @staticmethod
    def _new_value(number, chance):
        """Small ones are kept in the index too, and the others only in the log."""
        return f"{number}-{chance.getrandbits(64):x}".encode().ljust(chance.choice([0, 0, 500, 4000]), b".")

    def _connect(self, chance):
        bucket = Bucket(chance.choice(self.nodes), self.bucket)
        bucket.pb.socket.settimeout(chance.choice([0.3, 0.3, 3]))  # Mostly impatient, or a frozen node would hold all.
        return bucket
