"""The pipeline model: its views, its filling from XES and its export, on random models."""

import json
import os
import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

from . import xes
from .client import DatabaseTest, SqlError, literal
from .pipeline_xes import FlatSpeller, Speller, TableOneSpeller
from .pipelines import (
    AWKWARD,
    PARTS,
    PLAIN,
    TABLES,
    Model,
    Views,
    as_imported,
    random_model,
    reached,
    with_holes,
    with_runs,
)

ROOT = Path(__file__).resolve().parents[2]
SEEDS = range(12)
# The views follow from the tables, so after an import that gives those, a few seeds check them.
SEEDS_WITH_VIEWS = range(3)
# With this many rows, quadratic work exceeds what the tests allow for each row.
WIDE_SIZE = 800
DURATIONS = "runs, " + ", ".join(
    f"extract(epoch FROM {d}_duration) AS {d}" for d in ("mean", "median", "max")
)
VIEWS = {
    "phase_events": "activity, step, phase, outcome, extract(epoch FROM ts)",
    "dark_data_sources": "data_source, volume, written_by",
    "dark_data_by_layer": "continuum_layer, data_source, volume",
    "step_phase_dfg": "from_step, from_phase, to_step, to_phase, frequency",
    "outcomes_before_step": "step, step_type, continuum_layer, phase, outcome, next_step,"
    " frequency, share",
    "technologies_before_step": "step, technology, technology_id, next_step, frequency, share",
    "technology_hardware": "technology, technology_id, kind, part_id, cores, speed, producer,"
    " memory, volume, type, bandwidth, latency",
    "step_environment": "step, key, value, phases",
    "phase_durations": f"step, phase, {DURATIONS}",
    "step_durations": f"step, {DURATIONS}",
    "layer_usage": "continuum_layer, steps, phases, extract(epoch FROM total_duration)",
    "step_overlaps": "step, other_step, traces",
    "model_violations": "class, name, lacks",
}

# Each table grows with the size, and one trace has every step.
WIDE_MODEL = """
CREATE TEMP VIEW n AS SELECT 'wide' AS log, i::text AS id, (i / 2)::text AS half, i
    FROM generate_series(0, {size}) AS i;
SELECT FROM eventmine.create_log('wide');
INSERT INTO eventmine.pipeline SELECT log, id FROM n;
INSERT INTO eventmine.step SELECT log, id, 'step ' || id, id, 'Fog' FROM n;
INSERT INTO eventmine.data_source SELECT log, id FROM n;
INSERT INTO eventmine.step_data_source SELECT log, id, id, 'Output' FROM n;
INSERT INTO eventmine.execution_trace SELECT log, id FROM n UNION ALL SELECT 'wide', 'long';
INSERT INTO eventmine.step_phase
    SELECT log, trace, id, 'p', step, true, to_timestamp(i + i % 2 * 2)
    FROM n, LATERAL (VALUES (half, id), ('long', half)) AS places (trace, step);
INSERT INTO eventmine.step_phase_data_source SELECT log, half, id, id, 'Output', i FROM n;
INSERT INTO eventmine.technology SELECT log, id FROM n;
INSERT INTO eventmine.step_phase_technology SELECT log, half, id, id FROM n;
INSERT INTO eventmine.environment_variable SELECT log, id, id FROM n;
INSERT INTO eventmine.step_phase_environment_variable SELECT log, half, id, id FROM n;
""" + "".join(
    f"INSERT INTO eventmine.{part} SELECT log, id FROM n;"
    f"INSERT INTO eventmine.technology_{part} SELECT log, id, id FROM n;"
    for part in PARTS
)


def comparable(rows: list[tuple]) -> list[tuple]:
    def rounded(value: object) -> object:
        return round(float(value), 4) if type(value) in (int, float) else value

    return sorted((tuple(map(rounded, row)) for row in rows), key=repr)


def inserts(log: str, model: Model) -> str:
    def spelt(column: str, value: object) -> str:
        return f"to_timestamp({literal(value)})" if column == "ts" else literal(value)

    return f"SELECT FROM eventmine.create_log('{log}');" + "".join(
        f"INSERT INTO eventmine.{table} (log, {', '.join(TABLES[table])})"
        f" VALUES ('{log}', {', '.join(map(spelt, TABLES[table], row))});\n"
        for table, rows in model.items()
        for row in rows
    )


def rows_read(plan: dict) -> float:
    """By every node of an analysed plan, whether it kept them or not."""
    removed = sum(count for key, count in plan.items() if key.startswith("Rows Removed"))
    own = (plan["Actual Rows"] + removed) * plan["Actual Loops"]
    return own + sum(map(rows_read, plan.get("Plans", [])))


@cache
def whole_model() -> tuple[Model, bytes]:
    """A model that has rows in every table, and its file."""
    models = (as_imported(reached(random_model(seed, PLAIN))) for seed in range(100))
    model = next(model for model in models if all(model.values()))
    return model, Speller(model, 0).document()


class PipelineTest(DatabaseTest):
    def import_document(self, log: str, document: bytes) -> str:
        return self.db.messages(f"SELECT eventmine.import_xes('{log}', '\\x{document.hex()}')")

    def export(self, log: str) -> tuple[str, str]:
        return self.db.psql(f"SELECT eventmine.export_xes('{log}')", "-At")

    def assert_selected(
        self, log: str, columns: dict[str, str], wanted: dict, before: str = ""
    ) -> None:
        queries = [
            f"SELECT {c} FROM eventmine.{name} WHERE log = '{log}'" for name, c in columns.items()
        ]
        for name, rows in zip(columns, self.db.results(queries, before), strict=True):
            with self.subTest(log=log, relation=name):
                self.assert_rows(comparable(rows), comparable(wanted[name]))

    def assert_views(self, log: str, model: Model, before: str = "") -> set[str]:
        """Returns the views that have rows."""
        views = Views(model)
        wanted = {name: getattr(views, name)() for name in VIEWS}
        self.assert_selected(log, VIEWS, wanted, before)
        return {name for name, rows in wanted.items() if rows}

    def assert_tables(self, log: str, model: Model) -> None:
        columns = {
            table: ", ".join("extract(epoch FROM ts)" if c == "ts" else c for c in listed)
            for table, listed in TABLES.items()
        }
        self.assert_selected(log, columns, model)

    def assert_same_events(self, log: str, columns: str) -> None:
        ours, theirs = self.db.results([
            f"SELECT {columns} FROM eventmine.{view} WHERE log = '{log}' ORDER BY id"
            for view in ("phase_events", "log_events")
        ])  # fmt: skip
        self.assertTrue(ours)
        self.assert_rows(ours, theirs)


class EnteredAndImported(PipelineTest):
    def test_views_follow_their_definitions(self):
        filled = set()
        for seed in SEEDS:
            whole = random_model(seed, AWKWARD)
            whole = with_runs(whole, seed) if seed % 3 else whole
            for log, model in (f"whole{seed}", whole), (f"holes{seed}", with_holes(whole, seed)):
                self.db.run(inserts(log, model))
                filled |= self.assert_views(log, model)
            self.assert_same_events(f"whole{seed}", "id, case_id, seq, activity, ts")
        self.assertEqual(filled, set(VIEWS))

    def test_export_and_import_give_the_same_model(self):
        for seed in SEEDS:
            model = random_model(seed, AWKWARD)
            model = with_runs(model, seed) if seed % 2 else model
            self.db.run(inserts(f"out{seed}", model))
            model = as_imported(model)
            document, messages = self.export(f"out{seed}")
            self.assertEqual(messages + self.import_document(f"in{seed}", document.encode()), "")
            self.assert_tables(f"in{seed}", model)
            self.assert_same_events(f"in{seed}", "id, case_id, seq, activity, ts")
            again = self.export(f"in{seed}")[0]
            if seed in SEEDS_WITH_VIEWS:
                self.assert_views(f"in{seed}", model)
                self.assertEqual(xes.meaning(xes.parse(again)), xes.meaning(xes.parse(document)))

    def test_the_extension_defines_every_key_that_is_exported(self):
        definition = ET.parse(ROOT / "pipeline.xesext").getroot()
        defined = {(node.tag, node.get("key")) for node in definition.iter()}
        self.db.run(inserts("defined", with_runs(random_model(1, AWKWARD), 1)))
        log = ET.fromstring(self.export("defined")[0])
        used = {(node.tag.rpartition("}")[2], node.get("key")) for node in log.iter()}
        self.assertEqual(
            {key for _, key in used - defined if key}, {"concept:name", "time:timestamp"}
        )
        self.assertIn(definition.attrib, [node.attrib for node in log])

    def test_a_reader_needs_no_right_to_write(self):
        role, model = f"eventmine_reader_{os.getpid()}", random_model(0, PLAIN)
        self.db.run(inserts("shared", model) + f"CREATE ROLE {role};")
        self.addCleanup(self.db.run, f"DROP OWNED BY {role}; DROP ROLE {role}")
        self.db.run(f"SELECT eventmine.grant_access('{role}')")
        self.assert_views("shared", model, before=f"SET ROLE {role};")

    def check_spelling(self, speller: type[Speller], make_model) -> None:
        for seed in SEEDS:
            log, model = f"{speller.__name__}{seed}", as_imported(reached(make_model(seed)))
            self.assertEqual(self.import_document(log, speller(model, seed).document()), "")
            self.assert_tables(log, model)
            if seed in SEEDS_WITH_VIEWS:
                self.assert_views(log, model)
            self.assert_same_events(log, "id, case_id, seq")
            self.assertEqual(self.import_document(f"{log} again", self.export(log)[0].encode()), "")
            self.assert_tables(f"{log} again", model)

    def test_nested(self):
        self.check_spelling(Speller, lambda seed: random_model(seed, PLAIN))

    def test_containers_directly_on_the_event(self):
        self.check_spelling(TableOneSpeller, lambda seed: random_model(seed, PLAIN))

    def test_flat(self):
        no_variables = {"step_phase_environment_variable": []}
        self.check_spelling(FlatSpeller, lambda seed: random_model(seed, PLAIN, 1) | no_variables)


class Changed(PipelineTest):
    """An export follows a change to the tables of an imported log, or is refused."""

    @staticmethod
    def events(*events: dict) -> str:
        """A key may end in the type of its attribute, as in CPUSpeed/float."""

        def attribute(key: str, value: str) -> str:
            key, _, tag = key.partition("/")
            return f'<{tag or "string"} key="{key}" value="{value}"/>'

        inner = ("".join(attribute(*pair) for pair in event.items()) for event in events)
        return "<log><trace><event>" + "</event><event>".join(inner) + "</event></trace></log>"

    def export_after(self, change: str) -> str:
        return self.db.run(f"BEGIN; {change}; SELECT eventmine.export_xes('l'); ROLLBACK")

    def assert_export_refused(self, change: str, table: str) -> None:
        script = f"BEGIN; {change}; SELECT eventmine.export_xes('l'); ROLLBACK"
        with self.subTest(change):
            self.assert_error(script, f"table {table} has changed since log")

    def import_whole_model(self) -> Model:
        model, document = whole_model()
        self.db.run(xes.importing(document))
        return model

    def test_an_update_or_a_delete_is_refused_in_every_table(self):
        self.import_whole_model()
        for table, columns in TABLES.items():
            one = f"ctid = (SELECT min(ctid) FROM eventmine.{table} WHERE log = 'l')"
            other = {
                "continuum_layer": "CASE continuum_layer WHEN 'Fog' THEN 'Edge' ELSE 'Fog' END",
                "outcome": "outcome IS NOT TRUE",
                "ts": "coalesce(ts + '1 us', now())",
            } | dict.fromkeys(["volume", "memory", "cores"], "54321")
            if table.endswith("_data_source"):
                other["type"] = "CASE type WHEN 'Both' THEN 'Input' ELSE 'Both' END"
            changes = [f"DELETE FROM eventmine.{table}"] + [
                f"UPDATE eventmine.{table} SET {c} = {other.get(c, literal('new'))}"
                for c in columns
            ]
            for change in changes:
                self.assert_export_refused(f"{change} WHERE {one}", table)

    def test_deleting_the_whole_model_is_refused(self):
        self.import_whole_model()
        self.assert_export_refused(";".join(f"DELETE FROM eventmine.{t}" for t in TABLES), r"\w+")

    def test_deleting_all_the_uses_of_runs_is_refused(self):
        self.import_whole_model()
        table = "step_phase_data_source"
        self.assert_export_refused(f"DELETE FROM eventmine.{table}", table)

    def test_an_imported_phase_takes_no_new_link_and_no_phase_passes_for_imported(self):
        trace, phase, *_ = map(literal, self.import_whole_model()["step_phase"][0])
        for table, row in [
            ("step_phase_technology", f"{phase}, 'new'"),
            ("step_phase_data_source", f"{phase}, 'new'"),
            ("step_phase_environment_variable", f"{phase}, 'new'"),
            ("step_phase", "'new', NULL, 's', NULL, NULL, DEFAULT, 99"),
        ]:
            change = f"INSERT INTO eventmine.{table} VALUES ('l', {trace}, {row})"
            self.assert_export_refused(change, table)

    def test_other_new_rows_are_exported(self):
        model = self.import_whole_model()
        added = {
            "step": [("idle", "Idle", None, "Fog", None)],
            "data_source": [("read", None, 5, None), ("spare", None, None, None)],
            "step_data_source": [(model["step"][0][0], "read", "Input")],
            "cpu": [("second", 2, None, None)],
            "technology_cpu": [(model["technology"][0][0], "second")],
            "environment_variable": [("unused", "k", "")],
            "pipeline": [("planned", None, None)],
            "execution_trace": [("later",)],
            "step_phase": [("later", "1", "Started", model["step"][-1][0], True, 7, "r", "Fog")],
        }
        document = self.export_after(inserts("l", added).partition(";")[2])
        self.assertEqual(self.import_document("followed", document.encode()), "")
        self.assert_tables("followed", {t: rows + added.get(t, []) for t, rows in model.items()})

    def test_a_value_that_is_stored_in_another_spelling_is_no_change(self):
        event = {
            "StepID/int": "+007",
            "StepName/boolean": "True",
            "StepType/date": "2024-01-01T01:00:00+01:00",
            "TechnologyID": "1e3",
            "TechnologyOS/float": "1.0E3",
        }
        self.db.run(xes.importing(self.events(event)))
        self.assertIn('<int key="StepID" value="7"/>', self.export_after(""))

    def test_times_with_no_offset_must_fit_one_zone(self):
        times = ["2024-01-10 08:00:00", "2024-01-11 08:00:00", "2024-07-10 08:00:00"]
        document = self.events(*({"StepID": "s", "Timestamp": time} for time in times))
        for zone in "UTC", "+05:30", "America/New_York":
            self.db.run(xes.importing(document, options=f"'{zone}', true"))
            self.assertIn(times[2], self.export_after(""))
            change = "UPDATE eventmine.step_phase SET ts = ts + '1 h' WHERE seq = 1"
            self.assert_export_refused(change, "step_phase")

    def test_the_first_of_two_values_stays_the_first(self):
        event = {"StepID": "s", "step_name": "first", "StepName": "second"}
        self.db.run(xes.importing(self.events(event)))
        self.db.run(xes.importing(self.export_after("")))
        names = self.db.rows("SELECT name FROM eventmine.step WHERE log = 'l'")
        self.assertEqual(names, [("first",)])

    def test_a_use_of_an_unknown_type_is_not_hidden_by_the_same_steps_output(self):
        uses = [("x", "Output"), ("x", "Lookup"), ("y", "Output"), ("y", "None")]
        events = ({"StepID": "s", "DataSourceID": d, "DataSourceType": t} for d, t in uses)
        self.db.run(xes.importing(self.events(*events)))
        dark = self.db.rows("SELECT data_source FROM eventmine.dark_data_sources WHERE log = 'l'")
        self.assertEqual(dark, [("y",)])
        self.assertIn("Lookup", self.export_after(""))

    def test_a_copy_of_a_pipeline_is_one(self):
        model = self.import_whole_model()
        source = "SELECT * FROM eventmine.log_events WHERE log = 'l'"
        self.db.call("store_log", "copy", source, order_by=["seq"])
        self.import_document("copy again", self.export("copy")[0].encode())
        for log in "copy", "copy again":
            self.assert_selected(
                log, {"step": "id, name"}, {"step": [s[:2] for s in model["step"]]}
            )

    def test_an_entered_pipeline_is_not_replaced_by_its_own_events(self):
        self.db.run(inserts("entered", random_model(0, PLAIN)))
        source = "SELECT * FROM eventmine.log_events WHERE log = 'entered'"
        with self.assertRaisesRegex(SqlError, "cannot be replaced by its own events"):
            self.db.call("store_log", "entered", source, order_by=["seq"], replace=True)


class Plans(PipelineTest):
    """Counts rows rather than time, so that a busy machine cannot fail the test."""

    @classmethod
    def setUpClass(cls):
        """It makes no database, since each test has its own."""

    def setUp(self):
        """Each test sets the statistics itself, in a new database that autovacuum leaves alone."""
        super().setUpClass()
        self.db.run(
            "SELECT format('ALTER TABLE eventmine.%I SET (autovacuum_enabled = off)', tablename)"
            " FROM pg_tables WHERE schemaname = 'eventmine' \\gexec"
        )

    def work(self, log: str, before: str) -> dict[str, float]:
        """A plan does not show what its functions read, so the tables' own counts are added."""
        views = [*VIEWS, "lineage", "_step_uses", "stored_logs", "log_traces", "log_events"]
        fetched = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
        script = "".join(
            f"{fetched} \\gset before_\n"
            "EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON)"
            f" SELECT * FROM eventmine.{view} WHERE log = '{log}';\n"
            f"\\echo ##\nSELECT ({fetched}) - :before_sum;\n\\echo @@\n"
            for view in views
        )
        outputs = self.db.run(f"BEGIN; {before}\\echo @@\n{script}ROLLBACK").split("@@\n")[1:-1]
        return {
            view: rows_read(json.loads(plan)[0]["Plan"]) + int(rows)
            for view, (plan, rows) in zip(views, (o.split("##") for o in outputs), strict=True)
        }

    def assert_linear(self, script: str) -> None:
        size = WIDE_SIZE
        for view, rows in self.work("wide", script.format(WIDE_MODEL.format(size=size))).items():
            with self.subTest(view=view):
                # A quadratic join would add at least WIDE_SIZE to this factor.
                most = size * (600 if view == "model_violations" else 100)
                self.assertTrue(size <= rows < most, rows)

    def test_work_follows_the_log_with_no_stale_or_fresh_statistics(self):
        self.db.run(inserts("small", random_model(0, PLAIN)))
        states = {"none": "{}", "stale": "ANALYZE; {}", "fresh": "{} ANALYZE;"}
        for state, script in states.items():
            with self.subTest(statistics=state):
                self.assert_linear(script)

    def test_work_follows_the_log_after_a_large_one_was_dropped(self):
        """The vacuum then finds a few rows in many pages, and the planner trusts that density."""
        imported = (
            "SELECT FROM eventmine.store_log('{}', 'SELECT i AS id, i / 2 AS c, ''a'' AS activity,"
            " now() AS ts FROM generate_series(2, {}) AS i', case_id => 'c');"
        )
        self.db.run(
            WIDE_MODEL.format(size=3 * WIDE_SIZE)
            + imported.format("long", 12_000)
            + inserts("last", random_model(0, PLAIN))
            + imported.format("short", 5)
            + "SELECT eventmine.drop_log('wide'), eventmine.drop_log('long'); VACUUM ANALYZE"
        )
        self.assert_linear("{}")
        work = self.work("long", imported.format("long", WIDE_SIZE))
        self.assertLess(max(work.values()), WIDE_SIZE * 50, work)

    def test_a_small_log_is_quick_beside_a_large_one(self):
        small, size = inserts("beside", random_model(0, PLAIN)), 2 * WIDE_SIZE
        alone = self.work("beside", small)
        beside = self.work("beside", small + WIDE_MODEL.format(size=size) + "ANALYZE;")
        for view, rows in beside.items():
            with self.subTest(view=view):
                self.assertLess(rows, alone[view] + size)
