"""Runs both sides of each row of the cookbook's tables of translations, as they are written there.

match_recognize_cases.jsonl has model-written queries with the answers that Trino gave. They hold
both eventmine and the slow MATCH_RECOGNIZE to a real one.
"""

import json
import re
from pathlib import Path
from random import Random

from . import flink_cep
from .client import DatabaseTest, SqlError, call_text
from .match_recognize import MatchRecognize, SkipError

HERE = Path(__file__).parent
COOKBOOK = (HERE.parents[1] / "docs/pattern-cookbook.md").read_text()
TYPES = {"k": "int", "ts": "int", "activity": "text", "x": "int", "id": "int"}
BY_ACTIVITY = {name: f"activity = '{name.upper()}'" for name in "abcd"}
SKIP = "AFTER MATCH SKIP PAST LAST EVENT LEFTMOST"


def table_under(heading: str) -> list[list[list[str]]]:
    """The spans of code in each cell of each row."""
    section = COOKBOOK.split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("|")][2:]
    cells = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines]
    return [[re.findall("`(.*?)`", cell.replace("\\|", "|")) for cell in row] for row in cells]


def random_partitions() -> list[list[dict]]:
    draw, partitions = Random(0), []
    for k in range(40):
        kinds = draw.choice(["ABC", "ABBBC", "AAB", "AABBCD"])
        times = sorted(draw.sample(range(20), draw.randint(1, 13)))
        partitions.append(
            [
                {"k": k, "ts": ts, "activity": draw.choice(kinds), "x": draw.randrange(6)}
                | {"id": 100 * ts + k}
                for ts in times
            ]
        )
    return partitions


def with_condition(pattern: str, condition: str) -> str:
    if " WHERE " in pattern:
        return pattern.replace(" WHERE ", f" WHERE {condition} AND ")
    return f"{pattern} WHERE {condition}"


def returning(pattern: str, count: int) -> str:
    columns = ", ".join(f"c{n} int" for n in range(count))
    return f"{call_text('match', 't', pattern)} AS m ({columns})"


class Translations(DatabaseTest):
    def load(self, partitions: list[list[dict]]) -> None:
        rows = [row for partition in partitions for row in partition]
        self.db.load("t", {name: [row.get(name) for row in rows] for name in TYPES}, TYPES)

    def bindings(self, pattern: str, **named: object) -> list[tuple]:
        found = {}
        for match, name, _, event, is_complete, _ in self.db.call(
            "match_events", "t", pattern, **named
        ):
            found.setdefault((match, is_complete), []).append((name, int(event)))
        return [(is_complete, bound) for (_, is_complete), bound in found.items()]

    def test_each_row_from_match_recognize(self):
        self.load(partitions := random_partitions())
        table = table_under("From MATCH_RECOGNIZE")
        self.assertGreater(len(table), 20)
        for theirs, (ours,) in table:
            with self.subTest(ours):
                other = MatchRecognize(" ".join(theirs), BY_ACTIVITY)
                wanted = [match for rows in partitions for match in other.matches(rows)]
                self.assertGreater(len(wanted), 5)
                pattern = f"PATTERN {with_condition(ours, 'partition-contiguity AND [k]')}"
                pattern += "" if "AFTER MATCH" in ours else f" {SKIP}"
                if other.measures:
                    got = self.db.rows(returning(pattern, len(other.measures)))
                    self.assertCountEqual(got, [tuple(measures) for _, measures in wanted])
                declared = re.findall(r"\b[a-z]\b", ours)  # rows that we skip are bound there
                self.assertCountEqual(
                    self.bindings(pattern),
                    [
                        (True, [(v, r["id"]) for v, r in rows if v in declared])
                        for rows, _ in wanted
                    ],
                )

    def test_each_row_from_flink(self):
        self.load(partitions := random_partitions())
        table = table_under("From FlinkCEP")
        self.assertGreater(len(table), 20)
        for (theirs, *handlers), (ours, *arguments) in table:
            with self.subTest(theirs):
                chain, wanted = flink_cep.parse(theirs), []
                for rows in partitions:
                    found = [(True, bound) for bound in flink_cep.matches(chain, rows)]
                    if handlers == ["TimedOutPartialMatchHandler"]:
                        found += [(False, bound) for bound in flink_cep.timed_out(chain, rows)]
                    wanted += [(ok, [(v, rows[p]["id"]) for v, p in bound]) for ok, bound in found]
                self.assertGreater(len(wanted), 5)
                got = self.bindings(
                    f"PATTERN {with_condition(ours, '[k]')}",
                    timeouts=arguments == ["timeouts => true"],
                )
                self.assertEqual(sorted(got), sorted(wanted))

    def test_the_slow_flink_gives_what_its_documentation_shows(self):
        loop = 'begin("c").followedBy("a").oneOrMore(){}.followedBy("b")'.format
        skip = 'begin("b", {}).oneOrMore().next("c")'.format
        for chain, letters, wanted in [
            ('begin("a").next("b")', "ACBB", ""),
            ('begin("a").followedBy("b")', "ACBB", "02"),
            ('begin("a").followedByAny("b")', "ACBB", "02 03"),
            ('begin("a").oneOrMore().until(isB)', "ACABA", "0 02 2 4"),
            (loop(".consecutive()"), "CDAAADAB", "027 0237 02347"),
            (loop(""), "CDAAADAB", "027 0237 02347 023467"),
            ('begin("a", noSkip()).followedBy("b").oneOrMore()', "ABBB", "01 012 0123"),
            ('begin("a", skipToNext()).followedBy("b").oneOrMore()', "ABBB", "01"),
            (skip("skipPastLastEvent()"), "BBBC", "0123"),
            (skip('skipToLast("b")'), "BBBC", "0123 23"),
        ]:
            rows = [{"activity": letter} for letter in letters]
            found = flink_cep.matches(flink_cep.parse(chain), rows)
            spelt = ["".join(str(place) for _, place in bound) for bound in found]
            self.assertCountEqual(spelt, wanted.split(), chain)

    def test_the_answers_of_trino(self):
        cases = (HERE / "match_recognize_cases.jsonl").read_text().splitlines()
        self.assertTrue(cases)
        for case in map(json.loads, cases):
            partitions = [
                [
                    {"k": k, "ts": ts, "activity": activity, "x": x}
                    for ts, (activity, x) in enumerate(zip(*part.values(), strict=True), 1)
                ]
                for k, part in enumerate(case["partitions"], 1)
            ]
            other = MatchRecognize(case["match_recognize"])
            slow = ([r[0]["k"], *measures] for r in partitions for _, measures in other.matches(r))
            self.load(partitions)
            query = returning(case["pattern"], 1 + len(other.measures))
            with self.subTest(case["name"]):
                if "error" in case:
                    self.assertRaises(SkipError, list, slow)
                    self.assertRaisesRegex(SqlError, "(?i)skip", self.db.rows, query)
                else:
                    self.assertCountEqual(list(slow), case["rows"])
                    self.assertCountEqual(map(list, self.db.rows(query)), case["rows"])
