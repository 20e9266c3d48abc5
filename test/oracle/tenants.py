"""Databases in which two tenants, north and south, each have a log and a stream of their name."""

import functools
import itertools
import os
import subprocess
import unittest

from .client import Database

TENANTS = {"north", "south"}
REFUSED = "refused"

# Each tenant gets a row in every table that holds logs or streams.
FILL = r"""
SELECT eventmine.import_xes(tenant, convert_to(format(
           '<log><string key="a" value="b"/><trace><string key="PipelineID" value="p"/><event>%s'
           '<string key="DataSourceType" value="Output"/></event></trace></log>',
           (SELECT string_agg(format('<string key="%s" value="x"/>', key), '')
            FROM unnest('{concept:name, StepID, DataSourceID, TechnologyID, CPUID, GPUID, RAMID,
                          StorageID, NetworkID}'::text[]) AS key)), 'UTF8'))
FROM unnest('{north, south}'::text[]) AS tenant;
SELECT eventmine.create_episode_stream(log, 1, 2, last_events => 9) FROM eventmine._log;
SELECT eventmine.append_events(stream, 'SELECT 1 AS seq, 1 AS activity')
FROM eventmine.episode_streams;
INSERT INTO eventmine.pipeline SELECT log, 'p' FROM eventmine._log ON CONFLICT DO NOTHING;
INSERT INTO eventmine.environment_variable SELECT log, 'v', 'k' FROM eventmine._log;
INSERT INTO eventmine.step_phase_environment_variable
SELECT log, execution_trace_id, id, 'v' FROM eventmine.step_phase;
"""
# The same for the tables that release 0.1.0 lacks.
FILL_RUNS = """
SELECT eventmine.import_openlineage(log, $$SELECT '{"eventTime": "2024-01-01",
    "run": {"runId": "r"}, "job": {"namespace": "n", "name": "j"},
    "outputs": [{"namespace": "n", "name": "d"}]}'::jsonb AS line$$)
FROM unnest('{north, south}'::text[]) AS log;
SELECT eventmine.import_ocel(log, '{"objects": [{"id": "o", "type": "t", "attributes": {"a": 1},
    "relationships": ["o"]}], "events": [{"id": "e", "type": "t", "time": "2024-01-01",
    "relationships": ["o"]}]}')
FROM unnest('{north, south}'::text[]) AS log;
"""

# The names that the caller gets from a statement on each table, which is then undone.
TRY_EACH_TABLE = f"""
CREATE FUNCTION pg_temp.try(statement text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    names text[];
BEGIN
    EXECUTE format('WITH done (name) AS (%s) SELECT ARRAY(SELECT DISTINCT name FROM done)',
                   statement) INTO names;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN names;
    WHEN insufficient_privilege THEN RETURN '{{{REFUSED}}}';
END $$;
CREATE TEMP VIEW relations AS
SELECT relname, relkind, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = 'eventmine'::regnamespace AND relkind IN ('r', 'v')
  AND attname IN ('log', 'stream');
GRANT SELECT ON relations TO PUBLIC;
GRANT EXECUTE ON FUNCTION pg_temp.try TO PUBLIC;
"""
READ = "SELECT %2$I FROM eventmine.%1$I"
DELETE = "DELETE FROM eventmine.%1$I RETURNING %2$I"
UPDATE = "UPDATE eventmine.%1$I SET %2$I = %2$I RETURNING %2$I"


def reach(db: Database, role: str, statement: str = READ, kinds: str = "r") -> dict[str, set[str]]:
    """For each table, or view, the logs or streams that the role reaches with the statement."""
    query = f"""SELECT relname, pg_temp.try(format('{statement}', relname, attname)) AS names
                FROM relations WHERE relkind ~ '[{kinds}]'"""
    return {name: set(names) for name, names in db.rows(query, f"{TRY_EACH_TABLE}SET ROLE {role};")}


@functools.cache
def filled_template(version: str | None) -> Database:
    """It is made once, since a copy takes a fraction of the time."""
    db = Database(f"eventmine_filled_{os.getpid()}_{(version or 'latest').replace('.', '_')}")
    db.create()
    unittest.addModuleCleanup(db.drop)
    unittest.addModuleCleanup(filled_template.cache_clear)
    db.run(f"CREATE EXTENSION eventmine {f'VERSION {version!r}' if version else ''}; {FILL}")
    if version is None:
        db.run(FILL_RUNS)
    return db


class TenantsTest(unittest.TestCase):
    maxDiff = None
    numbers = itertools.count()

    def role(self, options: str = "") -> str:
        """Make roles before the databases that they get privileges in, which must go first."""
        name = f"eventmine_{os.getpid()}_{next(self.numbers)}"
        Database("postgres").run(f"CREATE ROLE {name} {options}")
        self.addCleanup(Database("postgres").run, f"DROP ROLE IF EXISTS {name}")
        return name

    def database(self, owner: str = "DEFAULT", template: str = "template0") -> Database:
        db = Database(f"eventmine_tenants_{os.getpid()}_{next(self.numbers)}")
        Database("postgres").run(f"""CREATE DATABASE {db.name} OWNER {owner} TEMPLATE {template}
            STRATEGY file_copy ENCODING UTF8 LOCALE 'C'""")
        self.addCleanup(db.drop)
        return db

    def tenants(self, owner: str = "DEFAULT", version: str | None = None) -> Database:
        return self.database(owner, filled_template(version).name)

    def dump(self, db: Database, *options: str) -> str:
        done = subprocess.run(
            ["pg_dump", *options, db.name], capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def restored(self, dump: str, owner: str = "DEFAULT") -> Database:
        db = self.database(owner)
        db.run(dump)
        return db

    def assert_reach(self, db: Database, role: str, logs, streams, statement: str = READ) -> None:
        got = reach(db, role, statement)
        self.assertGreater(len(got), 20)
        wanted = {name: set(streams if name.startswith("_episode") else logs) for name in got}
        self.assertEqual(got, wanted)

    def assert_refused(self, db: Database, role: str, statement: str = READ) -> None:
        self.assert_reach(db, role, {REFUSED}, {REFUSED}, statement)
