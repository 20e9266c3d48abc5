"""attribute_profile and correlation_rules, on logs of many shapes."""

import re

from . import definitions, logs
from .client import call_text, slowed, with_workers
from .rules_case import RulesTest


class Rules(RulesTest):
    def check(self, log: definitions.Log) -> None:
        self.db.load("log", log)
        self.assert_source_is(slowed("log"), log)

    def check_alone(self, log: definitions.Log) -> None:
        """For a size that matters only if one process reads all the rows."""
        self.db.load("log", log)
        self.assert_rows(
            self.db.call("attribute_profile", "log"), definitions.attribute_profile(log)
        )
        rules = self.db.call("correlation_rules", "log", alpha=0, only_interesting=False)
        self.assert_rows(sorted(rules), definitions.correlation_rules(log, alpha="0"))

    def test_the_settings_start_workers(self):
        self.db.load("log", logs.clustered_log(1, 2000, clusters=4, size=2))
        said = self.db.messages(
            f"{with_workers(3)} SET client_min_messages = debug1;"
            + call_text("correlation_rules", slowed("log"))
        )
        self.assertGreater(len(set(re.findall(r"process (\d+) verified", said))), 1)

    def test_fewer_rows_than_processes(self):
        for events in (0, 2):
            with self.subTest(events=events):
                self.check(logs.random_log(events, events))

    def test_sizes_around_a_block(self):
        for events in (1, 63, 64, 65, 129):
            with self.subTest(events=events):
                self.check_alone(logs.random_log(events, events))

    def test_sizes_around_a_stripe(self):
        for events in (4095, 4096, 4097):
            with self.subTest(events=events):
                self.check_alone(logs.random_log(events, events, columns=4))

    def test_several_stripes_in_each_process(self):
        self.check(logs.random_log(1, 20000, columns=3) | logs.conversations(1, 20000))

    def test_columns_that_skip_whole_stripes(self):
        events = range(4 * 4096 + 1)
        self.check(
            {
                "even": [str(e % 900) if e // 4096 % 2 == 0 else None for e in events],
                "odd": [str(e % 700) if e // 4096 % 2 == 1 else None for e in events],
                "edges": [str(e % 5) if e % 4096 in (0, 4095) else None for e in events],
                "last": [None] * events[-1] + ["3"],
            }
        )

    def test_values_that_look_alike(self):
        self.check(logs.random_log(2, 600, pool=logs.lookalikes()))

    def test_more_columns_than_a_word_has_bits(self):
        for columns, check in (64, self.check_alone), (65, self.check_alone), (130, self.check):
            with self.subTest(columns=columns):
                check(logs.random_log(columns, 40, columns, pool=logs.numbers(400)))

    def test_one_value_in_most_cells(self):
        self.check(logs.random_log(3, 3000, pool=["hot"] * 900 + logs.numbers(300)))

    def test_one_chain_through_every_event(self):
        ids = logs.numbers(9000)
        self.check({"id": ids, "previous": [None, *ids[:-1]], "next": [*ids[1:], None]})

    def test_null_values(self):
        pool = logs.lookalikes((1, 15, 16, 255))
        log = logs.random_log(4, 4200, columns=5, pool=pool) | {"only": ["x"] * 4200}
        listed = ["", "x", "x", "x" * 15, "x" * 16, "x" * 255, "absent"]
        self.db.load("log", log)
        self.assert_source_is(slowed("log"), definitions.without(log, listed), null_values=listed)

    def test_named_attributes_count_once_and_in_source_order(self):
        log = logs.random_log(5, 500)
        self.db.load("log", log)
        wanted = {name: log[name] for name in ("c1", "c4", "c6")}
        self.assert_source_is("log", wanted, attributes=["c6", "C1", "c4", "c6"])

    def test_thresholds_include_their_ends(self):
        # Key rules with each of the ratios 1/100, 1/20, 1/10, 3/10 and 1/2, and one just beside.
        sizes = (2, 3, 4, 14, 15, 16, 29, 30, 31, 89, 90, 91, 149, 150, 151)
        log = {f"k{size}": [str(event % size) for event in range(300)] for size in sizes}
        self.db.load("log", log)
        for limits in (
            {},
            {"alpha": "0.1", "beta": "0.3", "min_pi_ratio": "0.1"},
            {"alpha": "0.3", "beta": "1", "min_pi_ratio": "0"},
            {"alpha": "1"},
        ):
            with self.subTest(**limits):
                wanted = definitions.correlation_rules(log, **limits)
                every = self.db.call("correlation_rules", "log", only_interesting=False, **limits)
                self.assert_rows(sorted(every), wanted)
                interesting = self.db.call("correlation_rules", "log", **limits)
                self.assert_rows(sorted(interesting), [row for row in wanted if row[-1]])
