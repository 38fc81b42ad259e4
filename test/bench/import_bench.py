"""Importing --objects contacts from MariaDB, PostgreSQL and a file, and the importer's memory at a tenth of that."""

import os
import subprocess
import tempfile
import time

import databases
from harness import KINDRED, Cluster
from servers import MIB

CONTACTS_OF_A_PLAYER = 50


def fill(database, numbers, count):
    """`numbers` is a table with a column n from 1 to the count. Each player's rows are far apart."""
    names = f"concat('sum', n % {max(count // CONTACTS_OF_A_PLAYER, 1)}), concat('sum', n, '@chat.example')"
    database.create_tables()
    database.run(f"""
        INSERT INTO rosterusers (username, jid, nick, subscription, ask, askmessage)
            SELECT {names}, concat('Summoner ', n), 'B', 'N', '' FROM {numbers};
        INSERT INTO rostergroups SELECT {names}, concat('Group ', n % 7) FROM {numbers};""")


def measure(name, count, source, password=""):
    with Cluster(3) as cluster:
        cluster.found()
        began = time.monotonic()
        # A child's peak starts at that of its parent, unless a small program comes in between.
        done = subprocess.run(
            ["/usr/bin/time", "--format=%M", KINDRED, "roster", "import", *source, "--bucket", "rosters", "--node",
             cluster[0].http_address], env={**os.environ, "KINDRED_SOURCE_PASSWORD": password}, capture_output=True,
            text=True, check=True)
        seconds = time.monotonic() - began
    assert f"Imported {count} contacts" in done.stdout, done.stdout
    *progress, peak = done.stderr.splitlines()
    print(f"{name:12}{count:>10,}{seconds:>10.1f}{count / seconds:>12,.0f}{int(peak) * 1024 / MIB:>12.1f}"
          f"{len(progress):>16}")


def run(options):
    print(f"{'source':12}{'contacts':>10}{'seconds':>10}{'a second':>12}{'peak MiB':>12}{'progress lines':>16}")
    counts = options.objects // 10, options.objects
    with databases.mariadb() as database:
        for count in counts:
            fill(database, f"(SELECT seq AS n FROM seq_1_to_{count}) numbers", count)
            measure("MariaDB", count, [database.url], database.password)
    with databases.postgresql() as database, tempfile.TemporaryDirectory() as folder:
        for count in counts:
            fill(database, f"generate_series(1, {count}) n", count)
            measure("PostgreSQL", count, [database.url], database.password)
            for table in "rosterusers", "rostergroups":
                database.client("-c", f"\\copy {table} TO '{folder}/{table}' (HEADER)")
            measure("text files", count, [f"{folder}/rosterusers", "--groups", f"{folder}/rostergroups"])
