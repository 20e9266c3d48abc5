"""Object-centric logs: every form of a random log gives its rows, and so does every export."""

import gzip
import json
import random
import subprocess
import xml.etree.ElementTree as ET

from . import ocel
from .client import Database, DatabaseTest, call_text, literal, with_workers
from .ocel import expected_rows, random_log, stored_rows
from .xes import bytea

EVENT = {"id": "e1", "type": "pay", "time": "2024-03-01T10:00:00Z"}
SMALL_MEMORY = "SET eventmine.max_memory = '4MB';"


def document(*events: dict, **sections: object) -> bytes:
    return json.dumps({"events": events, **sections}, indent=0).encode()


def importing(data: bytes | str, log: str = "l", options: str = "") -> str:
    data = data.encode() if isinstance(data, str) else data
    return f"SELECT * FROM eventmine.import_ocel('{log}', {bytea(data)}, replace => true{options});"


def sqlite(afterwards: str) -> bytes:
    return ocel.as_sqlite(random_log(1), random.Random(1), afterwards)


def links(rows: str, columns: str = "event_id, activity, ts, object_type, object_id") -> str:
    return f"SELECT * FROM (VALUES {rows}) v ({columns})"


class OcelTest(DatabaseTest):
    maxDiff = None

    def exported(self, form: str, before: str = "") -> str:
        return self.db.run(f"{before} SELECT eventmine.export_ocel('l', '{form}')")

    def assert_round_trip(self, *forms: str) -> None:
        for form in forms or ("json", "xml"):
            self.db.run(importing(self.exported(form), "again"))
            self.assertEqual(stored_rows(self.db, "again"), stored_rows(self.db, "l"))

    def column(self, name: str, view: str = "events") -> list:
        query = f"SELECT {name} FROM eventmine.ocel_{view} WHERE log = 'l'"
        return [value for (value,) in self.db.rows(query)]

    def refuses(self, statement: str, message: str) -> None:
        with self.subTest(message):
            self.assert_error(statement, f"(?s){message}")


class Contents(OcelTest):
    def test_every_form_gives_the_rows_of_its_log(self) -> None:
        writers = [ocel.as_json, ocel.as_xml, ocel.as_sqlite, ocel.as_v1_json, ocel.as_v1_xml]
        for seed in range(30):
            write, draw = writers[seed % 5], random.Random(seed)
            with self.subTest(seed=seed, form=write.__name__):
                log = random_log(seed, is_v1=write is ocel.as_v1_xml or seed % 10 == 3)
                data, wanted = write(log, draw), expected_rows(log)
                if write is not ocel.as_sqlite:
                    data = data.decode().encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))
                counts = self.db.run(importing(gzip.compress(data) if seed % 2 else data))
                self.assertEqual(counts, f"12|12|{wanted['ocel_links'].total()}\n")
                self.assertEqual(stored_rows(self.db, "l"), wanted)
                self.assert_round_trip(draw.choice(["json", "xml"]))

    def test_a_log_that_is_larger_than_the_memory(self) -> None:
        """It has more objects than are remembered, and its sorts go to temporary files."""
        objects = [ocel.Item(f"{n:0400}", "ab"[n % 2]) for n in range(1400)]
        events = [
            ocel.Item(f"{n * 7919 % 1401:0400}", "pay", ocel.EPOCH, [], [(o.id, ""), ("gone", "")])
            for n, o in enumerate(random.Random(1).sample(objects, 1400))
        ]
        log = ocel.Log(events, objects)
        wanted = expected_rows(log)
        for write in ocel.as_json, ocel.as_xml:
            statement = SMALL_MEMORY + importing(gzip.compress(write(log, random.Random(1)), 1))
            self.db.run(statement)
            self.assertEqual(stored_rows(self.db, "l"), wanted)
        self.refuses("SET temp_file_limit = 0;" + statement, "temp_file_limit")

    def test_text_takes_its_declared_type_if_it_reads_as_one(self) -> None:
        cases = [
            ("integer", " 007 ", 7),
            ("integer", "2.0", 2),
            ("integer", "2.5", "2.5"),
            ("float", "-1e3", -1000),
            ("float", "1,5", "1,5"),
            ("float", "1e99999", "1e99999"),
            ("float", "nan", None),
            ("float", "", None),
            ("float", float("nan"), None),
            ("float", float("-inf"), "-Infinity"),
            ("boolean", "True", True),
            ("boolean", "yes", "yes"),
            ("string", 5, 5),
            ("string", None, None),
            ("string", '\\" NaN', '\\" NaN'),
            ("date", "2024-07-01 12:00:00", "2024-07-01T10:00:00.000+00:00"),
            ("time", "01/07/2024", "01/07/2024"),
        ]
        events = [
            EVENT | {"id": n, "attributes": [{"name": kind, "value": written}]}
            for n, (kind, written, _) in enumerate(cases)
        ]
        declared = [{"name": "pay", "attributes": [{"name": k, "type": k} for k, _, _ in cases]}]
        data = document(*events, eventTypes=declared)
        self.db.run(importing(data, options=", time_zone => 'Europe/Berlin'"))
        self.assertEqual(self.column("attributes"), [{kind: value} for kind, _, value in cases])
        self.assert_round_trip()

    def test_times_as_tools_write_them(self) -> None:
        times = [
            "2023-04-03 12:08:18",
            "2023-04-03T10:08:18.0000004Z",
            "2023-04-03 10:08:18 UTC",
            "2023-04-03T12:08:18+0200",
            "Mon, 03 Apr 2023 10:08:18 GMT",
            "Mon Apr 03 2023 12:08:18 GMT+0200 (Mitteleuropäische Sommerzeit)",
        ]
        data = document(*(EVENT | {"id": time, "time": time} for time in times))
        self.db.run(importing(data, options=", time_zone => 'Europe/Berlin'"))
        self.assertEqual(self.column("ts = '2023-04-03 10:08:18+00'"), [True] * len(times))

    def test_nested_and_repeated_values_are_kept(self) -> None:
        self.db.run(
            importing("""<log><events><event><string key="id" value="e1"/>
            <string key="activity" value="pay"/><date key="timestamp" value="2024-03-01"/>
            <list key="vmap"><int key="twice" value="1"/><int key="twice" value="2"/>
              <int key="same" value="1"/><int key="same" value="1"/>
              <list key="map"><list key="none"/><list key="list">
                <int key="x" value="1"/><int key="x" value="1"/></list></list>
              <list key="mixed"><int key="a" value="1"/><int key="a" value="2"/>
                <string key="b">3</string></list></list></event></events></log>""")
        )
        wanted = {"twice": [1, 2], "same": 1, "map": {"none": [], "list": [1, 1]}}
        wanted["mixed"] = [{"a": 1}, {"a": 2}, {"b": "3"}]
        self.assertEqual(self.column("attributes"), [wanted])
        self.assert_round_trip("json")
        self.refuses(call_text("export_ocel", "l", "xml"), 'XML.*attribute "map" of event "e1"')

    def test_notices_count_what_is_absent_or_left_out(self) -> None:
        event = EVENT | {"relationships": [{"objectId": 1}, {"objectId": 2}], "colour": "red"}
        said = self.db.messages(importing(document(event, objects=[{"id": 1, "type": "t"}])))
        self.assertRegex(said, r'(?s)1 link leads to an object that is not.*"e1" on line 3 to "2"')
        self.assertRegex(said, r'(?s)1 key or element.*"colour" on line 3')
        said = self.db.messages(
            importing("""<log><events><event id="e" type="t" time="2024-03-01" xmlns="urn:x">
            <objects><object object-id="o" weight="3" unit="kg"/></objects></event></events>
            <objects><object id="o" type="t" price="5"/></objects></log>""")
        )
        self.assertRegex(said, r'(?s)3 keys or elements.*"weight" on line 2')

    def test_bad_files_name_the_place_and_change_nothing(self) -> None:
        self.db.run(importing(document(EVENT)))
        before = stored_rows(self.db, "l")
        thing = {"id": "o", "type": "t"}
        xml = '<log><events>\n<event id="e1" type="t" time="2024-03-01">\n{}</event></events></log>'
        damaged = bytearray(gzip.compress(document(EVENT), compresslevel=0))
        damaged[30] ^= 1
        for data, message in [
            (document(EVENT, EVENT), 'event id "e1" repeats.*on line 3, and again on line 8'),
            (document(objects=[thing, thing | {"type": "u"}]), 'object id "o" repeats'),
            (document(EVENT | {"time": "03/04/2024"}), '"e1" on line 3 has the time "03/04/2024"'),
            (document(EVENT | {"time": None}), '"e1" on line 3 has no time'),
            (document(EVENT | {"type": None}), "has no type"),
            (document(EVENT, EVENT | {"id": None}), 'on line 8 has no id.*item 2 of "events"'),
            (document(EVENT | {"id": "e" * 2001}), "longer than 2000 bytes"),
            (document(EVENT | {"relationships": [{}]}), "a link with no object"),
            (document(EVENT | {"attributes": "none"}), "attributes that are not a list"),
            (document(EVENT)[:-2], "cut short at line 8"),
            (document(EVENT) * 2, "holds one log"),
            (document(EVENT).replace(b'"pay"', b"pay"), "not valid JSON on line 5"),
            (bytes(damaged), "gzip"),
            ('{"orders": []}', "not OCEL"),
            (" \n", "it is empty"),
            ("shop.jsonocel", "not its name"),
            (b"PK\x03\x04", "zip"),
            ("<log><trace/></log>", "not OCEL.*import_xes"),
            ("<log><events><Event/></events></log>", "<Event> on line 1 does not belong"),
            (xml.format("<objects><object/></objects>"), '"e1" on line 3 has a link with no'),
            (xml.format('<attribute name="a"><b/></attribute>'), "elements inside it"),
        ]:
            self.refuses(importing(data), message)
        self.assertEqual(stored_rows(self.db, "l"), before)

    def test_what_tools_leave_in_a_database_does_no_harm(self) -> None:
        data = bytearray(
            sqlite("""
            CREATE TABLE notes (a); CREATE VIEW endless AS SELECT * FROM endless;
            CREATE INDEX by_type ON event (ocel_type, ocel_id);
            ALTER TABLE event_y ADD "ocel:activity" DEFAULT 'pay';
            ALTER TABLE event_object ADD "index";
            INSERT INTO object_map_type VALUES ('unused', 'Unused'), ('twin', 'R')""")
        )
        data[18:20] = b"\2\2"  # It was last used with a write-ahead log.
        self.db.run(importing(bytes(data)))
        self.assertEqual(stored_rows(self.db, "l"), expected_rows(random_log(1)))

    def test_an_absent_object_keeps_its_links_and_values(self) -> None:
        said = self.db.messages(
            importing(
                sqlite("""INSERT INTO object_object VALUES ('absent', 'gone', 'has');
                INSERT INTO object_r (ocel_id, ocel_changed_field, n) VALUES ('absent', 'rush', 1);
                INSERT INTO object_r (ocel_id, note, n) VALUES ('absent', x'00ff', 2)""")
            )
        )
        self.assertIn("1 object that is not in the log has links or values", said)
        self.assertIn("absent", self.column("source_id", "object_links"))
        self.assertNotIn("absent", self.column("object_id", "objects"))
        values = self.column("CASE object_id WHEN 'absent' THEN json_build_array(name, value) END",
                             "object_values")  # fmt: skip
        self.assertCountEqual(filter(None, values), [["rush", None], ["note", "\\x00ff"], ["n", 2]])
        self.assert_round_trip()

    def test_bad_databases(self) -> None:
        endless = "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT 1 FROM r"
        for change, message in [
            ("DROP TABLE event_map_type", 'not OCEL 2.0: it has no table "event_map_type"'),
            ("ALTER TABLE object DROP ocel_type", 'table "object" has no column "ocel_type"'),
            ("DROP TABLE event_y", 'of table "event" has no time.*"pay"'),
            ("INSERT INTO event_y SELECT * FROM event_y", 'repeats.*of table "event_y"'),
            ("INSERT INTO event_object VALUES ('e0', 1, 1)", '"e0" in row .* is not in the table'),
            ("UPDATE event_y SET ocel_time = 17e8", 'row 1 of table "event_y" has the time "17'),
            ("UPDATE event SET ocel_type = CAST(x'ff' AS TEXT)", "row 1 of .* not valid UTF-8"),
            (f"DROP TABLE event; CREATE VIEW event AS {endless}", '"event" .* cannot be read'),
            ("ALTER TABLE event ADD large AS (zeroblob(1e9))", "generated column"),
        ]:
            self.refuses(importing(sqlite(change)), message)
        self.refuses(importing(sqlite("")[:5000]), "SQLite database is damaged or cut short")
        large = sqlite("UPDATE event SET ocel_type = hex(zeroblob(5e5)) WHERE rowid = 1")
        self.refuses(
            "SET eventmine.max_memory = '2MB';" + importing(gzip.compress(large)), "max_memory"
        )
        self.db.run(importing(gzip.compress(large)))

    def test_json_has_what_the_schema_requires(self) -> None:
        self.db.run(importing(ocel.as_v1_json(random_log(2), random.Random())))
        log = json.loads(self.exported("json"))
        self.assertEqual(list(log), ["objectTypes", "eventTypes", "objects", "events"])
        for kind, keys in ("event", {"name", "value"}), ("object", {"name", "value", "time"}):
            types = {t["name"]: t["attributes"] for t in log[f"{kind}Types"]}
            for item in log[f"{kind}s"]:
                declared = {a["name"]: a["type"] for a in types[item["type"]]}
                for part in item["attributes"]:
                    self.assertEqual(set(part), keys)
                    self.assertEqual(declared[part["name"]], ocel.ATTRIBUTES[part["name"]])
                for part in item["attributes"] + item["relationships"]:
                    self.assertEqual({type(value) for value in part.values()}, {str})

    def test_xml_has_the_sections_in_order_and_keeps_unused_types(self) -> None:
        unused = {"name": "idle", "attributes": [{"name": "since", "type": "date"}]}
        self.db.run(importing(document(objectTypes=[unused])))
        root = ET.fromstring(self.exported("xml").encode())
        self.assertEqual(
            [s.tag for s in root], ["object-types", "event-types", "objects", "events"]
        )
        self.assertEqual(root.find(".//attribute").attrib, {"name": "since", "type": "time"})
        self.assert_round_trip()

    def test_any_mix_of_values_under_any_declared_type_comes_back(self) -> None:
        values = [None, True, 0, 2.5, 10**30, "", " ", " a\r\n\t", "5", "2.0", "1e3", "true", "NaN",
                  "null", "2024-03-01", "2024-03-01T00:00:00.000+00:00", "[1]", "]]>&"]  # fmt: skip
        kinds = ["string", "integer", "float", "boolean", "time", None]
        draw = random.Random(1)
        mixes = {str(n): draw.sample(values, draw.randint(1, 3)) for n in range(400)}
        declared = [{"name": name, "type": draw.choice(kinds)} for name in mixes]
        types = [{"name": "pay", "attributes": declared}]
        every = [{"name": name, "value": value} for name, mix in mixes.items() for value in mix]
        events = [EVENT | {"id": n, "attributes": [part]} for n, part in enumerate(every)]
        sections = {"eventTypes": types, "objectTypes": types}
        sections["objects"] = [{"id": "o", "type": "pay", "attributes": every}]
        self.db.run(importing(document(*events, **sections)))
        self.assertEqual(len(self.column("value", "object_values")), len(every))
        self.assert_round_trip()

        # The values that one event has under one name become arrays, which only JSON holds.
        self.db.run(importing(document(*events, EVENT | {"attributes": every}, **sections)))
        self.assert_round_trip("json")

    def test_xml_refuses_a_control_character(self) -> None:
        self.db.run(importing(document(EVENT | {"attributes": {"bell": "\a"}})))
        self.refuses(call_text("export_ocel", "l", "xml"), r'U\+0007.*"bell" of event "e1"')
        self.assert_round_trip("json")

    def test_other_encodings(self) -> None:
        log = random_log(3)
        self.db.run(importing(ocel.as_json(log, random.Random(1))))
        latin = Database(self.db.name + "_latin")
        self.db.run(f"CREATE DATABASE {latin.name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
        self.addCleanup(latin.drop)
        latin.run("CREATE EXTENSION eventmine")
        for form in "json", "xml":
            text = self.exported(form, "SET client_encoding = LATIN1;")
            self.assertTrue(text.isascii())
            self.db.run(importing(text, "again"))
            self.assertEqual(stored_rows(self.db, "again"), expected_rows(log))
        log = ocel.Log(
            [ocel.Item("é", "Übergabe", ocel.EPOCH, [("Größe <kg>", ocel.EPOCH, 1)])], []
        )
        for write in ocel.as_json, ocel.as_xml, ocel.as_sqlite:
            latin.run(importing(write(log, random.Random(1))))
            self.assertEqual(stored_rows(latin, "l"), expected_rows(log))

    def store(self, source: str, **options: object) -> tuple:
        return self.db.call("store_ocel", "l", source, replace=True, **options)[0]

    def test_stored_links_keep_their_process(self) -> None:
        self.db.run("""CREATE TABLE t AS
            SELECT 'e' || e AS event_id, -e AS seq, 'a' || e % 5 AS activity,
                   timestamptz '2024-03-01' + e % 7 * interval '1 h' AS ts,
                   (ARRAY['x', 'y', NULL])[1 + k % 3] AS object_type, e * k % 40 AS object_id
            FROM generate_series(1, 4000) e, generate_series(1, 5) k ORDER BY hashint4(e * k)""")
        ((objects, distinct),) = self.db.rows(
            "SELECT count(DISTINCT object_type || object_id) a,"
            " count(DISTINCT (event_id, object_type, object_id)) b FROM t"
        )
        self.assertEqual(self.store("t", before=SMALL_MEMORY), (4000, objects, distinct))
        self.assertIn("x:7", self.column("object_id", "objects"))
        stored = "SELECT * FROM eventmine.ocel_links WHERE log = 'l'"
        self.assertEqual(
            self.db.call("object_dfg", stored, before=with_workers(2)),
            self.db.call("object_dfg", "t"),
        )
        self.assertEqual(self.store(stored), (4000, objects, distinct))
        self.refuses(call_text("store_ocel", "l", stored + " LIMIT 0", replace=True), "no rows")

    def test_the_roles_of_a_source(self) -> None:
        rows = (
            """(2, '{"o": 7}'::jsonb, '2024-03-02', 't'), (1, '{"o": null}', '2024-03-01', 't')"""
        )
        source = links(rows, "activity, doc, ts, object_type")
        self.assertEqual(self.store(source, event_id=None, object_id="doc.o"), (2, 1, 1))
        self.assertEqual(self.column("ARRAY[event_id, activity]"), [["2", "1"], ["1", "2"]])
        self.assertEqual(self.column("object_id", "links"), ["7"])
        self.assert_round_trip()

    def test_sources_that_are_refused(self) -> None:
        first = "('e1', 'pay', '2024-03-01'::date, 'a:b', 'c')"
        for second, message in [
            ("('e1', 'ship', '2024-03-01', 't', 'd')", '"e1" has two activities, "pay" and "ship"'),
            ("('e1', 'pay', '2024-03-02', 't', 'd')", '"e1" has two times'),
            ("(NULL, 'pay', '2024-03-01', 't', 'd')", "row 2 of the source has no event_id"),
            ("('e2', NULL, '2024-03-01', 't', 'd')", "row 2 of the source has no activity"),
            ("('e2', 'pay', NULL, 't', 'd')", "row 2 of the source has no ts"),
            ("('e2', 'pay', '12024-03-01', 't', 'd')", "years 1 to 9999"),
            (
                "('e2', 'pay', '2024-03-01', 'a', 'b:c'), ('e3', 'pay', '2024-03-01', 'a', 'c')",
                'object id "a:b:c" repeats',
            ),
        ]:
            self.refuses(call_text("store_ocel", "bad", links(f"{first}, {second}")), message)
        self.refuses(call_text("store_ocel", "bad", links("(1, 1, 1, 1, 1)")), "must hold times")
        self.refuses(call_text("store_ocel", "", links("(1, 1, 1, 1, 1)"), replace=True), "a name")

    def test_a_tie_in_a_join_matters_only_for_one_object(self) -> None:
        def joined(object_id: int) -> str:
            at = "'2024-03-01'::date, 't'"
            rows = f"(1, 'a', {at}, 1), (1, 'a', {at}, 2), (2, 'b', {at}, {object_id})"
            return f"{links(rows)} JOIN generate_series(1, 2) event_id USING (event_id)"

        self.assertEqual(self.store(joined(3)), (2, 3, 3))
        self.refuses(call_text("store_ocel", "bad", joined(2)), 'of object "2".*order_by')
        self.assertEqual(self.store(joined(2), order_by=["ts", "activity"]), (2, 2, 3))


class Catalog(OcelTest):
    def test_the_names_are_apart_from_those_of_other_logs(self) -> None:
        self.db.run(importing(document(EVENT)))
        self.db.run("SELECT eventmine.import_xes('l', '<log/>'); SELECT eventmine.drop_log('l')")
        self.assertEqual(self.column("events", "logs") + self.column("event_id"), [1, "e1"])
        self.refuses(call_text("import_ocel", "l", "{}"), "already exists")
        self.db.run("SELECT eventmine.drop_ocel('l')")
        self.assertEqual(self.column("log", "logs") + self.column("log"), [])
        self.refuses(call_text("drop_ocel", "l"), '"l" does not exist')

    def test_the_other_imports_point_to_this_one(self) -> None:
        xml = ocel.as_xml(random_log(1), random.Random(1))
        for function, data in ("import_xes", xml), ("import_csv", xml), ("import_csv", sqlite("")):
            self.refuses(f"SELECT eventmine.{function}('other', {bytea(data)})", "import_ocel")

    def test_a_source_of_all_logs_draws_a_notice(self) -> None:
        self.db.run(importing(document(EVENT), "a") + importing(document(EVENT), "b"))
        for source, count in (
            ("TABLE eventmine.ocel_links", 1),
            (
                "SELECT * FROM eventmine.ocel_links WHERE log = 'a'",
                0,
            ),
        ):
            said = self.db.messages(call_text("object_traces", f"{source} LIMIT 0"))
            self.assertEqual(said.count("all stored logs together"), count)

    def test_the_planner_knows_a_new_log_and_imports_wait_only_briefly(self) -> None:
        def storing(log: str) -> str:
            source = """SELECT n AS event_id, 1 AS activity, now() AS ts, 1 AS object_type,
                        n AS object_id FROM generate_series(1, 2000) n"""
            return call_text("store_ocel", log, source) + ";"

        self.db.run(storing("old") + "ANALYZE;" + storing("new"))
        query = "EXPLAIN (FORMAT JSON) SELECT * FROM eventmine.ocel_links WHERE log = 'new'"
        self.assertAlmostEqual(json.loads(self.db.run(query))[0]["Plan"]["Plan Rows"], 2000, -3)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*self.db.command, "-At"], **pipes) as other:
            print("BEGIN;", storing("open"), file=other.stdin, flush=True)
            self.assertEqual(other.stdout.readline(), "2000|2000|2000\n")
            self.assertEqual(self.db.messages("SET lock_timeout = '60s';" + storing("beside")), "")
            print("SELECT pg_sleep(0.3); COMMIT;", file=other.stdin, flush=True)
            self.db.run(storing("next"))
        plan = json.loads(self.db.run(query.replace("'new'", "'next'")))[0]["Plan"]
        self.assertAlmostEqual(plan["Plan Rows"], 2000, -3)
        logs = ["old", "new", "open", "beside", "next"]
        self.db.run(f"SELECT eventmine.drop_ocel(l) FROM unnest({literal(logs)}) l")
