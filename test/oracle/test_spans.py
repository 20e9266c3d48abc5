"""spans() against the spans that were written, and span_events() against the three rules."""

import json
from collections import defaultdict
from random import Random

from . import spans as definition
from .client import DatabaseTest, call_text, literal, slowed, with_workers
from .cpu import within_cpu_seconds
from .episodes import report
from .spans import Span, as_jaeger, as_otlp, as_zipkin, jaeger_tags, random_trace, zipkin_tags
from .test_engine import LITTLE, EngineTest

ATTRIBUTES = {"s": "é'", "": "", "n": -(2**62) - 1, "x": 0.5, "b": False, "none": None}
NESTED = {"list": [1, [], ["a", {"k": True}]], "map": {"inner": {}}}
EPOCH = "timestamptz 'epoch' + ({}) * interval '1 us'".format
MICROSECONDS = "(extract(epoch FROM {0}) * 1000000)::bigint AS {0}".format
COLUMNS = ", ".join(MICROSECONDS(c) if c in ("started", "ended") else c for c in Span._fields)

# A call whose message two hosts receive, one of them twice. The client is reported in two parts.
SHARED_ID = [
    Span("t", "1", None, "web", "w", "page", "server", 10, 90),
    Span("t", "2", "1", "web", "w", None, "client", 20, 80, attributes={"a": "1", "b": "1"}),
    Span("t", "2", "1", "api", "x", "again", "server", 45, 46),
    Span("t", "2", "1", "api", "x", "take", "server", 30, 40),
    Span("t", "2", "1", "api", "y", "take too", "server", 5, 9),
    Span("t", "2", None, None, None, "call", None, attributes={"b": "2", "c": "2"}),
    Span("t", "3", "2", "api", "y", "query", None, 6, 7),
    Span("t", "4", "2", "api", "z", "elsewhere", None, 6, 7),
]
JOINED = [
    SHARED_ID[0],
    SHARED_ID[1]._replace(name="call", attributes={"a": "1", "b": "1", "c": "2"}),
    Span("t", "2@api/x", "2", "api", "x", "take", "server", 30, 40),
    Span("t", "2@api/y", "2", "api", "y", "take too", "server", 5, 9),
    Span("t", "3", "2@api/y", "api", "y", "query", None, 6, 7),
    SHARED_ID[-1],
]


def reading(document: object) -> str:
    return f"SELECT {COLUMNS} FROM eventmine.spans({literal(json.dumps(document))})"


def generated(count: int, **columns: str) -> str:
    """One trace, in which the span n has these expressions for its columns."""
    usual = {"trace_id": "'t'", "span_id": "n", "parent_id": "0", "service": "'s'", "name": "'x'"}
    columns = usual | columns
    columns |= {time: EPOCH(columns.get(time, "n")) for time in ("started", "ended")}
    listed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT {listed} FROM generate_series(1, {count}) n"


class Documents(DatabaseTest):
    def test_each_format_gives_the_spans_that_were_written(self):
        draw = Random(1)
        formats = [(as_otlp, lambda s: s.attributes), (as_jaeger, jaeger_tags)]
        queries, wanted = [], []
        for write, attributes_of in [*formats, (as_zipkin, zipkin_tags)] * 15:
            spans = [
                span._replace(attributes=draw.choice([None, ATTRIBUTES, NESTED]))
                for span in random_trace(draw, 0) + random_trace(draw, 1)
            ]
            half = len(spans) // 2
            twice = write(draw, spans + draw.sample(spans, 2))
            in_two = [write(draw, spans[:half]), write(draw, spans[half:])]
            queries.append(reading(draw.choice([twice, in_two])))
            wanted.append([s._replace(attributes=attributes_of(s) or None) for s in spans])
        for got, spans in zip(self.db.results(queries), wanted, strict=True):
            self.assert_rows(got, spans)

    def test_parts_are_joined_and_halves_get_ids(self):
        self.assert_rows(self.db.rows(reading(as_zipkin(Random(1), SHARED_ID))), JOINED)

    def test_a_service_that_calls_itself_has_two_halves(self):
        client = Span("t", "1", None, "web", None, "call", "client", 10, 90)
        server, child = client._replace(kind="server"), Span("t", "2", "1", "web", started=20)
        self.assert_rows(
            self.db.rows(reading(as_zipkin(Random(1), [server, client, child]))),
            [
                server._replace(span_id="1@web", parent_id="1"),
                client,
                child._replace(parent_id="1@web"),
            ],
        )

    def test_servers_whose_client_is_lost_stay_apart(self):
        first, other = SHARED_ID[4], SHARED_ID[3]
        self.assert_rows(
            self.db.rows(reading(as_zipkin(Random(1), [first, other]))),
            [first, other._replace(span_id="2@api/x")],
        )

    def test_zipkin_gives_the_same_events_with_a_span_in_each_row(self):
        document = literal(json.dumps(as_zipkin(Random(1), SHARED_ID)))
        rows = f"SELECT s.* FROM jsonb_array_elements({document}) line, eventmine.spans(line) s"
        wanted = self.db.call("span_events", f"SELECT * FROM eventmine.spans({document})")
        self.assertEqual(len(wanted), 2 * len(JOINED))
        self.assert_rows(self.db.call("span_events", rows), wanted)

    def test_jaeger_in_elasticsearch_has_tags_in_two_places(self):
        span = {"traceID": "t", "spanID": "a", "operationName": "get", "startTime": 5}
        span |= {
            "tags": [{"key": "a@b", "value": 1}],
            "tag": {"span@kind": "server", "error": True},
        }
        span["process"] = {"serviceName": "web", "tag": {"host@name": "w"}}
        tags = {"a@b": 1, "span.kind": "server", "error": True}
        self.assert_rows(
            self.db.rows(reading(span)),
            [Span("t", "a", None, "web", "w", "get", "server", 5, None, True, tags)],
        )

    def test_a_string_that_is_no_number_stays_a_string(self):
        written = {"-1.5e3": -1500, "NaN": "NaN", "x1": "x1", "0x11": "0x11", "": ""}
        pairs = [{"key": text, "value": {"doubleValue": text}} for text in written]
        span = {"traceId": "t", "spanId": "a", "attributes": pairs}
        self.assertEqual(self.db.rows(reading({"scopeSpans": [{"spans": [span]}]}))[0][-1], written)

    def test_logs_and_metrics_give_no_rows(self):
        empty = [{"resourceLogs": [{}]}, {"resource_metrics": []}, [], {"data": []}]
        self.assertEqual(self.db.results(list(map(reading, empty))), [[]] * len(empty))

    def test_an_error_names_the_place_and_the_span(self):
        zipkin = {"traceId": "t", "id": "a"}
        otlp = {"traceId": "t", "spanId": "a", "startTimeUnixNano": "noon"}
        named = r'(.|\n)*span "a" of trace "t"'
        for document, error in [
            ({"nodes": {}}, "document is not in a known format"),
            (7, "document is not in a known format"),
            ([zipkin, {}], r"document\[1\] is not in a known format"),
            (zipkin | {"id": ""}, "document has no span id"),
            (zipkin | {"timestamp": 2**70}, f"timestamp must be a number that fits{named}"),
            (zipkin | {"timestamp": 2**62, "duration": 2**63 - 1}, f"out of range{named}"),
            (zipkin | {"name": ["x"]}, f"name must be a string{named}"),
            (zipkin | {"tags": []}, f"tags must be an object{named}"),
            (zipkin | {"binaryAnnotations": []}, f"Zipkin v1{named}"),
            ({"scopeSpans": [{"spans": [otlp]}]}, rf"spans\[0\].*must be a number{named}"),
            ({"traceID": "t", "spans": [{"spanID": "a", "processID": "p"}]}, f"processID{named}"),
            ({"resourceSpans": [{"spans": [otlp]}]}, "has spans outside scopeSpans"),
            (
                {"traceID": "t", "spans": [{"spanID": "a", "processID": "p"}], "processes": {}},
                f"processes.p is missing{named}",
            ),
        ]:
            self.assertRegex(report(self.db, reading(document)), error)

    def test_attributes_count_against_the_memory(self):
        tags = [{"key": "k", "value": [{}] * 20_000}]
        document = {"traceID": "t", "spans": [{"spanID": "a", "tags": tags}]}
        said = report(self.db, reading(document), "SET eventmine.max_memory = '2MB';")
        self.assertIn("more memory than eventmine.max_memory", said)


class Events(EngineTest):
    def load(self, spans: list[Span]) -> None:
        columns = dict(zip(Span._fields, zip(*spans, strict=True), strict=True))
        self.db.load("raw", columns, {"started": "int8", "ended": "int8", "failed": "bool"})
        self.db.run(f"""
            DROP TABLE IF EXISTS spans;
            CREATE TABLE spans AS
            SELECT trace_id, span_id, parent_id, service, host, name, kind, failed,
                   {EPOCH("started")} AS started, {EPOCH("ended")} AS ended
            FROM raw""")

    def test_the_order_is_that_of_the_rules(self):
        draw = Random(2)
        traces = [random_trace(draw, number) for number in range(600)]
        spans = [span for trace in traces for span in trace]
        spans += draw.sample(spans, 100)
        self.load(draw.sample(spans, len(spans)))
        found = defaultdict(dict)
        for case, activity, *rest in self.db.rows(
            f"SELECT case_id, activity, {MICROSECONDS('ts')}, origin, seq, h.clock FROM events"
            " JOIN eventmine.happen_before('events') h USING (case_id, origin, seq)",
            f"CREATE TEMP TABLE events AS {call_text('span_events', 'spans')};",
        ):
            found[case][tuple(activity.split()[-2:])] = activity, *rest
        for trace in traces:
            got = found[trace[0].trace_id]
            wanted = {
                event: (" ".join(filter(None, [span.service, *event])), time)
                for span in trace
                for event, time in definition.times(span).items()
            }
            self.assertEqual({event: row[:2] for event, row in got.items()}, wanted)
            after = {
                a: {b for b, (*_, clock) in got.items() if a != b and clock.get(origin, 0) >= seq}
                for a, (_, _, origin, seq, _) in got.items()
            }
            self.assertEqual(after, definition.order(trace), trace)

    def test_the_rows_depend_on_no_setting_and_on_no_order(self):
        draw = Random(3)
        self.load([span for number in range(1000) for span in random_trace(draw, number)])
        self.assert_always_same(call_text("span_events", slowed("spans")))
        self.assert_rows(
            self.db.call("span_events", "SELECT * FROM spans ORDER BY md5(trace_id || span_id)"),
            self.db.call("span_events", "spans"),
        )

    def test_what_is_left_out_is_counted(self):
        source = generated(9, trace_id="nullif(n / 3, 0)", started="nullif(n, 4)", parent_id="4")
        query = f"SELECT count(*) FROM ({call_text('span_events', source)}) e"
        output, said = self.db.psql(query, "-At")
        self.assertEqual(output, "12\n")
        self.assertIn("2 of 9 rows have no trace_id", said)
        self.assertIn("1 of 7 spans has no start", said)

    def test_columns_may_be_text(self):
        source = """
            SELECT 1 AS "Trace_ID", '' AS service, * FROM (VALUES
                (1, NULL, 'a', 'SPAN_KIND_CLIENT', 'no', 'x', '2025-01-01T00:00:00Z', '2025-01-02'),
                (2, 1, 'b', 'Server', NULL, 'y', '2025-01-01T00:00:00.0000009Z', '2025-01-02'))
                v (span_id, parent_id, name, kind, failed, host, started, ended)"""
        query = "SELECT activity, to_char(ts, 'US'), clock FROM eventmine.span_events({})"
        self.assert_rows(
            self.db.rows(query.format(literal(source))),
            [
                ("a start", "000000", None),
                ("b start", "000000", {"x": 1}),
                ("b end", "000000", None),
                ("a end", "000000", {"y": 2}),
            ],
        )

    def test_an_error_names_the_span(self):
        for columns, error in [
            ({"span_id": "nullif(n, 700)"}, r'trace "t" has no span_id\n.*row 700 '),
            ({"failed": "n / 700 * n"}, 'failed of span "700" of trace "t" must be a boolean'),
            ({"span_id": "least(n, 2999)"}, 'span "2999" of trace "t" comes twice'),
        ]:
            self.db.run(
                f"DROP TABLE IF EXISTS bad; CREATE TABLE bad AS {generated(3000, **columns)}"
            )
            for settings in "", with_workers(2), with_workers(1) + LITTLE:
                self.assertRegex(report(self.db, call_text("span_events", "bad"), settings), error)
        ids = "SELECT 't' AS trace_id, 'a' AS span_id, '' AS parent_id, '' AS service, '' AS name"
        for more, error in [
            ("now() AS started", 'has no column "ended"'),
            ("5 AS started, now() AS ended", 'started of span "a" of trace "t" must be a time'),
            ("now() AS started, 'noon' AS ended", 'ended of .* must be a timestamp, not "noon"'),
        ]:
            self.assertRegex(report(self.db, call_text("span_events", f"{ids}, {more}")), error)

    def test_a_large_trace_has_few_origins_and_small_clocks(self):
        count = 50_000
        for columns, origins, entries in [
            ({"parent_id": "n - 1", "ended": f"{3 * count} - n"}, 1, 0),
            ({"parent_id": "1", "host": "n"}, count, count - 1),
            ({"parent_id": "n - 1", "started": "-n", "ended": "NULL::int"}, count, count - 1),
            # The spans come in pairs, which start at one time and end at two.
            ({"started": "(n - 1) / 2 * 4", "ended": "(n - 1) / 2 * 4 + 1 + n % 2"}, 2, count - 1),
        ]:
            query = f"""SELECT count(DISTINCT origin) AS origins,
                               sum((SELECT count(*) FROM jsonb_object_keys(clock))) AS entries
                        FROM ({call_text("span_events", generated(count, **columns))}) e"""
            with self.subTest(columns), within_cpu_seconds(self.db, 5):
                self.assertEqual(self.db.rows(query), [(origins, entries)])

    def test_clocks_past_the_limit_are_refused_at_once(self):
        query = call_text("span_events", generated(20_000, started="0", ended="1"))
        with within_cpu_seconds(self.db, 2):
            self.assertIn("clocks of trace", report(self.db, query))
