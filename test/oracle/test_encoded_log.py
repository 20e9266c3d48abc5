"""The functions on one rule give the oracle's rows with any workers and any memory."""

import json
from random import Random

from . import definitions, logs
from .client import DatabaseTest, SqlError, call_text, slowed, with_workers

EVENTS = 16_000
SPILLING = "going on in temporary files"

# Workers, memory, and whether that is too little.
SETTINGS = ((0, "1MB", True), (2, "1GB", False), (1, "3MB", True))

REPLIES = "message = reply_to"
COMPOSITE = "c0 = c1 AND c2 OR c5 AND c0"
RULES = {
    REPLIES: [[("message", "reply_to")]],
    COMPOSITE: [[("c0", "c1"), ("c2", "c2")], [("c5", "c5"), ("c0", "c0")]],
}


def settings(workers: int, memory: str) -> str:
    return f"{with_workers(workers)} SET eventmine.max_memory = '{memory}';"


class EncodedLog(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        random = Random(7)
        long = [f"{n:0150}" for n in range(6000)]
        replies = logs.conversations(7, EVENTS)
        drawn = logs.random_log(7, EVENTS, columns=6, pool=long)
        cls.log = {name: drawn[name] for name in ("c0", "c1", "c2", "c5")} | {
            name: [message and message * 30 for message in column]
            for name, column in replies.items()
        }
        cls.labels = [random.choice([None, "", *[f"e{event}"] * 20]) for event in range(EVENTS)]
        cls.keys = {
            "rising": [event // 3 for event in range(EVENTS)],
            "wrapped": [(event + EVENTS // 2) % EVENTS for event in range(EVENTS)],
            "scattered": [random.choice([None, *range(50)]) for _ in range(EVENTS)],
            "word": [f"w{random.randrange(900)}" for _ in range(EVENTS)],
        }
        cases = definitions.correlate(cls.log, RULES[REPLIES], cls.labels)
        cls.keys["falling"] = [case and -event for event, (_, case) in enumerate(cases)]
        types = dict.fromkeys(("rising", "wrapped", "scattered", "falling"), "int")
        cls.db.load("log", cls.log | cls.keys | {"label": cls.labels}, types)
        cls.source = slowed("log")

    def check(self, query: str, wanted: list[tuple], each: tuple = SETTINGS) -> None:
        for workers, memory, spills in each:
            with self.subTest(query, workers=workers, memory=memory):
                wrapped = f"SELECT array_to_json(array_agg(q)) FROM ({query}) q"
                printed, said = self.db.psql(
                    f"{settings(workers, memory)} SET client_min_messages = debug1; {wrapped}",
                    "-At",
                )
                self.assertEqual(SPILLING in said, spills, said)
                self.assertEqual("working in" in said, workers > 0, said)
                self.assertNotIn("going on without workers", said)
                self.assert_rows([tuple(row.values()) for row in json.loads(printed)], wanted)

    def test_correlate_and_rule_stats(self):
        self.check(
            call_text("correlate", self.source, COMPOSITE, "label"),
            definitions.correlate(self.log, RULES[COMPOSITE], self.labels),
        )
        self.check(
            call_text("rule_stats", self.source, REPLIES),
            [definitions.rule_stats(self.log, RULES[REPLIES])],
        )

    def test_instances_in_each_kind_of_order(self):
        # Whether a source is in order is in doubt only where several processes have read it.
        for keys, each in (
            (["rising"], SETTINGS[1:]),
            (["wrapped"], SETTINGS[1:]),
            (["scattered", "word"], SETTINGS),
        ):
            order_by = [self.keys[key] for key in keys]
            self.check(
                call_text("process_instances", self.source, REPLIES, "label", order_by=keys),
                definitions.process_instances(self.log, RULES[REPLIES], self.labels, order_by),
                each,
            )

    def test_events_in_no_instance_need_no_time(self):
        numbers = [str(event + 1) for event in range(EVENTS)]
        self.check(
            call_text("process_instances", self.source, REPLIES, None, "falling"),
            definitions.process_instances(
                self.log, RULES[REPLIES], numbers, [range(0, -EVENTS, -1)]
            ),
        )

    def test_errors_do_not_depend_on_workers_or_memory(self):
        first = self.keys["scattered"].index(None) + 1
        joined = "SELECT * FROM log JOIN (VALUES (1), (2)) AS twice (n) ON n > 1 - rising % 2"
        for workers, memory, _ in SETTINGS:
            for source, ts, error in (
                (self.source, "scattered", f"first in row {first} of the source"),
                (self.source, "word", "cannot order events"),
                (joined, "rising", "tie, and nothing says which came first"),
            ):
                query = call_text("process_instances", source, "rising", "label", ts)
                with self.subTest(ts, workers=workers), self.assertRaisesRegex(SqlError, error):
                    self.db.run(f"{settings(workers, memory)} {query}")
        self.assertEqual(self.db.rows("SELECT count(*) FROM pg_ls_tmpdir()"), [(0,)])

    def test_what_must_fit_is_a_few_bytes_for_each_event(self):
        """This call takes 24 for each event and 4 for each value, which come to 2.8MB here."""
        source = """SELECT lpad(i::text, 32) AS id, lpad((i - i % 2)::text, 32) AS first,
                           0 AS site, -i AS at FROM generate_series(0, 99999) i"""
        query = call_text("process_instances", source, "id = first AND site", ts="at")
        counted = f"SELECT count(*), sum(size) FROM ({query}) AS instances"
        self.assertEqual(self.db.rows(counted, settings(0, "4MB")), [(50_000, 100_000)])
        with self.assertRaisesRegex(SqlError, "each event takes up to 40 bytes"):
            self.db.rows(counted, settings(0, "2MB"))
