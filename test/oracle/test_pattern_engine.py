"""Patterns give the oracle's matches, and the same errors, with any workers and any memory."""

from dataclasses import replace
from hashlib import md5
from itertools import groupby
from random import Random

from .client import WORKER_COUNTS, SqlError, call_text, literal, slowed, with_workers
from .cpu import within_cpu_seconds
from .pattern_random import burst_pattern, burst_rows
from .pattern_tree import STRICT, Condition, Term
from .test_engine import IN_FILES, LITTLE, ON_WORKERS, WITHOUT_WORKERS, EngineTest
from .test_patterns import ROUNDS, START, Trial, moment, random_trial

COPIES = 1000
TIED = slowed("tied")
SOME_TIED = f"SELECT * FROM ({TIED}) t WHERE case_id < 1500"
PAIR = "PATTERN SEQ(a x, c y) WHERE [case_id]"
EVERY_SETTING = [with_workers(count) + limit for count in WORKER_COUNTS for limit in ("", LITTLE)]


def digest(query: str) -> str:
    return f"SELECT count(*), md5(string_agg(r::text, ',')) FROM ({query}) r"


def keyed_trial(draw: Random, number: int) -> Trial:
    """One whose partitions do not affect each other, and that uses most of its rows."""
    while True:
        trial = random_trial(draw, number, for_polls=False)
        if not trial.pattern.keys or trial.pattern.strategy == STRICT:
            continue
        bound = [p for m in trial.matches(timeouts=trial.timeouts) for _, p in m.binding]
        if len(set(bound)) >= 7 and len(bound) <= 24:
            return trial


class PatternEngine(EngineTest):
    """The tests are in one class, so that `tied` is made once."""

    def assert_same_on_each_path(self, query: str, wanted: str, workers: int = 3) -> None:
        """The query gives one row. It is run on workers, in files, and both."""
        self.assertNotRegex(wanted, r"^0\|")
        for count, limit in (workers, ""), (0, LITTLE), (min(workers, 2), LITTLE):
            with self.subTest(query, workers=count, limit=limit):
                got, said = self.run_with(query, with_workers(count) + limit)
                self.assertEqual(got, wanted)
                self.assertEqual(IN_FILES in said, bool(limit))
                self.assertEqual(ON_WORKERS in said, count > 0)
                self.assertNotIn(WITHOUT_WORKERS, said)

    def load_copies(self, trial: Trial, is_shuffled: bool) -> None:
        """Each row goes into many partitions, so that every time is a large tie.

        The copies of a row follow each other. So do the copies of the matches that end on one row.
        """
        columns = {name: [row[name] for row in trial.rows] for name in trial.rows[0]}
        self.db.load("one", columns, dict.fromkeys(("id", "ts", "k", "x"), "int"))
        self.db.run(f"""
            DROP TABLE IF EXISTS copied;
            CREATE TABLE copied AS SELECT * FROM (
                SELECT id * {COPIES} + copy AS id, ts AS tick, type AS activity, j, x,
                       timestamptz '{START}' + ts * interval '1 s' AS ts, k + 10 * copy AS k
                FROM one, generate_series(0, {COPIES} - 1) copy) copies
            ORDER BY {"hashint4(id)" if is_shuffled else "id"}""")

    @staticmethod
    def wanted_lines(trial: Trial) -> list[str]:
        by_last_row = groupby(trial.matches(timeouts=trial.timeouts), lambda match: match.last)
        groups = [list(matches) for _, matches in by_last_row]
        copies = [(m, copy) for matches in groups for copy in range(COPIES) for m in matches]
        is_time = trial.arguments["ts"] == "ts"
        return [
            f"{number} {name} {seq} {trial.rows[p]['id'] * COPIES + copy} {'ft'[m.complete]}"
            + (f" {m.decided_at}" if is_time else "")
            for number, (m, copy) in enumerate(copies, 1)
            for seq, (name, p) in enumerate(m.binding, 1)
        ]

    def test_matches_and_counts_of_copied_trials(self):
        draw = Random("copies")
        line = (
            "concat_ws(' ', match_id, variable, seq, event_id, complete,"
            f" extract(epoch FROM decided_at - '{START}')::int)"
        )
        for number in range(10 * ROUNDS):
            trial = keyed_trial(draw, number)
            self.load_copies(trial, is_shuffled=number % 2 == 1)
            arguments = slowed("copied"), str(trial.pattern)
            events = call_text(
                "match_events", *arguments, timeouts=trial.timeouts, **trial.arguments
            )
            count = call_text("count_matches", *arguments, **trial.arguments)
            query = f"SELECT md5(string_agg({line}, ',')), ({count}) FROM ({events}) e"
            lines = md5(",".join(self.wanted_lines(trial)).encode()).hexdigest()
            with self.subTest(str(trial)):
                wanted = f"{lines}|{len(trial.matches()) * COPIES}\n"
                self.assert_same_on_each_path(query, wanted, workers=3 if number < 2 else 1)

    def test_merged_runs_give_what_separate_ones_do(self):
        """These inputs are too long for the oracle. A condition on LEN keeps the windows apart."""
        draw, compared = Random("long bursts"), 0
        for _ in range(50 * ROUNDS):
            pattern = replace(burst_pattern(draw), window=draw.randint(15, 40))
            rows = burst_rows(draw, 120)
            always = Condition(Term(pattern.variables[0], "[]", "LEN"), ">=", 0)
            apart = replace(pattern, conditions=[*pattern.conditions, always])
            values = ", ".join(str(tuple(row.values())) for row in rows)
            since, as_of = sorted(moment(row["ts"]) for row in draw.sample(rows, 2))
            poll = draw.choice([{}, {}, {"since": since, "as_of": as_of}])
            timeouts = draw.random() < 0.3
            script = f"""
                SET eventmine.max_result_rows = 20000; SET client_min_messages = warning;
                CREATE TEMP TABLE burst AS
                SELECT id, timestamptz '{START}' + n * interval '1 s' AS ts, activity, k, j, x
                FROM (VALUES {values}) v (id, n, activity, k, j, x);"""
            counts, lists = [], []
            for text in str(pattern), str(apart):
                counts.append(call_text("count_matches", "burst", text, **poll))
                lists.append(
                    digest(call_text("match_events", "burst", text, timeouts=timeouts, **poll))
                )
            for queries in counts, lists:
                try:
                    merged, separate = self.db.results(queries, script)
                except SqlError as error:
                    self.assertRegex(str(error), "cannot skip to|more rows than")
                    continue
                self.assertEqual(merged, separate, f"{script}\n{queries[0]}")
                compared += 1
        self.assertGreater(compared, 65 * ROUNDS)

    def test_cost_follows_the_rows(self):
        """With a run for each start, each of these would take minutes or pass the memory limit."""
        n = 30000
        self.db.run(f"""
            CREATE TABLE flood AS
            SELECT id, id AS ts, CASE WHEN id = {n} THEN 'C' ELSE 'A' END AS activity
            FROM generate_series(1, {n}) id""")
        past, rising = (
            "AFTER MATCH SKIP PAST LAST EVENT",
            "partition-contiguity AND a[i].ts > a[i-1].ts",
        )
        for w in n, n // 3:
            windows = [min(w, n - first) for first in range(1, n)]
            earliest_ends = {s: (s - 1) // 2 * 2 + w if s > 2 else s for s in range(1, n)}
            unvetoed = sum(max(min(s + w, n) - end, 0) for s, end in earliest_ends.items())
            for pattern, wanted in [
                (f"SEQ(A{{3,}} a[], C c) {past} RETURN a.LEN", w - 1),
                ("SEQ(A+ a[], C c) RETURN a.LEN", sum(range(w))),
                (f"A+ GREEDY a[] WHERE {rising} {past} RETURN a.LEN", n - 1),
                (f"SEQ(A a, A b) WHERE skip-till-any-match {past} LEFTMOST RETURN 1", n // 2 - 1),
                (f"SEQ(A+ a[], !C c) WHERE {rising} AFTER MATCH SKIP TO NEXT RETURN a.LEN", n - w),
                ("A+ a[]", sum(windows)),
                ("A+ GREEDY a[]", n - 1),
                ("SEQ(!A m, A+ a[]) WHERE m.id % 2 = 0", unvetoed),
                ("SEQ(A s, A+ a[], C c) WHERE partition-contiguity AND a[1].ts > s.ts", w - 2),
                ("SEQ(!(A m UNION C n), A a) WHERE m.id < 0", n - 1),
            ]:
                arguments = "flood", f"PATTERN {pattern} WITHIN {w}"
                query = call_text("count_matches", *arguments)
                if "RETURN" in pattern:
                    listing = f"{call_text('match', *arguments)} AS m (n int)"
                    query = f"SELECT coalesce(sum(n), 0) FROM ({listing}) m"
                with self.subTest(arguments[1]), within_cpu_seconds(self.db, 3):
                    got = self.db.rows(query, "SET eventmine.max_memory = '128MB';")
                    self.assertEqual(got, [(wanted,)])

    def test_neighbours_in_groups_of_every_size(self):
        """In `tied` only the stored order breaks ties, and `n` counts the rows in that order."""
        self.db.run("CREATE TABLE ordered AS SELECT * FROM tied ORDER BY ts, n")
        for where, partition, both in [
            ("partition-contiguity AND [case_id]", "PARTITION BY case_id", "case_id IS NOT NULL"),
            ("partition-contiguity AND [shop]", "PARTITION BY shop", "true"),
            ("partition-contiguity", "", "true"),
            ("strict-contiguity AND [shop]", "", "shop = shop_before"),
        ]:
            pattern = f"PATTERN SEQ(ANY x, ANY y) WHERE {where} RETURN x.n, y.message"
            plain = f"""
                SELECT before, message FROM (
                    SELECT *, lag(n) OVER w AS before, lag(shop) OVER w AS shop_before
                    FROM tied WINDOW w AS ({partition} ORDER BY ts, n)) t
                WHERE before IS NOT NULL AND {both} ORDER BY ts, n"""
            wanted = self.db.run(digest(plain))
            shuffled, ordered = (
                digest(f"{call_text('match', source, pattern)} AS m (before bigint, message text)")
                for source in (TIED, "ordered")
            )
            self.assert_same_on_each_path(shuffled, wanted)
            # Only a process that is alone notices that its rows need no sort.
            for limit in "", LITTLE:
                self.assertEqual(self.db.run(limit + ordered), wanted)

    def test_every_kind_of_time(self):
        pattern = "PATTERN SEQ(ANY x, ANY y) WHERE [case_id] WITHIN 50"
        times = "SELECT match_id, variable, event_id, {} FROM ({}) m".format
        epoch = "extract(epoch FROM ts)"
        for decided_at, kinds in [
            ("decided_at", ["to_json(ts) #>> '{}'", "to_jsonb(ts)"]),
            ("NULL", [epoch, f"({epoch} + 0.5)::text"]),
        ]:
            wanted = self.db.run(digest(times(decided_at, self.events(SOME_TIED, pattern))))
            for ts in kinds:
                query = self.events(f"SELECT n, case_id, {ts} AS ts FROM ({SOME_TIED}) t", pattern)
                self.assert_same_on_each_path(digest(times("decided_at", query)), wanted, workers=1)

    @staticmethod
    def events(source: str, pattern: str, **named: object) -> str:
        return call_text("match_events", source, pattern, **{"event_id": None} | named)

    def test_a_stored_log_and_a_join(self):
        self.db.call("store_log", "log", f"SELECT case_id, activity, ts FROM ({SOME_TIED}) t")
        self.db.run("ANALYZE eventmine._event")
        pattern = "PATTERN SEQ(ANY x, ANY y) WHERE [case_id]"
        stored = "SELECT * FROM eventmine.log_events WHERE log = 'log'"
        joined = "SELECT t.* FROM tied t JOIN generate_series(1, 1500) case_id USING (case_id)"
        for query in (
            self.events(stored, pattern, event_id="id"),
            self.events(joined, pattern, event_id="n", order_by=["ts", "n"]),
        ):
            self.assert_same_on_each_path(digest(query), self.db.run(digest(query)), workers=1)

    def test_a_path_whose_case_is_corrected(self):
        documents = "jsonb_build_object('Case', case_id, 'N', n)"
        source = f"SELECT ts, {documents} AS doc FROM ({SOME_TIED}) t"
        pattern = "PATTERN SEQ(ANY x, ANY y) WHERE [doc.case] AND y.doc.n > x.doc.n"
        plain = "PATTERN SEQ(ANY x, ANY y) WHERE [case_id] AND y.n > x.n"
        self.assert_same_on_each_path(
            digest(self.events(source, pattern, event_id="doc.n")),
            self.db.run(digest(self.events(SOME_TIED, plain, event_id="n"))),
            workers=1,
        )

    def test_counts_of_any_size_are_added(self):
        pattern = "PATTERN a+ x[] WHERE skip-till-any-match AND [shop]"
        sizes = self.db.rows("SELECT count(*) FROM tied WHERE activity = 'a' GROUP BY shop")
        for settings in EVERY_SETTING:
            got = self.db.call("count_matches", TIED, pattern, before=settings)
            self.assertEqual(got, [(sum(2**size - 1 for (size,) in sizes),)])

    def test_a_result_that_is_counted_before_it_is_listed(self):
        """One partition has more than a million rows of matches, so it takes a second pass."""
        self.db.run("""
            CREATE TABLE subsets AS
            SELECT id, id AS ts, greatest(id, 17) AS k FROM generate_series(1, 3000) id""")
        pattern = "PATTERN ANY+ x[] WHERE skip-till-any-match AND [k] AND x.id <> 2000"
        query = f"SELECT count(*), max(match_id) FROM ({self.events('subsets', pattern)}) m"
        for count in 0, 1:
            got = self.db.rows(query, with_workers(count))
            self.assertEqual(got, [(17 * 2**16 + 2982, 2**17 - 1 + 2982)])

    def test_what_is_not_parallel_safe_stays_in_one_process(self):
        self.db.run("""
            CREATE FUNCTION unsafe(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql
                AS 'BEGIN RETURN $1; END';
            CREATE FUNCTION by_default(a bigint, b bigint DEFAULT unsafe(pg_trigger_depth()))
                RETURNS bigint STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN a; END';
            CREATE AGGREGATE unsafe_sum(bigint) (sfunc = int8pl, stype = bigint)""")
        for rest, on_workers in [
            ("AND abs(y.n) > 0 RETURN sum(y[].n)", True),
            ("AND unsafe(y.n) > 0 RETURN 1", False),
            ("AND y.n > unsafe(0) RETURN 1", False),
            ("AND by_default(y.n) > 0 RETURN 1", False),
            ("RETURN unsafe(x.n)", False),
            ("RETURN unsafe_sum(y[].n)", False),
        ]:
            pattern = f"PATTERN SEQ(a x, c+ y[]) WHERE [case_id] {rest}"
            query = f"{call_text('match', 'tied', pattern)} AS m (n bigint)"
            with self.subTest(rest):
                _, said = self.run_with(digest(query), with_workers(1))
                self.assertEqual(ON_WORKERS in said, on_workers)
                self.assertNotIn(IN_FILES, said)

    def first(self, query: str) -> tuple:
        return self.db.rows(f"{query} LIMIT 1")[0]

    def test_rows_without_a_time(self):
        source = (
            f"SELECT case_id, activity, CASE WHEN n % 100 <> 0 THEN ts END AS ts FROM ({TIED}) t"
        )
        rows, first = self.first(
            "SELECT count(*), min(n) FROM tied"
            " WHERE n % 100 = 0 AND activity IN ('a', 'c') AND case_id IS NOT NULL"
        )
        self.assert_always_refused(
            call_text("count_matches", source, PAIR),
            rf"(?s){rows} events have no time.*first in row {first} of",
        )

    def test_the_earliest_time_that_goes_back(self):
        (row,) = self.first("""
            SELECT n FROM (
                SELECT *, ts < lag(ts) OVER (PARTITION BY case_id ORDER BY n DESC) AS goes_back
                FROM tied WHERE case_id IS NOT NULL AND activity IN ('a', 'e')) t
            WHERE goes_back ORDER BY n DESC""")
        source = f"SELECT *, -n AS backwards FROM ({TIED}) t"
        pattern = "PATTERN SEQ(a x, e y) WHERE [case_id] WITHIN 1 hour"
        self.assert_always_refused(
            call_text("count_matches", source, pattern, order_by=["backwards"]),
            f"ts goes back at row {row} of",
        )

    def test_the_earliest_tie_comes_before_any_other_error(self):
        source = "SELECT *, row_number() OVER () FROM tied"
        first, second = self.first("""
            SELECT least(a.n, c.n), greatest(a.n, c.n) FROM tied a JOIN tied c USING (case_id, ts)
            WHERE a.activity = 'a' AND c.activity = 'c' ORDER BY ts, 2""")
        query = call_text("match_events", source, PAIR, event_id="n")
        error = f"the events .* in row {first} and .* in row {second} tie"
        self.assert_always_refused(query, error)
        with self.assertRaisesRegex(SqlError, error):
            self.db.rows(query, "SET eventmine.max_result_rows = 1;")

    def test_the_limit_on_rows_holds_for_all_the_processes_together(self):
        query = f"SELECT count(*) FROM ({call_text('match_events', TIED, PAIR, event_id='n')}) m"
        ((rows,),) = self.db.rows(query)
        for settings in EVERY_SETTING:
            limit = f"{settings} SET eventmine.max_result_rows = "
            self.assertEqual(self.db.rows(query, f"{limit}{rows};"), [(rows,)])
            with self.assertRaisesRegex(SqlError, "the matches have more rows than"):
                self.db.rows(query, f"{limit}{rows - 1};")

    def test_a_notice_is_given_once(self):
        """Only the last row has the type z. PostgreSQL's parser cuts the long name short."""
        (last,) = self.first("SELECT max(n) FROM tied")
        source = f"SELECT ts, case_id, replace(n::text, '{last}', 'z') AS activity FROM ({TIED}) t"
        pattern = f"PATTERN SEQ(z x, typo y) WHERE [case_id] RETURN 1 AS {'n' * 70}"
        query = f"SELECT eventmine.count_matches({literal(source)}, {literal(pattern)})"
        alone = self.db.messages(query)
        self.assertRegex(alone, r"(?s)will be truncated.*no row has the event type \"?typo\"?\n")
        for settings in EVERY_SETTING:
            self.assertEqual(self.db.messages(settings + query), alone)

    def test_a_call_that_runs_short_with_workers_is_made_again_alone(self):
        """Each process compiles the pattern, and the memory has no room for four copies."""
        pattern = PAIR.replace("c y", "(c y UNION typo y)") + " AND y.n > 0" * 600
        query = digest(call_text("match_events", TIED, pattern, event_id="n"))
        wanted, _ = self.run_with(query, "")
        got, said = self.run_with(query, with_workers(3) + "SET eventmine.max_memory = '10MB';")
        self.assertEqual(got, wanted)
        self.assertIn(WITHOUT_WORKERS, said)
        self.assertEqual(said.count("no row has the event type"), 1)
