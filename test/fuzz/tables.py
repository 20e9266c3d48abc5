"""A role that may write can change the extension's tables directly. Whatever it puts there, the
functions that read them must give an answer or an error."""

from pathlib import Path
from random import Random

from oracle.client import Database, literal

from .mutators import INTEGERS, NUMBERS, SIGNS

STORED = Path(__file__).resolve().parents[1] / "upgrade/stored.sql"

# The numbers choose the table, the column, the row, and the way and the place of the change.
# A change that a type or a constraint refuses is passed over.
CHANGE = r"""
CREATE FUNCTION change(tables text, n int[], number text, instant text, word text, document jsonb)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target record;
    value text;
    splice text := format('overlay(%%s PLACING %L FROM 1 + %s %%%% (1 + length(%%1$s)) FOR %s)',
                          replace(word, '%', '%%'), n[4], n[5] % 9);
    member text;
BEGIN
    SELECT (array_agg(row(attrelid::regclass, attname, atttypid::regtype)::place
                      ORDER BY relname, attnum))[1 + n[1] % count(*)].* INTO target
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0
    WHERE relnamespace = 'eventmine'::regnamespace AND relkind = 'r' AND relname ~ tables
      AND pg_relation_size(pg_class.oid) > 0;
    member := format('(SELECT (array_agg(k))[1 + %s %% count(*)] FROM jsonb_object_keys(%I) k)',
                     n[4], target.name);
    value := CASE
        WHEN n[3] % 8 = 0 THEN 'NULL'
        WHEN n[3] % 8 = 1 THEN format('(SELECT (array_agg(%I::text))[1 + %s %% count(*)] FROM %s)',
                                      target.name, n[4], target.relation)
        WHEN target.type::text ~ 'int.*\[\]' THEN format('ARRAY[%L, NULL, 3, 4][%s:%s]', number,
                                                         n[4] % 3, n[5] % 5)
        WHEN target.type::text ~ 'interval' THEN quote_literal(number || ' days')
        WHEN target.type::text ~ 'int|double|numeric' THEN quote_literal(number)
        WHEN target.type::text ~ 'time' THEN quote_literal(instant)
        WHEN target.type = 'boolean'::regtype THEN format('NOT %I', target.name)
        WHEN target.type = '"char"'::regtype THEN quote_literal(chr(97 + n[4] % 26))
        WHEN target.type = 'jsonb'::regtype THEN (ARRAY[
            quote_literal(document),
            format('%I - %s', target.name, member),
            format('jsonb_set(%I, ARRAY[%s], %L)', target.name, member, document),
            format('jsonb_set(%I, ARRAY[%s], to_jsonb(%s))', target.name, member,
                   format(splice, format('(%I ->> %s)', target.name, member)))])[1 + n[5] % 4]
        ELSE format(splice, quote_ident(target.name) || '::text') END;
    EXECUTE format(CASE WHEN n[3] % 20 = 2 THEN 'DELETE FROM %s'
                        ELSE 'UPDATE %s SET %I = (%s)::text::%s' END
                   || ' WHERE ctid = (SELECT (array_agg(ctid))[1 + %5$s %% count(*)] FROM %1$s)',
                   target.relation, target.name, value, target.type, n[2]);
EXCEPTION WHEN data_exception OR integrity_constraint_violation THEN
END $$;
"""

INSTANTS = ["infinity", "-infinity", "4713-01-01 BC", "294276-12-31", "2024-01-01 00:01:40"]
DOCUMENTS = [
    *("null", "true", "-1", "1e400", '""', '"date"', '"list"', '"int"', "[]", "{}", "[[], null]"),
    *('{"": {}}', '{"0": -1}', '{"1": 1e30}', '"<list key=\\"a\\">"', '"<a/>"', '["float", 2]'),
]
WORDS = [*SIGNS, "</log>", "<event>", "<list>", "date", "Both", "x" * 3000]

LOGS = "(VALUES ('orders'), ('imported'), ('warehouse')) AS logs (log)"
# The tables to change, and the calls that read them.
READERS = {
    "^_episode": [
        "stream_episodes('hosts')",
        "append_events('hosts', 'SELECT * FROM hosts WHERE seq > 20 AND origin = 0')",
    ],
    "alert": [
        "poll_alert('shipped', '2024-01-02')",
        "poll_alert('shipped', '2024-01-01 00:02:40')",
    ],
    "^_ocel": ["export_ocel('objects', 'json')", "export_ocel('objects', 'xml')"],
    "^_(event|header|log|trace)$": [
        f"{LOGS}, export_xes(log)",
        "log_events, log_traces",
        "create_log_view('orders', 'typed')",
        "store_log('copy', $$SELECT * FROM log_events WHERE log IN ('orders', 'imported')$$)",
    ],
    "^([a-z]|_run)": [
        f"{LOGS}, export_xes(log)",
        f"{LOGS}, dark_data(log)",
        f"{LOGS}, lineage_map(log)",
    ],
}


def fill(database: Database) -> None:
    database.psql("", "--command", "CREATE EXTENSION eventmine", "--file", str(STORED))
    database.run(f"""
        CREATE TYPE place AS (relation regclass, name name, type regtype); {CHANGE}
        ALTER DATABASE {database.name} SET search_path = public, eventmine""")


def damaged_tables(draw: Random) -> str:
    tables = draw.choice(list(READERS))
    changes = [
        [
            tables,
            f"{{{', '.join(str(draw.randrange(10**6)) for _ in range(5))}}}",
            draw.choice([draw.randrange(-2, 45), draw.choice(INTEGERS), draw.choice(NUMBERS)]),
            *map(draw.choice, (INSTANTS, WORDS, DOCUMENTS)),
        ]
        for _ in range(draw.randint(1, 3))
    ]
    calls = ", ".join(f"change({', '.join(map(literal, change))})" for change in changes)
    return f"SELECT {calls}; SELECT * FROM {draw.choice(READERS[tables])}"
