"""Random concurrent changes through HTTP, protobuf and the C++ library, across partitions, against a model.

KINDRED_SEED=N and KINDRED_ROUNDS=N run other and longer histories.
"""

import os
import random
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import network
from chat_api import HISTORY, Http, Protobuf, Refusal
from chat_model import Model, Planner
from harness import ClusterTest, wait_until

SEED = int(os.environ.get("KINDRED_SEED", 1))
ROUNDS = int(os.environ.get("KINDRED_ROUNDS", 5))
BUCKETS = "rosters", "privacy", "offline", "archives"

# The subcommand that makes each change with the library, and the fields that are its arguments. The rest are options.
COMMANDS = {"add_contact": ("roster add", "jid"), "edit_contact": ("roster set", "jid"),
            "remove_contact": ("roster remove", "jid"), "record_presence": ("roster stanza", "jid direction presence"),
            "block": ("privacy block", "jid"), "unblock": ("privacy unblock", "jid"),
            "append_offline": ("offline send", "from stanza"), "acknowledge_offline": ("offline ack", "ids"),
            "archive_message": ("mam add", "with stanza"), "post_message": ("history post", "author text"),
            "edit_message": ("history edit", "id text"), "remove_message": ("history delete", "id")}


class Library:
    """The subcommands use the library, and keep it to the one node that they are given."""

    def __init__(self, node):
        self.node = node

    def call(self, name, fields):
        command, positional = COMMANDS[name]
        fields = {key: value[0] if isinstance(value, list) else value for key, value in fields.items()}
        arguments = [fields.pop(key) for key in ["player" if "player" in fields else "channel", *positional.split()]]
        options = [f"--{key.replace('_groups', '-group')}={value}" for key, value in fields.items()]
        done = self.node.cli(*command.split(), *arguments, *options, expect=None)
        assert done.returncode in (0, 1), done.stderr
        if done.returncode == 1:
            text = done.stderr.decode()
            is_missing = "not on the roster" in text or "has no message" in text
            raise Refusal("not_found" if is_missing else "unavailable", text)


class Histories(ClusterTest):
    def test_routes_and_library_converge_on_the_model(self):
        if network.ISOLATED not in os.environ:
            if subprocess.run(["unshare", "--net", "nft", "list", "ruleset"], capture_output=True).returncode != 0:
                self.skipTest("it needs network namespaces and nftables, and so root")
            return self.assertEqual(subprocess.run([sys.executable, __file__]).returncode, 0)
        self.maxDiff = None
        cluster = self.make_cluster()
        links = network.Network(cluster.nodes)
        self.addCleanup(links.close)
        cluster.found()
        cluster[0].cli("type", "create", "history", HISTORY)
        self.api = Http(cluster[0])
        for bucket in BUCKETS:
            self.api.send("PUT", f"/chat/{bucket}/{bucket}", None)
        cluster.wait_until_settled()

        chance, model = random.Random(SEED), Model()
        planner = Planner(chance, model, int(self.api.make_message_id()["id"]))
        writers = [kind(node) for kind in (Http, Protobuf, Library) for node in cluster.nodes]
        for number in range(ROUNDS):
            threads = [(chance.choice(writers), changes) for changes in planner.plan()]
            for _, changes in threads:
                for change in changes:
                    model.apply(*change)
            chance.shuffle(threads)
            if number > 0:
                self.split(links, chance.sample(cluster.nodes, 3), into_three=number % 3 == 0)
            with ThreadPoolExecutor(6) as pool:
                unfinished = list(pool.map(lambda thread: (thread[0], self.make(*thread)), threads))
            links.heal()
            self.converge(cluster)
            for writer, changes in unfinished:
                self.finish(writer, changes)
            self.converge(cluster)
            for reader in writers[:6]:
                self.assertEqual(self.state(reader), model.state(), f"round {number} of seed {SEED}: {threads}")
        self.assertEqual(cluster[1].cli_json("roster", "show", "p", "--bucket", "rosters"),
                         self.api.load_roster(bucket="rosters", player="p")["contacts"])

    @staticmethod
    def split(links, nodes, into_three):
        for alone in nodes[:1 + into_three]:
            others = [node for node in nodes if node is not alone]
            links.cut([alone], others)
            links.cut(others, [alone])

    @staticmethod
    def converge(cluster):
        cluster.wait_until_settled()
        wait_until(lambda: cluster[0].cli("repair", "--wait", expect=None).returncode == 0, "the replicas are equal")

    def make(self, writer, changes):
        """Gives the changes from the first that failed on. That one may have taken effect."""
        for index, (name, fields) in enumerate(changes):
            kind = self.api.operations[name].path.split("/")[2]
            where = {"type": "history", "channel": "lobby"} if kind == "history" else {"bucket": kind, "player": "p"}
            try:
                writer.call(name, {**where, **fields})
            except Refusal as refusal:
                if refusal.code == "not_found" and name.startswith("edit_"):  # The model passes over it too.
                    continue
                self.assertIn(refusal.code, ("unavailable", "timeout", "outcome_unknown", "overload"), refusal)
                self.last_refusal = refusal
                return changes[index:]
        return []

    def finish(self, writer, changes):
        """As a chat server would: it repeats a call that failed."""
        def all_are_made():
            changes[:] = self.make(writer, changes)
            return not changes

        try:
            wait_until(all_are_made, f"{changes} are made")
        except AssertionError as error:
            raise error from self.last_refusal

    @staticmethod
    def state(api):
        login = api.login(player="p", rosters="rosters", privacy="privacy", offline="offline")
        channel = api.read_history(type="history", channel="lobby", limit=1000)["messages"]
        archive = api.read_archive(bucket="archives", player="p", limit=1000)
        return {"contacts": {contact["jid"]: (contact["sub"], contact["ask"], contact["nick"], contact.get("note", ""),
                                              contact["groups"]) for contact in login["roster"]["contacts"]},
                "blocked": sorted(login["privacy"]["blocked"]),
                "waiting": {message["id"]: message["stanza"] for message in login["messages"]},
                "channel": [(message["id"], message["text"]) for message in channel],
                "archive": sorted((message["id"], message["stanza"]) for message in archive["messages"]),
                "archived": archive["total"]}


if __name__ == "__main__":
    network.isolate_this_process()
    unittest.main()
