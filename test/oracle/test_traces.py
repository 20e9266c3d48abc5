"""The type trace: its forms, and its functions against their definitions."""

import json
import tempfile
from itertools import pairwise, product
from random import Random

from .client import Database, SqlError, call_text, literal, with_workers
from .shared_database import SharedDatabaseTest
from .trace_values import (
    NAMES,
    PATH,
    Event,
    TraceTest,
    as_json,
    events_of,
    iso,
    micros,
    minus,
    nulls_last,
    random_trace,
    text_of,
    wait,
)

EXAMPLE = (
    '[{"activity": "check", "started": "2024-03-01T09:00:00Z", "ts": "2024-03-01T09:20:00.5Z"},'
    ' {"activity": "pay"}, {}]'
)
# The form in docs/storage.md. Values that users have stored depend on it.
EXAMPLE_BYTES = "01 06 03 03 0b 06636865636b 04706179 00 000102 03 80eaf1e6b12c e8c59201"
IN_PARALLEL = with_workers(2) + "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"


def places(trace: list[Event], activity: str) -> list[int]:
    return [place for place, event in enumerate(trace) if event.activity == activity]


def ordered_pairs(trace: list[Event], a: str, b: str) -> list[tuple[int, int]]:
    return [(i, j) for i, j in product(places(trace, a), places(trace, b)) if i < j]


def many_traces(seed: int, untimed: float = 0.1) -> tuple[list[list[Event]], list[str]]:
    random = Random(seed)
    names = random.sample(NAMES[:-1], 3)
    return [random_trace(random, [*names, None], untimed) for _ in range(60)], names


class SharedTest(SharedDatabaseTest, TraceTest):
    def assert_refused(self, expression: str, error: str) -> None:
        self.assert_error(f"{PATH} SELECT {expression}", error)


class Forms(SharedTest):
    def test_the_text_depends_on_no_setting(self):
        odd = "SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY';"
        elsewhere = EXAMPLE.replace("T09:00:00Z", " 14:45+0545").replace("{}", '{"ts": null}')
        for text in EXAMPLE, elsewhere:
            self.assertEqual(self.value(f"{literal(text)}::trace::text", odd), EXAMPLE)

    def test_json_nests_it(self):
        nested = self.value(f"to_jsonb(ARRAY[{literal(EXAMPLE)}::trace])")
        self.assertEqual(nested, [json.loads(EXAMPLE)])

    def test_the_stored_form_is_as_documented(self):
        sent = self.value(f"encode(_trace_send({literal(EXAMPLE)}), 'hex')")
        self.assertEqual(sent, EXAMPLE_BYTES.replace(" ", ""))

    def test_the_first_and_the_last_times_are_read_back(self):
        times = "'4714-11-24 00:00Z BC'", "'294276-12-31 23:59:59.999999Z'"
        made = (
            f"(SELECT trace_agg('a', ts) FROM unnest(ARRAY[{', '.join(times)}]::timestamptz[]) ts)"
        )
        for again in f"{made}::text::trace", f"{made}::jsonb::trace":
            self.assertTrue(
                self.value(f"(started({again}), ended({again})) = ({', '.join(times)})")
            )

    def test_text_and_binary_keep_every_event(self):
        traces, _ = many_traces(0)
        traces.append([Event(f"step {n}", None, n) for n in range(257)])
        self.load_traces(traces)
        self.assert_each(events_of("trace::text::trace"), traces)

        # With so many names, the number of each takes four bytes.
        self.db.run(f"""{PATH} INSERT INTO t SELECT 999, trace_agg(n::text, to_timestamp(n))
                                            FROM generate_series(1, 66000) n""")
        with tempfile.NamedTemporaryFile() as file:
            self.db.run(
                f"\\copy t TO {file.name} BINARY\nTRUNCATE t;\n\\copy t FROM {file.name} BINARY"
            )
        self.assert_each(events_of("trace"), traces, "FROM t WHERE n < 999 ORDER BY n")
        is_right = "activity = seq::text AND ts = to_timestamp(seq)"
        rest = f"FROM t, trace_events(trace::text::trace) WHERE n = 999 AND {is_right}"
        self.assert_each("count(*)", [66000], rest)

    def test_the_binary_forms_cross_encodings(self):
        windows = Database(f"{self.db.name}_windows")
        self.db.run(
            f"CREATE DATABASE {windows.name} TEMPLATE template0 ENCODING WIN1252 LOCALE 'C'"
        )
        self.addCleanup(windows.drop)

        # The euro sign comes before é in Windows-1252, and after it in UTF-8.
        trace = literal('[{"activity": "€"}, {"activity": "é"}]')
        table = (
            f"CREATE TABLE pair AS SELECT t, graph_agg(t) FROM CAST({trace} AS trace) t GROUP BY 1;"
        )
        shown = f"{PATH} SELECT t, graph_agg, _trace_send(t) FROM pair"
        windows.run(f"CREATE EXTENSION eventmine; {PATH} {table}")
        self.db.run(PATH + table)
        self.assertEqual(windows.run(shown), self.db.run(shown))
        with tempfile.NamedTemporaryFile() as file:
            self.db.run(f"\\copy pair TO {file.name} BINARY")
            windows.run(f"\\copy pair FROM {file.name} BINARY")
        self.assertEqual(windows.run(shown), 2 * self.db.run(shown))

        # A graph with a name that has no form in UTF-8 could not be dumped.
        made = "SELECT graph_cases(graph_agg(t)) FROM (SELECT trace_agg(E'\\x81', now()) t) one"
        with self.assertRaisesRegex(SqlError, "no equivalent"):
            windows.run(PATH + made)

    def test_wrong_text_is_refused_by_its_place(self):
        for text, error in [
            ("{}", "expected an array of events, not {"),
            ("[{}, 1]", "(?s)expected an object, not 1.*event 2"),
            ("[{},]", "expected an object, not ]"),
            ("[{}", "the text ends where a comma"),
            ("[] []", "expected the end of the text"),
            ('[{"activity": 5}]', "expected a string, not 5"),
            ('[{"Activity": "a"}]', 'only activity, started and ts, not "Activity"'),
            ('[{"activity": "a", "activity": "b"}]', "activity is given twice"),
            ('[{"activity": "\\u0000"}]', "Unicode escape"),
            ('[{"ts": "2024-03-01T09:00:00"}]', "ts must be an ISO 8601 time with an offset"),
            ('[{"ts": "2024 03-01"}]', "ts must be an ISO 8601 time with an offset"),
            ('[{"started": "01-03-2024 09:00Z"}]', "started must be an ISO 8601 time"),
            ('[{}, {}, {"ts": "2023-02-29T09:00Z"}]', "(?s)out of range.*event 3"),
            ('[{"started": "2024-03-02T00:00Z", "ts": "2024-03-01T00:00Z"}]', "done before"),
        ]:
            self.assert_refused(f"{literal(text)}::trace", error)

    def test_wrong_bytes_are_refused(self):
        self.db.run("CREATE TABLE received (t eventmine.trace)")
        for written, error in [
            ("02 00 00 00 00", "version 2"),
            ("01 00 00 00 00 00", "another way"),  # a byte to spare
            ("01 00 02 02 04 0261 0261 0001", "another way"),  # one name twice
            ("01 00 02 02 04 0261 0262 0100", "another way"),  # names out of order
            ("01 00 01 01 02 0261 01", "no name"),
            ("01 00 01 01 02 02ff 00", "invalid byte sequence"),
            ("01 00 01 01 02 0200 00", "invalid byte sequence"),
            ("01 01 01 01 01 00 00", "cut short"),
            ("01 01 01 01 01 00 00 feffffffffffffffff01", "infinite or out of range"),
            ("01 00 ffffff7f 00 00", "too large"),
        ]:
            data = bytes.fromhex(written)
            with self.subTest(written), tempfile.NamedTemporaryFile() as file:
                file.write(
                    b"PGCOPY\n\xff\r\n\0" + bytes(8) + b"\0\1" + len(data).to_bytes(4, "big")
                )
                file.write(data + b"\xff\xff")
                file.flush()
                self.assert_error(f"\\copy received FROM {file.name} BINARY", error)

    def test_order_and_equality(self):
        traces, _ = many_traces(1)
        traces += [[e._replace(started=None) for e in trace] for trace in traces]
        traces += [trace[:-1] for trace in traces]
        self.load_traces(traces)

        def key(trace):
            return [nulls_last(e.activity) for e in trace], [nulls_last(*e[1:]) for e in trace]

        distinct = sorted({tuple(trace) for trace in traces}, key=key)
        ranks = [distinct.index(tuple(trace)) + 1 for trace in traces]
        self.assert_each("dense_rank() OVER (ORDER BY trace)", ranks)
        for method in "sort", "hashagg":
            groups = "(SELECT count(*) FROM (SELECT FROM t GROUP BY trace) g)"
            self.assertEqual(self.value(groups, f"SET enable_{method} = off;"), len(distinct))
        for sign, holds in ("<", int.__lt__), ("<=", int.__le__), ("<>", int.__ne__):
            wanted = [holds(rank, ranks[5]) for rank in ranks]
            self.assert_each(f"trace {sign} (SELECT trace FROM t WHERE n = 5)", wanted)

    def test_a_trace_that_could_not_be_dumped_is_refused(self):
        wide = "(SELECT trace_agg(repeat('x', 20000), NULL, n) FROM generate_series(1, {}) n)"
        self.assertEqual(self.value(f"event_count({wide.format(49000)})"), 49000)
        self.assert_refused(f"event_count({wide.format(51000)})", "more than 1GB as text")


class Reading(SharedTest):
    def test_the_whole(self):
        traces, _ = many_traces(2)
        self.load_traces(traces)
        first = [min((e.begin for e in t if e.begin is not None), default=None) for t in traces]
        last = [max((e.end for e in t if e.end is not None), default=None) for t in traces]
        step = ", ".join(
            ["seq, from_activity, to_activity", *map(micros, ("from_ts", "to_ts", "wait"))]
        )
        for expression, wanted in {
            "variant(trace)": [[e.activity for e in t] for t in traces],
            "event_count(trace)": list(map(len, traces)),
            "first_activity(trace)": [t[0].activity if t else None for t in traces],
            "last_activity(trace)": [t[-1].activity if t else None for t in traces],
            micros("started(trace)"): first,
            micros("ended(trace)"): last,
            micros("duration(trace)"): list(map(minus, last, first)),
            f"ARRAY(SELECT json_build_array({step}) FROM steps(trace))": [
                [
                    (n, a.activity, b.activity, a.ts, b.begin, wait(a, b))
                    for n, (a, b) in enumerate(pairwise(t), 1)
                ]
                for t in traces
            ],
        }.items():
            self.assert_each(expression, wanted)

    def test_activities_and_pairs_of_them(self):
        for seed in range(2):
            traces, names = many_traces(seed)
            self.load_traces(traces)
            for a in [*names, "absent"]:
                ends = [[t[place].end for place in places(t, a)] for t in traces]
                given = f"(trace, {literal(a)})"
                self.assert_each(f"event_count{given}", list(map(len, ends)))
                self.assert_each(micros(f"first_time{given}"), [(e or [None])[0] for e in ends])
                self.assert_each(micros(f"last_time{given}"), [(e or [None])[-1] for e in ends])
                for b in names[:2]:
                    self.check_pair(traces, a, b)

    def check_pair(self, traces, a, b):
        given = f"(trace, {literal(a)}, {literal(b)})"
        found = [(t, ordered_pairs(t, a, b)) for t in traces]
        self.assert_each(f"follows{given}", [bool(pairs) for _, pairs in found])
        wanted = [any(j == i + 1 for i, j in pairs) for _, pairs in found]
        self.assert_each(f"directly_follows{given}", wanted)
        wanted = [minus(t[p[0][1]].end, t[p[0][0]].end) if p else None for t, p in found]
        self.assert_each(micros(f"time_between{given}"), wanted)
        wanted = [t[p[0][0] : p[-1][1] + 1] if p else None for t, p in found]
        self.assert_each(events_of(f"crop{given}"), wanted)


class Cutting(SharedTest):
    def assert_made(self, expression, wanted):
        """A trace that is cut must equal one that is typed, which needs the same stored form."""
        self.assert_each(events_of(expression), wanted)
        self.assert_each(f"({expression}) = ({expression})::text::trace", [True] * len(wanted))

    def test_activities_and_prefixes(self):
        traces, names = many_traces(3)
        self.load_traces(traces)
        for some in [], [None], [names[0], "absent", names[0]], [*names, None]:
            for function, kept in ("keep_activities", True), ("drop_activities", False):
                wanted = [[e for e in t if (e.activity in some) == kept] for t in traces]
                self.assert_made(f"{function}(trace, {literal(some)})", wanted)
        for n in 0, 1, 4, 99:
            self.assert_made(f"prefix(trace, {n})", [t[:n] for t in traces])

    def test_as_of(self):
        traces, _ = many_traces(4, untimed=0)
        self.load_traces(traces)
        for then in Random(4).sample([e.end for t in traces for e in t], 5):
            begun = [[e for e in t if e.begin <= then] for t in traces]
            wanted = [[e._replace(ts=None) if e.end > then else e for e in t] for t in begun]
            self.assert_made(f"as_of(trace, '{iso(then)}')", wanted)

    def test_merging(self):
        traces = [sorted(t, key=lambda e: e.begin) for t in many_traces(5, untimed=0)[0]]
        self.load_traces(traces)
        for other in max(traces, key=len), []:
            wanted = [sorted(t + other, key=lambda e: e.begin) for t in traces]
            self.assert_made(f"trace || {literal(text_of(other))}::trace", wanted)

    def test_refusals(self):
        untimed = f"{literal(EXAMPLE)}::trace"
        for expression, error in [
            (f"as_of({untimed}, now())", 'event 2, "pay", has none'),
            (f"'[]' || {untimed}", 'event 2, "pay", has none'),
            (f"prefix({untimed}, -1)", "n must be between 0"),
        ]:
            self.assert_refused(expression, error)


def assembled(rows: list[tuple[Event, int | None]]) -> list[Event]:
    order = sorted(
        rows, key=lambda r: nulls_last(r[0].begin, r[1], r[0].activity, r[0].ts, r[0].started)
    )
    return [event for event, _ in order]


def paired(rows: list[tuple[Event, int, str | None]]) -> list[Event]:
    events: list[list] = []
    for row, seq, word in sorted(rows, key=lambda r: (r[0].ts, r[1], str(r[2]).lower() != "start")):
        waiting = [e for e in events if e[0].activity == row.activity and e[0].ts is None]
        if str(word).lower() == "start":
            events.append([Event(row.activity, row.ts), seq])
        elif word != "suspend" and waiting:
            waiting[0][0] = waiting[0][0]._replace(ts=row.ts)
        elif word != "suspend":
            events.append([row, seq])
    return assembled(events)


class Making(SharedTest):
    def load_rows(self, cases, random):
        rows = [(n, *event, *more) for n, case in enumerate(cases) for event, *more in case]
        random.shuffle(rows)
        names = ["n", "activity", "started", "ts", "seq", "word"]
        columns = dict(zip(names, zip(*rows, strict=True), strict=False))
        columns |= {time: list(map(iso, columns[time])) for time in ("started", "ts")}
        types = {"n": "int", "started": "timestamptz", "ts": "timestamptz", "seq": "bigint"}
        self.db.load("e", columns, types)

    def assert_any_plan(self, aggregate, wanted):
        """Combining is made cheap, or the planner would not share out such small groups."""
        for function in "_trace_serialize", "_trace_combine":
            self.db.run(f"ALTER FUNCTION eventmine.{function} COST 1")
        slowly = "ctid::text NOT LIKE '%,1)' OR pg_sleep(0.002) IS NOT NULL"
        made = f"SELECT n, {aggregate} AS t FROM e WHERE {slowly} GROUP BY n"
        query = f"SELECT {events_of('t')} FROM ({made} OFFSET 0) g ORDER BY n"
        for plan, settings in [
            ("HashAggregate", "SET enable_sort = off;"),
            ("GroupAggregate", "SET enable_hashagg = off;"),
            ("Partial", f"{IN_PARALLEL} SET cpu_operator_cost = 1; ANALYZE e;"),
        ]:
            with self.subTest(aggregate, plan=plan):
                self.assertIn(plan, self.db.run(f"{PATH} {settings} EXPLAIN {made}"))
                got = [trace for (trace,) in self.db.rows(query, PATH + settings)]
                self.assert_rows(got, as_json(wanted))

    def test_the_order_of_the_rows_never_matters(self):
        random = Random(6)
        many = [*NAMES, *(f"step {n}" for n in range(150))]
        cases = [
            [
                (event, random.choice([None, -(2**63), 0, 1, 2**63 - 1]))
                for _ in range(9)
                for event in random_trace(random, many if n == 0 else NAMES, untimed=n % 5 == 1)
            ]
            for n in range(25)
        ]
        self.load_rows(cases, random)
        self.assert_any_plan("trace_agg(activity, ts, seq, started)", list(map(assembled, cases)))
        points = [[(Event(e.activity, None, e.end), seq) for e, seq in case] for case in cases]
        wanted = list(map(assembled, points))
        self.assert_any_plan("trace_agg(activity, coalesce(ts, started), seq)", wanted)

    def test_lifecycles(self):
        random = Random(7)
        words = ["start", "START", "start", "complete", "Complete", "ate_abort", "suspend", None]
        cases = [
            [
                (
                    Event(random.choice(NAMES[-3:]), None, random.randrange(9)),
                    random.randrange(3),
                    word,
                )
                for word in random.choices(words, k=random.choice([1, 4, 200]))
            ]
            for _ in range(30)
        ]
        self.load_rows(cases, random)
        self.assert_any_plan("lifecycle_agg(activity, ts, seq, word)", list(map(paired, cases)))

    def test_windows_and_grouping_sets(self):
        rows = "generate_series(1, 6) n, chr(97 + n % 3) a, to_timestamp(-n) ts"
        word = "array_to_string(variant({}), '')"
        for frame, wanted in [
            ("UNBOUNDED", ["b", "cb", "acb", "bacb", "cbacb", "acbacb"]),
            ("1", ["b", "cb", "ac", "ba", "cb", "ac"]),
        ]:
            window = f"trace_agg(a, ts) OVER (ORDER BY n ROWS {frame} PRECEDING)"
            self.assert_each(word.format(window), wanted, f"FROM {rows} ORDER BY n")
        rest = f"FROM {rows} GROUP BY ROLLUP (n % 2) ORDER BY n % 2"
        self.assert_each(word.format("trace_agg(a, ts)"), ["abc", "cab", "acbacb"], rest)

    def test_no_rows_give_null(self):
        self.assertIsNone(self.value("trace_agg('a', now()) WHERE false"))

    def test_refusals(self):
        two = "FROM (VALUES ('b', now(), 1), ('a', now(), 2)) v (a, ts, n)"
        for aggregate, error in [
            ("trace_agg(a, ts)", '(?s)"a" and "b" of one case tie.*seq'),
            ("trace_agg(a, NULL)", "Neither has a time"),
            ("trace_agg(a, CASE n WHEN 1 THEN ts END, n)", '"a" has no time, but others'),
            ("lifecycle_agg(a, CASE n WHEN 1 THEN ts END, n, 'start')", '"a" has no time'),
            ("trace_agg(a, '-infinity', n)", "infinite"),
            ("trace_agg(a, ts, n, ts + '1 s')", "done before it has started"),
            ("lifecycle_agg(a, ts, n, 'done')", '"done" is not a lifecycle transition'),
        ]:
            self.assert_refused(f"{aggregate} {two}", error)

    def test_memory_bounds_each_trace_and_not_all(self):
        rows = "SELECT trace_agg('a', NULL, n) FROM generate_series(1, 60000) n GROUP BY n % {}"
        little = "SET eventmine.max_memory = '1MB'; SET enable_sort = off;"
        self.assertEqual(self.value(f"count(trace_agg) FROM ({rows.format(100)}) g", little), 100)
        self.assert_error(PATH + little + rows.format(1), "max_memory")


class AsSource(SharedTest):
    def test_traces_give_what_their_events_give(self):
        self.db.run(f"""
            SELECT setseed(0.8); DROP TABLE IF EXISTS e;
            CREATE TABLE e AS
            SELECT floor(random() * 3000)::int AS case_id,
                   ({literal(NAMES[:4])})[1 + floor(random() ^ 3 * 5)] AS activity,
                   to_timestamp(floor(random() * 40) * 1000) AS ts
            FROM generate_series(1, 30000)""")
        self.db.run(f"CREATE TABLE made AS {call_text('traces', 'e')}")
        model = self.value("model_from_tree($$->('a', *('a', 'B'), X('ab', tau))$$)::text")
        calls = dict.fromkeys(
            ["dfg", "activities", "variants", "cases", "traces", "discover_tree"], ()
        )
        for function, more in (calls | {"align": (model,), "deviations": (model,)}).items():
            query = "SELECT r FROM ({}) r".format
            wanted = self.db.run(query(call_text(function, "e", *more))).splitlines()
            for settings in "", with_workers(2) + "SET eventmine.max_memory = '1MB';":
                got = self.db.run(settings + query(call_text(function, "made", *more)))
                with self.subTest(function, settings=settings):
                    self.assert_rows(got.splitlines(), wanted)

    def test_names_and_numbers(self):
        self.load_traces([[Event("a")], None, [], [Event("a", 5, 7), Event("b", None, 9)]])
        for source, named, wanted in [
            ("t", {}, ["1", "2", "3"]),
            ("SELECT n AS id, trace FROM t", {}, ["1", "2", "3"]),
            ("t", {"case_id": "n"}, ["0", "2", "3"]),
            ("SELECT nullif(n / 2, 0) AS case_id, trace FROM t", {}, [None, "1", "1"]),
            (
                "SELECT n, -n AS m, trace FROM t ORDER BY m",
                {"case_id": "n AND m"},
                ["(3,-3)", "(2,-2)", "(0,0)"],
            ),
            ("SELECT trace, trace AS other FROM t", {"activity": "other"}, ["1", "2", "3"]),
        ]:
            self.assertEqual([row[0] for row in self.db.call("cases", source, **named)], wanted)
        self.assertIn("1 of 4 traces is null", self.db.messages(call_text("cases", "t")))
        variants = [row[:2] for row in self.db.call("variants", "t")]
        self.assertEqual(variants, [([], 1), (["a"], 1), (["a", "b"], 1)])

    def test_refusals(self):
        self.load_traces([[]])
        for source, named, error in [
            ("SELECT trace, trace AS other FROM t", {}, 'traces in both "trace" and "other"'),
            ("t", {"case_id": "n", "activity": "step"}, '"step"'),
            ("t", {"case_id": "order_id"}, '"order_id"'),
            ("t", {"order_by": ["n"]}, "order_by does not apply to a source of traces"),
            ("SELECT trace, 1 AS activity FROM t", {}, "take a column of traces as activity"),
            ("t", {"ts": "n"}, "ts does not apply"),
        ]:
            self.assert_error(call_text("dfg", source, **named), error)

    def test_traces_beside_an_activity_are_other_columns(self):
        self.load_traces([[]])
        source = "SELECT trace, trace AS other, n AS case_id, 'a' AS activity, 0 AS ts FROM t"
        self.assertEqual(self.db.call("variants", source, activity=None), [([None], 1, 1)])

    def test_the_limit_on_events_counts_those_of_the_traces(self):
        trace = "SELECT eventmine.trace_agg('a', NULL, n) FROM generate_series(1, 65536) n"
        source = f"SELECT ({trace}) FROM generate_series(1, 32768)"
        self.assert_error(call_text("dfg", source), "more than 2147483647 events")
