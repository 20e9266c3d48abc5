"""Shards that hold whole cases fold them, and the call ends as it would with their rows."""

from collections.abc import Sequence

from .client import call_text, literal, with_workers
from .shards import (
    EXPLAINING,
    HEADER_BYTES,
    ShardedTest,
    answer_with,
    explained,
    framed,
    pieces_of,
    remote_queries,
    spread,
)

# Events tie within cases and between them, and the ids do not follow the rows or the times.
TIED = """
    SELECT setseed({seed} / 100.0);
    DROP TABLE IF EXISTS log CASCADE;
    CREATE TABLE log AS
    SELECT (i * 7919) % 1000003 AS id, floor(random() * {cases})::int AS case_id,
           (ARRAY['a', 'B', 'c', 'é', '', NULL, 'rare' || i % 3])[1 + floor(random() ^ 2 * 6.1)]
               AS activity,
           to_timestamp(floor(random() * 9) * 1000.000001) AS ts
    FROM generate_series(1, {events}) i;"""
MODEL = "eventmine.model_from_tree($$->('a', *(X('B', 'c'), tau), 'é')$$)"
ROW_BY_ROW = "is read row by row"
LITTLE_MEMORY = "SET eventmine.max_memory = '1MB';"


def calls(**roles: object) -> list[str]:
    """Each function, with @ in the place of its source."""
    named = "".join(f", {role} => {literal(value)}" for role, value in roles.items())
    simple = "dfg", "cases", "activities", "variants", "process_map", "discover_tree"
    return [
        *(call_text(name, "@", **roles) for name in simple),
        f"SELECT * FROM eventmine.model_quality('@', {MODEL}{named})",
        call_text("process_map", "@", weight="duration", **roles),
        *(
            f"SELECT * FROM eventmine.{f}('@', {MODEL}{named})"
            for f in ("align", "deviations", "deviation_map")
        ),
    ]


def by_edge_and_case(**roles: object) -> list[str]:
    """These two ask for all that a shard can send."""
    return calls(**roles)[:2]


class TraceTest(ShardedTest):
    def spread(self, script: str = "", key: str = "case_id", *how: object) -> None:
        """`plain` is one local table with the rows in the order in which `sharded` has them."""
        self.db.run(script)
        spread(self.db, self.shards, "log", key, *how)
        self.copy()

    def copy(self) -> None:
        self.db.run("""
            SET enable_async_append = off;
            DROP TABLE IF EXISTS plain; CREATE TABLE plain AS TABLE sharded""")

    def retyped(self, columns: str, key: str = "case_id") -> None:
        self.spread(
            TIED.format(seed=1, cases=60, events=400)
            + f"CREATE TEMP TABLE other AS SELECT {columns} FROM log;"
            + "DROP TABLE log; CREATE TABLE log AS TABLE other",
            key,
        )

    def outcome(self, query: str, source: str, before: str = "") -> tuple[str, str]:
        return self.db.psql(before + query.replace("@", source), "-At")

    def assert_folded(self, queries: Sequence[str], before: str = "", shards: int = 2) -> None:
        for query in queries:
            with self.subTest(query):
                *got, sent = explained(self.db, before + query.replace("@", "sharded"))
                self.assertEqual(tuple(got), self.outcome(query, "plain"))
                # Looking for a JSON path reads the first documents.
                sent = [one for one in sent if not one.startswith("SELECT doc FROM")]
                self.assertEqual(["eventmine._summary(" in one for one in sent], [True] * shards)

    def assert_fetched(self, queries: Sequence[str], reason: str = "", before: str = "") -> None:
        for query in queries:
            with self.subTest(query):
                rows, said, sent = explained(self.db, before + query.replace("@", "sharded"))
                self.assertTrue(rows)
                self.assertEqual(rows, self.outcome(query, "plain")[0])
                self.assertEqual(said.count(ROW_BY_ROW), int(bool(reason)), said)
                self.assertIn(reason, said)
                if not reason:
                    self.assertTrue(sent and not any("_summary" in one for one in sent), sent)

    def assert_fails_as_with_rows(self, query: str, error: str) -> None:
        """A query as the source is never sent to the shards."""
        said = [self.db.error(query.replace("@", name)) for name in ("sharded", "TABLE sharded")]
        self.assertIn(error, said[0])
        self.assertEqual(*said)


class Answers(TraceTest):
    def test_every_function_on_every_split(self):
        splits = [
            ("HASH", ()),
            ("HASH", [f"FOR VALUES WITH (MODULUS 2, REMAINDER {n})" for n in (1, 0)]),
            ("RANGE", ["FOR VALUES FROM (90) TO (999)", "DEFAULT", "FOR VALUES FROM (0) TO (40)"]),
            ("LIST", ["DEFAULT", "FOR VALUES IN (5, 3, 8, 77)", "FOR VALUES IN (4, 1, 60)"]),
        ]
        for seed, split in enumerate(splits):
            self.spread(TIED.format(seed=seed, cases=200, events=1200), "case_id", *split)
            self.assert_folded(calls())

    def test_cases_that_tie_keep_the_order_of_their_partitions_and_rows(self):
        bounds = ["FOR VALUES FROM (40) TO (99)", "DEFAULT", "FOR VALUES FROM (20) TO (40)"]
        script = """
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS
            SELECT i * 37 % 60 AS case_id, chr(97 + i / 60) AS activity, to_timestamp(i / 60) AS ts
            FROM generate_series(0, 179) i"""
        self.spread(script, "case_id", "RANGE", bounds)
        self.assert_folded(calls())

    def test_workers_and_little_memory(self):
        self.spread(TIED.format(seed=5, cases=6000, events=40_000))
        self.assert_folded(calls(), with_workers(2))
        self.assert_folded(calls(), LITTLE_MEMORY)

    def test_a_shard_goes_on_in_temporary_files(self):
        self.spread(TIED.format(seed=6, cases=20_000, events=90_000))
        (sent, _) = remote_queries(self.db, call_text("dfg", "sharded"))
        said = self.shards[0].messages(f"{LITTLE_MEMORY} SET client_min_messages = debug1; {sent}")
        self.assertIn("going on in temporary files", said)
        self.set_on(self.shards[0], "eventmine.max_memory = '1MB'")
        self.assert_folded(by_edge_and_case())

    def test_variants_take_no_more_for_more_cases(self):
        self.spread("""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS SELECT i AS id, i / 3 AS case_id, chr(97 + i % 3) AS activity,
                                       to_timestamp(i * i) AS ts FROM generate_series(0, 8999) i""")
        query = call_text("variants", "sharded")
        answer = self.shards[0].run(remote_queries(self.db, query)[0])
        self.assertLess(len(answer), 300)
        self.assertEqual(self.db.messages(EXPLAINING + query).count("Async Foreign Scan"), 2)

    def test_empty_shards_and_rows_in_no_case(self):
        bounds = ["FOR VALUES IN (NULL)", "FOR VALUES IN (-1)", "DEFAULT"]
        script = TIED.format(seed=7, cases=30, events=200)
        script += "UPDATE log SET case_id = NULL, ts = NULL, activity = 'lost' WHERE id % 9 = 0"
        self.spread(script, "case_id", "LIST", bounds)
        self.assert_folded(calls())
        self.assertIn("of 200 events are in no case", self.outcome(calls()[0], "sharded")[1])
        self.spread("TRUNCATE log")
        self.assert_folded(calls()[:5])

    def test_partitions_of_partitions_and_an_and_of_keys(self):
        self.retyped("id, case_id, 'r \"' || id % 2 AS region, activity, ts")
        for shard in self.shards:
            shard.run("TRUNCATE part")
        self.db.run("""
            DROP TABLE sharded;
            CREATE TABLE sharded (LIKE log) PARTITION BY LIST (region);
            CREATE TABLE here PARTITION OF sharded DEFAULT;
            CREATE TABLE odd (ts timestamptz, activity text, region text, case_id int, id int)
                PARTITION BY RANGE (case_id);
            ALTER TABLE sharded ATTACH PARTITION odd FOR VALUES IN ('r "1');
            CREATE FOREIGN TABLE high PARTITION OF odd FOR VALUES FROM (30) TO (99)
                SERVER s0 OPTIONS (table_name 'part');
            CREATE FOREIGN TABLE low PARTITION OF odd FOR VALUES FROM (0) TO (30)
                SERVER s1 OPTIONS (table_name 'part');
            INSERT INTO sharded TABLE log""")
        self.copy()
        self.assert_folded(calls(case_id="region AND case_id"))
        self.assert_fetched(by_edge_and_case(case_id="region") + by_edge_and_case())

    def test_one_foreign_table(self):
        self.spread(TIED.format(seed=8, cases=30, events=200), "id")
        self.db.run("""
            ALTER TABLE sharded DETACH PARTITION "Part 0"; DROP TABLE sharded;
            ALTER TABLE "Part 0" RENAME TO sharded""")
        self.addCleanup(self.db.run, "DROP FOREIGN TABLE sharded")
        self.copy()
        self.assert_folded(calls(), shards=1)

    def test_types_of_keys(self):
        self.retyped("""
            id AS n, md5(case_id::text)::uuid AS case_id, activity, ts, ts::date + id % 3 AS day,
            (id % 5 / 3.0)::numeric(9, 2) AS amount, nullif(id % 4 - 1, 2) / 3::float8 AS real,
            id % 2 = 0 AS flag, md5(id::text)::uuid AS token, ts::time AS clock,
            (id % 3)::text::char(4) AS padded""")
        self.shards[0].run("ALTER TABLE part ALTER n TYPE bigint")
        self.set_on(self.shards[0], "timezone = 'Asia/Tokyo'")
        for key in "day", "amount", "real", "flag", "token", "clock", "padded":
            self.assert_folded(by_edge_and_case(order_by=[key, "n"]))
        self.assert_folded(by_edge_and_case(ts="day", order_by=["day", "n"]))
        self.assert_folded(by_edge_and_case(ts="amount", order_by=["amount", "n"]))
        self.assert_folded(by_edge_and_case(ts=None, activity=None, order_by=["n"]))

    def test_text_that_holds_times_or_numbers(self):
        self.retyped("""
            id, 'c' || case_id AS case_id, activity,
            to_char(ts, 'YYYY-MM-DD"T"HH24:MI:SS.US') || id % 3 AS ts, (id % 13)::text AS number,
            id % 13 || CASE WHEN case_id = 7 THEN '.0000000000000000000001' ELSE '' END AS long,
            CASE WHEN id % 5 = 0 THEN 'infinity' WHEN id % 5 > 1 THEN ts END AS gaps""")
        self.assert_folded(calls())
        for roles in {"ts": "number"}, {"ts": "long"}, {"order_by": ["long"]}:
            self.assert_folded(by_edge_and_case(**roles))
        self.assertIn("holds numbers", self.outcome(calls(ts="number")[0], "sharded")[1])
        for ts in "gaps", "activity":
            self.assert_folded(by_edge_and_case(ts=ts, order_by=["number"]))

    def test_json_paths(self):
        self.retyped("""
            id, case_id, json_build_object(
                'step', CASE WHEN id % 17 = 0 THEN '[1]' ELSE to_json(activity) END,
                'in', json_build_object('At', ts, 'n', nullif(id % 4, 0)), 'half', id % 2) doc""")
        roles = {"case_id": "case_id AND doc.half", "activity": "doc.step", "ts": "doc.in.at"}
        self.assert_folded(calls(**roles))
        self.assert_folded(by_edge_and_case(**roles, order_by=["doc.in.n", "doc.step"]))
        self.assertIn("left out: doc.step", self.outcome(calls(**roles)[0], "sharded")[1])

    def test_text_is_sorted_as_on_the_coordinator(self):
        self.retyped("id, case_id, activity, ts")
        queries = by_edge_and_case(order_by=["activity", "ts"])
        self.assert_folded(queries)
        if not self.db.rows("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'"):
            self.skipTest("the server has no ICU")
        english = 'ALTER activity TYPE text COLLATE "en-x-icu"'
        self.shards[0].run(f"ALTER TABLE part {english}")
        self.assert_folded(queries)
        self.db.run(f"ALTER TABLE sharded {english}; ALTER TABLE plain {english}")
        self.assert_fetched(queries, 'may sort the text of "activity" in another way')


class Obstacles(TraceTest):
    def setUp(self):
        super().setUp()
        self.spread(TIED.format(seed=9, cases=50, events=300))

    def test_a_split_that_may_part_a_case(self):
        self.assert_fetched(by_edge_and_case(case_id="case_id OR id"))
        for key in "id", "case_id, id", "(case_id + id)":
            self.spread(key=key)
            self.assert_fetched(by_edge_and_case())
        self.retyped("""id, activity, ts,
            CASE WHEN id % 2 = 0 THEN to_jsonb(case_id) ELSE to_jsonb(case_id::text) END case_id""")
        self.assert_fetched(by_edge_and_case())

    def test_a_missing_time_and_a_tie(self):
        self.retyped("case_id, activity, ts")
        for query in calls():
            self.assert_fails_as_with_rows(query, "tie, and nothing says which came first")
        self.spread("UPDATE log SET ts = NULL WHERE case_id % 7 = 0")
        for query in by_edge_and_case():
            self.assert_fails_as_with_rows(query, "events have no time")

    def test_text_that_is_another_thing_on_each_shard(self):
        bounds = ["FOR VALUES IN (1, 2, 3)", "FOR VALUES IN (4, 5, 6)", "DEFAULT"]
        script = """
            ALTER TABLE log ADD mixed text, ADD words text, ADD blanks text;
            UPDATE log SET
                mixed = CASE WHEN case_id IN (1, 2, 3) THEN id::text ELSE '2024-03-02' END,
                words = CASE WHEN case_id IN (1, 2, 3) THEN '' ELSE 'x' END || id % 20,
                blanks = CASE WHEN case_id IN (1, 2, 3) THEN repeat(' ', id % 3) ELSE 'x' END"""
        self.spread(script, "case_id", "LIST", bounds)
        self.assert_fails_as_with_rows(calls(ts="mixed")[0], "cannot order events")
        self.assert_fetched(by_edge_and_case(ts="mixed", order_by=["id"]), "The shards differ")
        self.assert_fetched(by_edge_and_case(order_by=["words"]), "The shards differ")
        self.assert_fetched(by_edge_and_case(order_by=["blanks"]), "in another way")

    def test_a_key_of_a_type_that_is_not_sent(self):
        self.retyped("id, case_id, activity, ts, ARRAY[id % 3] AS list")
        self.assert_fetched(by_edge_and_case(order_by=["list"]), "which is of type integer[]")

    def test_privileges_and_policies(self):
        as_reader = self.reader("sharded", '"Part 0"', "here")
        self.assert_fetched(by_edge_and_case(), 'SELECT on public."Part 1"', as_reader)
        self.db.run('GRANT SELECT ON "Part 1" TO PUBLIC')
        self.assertEqual(
            self.outcome(calls()[0], "sharded", as_reader), self.outcome(calls()[0], "plain")
        )
        self.db.run("""
            ALTER TABLE sharded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON sharded USING (activity <> 'a');
            DELETE FROM plain WHERE (activity <> 'a') IS NOT TRUE""")
        self.assert_fetched(by_edge_and_case(), "Row-level security applies", as_reader)

    def test_a_reader_of_the_partitions_alone_is_refused(self):
        query = self.reader('"Part 0"', '"Part 1"', "here") + call_text("dfg", "sharded")
        self.assert_error(query, "permission denied for table sharded")

    def test_one_shard_that_cannot_fold(self):
        """Release 0.1.0 raises this error for a format that it does not know."""
        answer_with(self.shards[0], "int, int, text, timestamptz", b"")
        self.shards[0].run("""
            CREATE OR REPLACE FUNCTION eventmine.answer(bytea, bytea, int, int, text, timestamptz)
            RETURNS bytea LANGUAGE plpgsql
            AS $$ BEGIN RAISE feature_not_supported USING MESSAGE = 'different versions'; END $$""")
        self.assert_fetched(calls(), "different versions")
        self.shards[0].run("DROP SCHEMA eventmine CASCADE")
        self.assert_fetched(by_edge_and_case(), "does not have the extension")
        self.unlist_extension()
        self.assert_fetched(by_edge_and_case(), 'Server "s0" does not list eventmine')
        sent = remote_queries(self.db, call_text("dfg", "sharded"))
        self.assertEqual(sorted("_summary" in query for query in sent), [False, True])

    def test_summaries_that_are_too_large(self):
        self.spread(
            TIED.format(seed=3, cases=1000, events=120_000)
            + "UPDATE log SET ts = to_timestamp(random() * 1e9)"
        )
        self.assert_fetched(calls()[:1], "would take more than", LITTLE_MEMORY)


class Damage(TraceTest):
    """The shard has the one case a, b, with a wait of 5 microseconds."""

    FINDINGS = b"\x01C\x00\x00"
    SCAN = b"\x02\x00\x00\x02" + b"\x00\x01a" + b"\x00\x01b"
    VARIANT = b"\x00\x01\x02\x00\x01"
    WAITS = b"\x01\x00\x01\x01\x0a"

    def setUp(self):
        super().setUp()
        script = """
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log (case_id int, activity text, ts timestamptz);
            INSERT INTO log VALUES (1, 'a', '2024-03-02'), (1, 'b', '2024-03-02 0:00:00.000005')"""
        self.spread(script, "case_id", "LIST", ["FOR VALUES IN (1)", "DEFAULT"])

    def test_the_format_is_the_manuals(self):
        sent = remote_queries(self.db, call_text("dfg", "sharded"))[0]
        summary = bytes.fromhex(self.shards[0].run(sent).split("\\x")[1])
        self.assertEqual(summary[:HEADER_BYTES], b"EMS\x03")
        self.assertEqual(pieces_of(summary), [self.FINDINGS, self.SCAN, self.VARIANT + self.WAITS])

    def test_what_no_rows_could_give_is_refused(self):
        damaged = {
            "cut short": [],
            "not in the database's encoding": [self.SCAN[:-1] + b"\xff", self.VARIANT],
            "has no name": [self.SCAN, b"\x00\x01\x02\x00\x02"],
            "in no case": [self.SCAN, b"\x00\x01\x02\x00\x00"],
            "cases do not agree": [self.SCAN, self.VARIANT * 2],
            "waits do not agree": [self.SCAN, self.VARIANT + self.WAITS * 3],
            "more waits than it was taken": [self.SCAN, self.VARIANT + b"\x01\x01\x00\x01\x0a"],
            "not asked for": [self.SCAN, self.VARIANT + b"\x02"],
            "larger than the summary": [self.SCAN, b"\x00\x01\x7f\x00"],
        }
        for problem, pieces in damaged.items():
            summary = framed(b"EMS\x03", [self.FINDINGS, *pieces])
            answer_with(self.shards[0], "int, text, timestamptz", summary)
            context = 'merging the summary of public."Part 0"'
            self.assert_error(call_text("dfg", "sharded"), f"(?s){problem}.*{context}")
