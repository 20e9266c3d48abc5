"""Every attribute and rule that a function returns reads back as the same one."""

import json
from random import Random

from . import definitions, logs
from .client import DatabaseTest, call_text

EVENTS = 12
PIECES = ["a", "A", "b", "doc", "é", "É", "日", "1", ".", '"', "'", " ", "=", "\\", "\n", "%s", "-"]
PIECES += [" = ", " AND ", "or", "and", "(", ",", "{", "*", ";", "$", "NULL"]

# Columns that are spelt as the paths and rules of the others would be.
RIVALS = [
    "a",
    "A",
    "b",
    "a ",
    " a",
    '"a"',
    "a = b",
    "a = b ",
    "a.b",
    '"a.b"',
    "or",
    '"or"',
    "x" * 63,
]
RIVALS += ["doc.a", '"doc".a', '"doc".a ', "DOC.A", "doc.a.b", 'doc."a.b"', "doc.a = doc.b", "Doc"]


def awkward(random: Random) -> str:
    return "".join(random.choices(PIECES, k=random.randint(1, 3)))


def random_paths(random: Random) -> list[tuple[str, ...]]:
    keys = {*random.sample(["a", "A", "b", "a.b", "", "or", "k" * 70], 4), awkward(random)}
    return [(key,) if random.random() < 0.7 else (key, awkward(random)) for key in sorted(keys)]


class Names(DatabaseTest):
    def load(self, seed: int) -> list[definitions.Column]:
        """Returns each attribute's values, which begin with its number so as to identify it."""
        random = Random(seed)
        json_column = random.choice(["doc", "doc", awkward(random)])
        names = {*random.sample(RIVALS, 8), *(awkward(random) for _ in range(4))} - {json_column}
        names = random.sample(sorted(names), len(names))
        paths = random_paths(random)
        columns = [
            [f"#{n}", *random.choices([*logs.numbers(9), None], k=EVENTS - 1)]
            for n in range(len(names) + len(paths))
        ]
        documents = [
            {
                path[0]: column[event] if len(path) == 1 else {path[1]: column[event]}
                for path, column in zip(paths, columns[len(names) :], strict=True)
            }
            for event in range(EVENTS)
        ]
        stored = dict(zip(names, columns, strict=False))
        stored[json_column] = [json.dumps(document) for document in documents]
        self.db.load("log", stored, {json_column: "jsonb"})
        return columns

    def named_log(self, columns: list[definitions.Column]) -> definitions.Log:
        sets = self.db.call("c2mb", "log", None, event_id=None)
        log = {name: columns[int(value[1:])] for value, name, _ in sets if value[0] == "#"}
        self.assertEqual(len(log), len(columns), "two attributes have one name")
        return log

    def check_attributes(self, log: definitions.Log) -> None:
        calls = []
        for name in log:
            calls.append(call_text("attribute_profile", "log", [name]))
            calls.append(call_text("correlate", "log", name, event_id=name))
        results = iter(self.db.results(calls))
        for name, column in log.items():
            self.assertEqual(next(results), definitions.attribute_profile({name: column}))
            self.assertEqual(next(results), definitions.correlate(log, [[(name, name)]], column))

    def check_rules(self, log: definitions.Log) -> None:
        rules = self.db.call("correlation_rules", "log", only_interesting=False)
        self.assertEqual(len(rules), len(definitions.correlation_rules(log)))
        results = self.db.results([call_text("correlate", "log", row[0], None) for row in rules])
        for (rule, _, a, b, *_), got in zip(rules, results, strict=True):
            self.assertEqual(
                got, definitions.correlate(log, [[(a, b)]], logs.numbers(EVENTS)), rule
            )
        plan = self.db.call("correlation_plan", "log", 1)
        self.assertCountEqual(plan[0][2], [row[0] for row in rules])
        self.assertCountEqual(plan[0][1], {name for row in rules for name in row[2:4]})

    def test_names_and_rules_read_back(self):
        for seed in range(20):
            with self.subTest(seed=seed):
                log = self.named_log(self.load(seed))
                self.check_attributes(log)
                self.check_rules(log)
