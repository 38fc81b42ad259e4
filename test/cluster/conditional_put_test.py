"""Conditional puts that race through different nodes."""

import threading
from concurrent.futures import ThreadPoolExecutor

from harness import ClusterTest

RACERS = 9


class ConditionalPuts(ClusterTest):
    def race(self, nodes, path, headers):
        """Gives the body of the one put that succeeded."""
        start = threading.Barrier(RACERS)

        def put(racer):
            start.wait()
            return nodes[racer % len(nodes)].http("PUT", path, str(racer), {"Content-Type": "text/plain", **headers})

        with ThreadPoolExecutor(RACERS) as pool:
            statuses = [reply.status for reply in pool.map(put, range(RACERS))]
        self.assertEqual(sorted(statuses), [204] + [412] * (RACERS - 1))
        return str(statuses.index(204)).encode()

    def race_to_create_and_change(self, nodes, bucket):
        for key in range(8):
            path = f"/buckets/{bucket}/keys/{key}"
            winner = self.race(nodes, path, {"If-None-Match": "*"})
            created = nodes[0].http("GET", path)
            self.assertEqual((created.status, created.body), (200, winner))
            winner = self.race(nodes, path, {"If-Match": created.headers["ETag"],
                                             "X-Riak-Vclock": created.headers["X-Riak-Vclock"]})
            changed = nodes[-1].http("GET", path)
            self.assertEqual((changed.status, changed.body), (200, winner))
            nodes[1].http("DELETE", path + "?w=all")
            self.race(nodes, path, {"If-None-Match": "*"})

    def test_one_wins_with_or_without_siblings_and_after_a_node_has_gone(self):
        cluster = self.start_cluster(4, ["--shards", 2])
        cluster[0].set_props("siblings", allow_mult=True)
        self.race_to_create_and_change(cluster.nodes, "plain")
        self.race_to_create_and_change(cluster.nodes, "siblings")
        cluster[3].kill()
        cluster.wait_until_connected()
        self.race_to_create_and_change(cluster.running(), "after")
