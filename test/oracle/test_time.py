"""Every area reads ts, and the text keys of order_by, in one way."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from random import Random

from .client import DatabaseTest, SqlError, call_text, literal

START = datetime(2024, 3, 30, tzinfo=UTC)
WRITTEN_AS = {
    "text": "t",
    "varchar": "t::varchar",
    "char": "t::char(60)",
    "jsonb": "to_jsonb(t)",
    "json": "to_json(t)",
}


def events(times: list[str | None], form: str = "t") -> str:
    """A source of one case. Its activities are e0, e1 and so on."""
    return f"""SELECT 1 AS case_id, 'e' || n - 1 AS activity, {form} AS t
               FROM unnest({literal(times)}) WITH ORDINALITY AS v (t, n)"""


def iso_time(random: Random, nanoseconds: int) -> str:
    offset = random.choice([None, 0, 330, -480])
    instant = START + timedelta(seconds=nanoseconds // 10**9)
    local = instant.astimezone(timezone(timedelta(minutes=offset or 0)))
    zone = "" if offset is None else local.isoformat()[19:] if offset else "Z"
    fraction = f".{nanoseconds % 10**9:09}".rstrip("0").rstrip(".")
    return f"{local:%Y-%m-%d}{random.choice('T ')}{local:%H:%M:%S}{fraction}{zone}"


class Time(DatabaseTest):
    def orders(self, source: str, **named: object) -> list[list[str]]:
        """The activities as the process, correlation, patterns and episodes each order them."""
        every_row = "PATTERN ANY x"
        queries = [
            f"SELECT unnest(variant) FROM ({call_text('variants', source, **named)}) q",
            "SELECT unnest(events) FROM "
            f"({call_text('process_instances', source, 'case_id', 'activity', **named)}) q",
            "SELECT event_id FROM "
            f"({call_text('match_events', source, every_row, event_id='activity', **named)}) q",
        ]
        results = self.db.results(queries, "SET TimeZone = 'Asia/Kolkata';")
        return [[name for (name,) in rows] for rows in results]

    def assert_order(self, source: str, keys: list, **named: object) -> None:
        wanted = [f"e{n}" for n in sorted(range(len(keys)), key=keys.__getitem__)]
        for got in self.orders(source, **named):
            self.assert_rows(got, wanted)
        if named.get("order_by") is None and all(abs(key) < 2**63 for key in keys):
            stages = str([[name] for name in wanted]).replace("'", '"')
            found = self.db.call("episode_occurrences", source, stages, len(keys), **named)
            self.assertEqual(len(found), len(keys))

    def refusals(self, source: str, **named: object) -> list[str]:
        calls = [
            call_text("dfg", source, **named),
            call_text("align", source, '{"version": 1}', **named).replace(
                """'{"version": 1}'""", """eventmine.model_from_tree($$'e0'$$)"""
            ),
            call_text("process_instances", source, "case_id", None, **named),
            call_text("count_matches", source, "PATTERN SEQ(ANY a, ANY b)", **named),
            call_text("store_log", "l", source, **named),
        ]
        if "order_by" not in named:
            calls.append(call_text("episodes", source, 1, 2, **named))
        messages = []
        for call in calls:
            with self.assertRaises(SqlError, msg=call) as caught:
                self.db.run(call)
            messages.append(str(caught.exception))
        return messages

    def test_iso_text_orders_as_times_to_the_nanosecond(self):
        for seed, (name, form) in enumerate(WRITTEN_AS.items()):
            random = Random(seed)
            keys = [random.randrange(9) * random.choice([1, 400, 10**8, 10**13]) for _ in range(40)]
            source = events([iso_time(random, key) for key in keys], form)
            with self.subTest(written_as=name):
                self.assert_order(source, keys, ts="t")
                self.assert_order(source, keys, ts=None, order_by=["case_id", "t"])

    def test_a_later_dot_hides_no_digits_below_the_microsecond(self):
        for ending in " p.m.", "+01:00 (G.M.T.)":
            times = [f"2024-03-02 10:00:00.123456{digit}{ending}" for digit in (9, 0, 4)]
            self.assert_order(events(times), [9, 0, 4], ts="t")

    def test_iso_text_gives_the_durations_of_a_cast(self):
        random = Random(1)
        times = [iso_time(random, random.randrange(10**12) * 100) for _ in range(200)]
        self.assert_rows(
            self.db.call("dfg", events(times), ts="t", before="SET TimeZone = 'Asia/Tokyo';"),
            self.db.call("dfg", events(times, "t::timestamptz"), ts="t"),
        )

    def test_text_of_numbers_orders_as_numbers(self):
        small = ["10", "9", " 100 ", "-2.5", "+3", "1e3", "2.50", "2.5", ".5", "-0", "007"]
        for numbers in small, [*small, "1" + "0" * 30, "9" * 30, "1e-30", "2e-31"]:
            keys = [Decimal(number) for number in numbers]
            for name, form in WRITTEN_AS.items():
                with self.subTest(written_as=name, numbers=len(numbers)):
                    self.assert_order(events(numbers, form), keys, ts="t")
                    self.assert_order(events(numbers, form), keys, ts=None, order_by=["t"])

    def test_other_keys_sort_as_text(self):
        for words in (
            ["9", "10", "10a"],
            ["", "b", " ", "a"],
            ["1.2.3", "1.10.1"],
            ["8:45", "b1", "a1", "May"],
        ):
            with self.subTest(words=words):
                self.assert_order(events(words), words, ts=None, order_by=["t"])

    def test_other_text_is_no_time(self):
        for first, other in (
            ("2024-03-02", "02.03.2024"),
            ("2024-03-02", "2024-02-30"),
            ("2024-03-02", "17"),
            ("17", "2024-03-02"),
            ("17", "n/a"),
            ("8:45", "8:45"),
        ):
            for message in self.refusals(events([first, other]), ts="t"):
                with self.subTest(other=other):
                    self.assertRegex(message, f'(?s)"{other}".*to_timestamp.*order_by')
            with self.assertRaisesRegex(SqlError, "to_timestamp"):
                self.db.call("suggest_cases", events([first, other]), ts="t")

    def test_a_key_that_looks_like_times_is_refused(self):
        for values in (
            ["28.04.2023", "02.05.2023"],
            ["13/03/2024 10:00", None, "", "3/1/2024 9:00"],
            ["March 13, 2024", "open", "April 1, 2024"],
            ["8:45", "13:10"],
            ["28.04.2023", "-", "-", "n/a"],
            ["9/5/23 noon", "10/5/23 noon"],
            ["May 2023", "5/2023"],
            ["9 AM", "9h30"],
            ["Apr 28 10:00:00", "9 May"],
            ["2024-03-02", "open", "closed"],
        ):
            for message in self.refusals(events(values), ts=None, order_by=["t"]):
                with self.subTest(values=values):
                    self.assertIn("to_timestamp", message)

    def test_missing_times_are_counted_in_an_error(self):
        for times, form in (
            (["2024-03-02", None, "infinity", "-infinity"], "t::timestamptz"),
            (["2024-03-02", None, "infinity", "-infinity"], "t::date"),
            (["1", None, "NaN", "infinity"], "t::float8"),
            (["1", None, "NaN", "-infinity"], "t::numeric"),
            (["2024-03-02", None, "", " "], "t"),
            (['"2024-03-02"', None, "null", '""'], "t::jsonb"),
        ):
            for named in {}, {"order_by": ["case_id", "t"]}:
                source = events(times * 2, form)
                for message in self.refusals(source, ts="t", **named):
                    with self.subTest(form=form, named=named):
                        self.assertRegex(message, r"(?s)6 events have no time.*row 2 .*WHERE")

    def test_a_row_in_no_case_needs_no_time(self):
        source = """SELECT * FROM (VALUES ('1', 'b', 2), (NULL, 'a', NULL), ('', 'a', NULL),
                    ('1', 'a', 1)) v (case_id, activity, ts)"""
        self.assertEqual(self.db.call("variants", source), [(["a", "b"], 1, 1)])
        pattern = "PATTERN SEQ(a x, b y) WHERE [case_id] WITHIN 5"
        self.assertEqual(self.db.call("count_matches", source, pattern), [(1,)])
        with self.assertRaisesRegex(SqlError, "2 events have no time"):
            self.db.call(
                "count_matches", source, pattern.replace("WHERE", "WHERE strict-contiguity AND")
            )
        self.assertIn("a -> b", [row[0] for row in self.db.call("episodes", source, 1, 2)])

    def test_what_gives_no_durations_says_why(self):
        for times, words in (["1", "2"], "epoch"), (["2024-03-02", "soon"], "to_timestamp"):
            call = call_text("dfg", events(times), ts="t", order_by=["activity"])
            self.assertIn(words, self.db.messages(call))
            self.assertEqual(self.db.rows(call)[0][4:], (None,) * 4)

    def test_lengths_are_read_alike_in_patterns_and_episodes(self):
        source = events(["2024-03-02 10:00", "2024-03-02 11:20"])

        def calls(length: str) -> list[str]:
            pattern = f"PATTERN SEQ(e0 a, e1 b) WITHIN '{length}'"
            mined = call_text("episodes", source, 1, within=length, ts="t")
            return [
                call_text("count_matches", source, pattern, ts="t"),
                f"SELECT count(*) FROM ({mined}) e WHERE size = 2",
            ]

        for length, fits in ("1 hour, 21 min", 1), ("80 min", 0), ("4801", 1), ("PT1H21M", 1):
            self.assertEqual(self.db.results(calls(length)), [[(fits,)]] * 2, length)
        for length in (
            "1 hour * 2",
            "1,5 hours",
            "1 day / 2",
            "(2 hours)",
            "1 hour + 2",
            "2 + 1 hour",
        ):
            for call in calls(length):
                with self.assertRaisesRegex(SqlError, "must be one length"):
                    self.db.run(call)


class Windows(DatabaseTest):
    ABSENCE = "PATTERN SEQ(pick a, !pack b) WITHIN 1 hour"

    def count(self, rows: str, pattern: str, zone: str = "UTC", **named: object) -> int:
        source = f"SELECT * FROM (VALUES {rows}) v (activity, ts)"
        before = f"SET TimeZone = '{zone}';"
        return self.db.call("count_matches", source, pattern, before=before, **named)[0][0]

    def test_time_has_passed_until_now_or_the_last_row(self):
        recent = "('pick', now() - interval '10 min')"
        self.assertEqual(self.count(recent, self.ABSENCE), 0)
        self.assertEqual(self.count(recent, self.ABSENCE, since="2020-01-01"), 0)
        self.assertEqual(self.count("('pick', now() - interval '61 min')", self.ABSENCE), 1)
        self.assertEqual(self.count(f"{recent}, ('other', now() + '1 h')", self.ABSENCE), 1)
        self.assertEqual(self.count("('pick', 5)", "PATTERN SEQ(pick a, !pack b) WITHIN 9"), 1)

    def test_an_open_window_gives_its_greedy_match_but_in_a_poll(self):
        rows, pattern = "('pick', now()), ('pick', now())", "PATTERN pick+ GREEDY a[] WITHIN 1 hour"
        self.assertEqual(self.count(rows, pattern), 2)
        self.assertEqual(self.count(rows, pattern, since="2020-01-01"), 0)

    def test_a_timestamp_outside_utc_is_refused_only_where_its_clock_matters(self):
        def ago(length: str) -> str:
            return f"('pick', now() AT TIME ZONE 'UTC' - interval '{length}')"

        self.assertEqual(self.count(ago("2 days"), self.ABSENCE, "America/Denver"), 1)
        self.assertEqual(self.count(ago("10 min"), self.ABSENCE, "America/Denver"), 0)
        for zone, length in ("America/Denver", "3 hours"), ("Asia/Tokyo", "10 min"):
            with self.assertRaisesRegex(SqlError, "AT TIME ZONE"):
                self.count(ago(length), self.ABSENCE, zone)
        for bound in "since", "as_of":
            with self.assertRaisesRegex(SqlError, "AT TIME ZONE"):
                self.count(ago("2 days"), self.ABSENCE, "Europe/London", **{bound: "2020-01-01"})

    def test_a_poll_reads_its_range_and_the_rows_with_no_time(self):
        self.db.run("""
            CREATE TABLE scans AS
            SELECT timestamptz '2024-01-01Z' + n * interval '1 s' AS ts, 'pick' AS activity,
                   jsonb '{}' AS j
            FROM generate_series(1, 20000) n;
            CREATE INDEX ON scans (ts); ANALYZE scans""")
        pattern = "PATTERN pick a WHERE a.j.fault IS NULL WITHIN 1 second"
        poll = call_text("count_matches", "scans", pattern, since="2024-01-01 05:33:10Z")
        read = "SELECT seq_tup_read + idx_tup_fetch < 100 FROM pg_stat_xact_user_tables"
        self.assertEqual(self.db.run(f"BEGIN; {poll}; {read} WHERE relname = 'scans'"), "10\nt\n")
        self.db.run("INSERT INTO scans VALUES (NULL, 'pick'), ('-infinity', 'pick')")
        with self.assertRaisesRegex(SqlError, "2 events have no time"):
            self.db.run(poll)
