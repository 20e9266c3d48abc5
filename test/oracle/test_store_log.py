"""store_log and create_log_view."""

import os
import random
from collections import defaultdict
from decimal import Decimal

from . import xes
from .client import DatabaseTest, SqlError, call_text, literal
from .cpu import within_cpu_seconds

EVENTS = "SELECT * FROM eventmine.log_events WHERE log = 'l'"


class StoreLog(DatabaseTest):
    def store(self, source, **named):
        return self.db.call("store_log", "l", source, replace=True, **named)

    def exported(self):
        return xes.parse(self.db.run("SELECT eventmine.export_xes('l')"))

    def event_as_others_read_it(self):
        event = self.exported().find("trace/event")
        self.assertEqual(event.findall(".//container") + event.findall("list//list"), [])
        self.assertEqual(len(xes.as_json(event)), len(event), "a key repeats")
        return xes.as_json(event)

    def test_cases_become_traces_in_order(self):
        for seed in range(4):
            draw = random.Random(seed)
            rows = [
                (n, draw.choice("abcdefg"), draw.choice([None, *xes.TEXTS]), ts)
                for n, ts in enumerate(draw.choices(range(20), k=2000))
            ]
            columns = {
                name: [row[i] for row in rows]
                for i, name in enumerate(["n", "case_id", "activity", "ts"])
            }
            self.db.load("t", columns, {"n": "int", "ts": "int"})
            cases = defaultdict(list)
            for n, case, activity, _ in sorted(rows, key=lambda row: row[3]):
                cases[case].append((case, n, activity))

            little = "SET eventmine.max_memory = '1MB';"
            self.db.run(little + call_text("store_log", "l", "t", replace=True))
            self.assert_rows(
                self.db.rows(f"SELECT case_name, attributes -> 'n', activity FROM ({EVENTS}) e"
                             " ORDER BY id"),
                [event for events in cases.values() for event in events],
            )  # fmt: skip

    def test_each_type_has_its_attribute(self):
        for expression, tag, value in [
            ("1::int2", "int", "1"),
            ("12::numeric(20)", "int", "12"),
            ("1e19::numeric(20)", "string", "10000000000000000000"),
            ("2.00", "int", "2"),
            ("0.12345678901234567890123", "float", "0.12345678901234567890123"),
            ("1e400", "string", "1" + "0" * 400),
            ("0.1::float4", "float", "0.1"),
            ("'-Infinity'::float8", "string", "-Infinity"),
            ("'NaN'::numeric", "float", "NaN"),
            ("'100000000000000000001'::jsonb", "string", "100000000000000000001"),
            ("true", "boolean", "true"),
            ("date '2024-03-01'", "date", "2024-03-01T00:00:00.000+00:00"),
            ("timestamp '2024-03-01 10:00:00.000001'", "date", "2024-03-01T10:00:00.000001+00:00"),
            ("timestamptz 'infinity'", "string", "infinity"),
            ("timestamptz '12000-01-01 00:00+00'", "string", "12000-01-01T00:00:00+00:00"),
            (f"'{'0' * 32}'::uuid", "id", "00000000-0000-0000-0000-000000000000"),
            ("'::1'::inet", "string", "::1"),
            ("'{{1,2}}'::int[]", "string", "{{1,2}}"),
            ("'\"a\"'::json", "string", "a"),
            ("'1.50'::jsonb", "float", "1.50"),
        ]:
            with self.subTest(expression):
                source = f"SELECT 1 AS case_id, NULL AS activity, {expression} AS x"
                self.store(source, ts=None, before="SET TimeZone = 'Asia/Tokyo';")
                (attribute,) = self.exported().find("trace/event")
                self.assertEqual((attribute.tag, attribute.get("value")), (tag, value))

    def test_json_nests_in_the_views_and_is_dotted_in_the_export(self):
        document = literal('{"a": [1, null, {"b": [true]}], "gone": null, "name": "x"}')
        source = f"SELECT 1 AS case_id, {document}::json AS j, '{{p,q}}'::text[] AS tags"
        self.store(source, activity="j.name", ts=None)
        nested = {"a": [1, None, {"b": [True]}], "name": "x"}
        wanted = {"concept:name": "x", "j": nested, "tags": ["p", "q"]}
        dotted = {"j.a.0": 1, "j.a.1": None, "j.a.2.b": [True], "j.name": "x"}
        self.assertEqual(
            self.event_as_others_read_it(), {"concept:name": "x", "tags": ["p", "q"]} | dotted
        )
        self.assertEqual(self.db.rows(f"SELECT attributes FROM ({EVENTS}) e"), [(wanted,)])

    def test_no_value_hides_another(self):
        self.store(
            """SELECT 1 AS case_id, 'a' AS activity, 1 AS n, 2 AS n, 3 AS "j.k",
                      4 AS "concept:name", '{"k": 5, "p.q": 6, "p": {"q": 7}}'::jsonb AS j,
                      '{"n": 8, "n_2": 2}'::jsonb AS attributes, 9 AS _line""",
            ts=None,
        )
        wanted = {"n": 1, "n_2": 2, "j.k": 3, "concept:name_2": 4, "j.k_2": 5, "j.p.q_2": 6}
        wanted |= {"j.p.q": 7, "attributes.n": 8, "concept:name": "a"}
        self.assertEqual(self.event_as_others_read_it(), wanted)

    def test_a_numeric_has_the_type_that_its_whole_column_needs(self):
        for values, tag in [
            (["340000000000000001", "340000000000000002.0"], "int"),
            (["2", "2.5"], "float"),
            (["1", "100000000000000000001", "100000000000000000002"], "string"),
        ]:
            self.store(f"""SELECT 1 AS case_id, 'a' AS activity, x, ARRAY[x] AS xs
                           FROM unnest({literal(values)}::numeric[]) x""", ts=None)  # fmt: skip
            log = self.exported()
            for path in ".//*[@key='x']", ".//values/*":
                found = [(node.tag, Decimal(node.get("value"))) for node in log.findall(path)]
                self.assertEqual(found, [(tag, Decimal(value)) for value in values])

    def test_a_replacement_that_would_lose_rows_keeps_the_log(self):
        source = (
            "SELECT nullif(n, 2) AS case_id, 'a' AS activity, n AS ts FROM generate_series(1, {}) n"
        )
        self.store(source.format(1))
        with self.assertRaisesRegex(SqlError, "1 of 3 rows has no case\n.*first is row 2"):
            self.store(source.format(3))
        with self.assertRaisesRegex(SqlError, "source has no rows to replace log"):
            self.store(source.format(0))
        self.assertEqual(len(self.db.rows(EVENTS)), 1)
        self.assertEqual(self.db.call("store_log", "new", source.format(0), replace=True), [(0, 0)])

    def test_json_that_is_stored_is_never_too_deep_to_import(self):
        def source(depth):
            return f"SELECT 1 AS case_id, 'a' AS activity, '{'[' * depth}{']' * depth}'::jsonb"

        with self.assertRaisesRegex(SqlError, "nested more than 90 deep"):
            self.store(source(91), ts=None)
        self.store(source(90), ts=None)
        document = self.db.run("SELECT eventmine.export_xes('l')")
        self.assertEqual(self.db.rows(xes.importing(document)), [(1, 1)])

    def test_a_value_that_cannot_be_stored_is_named(self):
        for name in "d", "case:d":
            source = f"""SELECT -n AS case_id, 'a' AS activity, -n AS ts, d::date AS "{name}"
                         FROM (VALUES (1, '2024-01-01'), (2, '300000-01-01')) v (n, d)"""
            with self.assertRaisesRegex(SqlError, f'column "{name}" in row 2 of the source'):
                self.store(source)

    def test_a_character_that_xml_cannot_hold_is_stored_and_named_by_the_export(self):
        for source, character in [
            ("chr(27) AS activity", "001B"),
            ("'a' AS activity, ARRAY['x' || chr(65535)]", "FFFF"),
        ]:
            self.store(f"SELECT 1 AS case_id, {source}", ts=None)
            ((event,),) = self.db.rows(f"SELECT id FROM ({EVENTS}) e")
            with self.assertRaisesRegex(SqlError, rf"U\+{character}, which is in event {event} "):
                self.exported()

    def test_a_log_goes_through_its_view_and_back(self):
        self.db.run(xes.importing("""<log>
            <trace><string key="concept:name" value="c"/><date key="due" value="2024-01-02"/>
              <event><string key="concept:name" value="A"/><float key="cost" value="1.5"/>
                <string key="org:resource" value="r"/>
                <date key="time:timestamp" value="2024-01-01"/></event>
              <event><string key="concept:name" value="B"/><boolean key="o'k" value="1"/></event>
            </trace></log>"""))  # fmt: skip
        before = xes.meaning(self.exported().find("trace"))
        self.db.run("SELECT eventmine.create_log_view('l', 'typed')")
        columns = """case_name, activity, resource, ts, cost, "o'k", "case:due" """
        self.store(f"SELECT {columns} FROM typed ORDER BY seq", case_id="case_name", order_by=[])
        self.assertEqual(xes.meaning(self.exported().find("trace")), before)

    def test_the_json_of_log_events_gives_its_members(self):
        self.store("SELECT 1 AS case_id, 'a' AS activity, now() AS ts, 5 AS n")
        before = xes.meaning(self.exported().find("trace/event"))
        self.store(f"SELECT case_id, activity, ts, attributes FROM ({EVENTS}) e")
        self.assertEqual(xes.meaning(self.exported().find("trace/event")), before)

    def test_a_null_role_stays_null(self):
        roles = "SELECT 1 AS case_id, NULL AS activity, NULL::date AS ts"
        members = literal('{"concept:name": "other", "time:timestamp": "2001-01-01"}')
        for source, activity in [
            (f"{roles}, {members}::jsonb AS attributes", "activity"),
            (f"""{roles}, 'other' AS "concept:name", now() AS "time:timestamp" """, "activity"),
            (f"""{roles}, '{{"a": [1]}}'::jsonb AS j""", "j.a"),
        ]:
            with self.subTest(source):
                self.store(source, activity=activity, order_by=[])
                shown = self.db.rows(f"SELECT activity, ts FROM ({EVENTS}) e")
                self.assertEqual(shown, [(None, None)])
                kept = self.exported().findall("trace/event/string[@value='other']")
                self.assertEqual(len(kept), source.count("other"))

    def test_a_trace_attribute_that_changes_stays_on_its_event(self):
        self.store("""SELECT 1 AS case_id, 'a' AS activity, ts, k AS "case:k"
                      FROM (VALUES (1, 'x'), (2, 'x'), (3, 'y')) v (ts, k)""")
        trace = self.exported().find("trace")
        self.assertEqual(xes.as_json(trace), {"concept:name": "1", "k": "x"})
        on_events = [xes.as_json(event).get("case:k") for event in trace.findall("event")]
        self.assertEqual(on_events, [None, None, "y"])

    def test_a_view_takes_any_key(self):
        keys = ["k" * 70 + "1", "k" * 70 + "2", "", "ts", "ctid", 'a"\\', "é" * 40]
        escaped = (key.replace('"', "&quot;") for key in keys)
        inner = "".join(f'<int key="{key}" value="{n}"/>' for n, key in enumerate(escaped))
        self.db.run(xes.importing(f"<log><event>{inner}</event></log>"))
        self.db.run("SELECT eventmine.create_log_view('l', 'any_key')")
        (row,) = self.db.rows("TABLE any_key")
        self.assertEqual(list(row[8:]), [keys.index(key) for key in sorted(keys)])

    def test_a_view_has_at_most_1600_columns(self):
        inner = "".join(f'<int key="k{n}" value="1"/>' for n in range(1593))
        self.db.run(xes.importing(f"<log><event>{inner}</event></log>"))
        with self.assertRaisesRegex(SqlError, "more attributes than the 1600 columns"):
            self.db.run("SELECT eventmine.create_log_view('l', 'wide')")


ORIGINAL = """<log>
  <trace><string key="concept:name" value="B-17"/><float key="kg" value="3"/>
    <date key="sent" value="2023-05-01T00:00:00Z"/>
    <event><string key="concept:name" value="pick"/><date key="time:timestamp" value="2023-05-02"/>
      <date key="due" value="2023-05-09"/><float key="cost" value="4"/><int key="n" value="4"/>
      <id key="tag" value="00000000-0000-0000-0000-000000000001"/>
      <string key="note" value="2023-05-09T00:00:00.000+00:00"/></event>
    <event><string key="concept:name" value="pack"/><date key="time:timestamp" value="2023-05-03"/>
      <float key="cost" value="NaN"/><string key="org:resource" value="a&amp;b"/></event></trace>
  <trace><string key="concept:name" value="B-17"/><float key="kg" value="5"/>
    <event><string key="concept:name" value="pick"/><date key="time:timestamp" value="2023-05-04"/>
    </event></trace></log>"""


class StoredAgain(DatabaseTest):
    """Storing a query on the views of a stored log."""

    def setUp(self):
        self.db.run(xes.importing("<log><trace><event/></trace></log>", "another"))
        self.db.run(xes.importing(ORIGINAL))

    def traces(self, log):
        return xes.parse(self.db.run(f"SELECT eventmine.export_xes('{log}')")).findall("trace")

    def copied(self, source, **named):
        self.db.call("store_log", "copy", source, replace=True, **named)
        return self.traces("copy")

    def assert_same(self, got, wanted):
        self.assertEqual(list(map(xes.meaning, got)), list(map(xes.meaning, wanted)))

    def test_however_the_query_is_written(self):
        self.db.run(f"""SELECT eventmine.create_log_view('l', 'typed');
                        CREATE VIEW mine AS {EVENTS}; CREATE TABLE saved AS {EVENTS};
                        CREATE TABLE picked AS SELECT DISTINCT case_id::int FROM mine""")
        few = "case_id, activity, ts, attributes"
        for source, named in [
            (EVENTS, {}),
            (EVENTS, {"case_id": "log AND case_id"}),
            ("mine", {}),
            ("saved", {}),
            ("typed", {}),
            (f"SELECT {few} FROM mine", {}),
            (f"SELECT DISTINCT {few} FROM mine GROUP BY {few}", {}),
            (
                "SELECT case_id AS c, activity, ts, attributes - 'x' AS attributes FROM mine",
                {"case_id": "c"},
            ),
            ("SELECT * FROM picked JOIN mine USING (case_id)", {}),
            (f"SELECT p.{few} FROM picked p, mine m WHERE p.case_id = m.case_id", {}),
            (f"WITH e AS ({EVENTS}) SELECT * FROM (TABLE e) x", {}),
            (f"{EVENTS} AND seq = 1 UNION ALL {EVENTS} AND seq > 1", {}),
        ]:
            with self.subTest(source, **named):
                self.assert_same(self.copied(source, **named), self.traces("l"))

    def test_a_log_is_replaced_by_a_part_of_itself(self):
        wanted = self.traces("l")
        wanted[0].remove(wanted[0].findall("event")[1])
        self.db.call("store_log", "l", f"{EVENTS} AND activity = 'pick'", replace=True)
        self.assert_same(self.traces("l"), wanted)

    def test_what_the_query_changes_stays_changed(self):
        first, _ = self.copied(f"""
            SELECT case_id, seq, upper(activity) AS activity, ts, md5(resource) AS resource,
                   NULL AS "case:sent", 'x' AS "case:site",
                   attributes - 'tag' - 'note' || '{{"cost": "free"}}' AS attributes
            FROM ({EVENTS}) e""")
        self.assertEqual(xes.as_json(first), {"concept:name": "B-17", "kg": 3, "site": "x"})
        pick, pack = map(xes.as_json, first.findall("event"))
        self.assertEqual(set(pick), {"concept:name", "time:timestamp", "due", "cost", "n"})
        self.assertEqual((pick["concept:name"], pick["cost"]), ("PICK", "free"))
        self.assertNotIn("a&b", pack.values())

    def test_other_cases_take_no_traces_attributes(self):
        pick, _ = self.copied(EVENTS, case_id="activity")
        self.assertEqual(xes.as_json(pick), {"concept:name": "pick"})
        self.assertEqual(xes.as_json(pick.find("event"))["case_name"], "B-17")
        self.assertIsNotNone(pick.find("event/date[@key='due']"))

    def test_traces_that_become_one_keep_their_values(self):
        (trace,) = self.copied(EVENTS, case_id="case_name")
        on_events = [xes.as_json(event).get("case:kg") for event in trace.findall("event")]
        self.assertEqual((xes.as_json(trace)["kg"], on_events), (3, [None, None, 5]))

    def test_a_later_trace_keeps_each_value_of_a_repeated_key(self):
        name, event = '<string key="concept:name" value="t"/>', "<event/>"
        repeats = '<int key="k" value="1"/><int key="k" value="2"/>'
        traces = f"<trace>{name}{event}</trace><trace>{name}{repeats}{event}</trace>"
        self.db.run(xes.importing(f"<log>{traces}</log>"))
        (trace,) = self.copied(EVENTS, case_id="case_name", order_by=["id"])
        later = xes.as_json(trace.findall("event")[1])
        self.assertEqual((later["case:k"], later["case:k_2"]), (2, 1))

    def test_an_event_of_many_attributes_takes_linear_time(self):
        pairs = "".join(
            f'<int key="k{n}" value="1"/><int key="k" value="1"/>' for n in range(20_000)
        )
        self.db.run(xes.importing(f"<log><trace><event>{pairs}</event></trace></log>"))
        with within_cpu_seconds(self.db, 3):
            self.db.call("store_log", "copy", EVENTS, order_by=["seq"], replace=True)
        document = self.db.run("SELECT eventmine.export_xes('copy')")
        self.assertEqual((document.count("<int "), document.count('"k_20000"')), (40_000, 1))

    def test_any_log_keeps_every_value_in_a_form_that_others_read(self):
        def values(element):
            inner = (child for child in element if child.tag != "event")
            return sorted(
                repr(xes.value_of(node))
                for child in inner
                for node in child.iter()
                if node.get("value")
            )

        self.db.run(xes.importing("""<log><trace><string key="concept:name" value="t"/>
            <container key="c"><date key="d" value="2024-01-01"/></container>
            <event><int key="r" value="1"/><float key="r" value="2"/>
              <string key="s" value="x"><int key="meta" value="3"/></string>
              <list key="l"><list key="m"><float key="f" value="4"/></list></list></event>
            </trace></log>"""))  # fmt: skip
        (copy,), (original,) = self.copied(EVENTS, order_by=["seq"]), self.traces("l")
        self.assertEqual(values(copy), values(original))
        self.assertEqual(values(copy.find("event")), values(original.find("event")))
        self.assertEqual(list(xes.as_json(copy)), ["concept:name", "c.d"])
        self.assertEqual(set(xes.as_json(copy.find("event"))), {"r", "r_2", "s", "s.meta", "l.0"})


class SequencesBehind(DatabaseTest):
    RESTART = "".join(f"ALTER SEQUENCE eventmine._{s}_id_seq RESTART;" for s in ("case", "event"))
    NEW = "<log><trace><event/></trace></log>"

    def setUp(self):
        self.db.run("SELECT eventmine.drop_log(log) FROM eventmine.stored_logs")

    def assert_new_ids_are_highest(self, before=""):
        self.db.run(self.RESTART + before + xes.importing(self.NEW, "new"))
        for view, column in ("log_traces", "case_id"), ("log_events", "id"):
            last = self.db.rows(f"""SELECT log FROM eventmine.{view}
                                    ORDER BY {column} DESC FETCH FIRST ROW WITH TIES""")
            self.assertEqual(last, [("new",)])

    def test_wherever_the_highest_id_is(self):
        trace = "<trace><event/><event/></trace>"
        for inner in trace + "<trace/>", trace + "<event/>", "<event/>" + trace:
            self.db.run(xes.importing(f"<log>{inner}</log>"))
            self.assert_new_ids_are_highest()

    def test_entered_rows_far_ahead(self):
        self.db.run("""SELECT eventmine.create_log('l');
            INSERT INTO eventmine.execution_trace VALUES ('l', 't', 1e12);
            INSERT INTO eventmine.step_phase (log, execution_trace_id, id, step_id, event_id)
            VALUES ('l', 't', 'a', 's', 1e13), ('l', 't', 'b', 's', 1)""")
        self.assert_new_ids_are_highest()

    def test_a_writer_who_sees_no_other_log(self):
        role = f"eventmine_writer_{os.getpid()}"
        self.db.run(
            f"{self.RESTART} CREATE ROLE {role}; SELECT eventmine.grant_access('{role}', true)"
        )
        self.addCleanup(self.db.run, f"DROP OWNED BY {role}; DROP ROLE {role}")
        for table in "_log", "_trace", "_event":
            self.db.run(f"""ALTER TABLE eventmine.{table} ENABLE ROW LEVEL SECURITY;
                CREATE POLICY everyone ON eventmine.{table} TO {role} USING (true);
                CREATE POLICY own ON eventmine.{table} AS RESTRICTIVE TO {role}
                    USING (log = 'new')""")
        self.db.run("SELECT setval('eventmine._event_id_seq', 200000);" + xes.importing(self.NEW))
        self.assert_new_ids_are_highest(f"SET ROLE {role};")
        self.db.run(
            "SELECT setval('eventmine._event_id_seq', 1e12::bigint);" + xes.importing(self.NEW)
        )
        with self.assertRaisesRegex(SqlError, "_event_id_seq is far behind"):
            self.assert_new_ids_are_highest(f"SET ROLE {role};")
