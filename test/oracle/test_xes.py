"""import_xes and export_xes, against Python's reading of the same documents."""

import gzip
import json
import xml.etree.ElementTree as ET

from . import xes
from .client import DatabaseTest
from .xes import importing


def one_event(inner: str, before: str = "") -> str:
    return f"{before}<log>\n<trace>\n<event>{inner}</event>\n</trace>\n</log>\n"


def named(activity: str, before: str = "") -> str:
    return one_event(f'<string key="concept:name" value="{activity}"/>', before)


def declared(encoding: str, activity: str) -> str:
    return named(activity, f'<?xml version="1.0" encoding="{encoding}"?>\n')


def doubles(value):
    """jsonb prints 1E300 as an integer of 301 digits."""
    if isinstance(value, dict):
        return {key: doubles(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [doubles(item) for item in value]
    return float(value) if isinstance(value, int) and abs(value) > 2**63 else value


class XesTest(DatabaseTest):
    def exported(self, log="l"):
        return xes.parse(self.db.run(f"SELECT eventmine.export_xes('{log}')"))

    def events(self, columns):
        return self.db.rows(
            f"SELECT {columns} FROM eventmine.log_events WHERE log = 'l' ORDER BY id",
            before="SET TimeZone = 'UTC';",
        )


class GoodFiles(XesTest):
    def check_views(self, log):
        traces = log.findall("trace")
        places = {
            e: (n, seq)
            for n, t in enumerate(traces, 1)
            for seq, e in enumerate(t.findall("event"), 1)
        }
        first_case = "(SELECT min(case_id) FROM eventmine.log_traces WHERE log = 'l')"
        self.assert_rows(
            doubles(self.events(f"case_id - {first_case} + 1 AS number, seq, attributes")),
            [[*places.get(e, (None, None)), xes.as_json(e)] for e in log.iter("event")],
        )
        listed = "SELECT events, attributes FROM eventmine.log_traces WHERE log = 'l'"
        self.assert_rows(
            doubles(self.db.rows(f"{listed} ORDER BY case_id")),
            [[len(t.findall("event")), xes.as_json(t)] for t in traces],
        )
        self.assertEqual(
            doubles(self.db.rows("SELECT traces, events, attributes FROM eventmine.stored_logs")),
            [[len(traces), len(list(log.iter("event"))), xes.as_json(log)]],
        )

    def check_columns(self, log):
        def last(event, key):
            return next((a for a in reversed(event) if a.get("key") == key), ET.Element("none"))

        wanted = []
        for event in log.iter("event"):
            *texts, time = (last(event, key) for key in xes.STANDARD_KEYS)
            ts = xes.value_of(time) if time.tag == "date" else None
            wanted.append((*(attribute.get("value") for attribute in texts), ts))
        got = self.events("activity, lifecycle, resource, ts")
        self.assert_rows([(*row[:3], row[3] and xes.instant(row[3])) for row in got], wanted)

    def test_the_views_show_the_file_and_the_export_gives_it_back(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                log = xes.random_log(seed)
                data = ET.tostring(log, encoding=["utf-8", "utf-16", "us-ascii"][seed % 3])
                self.db.run(importing(gzip.compress(data) if seed % 2 else data))
                self.check_views(log)
                self.check_columns(log)
                exported = self.exported()
                self.assert_rows(xes.meaning(exported)[2], xes.meaning(log)[2])
                self.assertEqual(exported.attrib, log.attrib)

    def test_inserts_through_the_executor_store_the_same(self):
        log = xes.random_log(99)
        counted = self.db.run(f"""
            BEGIN;
            CREATE SEQUENCE fired;
            CREATE FUNCTION count_row() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM nextval(''public.fired''); RETURN NEW; END';
            CREATE TRIGGER t BEFORE INSERT ON eventmine._event
                FOR EACH ROW EXECUTE FUNCTION count_row();
            {importing(ET.tostring(log))};
            SELECT currval('fired');
            DROP TRIGGER t ON eventmine._event;
            COMMIT""")
        self.assertEqual(int(counted.split()[-1]), len(list(log.iter("event"))))
        self.check_views(log)

    def test_encodings(self):
        files = {
            "Latin-1": (declared("ISO-8859-1", "Café").encode("latin-1"), "Café"),
            "Windows": (declared("windows-1252", "€ “a”").encode("cp1252"), "€ “a”"),
            "Python's name for it": (declared("cp1250", "Łódź").encode("cp1250"), "Łódź"),
            "two bytes": (declared("Shift_JIS", "検査表").encode("shift_jis"), "検査表"),
            "no hyphen": (declared("utf8", "é検").encode(), "é検"),
            "a mark": (declared("UTF-8", "é").encode("utf-8-sig"), "é"),
            "big-endian, unmarked": (declared("UTF-16", "é𝛼").encode("utf-16-be"), "é𝛼"),
            "saved again as UTF-16": (declared("UTF-8", "é𝛼").encode("utf-16"), "é𝛼"),
            "saved again as UTF-8": (declared("utf-16", "é𝛼").encode("utf-8-sig"), "é𝛼"),
            "blank lines first": (("\r\n \n" + declared("UTF-8", "é")).encode(), "é"),
            "an entity": (named("&e;", '<!DOCTYPE log [<!ENTITY e "é">]>').encode(), "é"),
            "capitals": (named("é").replace("event>", "Event>").encode(), "é"),
        }
        for name, (data, activity) in files.items():
            with self.subTest(name):
                self.db.run(importing(data))
                self.assertEqual(self.events("activity"), [(activity,)])

    def test_times(self):
        for tag, written, utc in [
            ("date", "2024-07-01T10:00:00", "2024-07-01T08:00:00Z"),
            ("date", "2024-01-01", "2023-12-31T23:00:00Z"),
            ("date", "2024-07-01T10:00:00.9999999-0330", "2024-07-01T13:30:00.999999Z"),
            ("date", "2024-07-01T24:00:00Z", "2024-07-02T00:00:00Z"),
            ("string", "2024/07/01 10:00:00.000", "2024-07-01T08:00:00Z"),
            ("string", "1 Jul 2024 10:00 GMT", "2024-07-01T10:00:00Z"),
            ("string", "13/07/2024 10:00", None),
            ("string", "now", None),
            ("int", "1719828000", None),
        ]:
            with self.subTest(written):
                data = one_event(f'<{tag} key="time:timestamp" value="{written}"/>')
                options = "time_zone => 'Europe/Berlin', replace => true"
                messages = self.db.messages(importing(data, options=options))
                ((ts,),) = self.events("ts")
                self.assertEqual(ts and xes.instant(ts), utc and xes.instant(utc))
                self.assertEqual("1 event has no ts" in messages, utc is None)
                self.assertEqual(self.exported().find("trace/event")[0].tag, tag)

    def test_a_time_outside_the_years_1_to_9999_in_utc_keeps_an_offset(self):
        for written, exported in [
            ("0001-01-01T00:00:00+01:00", "0001-01-01T00:00:00.000+01:00"),
            ("0001-01-01T00:00:00", "0001-01-01T00:00:00.000+09:00"),
            ("9999-12-31T23:59:59,9999999-05:00", "9999-12-31T23:59:59.999999-05:00"),
        ]:
            with self.subTest(written):
                dates = (
                    f'<date key="{key}" value="{written}"/>' for key in ("d", "time:timestamp")
                )
                options = "time_zone => 'Etc/GMT-9', replace => true"
                self.db.run(importing(one_event("".join(dates)), options=options))
                self.assertEqual(self.exported().find("trace/event/date").get("value"), exported)
                self.db.run("DROP VIEW IF EXISTS v; SELECT eventmine.create_log_view('l', 'v')")
                same = f"SELECT d = ts, ts = '{exported}' AS exact FROM v"
                self.assertEqual(self.db.rows(same), [(True, True)])

    def test_what_xes_does_not_have_is_reported(self):
        data = one_event('<long key="n" value="1"/>\n<string key="s" value="v">text</string>')
        messages = self.db.messages(importing(data.replace("<trace>", '<trace id="7">')))
        self.assertRegex(messages, r"1 element is of no type that XES has\n.* line 3")
        self.assertRegex(messages, r"2 pieces of XML .* left out\n.* line 2")
        self.assertEqual(self.exported().find("trace/event/long").get("value"), "1")
        self.assertEqual(self.events("attributes"), [({"n": "1", "s": "v"},)])

    def test_a_prefix_stays_where_the_rest_is_no_name(self):
        self.db.run(importing(one_event("<a:1/><b:/><c:d/>")))
        document = self.db.run("SELECT eventmine.export_xes('l')")
        self.assertIn("<event><a:1/><b:/><d/></event>", document)
        self.assertEqual(self.db.rows(importing(document)), [(1, 1)])

    def test_statistics_nested_in_the_logs_attributes_are_not_held(self):
        log = ET.Element("log")
        for outer in range(3):
            parent = ET.SubElement(log, "int", key=f"variants {outer}", value="1")
            for number in range(800):
                child = ET.SubElement(parent, "int", key="a;" * 300, value=str(number))
                ET.SubElement(ET.SubElement(child, "list", key="l"), "values")
            ET.SubElement(log, "trace")
        self.db.run(f"SET eventmine.max_memory = '1MB'; {importing(ET.tostring(log))}")
        self.assertTrue(xes.meaning(self.exported()) == xes.meaning(log))

    def test_a_value_of_many_megabytes(self):
        self.db.run(importing(gzip.compress(named("ab" * 5_000_000).encode())))
        self.assertEqual(self.events("length(activity)"), [(10_000_000,)])

    def test_the_export_is_ascii_for_a_client_in_another_encoding(self):
        self.db.run(importing(named("é検𝛼")))
        document = self.db.run("SET client_encoding = 'WIN1252'; SELECT eventmine.export_xes('l')")
        self.assertTrue(document.isascii())
        self.assertEqual(xes.parse(document).find("trace/event/string").get("value"), "é検𝛼")


class BadFiles(XesTest):
    def check_refused(self, data, pattern, before=""):
        """A failed replace keeps the old log."""
        self.assert_error(before + importing(data), pattern)
        self.assertEqual(self.events("activity"), [("old",)])

    def setUp(self):
        self.db.run(importing(named("old")))

    def test_values_that_are_not_of_their_type(self):
        for tag, values in {
            "date": ["2024-02-30T10:00:00Z", "03/04/2024", "", "today", "2024-01-01T10:00+99:00"],
            "int": ["1.0", "9223372036854775808", "", "0x10", "1 2", "+-1"],
            "float": ["1,5", "1e999", "1e-999", "", "0x1p3", "-nan", "1e", "."],
            "boolean": ["yes", "", "t"],
        }.items():
            for value in values:
                with self.subTest(tag=tag, value=value):
                    data = one_event(f'<list key="l">\n<{tag} key="k" value="{value}"/></list>')
                    self.check_refused(data, f'attribute "k" at line 4 is not a valid {tag}')

    def test_documents_that_are_not_xes(self):
        whole = gzip.compress(named("a").encode())
        stored = gzip.compress((named("a") + " " * 200_000).encode(), compresslevel=0)
        for data, pattern in [
            ("", "the file is empty"),
            (
                declared("utf-16", "a"),
                "(?s)encoding specified .* is incorrect.*Save the file as UTF-8",
            ),
            (stored.replace(b"<event>", b"<event<"), "gzip data is damaged"),
            ("case,activity\n1,a\n", "does not begin as XES does"),
            ('{"log": []}', "does not begin as XES does"),
            ("<html><body/></html>", "root element is <html>, not <log>"),
            ('<!DOCTYPE html PUBLIC "a" "b"><html/>', "root element is <html>, not <log>"),
            ("<log>\n<events><event/></events></log>", "(?s)line 2 is inside <events>.*OCEL"),
            ('<log>\n<logentry revision="1"/></log>', "(?s)not XES, although.*line 2"),
            ('<log>\n<event activity="A"/></log>', "value at line 2 is not written as XES"),
            (one_event("<activity>A</activity>"), "has only XML attributes, or text between"),
            (one_event('<string key="k">A</string>'), "value at line 3 is not written as XES"),
            (one_event("<event/>"), "<event> at line 3 is inside <event>"),
            (one_event("<trace/>"), "<trace> at line 3 is inside <event>"),
            (named("R&D"), "not well-formed at line 3, column"),
            ("\n\n" + named("&nbsp;"), "(?s)not well-formed at line 5.*undefined entity"),
            (one_event('<int\xa0key="k"/>'), "(?s)line 3, column 12.*no-break space"),
            (named("&#1;"), "not well-formed at line 3"),
            (named("é").encode("latin-1"), "not well-formed at line 3"),
            (declared("EBCDIC", "a"), "unknown encoding"),
            (named("a")[:-8], "cut short at line 4"),
            (named("a") * 2, "A file holds one document"),
            (whole[:-4], "gzip data is cut short"),
            (whole[:-8] + bytes(8), "gzip data is damaged"),
            (gzip.compress(whole), "gzip inside gzip"),
            (b"PK\x03\x04" + bytes(30), "a zip archive"),
        ]:
            with self.subTest(pattern):
                self.check_refused(data, pattern)

    def test_entities_neither_blow_up_nor_reach_outside(self):
        many = "".join(f'<!ENTITY e{n} "x">' for n in range(1001))
        for doctype, use, pattern in [
            ('[<!ENTITY a "xx"><!ENTITY b "&a;&a;">]', "&b;", "expands to markup or to another"),
            ('[<!ENTITY a "xx"><!ENTITY b "&#38;a;">]', "&b;", "expands to markup or to another"),
            ('[<!ENTITY a SYSTEM "absent.txt">]', "&a;", "external entity, which is never read"),
            ('SYSTEM "absent.dtd"', "&a;", "external DTD, which is never read"),
            ("[%absent;]", "&a;", "parameter entity"),
            ('[<!ATTLIST string value CDATA "x">]', "", "ATTLIST"),
            (f'[<!ENTITY a "{"x" * 1025}">]', "&a;", "more than 1024 bytes"),
            (f"[{many}]", "", "more than 1000 entities"),
            (f'[<!ENTITY a "{"x" * 1000}">]', "&a;" * 10_000, "more than 10 times its size"),
        ]:
            with self.subTest(pattern):
                self.check_refused(named(use, f"<!DOCTYPE log {doctype}>"), pattern)

    def test_nesting_is_limited(self):
        def nested(depth):
            return one_event('<container key="c">' * depth + "</container>" * depth)

        self.check_refused(nested(198), "nested more than 200 deep")
        self.db.run(importing(nested(197)))
        self.assertEqual(json.dumps(self.events("attributes")).count('"c"'), 197)

    def test_size_is_limited(self):
        blank = gzip.compress(b" " * 2**20)
        self.check_refused(gzip.compress(b"<log>") + blank * 140, "more than 500 times its size")
        wide = one_event('<string key="k" value="v"/>' * 20_000)
        self.check_refused(wide, "max_memory", before="SET eventmine.max_memory = '1MB';")
