"""What a session keeps of a stream changes no result. EPISODE_ROUNDS=100 tries more streams."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice, pairwise, takewhile
from random import Random

from .client import Database, DatabaseTest, call_text, literal
from .episodes import (
    Log,
    Mining,
    interleaved,
    load_logs,
    outcomes,
    random_log,
    random_mining,
    with_drift,
)

ROUNDS = int(os.environ.get("EPISODE_ROUNDS", "1"))
UNCACHED = f"eventmine_uncached_{os.getpid()}"
STATE = """
    CREATE FUNCTION state_of(name text) RETURNS jsonb LANGUAGE plpgsql AS $$ BEGIN RETURN (
        SELECT to_jsonb(s) - '{stream, first_place, next_place}'::text[] || jsonb_build_object(
            'events', (SELECT md5(string_agg((arrival, seq, tick, tick_fraction, state)::text, ''
                                             ORDER BY arrival))
                       FROM eventmine._episode_event e
                       WHERE e.stream = s.stream AND place >= first_place))
        FROM eventmine._episode_stream s WHERE stream = name);
    END $$"""


def digest(query: str) -> str:
    return f"SELECT count(*), md5(string_agg(q::text, '')) FROM ({query}) q"


def random_stream(draw: Random) -> tuple[Log, Mining]:
    while True:
        log = random_log(
            draw,
            draw.choice([100, 400, 400]),
            complete=draw.random() < 0.8,
            cases=draw.choice([1, 1, 1, 2, 2, 5]),
            talk=draw.choice([None, None, None, 0]),
        )
        if not log.has("case_id") or (log.has("ts") and (log.has("seq") or not log.has("clock"))):
            break
    events = log.events
    if log.has("seq"):
        events = sorted(events, key=lambda event: (event.ts or 0, event.seq))
    if log.has("case_id") and log.has("seq") and draw.random() < 0.5:
        events = numbered_through_cases(events)
    # Some activities come only later.
    late = draw.randrange(2 * len(events))
    events[late:] = [
        replace(e, activity=draw.choice([e.activity, "0", "Z"])) for e in events[late:]
    ]
    log.events = interleaved(draw, events, draw.choice([0, 0, 4, 15, 60]))
    mining = random_mining(draw, log)
    mining = replace(
        mining,
        min_support=draw.choice([1, 2, 3, 6, 12]),
        max_size=min(mining.max_size or 4, 4),
        max_width=draw.choice([2, mining.max_width]),
        last_events=len(events) // draw.choice([2, 2, 3, 6]),
    )
    return log, with_drift(draw, mining) if draw.random() < 0.2 else mining


def numbered_through_cases(events: list) -> list:
    seqs = {(event.line, event.seq): n for n, event in enumerate(events, 1)}
    return [
        replace(
            event,
            seq=seqs[event.line, event.seq],
            clock=event.clock
            and {o: seqs.get(((event.case_id, o), n), n) for o, n in event.clock.items()},
        )
        for event in events
    ]


def batches(draw: Random, log: Log, mining: Mining) -> Iterator[tuple[int, int]]:
    """A large one fills the window. Some of the small ones repeat a few rows."""
    size = len(log.events)
    sizes = (draw.randint(1, size // 30) for _ in range(16))
    cuts = takewhile(lambda cut: cut <= size, accumulate([0, mining.last_events - 5, *sizes]))
    for start, end in pairwise(cuts):
        yield max(start - (log.has("seq") and draw.choice([0, 0, 0, 3])), 0), end


class CacheTest(DatabaseTest):
    @classmethod
    def setUpClass(cls) -> None:
        """A role to which a policy applies uses no cache, so it reads and mines every row."""
        cls.addClassCleanup(Database("postgres").run, f"DROP ROLE IF EXISTS {UNCACHED}")
        super().setUpClass()
        cls.db.run(f"""
            CREATE ROLE {UNCACHED};
            SELECT eventmine.grant_access('{UNCACHED}', can_write => true);
            ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {UNCACHED};
            CREATE POLICY own ON eventmine._episode_event AS RESTRICTIVE TO {UNCACHED} USING (true);
            CREATE FUNCTION uncached(query text) RETURNS SETOF json
                LANGUAGE plpgsql SET role = {UNCACHED} AS $$
                BEGIN RETURN QUERY EXECUTE format('SELECT to_json(q) FROM (%s) q', query);
                END $$""")


def uncached(query: str) -> str:
    return f"SELECT * FROM uncached({literal(query)})"


def as_json(query: str) -> str:
    return f"SELECT to_json(q) FROM ({query}) q"


class RandomStreams(CacheTest):
    def test_a_stream_with_a_cache_is_as_its_twin_without(self) -> None:
        trials = []
        for seed in range(30 * ROUNDS):
            draw = Random(seed)
            log, mining = random_stream(draw)
            arguments = log.arguments(mining) | {"max_wait": draw.choice([None, None, 0, 8])}
            ours, twin = f"ours {seed}", f"twin {seed}"
            pairs = [[call_text("create_episode_stream", s, **arguments) for s in (ours, twin)]]
            for start, end in batches(draw, log, mining):
                first, second = (
                    call_text("append_events", name, log.source(start, end))
                    for name in (ours, twin)
                )
                # An append that goes past the cache is, to it, like one of another session.
                pairs.append([draw.choice([as_json, as_json, uncached])(first), uncached(second)])
                pairs.append([f"SELECT state_of('{name}')" for name in (ours, twin)])
                if draw.random() < 0.7:
                    first, second = (digest(call_text("stream_episodes", s)) for s in (ours, twin))
                    pairs.append([as_json(first), uncached(second)])
            pairs.append([call_text("drop_episode_stream", name) for name in (ours, twin)])
            trials.append((seed, log, pairs))
        self.db.run(STATE)
        load_logs(self.db, (log for _, log, _ in trials))
        queries = (query for _, _, pairs in trials for pair in pairs for query in pair)
        results = iter(outcomes(self.db, queries))
        errors = 0
        for seed, _, pairs in trials:
            for n, (query, _) in enumerate(pairs):
                got, wanted = islice(results, 2)
                errors += isinstance(wanted, str)
                self.assertEqual(got, wanted, f"seed {seed}, step {n}: {query}\n{pairs[0][0]}")
        self.assertLess(errors, len(trials))


# The arguments of a stream, and the columns of row i beside its activity.
HOSTS = "abs(hashint4(i)) % 6 AS origin, i AS seq, i AS ts"
TALK = "i AS sent, CASE WHEN i % 3 = 0 THEN i - 1 END AS received"
KINDS = {
    "one origin": ("max_span => 5", "i AS seq"),
    "origins that talk": ("max_span => 4", f"{HOSTS}, {TALK}"),
    "origins that do not": ("max_span => 4", HOSTS),
    "a quiet origin": ("max_span => 4", f"(i % 997 = 0)::int AS origin, i AS seq, i AS ts, {TALK}"),
    "skew": ("max_span => 4, max_skew => '3'", HOSTS),
    "wide stages": ("within => '5', max_width => 3", f"{HOSTS}, {TALK}"),
    "small cases": ("max_span => 4", f"{HOSTS}, (i + 1) / 9 AS case_id, {TALK}"),
    "large cases": ("max_span => 4", f"{HOSTS}, (i + 1) / 3 % 2 AS case_id, {TALK}"),
}


class LargeStreams(CacheTest):
    def test_a_small_append_and_its_read_need_few_rows_and_steps(self) -> None:
        size = 8000
        fetched = (
            "SELECT pg_stat_get_xact_tuples_returned('eventmine._episode_event_pkey'::regclass)"
        )
        for kind, (bounds, columns) in KINDS.items():

            def rows(first: int, last: int, columns: str = columns) -> str:
                return literal(
                    f"SELECT {columns}, abs(hashint8(-i)) % 5 AS activity"
                    f" FROM generate_series({first}, {last}) i"
                )

            arguments = f"20, {bounds}, last_events => {size}"
            read = f"SELECT * FROM eventmine.stream_episodes('{kind}')"
            small = "".join(
                f"SELECT FROM eventmine.append_events('{kind}', {rows(n + 1, n + 10)});{read};"
                for n in range(size, size + 50, 10)
            )
            with self.subTest(kind):
                streamed, mined, ((count,),) = self.db.results(
                    [
                        read,
                        "TABLE mined",
                        f"SELECT ({fetched}) - n AS count FROM before",
                    ],
                    f"""BEGIN; SET client_min_messages = warning; \\o /dev/null
                    CREATE TEMP TABLE mined AS
                        SELECT * FROM eventmine.episodes({rows(1, size + 50)}, {arguments});
                    SELECT eventmine.create_episode_stream('{kind}', {arguments});
                    SELECT eventmine.append_events('{kind}', {rows(1, size)}); {read};
                    CREATE TEMP TABLE before (n) AS {fetched};
                    SET eventmine.max_episode_work = {4 * size}; {small} \\o""",
                )
                self.assertTrue(mined)
                self.assert_rows(streamed, mined)
                self.assertLess(count, size / 10)


def append(activities: str, first: int) -> str:
    rows = (
        f"SELECT {first - 1} + seq AS seq, activity"
        f" FROM regexp_split_to_table('{activities}', '') WITH ORDINALITY t (activity, seq)"
    )
    return f"DO $do$ BEGIN PERFORM eventmine.append_events('s', {literal(rows)}); END $do$;"


CREATE = """DO $$ BEGIN
    PERFORM eventmine.drop_episode_stream(stream) FROM eventmine.episode_streams;
    PERFORM eventmine.create_episode_stream('s', 1, 2, last_events => 100); END $$;"""
START = CREATE + append("AAAAAAAA", 1)
READ = """SELECT string_agg(episode, '' ORDER BY episode) FROM eventmine.stream_episodes('s')
          WHERE size = 1;"""


class NeverStale(CacheTest):
    def reads(self, script: str) -> list[str]:
        return self.db.run(f"SET client_min_messages = warning; {script}").split()

    def elsewhere(self, script: str) -> str:
        """A command of psql that runs the script in another session."""
        return f"\n\\! {shlex.join([*self.db.command, '-c', ' '.join(script.split())])}\n"

    def test_rollbacks(self) -> None:
        got = self.reads(f"""
            {START} {READ}
            BEGIN; {append("B", 9)} {READ} ROLLBACK; {append("C", 9)} {READ}
            BEGIN; {append("D", 10)} {READ}
            SAVEPOINT a; {append("E", 11)} SAVEPOINT b; {READ} RELEASE b; ROLLBACK TO a;
            {append("F", 11)} {READ}
            SAVEPOINT a; {append("G", 12)} {append("G", 13)} ROLLBACK TO a;
            {append("H", 12)} COMMIT; {READ}""")
        self.assertEqual(got, ["A", "AB", "AC", "ACD", "ACDE", "ACDF", "ACDFH"])

    def test_other_sessions_and_snapshots(self) -> None:
        got = self.reads(f"""
            {START} {READ} {self.elsewhere(append("B", 9))} {READ}
            BEGIN ISOLATION LEVEL REPEATABLE READ; {READ}
            {self.elsewhere(append("C", 10))} {READ} COMMIT;
            BEGIN; DECLARE old CURSOR FOR {READ} {self.elsewhere(append("D", 11))} {READ}
            FETCH old; {append("E", 12)} {READ} COMMIT;
            {self.elsewhere(CREATE + append("Z" * 12, 1))} {READ}""")
        self.assertEqual(got, ["A", "AB", "AB", "AB", "ABCD", "ABC", "ABCDE", "Z"])

    def test_a_stream_that_is_made_again_in_one_transaction(self) -> None:
        remade = "DELETE FROM eventmine._episode_event; DELETE FROM eventmine._episode_stream;"
        got = self.reads(f"BEGIN; {START} {READ} {remade} {CREATE} {append('B' * 8, 1)} {READ} END")
        self.assertEqual(got, ["A", "B"])

    def test_even_if_its_rows_are_the_same_tuples(self) -> None:
        emptied = "TRUNCATE eventmine._episode_event, eventmine._episode_stream;"
        rounds = "".join(f"{emptied} {CREATE} {append(letter * 8, 1)} {READ}" for letter in "AB")
        self.assertEqual(self.reads(f"BEGIN; {rounds} ROLLBACK"), ["A", "B"])

    def test_another_role_gets_only_what_it_may_read(self) -> None:
        self.db.run(START)
        for hide, refusal in (
            (f"SELECT eventmine.grant_access('{UNCACHED}', streams => '{{t}}')", "permission"),
            ("ALTER POLICY own ON eventmine._episode_event USING (seq > 1)", "only 7 of the 8"),
        ):
            with self.subTest(hide), self.assertRaisesRegex(Exception, refusal):
                self.db.run(f"BEGIN; {READ} {hide}; SET ROLE {UNCACHED}; {READ}")

    def test_what_is_kept_is_bounded(self) -> None:
        kept = """
            SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name LIKE 'eventmine%';"""
        rows = "SELECT i AS seq, i % 3 AS activity FROM generate_series(1, {}) i"
        script = "SET eventmine.max_memory = '8MB';"
        for name, size in enumerate([4000] * 6 + [16000, 20000]):
            self.db.call("create_episode_stream", name, 1, 2, last_events=size)
            self.db.call("append_events", name, rows.format(size))
            script += f"SELECT sum(support) - {2 * size} FROM eventmine.stream_episodes('{name}');"
            script += kept
        got = list(map(int, self.reads(script)))
        self.assertEqual(got[::2], [-1] * 8)
        self.assertTrue(all(0 < used <= 2**21 + 2**13 for used in got[1::2]), got)
