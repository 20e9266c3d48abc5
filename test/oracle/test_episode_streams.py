"""Streams against batch mining. EPISODE_ROUNDS=100 tries a hundred times as many random logs."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice, pairwise
from random import Random

from .client import Database, DatabaseTest, call_text, literal
from .episodes import (
    Event,
    Log,
    Mining,
    Order,
    Time,
    TimeType,
    causes,
    interleaved,
    load_logs,
    outcomes,
    random_mining,
    report,
    windowed_log,
    with_drift,
)

ROUNDS = int(os.environ.get("EPISODE_ROUNDS", "1"))
TABLES = (
    "SELECT (SELECT jsonb_agg(s) FROM eventmine._episode_stream s) AS streams,"
    " (SELECT jsonb_agg(e ORDER BY place) FROM eventmine._episode_event e) AS events"
)


@dataclass
class Step:
    """One append, and how things stood after it."""

    end: int  # how many of the log's rows have been sent
    accepted: int
    waiting: int
    unmatched: int
    late: int
    view: tuple  # accepted, waiting, unmatched, late, window_events, latest_drift
    streamed: list[tuple]
    mined: list[tuple]

    @property
    def is_exact(self) -> bool:
        return self.view[1:4] == (0, 0, 0)


@dataclass
class Trial:
    log: Log
    mining: Mining
    batches: list[tuple[int, int]]
    max_wait: int | None = None

    def __str__(self) -> str:
        return f"\n{self.log}\n{self.creating()}\nbatches {self.batches}"

    def creating(self) -> str:
        arguments = self.log.arguments(self.mining) | {"max_wait": self.max_wait}
        return call_text("create_episode_stream", self.log.number, **arguments)

    def ends(self) -> list[int]:
        return [max(end for _, end in self.batches[: n + 1]) for n in range(len(self.batches))]

    def queries(self) -> Iterator[str]:
        stream = self.log.number
        yield self.creating()
        for batch, end in zip(self.batches, self.ends(), strict=True):
            yield call_text("append_events", stream, self.log.source(*batch))
            yield (
                "SELECT accepted, waiting, unmatched, late, window_events, latest_drift"
                f" FROM eventmine.episode_streams WHERE stream = '{stream}'"
            )
            yield call_text("stream_episodes", stream)
            yield self.log.mine(self.mining, end)
        yield call_text("drop_episode_stream", stream)


def random_trial(draw: Random, size: int, last_events: int, delay: int) -> Trial:
    log = windowed_log(draw, size, complete=True)
    if log.has("case_id") and not log.has("seq"):
        # A clock would name numbers that the stream forgets when the case leaves its window.
        log.events = [replace(event, clock=None) for event in log.events]
    mining = replace(random_mining(draw, log), last_events=last_events)
    mining = replace(mining, max_size=min(mining.max_size or 4, 4))
    if draw.random() < 0.35:
        mining = with_drift(draw, mining)
    events = Order(log.events, mining.max_skew).events
    if not log.has("seq"):
        events = [replace(event, seq=None) for event in events]
    log.events = interleaved(draw, events, delay)
    cuts = sorted(draw.choices(range(size + 1), k=draw.randint(1, 9)))
    return Trial(log, mining, list(pairwise([0, *cuts, size])))


def waiting_rows(events: Sequence[Event], arrived: int, max_skew: Time | None) -> int:
    """In a complete log, those that have a cause, at any distance, which is yet to arrive."""
    held = events[arrived:]
    free = events[:arrived]
    skew = None  # Nothing waits for the skew alone, but it can put a row behind one that waits.
    while blocked := [
        b for b in free if any(a.case_id == b.case_id and causes(a, b, skew) for a in held)
    ]:
        held, free = blocked, [event for event in free if event not in blocked]
        skew = max_skew
    return arrived - len(free)


class RandomStreams(DatabaseTest):
    def play(self, trials: list[Trial]) -> list[tuple[Trial, list[Step]]]:
        """Checks what holds for every stream. The shortest logs go first."""
        trials = sorted(trials, key=lambda trial: len(trial.log.events))
        load_logs(self.db, (trial.log for trial in trials))
        results = iter(outcomes(self.db, (query for t in trials for query in t.queries())))
        played = []
        for trial in trials:
            answers = list(islice(results, 4 * len(trial.batches) + 2))
            for query, answer in zip(trial.queries(), answers, strict=True):
                if isinstance(answer, str):
                    self.fail(f"{answer}\n{query}{trial}")
            steps, totals = [], Counter()
            for n, end in enumerate(trial.ends()):
                (counts,), (view,), streamed, mined = answers[4 * n + 1 : 4 * n + 5]
                step = Step(end, *counts, view, streamed, mined)
                totals.update(accepted=step.accepted, unmatched=step.unmatched, late=step.late)
                wanted = totals["accepted"], step.waiting, totals["unmatched"], totals["late"]
                if view[:4] != wanted or view[4] > trial.mining.last_events:
                    self.fail(f"after batch {n} the view has {view}, not {wanted}{trial}")
                if step.is_exact and streamed != mined:
                    self.fail(f"after batch {n}:\nstream {streamed}\nbatch  {mined}{trial}")
                steps.append(step)
            played.append((trial, steps))
        return played

    def draws(self, seed: str, count: int) -> Iterator[Random]:
        return (Random(f"{seed} {number}") for number in range(count * ROUNDS))

    def test_any_interleaving_while_nothing_is_discarded(self):
        trials = [
            random_trial(draw, draw.randint(1, 30), 30, draw.choice([5, 100]))
            for draw in self.draws("free", 50)
        ]
        waited = 0
        for trial, steps in self.play(trials):
            self.assertTrue(steps[-1].is_exact, f"{steps[-1].view}{trial}")
            self.assertEqual(steps[-1].view[0], len(trial.log.events), trial)
            # With cases, what a clock waits for depends on how seq counts. Other tests show how.
            if trial.log.has("seq") and not (trial.log.has("clock") and trial.log.has("case_id")):
                wanted = [
                    waiting_rows(trial.log.events, step.end, trial.mining.max_skew)
                    for step in steps
                ]
                self.assertEqual([step.waiting for step in steps], wanted, trial)
            waited += any(step.waiting for step in steps)
        self.assertGreater(waited, 0.2 * len(trials))

    def test_a_window_that_moves(self):
        trials = [
            random_trial(draw, draw.randint(30, 90), draw.randint(8, 28), draw.choice([0, 4, 10]))
            for draw in self.draws("moving", 80)
        ]
        exact = Counter()
        for trial, steps in self.play(trials):
            log, mining, last = trial.log, trial.mining, steps[-1]
            self.assertEqual(last.view[0], len(log.events), trial)
            if last.is_exact:
                order = Order(log.events, mining.max_skew)
                wanted = len(order.window(mining)), order.drift(mining)[1]
                self.assertEqual(last.view[4:], wanted, trial)
                exact.update(filter(log.has, ["activity", "received", "clock", "case_id"]))
                exact.update(name for name, value in vars(mining).items() if value is not None)
        self.assertGreater(exact["activity"], 0.7 * len(trials))
        for feature in "received", "clock", "case_id", "within", "max_skew", "drift_block":
            self.assertGreater(exact[feature], 0.1 * len(trials), feature)

    def test_a_window_too_small_for_the_disorder(self):
        """A stream may lose rows here, but not without counting them."""
        trials = [
            replace(
                random_trial(draw, draw.randint(5, 40), draw.randint(1, 8), draw.choice([3, 20])),
                max_wait=draw.choice([None, 0, 2, 50]),
            )
            for draw in self.draws("small", 70)
        ]
        views = [steps[-1].view for _, steps in self.play(trials)]
        self.assertGreater(sum(view[2] > 0 for view in views), 0.05 * len(trials))
        self.assertGreater(sum(view[3] > 0 for view in views), 0.05 * len(trials))

    def test_retries(self):
        trials = []
        for draw in self.draws("retries", 40):
            trial = random_trial(draw, draw.randint(20, 60), draw.randint(10, 25), 4)
            if trial.log.has("seq"):
                batches = []
                for start, end in trial.batches:
                    # The rows of a case that has left the window are forgotten with it.
                    reach = 3 if trial.log.has("case_id") else 60
                    batches.append((max(start - draw.randint(0, reach), 0), end))
                    batches += [(max(end - reach, 0), end)] * (draw.random() < 0.3)
                trials.append(replace(trial, batches=batches))
        played = self.play(trials)
        for trial, steps in played:
            new = [after - before for before, after in pairwise([0, *trial.ends()])]
            self.assertEqual([step.accepted for step in steps], new, trial)
        exact = sum(steps[-1].is_exact for _, steps in played)
        self.assertTrue(0.2 * len(trials) < exact < 0.9 * len(trials), exact)

    def test_times_that_gain_decimals_on_the_way(self):
        """The stamps of what was discarded change, so a stream is exact or says it is not."""
        trials = []
        for draw in self.draws("decimals", 150):
            trial = random_trial(
                draw, draw.randint(20, 50), draw.randint(4, 16), draw.choice([0, 4])
            )
            log = trial.log
            if log.time.name == "int" and log.has("ts"):
                turn = draw.choice(log.events).ts
                log.events = [
                    replace(e, ts=e.ts + Decimal("0.25") * (e.ts > turn)) for e in log.events
                ]
                log.time = TimeType("numeric", 1, 0)
                trials.append(replace(trial, mining=replace(trial.mining, max_skew=None)))
        exact = sum(steps[-1].is_exact for _, steps in self.play(trials))
        self.assertGreater(exact, 0.3 * len(trials))


def source(rows: str) -> str:
    """Rows such as 'p 1 A >m, q 1 B <m @7 p=1': a message sent or received, a time, a clock."""
    values = []
    for row in rows.split(","):
        origin, seq, activity, *words = row.split()
        marked = {word[0]: word[1:] for word in words}
        clock = ", ".join('"{}": {}'.format(*word.split("=")) for word in words if "=" in word)
        texts = map(literal, [origin, activity, marked.get(">"), marked.get("<"), f"{{{clock}}}"])
        values.append(f"({seq}, {marked.get('@', seq)}, {', '.join(texts)})")
    columns = "seq, ts, origin, activity, sent, received, clock"
    return f"SELECT * FROM (VALUES {', '.join(values)}) v ({columns})"


def appending(rows: str, **roles: str) -> str:
    return call_text("append_events", "s", source(rows), **roles)


class OneStream(DatabaseTest):
    def create(self, **arguments: object) -> None:
        self.db.run(
            "SELECT eventmine.drop_episode_stream(stream) FROM eventmine.episode_streams;"
            + call_text("create_episode_stream", "s", 1, 2, **({"last_events": 10} | arguments))
        )

    def assert_appends(self, *steps: tuple[str, tuple[int, int, int, int]], **roles: str) -> None:
        """Each step is rows, and then accepted, waiting, unmatched and late."""
        results = outcomes(self.db, (appending(rows, **roles) for rows, _ in steps))
        self.assertEqual(results, [[counts] for _, counts in steps])

    def episodes(self) -> set[str]:
        return {row[0] for row in self.db.call("stream_episodes", "s")}

    def test_a_row_waits_for_its_message_and_holds_up_its_origin(self):
        self.create()
        self.assert_appends(("q 1 B <m", (1, 1, 0, 0)), ("q 2 C, r 1 D", (2, 2, 0, 0)))
        self.assertEqual(self.episodes(), {"D"})
        self.assert_appends(("p 1 A >m", (1, 0, 0, 0)))
        self.assertLessEqual({"A -> B", "B -> C"}, self.episodes())

    def test_a_row_waits_for_what_its_clock_names(self):
        self.create()
        self.assert_appends(
            ("r 1 C p=0 r=7", (1, 0, 0, 0)),
            ("q 1 B p=3", (1, 1, 0, 0)),
            ("p 2 A", (1, 1, 0, 0)),
            ("p 5 D", (1, 0, 0, 0)),
        )
        self.assertLessEqual({"A -> B", "B|D"}, self.episodes())

    def test_a_clock_waits_for_its_origin_or_for_its_case_where_seq_starts_again(self):
        for rows, waiting in ("p 4 y", 1), ("p 5 y", 0), ("p 5 y, p 5 z", 1), ("p 5 y, p 5 x", 0):
            self.create()
            query = appending(f"q 5 x p=5, {rows}", case_id="activity")
            self.assertEqual(self.db.rows(query)[0][1:], (waiting, 0, 0), rows)

    def test_a_row_whose_position_is_forgotten_is_late(self):
        self.create(last_events=2)
        rows = ", ".join(f"p {n} A" for n in range(1, 10))
        self.assert_appends(
            (rows, (9, 0, 0, 0)),
            ("p 7 A, p 8 A, p 9 A", (0, 0, 0, 0)),
            ("p 1 B, p 2 B", (0, 0, 0, 2)),
            # The stream still has the last two rows that it discarded.
            (f"{rows}, p 10 C", (1, 0, 0, 5)),
        )
        totals = "SELECT accepted, late FROM eventmine.episode_streams"
        self.assertEqual(self.db.rows(totals), [(10, 7)])
        self.assertEqual(self.episodes(), {"A", "C", "A -> C"})

    def test_a_row_of_another_case_before_a_discarded_one_is_late(self):
        self.create(last_events=1)
        self.assert_appends(
            ("p 17 x @38, q 18 y @39", (2, 0, 0, 0)),
            ("p 16 y @35", (0, 0, 0, 1)),
            ("p 17 y @35", (1, 0, 0, 1)),
            case_id="activity",
        )

    def test_a_row_waits_again_when_seq_turns_out_to_start_again(self):
        self.create()
        self.assert_appends(
            ("p 1 x @1, p 2 x @2, q 1 y p=1 @3, q 2 y @4", (4, 0, 0, 0)),
            ("p 1 z @5", (1, 2, 0, 0)),
            ("p 1 y @6", (1, 0, 0, 0)),
            case_id="activity",
        )

    def test_a_row_that_was_discarded_too_soon_is_unmatched(self):
        for case, unmatched in ("y", 1), ("x", 0):
            self.create(last_events=2)
            self.assert_appends(
                (f"p 1 x @1, p 2 x @2, q 1 {case} p=1 @3, r 1 z @4, r 2 z @5", (5, 0, 0, 0)),
                ("p 1 y @10", (1, 0, unmatched, 0)),
                ("q 9 w p=1 @11", (1, 1, 0, 0)),
                case_id="activity",
            )

    def test_the_window_shrinks_while_kept_rows_wait_again(self):
        self.create(last_events=2, drift_block=2, drift_threshold=1, max_skew=1, max_wait=9)
        self.assert_appends(
            ("p 1 A @1, p 2 A @2, p 3 B @3, p 4 C @20", (4, 0, 0, 0)),
            ("q 1 D <m @10", (1, 2, 0, 0)),
        )
        self.assertEqual(self.episodes(), {"B"})
        self.assert_appends(("r 1 E >m @10", (1, 0, 0, 0)))
        self.assertEqual(self.episodes(), {"C", "D", "D -> C"})

    def test_a_small_batch_may_bring_a_new_origin_to_a_stream_of_cases(self):
        self.create()
        self.assert_appends(
            ("p 1 x, p 2 x, p 3 y", (3, 0, 0, 0)), ("q 9 y p=3", (1, 0, 0, 0)), case_id="activity"
        )
        self.assertEqual(self.episodes(), {"x", "y", "x -> x", "y -> y"})

    def test_cases_need_times(self):
        self.create()
        (outcome,) = outcomes(self.db, [appending("p 1 x", case_id="activity", ts="")])
        self.assertIn("needs ts", outcome)

    def test_stored_cases_without_times_are_mined_only_if_none_is_left_out(self):
        """The update makes the stream what release 0.1.0 stored for such rows."""
        untimed = (
            "UPDATE eventmine._episode_stream SET shape = shape & ~16;"
            "UPDATE eventmine._episode_event SET ts = NULL"
        )
        for last_events, wanted in (3, "'x -> x'"), (2, "needs ts"):
            self.create(last_events=last_events)
            self.db.run(f"{appending('p 1 x, p 2 x, p 3 y', case_id='activity')}; {untimed}")
            self.assertIn(wanted, str(outcomes(self.db, [call_text("stream_episodes", "s")])))

    def test_the_finest_digit_is_remembered_when_its_row_is_gone(self):
        self.create(last_events=1)
        self.assert_appends(
            ("p 1 A @0.5, p 2 A @2, p 3 A @4, p 4 A @6", (4, 0, 0, 0)),
            ("p 5 A @7, p 6 A @7, p 7 A @7, q 1 B @8", (4, 0, 0, 0)),
        )
        self.assertEqual(self.episodes(), {"B"})

    def test_a_finer_digit_orders_the_kept_rows_again(self):
        self.create(last_events=4)
        self.assert_appends(
            ("q 1 Z @1, q 2 Z @2, p 1 A @7, p 2 A @7, p 3 A @7, q 3 B @8", (6, 0, 0, 0)),
            ("q 4 C @9.5, q 5 C @9.6, q 6 C @9.7", (3, 0, 0, 0)),
        )
        self.assertEqual(self.episodes(), {"B", "C", "B -> C", "C -> C"})

    def test_a_finer_digit_can_show_that_the_wrong_rows_were_kept(self):
        self.create(last_events=2)
        ties = ", ".join(f"p {n} A @1" for n in range(1, 10))
        self.assert_appends((f"{ties}, q 1 B @3", (10, 0, 0, 0)))
        self.assertEqual(self.db.rows(appending("q 2 C @20.5"))[0][3], 2)
        self.assertEqual(self.episodes(), {"C"})

    def test_stored_stamps_of_whole_units_become_finer(self):
        """The updates make the stream what release 0.1.0 stored for these rows."""
        self.create(last_events=3)
        self.db.run(
            f"{appending(', '.join(f'p {n} A @0.0{n}' for n in range(1, 10)))};"
            "UPDATE eventmine._episode_stream SET shape = shape % 128;"
            "UPDATE eventmine._episode_event SET tick = seq - 1, tick_fraction = 1e16"
        )
        self.assertEqual(self.episodes(), {"A", "A -> A"})
        later = ", ".join(f"q {n} B @{n}" for n in range(7, 14))
        self.assert_appends((later, (7, 0, 0, 0)))
        self.assertEqual(self.episodes(), {"B", "B -> B"})

    def test_a_seq_that_starts_again_at_a_later_time_is_no_repeat(self):
        self.create(last_events=1)
        self.db.run(appending("p 8 A @8, p 9 A @9, p 10 A @10"))
        (outcome,) = outcomes(self.db, [appending("p 1 B @50")])
        self.assertIn("time goes back", outcome)

    def test_origins_that_come_and_go_are_forgotten(self):
        self.db.run("SELECT eventmine.create_episode_stream('churn', 1, 2, last_events => 10)")
        source = (
            "SELECT n AS origin, 1 AS seq, n AS ts, 1 AS activity FROM generate_series(1, 5000) n"
        )
        self.db.run(f"SELECT eventmine.append_events('churn', '{source}')")
        kept = "SELECT count(*) FROM eventmine._episode_event WHERE stream = 'churn'"
        self.assertEqual(self.db.rows(kept), [(10 + 1 + 1000,)])

    def test_a_clock_is_not_misread_when_a_case_with_no_seq_returns(self):
        self.create(last_events=2)
        others = ", ".join(f"{origin} {n} y" for n in range(2, 20) for origin in "pq")
        batches = "p 1 x, q 1 x", others, "p 30 x q=1, q 30 x p=1"
        first, _, last = outcomes(
            self.db, (appending(rows, case_id="activity", seq="") for rows in batches)
        )
        if isinstance(first, str):
            self.assertIn("seq", first)
        else:
            self.assertEqual(last, [(2, 0, 0, 0)])
            self.assertEqual(self.episodes(), {"x", "x|x"})

    def test_a_row_goes_on_after_max_wait_more(self):
        for arguments in {"max_wait": 3}, {"last_events": 3}:
            self.create(**arguments)
            self.assert_appends(
                ("p 1 A, q 1 B <lost @5, p 2 A", (3, 1, 0, 0)),
                ("q 2 C @6", (1, 2, 0, 0)),
                ("q 2 C @6", (0, 2, 0, 0)),
                ("p 3 A", (1, 0, 1, 0)),
                ("p 4 A", (1, 0, 0, 0)),
            )
            self.assertIn("B -> C", self.episodes())

    def test_max_wait_is_judged_once_the_batch_is_in(self):
        self.create(max_wait=0)
        self.assert_appends(
            ("q 1 B <m, q 2 C, p 1 A >m", (3, 0, 0, 0)), ("q 3 D <lost", (1, 0, 1, 0))
        )
        self.assertIn("A -> B", self.episodes())

    def test_a_row_before_what_was_discarded_is_late(self):
        self.create(last_events=2)
        self.assert_appends(
            ("p 1 A @10, p 2 B @20, p 3 C @30, p 4 D @40", (4, 0, 0, 0)),
            ("q 1 E @15", (1, 0, 0, 1)),
            ("q 1 E @15, p 1 A @10", (0, 0, 0, 1)),
            ("q 2 F @25", (1, 0, 0, 0)),
        )
        self.assertEqual(self.episodes(), {"C", "D", "C -> D"})
        self.assert_appends(("q 3 G @35", (1, 0, 0, 0)))
        self.assertEqual(self.episodes(), {"D", "G", "D|G"})

    def test_a_failed_append_changes_nothing(self):
        self.create()
        self.assert_appends(("p 1 A >m @5, q 1 B <n >o", (2, 1, 0, 0)))
        fresh = source("p 2 A @6")
        bad = {
            "another activity at a position": appending("r 1 C, p 1 Z >m @5"),
            "another message at a waiting position": appending("q 1 B <z >o"),
            "one position twice": appending("r 1 C, r 1 D"),
            "a message sent again": appending("r 1 C >m"),
            "a cycle": appending("r 1 C <o >n"),
            "time going back": appending("r 1 C, p 2 C @4"),
            "a malformed clock": appending("r 1 C p=1.5"),
            "no origin": appending("r 1 C", origin=""),
            "no seq": appending("r 1 C", seq=""),
            "a case": appending("r 1 C", case_id="activity"),
            "another kind of time": call_text(
                "append_events", "s", f"SELECT *, now() AS t FROM ({fresh}) v", ts="t"
            ),
            "a source that fails": call_text("append_events", "s", f"{fresh} WHERE 1 / 0 = 1"),
        }
        before, *errors, after = outcomes(self.db, [TABLES, *bad.values(), TABLES])
        self.assertEqual([n for n, e in zip(bad, errors, strict=True) if isinstance(e, list)], [])
        self.assertEqual(after, before)
        self.assert_appends(("r 1 C >n", (1, 0, 0, 0)))

    def test_tables_that_were_changed_directly_are_refused(self):
        rows = ", ".join(f"p {n} A, q {n} B" for n in range(1, 5))
        read = call_text("stream_episodes", "s")
        for change, query, problem in [
            ("stream SET window_events = -5", read, "impossible"),
            ("stream SET window_events = 2 ^ 61", read, "impossible"),
            ("stream SET shape = shape + 128 * 19", appending("p 9 A"), "impossible"),
            ("stream SET shape = -128", appending("p 9 A"), "impossible"),
            ("stream SET first_place = -1", appending("p 9 A"), "impossible"),
            ("event SET state = 'r', tick = -1 WHERE seq = 3", appending("p 9 A"), "reference"),
        ]:
            self.create(drift_block=3)
            damage = f"{appending(rows)}; UPDATE eventmine._episode_{change};"
            self.assertRegex(report(self.db, query, damage), f"XX001.*{problem}", change)

    def test_a_row_that_is_gone_from_the_middle_leaves_its_origin_in_order(self):
        """The two blocks are alike only if the first still has A -> B."""
        self.create(drift_block=3)
        self.db.run(
            f"{appending('p 1 A @1, p 2 X @2, p 3 B @3, q 1 C @4')};"
            "UPDATE eventmine._episode_event SET state = 'd', tick = 0 WHERE activity = 'X';"
            f"{appending('p 4 A @5, p 5 B @6, q 2 C @7')}"
        )
        self.assertEqual(self.db.rows("SELECT latest_drift FROM eventmine.episode_streams"), [(0,)])

    def test_a_case_is_a_key_or_an_and_of_keys(self):
        self.create()
        for rule in "sent = received", "sent OR received":
            self.assertIn("case_id must", report(self.db, appending("p 1 A >m <m", case_id=rule)))
        rows = source("p 1 A >x <x, p 2 B >x <y, p 3 C >y <x")
        roles = {"case_id": "sent AND received", "sent": "", "received": ""}
        self.db.call("append_events", "s", rows, **roles)
        self.db.run(appending("p 4 D >x <y", **roles))
        self.assertEqual(self.episodes(), {"A", "B", "C", "D", "B -> D"})

    def test_without_a_seq_no_row_is_a_retry(self):
        self.create()
        query = call_text("append_events", "s", "SELECT 'A' AS activity")
        self.assertEqual(outcomes(self.db, [query] * 2), [[(1, 0, 0, 0)]] * 2)
        self.assertEqual(self.episodes(), {"A", "A -> A"})

    def test_rollback(self):
        self.create(last_events=2)
        self.assert_appends(("p 1 A, p 2 B", (2, 0, 0, 0)))
        before = self.db.rows(TABLES)
        self.db.run(
            f"BEGIN; {appending('p 3 C, p 4 D')}; SELECT eventmine.drop_episode_stream('s');"
            f"{call_text('create_episode_stream', 't', 1, 2, last_events=1)}; ROLLBACK"
        )
        self.assertEqual(self.db.rows(TABLES), before)
        self.db.run(
            f"BEGIN; SAVEPOINT s; {appending('p 3 C')}; ROLLBACK TO s; {appending('p 3 E')}; COMMIT"
        )
        self.assertEqual(self.episodes(), {"B", "E", "B -> E"})

    def test_streams_are_apart_and_a_drop_leaves_nothing(self):
        self.create()
        self.db.call("create_episode_stream", "t", 1, 2, last_events=5)
        self.db.call("append_events", "t", source("p 1 Z >m"))
        self.assert_appends(("p 1 A, q 1 B <m", (2, 1, 0, 0)))
        self.db.call("drop_episode_stream", "s")
        self.assertEqual([row[0] for row in self.db.call("stream_episodes", "t")], ["Z"])
        self.db.call("drop_episode_stream", "t")
        self.assertEqual(self.db.rows(TABLES), [(None, None)])

    def test_grant_access(self):
        self.create()
        self.assert_appends(("p 1 A", (1, 0, 0, 0)))
        role = f"{self.db.name}_user"
        self.db.run(f"CREATE ROLE {role}")
        self.addCleanup(Database("postgres").run, f"DROP ROLE {role}")
        self.addCleanup(self.db.run, f"DROP OWNED BY {role}")
        reads = [call_text("stream_episodes", "s"), "TABLE eventmine.episode_streams"]
        writes = [
            appending("p 2 B"),
            call_text("create_episode_stream", "t", 1, 2, last_events=5),
            call_text("drop_episode_stream", "s"),
        ]
        for can_write, allowed in (None, []), (False, reads), (True, reads + writes):
            if can_write is not None:
                self.db.call("grant_access", role, can_write)
            for query in reads + writes:
                if query in allowed:
                    self.db.run(f"SET ROLE {role}; {query}")
                else:
                    self.assertIn("permission denied", report(self.db, query, f"SET ROLE {role};"))

    def batch(self, columns: str = "") -> str:
        """Batch number `n` of ten rows, as a PL/pgSQL expression."""
        return (
            "format('SELECT i %% 4 AS origin, i AS seq, i AS ts, i * i %% 7 AS activity, i AS sent,"
            f" nullif(i - 1, -1) AS received {columns} FROM generate_series(%s, %s) i',"
            " 10 * n, 10 * n + 9)"
        )

    def test_the_table_stays_the_size_of_the_window(self):
        cases = ", i / 5 AS case_id, CASE WHEN i %% 5 > 0 THEN i - 1 END AS reply"
        for arguments, columns, roles, most in [
            ({}, "", "", 50 + 2 * 4),
            ({"drift_block": 20, "drift_threshold": 1}, "", "", 50 + 3 * 20 + 2 * 4),
            ({}, cases, ", received => 'reply'", 50 + 4 * 4),
        ]:
            with self.subTest(arguments=arguments, columns=columns):
                self.create(last_events=50, **arguments)
                ((kept, window, accepted, lost),) = self.db.rows(
                    "SELECT (SELECT count(*) FROM eventmine._episode_event), window_events,"
                    " accepted, waiting + unmatched + late AS lost FROM eventmine.episode_streams",
                    "DO $$ BEGIN FOR n IN 0..99 LOOP"
                    f" PERFORM eventmine.append_events('s', {self.batch(columns)}{roles});"
                    " END LOOP; END $$;",
                )
                self.assertEqual((window, accepted, lost), (50, 1000, 0))
                self.assertLessEqual(kept, most)

    def test_the_late_appends_of_a_transaction_read_no_more_than_the_early_ones(self):
        """Nothing can be vacuumed until the end, so a scan from the start would meet every row."""
        self.create(last_events=50)
        work = (
            "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) AS pages,"
            " sum(pg_stat_get_xact_tuples_returned(oid)) AS tuples"
            " FROM pg_class WHERE relname ~ '^_episode_event'"
        )
        early, late = self.db.rows(
            "SELECT b.pages - a.pages AS pages, b.tuples - a.tuples AS tuples"
            " FROM work a JOIN work b ON b.n = a.n + 100 ORDER BY a.n",
            "CREATE TEMP TABLE work (n int, pages bigint, tuples bigint);"
            "DO $$ BEGIN FOR n IN 0..500 LOOP"
            f" PERFORM eventmine.append_events('s', {self.batch()});"
            f" INSERT INTO work SELECT n, * FROM ({work}) w WHERE n IN (20, 120, 400, 500);"
            " END LOOP; END $$;",
        )
        self.assertGreater(early[0], 0)
        # The index may have gained a level.
        self.assertLessEqual(late[0], 2 * early[0])
        self.assertLessEqual(late[1], 1.2 * early[1])

    def test_a_batch_may_lack_a_path_and_sees_what_its_statement_wrote(self):
        self.create()
        self.db.run("CREATE TABLE inbox (seq int, activity text, doc jsonb)")
        accepted = self.db.run("""
            WITH added AS (INSERT INTO inbox VALUES (1, 'A', '{}'), (2, 'B', '{}') RETURNING 1)
            SELECT accepted FROM (SELECT count(*) AS n FROM added) a,
                eventmine.append_events('s', CASE WHEN n > 0 THEN 'inbox' END,
                                        sent => 'doc.out')""")
        self.assertEqual(accepted, "2\n")
