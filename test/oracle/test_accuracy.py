"""rule_accuracy, against the correlation matrices themselves."""

from random import Random

from . import definitions, logs
from .client import DatabaseTest, call_text
from .test_instances import random_rule, written


def matrix(log: definitions.Log, rule: definitions.Rule, events: int) -> set[tuple[int, int]]:
    together = {(a, b) for group in definitions.instances(log, rule) for a in group for b in group}
    return together | {(event, event) for event in range(events)}


class Accuracy(DatabaseTest):
    def test_random_rules(self):
        for events in (0, 1, 30, 150):
            random = Random(events)
            log = logs.random_log(events, events)
            self.db.load("log", log)
            pairs = [[random_rule(random, list(log), 2, 2) for _ in range(2)] for _ in range(25)]
            calls = [call_text("rule_accuracy", "log", *map(written, pair)) for pair in pairs]
            for pair, got in zip(pairs, self.db.results(calls), strict=True):
                ours, truth = (matrix(log, rule, events) for rule in pair)
                wanted = (
                    definitions.ratio(events**2 - len(ours ^ truth), events**2),
                    definitions.ratio(len(ours & truth), len(ours)),
                    definitions.ratio(len(ours & truth), len(truth)),
                )
                with self.subTest(events=events, rules=list(map(written, pair))):
                    self.assertEqual(got, [wanted])

    def test_more_pairs_than_32_bits_hold(self):
        source = "SELECT 1 AS one, n % 2 AS half FROM generate_series(1, 200000) AS n"
        self.assertEqual(self.db.call("rule_accuracy", source, "one", "half"), [(0.5, 0.5, 1)])
