"""Episodes against the oracle. EPISODE_ROUNDS=100 tries a hundred times as many random logs."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError
from itertools import product, zip_longest
from random import Random
from typing import NamedTuple

from .client import DatabaseTest, call_text
from .episodes import (
    ROLES,
    Episode,
    Event,
    Log,
    Mining,
    Occurrence,
    Order,
    load_logs,
    outcomes,
    random_log,
    random_mining,
    report,
    windowed_log,
    with_drift,
)

ROUNDS = int(os.environ.get("EPISODE_ROUNDS", "1"))


class Check(NamedTuple):
    log: Log
    query: str
    wanted: list[tuple] | str  # the rows, or a word of the error
    arrange: Callable[[list[tuple]], list[tuple]] = list  # settles what order is left open

    def difference(self, got: list[tuple] | str) -> str | None:
        if isinstance(got, str) or isinstance(self.wanted, str):
            is_expected = isinstance(self.wanted, str) and self.wanted in got
            return None if is_expected else f"got    {got!r:.500}\nwanted {self.wanted!r:.500}"
        if self.arrange(got) == self.arrange(self.wanted):
            return None
        extra = [row for row in got if row not in self.wanted]
        missing = [row for row in self.wanted if row not in got]
        if extra or missing:
            return f"extra   {extra!r:.1500}\nmissing {missing!r:.1500}"
        pairs = zip_longest(got, self.wanted)
        return "got    {}\nwanted {}".format(*next((a, b) for a, b in pairs if a != b))


def in_any_order(rows: list[tuple]) -> list[tuple]:
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


def by_stage(rows: list[tuple]) -> list[tuple]:
    return [*(row[:2] for row in rows), *in_any_order(rows)]


def episodes_check(log: Log, mining: Mining) -> Check:
    return Check(log, log.mine(mining), Order(log.events, mining.max_skew).episodes(mining))


def order_checks(log: Log, mining: Mining) -> Iterator[Check]:
    try:
        order = Order(log.events, mining.max_skew)
        clocks, ranges = order.clocks(), order.ranges()
    except CycleError:
        clocks = ranges = "cycle"
    for function, rows in ("happen_before", clocks), ("concurrent_events", ranges):
        query = call_text(function, log.source(), **log.arguments(mining, "max_skew"))
        yield Check(log, query, rows, in_any_order)


def occurrence_checks(
    log: Log, mining: Mining, order: Order, episode: Episode, found: list[Occurrence]
) -> Iterator[Check]:
    found = sorted(found, key=lambda stages: sorted(sum(stages, ()), reverse=True))
    rows = [
        (n, stage, e.activity, e.case_id, e.origin, e.seq, None if log.time.is_number else e.ts)
        for n, stages in enumerate(found, 1)
        for stage, places in enumerate(stages, 1)
        for e in (order.events[place] for place in places)
    ]
    stages = json.dumps([stage[::-1] for stage in episode])
    arguments = log.arguments(mining, "max_span", "within", "max_skew")
    for last_only in False, True:
        call = call_text(
            "episode_occurrences", log.source(), stages, **arguments, last_only=last_only
        )
        query = (
            "SELECT occurrence, stage, activity, case_id, origin, seq,"
            f" (extract(epoch FROM ts) * 1000000)::bigint FROM ({call}) o"
        )
        yield Check(log, query, [r for r in rows if r[0] == len(found) or not last_only], by_stage)


class EpisodeTest(DatabaseTest):
    def check(self, checks: Sequence[Check]) -> None:
        load_logs(self.db, {check.log.number: check.log for check in checks}.values())
        results = outcomes(self.db, (check.query for check in checks))
        wrong = [
            (check, difference)
            for check, got in zip(checks, results, strict=True)
            if (difference := check.difference(got))
        ]
        if wrong:
            check, difference = min(wrong, key=lambda pair: len(pair[0].log.events))
            self.fail(
                f"{len(wrong)} of {len(checks)} queries differ. The shortest log:\n"
                f"{check.log!s:.6000}\n{check.query}\n{difference}"
            )


class RandomLogs(EpisodeTest):
    def trials(
        self, seed: str, count: int, most: int, make: Callable = random_log
    ) -> Iterator[tuple[Random, Log, Mining]]:
        for number in range(count * ROUNDS):
            draw = Random(f"{seed} {number}")
            log = make(draw, draw.randint(1, most))
            yield draw, log, random_mining(draw, log)

    def test_episodes(self):
        checks = [episodes_check(log, mining) for _, log, mining in self.trials("mine", 600, 28)]
        self.check(checks)
        kinds = Counter(kind for check in checks for kind in {row[2] for row in check.wanted})
        self.assertGreater(min(kinds["parallel"], kinds["mixed"]), 0.15 * len(checks))
        widths = {len(stage) for check in checks for row in check.wanted for stage in row[1]}
        self.assertLessEqual({1, 2, 3, 4}, widths)

    def test_windows(self):
        checks, restarted = [], 0
        for draw, log, plain in self.trials("windows", 250, 36, windowed_log):
            sliding = replace(plain, last_events=draw.randint(1, len(log.events) + 1))
            mining = draw.choice([sliding, with_drift(draw, plain), with_drift(draw, sliding)])
            checks.append(episodes_check(log, mining))
            restarted += Order(log.events, mining.max_skew).drift(mining)[0] > 0
        self.check(checks)
        self.assertGreater(restarted, 0.2 * len(checks))

    def test_occurrences(self):
        checks = []
        for draw, log, mining in self.trials("occurrences", 170, 24):
            order = Order(log.events, mining.max_skew)
            found = order.minimal(range(len(log.events)), mining)
            longest = sorted(found, key=lambda episode: sum(map(len, episode)))[-3:]
            chosen = [*draw.sample(list(found), min(len(found), 2)), *longest[:1]]
            for episode in chosen or [(("absent",),)]:
                checks += occurrence_checks(log, mining, order, episode, found.get(episode, []))
        self.check(checks)

    def test_clocks_and_concurrent_ranges(self):
        checks = []
        for draw, log, mining in self.trials("order", 150, 40):
            # A bound that the clocks break may contradict a message.
            is_tight = log.has("ts") and draw.random() < 0.3
            checks += order_checks(log, Mining(max_skew=0) if is_tight else mining)
        self.check(checks)
        self.assertTrue(any(check.wanted == "cycle" for check in checks))


class LargeLogs(EpisodeTest):
    def test_more_events_in_reach_than_a_word_has_bits(self):
        checks = []
        for origins, reach in product([1, 3], [63, 64, 65, 129, 140]):
            draw = Random(f"reach {origins} {reach}")
            log = random_log(draw, reach + 20, origins=origins, timed=True, cases=1, talk=0.6)
            times = sorted(event.ts for event in log.events)
            within = times[reach] - times[0] + log.time.step
            checks.append(episodes_check(log, Mining(within=within, max_size=2)))
            checks.append(episodes_check(log, Mining(max_span=reach, max_size=2)))
        self.check(checks)

    def test_longer_episodes_far_apart(self):
        """Events with no activity fill the spans, so the occurrences stay few enough to list."""
        checks = []
        for number in range(8 * ROUNDS):
            draw = Random(f"far {number}")
            log = random_log(draw, 200, origins=1 + number % 4, timed=True, cases=1)
            log.events = [
                event if draw.random() < 0.11 else replace(event, activity=None)
                for event in log.events
            ]
            times = sorted(event.ts for event in log.events)
            reach = draw.choice([70, 150])
            bound = draw.choice([{"max_span": reach}, {"within": times[reach] - times[0]}])
            mining = Mining(max_size=4, max_width=3, **bound)
            order = Order(log.events)
            found = order.minimal(range(len(log.events)), mining)
            checks.append(episodes_check(log, mining))
            for episode in draw.sample(list(found), min(len(found), 3)):
                checks += occurrence_checks(log, mining, order, episode, found[episode])
        self.check(checks)

    def test_short_episodes_whose_events_have_distant_numbers(self):
        """Some origins are quiet, so their next events are more than a word's bits away."""
        checks = []
        for number in range(12 * ROUNDS):
            draw = Random(f"distant {number}")
            hosts = draw.choice([3, 8, 40])
            weights = [1 / (host + 1) for host in range(hosts)]
            names = [*"ABCDEFG"[: draw.choice([2, 3, 7])] * 4, None]
            talk = draw.choice([0.2, 0.7])
            events = [
                Event(draw.choice(names), f"h{host}", n, n + host % 4, f"m{n}", received)
                for n, host in enumerate(draw.choices(range(hosts), weights, k=220))
                for received in [f"m{n - draw.randint(1, 6)}" if draw.random() < talk else None]
            ]
            if number % 3 == 0:
                events.sort(key=lambda event: event.origin)
            mining = Mining(
                min_support=draw.choice([1, 3]),
                max_span=draw.choice([3, 5, 7]),
                within=draw.choice([None, 30, 90]),
                max_skew=draw.choice([None, 5, 25]),
            )
            checks.append(episodes_check(Log(events), mining))
        self.check(checks)

    def test_more_causes_and_effects_than_a_word_has_bits(self):
        """One event is before many concurrent ones, and another is after them all."""
        checks = []
        for width in 62, 63, 64, 70:
            draw = Random(f"fan {width}")
            middle = [Event(draw.choice("ABC"), f"h{n}", 1, 10) for n in range(width)]
            events = [Event("A", "h0", 0, 0), *middle, Event("B", "h1", 2, 20)]
            checks.append(episodes_check(Log(events), Mining(max_span=4, max_skew=1)))
        self.check(checks)

    def test_hundreds_of_activities(self):
        checks = []
        for origins, min_support in (1, 1), (1, 2), (2, 1), (3, 2):
            draw = Random(f"activities {origins} {min_support}")
            log = random_log(draw, 900, origins=origins, cases=5, talk=0.9)
            # Each of 320 rare names comes twice, so that all of them are frequent.
            names = [f"rare {n // 2}" for n in range(640)] + draw.choices("ABC", k=260)
            draw.shuffle(names)
            log.events = [replace(e, activity=a) for e, a in zip(log.events, names, strict=True)]
            checks.append(episodes_check(log, Mining(min_support, max_span=4, max_size=4)))
        self.check(checks)

    def test_many_origins_in_one_case(self):
        draw = Random("origins")
        events = [
            Event(draw.choice("ABC"), f"h{draw.randrange(120)}", n, n, f"m{n}", f"m{sender}")
            for n in range(130)
            for sender in [n - draw.randint(1, 3)]
        ]
        log = Log(events)
        minings = Mining(max_span=4), Mining(within=5, max_size=4, max_width=3, max_skew=6)
        checks = [episodes_check(log, mining) for mining in minings]
        self.check([*checks, *order_checks(log, minings[0]), *order_checks(log, minings[1])])

    def test_only_clocks_that_name_other_origins_count_as_work_for_each_origin(self):
        """With a message, all the events of origin 0 share one clock of 2,000 origins."""
        source = """SELECT greatest(n, 0) AS origin, n AS seq, n AS sent,
                           CASE WHEN n = -1999 THEN {} END AS received
                    FROM generate_series(-1999, 1999) n"""
        for message, is_refused in ("NULL", False), ("1", True):
            query = call_text("happen_before", source.format(message))
            said = report(self.db, query, "SET eventmine.max_episode_work = 50000;")
            self.assertRegex(said, "listing the clocks" if is_refused else "^$")


class PaperExample(EpisodeTest):
    """From the MDSOFE paper. Its figure 2 has two sources of eight events, and four messages."""

    SENDS = {("W1", 2): "a", ("W2", 2): "b", ("W2", 4): "c", ("W1", 6): "d"}
    RECEIVES = {("W2", 2): "a", ("W1", 4): "b", ("W1", 6): "c", ("W2", 6): "d"}
    STATUS = {"W1": [-1, -1, -1, -1, 2, 2, 4, 4], "W2": [-1, -1, 2, 2, 2, 2, 6, 6]}
    OTHER = {"W1": "W2", "W2": "W1"}
    # A line for each event of W1 and a column for each of W2. A dot marks a concurrent pair.
    LATTICE = [
        "..xxxxxx",
        "..xxxxxx",
        "..xxxxxx",
        "......xx",
        "xxx...xx",
        "xxx...xx",
        "xxxxx.xx",
        "xxxxx...",
    ]

    def setUp(self):
        positions = list(product(self.STATUS, range(8)))
        self.db.load(
            "sources",
            {
                "origin": [origin for origin, _ in positions],
                "seq": [seq for _, seq in positions],
                "sent": list(map(self.SENDS.get, positions)),
                "received": list(map(self.RECEIVES.get, positions)),
            },
            {"seq": "int"},
        )

    def test_status_tables_of_figure_3(self):
        tables = {origin: [None] * 8 for origin in self.STATUS}
        for origin, seq, clock, _ in self.db.call("happen_before", "sources"):
            self.assertEqual(clock[origin], seq)
            tables[origin][seq] = clock.get(self.OTHER[origin], -1)
        self.assertEqual(tables, self.STATUS)

    def test_lattice_of_figure_5(self):
        pairs = {origin: [] for origin in self.STATUS}
        for origin, seq, other, first, last, _ in self.db.call("concurrent_events", "sources"):
            self.assertEqual(other, self.OTHER[origin])
            pairs[origin] += [(seq, n) for n in range(first, last + 1)]
        dots = [(i, j) for i, j in product(range(8), repeat=2) if self.LATTICE[i][j] == "."]
        self.assertEqual(sorted(pairs["W1"]), dots)
        self.assertEqual(sorted((i, j) for j, i in pairs["W2"]), dots)

    def test_trees_of_figures_8_and_9(self):
        self.db.load("stream", {"activity": "ABECADABCAA"})

        def supports(min_support: int, max_span: int) -> dict[str, int]:
            rows = self.db.call("episodes", "stream", min_support, max_span)
            return {row[0]: row[4] for row in rows}

        self.assertEqual(supports(1, 1), {"A": 5, "B": 2, "C": 2, "D": 1, "E": 1})
        self.assertEqual(supports(2, 2), {"A": 5, "B": 2, "C": 2, "A -> B": 2, "C -> A": 2})


class Sources(EpisodeTest):
    MINING = Mining(max_span=4, within=6)

    def full_log(self, seed: str) -> Log:
        """One that has every role, and whose times are small integers."""
        draw = Random(seed)
        while True:
            log = random_log(draw, 40, origins=3, timed=True, cases=3)
            if all(map(log.has, ROLES)) and log.time.name == "int":
                return replace(log, clock_type="jsonb")

    def mined(self, log: Log, source: str, events: list[Event], **roles: str) -> Check:
        query = call_text("episodes", source, **log.arguments(self.MINING), **roles)
        return Check(log, query, Order(events).episodes(self.MINING))

    def test_awkward_activities(self):
        names = ["", " ", "A", "A ", "a", "é", "検", '"', "\\", "\t\n", "A|B", "A -> A", "x" * 3000]
        checks = []
        for number in range(10):
            draw = Random(f"names {number}")
            log = random_log(draw, 25, origins=2, activities=draw.sample(names, 5))
            mining = Mining(max_span=3)
            checks.append(episodes_check(log, mining))
            order = Order(log.events)
            found = order.minimal(range(len(log.events)), mining)
            for episode in draw.sample(list(found), 4):
                checks += occurrence_checks(log, mining, order, episode, found[episode])
        self.check(checks)

    def test_roles_under_other_names_and_as_json_paths(self):
        log = self.full_log("paths")
        renamed = ", ".join(f'{role} AS "The {role}"' for role in ROLES)
        nested = "jsonb_build_object('log.entry', to_jsonb(e))"
        names = {role: f"The {role}" for role in ROLES}
        paths = {role: f'payload."log.entry".{role}' for role in ROLES}
        self.check(
            [
                self.mined(log, f"SELECT {columns} FROM ({log.source()}) e", log.events, **roles)
                for columns, roles in [
                    (renamed, names),
                    (f"{nested} AS payload", paths),
                    (f"{nested}::json AS payload", paths),
                ]
            ]
        )

    def test_an_empty_name_turns_a_role_off(self):
        log = self.full_log("off")
        checks = []
        for roles in ["clock"], ["sent", "received"], ["seq", "clock", "sent", "received"]:
            events = [replace(event, **dict.fromkeys(roles)) for event in log.events]
            checks.append(self.mined(log, log.source(), events, **dict.fromkeys(roles, "")))
        self.check(checks)

    def test_case_id_as_a_rule(self):
        log = self.full_log("rules")
        rules = {
            "high AND low": "ascii(case_id) / 8 AS high, ascii(case_id) % 8 AS low",
            "x OR y": "CASE WHEN seq % 2 = 0 OR is_first THEN case_id END AS x,"
            " CASE WHEN seq % 2 <> 0 OR is_first THEN case_id END AS y",
            "parent = root": "CASE WHEN is_first THEN case_id END AS root,"
            " CASE WHEN NOT is_first THEN case_id END AS parent",
        }
        marked = "SELECT *, row_number() OVER (PARTITION BY case_id) = 1 AS is_first"
        source = f"({marked} FROM ({log.source()}) e) e"
        self.check(
            [
                self.mined(log, f"SELECT *, {columns} FROM {source}", log.events, case_id=rule)
                for rule, columns in rules.items()
            ]
        )

    def test_a_row_in_no_case_is_left_out(self):
        log = self.full_log("null case_id")
        log.events = [replace(e, activity=e.activity or "A") for e in log.events]
        kept = [event for n, event in enumerate(log.events) if n % 7]
        log.events[::7] = [replace(event, case_id=None) for event in log.events[::7]]
        check = self.mined(log, log.source(), kept)
        self.check([check])
        self.assertRegex(self.db.messages(check.query), r"WARNING: .*\b6\b")

    def test_a_row_with_no_position_is_refused(self):
        for role in "origin", "seq":
            log = self.full_log(f"null {role}")
            log.events[::7] = [replace(event, **{role: None}) for event in log.events[::7]]
            query = call_text("episodes", log.source(), 1, 3)
            load_logs(self.db, [log])
            self.assertEqual(outcomes(self.db, [query]), ["6 events have a null origin or seq"])

    def test_a_blank_message_id_links_nothing(self):
        source = """SELECT * FROM (VALUES ('x', 'A', '', NULL), ('y', 'B', '', ''))
                    v (origin, activity, sent, received)"""
        found = [row[0] for row in self.db.call("episodes", source, 1, 2)]
        self.assertEqual(found, ["A", "B", "A|B"])

    def test_a_blank_clock_is_none(self):
        source = (
            """SELECT * FROM (VALUES ('x', ''), ('y', ' '), ('z', '{"x": 1}')) v (origin, clock)"""
        )
        clocks = [row[2] for row in self.db.call("happen_before", source)]
        self.assertEqual(clocks, [{"x": 1}, {"y": 1}, {"x": 1, "z": 1}])

    def test_a_list_of_messages_is_refused(self):
        for role, ids in product(["sent", "received"], ["'{a,b}'::text[]", "'[1, 2]'::json"]):
            (outcome,) = outcomes(self.db, [call_text("happen_before", f"SELECT {ids} AS {role}")])
            self.assertIn(f"{role} must be the id of one message", outcome)

    def test_a_null_activity_takes_room_in_a_span(self):
        log = Log([Event("A"), Event(None), Event("B")])
        checks = [episodes_check(log, Mining(max_span=span)) for span in (2, 3)]
        self.check(checks)
        self.assertEqual([len(check.wanted) for check in checks], [2, 3])
        self.assertIn("WARNING", self.db.messages(checks[0].query))

    def test_a_null_time_matters_only_where_time_is_used(self):
        log = self.full_log("null ts")
        log.events[5] = replace(log.events[5], ts=None)
        plain = Mining(max_span=3)
        uses = [{"within": 5}, {"max_skew": 9}, {"last_events": 9}, {"drift_block": 9}]
        queries = [log.mine(replace(plain, **use)) for use in uses]
        queries.append(call_text("episodes", log.source(), 1, 3, seq=""))
        self.check([episodes_check(log, plain), *order_checks(log, plain)])
        for query, outcome in zip(queries, outcomes(self.db, queries), strict=True):
            self.assertIsInstance(outcome, str, query)
            self.assertRegex(outcome, r"\b(ts|time)\b", query)

    def test_a_window_over_cases_needs_times(self):
        source = (
            "SELECT n / 3 AS case_id, n AS seq, 'A' AS activity {} FROM generate_series(0, 8) n"
        )
        for window, ts in product(
            [{"last_events": 4}, {"drift_block": 2}], ["", ", NULL::int AS ts"]
        ):
            query = call_text("episodes", source.format(ts), 1, 2, **window)
            (outcome,) = outcomes(self.db, [query])
            self.assertRegex(str(outcome), r"\b(ts|time)\b", query)

    def test_the_last_events_are_the_latest_however_fine_the_times(self):
        source = (
            "SELECT 'busy' AS origin, 'old' AS activity, (n * 1e-{0} - 1)::{1} AS ts"
            " FROM generate_series(1, 90) n"
            " UNION ALL SELECT 'quiet', 'new', (n * 1e-{0} - 1)::{1} FROM generate_series(91, 93) n"
        )
        queries = [
            call_text("episodes", source.format(*kind), 1, 1, last_events=4)
            for kind in [(1, "numeric"), (3, "float4"), (9, "float8"), (18, "numeric")]
        ]
        for query, rows in zip(queries, outcomes(self.db, queries), strict=True):
            self.assertEqual([(row[0], row[4]) for row in rows], [("new", 3), ("old", 1)], query)

    def test_a_costly_start_is_not_taken_for_the_whole(self):
        """Only the first events are within reach of each other, so the rest add little work."""
        source = (
            "SELECT n AS seq, n % 7 AS activity, CASE WHEN n > 3000 THEN n * 100 ELSE n END AS ts"
            " FROM generate_series(1, {}) n"
        )

        def is_enough(steps: int, events: int) -> bool:
            call = call_text("episodes", source.format(events), 1, within=50, max_size=4)
            said = report(self.db, call, f"SET eventmine.max_episode_work = {steps};")
            self.assertEqual("ERROR" in said, "max_episode_work" in said)
            return "ERROR" not in said

        steps = next(2**power for power in range(10, 40) if is_enough(2**power, 3000))
        self.assertGreater(steps, 1_000_000)
        self.assertTrue(is_enough(2 * steps, 60000))

    def test_a_clock_says_nothing_of_its_own_origin(self):
        events = [
            Event("A", "p", 1, clock={"p": 9, "elsewhere": 3}),
            Event("B", "p", 2, clock={"p": 0}),
            Event("C", "q", 1, clock={"p": 1, "q": 5}),
        ]
        log, mining = Log(events), Mining(max_span=3)
        self.check([episodes_check(log, mining), *order_checks(log, mining)])

    def test_the_notice_that_longer_episodes_may_exist(self):
        self.db.load("stream", {"activity": "ABCD" * 3})
        for min_support, max_span, is_given in (3, 4, True), (3, 3, False), (4, 4, False):
            messages = self.db.messages(call_text("episodes", "stream", min_support, max_span))
            self.assertEqual("NOTICE" in messages and "max_size" in messages, is_given, messages)

    def test_no_rows(self):
        source = "SELECT 'A' AS activity, 'p' AS origin, 1 AS seq, 1 AS ts WHERE false"
        queries = [
            call_text("episodes", source, 1, 3, last_events=5, drift_block=2),
            call_text("episode_occurrences", source, '[["A"]]', within=3, last_only=True),
            call_text("happen_before", source),
            call_text("concurrent_events", source, max_skew=1),
        ]
        self.assertEqual(outcomes(self.db, queries), [[]] * 4)
