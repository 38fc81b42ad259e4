"""Debian's PostgreSQL on loopback: a primary that waits for either of two standbys to fsync each commit."""

import base64
import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from databases import POSTGRES_OWNER, postgres_program
from disk_probe import percentile
from harness import free_port, wait_until

VALUE_BYTES = 1024

# Each server has the memory of a Kindred node, and checkpoints are rare, as a tuning guide would have them.
SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 1GB
max_wal_size = 8GB
checkpoint_timeout = 15min
synchronous_commit = on
"""

# Free space in each page lets an update stay there and leave the index alone.
TABLE = "CREATE TABLE kv (k integer PRIMARY KEY, v text NOT NULL) WITH (fillfactor = 85)"

# Two requests, each a transaction of its own. The value travels both ways, and is reversed because PostgreSQL would
# not log the bytes that an update leaves as they were.
READ_AND_WRITE_BACK = r"""
\set k random(1, :rows)
SELECT v FROM kv WHERE k = :k \gset
UPDATE kv SET v = reverse(:v) WHERE k = :k;
"""
REQUESTS_IN_SCRIPT = 2

# pgbench times whole scripts, so latency is measured with each request as a script of its own.
ONE_REQUEST = {"read.sql": "SELECT v FROM kv WHERE k = :k;", "write.sql": "UPDATE kv SET v = reverse(v) WHERE k = :k;"}


class Primary:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.password = secrets.token_hex()
        self.environment = {"PGHOST": "127.0.0.1", "PGPORT": str(self.port), "PGUSER": "bench",
                            "PGPASSWORD": self.password, "PGDATABASE": "postgres", "PGSSLMODE": "disable"}
        self.process_options = {"env": self.environment, "cwd": folder, **POSTGRES_OWNER}

    def run(self, name, *arguments, stdin=""):
        done = subprocess.run([postgres_program(name), *map(str, arguments)], input=stdin, capture_output=True,
                              text=True, **self.process_options)
        assert done.returncode == 0, f"{name} exited with {done.returncode}: {done.stderr}"
        return done.stdout

    def sql(self, statement, stdin=""):
        return self.run("psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, stdin=stdin)

    def fill(self, held, rows, batch=20_000):
        """Adds to the `held` rows until there are `rows`."""
        if held == 0:
            self.sql(TABLE)
        for first in range(held + 1, rows + 1, batch):
            self.sql("COPY kv FROM STDIN", "".join(
                f"{key}\t{base64.b64encode(os.urandom(VALUE_BYTES * 3 // 4)).decode()}\n"
                for key in range(first, min(first + batch, rows + 1))))
        self.sql("VACUUM (FREEZE, ANALYZE) kv")
        self.sql("CHECKPOINT")
        end = self.sql("SELECT pg_current_wal_flush_lsn()").strip()
        self.wait_for_standbys(f"replay_lsn >= '{end}'")

    def wait_for_standbys(self, condition):
        query = f"SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'quorum' AND {condition}"
        wait_until(lambda: int(self.sql(query)) == 2, f"both standbys have {condition}", 600)

    def requests_per_second(self, rows, seconds):
        """Over 32 connections from one thread, as `kindred bench` has them."""
        seconds = max(round(seconds), 5)  # They include the time that it takes to log in.
        report = self.run("pgbench", "--no-vacuum", "--protocol=prepared", "--client=32", "--file=-",
                          f"--define=rows={rows}", f"--time={seconds}", stdin=READ_AND_WRITE_BACK)
        return REQUESTS_IN_SCRIPT * float(re.search(r"tps = ([\d.]+)", report)[1])

    def p99_at(self, rows, rate, seconds):
        """Gives the rate that was reached, and the p99 in ms of single requests, timed from when each was due."""
        seconds = max(round(seconds), 5)
        for name, statement in ONE_REQUEST.items():
            (self.folder / name).write_text(f"\\set k random(1, :rows)\n{statement}\n")
        self.run("pgbench", "--no-vacuum", "--protocol=prepared", "--client=32", f"--define=rows={rows}", "--log",
                 f"--time={seconds}", f"--rate={rate}", *(f"--file={name}" for name in ONE_REQUEST))
        (log,) = self.folder.glob("pgbench_log.*")
        lines = [line.split() for line in log.read_text().splitlines()]
        log.unlink()
        # The first requests are late because the clients were logging in.
        ends = [int(line[4]) + int(line[5]) / 1e6 for line in lines]
        times = sorted(int(line[2]) / 1000 for line, end in zip(lines, ends) if end > ends[-1] - seconds / 2)
        return len(times) / (seconds / 2), percentile(times, 0.99)


@contextmanager
def _server(primary, name, port):
    log_path = primary.folder / f"{name}.log"
    with open(log_path, "wb") as log, subprocess.Popen(
            [postgres_program("postgres"), "-D", name, "-p", str(port)], stderr=log,
            **primary.process_options) as server:
        def ready():
            assert server.poll() is None, f"PostgreSQL exited:\n{log_path.read_text()}"
            return "ready to accept" in log_path.read_text()

        try:
            wait_until(ready, f"PostgreSQL's {name} has started")
            yield
        finally:
            server.send_signal(signal.SIGQUIT)  # At once, since the data is thrown away.


@contextmanager
def postgresql_cluster():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kindred-postgresql-")))
        if POSTGRES_OWNER:
            shutil.chown(folder, POSTGRES_OWNER["user"])
        primary = Primary(folder)
        (folder / "password").write_text(primary.password)
        primary.run("initdb", "--pgdata=primary", "--username=bench", "--pwfile=password", "--auth=scram-sha-256",
                    "--no-locale", "--encoding=SQL_ASCII")
        with open(folder / "primary" / "postgresql.conf", "a") as settings:
            settings.write(SETTINGS + "synchronous_standby_names = 'ANY 1 (*)'\n")
        stack.enter_context(_server(primary, "primary", primary.port))
        for name in "standby1", "standby2":
            primary.run("pg_basebackup", f"--pgdata={name}", "--write-recovery-conf", "--checkpoint=fast",
                        "--create-slot", f"--slot={name}")
            stack.enter_context(_server(primary, name, free_port()))
        primary.wait_for_standbys("state = 'streaming'")
        yield primary
