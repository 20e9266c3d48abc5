"""Just enough of a client, through psql and the PG* variables."""

import atexit
import json
import os
import re
import subprocess
import unittest
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from .session import Session

OPTIONS = (
    "-c statement_timeout=120s -c jit=off -c max_parallel_workers_per_gather=0"
    " -c eventmine.progress_interval=0"
)
# What takes effect only in a new connection, waits for the others to end, or changes psql itself.
NEEDS_NEW_CONNECTION = re.compile(r"\b(ALTER|DATABASE)\b|\\(set|pset|c|connect)\b", re.IGNORECASE)
WORKER_COUNTS = (0, 1, 3)
COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


class SqlError(Exception):
    pass


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """None is NULL, and a list is a text[]."""
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return f"ARRAY[{', '.join(map(literal, value))}]::text[]"
    return "'" + str(value).replace("'", "''") + "'"


def call_text(function: str, /, *arguments: object, **named: object) -> str:
    listed = [*map(literal, arguments), *(f"{k} => {literal(v)}" for k, v in named.items())]
    return f"SELECT * FROM eventmine.{function}({', '.join(listed)})"


def copy_text(table: str, log: Mapping[str, Sequence]) -> str:
    data = "".join(
        "\t".join(r"\N" if v is None else str(v).translate(COPY_ESCAPES) for v in row) + "\n"
        for row in zip(*log.values(), strict=True)
    )
    return f"COPY {table} ({', '.join(map(identifier, log))}) FROM STDIN;\n{data}\\.\n"


def with_workers(count: int) -> str:
    """Settings under which even a table of one page is given to workers."""
    return f"SET max_parallel_workers_per_gather = {count}; SET min_parallel_table_scan_size = 0;"


def slowed(table: str) -> str:
    """The table as a source that pauses every ten pages, or the leader would read all of it."""
    return f"SELECT * FROM {table} WHERE ctid::text NOT LIKE '%0,1)' OR pg_sleep(0.001) IS NOT NULL"


def psql_environment(server_options: str) -> dict[str, str]:
    return os.environ | {"PGOPTIONS": server_options, "PGCLIENTENCODING": "UTF8"}


sessions: dict[str, Session] = {}


@atexit.register
def close_sessions() -> None:
    while sessions:
        sessions.popitem()[1].close()


class Database:
    """No call sees the settings or temporary tables of another: pass those in `before`.

    Most calls share a connection. For a new one, call close_sessions() first.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", name]

    def create(self) -> None:
        self.drop()
        Database("postgres").run(
            f"CREATE DATABASE {self.name} TEMPLATE template0 ENCODING UTF8 LOCALE 'C'"
        )

    def drop(self) -> None:
        Database("postgres").run(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def psql(self, script: str, *options: str, server_options: str = OPTIONS) -> tuple[str, str]:
        """Returns the output and the server's messages. Raises SqlError at the first error."""
        is_plain = options == ("-At",) and server_options == OPTIONS
        if is_plain and not NEEDS_NEW_CONNECTION.search(script):
            done = self.in_session(script)
        else:
            close_sessions()
            done = subprocess.run(
                [*self.command, *options],
                input=script.encode(),
                capture_output=True,
                env=psql_environment(server_options),
                check=False,
            )
        if done.returncode:
            raise SqlError(done.stderr.decode(errors="replace"))
        return done.stdout.decode(), done.stderr.decode()

    def in_session(self, script: str) -> subprocess.CompletedProcess:
        if self.name not in sessions:
            sessions[self.name] = Session([*self.command, "-At"], psql_environment(OPTIONS))
        done = sessions[self.name].run(script)
        if done.returncode:
            sessions.pop(self.name).close()
        return done

    def run(self, script: str) -> str:
        return self.psql(script, "-At")[0]

    def messages(self, script: str) -> str:
        return self.psql(script, "-At")[1]

    def error(self, script: str) -> str:
        """Returns the script's first error, or an empty text if there is none.

        Unlike run(), it keeps the connection, which costs more than most failing calls do. So the
        script goes on after its error.
        """
        done = self.in_session(f"\\set ON_ERROR_STOP off\n{script}\n;\n\\set ON_ERROR_STOP on")
        messages = done.stderr.decode(errors="replace")
        if done.returncode:
            raise SqlError(messages)
        return messages.partition("ERROR:")[2].partition("ERROR:")[0]

    def create_blind_collation(self) -> bool:
        """Makes the collation blind, which ignores case. Without ICU it does not: returns False."""
        has_icu = self.rows("SELECT FROM pg_collation WHERE collname = 'en-x-icu'") != []
        blind = "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        self.run("CREATE COLLATION blind " + (blind if has_icu else 'FROM "C"'))
        return has_icu

    def results(self, queries: Sequence[str], before: str = "") -> list[list[tuple]]:
        """Each query's rows in order, as tuples of JSON values, over one connection."""
        wrapped = [
            f"SELECT coalesce(array_to_json(array_agg(q)), '[]') FROM ({q}) q;" for q in queries
        ]
        lines = self.run("\n".join([before, *wrapped])).split("\n")[:-1]
        return [[tuple(row.values()) for row in json.loads(line)] for line in lines]

    def rows(self, query: str, before: str = "") -> list[tuple]:
        (rows,) = self.results([query], before)
        return rows

    def call(self, function: str, /, *arguments: object, before: str = "", **named: object) -> list:
        return self.rows(call_text(function, *arguments, **named), before)

    def load(
        self, table: str, log: Mapping[str, Sequence], types: Mapping[str, str] | None = None
    ) -> None:
        """Makes the table anew from its columns, which are text unless `types` says otherwise."""
        columns = ", ".join(f"{identifier(name)} {(types or {}).get(name, 'text')}" for name in log)
        # Only into a table of its own transaction does COPY keep the rows' order.
        self.run(
            f"BEGIN; DROP TABLE IF EXISTS {table} CASCADE; CREATE TABLE {table} ({columns});"
            f"{copy_text(table, log)}COMMIT"
        )

    def append(self, table: str, log: Mapping[str, Sequence]) -> None:
        """The new rows may fill gaps between the old."""
        self.run(copy_text(table, log))


class DatabaseTest(unittest.TestCase):
    """Gives each class a fresh database, `db`, that has the extension."""

    db = Database(f"eventmine_oracle_{os.getpid()}")

    @classmethod
    def setUpClass(cls) -> None:
        cls.db.create()
        cls.addClassCleanup(cls.db.drop)
        cls.db.run("CREATE EXTENSION eventmine")

    def assert_rows(self, got: Sequence, wanted: Sequence) -> None:
        """Names the first difference, since assertEqual takes minutes to diff long lists."""
        for number, (ours, theirs) in enumerate(zip_longest(got, wanted, fillvalue="no row"), 1):
            if ours != theirs:
                self.fail(
                    f"row {number} (got {len(got)}, wanted {len(wanted)}):\n"
                    f"got    {ours!r:.500}\nwanted {theirs!r:.500}"
                )

    def assert_error(self, script: str, pattern: str) -> None:
        with self.subTest(script[-200:]):
            self.assertRegex(self.db.error(script), pattern)

    def call_with_any_workers(self, function: str, /, *arguments: object, **named: object) -> list:
        """The call's rows, which must be the same, and in one order, for each number of workers."""
        alone, *others = (
            self.db.call(function, *arguments, before=with_workers(count), **named)
            for count in WORKER_COUNTS
        )
        for rows in others:
            self.assert_rows(rows, alone)
        return alone
