"""`kindred import riak://`, with a source that has Riak's faults."""

import json
import ssl

from harness import ClusterTest
from kv import Bucket
from mock_riak import CORRUPT, SILENT, MockRiak
from secured import Authority

NOON = 1_700_000_000


class RiakSource(ClusterTest):
    def setUp(self):
        self.riak = self.enterContext(MockRiak())
        self.node = self.start_cluster(1, ["--sync", "interval"])[0]
        self.folder = self.temporary_folder()
        self.bucket = self.enterContext(Bucket(self.node))

    def run_import(self, *flags, **options):
        done = self.node.cli("import", self.riak.url, "--state-dir", self.folder, "--json", *flags, **options)
        return {**json.loads(done.stdout or "{}"), "stderr": done.stderr.decode()}

    def fetch(self, key):
        return self.bucket.pb.call("get", bucket="b", key=key)

    def values(self, key):
        return sorted(content["value"].decode() for content in self.fetch(key).get("content", []))

    def replace(self, key, value):
        self.bucket.pb.call("put", bucket="b", key=key, vclock=self.fetch(key)["vclock"], content={"value": value})

    def test_keys_that_riak_cannot_serve_are_named_and_the_others_arrive(self):
        for key in range(300):
            self.riak.put(str(key), "v")
        self.riak.copies("120")[:] = [CORRUPT] * 3
        self.riak.copies("121")[:] = [SILENT] * 3
        self.riak.copies("122")[:] = [None, None, CORRUPT]
        self.riak.hangs_up_on.add("123")
        self.riak.copies("200")[0] = SILENT
        self.riak.copies("201")[:2] = [CORRUPT, SILENT]
        summary = self.run_import(expect=1)
        self.assertEqual((summary["copied"], summary["failed"]), (296, 4))
        for key, cause in (120, "r_val_unsatisfied"), (121, "timeout"), (122, "r_val_unsatisfied"), (123, ""):
            self.assertRegex(summary["stderr"], f'key "{key}" .*cannot serve it.*{cause}')
        self.assertEqual([self.values(key) for key in ("200", "201", "99")], [["v"]] * 3)

        self.riak.hangs_up_on.clear()
        self.assertEqual(self.run_import(expect=1)["copied"], 1)

    def test_what_only_one_replica_holds_is_found(self):
        for replica in range(3):
            self.riak.put(f"only{replica}", "v", on=[replica])
        self.riak.put("stale", "old")
        self.riak.put("stale", "new", on=[2])
        self.assertEqual(self.run_import("--verify-only", expect=1)["differences"], 4)
        summary = self.run_import("--verify")
        self.assertEqual((summary["copied"], summary["unchanged"], summary["differences"]), (4, 0, 0))
        self.assertEqual([self.values(key) for key in ("only0", "only1", "only2", "stale")], [["v"]] * 3 + [["new"]])

    def test_a_repeat_brings_changes_whose_time_is_earlier(self):
        self.node.cli("type", "create", "counters", '{"props":{"datatype":"counter"}}')
        for key in "replaced", "joined", "both":
            self.riak.put(key, "first", NOON)
        self.riak.put("visits", "5", NOON, kind="counters")
        self.run_import()
        self.run_import("--type", "counters")
        self.replace("both", "ours")

        self.riak.put("replaced", "second", NOON - 60, node="slow")
        for key in "joined", "both":
            self.riak.put(key, "late", NOON - 60, node="slow", replaces=False)
        self.riak.put("visits", "6", NOON, node="slow", kind="counters")
        self.assertEqual((self.run_import()["copied"], self.run_import("--type", "counters")["copied"]), (3, 1))
        self.assertEqual([self.values(key) for key in ("replaced", "joined", "both")],
                         [["second"], ["first", "late"], ["late", "ours"]])
        self.assertEqual(self.bucket.pb.call("dt_fetch", type="counters", bucket="b", key="visits")["value"],
                         {"counter_value": 6})
        self.assertEqual((self.run_import()["copied"], self.run_import("--type", "counters")["copied"]), (0, 0))

    def test_an_equal_vclock_in_another_form_brings_nothing_back(self):
        for node in "abc":
            self.riak.put("k", node, node=node)
        self.run_import()
        self.replace("k", "ours")
        self.riak.deflates_vclocks = False
        self.riak.copies("k")[:2] = [CORRUPT] * 2  # So the entries are not sorted by a merge.
        self.assertEqual((self.run_import()["copied"], self.values("k")), (0, ["ours"]))

    def test_a_secured_riak_2_is_read_and_a_missing_grant_stops_the_import(self):
        authority = Authority(self.folder)
        self.riak.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.riak.tls.maximum_version = ssl.TLSVersion.TLSv1_2
        self.riak.tls.set_ciphers("ECDHE-RSA-AES128-SHA256")
        self.riak.tls.load_cert_chain(*authority.issue("riak", rsa=True))
        self.riak.login = "importer", "secret"
        (self.folder / "password").write_text("secret \t\r\n")
        login = ["--source-user", "importer", "--source-password-file", self.folder / "password",
                 "--source-tls-ca", authority.certificate]
        for key in range(50):
            self.riak.put(str(key), "v")
        self.riak.grants.remove("riak_kv.get")
        self.assertEqual(self.run_import(*login, expect=1)["stderr"].count("does not have 'riak_kv.get'"), 1)
        self.riak.grants.add("riak_kv.get")
        self.assertEqual(self.run_import(*login, "--verify")["copied"], 50)
