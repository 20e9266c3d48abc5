"""c2mb: the events of each value and attribute."""

from . import definitions, logs
from .client import DatabaseTest


class C2mb(DatabaseTest):
    def test_sizes_around_a_block_and_a_stripe(self):
        for events in (0, 1, 64, 65, 4096, 9000):
            with self.subTest(events=events):
                log = logs.random_log(events, events)
                self.db.load("log", log)
                got = self.db.call("c2mb", "log", list(log), event_id=None)
                self.assert_rows(sorted(got), definitions.c2mb(log, logs.numbers(events)))

    def test_values_come_back_whole(self):
        pool = [*logs.lookalikes(), "NULL", '{"a,b"}', "back\\slash", "line\nbreak"]
        log = logs.random_log(1, 700, columns=5, pool=pool)
        labels = log.pop("c1")
        self.db.load("log", log | {"id": labels})
        got = self.db.call("c2mb", "log", list(log))
        self.assert_rows(sorted(got), definitions.c2mb(log, labels))

    def test_null_values_have_no_row(self):
        log = logs.random_log(2, 300, pool=["", "-", *logs.numbers(9)])
        self.db.load("log", log)
        got = self.db.call("c2mb", "log", list(log), event_id=None, null_values=["", "-"])
        wanted = definitions.c2mb(definitions.without(log, ["", "-"]), logs.numbers(300))
        self.assert_rows(sorted(got), wanted)
