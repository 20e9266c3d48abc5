"""The views as a BI tool meets them: through ODBC, as a role that has only grant_access."""

import os
import re

from .client import Database, DatabaseTest
from .odbc import Connection, OdbcError

PLAIN_TYPES = {"text", "int4", "int8", "float8", "numeric", "bool", "timestamptz", "interval"}
OTHER_TYPES = {"attributes": "jsonb", "written_by": "_text"}
READER = f"eventmine_reader_{os.getpid()}"
LOG = """SELECT n / 10 AS case_id, 'step ' || n % 10 AS activity,
    timestamptz '2024-01-01 00:00+00' + n * interval '1 s' AS ts FROM generate_series(0, {}) n"""


class BiTools(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        cls.addClassCleanup(Database("postgres").run, f"DROP ROLE IF EXISTS {READER}")
        super().setUpClass()
        cls.db.psql("", "--file", "demo/marketing.sql")
        cls.db.call("store_log", "large", LOG.format(49_999))
        cls.db.call("store_log", "it's small", LOG.format(19))
        cls.db.run(f"CREATE ROLE {READER} LOGIN; SELECT eventmine.grant_access('{READER}')")
        cls.tool = Connection(cls.db.name, READER)
        cls.addClassCleanup(cls.tool.close)

    def views(self):
        listed = self.tool.catalog("SQLTables", None, "eventmine", "%", "VIEW")
        views = [row[2] for row in listed if not row[2].startswith("_")]
        self.assertLessEqual({"log_events", "dark_data_sources", "model_violations"}, set(views))
        return views

    def log_views(self):
        return [view for view in self.views() if view != "episode_streams"]

    def test_every_view_has_plain_columns_with_comments(self):
        for view in self.views():
            columns = self.tool.catalog("SQLColumns", None, "eventmine", view, "%")
            self.assertEqual(columns[0][3], "log" if view in self.log_views() else "stream")
            for _, _, _, name, _, type_name, *_ in columns:
                with self.subTest(view=view, column=name):
                    self.assertIn(type_name, PLAIN_TYPES | {OTHER_TYPES.get(name)})
        uncommented = self.db.rows("""
            SELECT relname, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
            WHERE relnamespace = 'eventmine'::regnamespace AND relkind = 'v' AND relname !~ '^_'
              AND col_description(attrelid, attnum) IS NULL""")
        self.assertEqual(uncommented, [])

    def test_every_view_answers_a_parameterised_query(self):
        self.db.call("create_episode_stream", "shop", 2, 3, last_events=9)
        stream = "SELECT last_events FROM eventmine.episode_streams WHERE stream = ?"
        self.assertEqual(self.tool.query(stream, "shop"), [("9",)])
        for view in self.log_views():
            with self.subTest(view=view):
                rows = self.tool.query(f"SELECT * FROM eventmine.{view} WHERE log = ?", "marketing")
                counted = f"SELECT count(*) FROM eventmine.{view} WHERE log = 'marketing'"
                self.assertEqual([(len(rows),)], self.db.rows(counted))
                self.assertTrue(rows or view == "model_violations")

    def test_a_function_takes_a_parameter(self):
        source = "format('SELECT * FROM eventmine.log_events WHERE log = %L', ?::text)"
        edges = self.tool.query(
            f"SELECT to_activity, frequency FROM eventmine.dfg({source}) WHERE from_activity = ?",
            "it's small",
            "step 3",
        )
        self.assertEqual(edges, [("step 4", "2")])

    def test_the_role_cannot_write(self):
        with self.assertRaisesRegex(OdbcError, "permission denied to write stored logs"):
            self.tool.query("SELECT eventmine.drop_log(?)", "large")

    def test_a_small_log_reads_few_pages_beside_a_large_one(self):
        for statistics in ("", "ANALYZE"):
            self.db.run(statistics)
            for view in self.log_views():
                with self.subTest(view=view, statistics=statistics):
                    query = f"SELECT * FROM eventmine.{view} WHERE log = 'it''s small'"
                    explain = f"EXPLAIN (ANALYZE, BUFFERS) {query};"
                    plan = self.db.run(explain * 2).split("Execution Time")[1]
                    pages = re.search(r"Buffers: shared hit=(\d+)", plan.split("Planning")[0])
                    self.assertLess(int(pages[1]) if pages else 0, 100, plan)


class NewLogs(DatabaseTest):
    def test_a_log_that_is_newer_than_the_statistics_is_joined_in_linear_time(self):
        self.db.call("store_log", "old", LOG.format(9_999))
        self.db.run("""
            ALTER TABLE eventmine._event SET (autovacuum_enabled = off);
            ALTER TABLE eventmine._trace SET (autovacuum_enabled = off);
            ANALYZE""")
        self.db.call("store_log", "new", LOG.format(9_999))
        self.db.run("SELECT eventmine.create_log_view('new', 'typed')")
        traces = "eventmine.log_traces USING (log, case_id)"
        for source in (
            "eventmine.log_events WHERE log = 'new'",
            f"eventmine.log_events JOIN {traces} WHERE log = 'new'",
            "typed",
        ):
            with self.subTest(source):
                plan = self.db.run(f"EXPLAIN (ANALYZE, TIMING OFF) SELECT * FROM {source}")
                self.assertNotRegex(plan, r"Rows Removed by Join Filter: \d{5}")
