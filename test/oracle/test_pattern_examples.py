"""Patterns whose answers follow from the definitions, or from plain SQL."""

import subprocess
import unittest
import xml.etree.ElementTree as ET

from .client import DatabaseTest, SqlError, call_text, literal, with_workers
from .cpu import within_cpu_seconds

QUICKLY = 10  # seconds of CPU time


def spelt(letters: str) -> str:
    """A source with a row for each letter."""
    return (
        "SELECT id::int, id::int AS ts, activity"
        f" FROM string_to_table('{letters}', NULL) WITH ORDINALITY AS t (activity, id)"
    )


def typed(source: str, pattern: str, columns: str, **named: object) -> str:
    return f"{call_text('match', source, pattern, **named)} AS m ({columns})"


def setUpModule() -> None:
    DatabaseTest.setUpClass()
    unittest.addModuleCleanup(DatabaseTest.doClassCleanups)


class PatternTest(DatabaseTest):
    @classmethod
    def setUpClass(cls) -> None:
        """The classes of this file share one database."""

    def ids(self, source: str, pattern: str, **named: object) -> list[list[int]]:
        matches = {}
        for match, _, _, event, *_ in self.db.call("match_events", source, pattern, **named):
            matches.setdefault(match, []).append(int(event))
        return list(matches.values())

    def count(self, source: str, pattern: str, before: str = "") -> int:
        with within_cpu_seconds(self.db, QUICKLY):
            return self.db.call("count_matches", source, pattern, before=before)[0][0]


class Examples(PatternTest):
    def test_the_stock_example_of_the_slides(self):
        ticks = {
            "id": range(1, 9),
            "ts": [f"2024-01-01 09:0{minute}" for minute in range(8)],
            "activity": ["Stock"] * 8,
            "symbol": ["X"] * 8,
            "price": [100, 120, 120, 121, 120, 125, 120, 120],
            "volume": [1010, 990, 1005, 999, 999, 750, 950, 700],
        }
        self.db.load(
            "ticks", ticks, {"id": "int", "ts": "timestamptz", "price": "int", "volume": "int"}
        )
        pattern = """
            PATTERN SEQ(Stock+ a[], Stock b)
            WHERE skip-till-next-match AND [symbol]
              AND a[1].volume > 1000  -- heavy trading,
              AND a[i].price > avg(a[..i-1].price)  /* a rise, AND then */
              AND b.volume < 80% * a[a.LEN].volume
            WITHIN 1 hour
            RETURN a[1].symbol, a.LEN, array_agg(a[].id), b.id"""
        self.assertEqual(
            self.db.rows(typed("ticks", pattern, "symbol text, n int, ids int[], ended int")),
            [("X", 5, [1, 2, 3, 4, 5], 6), ("X", 2, [3, 4], 6), ("X", 7, [*range(1, 8)], 8)],
        )

    def test_components_with_no_variable(self):
        source = """SELECT n AS id, n AS ts, activity
                    FROM unnest('{Buy,Next,Send Fine,Return}'::text[])
                    WITH ORDINALITY AS t (activity, n)"""
        for pattern, wanted in [
            ("Buy", "Buy1"),
            ("Buy UNION Return", "Buy1 Return4"),
            ("Return RETURN Return.id", "Return4"),
            ("Return return WHERE return.id = 4", "return4"),
            ("SEQ(Buy within, Return return)", "within1 return4"),
            ("SEQ(Buy b, Next n)", "b1 n2"),
            ("SEQ(Buy, Next, Return)", "Buy1 Next2 Return4"),
            ("SEQ(Buy, NEXT Next)", "Buy1 Next2"),
            ("SEQ(Buy b, NEXT (Next))", "b1 Next2"),
            ("SEQ(Buy, NEXT Return)", ""),
            ("SEQ(Buy, ANY, ANY)", "Buy1 ANY2 ANY3"),
            ("""SEQ(Buy, 'Send Fine') WHERE "Send Fine".id > buy.id""", "Buy1 Send Fine3"),
            ("SEQ(Buy, Next) UNION SEQ(Buy, Return) WHERE Buy.id = 1", "Buy1 Next2 Buy1 Return4"),
        ]:
            rows = self.db.call("match_events", source, f"PATTERN {pattern}")
            self.assertEqual(" ".join(row[1] + row[3] for row in rows), wanted, pattern)

    def test_a_variable_may_be_named_like_a_keyword(self):
        """Were the two conditions taken for one, c would own it, and the first B would be bound."""
        for name in "case", "end", "between", "or", "and", "where", "within", "return":
            for declared, row in (f"B {name}", name), (f"B{{2}} {name}[]", f"{name}[1]"):
                where = f"{row}.id > 2 AND CASE WHEN {row}.id > 0 AND true THEN c.id > 0 END"
                found = self.ids(spelt("ABBBC"), f"PATTERN SEQ(A a, {declared}, C c) WHERE {where}")
                self.assertEqual([ids[1] for ids in found], [3], declared)

    def test_an_aggregate_reads_only_variables_that_always_come_before(self):
        def total(pattern: str) -> list[tuple]:
            returning = f"PATTERN {pattern} RETURN sum(b[].id - a.id)"
            return self.db.rows(typed(spelt("ABBCA"), returning, "n int"))

        self.assertEqual(total("PERMUTE(SEQ(A a, B{2} b[]), C c)"), [(3,)])
        for pattern in "PERMUTE(A a, B+ b[])", "SEQ(A a, B+ b[]) UNION SEQ(B+ b[], A a)":
            self.assertRaisesRegex(SqlError, "always come before", total, pattern)

    def test_permute(self):
        for letters, pattern, wanted in [
            ("ABCB", "PERMUTE(A, B, C)", "123 134"),
            ("FBDACE", "PERMUTE(A, B, C, D, E, F) WHERE A.id > B.id", "123456"),
            ("FADBCE", "PERMUTE(A, B, C, D, E, F) WHERE A.id > B.id", ""),
            ("ABBA", "PERMUTE(A, B){2} WHERE strict-contiguity AND A.id <> B.id", "1234"),
            ("ABBA", "PERMUTE(A, B){2} WHERE strict-contiguity AND A.id > B.id", ""),
            ("AA", "PERMUTE(A, A)", "12"),
        ]:
            found = self.ids(spelt(letters), f"PATTERN {pattern}")
            self.assertEqual(" ".join("".join(map(str, ids)) for ids in found), wanted, pattern)

    def test_prev_is_lag_for_values_of_any_size(self):
        self.db.run("""
            CREATE TABLE notes AS
            SELECT n AS id, n AS ts, n % 7 AS k, CASE WHEN n % 3 = 0 THEN 'A' END AS activity,
                   nullif(repeat(md5(n::text), n % 5 * n % 90), '') AS body,
                   jsonb_build_object('n', n) AS doc
            FROM generate_series(1, 3000) AS n""")
        pattern = """PATTERN A a WHERE [k]
                     RETURN a.id, md5(PREV(a.body)), PREV(a.doc.n, 40)::int, PREV(a.id, 0)"""
        wanted = self.db.rows("""
            SELECT id, body, n, id AS own FROM (
                SELECT id, activity, md5(lag(body) OVER w) AS body, lag(id, 40) OVER w AS n
                FROM notes WINDOW w AS (PARTITION BY k ORDER BY id)) AS lagged
            WHERE activity = 'A' ORDER BY id""")
        query = typed("notes", pattern, "id int, body text, n int, own int")
        for before in "SET eventmine.max_memory = '2MB';", with_workers(2):
            self.assert_rows(self.db.rows(query, before), wanted)

    def test_prev_makes_the_order_of_ties_matter(self):
        source = "SELECT 1 AS ts, 'A' AS activity, x FROM generate_series(1, 2) AS x GROUP BY x"
        self.assertEqual(self.count(source, "PATTERN A a WHERE a.x > 1"), 1)
        with self.assertRaisesRegex(SqlError, "order_by"):
            self.count(source, "PATTERN A a WHERE a.x > PREV(a.x)")

    def test_an_alert_keeps_only_the_last_rows_for_prev(self):
        pattern = "PATTERN SEQ(A a, B b) WHERE [k] WITHIN 1 minute RETURN PREV(a.id, 2)"
        self.db.run(f"""
            CREATE TABLE days AS
            SELECT id, timestamptz '2024-01-01' + id * interval '1 day' AS ts, 1 AS k,
                   'C' AS activity
            FROM generate_series(1, 9) AS id;
            INSERT INTO days VALUES (10, '2024-02-01', 1, 'A'), (11, '2024-02-01 0:0:30', 1, 'B');
            {call_text("create_alert", "p", "days", pattern)}""")
        kept = "SELECT purpose, fields FROM eventmine._alert_row ORDER BY place"
        for as_of, raised, rows in [
            ("2024-01-06", [], [("p", 4), ("p", 5)]),
            ("2024-01-07", [], [("p", 5), ("p", 6)]),
            ("2024-02-01", [], [("p", 9), ("p", 10), ("s", 10)]),
            ("2024-02-02", [[8]], [("p", 10), ("p", 11)]),
        ]:
            self.assertEqual([row[3] for row in self.db.call("poll_alert", "p", as_of)], raised)
            filled = {"p": {}, "s": {"PREV(id, 2)": "8"}}
            wanted = [(why, {"k": "1", "id": str(n)} | filled[why]) for why, n in rows]
            self.assertEqual(self.db.rows(kept), wanted)

    def test_the_features_from_flink(self):
        strict = "WHERE strict-contiguity"
        for letters, pattern, wanted in [
            ("ABCAC", f"SEQ(A a, B? b, C c) {strict}", "123 45"),
            ("ABBCAC", f"SEQ(A a, B* b[], C c) {strict}", "1234 56"),
            ("ABCABBC", f"SEQ(A a, B{{2}} b[], C c) {strict}", "4567"),
            ("ABB", f"SEQ(A a, B+ GREEDY b[]) {strict}", "123"),
            ("AAAB", f"SEQ(A+ a[], B b) AFTER MATCH SKIP PAST LAST EVENT {strict}", "1234"),
            ("ABC", f"SEQ(A a, B b) ∪ SEQ('B' b, \"C\" c) {strict}", "12 23"),
            ("ABDCC", "SEQ(A a, NEXT B b, FOLLOWED BY ANY C c)", "124 125"),
            ("ABCB", "SEQ(A a, B+ b[] UNTIL (b.activity = 'C'))", "12"),
            ("ACABBC", f"SEQ(A a, B* b[], C c) {strict} AND b.LEN = 2", "3456"),
            ("ABBCA", f"SEQ(A+ x[], (SEQ(B p[], B q[]) UNION C c[])*, A+ y[]) {strict}", "12345"),
        ]:
            with self.subTest(pattern):
                found = self.ids(spelt(letters), f"PATTERN {pattern}")
                self.assertEqual(" ".join("".join(map(str, ids)) for ids in found), wanted)

    def test_runs_with_one_future_are_merged(self):
        subsets = "PATTERN SEQ(A+ a[], B b) WHERE skip-till-any-match"
        self.assertEqual(self.count(spelt("A" * 200 + "B"), subsets), 2**200 - 1)
        even = f"{subsets} AND a.id % 2 = 0"
        self.assertEqual(self.count(spelt("A" * 200 + "B"), even), 2**100 - 1)
        self.assertEqual(self.count(spelt("A" * 5000), "PATTERN SEQ(A+ a[], B+ b[])"), 0)

    def test_a_type_that_no_row_has_draws_a_notice(self):
        query = call_text("count_matches", spelt("AB"), "PATTERN SEQ(A a, {} b)")
        self.assertRegex(self.db.messages(query.format("Typo")), "NOTICE.*Typo")
        self.assertEqual(self.db.messages(query.format("B")), "")

    def test_sql_that_looks_like_the_language(self):
        self.db.run("CREATE FUNCTION is_contiguous(int) RETURNS bool IMMUTABLE RETURN $1 = 1")
        source = """SELECT 1 AS id, 1 AS ts, 'A' AS activity, '{"k": 7}'::jsonb AS len"""
        pattern = (
            "PATTERN A+ a[] WHERE is_contiguous(a.id)"
            " RETURN a.len.k::int, a.len, 200 * 110% - 1, 7 % -4,"
            " CASE a.id WHEN 100% THEN 800% ELSE 1% END"
        )
        found = self.db.rows(typed(source, pattern, "k int, n int, share int, rest int, c int"))
        self.assertEqual(found, [(7, 1, 219, 3, 8)])

    def test_graphviz_reads_awkward_types(self):
        names = ['say "hi"', "back\\slash\\", "a -> b; }", "<b>&amp;</b>", "it's", "größe", "\\N"]
        components = ", ".join(f"{literal(name)}+ v{n}[]" for n, name in enumerate(names))
        pattern = f"PATTERN SEQ({components}) WHERE v1.activity <> '\"\\'"
        ((dot,),) = self.db.call("explain_pattern", spelt("A"), pattern, format="dot")
        drawn = subprocess.run(
            ["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True
        )
        self.assertEqual(drawn.stderr, b"")
        texts = ET.fromstring(drawn.stdout).iter("{http://www.w3.org/2000/svg}text")
        labels = "\n".join(text.text or "" for text in texts)
        for name in names:  # a label may quote the name as SQL does
            spellings = name, name.replace("'", "''"), name.replace('"', '""')
            self.assertTrue(any(s in labels for s in spellings), f"{name} is not in\n{labels}")


class Aggregates(PatternTest):
    """Each group is a row S, some rows A and a row Z. In the calls, @ stands for the rows."""

    CALLS = [
        *(f"{f}(@.{c})" for f in ("min", "max", "count") for c in "ibnftv"),
        *(f"{f}(@.{c})" for f in ("sum", "avg") for c in "ibnfv"),
        *(f"{f}(DISTINCT @.{c})" for f in ("count", "array_agg") for c in "ibnftv"),
        *(f"{f}(@.{c})" for f in ("stddev", "var_pop") for c in "ibnf"),
        *(f"{f}(@.{c})" for f in ("array_agg", "jsonb_agg") for c in "intv"),
        "sum(DISTINCT @.i)",
        "sum(@.i * @.n + 1)",
        "corr(@.f, @.i)",
        "bool_and(@.i > 0)",
        "bit_xor(@.b)",
        "string_agg(@.t, ',')",
        "string_agg(DISTINCT @.t, ',')",
        "string_agg(@.t, ',' ORDER BY @.i DESC NULLS LAST, @.id)",
        "array_agg(@.id ORDER BY @.v, @.id DESC)",
        "array_agg(ARRAY[@.id, @.i])",
        "jsonb_object_agg(@.id, @.t)",
        "count(@.id) FILTER (WHERE @.t IS NULL)",
        "sum(@.n) FILTER (WHERE @.i > 1 AND @.f < 2)",
        "array_agg(DISTINCT @.i ORDER BY @.i DESC) FILTER (WHERE @.id % 2 = 0)",
    ]
    GROUPS = 9
    PATTERN = "PATTERN SEQ(S s, A+ a[], Z z) WHERE partition-contiguity AND [g]"

    @classmethod
    def setUpClass(cls) -> None:
        cls.db.run(f"""
            CREATE TABLE t AS
            SELECT id, id AS ts, g,
                   CASE p WHEN 0 THEN 'S' WHEN g + 1 THEN 'Z' ELSE 'A' END AS activity,
                   x - 1 AS i, 9000000000000000000 - x AS b, x * 1.25 AS n, x / 3::float8 AS f,
                   repeat(chr(97 + x), x) AS t, x * interval '1 day 7 hours' AS v
            FROM generate_series(1, {cls.GROUPS}) g, generate_series(0, g + 1) p,
                 LATERAL (SELECT p * 100 + g AS id,
                                 CASE WHEN g <> 2 THEN nullif((p * p + g) % 7, 3) END AS x) r
            ORDER BY id""")

    @staticmethod
    def with_sql_value(call: str) -> str:
        """The table, and for each row the aggregate of the rows A before it in its group."""
        earlier = "FROM t a WHERE a.g = o.g AND a.id < o.id AND a.activity = 'A'"
        return f"SELECT *, (SELECT {call.replace('@', 'a')} {earlier}) AS so_far FROM t o"

    def test_a_result_that_is_read_twice_is_not_changed(self):
        self.db.run("""
            CREATE AGGREGATE gather(anycompatible)
                (sfunc = array_append, stype = anycompatiblearray, initcond = '{}')""")
        ids = "gather(a[].id ORDER BY a[].id)"
        pattern = f"PATTERN A{{2}} a[] RETURN concat({ids} || 7, {ids} || 8)"
        self.assertEqual(self.db.rows(typed(spelt("AA"), pattern, "t text")), [("{1,2,7}{1,2,8}",)])

    def test_a_strict_aggregate_stays_null(self):
        self.db.run("""
            CREATE FUNCTION add_but_3(int, int) RETURNS int STRICT RETURN nullif($1 + $2, 3);
            CREATE AGGREGATE sum_but_3(int) (sfunc = add_but_3, stype = int)""")
        query = typed(spelt("AAAA"), "PATTERN A{3} a[] RETURN sum_but_3(a[].id)", "n int")
        self.assertEqual(self.db.rows(query), [(None,), (9,)])

    def test_in_return(self):
        ours, theirs = [], []
        for call in self.CALLS:
            value = call.replace("@", "a[]")
            pattern = f"{self.PATTERN} RETURN z.g, ({value})::text, pg_typeof({value})::text"
            ours.append(typed("t", pattern, "g int, value text, type text"))
            theirs.append(
                "SELECT g, so_far::text, pg_typeof(so_far)::text"
                f" FROM ({self.with_sql_value(call)}) s WHERE activity = 'Z' ORDER BY id"
            )
        for call, got, wanted in zip(
            self.CALLS, *map(self.db.results, (ours, theirs)), strict=True
        ):
            with self.subTest(call):
                self.assertEqual(len(wanted), self.GROUPS)
                self.assertEqual(got, wanted)

    def test_in_conditions(self):
        queries = [
            call_text(
                "count_matches",
                self.with_sql_value(call),
                f"{self.PATTERN}"
                f" AND ({call.replace('@', 'a[..i-1]')})::text {test} a[i].so_far::text"
                f" AND ({call.replace('@', 'a[]')})::text {test} z.so_far::text",
            )
            for call in self.CALLS
            for test in ("IS NOT DISTINCT FROM", "IS DISTINCT FROM")
        ]
        counts = [count for ((count,),) in self.db.results(queries)]
        for call, same, different in zip(self.CALLS, counts[::2], counts[1::2], strict=True):
            with self.subTest(call):
                self.assertEqual((same, different), (self.GROUPS, 0))


class Values(PatternTest):
    PAIR = "PATTERN SEQ(A a, B b)"

    @staticmethod
    def source(column: str, kind: str, values: list) -> str:
        """Rows A, B, A, B and so on."""
        rows = ", ".join(
            f"({n + 1}, '{'AB'[n % 2]}', {literal(v)}::{kind})" for n, v in enumerate(values)
        )
        return f"SELECT * FROM (VALUES {rows}) t (id, activity, {column})"

    def test_keys_are_equal_when_their_canonical_texts_are(self):
        for kind, key, equal, unequal, null in [
            ("text", "k", ["é", "é"], ["a", "A"], None),
            ("char(4)", "k", ["a", "a  "], ["b", " b"], None),
            ("numeric", "k", ["1.0", "1.000"], ["2", "2.00000000000000000001"], None),
            ("float8", "k", ["NaN", "NaN"], ["0.3", "0.30000000000000004"], None),
            ("bigint", "k", [2**40, 2**40], [1, 2**32 + 1], None),
            ("jsonb", "k.p.q", ['{"p":{"q":"7"}}', '{"p":{"q":7.0}}'],
             ['{"p":{"q":"08"}}', '{"p":{"q":8}}'], '{"p":{"q":null}}'),
        ]:  # fmt: skip
            with self.subTest(kind):
                source = self.source("k", kind, [*unequal, null, null, *equal])
                self.assertEqual(self.ids(source, f"{self.PAIR} WHERE [{key}]", ts="id"), [[5, 6]])

    def test_a_window_excludes_its_end(self):
        """The first pair is a whole window apart, and the second is just less."""
        days = ["2024-01-01", "2024-01-03", "2024-02-01"]
        moments = [*days, "2024-02-02 23:59:59.999999"]
        for kind, ts, times, window in [
            ("smallint", "t", [-32768, -32763, 32763, 32767], "5"),
            ("bigint", "t", [2**62, 2**62 + 5, 2**63 - 5, 2**63 - 1], "5"),
            ("int", "t", [0, 3, 10, 12], "2.5"),
            ("numeric", "t", ["0.1", "0.3", "1", "1.19999"], "0.2"),
            ("float8", "t", [-0.25, 0.25, 1, 1.4375], "0.5"),
            ("jsonb", "t.at", [f'{{"at": {n}}}' for n in (1, 6, 10, 14.5)], "5"),
            ("date", "t", [*days, "2024-02-02"], "2 days"),
            ("timestamp", "t", moments, "INTERVAL '2 days'"),
            ("timestamptz", "t", moments, "'1 day 24 hours'"),
            ("timestamptz", "t", moments, "'2 days'::interval"),
            ("timestamptz", "t", moments, "172800"),
            ("timestamptz", "t", moments, "1.5 days, 13 hours - 60 min"),
        ]:
            with self.subTest(f"{kind} within {window}"):
                found = self.ids(
                    self.source("t", kind, times), f"{self.PAIR} WITHIN {window}", ts=ts
                )
                self.assertEqual(found, [[3, 4]])

    def test_a_time_of_day_orders_rows_and_gives_no_time(self):
        source = self.source("ts", "time", ["13:00", "8:00", "9:00", "14:00"])
        self.assertEqual(self.ids(source, self.PAIR), [[3, 4], [1, 4]])
        self.assertEqual(
            {row[5] for row in self.db.call("match_events", source, self.PAIR)}, {None}
        )

    def test_a_json_path_gives_jsonb(self):
        source = self.source("payload", "jsonb", [f'{{"amount": {n}}}' for n in (10, 9, 20, 15)])
        pattern = (
            f"{self.PAIR} WHERE b.payload.amount > a.payload.amount RETURN a.id, b.payload.amount"
        )
        self.assertEqual(self.db.rows(typed(source, pattern, "a int, b jsonb", ts="id")), [(1, 15)])

    def test_toasted_values(self):
        self.db.run("""
            CREATE TABLE wide AS
            SELECT id, id AS ts, CASE WHEN id <= 20 THEN 'A' ELSE 'B' END AS activity,
                   repeat('compressed', 20000) || id % 20 AS key,
                   (SELECT string_agg(md5(id % 20 || ' ' || n), '') FROM generate_series(1, 2000) n)
                       AS body
            FROM generate_series(1, 40) id ORDER BY md5(id::text)""")
        wanted = self.db.rows(
            "SELECT id, id + 20 AS b, md5(key || body) FROM wide WHERE id <= 20 ORDER BY 1"
        )
        for where in ("[key]", "[body]", "a.key = b.key AND a.body = b.body"):
            with self.subTest(where):
                pattern = f"{self.PAIR} WHERE {where} RETURN a.id, b.id, a.key, b.body"
                call = typed("wide", pattern, "a int, b int, key text, body text")
                query = f"SELECT a, b, md5(key || body) FROM ({call}) m"
                self.assertEqual(self.db.rows(query, "SET work_mem = '64kB';"), wanted)

    def test_values_of_every_size_come_back_from_memory_and_from_files(self):
        self.db.run("""
            CREATE TABLE varied AS
            SELECT id, id AS ts, 'A' AS activity, hashint8extended(id, 1) >> id % 64 AS number,
                   nullif(left(md5(id::text), abs(hashint4(id / 7)) % 33), '') AS word
            FROM generate_series(1, 20000) id""")
        pattern = "PATTERN SEQ(A a) RETURN a.id, a.number, a.word"
        wanted = self.db.rows("SELECT id, number, word FROM varied ORDER BY id")
        for source in ("varied", "SELECT * FROM varied ORDER BY number"):
            query = typed(source, pattern, "id int, number bigint, word text")
            for memory in ("1MB", "64MB"):
                with self.subTest(source=source, memory=memory):
                    limit = f"SET eventmine.max_memory = '{memory}';"
                    self.assert_rows(self.db.rows(query, limit), wanted)


class Resources(PatternTest):
    def test_a_poll_with_an_index_reads_few_pages(self):
        self.db.run("""
            CREATE TABLE history AS
            SELECT id, timestamptz '2024-01-01 00:00+00' + id * interval '1 second' AS ts,
                   id / 2 AS k,
                   CASE WHEN id % 2 = 0 THEN 'Order' WHEN id % 20 = 1 THEN 'Lost' ELSE 'Pay' END
                       AS activity
            FROM generate_series(80000, 99999) id;
            CREATE INDEX ON history (ts); VACUUM ANALYZE history""")
        poll = call_text(
            "match_events",
            "history",
            "PATTERN SEQ(Order o, !Pay p) WHERE [k] WITHIN 10 seconds",
            since="2024-01-02 00:00:00+00",
            as_of="2024-01-02 00:01:00+00",
        )
        pages = (
            "SELECT pg_stat_get_xact_blocks_fetched(oid), relpages"
            " FROM pg_class WHERE oid = 'history'::regclass"
        )
        alerts, ((read, total),) = self.db.results([poll, pages], before="BEGIN;")
        self.assertEqual([row[3] for row in alerts], ["86400", "86420", "86440"])
        self.assertTrue(0 < read < total / 20, f"read {read} of {total} pages")

    def test_a_function_that_the_caller_may_not_execute(self):
        setup = """BEGIN;
            CREATE FUNCTION secret(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
                AS $$ BEGIN RAISE 'it was executed'; END $$;
            CREATE AGGREGATE secret_sum(int) (sfunc = int4pl, stype = int);
            REVOKE EXECUTE ON FUNCTION secret, secret_sum FROM PUBLIC;
            CREATE ROLE eventmine_pattern_caller; SET ROLE eventmine_pattern_caller;"""
        source, loop = spelt("AAB"), "PATTERN SEQ(A+ a[], B b)"
        self.assertEqual(self.count(source, f"{loop} WHERE abs(b.id) > 0", setup), 2)
        for rest in (
            f"{loop} WHERE secret(b.id) > 0 RETURN 1",
            f"{loop} WHERE b.id > secret(1) RETURN 1",
            f"{loop} WHERE sum(secret(a[].id)) > 0 RETURN 1",
            f"{loop} WHERE secret_sum(a[].id) > 0 RETURN 1",
            f"{loop} RETURN secret(b.id)",
            f"{loop} RETURN secret_sum(a[].id)",
            "PATTERN SEQ(A+ a[] UNTIL (secret(a.id) > 0), B b) RETURN 1",
        ):
            with self.subTest(rest), self.assertRaisesRegex(SqlError, "permission denied.*secret"):
                self.db.rows(typed(source, rest, "n int"), setup)

    def test_memory_follows_the_window_and_the_partition(self):
        """Each A has a partition of its own, and one in a hundred is followed by its B."""
        self.db.run("""
            CREATE TABLE long_stream AS
            SELECT id, id AS ts, CASE WHEN id % 100 = 0 THEN 'B' ELSE 'A' END AS activity,
                   id - (id % 100 = 0)::int AS k
            FROM generate_series(1, 100000) id""")
        small = "SET eventmine.max_memory = '2MB'; SET work_mem = '1MB';"
        pattern = "PATTERN SEQ(A a, B b) WHERE [k] AND b.id > a.id"
        keyless = pattern.replace("[k]", "b.k = a.k AND b.id < a.id + 2")
        for source in ("long_stream", "SELECT * FROM long_stream ORDER BY hashint4(id)"):
            with self.subTest(source):
                call = call_text("match_events", source, f"{pattern} WITHIN 500")
                self.assertEqual(self.db.rows(f"SELECT count(*) FROM ({call}) m", small), [(2000,)])
        self.assertEqual(self.count("long_stream", pattern, small), 1000)
        self.assertEqual(self.count("long_stream", f"{keyless} WITHIN 500", small), 1000)
        with self.assertRaisesRegex(SqlError, "eventmine.max_memory"):
            self.count("long_stream", keyless, small)

    def test_explosions_are_refused_quickly(self):
        source, subsets = (
            spelt("A" * 200 + "B"),
            "PATTERN SEQ(A+ a[], B b) WHERE skip-till-any-match",
        )
        unmergeable = f"{subsets} AND sum(2::numeric ^ a[].id) > b.id"
        for query, limit in [
            (call_text("match_events", source, subsets), "max_result_rows"),
            (typed(source, f"{subsets} RETURN a.LEN", "n int"), "max_result_rows"),
            (call_text("count_matches", source, unmergeable), "max_memory"),
        ]:
            refusal = rf"(?s)ERROR.*eventmine\.{limit}.*HINT"
            with (
                self.subTest(query),
                within_cpu_seconds(self.db, QUICKLY),
                self.assertRaisesRegex(SqlError, refusal),
            ):
                self.db.rows(query, "SET eventmine.max_memory = '32MB';")

    def test_what_expressions_leave_behind_is_freed(self):
        """The last function of each RETURN sees the memory at its height."""
        self.db.run("""
            CREATE FUNCTION held(anyelement) RETURNS bigint LANGUAGE sql STABLE STRICT
                AS 'SELECT sum(total_bytes)::bigint FROM pg_backend_memory_contexts';
            CREATE AGGREGATE joined(text) (sfunc = textcat, stype = text)""")
        source = "SELECT id, id AS ts, 'A' AS activity FROM generate_series(1, 50000) id"
        for pattern, length in [
            ("A a WHERE cardinality('{1}'::int[] || a.id) + a.id = 50002 RETURN 1, held(a.id)", 1),
            (
                "A{1000} a[] WHERE a[1].id = 1 RETURN length(joined(lpad(a[].activity, 100))),"
                " held(joined(lpad(a[].activity, 100)))",
                1000 * 100,
            ),
        ]:
            with self.subTest(pattern):
                ((got, held),) = self.db.rows(typed(source, f"PATTERN {pattern}", "n int, b int"))
                self.assertEqual(got, length)
                self.assertLess(held, 30_000_000)

    def test_what_multiplies_the_text_of_a_pattern_counts_as_memory(self):
        branches = "PATTERN A a" + " UNION A a" * 200 + " WHERE true" + " AND a.id > 0" * 200
        edges = f"PATTERN A{{1000}} a[] WHERE a.activity <> '{'x' * 50000}'"
        loops = "SEQ(" + "".join(f"A* a{i}, " for i in range(200)) + "A z) WHERE true"
        loops += "".join(f" AND a{i}.LEN < 2" for i in range(200))
        long = "PATTERN A{40} a[] RETURN length(string_agg(lpad(a[].activity, 500000), ''))"
        for query in [
            call_text("count_matches", spelt("A"), branches),
            call_text("count_matches", spelt("A"), loops),
            call_text("explain_pattern", spelt("A"), edges, "dot"),
            typed(spelt("A" * 40), long, "n int"),
        ]:
            with self.subTest(query[:200]), self.assertRaisesRegex(SqlError, "max_memory"):
                self.db.rows(query, "SET eventmine.max_memory = '8MB';")

    def test_the_references_of_a_pattern_count_as_memory(self):
        """The name that is wrong comes last, so it is met only if all the others have been read."""
        for clause in f"RETURN {'a.id, ' * 50000} a.typo", f"WHERE [{'id, ' * 50000} typo]":
            pattern = f"PATTERN A a {clause}"
            with self.assertRaisesRegex(SqlError, "max_memory"):
                self.count(spelt("A"), pattern, "SET eventmine.max_memory = '2MB';")

    def test_far_subscripts_compile_quickly(self):
        pattern = f"PATTERN A+ a[] WHERE coalesce({'a[i-990].id, ' * 500} 1) = 1"
        with within_cpu_seconds(self.db, 2):
            self.assertEqual(self.ids(spelt("AA"), pattern), [[1], [1, 2], [2]])

    def test_a_pattern_with_too_many_states_is_refused(self):
        self.assertEqual(self.count(spelt("A" * 101), "PATTERN SEQ(A{10} a[]){10}"), 2)
        with self.assertRaisesRegex(SqlError, "states"):
            self.count(spelt("A"), "PATTERN SEQ(SEQ(A{1000} a[]){1000}){1000}")
