"""store_log and create_log_view."""

import random
from collections import defaultdict

from . import xes
from .client import DatabaseTest, SqlError, call_text, literal

EVENTS = "SELECT * FROM eventmine.log_events WHERE log = 'l'"


class StoreLog(DatabaseTest):
    def store(self, source, **named):
        return self.db.call("store_log", "l", source, replace=True, **named)

    def exported(self):
        return xes.parse(self.db.run("SELECT eventmine.export_xes('l')"))

    def test_cases_become_traces_in_order(self):
        for seed in range(4):
            draw = random.Random(seed)
            rows = [
                (n, draw.choice([None, *"abcdefg"]), draw.choice([None, *xes.TEXTS]), ts)
                for n, ts in enumerate(draw.choices([None, *range(20)], k=2000))
            ]
            columns = {
                name: [row[i] for row in rows]
                for i, name in enumerate(["n", "case_id", "activity", "ts"])
            }
            self.db.load("t", columns, {"n": "int", "ts": "int"})
            cases = defaultdict(list)
            for n, case, activity, _ in sorted(rows, key=lambda row: (row[3] is None, row[3])):
                cases[case].append((case, n, activity))
            loose = sorted(cases.pop(None), key=lambda event: event[1])

            little = "SET eventmine.max_memory = '1MB';"
            messages = self.db.messages(little + call_text("store_log", "l", "t", replace=True))
            self.assertIn(f"{len(loose)} of 2000 events have no case", messages)
            self.assert_rows(
                self.db.rows(f"SELECT case_name, attributes -> 'n', activity FROM ({EVENTS}) e"
                             " ORDER BY id"),
                [event for events in (*cases.values(), loose) for event in events],
            )  # fmt: skip

    def test_each_type_has_its_attribute(self):
        for expression, tag, value in [
            ("1::int2", "int", "1"),
            ("12::numeric(20)", "int", "12"),
            ("1e19::numeric(20)", "float", "10000000000000000000"),
            ("2::numeric", "float", "2"),
            ("0.12345678901234567890123", "float", "0.12345678901234567890123"),
            ("1e400", "string", "1" + "0" * 400),
            ("0.1::float4", "float", "0.1"),
            ("'-Infinity'::float8", "float", "-INF"),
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

    def test_json_and_arrays_nest(self):
        document = literal('{"a": [1, null, {"b": [true]}], "gone": null, "name": "x"}')
        source = f"SELECT 1 AS case_id, {document}::json AS j, '{{p,q}}'::text[] AS tags"
        self.store(source, activity="j.name", ts=None)
        nested = {"a": [1, None, {"b": [True]}], "name": "x"}
        wanted = {"concept:name": "x", "j": nested, "tags": ["p", "q"]}
        self.assertEqual(xes.as_json(self.exported().find("trace/event")), wanted)
        self.assertEqual(self.db.rows(f"SELECT attributes FROM ({EVENTS}) e"), [(wanted,)])

    def test_json_that_is_stored_is_never_too_deep_to_import(self):
        def source(depth):
            return f"SELECT 1 AS case_id, 'a' AS activity, '{'[' * depth}{']' * depth}'::jsonb"

        with self.assertRaisesRegex(SqlError, "nested more than 90 deep"):
            self.store(source(91), ts=None)
        self.store(source(90), ts=None)
        document = self.db.run("SELECT eventmine.export_xes('l')")
        self.assertEqual(self.db.rows(xes.importing(document)), [(1, 1)])

    def test_a_value_that_cannot_be_stored_is_named(self):
        for case, name, place in [
            ("-n", "d", "row 2"),
            ("-n", "case:d", "row 2"),
            ("NULL", "d", "a row"),
        ]:
            source = f"""SELECT {case} AS case_id, 'a' AS activity, -n AS ts, d::date AS "{name}"
                         FROM (VALUES (1, '2024-01-01'), (2, '300000-01-01')) v (n, d)"""
            with self.assertRaisesRegex(SqlError, f'column "{name}" in {place} of the source'):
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
                self.store(source, activity=activity)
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
