"""Members that know each other by host names. Each test runs this file again in namespaces of its own, with no way
out, a hosts file, and a resolver on loopback that never answers."""

import functools
import os
import socket
import subprocess
import sys
from pathlib import Path

from harness import PATIENCE, ROOT, ClusterTest, wait_until
from kv import Bucket

HOSTS = "KINDRED_OWN_HOSTS"


def with_own_resolver(test):
    @functools.wraps(test)
    def run(self):
        if HOSTS in os.environ:
            with socket.socket(type=socket.SOCK_DGRAM) as resolver:
                resolver.bind(("127.0.0.1", 53))
                resolver.settimeout(PATIENCE)
                return test(self, Path(os.environ[HOSTS]), resolver)
        folder = self.temporary_folder()
        (folder / "hosts").touch()
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30 attempts:5\n")
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")
        mounts = "".join(f"mount --bind {path} /etc/{path.name} && " for path in folder.iterdir())
        done = subprocess.run(
            ["unshare", "--map-root-user", "--mount", "--net", "sh", "-c", f'{mounts}ip link set lo up && exec "$@"',
             "sh", sys.executable, ROOT / "test/cluster/run.py", "names", "-k", test.__name__],
            env={**os.environ, HOSTS: str(folder / "hosts")}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
    return run


class Names(ClusterTest):
    def named_cluster(self, hosts, addresses):
        cluster = self.make_cluster(len(addresses), ["--insecure"])
        for node in cluster.nodes:
            node.host = f"{node.name}.test"
        self.assign(hosts, cluster, addresses)
        cluster.found()
        return cluster

    @staticmethod
    def assign(hosts, cluster, addresses):
        """Rewrites the file without emptying it, which would send a look-up to the resolver."""
        with hosts.open("r+") as file:
            lines = "".join(f"{address} {node.host}\n" for node, address in zip(cluster.nodes, addresses))
            file.write(lines.ljust(200))

    @with_own_resolver
    def test_a_dead_members_slow_name_delays_no_other_link_and_no_stop(self, hosts, resolver):
        cluster = self.named_cluster(hosts, ["127.0.0.1"] * 3)
        self.assign(hosts, cluster, ["127.0.0.1"] * 2)
        cluster[2].kill()
        resolver.recv(512)
        cluster.wait_until_connected()
        with Bucket(cluster[0]) as bucket:
            for number in range(100):
                bucket.put(str(number), b"v", pw=2)

    @with_own_resolver
    def test_a_name_may_have_only_an_ipv6_address(self, hosts, _):
        cluster = self.named_cluster(hosts, ["::1", "::1", "127.0.0.1"])
        with Bucket(cluster[0]) as bucket:
            bucket.put("k", b"v", pw=3)

    @with_own_resolver
    def test_a_member_is_found_at_the_new_address_of_its_name(self, hosts, _):
        cluster = self.named_cluster(hosts, ["127.0.0.1", "127.0.0.2"])
        cluster[1].stop()
        wait_until(lambda: not all(entry["up"] for entry in cluster[0].status()["nodes"]), "n2 is down")
        self.assign(hosts, cluster, ["127.0.0.1", "127.0.0.3"])
        cluster.start()
        with Bucket(cluster[0]) as bucket:
            bucket.put("k", b"v", pw=2)
