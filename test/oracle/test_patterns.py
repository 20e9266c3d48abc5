"""Patterns against the oracle. PATTERN_ROUNDS=100 tries a hundred times as many."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from itertools import groupby, pairwise
from pathlib import Path
from random import Random

from .client import DatabaseTest, SqlError, call_text, with_workers
from .pattern_oracle import BadSkip, Match, TooManyRuns, find_matches, has_open_gap
from .pattern_random import (
    burst_pattern,
    burst_rows,
    holds_several,
    random_pattern,
    random_rows,
    random_term,
)
from .pattern_tree import Pattern, Row, Term
from .test_engine import ON_WORKERS

ROUNDS = int(os.environ.get("PATTERN_ROUNDS", "1"))
MOST_RUNS = 1500
START = datetime(2024, 1, 1, tzinfo=timezone.utc)
COLUMNS = {
    "trial": "int",
    "id": "int",
    "tick": "int",
    "ts": "timestamptz",
    "activity": "text",
    "k": "int",
    "j": "text",
    "x": "int",
}

Check = tuple[str, list[tuple]]  # a query and the rows that it must give


def moment(seconds: int | None) -> datetime | None:
    return None if seconds is None else START + timedelta(seconds=seconds)


@dataclass
class Trial:
    number: int
    pattern: Pattern
    stored: list[Row]  # in the table's order
    rows: list[Row]  # in the order in which the pattern meets them
    arguments: dict[str, object]
    timeouts: bool
    found: dict[int | None, list[Match]] = field(default_factory=dict)  # by as_of

    def __str__(self) -> str:
        lines = [self.rows[0].keys(), *(row.values() for row in self.rows)]
        table = "\n".join("".join(f"{value!s:>6}" for value in line) for line in lines)
        return f"{self.pattern}\n{table}\nstored as {[row['id'] for row in self.stored]}"

    def matches(
        self, timeouts: bool = False, since: int | None = None, as_of: int | None = None
    ) -> list[Match]:
        if as_of not in self.found:
            self.found[as_of] = find_matches(self.pattern, self.rows, self.timeouts, as_of)
        return [
            match
            for match in self.found[as_of]
            if (timeouts or match.complete) and (since is None or match.decided_at > since)
        ]

    def call(self, function: str, suffix: str = "", **named: object) -> str:
        source = f"SELECT * FROM stream WHERE trial = {self.number}"
        return call_text(function, source, f"{self.pattern}{suffix}", **self.arguments, **named)

    def events(self, since: int | None = None, as_of: int | None = None) -> Check:
        call = self.call(
            "match_events", timeouts=self.timeouts, since=moment(since), as_of=moment(as_of)
        )
        query = (
            "SELECT match_id, variable, seq, event_id, complete,"
            f" extract(epoch FROM decided_at - '{START}')::float8 AS decided FROM ({call}) m"
        )
        is_time = self.arguments["ts"] == "ts"
        matches = self.matches(timeouts=self.timeouts, since=since, as_of=as_of)
        return query, [
            (n, name, seq, str(self.rows[p]["id"]), m.complete, m.decided_at if is_time else None)
            for n, m in enumerate(matches, 1)
            for seq, (name, p) in enumerate(m.binding, 1)
        ]

    def count(self, since: int | None = None, as_of: int | None = None) -> Check:
        query = self.call("count_matches", since=moment(since), as_of=moment(as_of))
        return query, [(len(self.matches(since=since, as_of=as_of)),)]

    def returned(self, draw: Random) -> Check:
        terms = []
        for name in self.pattern.variables:
            event = self.pattern.declarations(name)[0]
            if holds_several(self.pattern, event):
                terms.append(Term(name, "[]", "array_agg", "id"))
            else:
                terms.append(Term(name, column="id"))
            if (term := random_term(draw, self.pattern, event)).function != "avg":
                terms.append(term)
        types = {"array_agg": "int[]", "sum": "bigint", "count": "bigint"}
        columns = ", ".join(f"c{n} {types.get(t.function, 'int')}" for n, t in enumerate(terms))
        rows = self.pattern.with_earlier_rows(self.rows)
        call = self.call("match", f" RETURN {', '.join(map(str, terms))}")
        return f"{call} AS m ({columns})", [
            tuple(t.value([rows[p] for p in match.positions(t.variable)]) for t in terms)
            for match in self.matches()
        ]


def random_trial(draw: Random, number: int, for_polls: bool, is_burst: bool = False) -> Trial:
    while True:
        pattern = burst_pattern(draw) if is_burst else random_pattern(draw)
        rows = burst_rows(draw) if is_burst else random_rows(draw)
        if (
            for_polls
            and not pattern.window
            and (pattern.decides_late or has_open_gap(pattern.root))
        ):
            continue
        timeouts = bool(pattern.window) and draw.random() < 0.35
        stored = draw.sample(rows, len(rows)) if draw.random() < 0.5 else rows
        ts = "ts" if for_polls else draw.choice(["ts", "ts", "tick"])
        order_by = draw.choice([None, None, [ts, "id"], [ts, "id"], ["id"]])
        if order_by == ["id"] and (timeouts or for_polls):
            order_by = None
        try:
            found = find_matches(pattern, rows, timeouts, most_runs=MOST_RUNS)
        except (TooManyRuns, BadSkip):
            continue
        # Most patterns that match nothing are passed over, since they show little.
        if found or draw.random() < 0.3:
            arguments = {"ts": ts, "order_by": order_by}
            return Trial(number, pattern, stored, rows, arguments, timeouts, {None: found})


class Patterns(DatabaseTest):
    def trials(
        self, seed: str, count: int, for_polls: bool = False, is_burst: bool = False
    ) -> list[Trial]:
        draw = Random(seed)
        trials = [random_trial(draw, number, for_polls, is_burst) for number in range(count)]
        rows = [
            (t.number, r["id"], r["ts"], moment(r["ts"]), r["type"], r["k"], r["j"], r["x"])
            for t in trials
            for r in t.stored
        ]
        self.db.load("stream", dict(zip(COLUMNS, zip(*rows, strict=True), strict=True)), COLUMNS)
        return trials

    def check(
        self, trials: list[Trial], checks_of: Callable[[Trial], Iterator[Check]], before: str = ""
    ) -> list:
        """Returns each trial's results."""
        checks = [(trial, *check) for trial in trials for check in checks_of(trial)]
        try:
            results = self.db.results([query for _, query, _ in checks], before)
        except SqlError:
            for trial, query, _ in checks:
                try:
                    self.db.rows(query, before)
                except SqlError as error:
                    self.fail(f"{error}\n{trial}\n{query}")
            raise
        wrong = [(*c, got) for c, got in zip(checks, results, strict=True) if got != c[2]]
        if wrong:
            trial, query, wanted, got = min(wrong, key=lambda w: len(str(w[0].pattern)))
            self.fail(
                f"{len(wrong)} of {len(checks)} queries differ. The shortest pattern:\n"
                f"{trial}\n{query}\ngot    {got!r:.3000}\nwanted {wanted!r:.3000}"
            )
        by_trial = groupby(zip(checks, results, strict=True), lambda pair: pair[0][0].number)
        return [[rows for _, rows in pairs] for _, pairs in by_trial]

    def test_matches_counts_and_returned_values(self):
        def checks(trial: Trial) -> Iterator[Check]:
            yield from (trial.events(), trial.count(), trial.returned(Random(trial.number)))

        for number in range(ROUNDS):
            results = self.check(self.trials(f"batch {number}", 700), checks)
            self.assertGreater(sum(bool(typed) for *_, typed in results), 0.7 * len(results))
            timed_out = sum(any(not row[4] for row in events) for events, *_ in results)
            self.assertGreater(timed_out, 0.08 * len(results))

    def test_bursts(self):
        """Here runs of different windows merge, and their windows then close one by one."""

        def checks(trial: Trial) -> Iterator[Check]:
            since, as_of = sorted(row["ts"] for row in Random(trial.number).sample(trial.rows, 2))
            yield from (trial.events(), trial.count(), trial.returned(Random(trial.number)))
            yield from (trial.events(since, as_of), trial.count(since, as_of))

        for number in range(ROUNDS):
            self.check(self.trials(f"bursts {number}", 50, for_polls=True, is_burst=True), checks)

    def test_with_workers(self):
        """A worker compiles its own copy of each pattern. test_pattern_engine.py has large logs."""

        def checks(trial: Trial) -> Iterator[Check]:
            poll = trial.events(trial.rows[3]["ts"], trial.rows[-2]["ts"])
            kinds = trial.events(), trial.count(), trial.returned(Random(trial.number)), poll
            yield kinds[trial.number % len(kinds)]

        for workers, count in (1, 60), (3, 12):
            trials = self.trials(f"{workers} workers", count * ROUNDS, for_polls=True)
            self.check(trials, checks, with_workers(workers))
            debug = f"{with_workers(workers)} SET client_min_messages = debug1;"
            self.assertIn(ON_WORKERS, self.db.messages(debug + trials[0].count()[0]))

    def test_polls_give_each_match_once(self):
        def checks(trial: Trial) -> Iterator[Check]:
            draw = Random(trial.number)
            end = trial.rows[-1]["ts"] + (trial.pattern.window or 0)
            cuts = sorted(set(draw.choices(range(end + 1), k=3)))
            times = [None, *cuts, draw.choice([end + 1, None])]
            yield trial.count(*times[1:3])
            yield trial.events()
            yield from (trial.events(since, as_of) for since, as_of in pairwise(times))

        def matches(rows: list[tuple]) -> Counter:
            return Counter(
                tuple(r[1:] for r in match) for _, match in groupby(rows, lambda r: r[0])
            )

        for number in range(ROUNDS):
            trials = self.trials(f"polls {number}", 200, for_polls=True)
            results = self.check(trials, checks)
            for trial, (_, batch, *polls) in zip(trials, results, strict=True):
                self.assertEqual(sum(map(matches, polls), Counter()), matches(batch), f"\n{trial}")
            spread = sum(sum(map(bool, polls)) > 1 for _, _, *polls in results)
            self.assertGreater(spread, 0.3 * len(trials))

    def test_skips_and_polls_that_are_refused(self):
        source = f"SELECT timestamptz '{START}' + n * interval '1 s' AS ts, n AS id, activity"
        source += " FROM unnest('{A,C}'::text[]) WITH ORDINALITY t (activity, n)"
        for pattern, since, error in [
            ("SEQ(A a, B* b[], C c) AFTER MATCH SKIP TO LAST b", None, "has no row in a match"),
            ("SEQ(A+ a[], C c) AFTER MATCH SKIP TO LAST a", None, "the first row of a match"),
            ("SEQ(A a, C c) AFTER MATCH SKIP TO FIRST d", None, 'no variable "d"'),
            ("SEQ(A a, C c) AFTER MATCH SKIP TO FIRST WITHIN 1", None, "a variable"),
            ("SEQ(A a, !B b, C c) AFTER MATCH SKIP TO FIRST b", None, "is negated"),
            ("SEQ(A a, C c) AFTER MATCH SKIP TO NEXT LEFTMOST", START, "WITHIN .* has LEFTMOST"),
            ("SEQ(A a, !B b)", START, "WITHIN .* with a negation"),
            ("SEQ(!B b, A a)", START, "WITHIN .* with a negation"),
        ]:
            with self.subTest(pattern), self.assertRaisesRegex(SqlError, error):
                self.db.call("count_matches", source, f"PATTERN {pattern}", since=since)

    def test_stored_cases(self):
        """They are model-written. same_answer_in names other engines that agreed."""
        lines = Path(__file__).with_name("pattern_cases.jsonl").read_text().splitlines()
        cases = list(map(json.loads, lines))
        tables, queries = [], []
        for number, case in enumerate(cases):
            columns = ", ".join(
                f'"{c}" {"text" if c == "type" else "int"}' for c in case["columns"]
            )
            data = "".join(f"{row}\n" for row in reversed(case["rows"]))
            tables.append(
                f"CREATE TABLE t{number} ({columns});"
                f"COPY t{number} FROM STDIN (FORMAT csv);\n{data}\\.\n"
            )
            arguments = {"activity": "type", "order_by": ["ts", "id"]}
            queries.append(call_text("match_events", f"t{number}", case["pattern"], **arguments))
        self.assertTrue(cases)
        for case, rows in zip(cases, self.db.results(queries, "".join(tables)), strict=True):
            found = {}
            for match, variable, _, event, *_ in rows:
                found.setdefault(match, {}).setdefault(variable, []).append(int(event))
            with self.subTest(case["name"]):
                self.assertEqual(list(found.values()), case["matches"], case["pattern"])
