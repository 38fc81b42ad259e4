"""Tombstones go without an operator, and take nothing with them."""

import time

from harness import ClusterTest, wait_until
from kv import Bucket, differences, erase, sample, store, total

QUICK = ["--tombstone-grace", "1s", "--repair-interval", "1s"]
REMOVAL_SECONDS = 13  # That grace period, and a round of removal, which waits ten seconds for late messages.


class Deletes(ClusterTest):
    def assert_gone(self, cluster, keys):
        wait_until(lambda: total(cluster[0], "tombstones") + total(cluster[0], "objects") == 0, "nothing is left")
        for node in cluster.running():
            self.assertEqual(differences(node, dict.fromkeys(keys)), {})

    def outlast_the_grace_period(self, cluster):
        """Nothing may happen, so there is nothing to wait for but time."""
        time.sleep(REMOVAL_SECONDS)
        self.assertEqual(total(cluster.running()[0], "tombstones_removed"), 0)

    def test_tombstones_reach_zero_on_several_shards(self):
        cluster = self.start_cluster(3, [*QUICK, "--shards", "2"])
        data = sample(100)
        store(cluster[0], data)
        erase(cluster[1], data)
        with Bucket(cluster[2]) as bucket:
            self.assertEqual(bucket.keys(), [])
        self.assert_gone(cluster, data)

    def test_an_old_copy_on_a_stopped_owner_does_not_come_back(self):
        cluster = self.start_cluster(3, QUICK)
        data = sample(50)
        store(cluster[0], data, w=3)
        cluster[2].stop()
        erase(cluster[0], data)
        self.outlast_the_grace_period(cluster)
        cluster.start()
        self.assert_gone(cluster, data)

    def test_an_old_copy_on_a_stopped_stand_in_does_not_come_back(self):
        cluster = self.start_cluster(4, QUICK)
        cluster[3].stop()
        cluster.wait_until_connected()
        data = sample(50)
        store(cluster[0], data, w=3, dw=3)
        self.assertGreater(cluster[2].figures()["strays"], 0)
        cluster[2].stop()
        cluster[3].start()
        cluster.wait_until_connected()
        erase(cluster[0], data)
        self.outlast_the_grace_period(cluster)
        cluster.start()
        self.assert_gone(cluster, data)

    def test_an_old_copy_on_a_removed_member_does_not_come_back(self):
        cluster = self.start_cluster(4, QUICK)
        data = sample(50)
        store(cluster[0], data, w=3)
        cluster[3].stop()
        cluster.wait_until_connected()
        cluster[0].cli("cluster", "remove", "n4")
        cluster[0].cli("cluster", "commit", "--wait")
        erase(cluster[0], data)
        self.assert_gone(cluster, data)
        cluster[3].flags = [*QUICK, "--join", cluster[0].peer_address]
        cluster[3].start(ready=False)
        wait_until(lambda: cluster[0].cli_json("cluster", "plan")["changes"], "n4 has asked to join again")
        cluster[0].cli("cluster", "commit", "--wait")
        cluster[0].cli("repair", "--wait")
        self.assert_gone(cluster, data)

    def test_expired_keys_vanish_unread(self):
        cluster = self.start_cluster(3, QUICK)
        cluster[0].set_props("b", ttl=1)
        store(cluster[0], sample(30), w=3)
        cluster[0].cli("put", "b", "kept", "--ttl", "0", stdin=b"for ever")
        wait_until(lambda: (total(cluster[0], "objects"), total(cluster[0], "tombstones")) == (3, 0), "one key is left")
        self.assertEqual(differences(cluster[1], dict.fromkeys(sample(30)) | {"kept": b"for ever"}), {})
