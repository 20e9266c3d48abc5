"""Episodes are the same, and so are their errors, with any workers and any memory."""

import json
from bisect import bisect_left
from dataclasses import replace
from functools import partial
from random import Random

from .client import Database, DatabaseTest, call_text, slowed, with_workers
from .episodes import Log, Occurrence, Order, bytewise, load_logs, random_log, random_mining, report
from .test_engine import IN_FILES, LITTLE, ON_WORKERS, WITHOUT_WORKERS, EngineTest, digest

COPIES = 250

# Each half has every count of workers, and both amounts of memory. Random logs take them in turn.
HALVES = [(0, ""), (1, LITTLE), (3, "")], [(0, LITTLE), (1, ""), (3, LITTLE)]

# A window that leaves nothing out makes the leader order and mine the whole log in one piece.
IN_ONE_PIECE = {"last_events": 10**9}

# In each case two origins take turns, and every second event hears from the one before it.
CALLS = """
    CREATE TABLE calls AS
    SELECT row_number() OVER () AS n, * FROM (
        SELECT c AS case_id, 'h' || step % 2 AS origin, step AS seq, c % 50 * 10 + step / 2 AS ts,
               chr(97 + (hashint4(c * 8 + step) & 3)) AS activity, c || '.' || step AS sent,
               CASE WHEN step % 2 = 1 THEN c || '.' || step - 1 END AS received,
               c || '.' || step AS own, c || '.' || nullif(step, 0) - 1 AS previous
        FROM generate_series(1, 2500) c, generate_series(0, 7) step
        ORDER BY hashint8(c * 8 + step)) shuffled;
    ANALYZE calls"""


def listed_by_case(order: Order, found: list[Occurrence], copies: int) -> list[tuple]:
    """The rows of the occurrences in all the copies, numbered by the Lamport order of the whole."""

    def rank(occurrence: Occurrence, copy: int) -> tuple:
        places = sorted(sum(occurrence, ()), reverse=True)
        name = f"{order.events[places[0]].case_id}/{copy}"
        return order.ranks[places[0]][:-1], bytewise(name), places, occurrence, name

    ranked = sorted(rank(one, copy) for one in found for copy in range(1, copies + 1))
    return [
        (number, stage, event.activity, name, event.origin, event.seq)
        for number, (*_, occurrence, name) in enumerate(ranked, 1)
        for stage, places in enumerate(occurrence, 1)
        for event in sorted((order.events[p] for p in sorted(places)), key=lambda e: e.activity)
    ]


def is_enough(db: Database, query: str, steps: int, settings: str = "") -> bool:
    said = report(db, query, f"{settings} SET eventmine.max_episode_work = {steps};")
    assert "ERROR" not in said or "max_episode_work" in said, said
    return "ERROR" not in said


def least_work(db: Database, query: str) -> int:
    return bisect_left(range(2**21), True, 1, key=partial(is_enough, db, query))


class Answers(EngineTest):
    def copy_cases(self, log: Log, copies: int) -> None:
        """The copies of a row follow each other, so ties within a case keep their order."""
        load_logs(self.db, [log])
        columns = log.source().split(" FROM ")[0]
        self.db.run(f"""
            DROP TABLE IF EXISTS copies;
            CREATE TABLE copies AS {columns}, copy FROM logs, generate_series(1, {copies}) copy
            ORDER BY n, copy""")

    def rows_on_the_engine(self, query: str, workers: int, limit: str) -> list[tuple]:
        """Checks that the workers, and the files that the limit calls for, were really used."""
        wrapped = f"SELECT coalesce(array_to_json(array_agg(q)), '[]') FROM ({query}) q"
        rows, said = self.run_with(wrapped, with_workers(workers) + limit)
        self.assertEqual(IN_FILES in said, bool(limit))
        self.assertEqual(ON_WORKERS in said, workers > 0)
        self.assertNotIn(WITHOUT_WORKERS, said)
        return [tuple(row.values()) for row in json.loads(rows)]

    def test_random_logs_against_the_oracle(self):
        kinds, shapes = set(), set()
        for number in range(12):
            draw = Random(f"by case {number}")
            log = random_log(draw, 100, cases=5, activities="ABC")
            mining = random_mining(draw, log)
            mining = replace(mining, max_size=min(mining.max_size or 3, 3))
            wanted = [
                (*row[:4], row[4] * COPIES, row[5])
                for row in Order(log.events, mining.max_skew).episodes(mining)
            ]
            kinds |= {row[2] for row in wanted}
            shapes.add((log.has("seq"), log.has("ts")))
            self.copy_cases(log, COPIES)
            arguments = log.arguments(replace(mining, min_support=mining.min_support * COPIES))
            query = call_text("episodes", slowed("copies"), case_id="case_id AND copy", **arguments)
            for workers, limit in HALVES[number % 2]:
                with self.subTest(number, workers=workers, limit=limit):
                    self.assert_rows(self.rows_on_the_engine(query, workers, limit), wanted)
        self.assertEqual(kinds, {"serial", "parallel", "mixed"})
        self.assertLessEqual({(True, True), (True, False), (False, True)}, shapes)

    def assert_as_in_one_piece(self, source: str, *arguments, memory=LITTLE, **named) -> None:
        query = call_text("episodes", source, *arguments, **named)
        whole = self.db.call("episodes", source, *arguments, **named, **IN_ONE_PIECE)
        self.assert_rows(self.db.rows(query), whole)
        self.assert_always_same(query, memory=memory)

    def test_a_table_of_ties_with_a_pass_for_each_stage(self):
        self.assert_as_in_one_piece(slowed("tied"), 400, 8, max_size=None)

    def test_a_stored_log(self):
        self.db.call("store_log", "tied", "SELECT * FROM tied WHERE case_id > 0")
        self.assert_as_in_one_piece("SELECT * FROM eventmine.log_events WHERE log = 'tied'", 9, 3)

    def test_a_source_that_only_the_leader_can_read(self):
        self.assert_as_in_one_piece("SELECT * FROM tied ORDER BY message DESC", 9, within="1 min")

    def test_a_log_that_is_in_order_until_its_last_rows(self):
        """The whole log is then loaded in pieces, and has to be loaded again."""
        self.db.run("CREATE TABLE late AS SELECT * FROM tied ORDER BY n % 500 = 0, ts, n")
        self.assert_as_in_one_piece(slowed("late"), 9, 3)

    def test_times_in_text(self):
        source = slowed("(SELECT case_id, activity, ts::text, ctid FROM tied) t")
        self.assert_as_in_one_piece(source, 9, within="1 min")

    def test_a_rule_that_needs_all_the_rows(self):
        self.assert_as_in_one_piece(
            "SELECT *, md5(n::text) AS origin FROM tied",
            9,
            3,
            case_id="message = reply_to",
            memory="SET eventmine.max_memory = '4MB';",
        )

    def test_cases_whose_clocks_are_far_larger_than_their_rows(self):
        self.db.run("""
            CREATE TABLE rings AS
            SELECT c AS case_id, step AS origin, 1 AS seq, step % 3 AS activity, step AS ts,
                   step AS sent, step - 1 AS received
            FROM generate_series(0, 119) step, generate_series(1, 200) c""")
        self.assert_as_in_one_piece("rings", 1, 3)

    def test_occurrences_against_the_oracle(self):
        """The copies tie with each other in all but the names of their cases."""
        for number in range(8):
            draw = Random(f"occurrences by case {number}")
            log = random_log(draw, 40, cases=3, activities="ABC")
            mining = replace(random_mining(draw, log), max_size=3)
            order = Order(log.events, mining.max_skew)
            found = order.minimal(range(len(log.events)), mining)
            episode = draw.choice(sorted(found, key=lambda e: sum(map(len, e)))[-5:])
            self.copy_cases(log, 800)
            source = f"SELECT *, case_id || '/' || copy AS name FROM ({slowed('copies')}) c"
            arguments = log.arguments(mining, "max_span", "within", "max_skew")
            listing = partial(
                call_text, "episode_occurrences", source, json.dumps(episode), **arguments
            )
            wanted = listed_by_case(order, found[episode], 800)
            columns = "SELECT occurrence, stage, activity, case_id, origin, seq FROM ({}) o"
            for workers, limit in HALVES[number % 2]:
                last_only = (number // 2 + workers) % 2 == 0
                with self.subTest(number, workers=workers, limit=limit, last_only=last_only):
                    query = columns.format(listing(case_id="name", last_only=last_only))
                    got = self.rows_on_the_engine(query, workers, limit)
                    last = wanted[-1][0]
                    self.assert_rows(got, [r for r in wanted if r[0] == last or not last_only])

    def test_warnings_come_once(self):
        query = call_text("episodes", slowed("tied"), 9, 3)
        wanted = self.db.messages(call_text("episodes", "tied", 9, 3, **IN_ONE_PIECE))
        self.assertEqual(wanted.count("WARNING"), 2)
        for workers, limit in HALVES[1]:
            self.assertEqual(self.db.messages(with_workers(workers) + limit + query), wanted)


class OneLargeCase(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        """Only the leader can read the view, so any workers are those that share the mining."""
        super().setUpClass()
        cls.db.run("""
            CREATE VIEW hosts AS
            SELECT abs(hashint4(n)) % 6 AS origin, n AS seq, n AS ts, n AS sent,
                   CASE WHEN hashint4(-n) % 3 = 0 THEN n - 1 - n % 4 END AS received,
                   nullif(abs(hashint8(n * 7)) % 9, 0) AS activity
            FROM generate_series(1, 7000) n""")

    def mined(self, workers: int, query: str) -> str:
        settings = f"{with_workers(workers)} SET client_min_messages = debug1;"
        got, said = self.db.psql(settings + digest(query), "-At")
        self.assertEqual(ON_WORKERS in said, workers > 0)
        self.assertNotIn(WITHOUT_WORKERS, said)
        self.assertNotEqual(got, "0|\n")
        return got

    def test_workers_change_no_row(self):
        for arguments in [
            {"max_span": 5},
            {"max_span": 4, "max_skew": 6, "last_events": 5000},
            {"within": 6, "max_size": 4, "max_width": 3},
        ]:
            query = call_text("episodes", "hosts", 20, **arguments)
            with self.subTest(query):
                self.assertEqual(len({self.mined(workers, query) for workers in (0, 1, 3)}), 1)

    def test_short_episodes_are_counted_as_among_longer_ones(self):
        for arguments in {"max_span": 5}, {"max_span": 4, "max_skew": 6, "within": 15}:
            short, longer = (
                call_text("episodes", "hosts", 20, max_size=size, **arguments) for size in (3, 4)
            )
            wanted = self.db.rows(f"SELECT * FROM ({longer}) e WHERE size <= 3")
            self.assertEqual({row[2] for row in wanted}, {"serial", "parallel", "mixed"})
            self.assert_rows(self.db.rows(short), wanted)

    def test_the_limit_on_work_is_met_at_the_same_step(self):
        query = call_text("episodes", "hosts", 20, 4)
        steps = least_work(self.db, query)
        for workers in 1, 3:
            verdicts = [
                is_enough(self.db, query, n, with_workers(workers)) for n in (steps - 1, steps)
            ]
            self.assertEqual(verdicts, [False, True])


class Errors(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(CALLS)

    def assert_refused(self, words: str, changes: dict[str, str], rest="", **named) -> None:
        """Each change is an expression for a column of calls."""
        columns = ("case_id", "origin", "seq", "ts", "activity", "sent", "received")
        listed = ", ".join(f"{changes.get(name, name)} AS {name}" for name in columns)
        source = f"SELECT {listed}, own, previous FROM calls {rest}"
        named |= {"max_span": 3, "within": 5}
        wanted = report(self.db, call_text("episodes", source, 1, **named, **IN_ONE_PIECE))
        self.assertRegex(wanted, words)
        # The attributes of a rule that is not made of keys stay in memory.
        little = LITTLE.replace("1MB", "4MB") if "case_id" in named else LITTLE
        for workers, limit in (0, ""), (0, little), (2, little):
            with self.subTest(words, workers=workers, limit=limit):
                query = call_text("episodes", source, 1, **named)
                self.assertEqual(report(self.db, query, with_workers(workers) + limit), wanted)
        listing = call_text("episode_occurrences", source, '[["a"], ["b"]]', **named)
        self.assertEqual(report(self.db, listing, with_workers(1)), wanted)

    def test_each_fault_in_many_cases(self):
        def now_and_then(column: str, value: str) -> dict[str, str]:
            return {column: f"CASE WHEN n % 701 = 0 THEN {value} ELSE {column} END"}

        self.assert_refused("28 events have a null origin", now_and_then("origin", "NULL"))
        self.assert_refused("28 events have no time", now_and_then("ts", "NULL"))
        self.assert_refused("28 events have no time", now_and_then("ts", "NULL"), seq="")
        self.assert_refused("same position", now_and_then("seq", "seq % 2"))
        self.assert_refused("time goes back", now_and_then("ts", "-1"))
        self.assert_refused("send the message", now_and_then("sent", "case_id || '.0'"))
        self.assert_refused("cycle", now_and_then("received", "case_id || '.7'"))

    def test_a_fault_in_the_scan_names_its_row(self):
        seq = "CASE WHEN n % 7001 = 0 THEN 'x' || n ELSE seq::text END"
        self.assert_refused("(?s)x7001.*row 7001 of", {"seq": seq})
        ts = "CASE WHEN n > 9000 THEN '2024-01-01' ELSE ts::text END"
        self.assert_refused("(?s)2024-01-01.*row 9001 of", {"ts": ts})
        received = "CASE WHEN n > 8000 THEN to_jsonb(ARRAY[received]) ELSE to_jsonb(received) END"
        self.assert_refused("(?s)id of one message.*row 8001 of", {"received": received})

    def test_the_earlier_kind_of_fault_wins_and_warnings_come_first(self):
        changes = {
            "received": "CASE WHEN seq = 0 THEN case_id || '.7' ELSE received END",
            "seq": "CASE WHEN case_id = 2222 THEN 1 ELSE seq END",
            "case_id": "nullif(case_id, 5)",
        }
        self.assert_refused('(?s)WARNING.*same position.*case "2222"', changes)

    def test_a_tie_that_nothing_decides(self):
        changes = {"ts": "CASE WHEN case_id % 300 = 0 THEN 1 ELSE ts END", "seq": "'no'"}
        joined = "JOIN generate_series(1, 2500) case_id USING (case_id)"
        self.assert_refused("tie, and nothing says", changes, joined, seq="")

    def test_the_case_of_a_rule_is_called_by_its_number(self):
        changes = {"seq": "CASE WHEN case_id = 2222 THEN 1 ELSE seq END"}
        self.assert_refused(r'case "1\d\d\d"', changes, case_id="own = previous")

    def test_the_first_lamport_timestamp_that_is_too_large(self):
        source = f"SELECT case_id, seq, activity, {2**63 - 3} AS ts FROM calls"
        query = call_text("episode_occurrences", source, '[["a"]]', 1)
        wanted = report(self.db, call_text("episodes", source, 1, 1, **IN_ONE_PIECE))
        self.assertIn("too large", wanted)
        for workers, limit in HALVES[0]:
            self.assertEqual(report(self.db, query, with_workers(workers) + limit), wanted)

    def test_the_limit_on_work_is_met_at_the_same_step(self):
        query = call_text("episodes", slowed("calls"), 1, 4)
        steps = least_work(self.db, query)
        for workers, limit in (0, LITTLE), (1, LITTLE), (3, ""):
            settings = with_workers(workers) + limit
            verdicts = [is_enough(self.db, query, n, settings) for n in (steps - 1, steps)]
            self.assertEqual(verdicts, [False, True])
