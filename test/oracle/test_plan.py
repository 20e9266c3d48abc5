"""correlation_plan: what holds of any division of the rules, whatever METIS's version."""

from collections import Counter

from . import definitions, logs
from .client import DatabaseTest


class Plan(DatabaseTest):
    def checked_plan(self, log: definitions.Log, groups: int, alpha: str = "0.01") -> list[tuple]:
        plan = self.call_with_any_workers("correlation_plan", "log", groups, alpha)
        uses = {row[0]: row[2:4] for row in definitions.correlation_rules(log, alpha)}
        self.assertLessEqual(len(plan), groups)
        self.assertEqual([row[0] for row in plan], list(range(1, len(plan) + 1)))
        self.assert_rows(sorted(rule for row in plan for rule in row[2]), sorted(uses))
        for _, attributes, rules, cells in plan:
            self.assertTrue(rules)
            self.assertCountEqual(attributes, {name for rule in rules for name in uses[rule]})
            self.assertEqual(cells, sum(definitions.non_null_events(log[a]) for a in attributes))
        return plan

    def test_each_rule_is_in_one_group(self):
        log = logs.random_log(1, 200, columns=20)
        self.db.load("log", log)
        for groups, alpha in ((1, "0"), (2, "0.01"), (3, "0.3"), (7, "0.1"), (20, "0"), (500, "0")):
            with self.subTest(groups=groups, alpha=alpha):
                self.assertTrue(self.checked_plan(log, groups, alpha))

    def test_no_rules_make_no_groups(self):
        log = {"id": logs.numbers(10)}
        self.db.load("log", log)
        self.assertEqual(self.checked_plan(log, 4), [])

    def test_clusters_stay_together(self):
        for clusters, size, groups in (
            (2, 2, 2),
            (2, 6, 2),
            (3, 4, 3),
            (4, 3, 2),
            (8, 5, 4),
            (5, 3, 5),
        ):
            with self.subTest(clusters=clusters, size=size, groups=groups):
                log = logs.clustered_log(clusters, 100, clusters, size)
                self.db.load("log", log)
                held = [{a.split("_")[0] for a in row[1]} for row in self.checked_plan(log, groups)]
                self.assertEqual([len(names) for names in held], [clusters // groups] * groups)

    def test_key_rules_even_out_the_load(self):
        log = logs.clustered_log(1, 100, clusters=1, size=3)
        log |= {f"key{n}": [f"key{n} {event // 2}" for event in range(100)] for n in range(9)}
        self.db.load("log", log)
        self.assertEqual([row[3] for row in self.checked_plan(log, 4)], [300] * 4)

    def test_an_attribute_is_repeated_only_for_a_reference_rule(self):
        log = logs.clustered_log(2, 100, clusters=1, size=9)
        self.db.load("log", log)
        plan = self.checked_plan(log, 3)
        copies = Counter(name for row in plan for name in row[1])
        self.assertGreater(max(copies.values()), 1)
        for _, attributes, rules, _ in plan:
            referred = {name for rule in rules if " = " in rule for name in rule.split(" = ")}
            self.assertLessEqual({name for name in attributes if copies[name] > 1}, referred)
