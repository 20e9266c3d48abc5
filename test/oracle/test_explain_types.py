"""The conditions of explain_outcome select exactly their rows, for any type and any settings."""

import json
import random
from collections.abc import Sequence

from .client import DatabaseTest, identifier

SETUP = """
    CREATE SCHEMA "other one";
    CREATE TYPE "other one".mood AS ENUM ('sad', 'it''s ok', 'glad');
    CREATE DOMAIN feeling AS "other one".mood;
    CREATE DOMAIN price AS real;
    CREATE DOMAIN code AS varchar(9);
    CREATE DOMAIN document AS jsonb;
    CREATE TYPE pair AS (a int, b int);"""

SETTINGS = (
    "",
    "SET search_path = ''; SET TimeZone = 'Asia/Kathmandu'; SET DateStyle = 'SQL, DMY';"
    " SET IntervalStyle = sql_standard; SET extra_float_digits = -15;"
    " SET standard_conforming_strings = off; SET backslash_quote = off;",
    """SET search_path = rival, "other one", pg_catalog; SET TimeZone = 'America/St_Johns';"""
    " SET DateStyle = 'German, YMD'; SET IntervalStyle = iso_8601; SET bytea_output = escape;",
)

# Each type's values, with those that are equal in a list. The cases of each get their own outcome.
VALUES: dict[str, Sequence] = {
    "text": ["O'Brien", "'); DROP TABLE t; --", "a\\b", "1\n\x012", "", " ", "NULL", "Zoë", None],
    "code": ["007", "7", "7 "],
    "char(4)": [["a", "a  "], "b", " a"],
    "name": ["a", "B"],
    '"char"': ["a", "\\"],
    "boolean": ["t", "f", None],
    '"other one".mood': ["sad", "it's ok", "glad"],
    "feeling": ["sad", "it's ok", None],
    "uuid": [f"{digit * 8}-0000-0000-0000-{digit * 12}" for digit in "0af"],
    "bytea": ["\\x00", "\\x275c", "\\x"],
    "inet": ["10.0.0.1", "10.0.0.1/8", "::1"],
    "bit(3)": ["101", "000"],
    "int2": [-32768, 0, 32767],
    "int8": [-(2**63), 2**53, 2**53 + 1, 2**63 - 1],
    "real": ["0.1", "0.10000001", ["0", "-0"], "9e9", "16777216", "NaN", "Infinity", "-Infinity"],
    "price": ["0.1", "0.7", "1e-45", "3.4e38"],
    "float8": [
        "0.1",
        "0.30000000000000004",
        "0.3",
        "5e-324",
        "1e23",
        "-1.7e308",
        "NaN",
        "Infinity",
    ],
    "numeric": [["1", "1.00"], "0.1", "123456789012345", "9e22", "NaN", "Infinity", "-Infinity"],
    "money": ["1.10", "-3", "1000000"],
    "date": ["2024-02-03", "0044-03-15 BC", "0012-11-10", "12345-01-02", "infinity", "-infinity"],
    "timestamp": ["2024-02-03 04:05:06.000007", "0044-03-15 BC", "infinity", "-infinity"],
    "timestamptz": [["2024-02-03 01:00+01", "2024-02-03 00:00Z"], "1850-01-01 00:00Z", "infinity"],
    "time": ["00:00", "09:30:00.5", "24:00"],
    "timetz": [["10:00+01", "09:00Z"], "00:30+02", "23:00-05"],
    "interval": [["1 mon", "30 days", "720:00"], "-1 day -02:00", "-1 day +02:00", "0.000001 s"],
    "text[]": ['{a,"b,\\"c"}', "{}", "{NULL}", '{"NULL"}', "[0:0]={a}"],
    "numeric[]": [["{1}", "{1.0}"], "{1,2}"],
    "interval[]": ['{"-1 day -02:00"}', '{"-1 day +02:00"}', '{"-1 year +2 days 03:00"}'],
    "tstzrange": ["[2024-02-03 00:00Z,)", "empty"],
    "jsonb": ['"a"', '"7"', ["7", "7.0"], ["true", '"true"'], '"[]"', ["null", None]],
    "json": ['{"a b": {"it\'s": 1e2}}', '{"a b": {"it\'s": "100"}}', '{"a b": {"it\'s": "x\\\\"}}'],
    "document": ['{"0": "x"}', '{"0": "y"}', ["{}", '{"0": null}']],
    "pair": [["(,)", "(1,2)", "(1,)"], None],
    "point": [["(1,2)", "(3,4)"], None],
    "regclass": [["pg_class", "pg_type"], None],
}

# Each type's values for a number u from 0 to 1, in rising order.
RISING = {
    "int": "1000 * u - 500",
    "int8": "1.8e19 * (u - 0.5)",
    "real": "CASE WHEN u > 0.95 THEN 'NaN' ELSE round(u::numeric, 2)::float8 END",
    "price": "1e-7 * u",
    "float8": "CASE WHEN u < 0.05 THEN '-Infinity' ELSE -exp(600 - 1200 * u) END",
    "numeric": "round(u::numeric, 1) + (round(1000 * u)::int % 3 - 1) * 1e-30",
    "numeric ": "10::numeric ^ round(1000 * u - 500)::numeric(600, 550)",
    "money": "(100 * u)::numeric",
    "date": "date '0001-06-01' + (1500 * u)::int - 500",
    "timestamp": "timestamp '1999-12-31 22:00' + u * interval '5 hours'",
    "timestamptz": "CASE WHEN u > 0.9 THEN 'infinity' ELSE to_timestamp(8e8 + 3e8 * u) END",
    "time": "time '00:00' + u * interval '24 hours'",
    "timetz": "(timetz '00:00Z' + u * interval '23 hours') AT TIME ZONE INTERVAL '05:30'",
    "interval": "(u - 0.6) * interval '3 mon 5 days'",
    "jsonb": "jsonb_build_object('a', round((50 * u)::numeric, 3))",
    "json": "json_build_object('a', CASE WHEN id % 9 = 0 THEN '\"n/a\"' ELSE to_json(u) END)",
}
COLUMN = 'a "b".c'


class Types(DatabaseTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.db.run(SETUP)

    def explain(self, attributes: list[str] | None = None) -> list[tuple[str, set[int]]]:
        """The conditions for the table t, with the rows that each selects under all settings."""
        named = "$${" + ",".join(map(json.dumps, attributes or [COLUMN])) + "}$$"
        call = f"eventmine.explain_outcome('public.t', 'outcome', {named}, 2, 50)"
        rows = self.db.rows(f"SELECT * FROM {call}")
        queries = [
            f"SELECT id FROM public.t WHERE {row[1]} AND outcome IS NOT NULL ORDER BY 1"
            for row in rows
        ]
        selected = self.db.results(queries)
        for settings in SETTINGS[1:]:
            again, *others = self.db.results([f"SELECT condition FROM {call}", *queries], settings)
            self.assertEqual((again, others), ([(row[1],) for row in rows], selected))
        means = self.db.results([f"SELECT avg(outcome) FROM t WHERE {row[1]}" for row in rows])
        for row, ids, ((mean,),) in zip(rows, selected, means, strict=True):
            self.assertEqual(row[2], len(ids), row)
            self.assertAlmostEqual(row[3], mean, msg=row)
        return [(row[1], {i for (i,) in ids}) for row, ids in zip(rows, selected, strict=True)]

    def check_values(self, kind: str, values: Sequence, first_only: bool = False) -> list[str]:
        spellings = [value if isinstance(value, list) else [value] for value in values]
        which = [n % len(values) for n in range(24 * len(values))]
        column = [spellings[v][n // len(values) % len(spellings[v])] for n, v in enumerate(which)]
        types = {COLUMN: kind, "id": "int", "outcome": "int"}
        self.db.load("t", {COLUMN: column, "id": range(len(which)), "outcome": which}, types)
        conditions = []
        for wanted in range(1 if first_only else len(values)):
            self.db.run(f"UPDATE t SET outcome = (id % {len(values)} = {wanted})::int")
            condition, ids = self.explain()[0]
            cases = {n for n, v in enumerate(which) if v == wanted}
            self.assertIn(ids, (cases, set(range(len(which))) - cases), condition)
            conditions.append(condition)
        return conditions

    def test_each_value_is_found(self):
        for kind, values in VALUES.items():
            with self.subTest(kind):
                self.check_values(kind, values)

    def test_a_collation_that_ignores_case(self):
        if not self.db.create_blind_collation():
            self.skipTest("the server has no ICU")
        self.check_values("text COLLATE blind", [["north", "NORTH", "North"], "south", "é"])

    def test_citext(self):
        if not self.db.rows("SELECT name FROM pg_available_extensions WHERE name = 'citext'"):
            self.skipTest("the server has no citext")
        self.db.run('CREATE EXTENSION citext SCHEMA "other one"')
        conditions = self.check_values('"other one".citext', [["Ab", "aB", "aB"], "c", "d"])
        self.assertEqual(conditions[0], f"""{identifier(COLUMN)} OPERATOR("other one".=) 'aB'""")

    def test_cut_points(self):
        rng = random.Random(0)
        for kind, value in RISING.items():
            with self.subTest(kind):
                self.db.run(f"""
                    SELECT setseed({rng.random()}); DROP TABLE IF EXISTS t;
                    CREATE TABLE t AS
                    SELECT CASE WHEN id % 10 > 0 THEN ({value})::{kind} END AS {identifier(COLUMN)},
                           id, u, 0::float8 AS outcome
                    FROM (SELECT id, random() AS u FROM generate_series(1, 900) id) r""")
                for low, high in (0, 0.2), (0.3, 0.6), (0.5, 1), (0.8, 1):
                    inside = f"u BETWEEN {low} AND {high}"
                    self.db.run(f"UPDATE t SET outcome = ({inside})::int + random() / 8")
                    condition, ids = self.explain()[0]
                    wanted = {i for (i,) in self.db.rows(f"SELECT id FROM t WHERE {inside}")}
                    self.assertRegex(condition, " (>|<=) ")
                    self.assertTrue(
                        len(ids & wanted) > 0.7 * len(ids) or len(ids & wanted) < 0.1 * len(ids),
                        condition,
                    )

    def test_a_row_with_no_outcome_does_not_break_a_cast(self):
        self.db.run("""
            DROP TABLE IF EXISTS t;
            CREATE TABLE t AS SELECT 0 AS id, '{"a": "n/a"}'::jsonb AS doc, NULL::int AS outcome
            UNION ALL SELECT n, jsonb_build_object('a', n), (n > 70)::int
            FROM generate_series(1, 100) n""")
        self.assertEqual(self.explain(["doc"])[0][1], set(range(71, 101)))

    def test_only_a_named_path_enters_an_array(self):
        self.db.run("""
            DROP TABLE IF EXISTS t;
            CREATE TABLE t AS SELECT id, (id % 4 < 2)::int AS outcome,
                (ARRAY['{"a": {"0": "x"}}', '{"a": ["x"]}', '{"a": ["y"]}',
                       '{"a": {"0": "z"}}'])[1 + id % 4]::jsonb AS doc
            FROM generate_series(1, 200) id""")
        self.assertEqual(self.explain(["doc.a.0"])[0][0], "doc->'a'#>>'{0}' = 'x'")
        self.assertEqual(self.explain(["doc"])[0][0], "doc->'a'->>'0' = 'x'")

    def test_traces(self):
        def trace(*activities: str | None) -> str:
            return json.dumps([{"activity": activity} for activity in activities])

        repeats, follows = trace("it's", "it's", "\\"), trace("", "it's")
        for values, wanted in (
            ([repeats, follows, trace("\\")], "eventmine.event_count(t, 'it''s') > 1"),
            ([trace("\\", ""), follows, trace("")], "eventmine.event_count(t, E'\\\\') > 0"),
            ([trace(), follows, trace("it's")], "eventmine.event_count(t, 'it''s') = 0"),
            (
                [[trace(), None], *[trace("a")] * 2],
                "coalesce(eventmine.event_count(t, 'a'), 0) = 0",
            ),
            (
                [follows, *[trace("", None, "it's")] * 2],
                "eventmine.directly_follows(t, '', 'it''s')",
            ),
            (
                [trace("it's", ""), follows, follows],
                "NOT eventmine.directly_follows(t, '', 'it''s')",
            ),
            (
                [[trace("it's", ""), None], follows, follows],
                "eventmine.directly_follows(t, '', 'it''s') IS NOT TRUE",
            ),
            ([None, trace(), trace("a")], "t IS NULL"),
        ):
            (condition,) = self.check_values("eventmine.trace", values, first_only=True)
            self.assertEqual(condition.replace(identifier(COLUMN), "t"), wanted)

    def test_operators_that_a_search_path_could_replace(self):
        self.addCleanup(self.db.run, "DROP SCHEMA rival CASCADE")
        self.db.run("CREATE SCHEMA rival; CREATE TABLE rival.text (); CREATE TABLE rival.jsonb ()")
        for name, left, right in (
            ("=", "varchar", "varchar"),
            ("=", "pg_catalog.text", "pg_catalog.text"),
            ("=", "numeric", "int"),
            (">", "int", "int"),
            ("<=", "int", "int"),
            ("->>", "json", "pg_catalog.text"),
        ):
            self.db.run(f"""
                CREATE OR REPLACE FUNCTION rival.never({left}, {right}) RETURNS boolean
                    RETURN false;
                CREATE OPERATOR rival.{name}
                    (FUNCTION = rival.never, LEFTARG = {left}, RIGHTARG = {right})""")
        for kind in "code", "numeric", "json":
            self.check_values(kind, VALUES[kind])
        self.check_values("int", [[1, 2], [3, 4]])
        self.check_values("eventmine.trace", ["[]", '[{"activity": "a"}]', '[{"activity": "b"}]'])
