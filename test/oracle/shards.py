"""A table whose partitions are in other databases of the same server."""

import os
from collections.abc import Sequence

from .client import Database, literal

EXPLAINING = "LOAD 'auto_explain';" + "".join(
    f"SET auto_explain.log_{setting};"
    for setting in ("min_duration = 0", "nested_statements = on", "verbose = on", "level = notice")
)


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


def spread(db: Database, shards: Sequence[Database], table: str, key: str) -> None:
    """Copies the table into `sharded`, by hash. The last partition is local."""
    ((columns,),) = db.rows(
        "SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', '"
        f" ORDER BY attnum) FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0"
    )
    script = "DROP TABLE IF EXISTS sharded;"
    script += f"CREATE TABLE sharded ({columns}) PARTITION BY HASH ({key});"
    bound = f"PARTITION OF sharded FOR VALUES WITH (MODULUS {len(shards) + 1}, REMAINDER {{}})"
    for n, shard in enumerate(shards):
        shard.run(f"DROP TABLE IF EXISTS part CASCADE; CREATE TABLE part ({columns})")
        script += f'CREATE FOREIGN TABLE "Part {n}" {bound.format(n)}'
        script += f" SERVER s{n} OPTIONS (table_name 'part');"
    script += f"CREATE TABLE here {bound.format(len(shards))};"
    db.run(f"{script} INSERT INTO sharded TABLE {table}")


def remote_queries(db: Database, query: str) -> list[str]:
    said = db.messages(EXPLAINING + query)
    return [line.split("Remote SQL: ")[1] for line in said.splitlines() if "Remote SQL: " in line]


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
