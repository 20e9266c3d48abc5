"""suggest_cases, on logs whose cases are known, and its score against the definition."""

import json
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from math import log2, sqrt
from random import Random
from statistics import mean

from . import decoys, definitions, logs, processes
from .client import DatabaseTest, SqlError, call_text, slowed, with_workers
from .processes import DISGUISES, common_columns, one_column, simulate

TYPES = {"when": "timestamp"}
TOLD = {"activity": "what", "ts": "when"}
NO_EVIDENCE = 0.25
LOGGING_FILES = "SET log_temp_files = 0; SET client_min_messages = log;"


def information(pairs: list[tuple]) -> float:
    """The bits that the first of each pair tells of the second, over all the pairs."""
    firsts, seconds = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    return sum(
        n * log2(n * len(pairs) / firsts[a] / seconds[b]) for (a, b), n in Counter(pairs).items()
    )


def position(place: int, size: int) -> int | str:
    return {0: "first", size - 1: "last"}.get(place, int((place + 0.5) * 8 / size))


def tables(traces: list[list[str]]) -> tuple[list[tuple], list[tuple]]:
    return (
        [(position(i, len(t)), a) for t in traces for i, a in enumerate(t)],
        [pair for trace in traces for pair in pairwise([None, *trace, None])],
    )


def score(activity: list[str], instances: list[list[int]]) -> float:
    """For a log in which events drawn at random show no order."""
    random = Random(0)
    traces = [[activity[event] for event in events] for events in instances if len(events) > 1]
    rounds = 2 if len(activity) < 10_000 else 1  # Luck evens out in a large log.
    shuffles = [tables([random.sample(t, len(t)) for t in traces]) for _ in range(rounds)]
    (of_position, position_noise), (of_succession, succession_noise) = (
        (information(own) - mean(map(information, shuffled)), 5 * sqrt(len(set(shuffled[0]))))
        for own, *shuffled in zip(tables(traces), *shuffles, strict=True)
    )
    of_position *= of_position / (of_position + position_noise)
    return 2 * sqrt(of_position * max(of_succession - succession_noise, 0)) / len(activity)


class Suggestions(DatabaseTest):
    def suggest(self, source: str = "log", **named) -> list[dict]:
        columns = "rank", "rule", "score", "instances", "coverage", "same_as", "activity", "ts"
        rows = self.db.call("suggest_cases", source, **named)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def load_shuffled(self, table: definitions.Log, types: dict = TYPES) -> None:
        events = len(table["what"])
        self.db.load("log", logs.rows_of(table, Random(0).sample(range(events), events)), types)

    def test_the_first_rule_is_the_case_id_however_it_is_hidden(self):
        for seed in range(2):
            events = simulate(seed, 300)
            for rule, disguise in DISGUISES.items():
                self.load_shuffled(disguise(events) | common_columns(events))
                with self.subTest(seed=seed, rule=rule):
                    told = self.suggest(**TOLD)
                    self.assertEqual((told[0]["rule"], told[0]["instances"]), (rule, 300))
                    self.assertEqual(self.suggest(), told)

    def test_a_chain_of_replies_inside_a_payload(self):
        events = simulate(5, 300)
        table = processes.replies(events) | common_columns(events)
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        Random(0).shuffle(rows)
        for kind in "json", "jsonb":
            self.db.load("log", {"p": [json.dumps({"h": row}) for row in rows]}, {"p": kind})
            best = self.suggest()[0]
            self.assertEqual(
                (best["rule"], best["activity"], best["ts"]),
                ("p.h.message = p.h.reply_to", "p.h.what", "p.h.when"),
            )

    def test_scores_follow_the_definition(self):
        for seed in range(2):
            events = simulate(seed, 500)
            table = processes.handed_over(events) | one_column(events) | common_columns(events)
            self.db.load("log", table, TYPES)
            keys = [row for row in self.suggest(**TOLD, max_rules=99) if row["rule"] in table]
            self.assertLessEqual({"ticket", "customer", "parcel"}, {row["rule"] for row in keys})
            for row in keys:
                with self.subTest(seed=seed, rule=row["rule"]):
                    instances = definitions.instances(table, [[(row["rule"], row["rule"])]])
                    wanted = score(table["what"], instances)
                    if row["rule"] == "customer":  # It runs several cases together.
                        wanted /= 1 + wanted
                    # The two shuffle differently.
                    self.assertAlmostEqual(row["score"], wanted, delta=0.03)

    def test_rules_with_the_same_instances_are_one_row(self):
        events = simulate(1, 200)
        table = one_column(events) | processes.handed_over(events) | common_columns(events)
        first = {e.case: e.time.isoformat(" ") for e in reversed(events)}
        self.db.load("log", {"opened": [first[e.case] for e in events]} | table, TYPES)
        best, *others = self.suggest(**TOLD)
        self.assertEqual(best["rule"], "ticket")
        self.assertIn("opened", best["same_as"])
        for rule in best["same_as"]:
            self.assertEqual(self.db.call("rule_accuracy", "log", rule, "ticket"), [(1, 1, 1)])
        for row in others:
            self.assertLess(self.db.call("rule_accuracy", "log", row["rule"], "ticket")[0][0], 1)

    def test_a_lifecycle_does_not_split_the_cases(self):
        starts = simulate(2, 300)
        ends = [replace(e, time=e.time + timedelta(microseconds=1)) for e in starts]
        events = [event for pair in zip(starts, ends, strict=True) for event in pair]
        lifecycle = {"lifecycle": ["start", "complete"] * len(starts)}
        # A stored log has it twice, as a column and among the attributes.
        flags = [("yes", "no")[n // 2 % 2] for n in range(len(events))]
        twice = {"copy": lifecycle["lifecycle"], "flag": flags}
        nearly_twice = {"copy": [None, None, *lifecycle["lifecycle"][2:]]}
        for more in {}, twice, nearly_twice:
            self.load_shuffled(one_column(events) | lifecycle | more | common_columns(events))
            self.assertEqual(self.suggest(**TOLD)[0]["rule"], "ticket")

    def test_cases_that_run_in_step(self):
        source = """
            SELECT 'step ' || step AS what, step * 1000 + n AS at,
                   'r' || n % 6 AS region, n / 6 AS no
            FROM generate_series(1, 5) AS step, generate_series(0, 599) AS n"""
        self.assertEqual(self.suggest(source, activity="what", ts="at")[0]["rule"], "region AND no")

    def test_cases_and_activities_are_not_taken_for_each_other(self):
        in_step, in_turn = "step * 1000 + n", "n * 1000 + step"
        for cases, seconds in (100, in_step), (100, in_turn), (6, in_turn):
            source = f"""
                SELECT 'n' || n AS a, 's' || step AS b, to_timestamp({seconds}) AS c
                FROM generate_series(1, 8) AS step, generate_series(1, {cases}) AS n"""
            with self.subTest(cases=cases, seconds=seconds):
                best = self.suggest(source)[0]
                self.assertEqual((best["rule"], best["activity"], best["ts"]), ("a", "b", "c"))

    def test_decoys_do_not_come_first(self):
        for make in decoys.DECOYS:
            for seed in range(2):
                table, types = make(Random(seed))
                self.db.load("log", table, TYPES | types)
                with self.subTest(decoy=make.__name__, seed=seed):
                    rules = [row["rule"] for row in self.suggest(**TOLD)]
                    self.assertEqual(rules[0], "ticket")
                    self.assertFalse({"date", "cents", "euros"} & set(rules), "never listed")
                    best = self.suggest()[0]
                    roles = best["rule"], best["activity"], best["ts"]
                    self.assertEqual(roles, ("ticket", "what", "when"))

    def test_rare_activities_at_the_start_do_not_hide_the_others(self):
        events = simulate(9, 300)
        table = one_column(events) | common_columns(events)
        notes = {"ticket": "n{}", "what": "note {}", "when": "2023-01-01"}
        table = {c: [text.format(n) for n in range(600)] + table[c] for c, text in notes.items()}
        table["ticket"][:600] = [f"n{n // 2}" for n in range(600)]
        self.db.load("log", table, TYPES)
        self.assertGreater(self.suggest(**TOLD)[0]["score"], 1)

    def test_an_id_may_look_like_a_fraction(self):
        events = simulate(9, 300)
        ids = {"item": [f"{4500 + e.case // 9}.{e.case % 9 + 1}" for e in events]}
        table = ids | common_columns(events) | {"customer": [f"c{e.case % 20}" for e in events]}
        self.db.load("log", table, TYPES)
        self.assertEqual(self.suggest(**TOLD)[0]["rule"], "item")

    def test_a_date_can_be_a_part_of_the_id(self):
        source = """
            SELECT 'flight ' || no AS flight, date '2024-01-01' + day AS day, what,
                   day * 1000 + no * 7 + step * (20 + (no * day) % 9) AS when
            FROM generate_series(1, 30) AS no, generate_series(1, 40) AS day,
                 unnest('{board,push,lift,land,park}'::text[]) WITH ORDINALITY AS s (what, step)"""
        self.assertEqual(self.suggest(source, **TOLD)[0]["rule"], "flight AND day")

    def test_with_the_id_missing_no_rule_reads_as_a_clear_process(self):
        for seed, cases_of_each in (0, 5), (1, 100):
            events = simulate(seed, 600)
            table = one_column(events) | common_columns(events)
            table["customer"] = [f"c{e.case % (600 // cases_of_each)}" for e in events]
            self.db.load("log", table, TYPES)
            for named, is_clear in (["ticket", "customer"], True), (["customer"], False):
                with self.subTest(seed=seed, named=named):
                    call = TOLD | {"attributes": named}
                    self.assertEqual(self.suggest(**call)[0]["score"] >= 1, is_clear)
                    said = self.db.messages(call_text("suggest_cases", "log", **call))
                    self.assertEqual("run together" not in said, is_clear)

    def test_every_rule_has_the_instances_that_its_definition_gives(self):
        for seed in range(6):
            events = simulate(seed, 60)
            table = common_columns(events)
            for disguise in DISGUISES.values():
                table |= disguise(events)
            random = Random(seed)
            for name in set(table) - set(TOLD.values()):
                table[name] = [v if random.random() < 0.95 else None for v in table[name]]
            self.db.load("log", table, TYPES)
            found = self.suggest(**TOLD, max_rules=99)
            self.assertTrue(any(" OR " in row["rule"] for row in found))
            for row in found:
                for text in [row["rule"], *row["same_as"]]:
                    rule = [
                        [(atom.split(" = ") * 2)[:2] for atom in alternative.split(" AND ")]
                        for alternative in text.split(" OR ")
                    ]
                    instances = definitions.instances(table, rule)
                    covered = sum(map(len, instances)) / len(events)
                    with self.subTest(seed=seed, rule=text):
                        self.assertEqual(
                            (row["instances"], row["coverage"]), (len(instances), covered)
                        )

    def test_a_log_with_no_process_gets_no_confident_answer(self):
        for seed, cases in enumerate((20, 100, 1000, 20, 100)):
            events = simulate(seed, cases)
            random = Random(seed)
            activities = {
                "at random": [random.choice("abcdefg") for _ in events],
                "drifting": [str(at * 9 // len(events)) + "th" for at in range(len(events))],
                "told by a column": [f"a{e.customer % 7}" for e in events],
            }
            for how, what in activities.items():
                ids = {
                    f"id{size}": [f"v{random.randrange(len(events) // size)}" for _ in events]
                    for size in (2, 5, 30)
                }
                if how != "drifting":
                    ids |= one_column(events) | {"customer": common_columns(events)["customer"]}
                when = [e.time.isoformat(" ") for e in events]
                self.db.load("log", ids | {"what": what, "when": when}, TYPES)
                with self.subTest(seed=seed, how=how):
                    scores = [row["score"] for row in self.suggest(**TOLD)]
                    self.assertLess(max(scores, default=0), NO_EVIDENCE)
                    said = self.db.messages(call_text("suggest_cases", "log", **TOLD))
                    self.assertIn("no rule reveals a clear process", said)

    def test_a_sampled_log_has_exact_counts_and_the_same_answer_every_time(self):
        events = simulate(3, 6000)
        self.assertGreater(len(events), 32768)
        table = processes.handed_over(events) | common_columns(events)
        self.db.load("log", table, TYPES)
        found = self.call_with_any_workers("suggest_cases", "log", **TOLD)
        self.assertEqual(found[0][1], "quote OR order_no OR parcel")
        self.assertEqual(self.db.call("suggest_cases", "log", before=with_workers(2)), found)
        for _, rule, _, instances, coverage, *_ in found:
            count, correlated = self.db.call("rule_stats", "log", rule)[0][:2]
            self.assertEqual((instances, coverage), (count, correlated / len(events)))
        cases = definitions.instances(table, [[(c, c)] for c in ("quote", "order_no", "parcel")])
        self.assertAlmostEqual(found[0][2], score(table["what"], cases), delta=0.05)

    def test_past_max_memory_the_rows_are_the_same(self):
        events = simulate(8, 4000)
        notes = ", ".join(f"""'{n} ' || "when" AS note{n}""" for n in range(6))
        self.db.load("narrow", processes.replies(events) | common_columns(events), TYPES)
        self.db.run(f"CREATE TABLE wide AS SELECT *, {notes} FROM narrow")
        alone = "SELECT * FROM wide OFFSET 0"  # The leader reads this before its workers start.
        for named, more in (TOLD, []), ({}, [(alone, 2)]):
            wanted = self.db.run(call_text("suggest_cases", "wide", **named))
            self.assertIn("message = reply_to", wanted)
            for source, workers in ("wide", 0), ("wide", 2), *more:
                settings = f"SET eventmine.max_memory = '8MB'; {with_workers(workers)}"
                call = call_text("suggest_cases", source, **named)
                with self.subTest(source=source, named=named, workers=workers):
                    printed, said = self.db.psql(LOGGING_FILES + settings + call, "-At")
                    self.assertEqual(printed, wanted)
                    self.assertIn("temporary file:", said)

    def test_a_few_very_long_cases_are_sampled_too(self):
        for length in 987, 2584, 40000:
            source = f"""
                SELECT n / {length} AS run, n AS when,
                       'a' || n % {length} * 4 / {length} || n % 5 AS what
                FROM generate_series(0, 199999) AS n"""
            with self.subTest(length=length):
                (best,) = self.suggest(source, **TOLD)
                self.assertEqual(best["rule"], "run")
                self.assertGreater(best["score"], 1)

    def test_the_id_is_found_among_many_measurements(self):
        events = simulate(6, 200)
        random = Random(6)
        noise = {f"m{n}": [str(random.randrange(600)) for _ in events] for n in range(150)}
        self.db.load("log", noise | one_column(events) | common_columns(events), TYPES)
        self.assertEqual(self.suggest(**TOLD)[0]["rule"], "ticket")

    def test_a_stray_word_among_times_is_no_time(self):
        events = simulate(7, 200)
        table = one_column(events) | common_columns(events)
        table["when"][5] = "n/a"
        self.load_shuffled(table, {})
        with self.assertRaisesRegex(SqlError, '1 event has no time in "when"'):
            self.suggest()
        self.db.load("log", table)
        best = self.suggest()[0]
        self.assertEqual((best["rule"], best["ts"]), ("ticket", None))
        self.assertIn(
            '"when" looks like times, but was not picked as ts',
            self.db.messages(call_text("suggest_cases", "log")),
        )

    def test_null_values_count_against_a_time_only_if_it_holds_one(self):
        events = simulate(7, 200)
        table = one_column(events) | common_columns(events)
        table["ticket"][5] = "n/a"
        for missing, is_picked in (None, True), ("n/a", False):
            table["when"][5] = missing
            self.db.load("log", table)
            with self.subTest(missing=missing):
                found = self.call_with_any_workers(
                    "suggest_cases", slowed("log"), null_values=["n/a"]
                )
                self.assertEqual((found[0][1], found[0][-1] == "when"), ("ticket", is_picked))

    def test_a_number_or_source_order_serves_as_the_time(self):
        events = simulate(4, 200)
        table = one_column(events) | common_columns(events)
        del table["when"]
        self.db.load("log", table)
        best = self.suggest()[0]
        self.assertEqual((best["rule"], best["activity"], best["ts"]), ("ticket", "what", None))

        numbers = {
            "cost": [str(len(e.activity) * 100 + ord(e.activity[3])) for e in events],
            "epoch": [str(e.time.timestamp()) for e in events],
        }
        self.load_shuffled(table | numbers, dict.fromkeys(numbers, "numeric"))
        best = self.suggest()[0]
        self.assertEqual((best["rule"], best["activity"], best["ts"]), ("ticket", "what", "epoch"))
