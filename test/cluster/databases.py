"""Debian's MariaDB, PostgreSQL and SQLite with ejabberd's roster tables, in temporary folders and on loopback."""

import getpass
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, free_port, wait_until

POSTGRES_OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}  # Not root.


def postgres_program(name):
    """Of the newest version that is installed."""
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))


def output_of(*command, stdin=b"", **options):
    done = subprocess.run([*map(str, command)], input=stdin, capture_output=True, timeout=10 * PATIENCE, **options)
    assert done.returncode == 0, f"{command[0]} exited with {done.returncode}: {done.stderr.decode()}"
    return done.stdout


class Database:
    """client() runs the database's own command line with the arguments given, and gives what it writes."""

    table_options = ""

    def run(self, sql):
        return self.client(stdin=sql.encode())

    def literal(self, value):
        return str(value) if isinstance(value, bool) else self.text_literal(value.encode().hex())

    def create_tables(self, hosts=False):
        names = "username varchar(191) NOT NULL, " + ("server_host varchar(191) NOT NULL, " if hosts else "")
        names += "jid varchar(191) NOT NULL"
        self.run(f"""DROP TABLE IF EXISTS rosterusers; DROP TABLE IF EXISTS rostergroups;
            CREATE TABLE rosterusers ({names}, nick text NOT NULL, subscription character(1) NOT NULL,
                approved boolean NOT NULL DEFAULT false, ask character(1) NOT NULL, askmessage text NOT NULL,
                server character(1) NOT NULL DEFAULT 'N', subscribe varchar(9) NOT NULL DEFAULT '', type text,
                created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP) {self.table_options};
            CREATE TABLE rostergroups ({names}, grp text NOT NULL) {self.table_options};""")

    def insert(self, table, rows):
        self.run("".join(f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join(map(self.literal, row.values()))});"
                         for row in rows))


class Sqlite(Database):
    def __init__(self, folder):
        self.url = str(folder / "ejabberd.db")

    def client(self, *arguments, stdin=b""):
        return output_of("sqlite3", "-init", os.devnull, "-bail", self.url, *arguments, stdin=stdin)

    def text_literal(self, digits):
        return f"CAST(x'{digits}' AS text)"


class Mariadb(Database):
    table_options = "CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci"

    def __init__(self, folder):
        self.port, self.password = free_port(), secrets.token_hex()
        self.url = f"mysql://ejabberd@127.0.0.1:{self.port}/ejabberd"
        self.socket = folder / "socket"
        self.login = ["--no-defaults", f"--socket={self.socket}", f"--user={getpass.getuser()}",
                      "--default-character-set=utf8mb4"]

    def client(self, *arguments, stdin=b""):
        return output_of("mysql", *self.login, "--init-command=SET time_zone = '+00:00'", *arguments, "ejabberd",
                         stdin=stdin)

    def text_literal(self, digits):
        return f"_utf8mb4 x'{digits}'"


class Postgresql(Database):
    def __init__(self):
        self.port, self.password = free_port(), secrets.token_hex()
        self.url = f"postgresql://ejabberd@127.0.0.1:{self.port}/postgres"
        self.environment = {"PGPASSWORD": self.password, "PGCLIENTENCODING": "UTF8", "PGDATESTYLE": "ISO"}

    def client(self, *arguments, stdin=b""):
        return output_of(postgres_program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", *arguments, self.url,
                         stdin=stdin, env=self.environment)

    def text_literal(self, digits):
        return "E'" + "".join(f"\\x{byte:02x}" for byte in bytes.fromhex(digits)) + "'"


@contextmanager
def _running(command, folder, ready_words, stop, **options):
    log_path = folder / "log"
    with open(log_path, "wb") as log, subprocess.Popen(
            command, stdout=log, stderr=log, cwd=folder, **options) as server:
        def ready():
            assert server.poll() is None, f"{command[0]} exited:\n{log_path.read_text()}"
            return ready_words in log_path.read_text()

        try:
            wait_until(ready, f"{command[0]} has started")
            yield
        finally:
            server.send_signal(stop)


@contextmanager
def mariadb():
    """Its time zone is not UTC, and its default character set is not UTF-8."""
    with tempfile.TemporaryDirectory(prefix="kindred-mariadb-") as name:
        folder = Path(name)
        database = Mariadb(folder)
        common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}", f"--tmpdir={folder}",
                  "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"]
        output_of("mariadb-install-db", *common, "--skip-test-db", "--skip-name-resolve")
        with _running(["/usr/sbin/mariadbd", *common, f"--socket={database.socket}", "--bind-address=127.0.0.1",
                       f"--port={database.port}", "--default-time-zone=+09:00", "--character-set-server=latin1"],
                      folder, "ready for connections", signal.SIGKILL):
            output_of("mysql", *database.login, stdin=f"""CREATE DATABASE ejabberd;
                GRANT SELECT ON ejabberd.* TO ejabberd@'%' IDENTIFIED BY '{database.password}';""".encode())
            yield database


@contextmanager
def postgresql():
    """By default it writes dates with the month first, and sends Latin-1."""
    with tempfile.TemporaryDirectory(prefix="kindred-postgresql-") as name:
        folder = Path(name)
        database = Postgresql()
        (folder / "password").write_text(database.password)
        if POSTGRES_OWNER:
            for path in folder, folder / "password":
                shutil.chown(path, POSTGRES_OWNER["user"])
        output_of(postgres_program("initdb"), "--pgdata=data", "--username=ejabberd", "--pwfile=password", "--no-sync",
                  "--auth=scram-sha-256", "--no-locale", "--encoding=UTF8", cwd=folder, **POSTGRES_OWNER)
        with _running([postgres_program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-k", "", "-p",
                       str(database.port), "--datestyle=SQL,MDY", "--client_encoding=LATIN1"],
                      folder, "ready to accept", signal.SIGQUIT, **POSTGRES_OWNER):
            yield database
