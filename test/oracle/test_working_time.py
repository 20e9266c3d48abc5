"""Working time, against adding up each day's shift in SQL."""

from datetime import date, timedelta
from random import Random

from .client import SqlError, literal
from .trace_values import PATH, TraceTest, micros, random_trace

# Each zone, and a day on which its clocks changed. Apia skipped a whole day.
CHANGES = [
    ("Europe/Berlin", date(2024, 3, 31)),
    ("Europe/Berlin", date(2024, 10, 27)),
    ("Europe/Berlin", date(3000, 3, 30)),
    ("America/Sao_Paulo", date(2017, 10, 15)),
    ("Australia/Lord_Howe", date(2023, 4, 2)),
    ("Pacific/Apia", date(2011, 12, 30)),
    ("Asia/Kathmandu", date(1986, 1, 1)),
    ("UTC", date(2000, 1, 1)),
]
HOURS = ["00:00", "01:45", "02:00", "02:30", "03:00", "09:00", "17:00", "22:00:00.5", "24:00"]
BY_DAYS = """
    CREATE FUNCTION by_days(
        since timestamptz, until timestamptz, zone text, opens time, closes time, days int[],
        holidays date[]
    ) RETURNS numeric LANGUAGE sql AS $$
        SELECT CASE WHEN since <= until THEN 1 ELSE -1 END * coalesce(sum(greatest(0,
            extract(epoch FROM least((day + (closes <= opens)::int + closes) AT TIME ZONE zone,
                                     greatest(since, until)))
            - extract(epoch FROM greatest((day + opens) AT TIME ZONE zone,
                                          least(since, until))))), 0)
        FROM generate_series(-5, abs(until::date - since::date) + 5) n,
             LATERAL (SELECT least(since, until)::date + n) d (day)
        WHERE extract(isodow FROM day) = ANY (days) AND day <> ALL (holidays)
    $$"""


class WorkingTime(TraceTest):
    def test_around_changes_of_the_clocks(self):
        """Every row has a calendar of its own, and some shifts open or close in the odd hour."""
        random = Random(0)
        rows = []
        for zone, day in CHANGES * 150:
            reach = random.choice([2, 2, 2, 20, 500]) * 86400
            holidays = [day + timedelta(random.randint(-9, 9)) for _ in range(random.randrange(5))]
            rows.append(
                (
                    zone,
                    day,
                    *(random.randint(-reach, reach) for _ in range(2)),
                    *random.choices(HOURS, k=2),
                    set(random.sample(range(1, 8), random.choice([1, 5, 7, 7]))),
                    "{" + ",".join(map(str, holidays)) + "}",
                )
            )
        types = {"zone": "text", "day": "date", "a": "int", "b": "int", "opens": "time"}
        types |= {"closes": "time", "days": "int[]", "holidays": "date[]"}
        self.db.load("spans", dict(zip(types, zip(*rows, strict=True), strict=True)), types)
        self.db.run(BY_DAYS)
        span = "day + a * interval '1.000001 s', day + b * interval '1 s'"
        hours = "zone, opens, closes, days, holidays"
        ours = f"extract(epoch FROM working_time({span}, calendar({hours})))"
        wrong = f"SELECT * FROM spans WHERE {ours} IS DISTINCT FROM by_days({span}, {hours})"
        for settings in "", "SET eventmine.max_memory = '1MB';":
            self.assertEqual(self.db.rows(wrong, PATH + settings), [])

    def test_a_week_is_forty_hours_at_any_distance(self):
        """400 years are 20,871 weeks, and Berlin's clocks change at night."""
        for since, until, hours in [
            ("2024-01-01", "2024-01-08", 40),
            ("2024-01-01", "200024-01-01", 40 * 20871 * 495),
            ("0001-01-01", "4000-01-01 BC", -40 * 20871 * 10),
        ]:
            length = f"working_time('{since}', '{until}', calendar('Europe/Berlin'))::text"
            self.assertEqual(self.value(length), f"{hours}:00:00")

    def test_a_trace_in_working_time(self):
        random = Random(1)
        self.load_traces([random_trace(random, ["a", "b"], 0.1) for _ in range(80)])
        calendar = "calendar('America/New_York', '22:00', '06:00', '{1,3,5,6}', '{1999-12-31}')"
        moved = [
            f"{micros('started(trace)')} + {micros(f'working_time(started(trace), {time}, c)')}"
            for time in ("started", "ts")
        ]
        rest = f"FROM t, {calendar} c, trace_events({{}}) ORDER BY n, seq"
        got, wanted = (
            self.db.rows(
                f"SELECT n, activity, {a} AS a, {b} AS b {rest.replace('{}', trace)}", PATH
            )
            for (a, b), trace in [
                (map(micros, ("started", "ts")), "in_working_time(trace, c)"),
                (moved, "trace"),
            ]
        )
        self.assertGreater(len(wanted), 300)
        self.assert_rows(got, wanted)

    def test_the_json_form(self):
        made = "calendar('Asia/Tokyo', days => '{7,1,1}', holidays => '{2024-12-25,2024-01-01}')"
        self.assertEqual(
            self.value(made, "SET DateStyle = German;"),
            {
                "version": 1,
                "time_zone": "Asia/Tokyo",
                "opens": "09:00:00",
                "closes": "17:00:00",
                "days": [1, 7],
                "holidays": ["2024-01-01", "2024-12-25"],
            },
        )

    def test_refusals(self):
        def changed(json: str) -> str:
            return f"working_time(now(), now(), calendar('UTC') || {literal(json)})"

        for expression, error in [
            ("calendar('Berlin')", 'time_zone "Berlin" is not known'),
            ("calendar('localtime')", "depends on the server's machine"),
            ("calendar('UTC', days => '{0,1}')", "0 in days is not a day"),
            ("calendar('UTC', holidays => '{NULL}')", "no element of holidays may be null"),
            ("calendar('UTC', holidays => '{infinity}')", "must not be infinite"),
            ("working_time(now(), 'infinity', calendar('UTC'))", "until must not be infinite"),
            ("working_time(now(), now(), '{}')", "calendar.version is missing"),
            (changed('{"version": 2}'), "calendar.version must be 1"),
            (changed('{"lunch": "12:00"}'), "calendar.lunch"),
            (changed('{"opens": "now"}'), "calendar.opens must be a time of day"),
            (changed('{"days": [1.5]}'), r"calendar.days\[0\] must be a whole number"),
            (changed('{"holidays": ["01-02-2024"]}'), r"calendar.holidays\[0\] must be a date"),
        ]:
            with self.subTest(expression), self.assertRaisesRegex(SqlError, error):
                self.value(expression)
