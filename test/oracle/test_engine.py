"""Workers and temporary files change no row of a result, no order of rows, and no error."""

from .client import WORKER_COUNTS, DatabaseTest, call_text, literal, slowed, with_workers
from .test_process import PLAIN_SQL

IN_FILES = "going on in temporary files"
WITHOUT_WORKERS = "going on without workers"
ON_WORKERS = "working in "
LITTLE = "SET eventmine.max_memory = '1MB';"
FUNCTIONS = ("dfg", "activities", "variants", "cases", "process_map", "discover_tree")

# Events tie in threes and cases in dozens, so only a row's place tells them apart. A few rows have
# no case or no activity.
TIED = """
    CREATE TABLE tied AS
    SELECT row_number() OVER () AS n, * FROM (
        SELECT nullif(c, 7) AS case_id, 'shop ' || c % 7 AS shop, c / 7 AS number,
               CASE WHEN pick % 997 <> step
                    THEN chr(97 + step + 8 * (step % 2) * (pick >> step & 1)) END AS activity,
               timestamptz '2024-01-01Z'
                   + (c % 100 * 3600 + step / 3 * (1 + pick % 97)) * interval '1 s' AS ts,
               c || '.' || step AS message, c || '.' || nullif(step, 0) - 1 AS reply_to
        FROM (SELECT c, hashint4(c) & 65535 AS pick FROM generate_series(1, 4000) c) picked,
             generate_series(0, 7) step
        WHERE step <> pick % 19
        ORDER BY hashint8(c * 8 + step)) shuffled;
    ANALYZE tied"""


def digest(query: str) -> str:
    return f"SELECT count(*), md5(string_agg(md5(r::text), '')) FROM ({query}) r"


class EngineTest(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(TIED)

    def run_with(self, query: str, settings: str) -> tuple[str, str]:
        """Returns the output, and the engine's notes on how it went."""
        return self.db.psql(f"{settings} SET client_min_messages = debug1; {query}", "-At")

    def assert_always_same(self, query: str, *, on_workers=True, memory=LITTLE) -> None:
        wanted, said = self.run_with(digest(query), "")
        self.assertNotEqual(wanted, "0|\n")
        self.assertNotIn(IN_FILES, said)
        for workers, limit in [(1, ""), (3, ""), (0, memory), (2, memory)]:
            with self.subTest(query, workers=workers, limit=limit):
                got, said = self.run_with(digest(query), with_workers(workers) + limit)
                self.assertEqual(got, wanted)
                self.assertEqual(IN_FILES in said, bool(limit))
                self.assertEqual(ON_WORKERS in said, on_workers and workers > 0)
                self.assertNotIn(WITHOUT_WORKERS, said)

    def assert_always_refused(self, query: str, error: str) -> None:
        for workers in WORKER_COUNTS:
            for limit in "", LITTLE:
                settings = with_workers(workers) + limit
                with self.subTest(settings):
                    self.assertRegex(self.db.error(settings + query), error)

    def calls(self, source: str, **named: object) -> list[str]:
        tree = "->('a', X('b', 'j'), +('c', 'e'), *('d', 'l'), X(tau, 'f'), 'g', 'h')"
        ((model,),) = self.db.rows(f"SELECT eventmine.model_from_tree({literal(tree)})::text")
        return [call_text(function, source, **named) for function in FUNCTIONS] + [
            call_text(function, source, model, **named)
            for function in ("align", "deviations", "deviation_map")
        ]


class Engine(EngineTest):
    """Functions, sources and faults are tested in one class, so that `tied` is made once."""

    def test_the_answers_are_those_of_plain_sql(self):
        placed = """WITH placed AS (
            SELECT *, ts AS at, row_number() OVER (ORDER BY ts, n) AS place
            FROM tied WHERE case_id IS NOT NULL)"""
        for function, plain in PLAIN_SQL.items():
            got = self.db.call(function, slowed("tied"), before=with_workers(2) + LITTLE)
            self.assert_rows(got, self.db.rows(placed + plain))

    def test_a_table(self):
        for query in self.calls(slowed("(SELECT *, ctid FROM tied) t")):
            self.assert_always_same(query)

    def assert_same_cases(self, source: str, memory=LITTLE, **named) -> None:
        """Every function gets its cases from the same scan, and this one shows most of them."""
        self.assert_always_same(call_text("cases", source, **named), memory=memory)

    def test_a_stored_log_among_others(self):
        source = "SELECT * FROM tied WHERE case_id"
        self.db.call("store_log", "before", f"{source} < 300")
        self.db.call("store_log", "roomy", f"{source} > 0")
        _, said = self.run_with(call_text("store_log", "tight", f"{source} > 0"), LITTLE)
        self.assertIn(IN_FILES, said)
        self.db.run("ANALYZE")
        stored = "SELECT case_name, seq, activity, ts, attributes FROM eventmine.log_events"
        roomy, tight = (
            self.db.rows(digest(f"{stored} WHERE log = '{log}' ORDER BY id"))
            for log in ("roomy", "tight")
        )
        self.assertEqual(tight, roomy)
        self.assert_same_cases("SELECT * FROM eventmine.log_events WHERE log = 'roomy'")

    def test_partitions(self):
        self.db.run("""
            CREATE TABLE parted (LIKE tied) PARTITION BY HASH (n);
            CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
            INSERT INTO parted TABLE tied""")
        self.assert_same_cases("parted")

    def test_a_join_is_read_by_the_leader_and_folded_by_all(self):
        joined = "SELECT t.* FROM tied t JOIN generate_series(1, 3900) case_id USING (case_id)"
        self.assert_same_cases(joined, order_by=["ts", "n"])
        self.assert_always_same(call_text("dfg", joined, order_by=["ts", "n"]))

    def test_a_temporary_table_is_too(self):
        before = "CREATE TEMP TABLE copy AS TABLE tied;"
        got, said = self.run_with(digest(call_text("dfg", "copy")), before + with_workers(2))
        self.assertIn(ON_WORKERS, said)
        self.assertEqual(got, self.db.run(digest(call_text("dfg", "tied"))))

    def test_a_source_with_its_own_order(self):
        self.assert_same_cases("SELECT * FROM tied ORDER BY message DESC", order_by=["ts"])

    def test_keys_of_text_and_json(self):
        self.db.run("""
            CREATE TABLE written AS
            SELECT shop, number, message, (n % 1000)::text AS digits, ts::text AS ts,
                   jsonb_build_object('case', case_id, 'at', ts, 'what', activity) AS body
            FROM tied""")
        source = slowed("(SELECT *, ctid FROM written) w")
        self.assert_same_cases(source, case_id="shop AND number", activity="body.what")
        self.assert_same_cases(source, case_id="body.case", activity="shop", ts="body.at")
        self.assert_same_cases(
            source, case_id="body.case", activity="shop", order_by=["digits", "message"]
        )

    def test_one_value_makes_a_key_text_in_every_process(self):
        source = """SELECT case_id, activity, ts,
            CASE n WHEN 29000 THEN 'x' ELSE (n % 500)::text END AS word FROM tied"""
        self.assert_same_cases(source, order_by=["word"])

    def test_a_rule_that_needs_all_the_rows(self):
        memory = "SET eventmine.max_memory = '4MB';"
        source = "SELECT *, md5(n::text) AS noise FROM tied"
        named = {"case_id": "message = reply_to", "order_by": ["ts", "noise"]}
        self.assert_same_cases(source, memory=memory, **named)

    def test_one_edge_with_more_waits_than_fit(self):
        self.db.run("""
            CREATE TABLE loops AS
            SELECT n % 3000 AS case_id, 'a' AS activity,
                   to_timestamp(n * 1000 + hashint4(n) % 1000) AS ts
            FROM generate_series(1, 150000) n""")
        self.assert_always_same(call_text("dfg", "loops"))

    def test_a_case_may_take_more_than_one_share_of_the_memory(self):
        source = "SELECT n / 15500 AS case_id, activity, ts FROM tied"
        query = digest(call_text("dfg", source))
        got, _ = self.run_with(query, with_workers(3) + "SET eventmine.max_memory = '2MB';")
        self.assertEqual(got, self.db.run(query))

    def test_the_first_missing_time_is_named(self):
        source = "SELECT case_id, activity, CASE WHEN n % 9001 > 0 THEN ts END AS ts FROM tied"
        self.assert_always_refused(call_text("dfg", source), "(?s)3 events.*row 9001 of")

    def test_the_first_step_of_a_funnel_with_no_time_is_named(self):
        source = """SELECT n / 8 AS case_id, n % 8 AS activity, n AS id,
                           CASE WHEN n < 9000 OR n % 8 <> 3 THEN ts END AS ts FROM tied"""
        query = call_text("funnel", source, ["1", "3"], order_by=["id"], within="1 day")
        self.assert_always_refused(query, '(?s)event "3" has none.*row 9000 of')

    def test_an_error_in_the_source(self):
        source = "SELECT case_id, activity, ts FROM tied WHERE 1 / (n - 20000) < 5"
        self.assert_always_refused(call_text("dfg", source), "division by zero")

    def test_rows_in_no_case_are_counted_once(self):
        ((caseless,),) = self.db.rows("SELECT count(*) FROM tied WHERE case_id IS NULL")
        for workers in WORKER_COUNTS:
            said = self.db.messages(with_workers(workers) + LITTLE + call_text("dfg", "tied"))
            self.assertEqual(said.count("WARNING"), 1)
            self.assertIn(f"{caseless} of", said)

    def test_the_limit_on_temporary_files_holds(self):
        for workers in WORKER_COUNTS:
            before = with_workers(workers) + LITTLE + "SET temp_file_limit = '16kB';"
            self.assertIn("temp_file_limit", self.db.error(before + call_text("dfg", "tied")))
