"""Correlation in temporary files gives what it gives in memory, which other tests check."""

from .client import DatabaseTest, SqlError, call_text, with_workers
from .logs import lookalikes, numbers, random_log

SPILLING = "going on in temporary files"


def calls(source: str, **named: object) -> list[str]:
    return [
        call_text("attribute_profile", source, **named),
        call_text("correlation_rules", source, alpha=0, only_interesting=False, **named),
        call_text("correlation_plan", source, groups=3, **named),
    ]


class Spill(DatabaseTest):
    def setUp(self):
        self.in_memory: dict[str, list[str]] = {}

    def assert_same_in(
        self, memory: str, queries: list[str], before: str = "", hands_over: bool = False
    ) -> str:
        """Returns the engine's notes on the last query. Tables must not change between calls."""
        little = (
            f"{before} SET eventmine.max_memory = '{memory}'; SET client_min_messages = debug1;"
        )
        for query in queries:
            if query not in self.in_memory:
                self.in_memory[query] = self.db.run(query).splitlines()
            got, said = self.db.psql(little + query, "-At")
            with self.subTest(query, memory=memory):
                self.assertTrue(got)
                self.assertIn(SPILLING, said)
                self.assertEqual("going on without workers" in said, hands_over, said)
                self.assert_rows(got.splitlines(), self.in_memory[query])
        return said

    def test_random_logs(self):
        for seed in range(2):
            self.db.load(
                f"log{seed}", random_log(seed, 30_000, pool=numbers(30_000) + lookalikes())
            )
            self.assert_same_in("1MB", calls(f"log{seed}", null_values=["7", "xX"]))

    def test_workers_go_on_in_files_together_or_hand_over_to_one_process(self):
        self.db.load("log", random_log(4, 90_000, pool=numbers(90_000) + lookalikes()))
        queries = calls("log", null_values=["7"])
        for workers in (1, 3):
            self.assert_same_in(f"{1600 * (workers + 1)}kB", queries, with_workers(workers))
        self.assert_same_in("1500kB", queries, with_workers(2), hands_over=True)

    def test_values_in_many_attributes(self):
        columns = ", ".join(
            f"CASE WHEN hashint4(i * 31 + {n}) & 1 = 0 THEN i / 2 + {n} END AS c{n}"
            for n in range(14)
        )
        self.db.run(f"CREATE TABLE wide AS SELECT {columns} FROM generate_series(1, 70000) i")
        self.assert_same_in("1MB", calls("wide")[:2])
        self.assert_same_in("3MB", calls("wide")[:2], with_workers(1))

    def test_a_short_value_is_not_taken_for_a_longer_one(self):
        """In a batch, a value of fifteen bytes is followed by a byte with its length."""
        self.db.run("""
            CREATE TABLE padded AS
            SELECT lpad(i::text, 15, 'x') AS a, lpad(i::text, 15, 'x') || chr(15) AS b,
                   lpad((i + 1)::text, 15, 'x') AS c
            FROM generate_series(1, 20000) i""")
        self.assert_same_in("1MB", calls("padded")[:2])

    def test_only_as_many_processes_verify_as_have_room(self):
        self.db.run("""
            CREATE TABLE pairs AS SELECT i AS a, i + 1 AS b, -i AS c, -i - 1 AS d
            FROM generate_series(1, 170000) i""")
        said = self.assert_same_in("3MB", calls("pairs")[1:2], with_workers(1))
        self.assertIn("group 1 of 1", said)

    def test_batches_that_are_too_large_are_split_again(self):
        self.db.run("""
            CREATE TABLE chains AS
            SELECT md5(i::text) AS message,
                   CASE WHEN i % 9 > 0 THEN md5((i - 1)::text) END AS reply,
                   md5((i / 3)::text) || 'x' AS key, repeat(i::text, 9) AS note
            FROM generate_series(1, 100000) i ORDER BY hashint4(i / 50)""")
        self.assert_same_in("1MB", calls("chains")[:2])

    def test_json_paths_that_turn_up_late(self):
        self.db.run("""
            CREATE TABLE documents AS
            SELECT jsonb_build_object('z' || 9 - i / 5000, i / 2, 'a', jsonb_build_object(
                       'k' || i / 10000, (i + 1) / 3, 'list', '[]'::jsonb)) AS body
            FROM generate_series(1, 40000) i""")
        self.assert_same_in("1MB", calls("documents"))

    def test_json_paths_that_one_process_has(self):
        self.db.run("""
            CREATE TABLE scattered AS
            SELECT jsonb_build_object('z' || 9 - i / 9000, md5((i / 2)::text),
                                      'k' || i / 20000, md5(((i + 1) / 3)::text)) AS body
            FROM generate_series(1, 80000) i""")
        self.assert_same_in("3200kB", calls("scattered"), with_workers(1))

    def test_small_rules_among_large_ones_leave_no_marks(self):
        sparse = ", ".join(
            f"CASE WHEN i <= 30 THEN (hashint4(i * 7 + {n}) & 1023) % 25 + 1 END AS c{n}"
            for n in range(5)
        )
        self.db.run(f"""
            CREATE TABLE mixed AS SELECT i AS first, {sparse}, i + 2 AS last
            FROM generate_series(1, 60000) i""")
        query = calls("mixed")[1]
        counts = "instances, correlated_events, non_null_events"
        found = self.db.rows(f"SELECT rule, {counts} FROM ({query}) AS rules")
        by_grouping = [
            f"SELECT {counts} FROM eventmine.rule_stats('mixed', '{r[0]}')" for r in found
        ]
        self.assertGreater(len(found), 20)
        self.assertEqual([[row[1:]] for row in found], self.db.results(by_grouping))
        self.assert_same_in("1MB", [query])

    def test_long_values(self):
        self.db.load("short", random_log(2, 1500, 3, numbers(600)))
        lengths = "(ARRAY[10, 3000, 20000])[1 + c{}::int % 3]"
        columns = ", ".join(f"c{n} || repeat('y', {lengths.format(n)}) AS c{n}" for n in range(3))
        self.db.run(f"CREATE TABLE long AS SELECT {columns} FROM short")
        self.assert_same_in("4MB", calls("long")[:2])

    def test_values_that_are_a_large_share_of_the_memory(self):
        self.db.run("""
            CREATE TABLE texts AS
            SELECT repeat(md5(i::text), 100 + i % 7 * 400) AS a,
                   repeat(md5((i + 7)::text), 100 + i % 7 * 400) AS b
            FROM generate_series(1, 400) i""")
        self.assert_same_in("8MB", calls("texts")[:2])

    def test_cells_alone_fill_any_memory(self):
        self.db.run("""
            CREATE TABLE digits AS SELECT i % 5 AS a, i % 7 AS b, i % 3 AS c, i % 9 AS d
            FROM generate_series(1, 600000) i""")
        for megabytes in (3, 6, 7, 8):
            self.assert_same_in(f"{megabytes}MB", calls("digits")[1:2], with_workers(0))

    def test_a_wide_and_dense_source_is_refused_at_no_size(self):
        """Nearly each cell makes a set of attributes, and those take more than the cells."""
        columns = ", ".join(f"abs(hashint4(i * 1009 + {n}) % 4000) AS c{n}" for n in range(100))
        self.db.run(f"CREATE TABLE dense AS SELECT {columns} FROM generate_series(1, 4000) i")
        query = call_text("correlation_rules", "dense", alpha=0.645, only_interesting=False)
        for megabytes in (4, 8):
            self.assert_same_in(f"{megabytes}MB", [query], with_workers(0))
        self.assert_same_in("10MB", [query], with_workers(1))

    def test_past_the_limits_that_remain(self):
        source = "SELECT i AS a, i + 1 AS b FROM generate_series(1, 400000) i"
        query = f"SET eventmine.max_memory = '1MB'; {call_text('correlation_rules', source)}"
        with self.assertRaisesRegex(
            SqlError, "each value that attributes share takes over four bytes"
        ):
            self.db.run(query)
        with self.assertRaisesRegex(SqlError, "temp_file_limit"):
            self.db.run(f"SET temp_file_limit = '1MB'; {query}")
        self.assertEqual(self.db.rows("SELECT count(*) FROM pg_ls_tmpdir()"), [(0,)])
