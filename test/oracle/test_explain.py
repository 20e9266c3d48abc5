"""explain_outcome: against brute force, on noise, on planted causes, and with any workers."""

import json
import random
import re
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations
from math import exp

from .client import DatabaseTest, SqlError, call_text, slowed, with_workers
from .subgroups import Oracle

OUTCOMES: dict[str, Callable[[random.Random, float], float]] = {
    "normal": lambda rng, shift: rng.gauss(0, 1) + 1.5 * shift,
    "skewed": lambda rng, shift: exp(1.5 * rng.gauss(0, 1) + 2.5 * shift),
    "boolean": lambda rng, shift: float(rng.random() < 0.2 + 0.7 * shift),
    "rare": lambda rng, shift: float(rng.random() < 0.01 + 0.5 * shift),
    "mostly zero": lambda rng, shift: rng.expovariate(1) * (rng.random() < 0.1 + 0.7 * shift),
    "few values": lambda rng, shift: float(min(int(rng.expovariate(1) + 2 * shift), 4)),
}
CAUSES: list[Callable[[dict], bool]] = [
    lambda case: case["region"] == "north",
    lambda case: (case["items"] or 0) > 2,
    lambda case: case["channel"] == "web" and (case["items"] or 0) > 1,
    lambda case: (case["channel"] == "web") != ("a" in (case["trace"] or ())),
    lambda case: (case["trace"] or ()).count("b") > 1,
    lambda case: case["items"] is None,
    lambda case: case["channel"] == "web" and case["region"] == "north" and case["items"] != 0,
]

# A table of a thousand cases. The columns u and z are the outcomes' own noise.
THOUSAND = """
    SELECT setseed({seed});
    DROP TABLE IF EXISTS facts;
    CREATE TABLE facts AS
    SELECT id, (ARRAY['north', 'south', 'east', 'west'])[1 + floor(4 * random())] AS region,
           random() < 0.4 AS web, random() < 0.5 AS rush,
           round(1000 * random()::numeric, 2) AS amount, 'c' || floor(150 * random() ^ 2) AS client,
           timestamptz '2024-01-01 00:00Z' + random() * interval '8784 hours' AS opened,
           CASE WHEN random() < 0.8 THEN exp(5 * random()) END AS weight,
           floor(9 * random())::int AS items, 1 - random() AS u,
           sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()) AS z
    FROM generate_series(1, 1000) id;"""


def source(outcome: str) -> str:
    columns = "id, region, web, rush, amount, client, opened, weight, items"
    return f"SELECT {columns}, {outcome} AS outcome FROM facts"


def trace_text(activities: tuple | None) -> str | None:
    return activities and json.dumps([{"activity": activity} for activity in activities])


def likeness(a: set, b: set, everyone: set) -> float:
    a, b = (min(group, everyone - group, key=len) for group in (a, b))
    return len(a & b) / len(a | b)


class Explain(DatabaseTest):
    def selected(self, conditions: list[str], table: str = "cases") -> list[frozenset[int]]:
        queries = [f"SELECT id FROM {table} WHERE {condition}" for condition in conditions]
        return [frozenset(i for (i,) in rows) for rows in self.db.results(queries)]

    def conditions(self, query: str, **named: object) -> list[str]:
        return [row[1] for row in self.db.call("explain_outcome", query, "outcome", **named)]

    def load_random_cases(self, seed: int, most: int) -> Oracle:
        """The rows with no outcome come last."""
        rng = random.Random(seed)
        count = rng.randint(70, 140)
        cases = [
            {
                "region": rng.choice(["north", "north", "south", "east", None]),
                "channel": rng.choice(["web", "shop"]),
                "items": rng.choice([0, 1, 2, 3, 5, None]),
                "trace": tuple(rng.choices("abc", k=rng.randint(1, 4)))
                if rng.random() < 0.9
                else None,
            }
            for _ in range(count + 10)
        ]
        draw, cause = list(OUTCOMES.values())[seed % len(OUTCOMES)], CAUSES[seed % len(CAUSES)]
        outcomes = [draw(rng, cause(case) * 1.2) for case in cases[:count]]
        columns = {name: [case[name] for case in cases] for name in cases[0]}
        stored = columns | {
            "trace": list(map(trace_text, columns["trace"])),
            "id": range(len(cases)),
            "outcome": outcomes + [None] * 10,
        }
        types = {"items": "int", "id": "int", "outcome": "float8", "trace": "eventmine.trace"}
        self.db.load("cases", stored, types)
        return Oracle({name: values[:count] for name, values in columns.items()}, outcomes, most)

    def check_row(self, oracle: Oracle, row: tuple) -> frozenset[int]:
        _, condition, count, value, baseline, p_value = row
        cases, *parts = (
            found & oracle.everyone
            for found in self.selected([condition, *condition.split(" AND ")])
        )
        self.assertEqual(count, len(cases))
        for got, among in (value, cases), (baseline, oracle.everyone):
            mean = sum(Fraction(oracle.outcomes[i]) for i in among) / len(among)
            self.assertAlmostEqual(got, float(mean), delta=abs(got) * 1e-15)
        self.assertLessEqual(len(parts), oracle.most)
        tests = [
            min((test for test in oracle.tests if test.cases == part), key=lambda t: t.counts_for)
            for part in parts
        ]
        exact = oracle.p_value(tests, oracle.everyone)
        self.assertTrue(
            exact <= p_value * (1 + 1e-9) and p_value < min(40 * exact, 0.05), (exact, row)
        )
        for around in oracle.surroundings(tests):
            self.assertLess(oracle.p_value(tests, around), 0.05, row)
        return cases

    def test_against_brute_force(self):
        sizes = []
        for seed in range(42):
            most = 1 + seed % 5 // 2
            with self.subTest(seed=seed):
                oracle = self.load_random_cases(seed, most)
                attributes = ["region", "channel", "items", "trace"]
                rows = self.db.call("explain_outcome", "cases", "outcome", attributes, most)
                groups = [self.check_row(oracle, row) for row in rows]
                qualities = [round(oracle.quality(cases), 6) for cases in groups]
                self.assertEqual([row[0] for row in rows], list(range(1, len(rows) + 1)))
                self.assertEqual(qualities, sorted(qualities, reverse=True))
                for a, b in combinations(groups, 2):
                    self.assertLess(likeness(a, b, oracle.everyone), 0.8)
                clear = [round(oracle.quality(oracle.cases(t)), 6) for t in oracle.clear_groups()]
                self.assertGreaterEqual(max(qualities, default=0), max(clear, default=0))
                sizes += [row[1].count(" AND ") + 1 for row in rows]
        self.assertTrue(sizes.count(1) > 25 and sizes.count(2) > 5, sizes)

    def test_noise_gives_no_rows(self):
        self.db.run(THOUSAND.format(seed=0))
        normal = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
        for outcome in (
            "random() < 0.003",
            "random() < 0.5",
            f"exp(3 * {normal})",
            "(1 - random()) ^ -2",
            "CASE WHEN random() < 0.02 THEN 1 / (1 - random()) ELSE 0 END",
        ):
            call = call_text("explain_outcome", source(outcome), "outcome")
            call = call.replace("facts'", "facts -- ' || n")
            ((spoke,),) = self.db.rows(
                f"SELECT count(*) FROM generate_series(1, 60) n WHERE EXISTS ({call})",
                "SET client_min_messages = warning;",
            )
            self.assertLessEqual(spoke, 2, outcome)

    def test_finds_causes_in_a_thousand_cases(self):
        everyone = set(range(1, 1001))
        outcomes = "u < 0.1 + 0.4 * {}", "z - {}", "exp(1.5 * z + 1.5 * {}) * interval '1 hour'"
        causes = (
            "region = 'north'",
            "amount > 700",
            "opened > '2024-10-01 00:00Z'",
            "web AND amount > 500",
            "weight IS NULL",
            "amount > 300 AND amount <= 600",
        )
        self.db.run(THOUSAND.format(seed=0.5))
        for outcome in outcomes:
            for cause in causes:
                got = self.conditions(source(outcome.format(f"({cause})::int")))
                best, wanted = self.selected([got[0], cause], "facts")
                self.assertGreater(likeness(best, wanted, everyone), 0.85, (cause, got))
                for condition in got:
                    self.assertLessEqual(
                        set(re.findall(r"\b[a-z]{2,}\b(?!')", condition)),
                        set(re.findall(r"[a-z]+", cause)),
                    )

    def test_conditions_read_well(self):
        self.db.run(THOUSAND.format(seed=0.25))
        for effect, most, wanted in (
            ("(region = 'north')::int", 2, ["region = 'north'"]),
            ("(amount > 700)::int", 2, ["amount > 700"]),
            ("(weight IS NULL)::int", 2, ["weight IS NULL"]),
            ("(opened > '2024-10-01 00:00Z')::int", 2, ["opened > '2024-10-01 00:00:00+00'"]),
            ("(client = 'c0')::int", 2, ["client = 'c0'"]),
            ("(web AND NOT rush)::int", 2, ["web AND NOT rush", "web", "rush"]),
            ("(web AND rush AND items > 4)::int", 3, ["web AND rush AND items > 4"]),
        ):
            got = self.conditions(source(f"z + 3 * {effect}"), max_conditions=most)
            self.assertEqual(got[:1] if most == 3 else got, wanted)

    def test_a_wider_test_and_a_stand_in_are_no_new_cause(self):
        self.db.run(THOUSAND.format(seed=0.25))
        query = """SELECT id % 4 AS grade, id % 2 = 0 OR rush AS flag,
                          z + 6 * (id % 4 = 0)::int AS outcome FROM facts"""
        self.assertEqual(self.conditions(query), ["grade = 0", "NOT flag"])

    def test_finds_a_pair_of_which_neither_test_matters_alone(self):
        self.db.run(THOUSAND.format(seed=0.75))
        query = source("z + 1.5 * (rush <> (amount > 500))::int")
        self.assertEqual(self.conditions(query, max_conditions=1), [])
        self.assertRegex(self.conditions(query)[0], r"^(NOT )?rush AND amount (>|<=) 500$")

    def test_the_same_rows_for_any_workers_and_order(self):
        self.db.create_blind_collation()
        self.db.run("""
            SELECT setseed(0);
            CREATE TABLE mixed AS
            SELECT *, CASE WHEN random() < 0.9 THEN exp(2 * random() + (supplier = 77)::int * 3
                + (amount > 60 AND lower(team) = 'red')::int + (client = 'c3')::int * 2
                + (doc ? 'late')::int * 2 + (eventmine.event_count(trace, 'a2') > 1 IS TRUE)::int)
                END AS outcome
            FROM (SELECT 'id' || n AS id, floor(300 * random())::int AS supplier,
                    100 * random() AS amount, 'c' || floor(400 * random()) AS client,
                    ('{red,RED,Red,blue}'::text[])[1 + floor(4 * random())] COLLATE blind AS team,
                    jsonb_build_object('n', n % 7)
                        || CASE WHEN n > 5900 THEN '{"late": "yes"}' ELSE '{}' END::jsonb AS doc,
                    (SELECT eventmine.trace_agg('a' || floor(12 * random()), NULL, i)
                     FROM generate_series(1, 2 + n % 5) i WHERE n > 50) AS trace
                  FROM generate_series(1, 6000) n) c""")
        rows = self.call_with_any_workers(
            "explain_outcome", slowed("mixed"), "outcome", None, 3, 20
        )
        found = " ".join(row[1] for row in rows)
        for part in (
            "supplier = 77",
            "amount > 60",
            "team = ",
            "client = 'c3'",
            "'late'",
            "'a2') > 1",
        ):
            self.assertIn(part, found)
        shuffled = "SELECT * FROM mixed WHERE outcome IS NOT NULL ORDER BY md5(id)"
        self.assert_rows(self.db.call("explain_outcome", shuffled, "outcome", None, 3, 20), rows)
        counts = [f"SELECT count(outcome) FROM mixed WHERE {row[1]}" for row in rows]
        self.assertEqual(self.db.results(counts), [[(row[2],)] for row in rows])
        call = call_text("explain_outcome", "mixed", "outcome", max_conditions=1)
        said = self.db.messages(f"{with_workers(2)} SET client_min_messages = debug1; {call}")
        self.assertIn("working in 3 processes", said)

    def test_outcomes_of_every_type(self):
        for outcome, low, high in (
            ("flag", 0, 1),
            ("flag::int::int2 - 3", -3, -2),
            ("flag::int * 9000000000000000000", 0, 9e18),
            ("(flag::int + 0.5)::real", 0.5, 1.5),
            ("(2 * flag::int - 1) * 1.7e308::float8", -1.7e308, 1.7e308),
            ("flag::int * 1e-310::float8", 0, 1e-310),
            ("flag::int / 3.0", 0, 1 / 3),
            ("(flag::int * 2.5)::money", 0, 2.5),
            ("flag::int * interval '1 year 1 month 1 day 1.5 s'", 0, 396.25 * 86400 + 1.5),
            ("to_jsonb(flag)", 0, 1),
        ):
            flags = "SELECT n <= 20 AS flag FROM generate_series(1, 80) n"
            query = f"SELECT flag, {outcome} AS outcome FROM ({flags}) f"
            ((_, condition, cases, value, baseline, _),) = self.db.call(
                "explain_outcome", query, "outcome"
            )
            self.assertEqual((condition, cases, value), ("flag", 20, high))
            self.assertAlmostEqual(baseline, high / 4 + low * 0.75, delta=abs(baseline) * 1e-12)

    def test_a_json_path_is_an_outcome_and_no_attribute(self):
        document = "jsonb_build_object('cost', n % 2 * 5, 'x', n % 4)"
        query = f"SELECT {document} AS doc FROM generate_series(1, 200) n"
        rows = self.db.call("explain_outcome", query, "doc.cost")
        self.assertEqual(rows[0][1:5], ("(doc->>'x')::numeric = 1", 50, 5, 2.5))
        self.assertNotIn("cost", str(rows))

    def test_notices(self):
        self.db.run(THOUSAND.format(seed=0))
        for query, wanted in (
            (source("z"), "Among 1000 cases, chance could explain"),
            (source("7"), "Every case has the same outcome"),
            (source("NULL::int"), "No row has an outcome"),
            ("SELECT z AS outcome FROM facts", "No attribute divides"),
            (source("web <> (id % 100 = 0)"), "all but is the outcome: web\n"),
            (source("amount > 700"), "all but is the outcome: amount\n"),
            (source("exp(amount / 20)"), "all but is the outcome: amount\n"),
            (
                source(
                    "z + 3 * web::int + (id = (SELECT min(id) FROM facts WHERE NOT web))::int * 1e9"
                ),
                "Its condition is web.",
            ),
            ("SELECT point(u, z) AS place, z AS outcome FROM facts", "only for null: place"),
            ("SELECT '{\"a\": []}'::jsonb AS doc, z AS outcome FROM facts", "left out: doc.a"),
        ):
            self.assertIn(wanted, self.db.messages(call_text("explain_outcome", query, "outcome")))
        strong = call_text("explain_outcome", source("z + 3 * web::int"), "outcome")
        self.assertEqual(self.db.messages(strong), "")

    def test_errors(self):
        for value, named, wanted in (
            (
                "'a'::text",
                {},
                'outcome "outcome" must be boolean, a number or an interval, but it is text',
            ),
            ("now()", {}, "but it is timestamp with time zone"),
            ("'\"7\"'::jsonb", {}, 'but it holds "7"'),
            ("'NaN'::float8", {}, "not finite"),
            ("'Infinity'::numeric", {}, "not finite"),
            ("1", {"attributes": ["nope"]}, 'attribute "nope" in attributes does not exist'),
            ("1", {"max_conditions": 9}, "max_conditions must be between 1 and 8"),
            ("1", {"max_rules": 0}, "max_rules must be between 1 and 1000"),
        ):
            with self.assertRaisesRegex(SqlError, re.escape(wanted)):
                self.conditions(f"SELECT {value} AS outcome", **named)
        many = "SELECT n, n % 2 AS outcome FROM generate_series(1, 200000) n"
        with self.assertRaisesRegex(SqlError, "(?s)needs more memory.*a sample of the cases"):
            self.db.run(
                "SET eventmine.max_memory = '2MB';" + call_text("explain_outcome", many, "outcome")
            )
