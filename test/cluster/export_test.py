"""`export` and `import FILE`."""

import gzip
import json
import subprocess

import wire
from harness import KINDRED, ClusterTest
from kv import Bucket, differences, erase, sample, store
from snapshots import JSON, fill_with_variety, lines_of, props_of


class ExportTest(ClusterTest):
    def setUp(self):
        self.node = self.start_cluster(1)[0]
        self.file = self.temporary_folder() / "lines.jsonl"

    def load(self, text, *flags, node=None, expect=0):
        self.file.write_bytes(text)
        return (node or self.node).cli("import", self.file, *flags, expect=expect)

    def test_an_export_gives_a_new_cluster_the_same_answers(self):
        def answers(node):
            paths = ["/buckets/siblings/keys/k", "/buckets/rich/keys/k", "/buckets/rich/index/level_int/30",
                     "/buckets/siblings/props", "/types/sets/props", "/types/sets/buckets/b/props",
                     "/types/sets/buckets/b/datatypes/k", "/buckets?buckets=true"]
            return [(reply.status, reply.body, sorted(item for item in reply.headers.items() if item[0] != "Date"))
                    for reply in (node.http("GET", path) for path in paths)]

        fill_with_variety(self.node)
        self.node.http("PUT", "/types/sets/buckets/b/props", '{"props":{"r":1}}', JSON)
        exported = self.node.cli("export").stdout
        self.assertEqual(len(lines_of(exported)), 6)
        target = self.start_cluster(1)[0]
        target.cli("import", "-", stdin=exported)
        self.assertEqual(answers(target), answers(self.node))
        self.assertEqual(target.cli("export").stdout, exported)
        self.assertEqual(differences(target, {bytes(range(256)): bytes(range(256))}, b"\xff\x00bucket"), {})

    def test_an_import_keeps_the_properties_that_the_cluster_has_set(self):
        self.node.set_props("b", r=1)
        self.node.cli("type", "create", "sets", '{"props":{"datatype":"counter"}}')
        lines = [{"bucket": "b", "props": {"r": 3, "w": 1}}, {"type": "sets", "type_props": {"datatype": "set"}},
                 {"type": "absent"}, {"bucket": "c", "props": {"n_val": 9}}]
        text = "\n".join(json.dumps({"bucket": "b", "key": "k", "value": "v", **line}) for line in lines)
        errors = self.load(text.encode(), expect=1).stderr.decode()
        for words in 'line 2: bucket type "sets" has datatype', "line 3: No bucket-type", "line 4: could not set":
            self.assertIn(words, errors)
        self.assertEqual([props_of(self.node, "/buckets/b")[name] for name in "rw"], [1, 1])

    def test_unzip_shows_json_and_import_zips_it_again(self):
        fill_with_variety(self.node)
        exported = self.node.cli("export", "--bucket", "rich", "--unzip").stdout
        document = {"val": [{"nick": "a"}], "ts": 12345678901234567890}
        self.assertEqual([line["siblings"][0]["json"] for line in lines_of(exported)], [document])
        erase(self.node, ["k"], "rich")
        self.load(exported, "--revive-deleted")
        stored = self.node.http("GET", "/buckets/rich/keys/k", headers={"Accept-Encoding": "gzip"})
        self.assertEqual(json.loads(gzip.decompress(stored.body)), document)

    def test_a_live_value_beside_a_later_tombstone_is_exported(self):
        self.node.set_props("siblings", allow_mult=True)
        line = {"key": "k", "clock": ["a:1", "b:1"], "siblings": [{"dot": "a:1", "written": 1, "value": "v"},
                                                                  {"dot": "b:1", "written": 2, "deleted": True}]}
        for bucket in ("siblings", "plain"):
            self.load(json.dumps(line).encode(), "--bucket", bucket)
        self.assertEqual([line["bucket"] for line in lines_of(self.node.cli("export").stdout)], ["plain", "siblings"])

    def test_type_and_bucket_choose_the_lines(self):
        for bucket in ("a", "b", "bb"):
            store(self.node, sample(2), bucket)
        self.assertEqual([line["bucket"] for line in lines_of(self.node.cli("export", "--bucket", "b").stdout)],
                         ["b", "b"])
        self.node.cli("export", "--type", "typo", expect=1)
        self.load(b'{"key":"k","value":"v"}\n{"bucket":"a","key":"k","value":"v"}', "--bucket", "b")
        self.assertEqual((differences(self.node, {"k": b"v"}), differences(self.node, {"k": None}, "a")), ({}, {}))
        self.load(b'{"bucket":"a","key":"k","value":"v"}', "--bucket", "typo", expect=1)

    def test_a_hand_made_line_must_be_a_document_of_its_bucket_s_kind(self):
        self.node.set_props("b", document_kind="roster")
        said = self.load(b'{"bucket":"b","key":"k","value":"{\\"val\\":["}', expect=1).stderr
        self.assertIn(b"holds roster documents", said)
        self.assertEqual(differences(self.node, {"k": None}), {})

    def test_bad_lines_are_reported_by_number_and_the_others_are_written(self):
        bad = [b"{", b"[]", b'{"bucket":"b","value":"v"}', b'{"bucket":"b","key":"","value":"v"}',
               b'{"bucket":"b","key":"x"}', b'{"bucket":"b","key":7,"value":"v"}',
               b'{"bucket":"b","key":"x","value":"v","contenttype":"a"}', b'{"bucket":"b","key":"x","value":"\xe9"}',
               b'{"bucket":"b","key":"x","value":{"base64":"!"}}', b'{"bucket":"b","key":"x","siblings":[]}',
               b'{"bucket":"b","key":"x","value":"v","indexes":[{"name":"n_int","term":"x"}]}',
               b'{"bucket":"b","key":"x","value":"v","clock":["a:1"],"dot":"a:2"}', b"[" * 100_000]
        good = [b'{"bucket":"b","key":"first","value":"1"}', b'{"bucket":"b","key":"last","json":{"a": 1}}']
        errors = self.load(b"\n".join([good[0], *bad, good[1]]), expect=1).stderr.decode(errors="replace")
        self.assertEqual([number for number in range(1, len(bad) + 3) if f" line {number}: " in errors],
                         list(range(2, len(bad) + 2)))
        self.assertEqual(differences(self.node, {"first": b"1", "last": b'{"a":1}', "x": None}), {})

    def test_json_that_is_not_in_lines_is_refused_with_the_way_to_convert_it(self):
        record = {"bucket": "b", "key": "k", "value": "v"}
        for text in (json.dumps([record]), json.dumps([record], indent=1), json.dumps(record, indent=1)):
            [error] = self.load(text.encode(), expect=1).stderr.splitlines()
            self.assertIn(b"jq -c", error)

    def test_a_file_saved_on_windows_imports_and_the_last_line_of_a_key_wins(self):
        self.node.set_props("b", allow_mult=True)
        text = '{"bucket":"b","key":"k","value":"old"}\r\n\r\n{"bucket":"b","key":"k","value":"zo\u00eb"}\r\n'
        self.load(text.encode("utf-8-sig"))
        self.assertEqual(differences(self.node, {"k": "zo\u00eb".encode()}), {})
        self.assertIn(b"UTF-16", self.load(text.encode("utf-16"), expect=1).stderr)

    def test_a_far_time_is_shown_truly_and_an_absurd_one_is_refused(self):
        self.load(b'{"bucket":"b","key":"k","clock":["1:1"],"dot":"1:1","written":221845392000000000,"value":"v"}')
        self.assertEqual(self.node.http("GET", "/buckets/b/keys/k").headers["Last-Modified"],
                         "Wed, 01 Jan 9000 00:00:00 GMT")

        def record(*members):
            return wire.varint(sum(map(len, members))) + b"".join(members)

        dot = record(b"\1", b"\1")
        for zigzag_time in 2**64 - 1, 2**64 - 2:
            absurd = record(record(b"\1", dot), b"\1", record(dot, wire.varint(zigzag_time)))
            with Bucket(self.node) as bucket, self.assertRaisesRegex(wire.ServerError, "1970 to 9999"):
                bucket.pb.socket.sendall(wire.frame(164, b"\x0a\1b\x12\1k\x20\1\x2a" + record(absurd)))
                bucket.pb.receive("put")

    def test_an_edited_value_is_not_silently_ignored(self):
        store(self.node, {"k": b"before"})
        edited = self.node.cli("export").stdout.replace(b"before", b"after")
        self.assertIn(b"--overwrite", self.load(edited, expect=1).stderr)
        self.load(edited, "--overwrite")
        self.assertEqual(differences(self.node, {"k": b"after"}), {})

    def test_an_export_that_cannot_be_written_fails(self):
        store(self.node, sample(1))
        with open("/dev/full", "wb") as full:
            done = subprocess.run([KINDRED, "export", "--node", self.node.http_address], stdout=full,
                                  stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"No space left", done.stderr)
