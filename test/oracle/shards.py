"""A table whose partitions are in other databases of the same server."""

import os
import re
import struct
import unittest
import zlib
from collections.abc import Sequence

from .client import Database, literal
from .shared_database import SharedDatabaseTest

HEADER_BYTES = 4  # of a request or a summary
INSTANCES_HEADER = b"EMS\x05"
EXPLAINING = "LOAD 'auto_explain';" + "".join(
    f"SET auto_explain.log_{setting};"
    for setting in ("min_duration = 0", "nested_statements = on", "verbose = on", "level = notice")
)
PLAN_NOTICE = re.compile(r"^NOTICE:  duration: .*\n(?:(?![A-Z]+:  ).*\n)*", re.MULTILINE)


def connect(db: Database, shards: Sequence[Database]) -> None:
    """Makes the servers s0, s1 and so on."""
    db.run("CREATE EXTENSION IF NOT EXISTS postgres_fdw")
    for n, shard in enumerate(shards):
        db.run(f"""
            DROP SERVER IF EXISTS s{n} CASCADE;
            CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                host {literal(os.environ["PGHOST"])}, port '{os.environ.get("PGPORT", "5432")}',
                dbname '{shard.name}', extensions 'eventmine', async_capable 'true',
                batch_size '500');
            CREATE USER MAPPING FOR PUBLIC SERVER s{n}
                OPTIONS (user {literal(os.environ["PGUSER"])}, password_required 'false')""")


def spread(
    db: Database,
    shards: Sequence[Database],
    table: str,
    key: str,
    method: str = "HASH",
    bounds: Sequence[str] = (),
) -> None:
    """Copies the table into `sharded`. A bound more than there are shards is a local partition.

    Without bounds it splits by hash, and the last partition is local.
    """
    ((columns,),) = db.rows(
        "SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', '"
        f" ORDER BY attnum) FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0"
    )
    script = "DROP TABLE IF EXISTS sharded;"
    script += f"CREATE TABLE sharded ({columns}) PARTITION BY {method} ({key});"
    count = len(shards) + 1
    bounds = bounds or [f"FOR VALUES WITH (MODULUS {count}, REMAINDER {n})" for n in range(count)]
    for n, shard in enumerate(shards):
        shard.run(f"DROP TABLE IF EXISTS part CASCADE; CREATE TABLE part ({columns})")
        script += f'CREATE FOREIGN TABLE "Part {n}" PARTITION OF sharded {bounds[n]}'
        script += f" SERVER s{n} OPTIONS (table_name 'part');"
    if len(bounds) == count:
        script += f"CREATE TABLE here PARTITION OF sharded {bounds[-1]};"
    db.run(f"{script} INSERT INTO sharded TABLE {table}")


def explained(db: Database, query: str) -> tuple[str, str, list[str]]:
    """Runs the query once. Returns its output, its own messages, and what it sent to the shards."""
    output, said = db.psql(EXPLAINING + query, "-At")
    return output, PLAN_NOTICE.sub("", said), re.findall("Remote SQL: (.*)", said)


def remote_queries(db: Database, query: str) -> list[str]:
    return explained(db, query)[2]


def answer_with(shard: Database, types: str, summary: bytes) -> None:
    """Puts a stand-in for the extension on the shard, whose summary is always this."""
    shard.run(f"""
        DROP EXTENSION IF EXISTS eventmine CASCADE;
        DROP SCHEMA IF EXISTS eventmine CASCADE;
        CREATE SCHEMA eventmine;
        CREATE FUNCTION eventmine.answer(bytea, bytea, {types}) RETURNS bytea
            RETURN '\\x{summary.hex()}'::bytea;
        CREATE AGGREGATE eventmine._summary(bytea, {types})
            (SFUNC = eventmine.answer, STYPE = bytea)
    """)


def framed(header: bytes, pieces: Sequence[bytes]) -> bytes:
    packed = [(len(piece), zlib.compress(piece)) for piece in pieces]
    body = b"".join(struct.pack("!II", length, len(data)) + data for length, data in packed)
    return header + body + struct.pack("!II", 0, len(pieces))


def pieces_of(summary: bytes) -> list[bytes]:
    pieces, at = [], HEADER_BYTES
    while (sizes := struct.unpack_from("!II", summary, at))[0] > 0:
        pieces.append(zlib.decompress(summary[at + 8 : at + 8 + sizes[1]]))
        at += 8 + sizes[1]
    return pieces


def make_anew(shard: Database) -> None:
    shard.create()
    shard.run("CREATE EXTENSION eventmine")


class ShardedTest(SharedDatabaseTest):
    """Gives each test two empty shards, as the servers s0 and s1.

    A test may change their tables and drop their extension. It must undo any other change.
    """

    shards = tuple(Database(f"eventmine_shard_{os.getpid()}_{n}") for n in range(2))

    @classmethod
    def prepare(cls) -> None:
        super().prepare()
        for shard in cls.shards:
            make_anew(shard)
            unittest.addModuleCleanup(shard.drop)
        connect(cls.db, cls.shards)

    def setUp(self) -> None:
        for shard in self.shards:
            if not shard.run("""
                    DROP SCHEMA public CASCADE; CREATE SCHEMA public;
                    SELECT 1 FROM pg_extension WHERE extname = 'eventmine'"""):
                shard.run("DROP SCHEMA IF EXISTS eventmine CASCADE; CREATE EXTENSION eventmine")

    def set_on(self, shard: Database, setting: str) -> None:
        self.db.run(f"ALTER DATABASE {shard.name} SET {setting}")
        self.addCleanup(self.db.run, f"ALTER DATABASE {shard.name} RESET ALL")

    def unlist_extension(self) -> None:
        self.db.run("ALTER SERVER s0 OPTIONS (DROP extensions)")
        self.addCleanup(self.db.run, "ALTER SERVER s0 OPTIONS (ADD extensions 'eventmine')")

    def reader(self, *tables: str) -> str:
        role = f"eventmine_reader_{os.getpid()}"
        self.db.run(f"CREATE ROLE {role}; GRANT SELECT ON {', '.join(tables)} TO {role}")
        self.addCleanup(self.db.run, f"DROP OWNED BY {role}; DROP ROLE {role}")
        return f"SET ROLE {role};"
