"""Sharded tables give the answers of one table, from summaries where that is allowed."""

import re
from random import Random

from .client import call_text
from .logs import conversations, lookalikes, numbers, random_log
from .shards import (
    EXPLAINING,
    INSTANCES_HEADER,
    ShardedTest,
    answer_with,
    explained,
    framed,
    make_anew,
    pieces_of,
    remote_queries,
    spread,
)

RULES = call_text("correlation_rules", "{}", alpha=0, only_interesting=False)
CHAINS = """
    DROP TABLE IF EXISTS log CASCADE;
    CREATE TABLE log AS
    SELECT i AS id, 'm' || i AS message, CASE WHEN i % 5 <> 1 THEN 'm' || i - 1 END AS reply,
           'c' || i / 7 AS customer, md5(i::text) AS note
    FROM generate_series(1, {}) i"""
DEBUGGING = "SET client_min_messages = debug1;"


def request_in(query: str) -> bytes:
    return bytes.fromhex(re.search(r"\\x([0-9a-f]+)", query)[1])


def crossings_in(request: bytes) -> tuple[bytes, bytes]:
    """Parts a request for instances into its start, and the piece that has its rules and values."""
    frame = request.index(INSTANCES_HEADER, 1)
    return request[:frame], pieces_of(request[frame:])[0]


class ShardTest(ShardedTest):
    def spread(self, script: str = "", key: str = "id") -> None:
        self.db.run(script)
        spread(self.db, self.shards, "log", key)

    def compare(self, query: str, before: str = "") -> tuple[str, list[str]]:
        """Returns what the call on the shards said, and what it sent them."""
        wanted = self.db.run(query.replace("{}", "log"))
        got, said, sent = explained(self.db, before + query.replace("{}", "sharded"))
        self.assertTrue(wanted, query)
        self.assert_rows(got.splitlines(), wanted.splitlines())
        return said, sent

    def assert_summarized(self, query: str, before: str = "") -> tuple[str, list[str]]:
        said, sent = self.compare(query, before)
        self.assertTrue(sent and all("eventmine._summary(" in one for one in sent), sent)
        return said, sent

    def assert_read_by_rows(self, reason: str, before: str = "") -> None:
        said, _ = self.compare(RULES, before)
        self.assertEqual(said.count("is read row by row"), 1, said)
        self.assertIn(reason, said)


class Answers(ShardTest):
    def test_random_logs(self):
        for seed, events in enumerate([1, 70, 9000]):
            self.db.load("log", random_log(seed, events, pool=numbers(events) + lookalikes()))
            self.spread(key="c0")
            rules = "c0", "c0 = c1", "c2 AND c6", "c1 = c3 OR c5", "c0 = c1 AND c2 = c6", "c7"
            queries = (
                call_text("attribute_profile", "{}", null_values=["1", "x"]),
                call_text("correlation_rules", "{}", only_interesting=False, null_values=["2"])
                if events > 1
                else call_text("attribute_profile", "{}"),
                *(call_text("rule_stats", "{}", rule) for rule in rules),
            )
            for query in queries:
                with self.subTest(query, seed=seed):
                    self.assert_summarized(query)

    def test_chains_that_cross_the_shards_need_only_their_own_columns(self):
        self.spread(CHAINS.format(3000))
        self.assert_summarized(call_text("correlation_plan", "{}", groups=2))
        _, sent = self.assert_summarized(RULES)
        columns = [re.search(r"bytea, (.*)\) FROM", query)[1] for query in sent]
        self.assertEqual(
            columns, ["id, message, reply, customer, note"] * 2 + ["message, reply"] * 2
        )
        plan = self.db.messages(EXPLAINING + RULES.format("sharded"))
        self.assertEqual(plan.count("Async Foreign Scan"), 4)

    def test_many_pieces_and_a_coordinator_that_spills(self):
        self.spread(CHAINS.format(60_000))
        little = "SET eventmine.max_memory = '4MB';"
        said, _ = self.assert_summarized(RULES, little + DEBUGGING)
        self.assertIn("going on in temporary files", said)
        stats = call_text("rule_stats", "{}", "message = reply OR note")
        self.assert_summarized(stats, before=little)

    def test_json_and_other_types(self):
        self.spread("""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS
            SELECT i AS id, (i / 2)::numeric(9, 2) AS "the ""number""\", (i / 3)::float8 AS real,
                   to_timestamp(i / 4 * 86400) AS ts, date '1970-01-01' + i / 5 AS day,
                   (i / 6)::text::char(9) AS padded, (i / 7) * interval '1 day' AS gap,
                   json_build_object('only' || i % 11, i / 2) AS loose,
                   jsonb_build_object('a b', jsonb_build_object('é', i / 3),
                                      'list', '[1]'::jsonb) AS body
            FROM generate_series(1, 500) i""")
        self.set_on(self.shards[0], "timezone = 'Asia/Tokyo'")
        self.assertIn("left out: body.list", self.assert_summarized(RULES)[0])
        self.assert_summarized(call_text("attribute_profile", "{}"))
        self.compare(call_text("rule_stats", "{}", 'body."a b".é = loose.only3'))

    def test_more_columns_than_an_aggregate_takes(self):
        def wide(shared: int) -> str:
            columns = (f"'{n * (n >= shared)}-' || (i + {n}) / 2 AS c{n}" for n in range(120))
            return f"""DROP TABLE IF EXISTS log CASCADE;
                CREATE TABLE log AS SELECT i AS id, {", ".join(columns)}
                FROM generate_series(1, 99) i"""

        self.spread(wide(shared=3))
        self.assert_summarized(RULES)
        self.spread(wide(shared=110))
        self.assert_read_by_rows("The rules need more than 98")

    def test_other_functions_read_the_rows_of_cases_that_cross_shards(self):
        self.spread("""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS
            SELECT i AS id, i / 4 AS case_id, chr(65 + i % 4 + i % 7 / 6) AS activity,
                   to_timestamp(i) AS ts FROM generate_series(1, 400) i""")
        model = "eventmine.discover_tree('log')"
        queries = (
            *(call_text(name, "{}") for name in ("dfg", "activities", "variants", "cases")),
            call_text("process_map", "{}"),
            call_text("discover_tree", "{}"),
            f"SELECT * FROM eventmine.align('{{}}', eventmine.model_from_tree({model}))",
            "SELECT rule, instances FROM eventmine.suggest_cases('{}', 'activity', 'ts')",
            call_text("process_instances", "{}", "case_id", ts="ts"),
            call_text("rule_accuracy", "{}", "activity", "case_id"),
            call_text("match_events", "{}", "PATTERN SEQ(A a, C c) WHERE [case_id]"),
            call_text("episodes", "{}", 10, 3),
            "SELECT count(*), count(DISTINCT case_id) AS cases"
            " FROM eventmine.correlate('{}', 'case_id')",
            "SELECT eventmine.pi_ratio(id, case_id) FROM {}",
        )
        for query in queries:
            with self.subTest(query):
                self.compare(query)
        plan = self.db.messages(EXPLAINING + call_text("dfg", "sharded"))
        self.assertNotIn("Async", plan, "source order must not depend on which shard is quicker")


class Verifying(ShardTest):
    """The column `part` puts a row on the first shard, the second, or the local partition."""

    def split(self, script: str = "") -> None:
        self.db.run(script)
        spread(self.db, self.shards, "log", "part", "LIST", [f"FOR VALUES IN ({n})" for n in "012"])

    def chains(self, events: int, part: str, times: int = 1) -> None:
        self.split(f"""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS
            SELECT repeat('m' || id, {times}) AS message,
                   CASE WHEN id % 5 <> 1 THEN repeat('m' || id - 1, {times}) END AS reply,
                   {part} AS part
            FROM generate_series(1, {events}) id""")

    def long_chains(self, events: int, times: int) -> None:
        """Every reply is on another shard than its message, and the ids are long."""
        self.chains(events, "id % 2", times)

    def assert_verified_there(self, query: str = RULES) -> list[str]:
        """Returns the requests for instances."""
        said, sent = self.compare(query, DEBUGGING)
        requests = [one for one in sent if f"x{INSTANCES_HEADER.hex()}" in one]
        self.assertNotIn("send their cells", said)
        self.assertEqual(len(requests), 2)
        return requests

    def assert_cells_sent(self, reason: str, before: str = "") -> None:
        said, _ = self.assert_summarized(RULES, before + DEBUGGING)
        self.assertIn(f"the shards send their cells: {reason}", said)

    def limit_memory(self, memory: str) -> None:
        for shard in self.shards:
            self.set_on(shard, f"eventmine.max_memory = '{memory}'")

    def test_random_splits(self):
        events = 1500
        splits = {
            "by range": lambda draw, event: event * 3 // events,
            "at random": lambda draw, event: draw.randrange(3),
            "in runs": lambda draw, event: event // 50 % 3,
            "an empty shard": lambda draw, event: draw.choice([0, 2]),
            "an empty local partition": lambda draw, event: draw.randrange(2),
            "nearly all on one": lambda draw, event: 1 if draw.random() < 0.99 else event % 3,
            "all on one": lambda draw, event: 0,
        }
        for seed, (name, part) in enumerate(splits.items()):
            draw = Random(seed)
            pool = numbers([40, 300, 1200][seed % 3]) + lookalikes()
            log = random_log(seed, events, pool=pool) | conversations(seed, events)
            log["part"] = [part(draw, event) for event in range(events)]
            self.db.load("drawn", log, {"part": "int"})
            self.split("""
                DROP TABLE IF EXISTS log CASCADE;
                CREATE TABLE log AS
                SELECT *, jsonb_build_object('on' || part, c0, 'to', reply_to) body FROM drawn""")
            some = [*draw.sample([f"c{n}" for n in range(8)], 3), "message", "reply_to", "body"]
            arguments = {"alpha": 0, "only_interesting": False, "null_values": ["2", "m7", "x"]}
            with self.subTest(name):
                self.assert_verified_there(
                    call_text("correlation_rules", "{}", attributes=some, **arguments)
                )

    def test_a_shard_is_told_only_of_its_own_values_that_cross(self):
        self.db.load(
            "log",
            {
                "part": [0, 0, 0, 1, 1, 2, 2],
                "a": ["AA", "BB", "CC", "DD", "CC", "EE", "FF"],
                "b": [None, "AA", "BB", "BB", "EE", "DD", "GG"],
            },
            {"part": "int"},
        )
        self.split()
        pieces = [crossings_in(request_in(sent))[1] for sent in self.assert_verified_there()]
        told = [sorted(re.findall(rb"AA|BB|CC|DD|EE|FF|GG", piece[3:])) for piece in pieces]
        self.assertEqual(told, [[b"BB"], [b"BB", b"DD", b"EE"]])

    def test_shards_that_spill(self):
        self.chains(30_000, "id / 100 % 2")
        self.limit_memory("1MB")
        query = self.assert_verified_there()[0]
        self.assertIn("going on in temporary files", self.shards[0].messages(DEBUGGING + query))

    def test_a_shard_with_no_room_for_the_request(self):
        self.long_chains(100, 2000)
        self.limit_memory("1MB")
        self.assert_cells_sent("this call needs more memory")

    def test_too_many_crossing_values(self):
        self.chains(12_000, "id % 3")
        self.assert_cells_sent("too many values cross them", "SET eventmine.max_memory = '4MB';")

    def test_crossing_values_that_cost_more_than_the_cells(self):
        self.long_chains(100, 3000)
        self.assert_cells_sent("sending the crossing values would cost more")

    def test_many_rules_on_few_attributes(self):
        columns = ", ".join(f"i + {n} AS c{n}" for n in range(8))
        self.split(f"""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS SELECT i % 3 AS part, {columns} FROM generate_series(9, 300) i""")
        self.assert_cells_sent("their links might outnumber those")

    def test_rules_in_several_pieces(self):
        pairs = (f"{n * 20_000} + i AS a{n}, {n * 20_000 + 1} + i AS b{n}" for n in range(3))
        self.split(f"""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS SELECT i % 2 AS part, {", ".join(pairs)}
            FROM generate_series(1, 18000) i""")
        answer = request_in(self.shards[0].run(self.assert_verified_there()[0]))
        self.assertGreater(len(pieces_of(answer)), 1)

    def test_rows_that_change_between_the_readings(self):
        self.chains(300, "id % 3")
        self.shards[0].run("""
            ALTER TABLE part RENAME TO stored;
            CREATE VIEW part AS SELECT * FROM stored
            WHERE message <> 'm9'
               OR (SELECT set_config('a.b', concat(current_setting('a.b', true), 'x'), true)) = 'x'
        """)
        self.assert_error(RULES.format("sharded"), "gave other rows")

    def test_a_shard_of_another_release(self):
        """Release 0.1.0 raises this error for a format that it does not know."""
        self.chains(300, "id % 3")
        answer_with(self.shards[0], "text, text, int", b"")
        self.shards[0].run("""
            CREATE OR REPLACE FUNCTION eventmine.answer(bytea, bytea, text, text, int)
            RETURNS bytea LANGUAGE plpgsql
            AS $$ BEGIN RAISE feature_not_supported USING MESSAGE = 'different versions'; END $$""")
        self.assert_read_by_rows("different versions")

    def small_exchange(self) -> list[str]:
        """The values p and q cross. The first shard joins them, and has the whole instance s."""
        log = {"part": [0, 0, 0, 1, 1], "a": [*"pssqt"], "b": [*"qswpv"]}
        self.db.load("log", log, {"part": "int"})
        self.split()
        query = call_text("correlation_rules", "sharded", 0, attributes=["a", "b"])
        return [query, *remote_queries(self.db, query)[::2]]

    def test_a_damaged_summary_of_instances(self):
        query, *sent = self.small_exchange()
        values, instances = (request_in(self.shards[0].run(one)) for one in sent)
        cells, counts, link = bytes([3, 3]), bytes([1, 1, 3, 3]), bytes([1, 1, 0])
        self.assertEqual(pieces_of(instances), [cells + counts + link])
        answer_with(self.shards[0], "text, text", b"")
        for problem, pieces in [
            ("cut short", []),
            ("cut short", [cells]),
            ("cut short", [cells + counts + link[:-1]]),
            ("goes on after its end", [cells + counts + link + b"\0"]),
            ("more rules than were asked", [cells + counts + link, counts + link]),
            ("counts do not agree", [cells + bytes([1, 2, 3, 3]) + link]),
            ("counts do not agree", [cells + bytes([1, 1, 3, 7]) + link]),
            ("value that is not there", [cells + counts + bytes([2, 1, 0])]),
            ("value that is not there", [cells + counts + bytes([1, 2, 0])]),
            ("gave other rows", [cells + bytes([2, 1, 3, 3]) + link]),
            ("gave other rows", [bytes([3, 2]) + counts + link]),
        ]:
            self.shards[0].run(f"""
                CREATE OR REPLACE FUNCTION eventmine.answer(bytea, bytea, text, text) RETURNS bytea
                RETURN CASE WHEN position('\\x{INSTANCES_HEADER.hex()}' IN $2) = 1
                            THEN '\\x{framed(INSTANCES_HEADER, pieces).hex()}'::bytea
                            ELSE '\\x{values.hex()}' END""")
            with self.subTest(pieces):
                self.assertRegex(self.db.error(query), problem)

    def test_a_damaged_request_for_instances(self):
        start, piece = crossings_in(request_in(self.small_exchange()[-1]))
        rules, values = bytes([1, 0, 1]), bytes([2, 0, 0, 0, 0, 2, 0]) + b"pq"
        holdings = (3).to_bytes(8, "big") * 2
        memory, rest = piece[:3], piece[3:]
        self.assertEqual(rest, rules + values + holdings)
        for problem, changed in [
            ("no rule", b"\0" + values + holdings),
            ("rule is out of place", bytes([1, 0, 2]) + values + holdings),
            ("rule is out of place", bytes([2, 0, 1, 0, 1]) + values + holdings),
            ("there twice", rules + values[:-1] + b"p" + holdings),
            ("value is null", rules + values[:-1] + b" " + holdings),
            ("more than the one before", rules + bytes([2, 0, 0, 1, 1, 2, 2]) + b"p" + holdings),
            ("more than it has", rules + bytes([2, 0, 0, 1, 0, 2, 1]) + b"p" + holdings),
            ("values is cut short", rules + bytes([2, 0, 0, 0, 0, 2, 1 + 2]) + b"p" + holdings),
            ("do not match", rules + values + holdings[:-1]),
            ("value that is not there", rules + values + holdings[:-1] + b"\7"),
        ]:
            request = start + framed(INSTANCES_HEADER, [memory + changed])
            query = f"SELECT eventmine._summary('\\x{request.hex()}', a, b) FROM part"
            with self.subTest(changed):
                self.assertRegex(self.shards[0].error(query), problem)


class Obstacles(ShardTest):
    def setUp(self):
        super().setUp()
        self.spread(CHAINS.format(300))

    def test_a_reader_of_every_partition_gets_summaries(self):
        as_reader = self.reader("sharded", '"Part 0"', '"Part 1"', "here")
        self.assertEqual(self.assert_summarized(RULES, as_reader)[0], "")

    def test_a_reader_of_the_parent_alone(self):
        self.assert_read_by_rows(
            'SELECT on public."Part 1"', self.reader("sharded", '"Part 0"', "here")
        )

    def test_a_reader_of_the_partitions_alone_is_refused(self):
        as_reader = self.reader('"Part 0"', '"Part 1"', "here")
        self.assert_error(
            as_reader + RULES.format("sharded"), "permission denied for table sharded"
        )

    def test_a_policy_on_the_parent_holds(self):
        as_reader = self.reader("sharded", '"Part 0"', '"Part 1"', "here")
        self.db.run("""
            ALTER TABLE sharded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON sharded USING (id < 99);
            DELETE FROM log WHERE id >= 99""")
        self.assert_read_by_rows("Row-level security applies to public.sharded", as_reader)

    def test_a_policy_on_a_partition_is_not_the_parents(self):
        as_reader = self.reader("sharded", '"Part 0"', '"Part 1"', "here")
        self.db.run("ALTER TABLE here ENABLE ROW LEVEL SECURITY")
        self.assert_read_by_rows("Row-level security applies to public.here", as_reader)

    def test_a_shard_without_the_extension(self):
        self.shards[1].run("DROP EXTENSION eventmine")
        self.assert_read_by_rows("does not have the extension")
        self.shards[1].run("DROP SCHEMA eventmine")
        self.assert_read_by_rows('"Part 1" is read row by row')

    def test_a_server_that_does_not_list_the_extension(self):
        self.unlist_extension()
        self.assert_read_by_rows('Server "s0" does not list eventmine')

    def test_a_column_of_another_type(self):
        self.shards[0].run("ALTER TABLE part ALTER id TYPE text USING '0' || id")
        self.assert_read_by_rows('its column "id" has another type, text')

    def test_a_column_that_is_rounded_as_it_is_fetched(self):
        self.spread("ALTER TABLE log ALTER id TYPE numeric(9, 0)")
        self.shards[0].run("ALTER TABLE part ALTER id TYPE numeric USING id + 0.1")
        self.assert_read_by_rows("has another type, numeric")

    def test_a_type_that_is_not_built_in(self):
        for db in self.db, *self.shards:
            db.run("CREATE DOMAIN public.word AS text")
        self.spread("ALTER TABLE log ALTER customer TYPE word")
        self.assert_read_by_rows('Column "customer" is of type word')

    def test_a_database_in_another_encoding(self):
        latin = self.shards[0]
        self.addCleanup(make_anew, latin)
        latin.drop()
        self.db.run(f"CREATE DATABASE {latin.name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
        latin.run("CREATE EXTENSION eventmine")
        self.spread("UPDATE log SET customer = customer || 'é'")
        self.assert_read_by_rows("another encoding, LATIN1")

    def test_a_shard_that_is_down_fails_the_call(self):
        allow = f"ALTER DATABASE {self.shards[1].name} ALLOW_CONNECTIONS"
        self.db.run(f"{allow} false")
        self.addCleanup(self.db.run, f"{allow} true")
        self.assert_error(RULES.format("sharded"), 'could not connect to server "s1"')


class Damage(ShardTest):
    def setUp(self):
        super().setUp()
        self.spread("""
            DROP TABLE IF EXISTS log CASCADE;
            CREATE TABLE log AS SELECT i AS id, jsonb_build_object('k', i / 2) AS body
            FROM generate_series(1, 40) i""")
        self.query = call_text("rule_stats", "sharded", "id = body.k")
        sent = next(q for q in remote_queries(self.db, self.query) if "_summary" in q)
        self.summary = bytes.fromhex(self.shards[0].run(sent).split("\\x")[1])

    def error_for(self, summary: bytes) -> str:
        answer_with(self.shards[0], "int, jsonb", summary)
        error = self.db.error(f"\\set VERBOSITY verbose\n{self.query};\n\\set VERBOSITY default")
        if error:
            self.assertNotIn("XX000", error)
            self.assertIn('merging the summary of public."Part 0"', error)
        return error

    def test_damage_is_an_error(self):
        whole = self.summary
        self.assertEqual(self.error_for(whole), "")
        self.compare(self.query.replace("sharded", "{}"))
        self.assertIn("different versions", self.error_for(whole[:3] + b"\x01" + whole[4:]))
        flipped = whole[:30] + bytes([whole[30] ^ 1]) + whole[31:]
        twice = whole[:-8] + whole[4:]
        for summary in (
            b"",
            whole[:-1],
            whole[:-8],
            whole + b"x",
            flipped,
            twice,
            whole[:4] + whole[-8:],
        ):
            self.assertIn("is damaged", self.error_for(summary))

    def test_a_changed_piece_with_a_good_checksum_does_no_harm(self):
        (piece,) = pieces_of(self.summary)
        draw = Random(0)
        errors = 0
        for _ in range(40):
            at = draw.randrange(len(piece))
            changed = piece[:at] + draw.randbytes(draw.randint(0, 2)) + piece[at + 1 :]
            errors += bool(self.error_for(framed(self.summary[:4], [changed])))
        self.assertGreater(errors, 15)
