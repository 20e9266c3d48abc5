"""A path that indexes an array behaves as a column that holds the element."""

import json
from random import Random

from . import shards
from .client import Database, SqlError, call_text, slowed
from .rules_case import RulesTest
from .test_json import SCALARS, scalars, texts

PATHS = ["0", "a.0", "a.1", "a.1.0", "a.0.a", "a.33", "a.01", "a.-1", "0.a.1"]


def random_document(random: Random, depth: int = 3) -> object:
    shape = random.random() if depth else 1
    if shape < 0.35:
        return {key: random_document(random, depth - 1) for key in ("a", "0", "01", "-1")}
    if shape < 0.7:
        head = [random_document(random, depth - 1) for _ in range(random.randrange(4))]
        return head + random.choice([[], random.choices(SCALARS, k=40)])
    return random.choice(SCALARS)


def at_path(document: object, path: str) -> str | None:
    for part in path.split("."):
        if isinstance(document, list):
            document = {str(index): element for index, element in enumerate(document)}
        document = document.get(part) if isinstance(document, dict) else None
    return dict(scalars(document)).get(())


class JsonIndexes(RulesTest):
    def load_events(self) -> None:
        """Every role is in an array, and in a plain column too."""
        plain = {
            "c": [f"c{n % 7}" for n in range(60)],
            "a": Random(1).choices("ABC", k=60),
            "t": Random(2).sample(range(99), 60),
        }
        lines = [
            {"ids": ["x", c], "at": [[t], {"a": a}]}
            for c, a, t in zip(*plain.values(), strict=True)
        ]
        self.db.load("log", plain | {"line": texts(lines)}, {"line": "jsonb", "t": "int"})

    def test_elements_of_random_documents(self) -> None:
        random = Random(1)
        documents = [random_document(random) for _ in range(400)]
        wanted = {f"p{n}": [at_path(d, path) for d in documents] for n, path in enumerate(PATHS)}
        self.db.load("log", wanted | {"doc": texts(documents)}, {"doc": "jsonb"})
        for n, path in enumerate(PATHS):
            for function, roles in (
                ("rule_stats", lambda name: {"rule": name}),
                ("activities", lambda name: {"case_id": name, "activity": "p0", "ts": None}),
                ("activities", lambda name: {"case_id": "p1", "activity": name, "ts": None}),
            ):
                with self.subTest(path=path, function=function):
                    self.assert_rows(
                        self.db.call(function, "log", **roles(f"doc.{path}")),
                        self.db.call(function, "log", **roles(f"p{n}")),
                    )

    def test_only_named_elements_are_attributes(self) -> None:
        documents = [{"x": {"0": 1}, "y": [{"k": 1}, 5]}, {"x": [2], "y": [{"k": 2, "l": 3}]}] * 400
        self.db.load("log", {"doc": texts(documents)}, {"doc": "jsonb"})
        self.assert_source_is(slowed("log"), {"doc.x.0": ["1", None] * 400})
        named = {"doc.y.0.k": ["1", "2"] * 400, "doc.y.0.l": [None, "3"] * 400}
        self.assert_source_is(slowed("log"), named, attributes=["doc.y.0"])

    def test_every_area(self) -> None:
        self.load_events()
        shard = Database(f"{self.db.name}_shard")
        shard.create()
        self.addCleanup(shard.drop)
        shard.run("CREATE EXTENSION eventmine")
        shards.connect(self.db, [shard])
        shards.spread(self.db, [shard], "log", "c")
        roles = "activity => '{a}', ts => '{t}'"
        pattern = "SEQ(A x, B y) WHERE [{c}] AND y.{t}::int > x.{t}::int + 9 RETURN x.{t}::int"
        for query in (
            f"SELECT * FROM eventmine.dfg('log', '{{c}}', {roles})",
            f"SELECT * FROM eventmine.variants('sharded', 'c', {roles})",
            "SELECT * FROM eventmine.rule_stats('sharded', '{c} AND {a}')",
            f"SELECT * FROM eventmine.episodes('log', 2, 3, case_id => '{{c}}', {roles})",
            f"SELECT * FROM eventmine.match('log', '{pattern}', {roles}) AS (t int)",
        ):
            with self.subTest(query=query):
                wanted = self.db.rows(query.format(c="c", a="a", t="t"))
                self.assertTrue(wanted)
                got = self.db.rows(query.format(c="line.ids.1", a="line.AT.1.A", t="line.at.0.0"))
                self.assert_rows(got, wanted)

    def test_a_stored_log(self) -> None:
        self.load_events()
        self.db.call("store_log", "l", "log", "line.ids.1", "line.at.1.a", None)
        stored = self.db.rows("SELECT activity, attributes ->> 'a' FROM eventmine.log_events")
        self.assertEqual([activity == a for activity, a in stored], [True] * 60)

    def test_a_missing_element_is_an_error(self) -> None:
        source = f"SELECT '{json.dumps({'ids': [1, 2], 'n': 1})}'::jsonb AS line"
        for path, nearest in (("ids.2", "ids.0"), ("ids.x", "ids.0"), ("n.0", "n, line.ids")):
            with (
                self.subTest(path),
                self.assertRaisesRegex(SqlError, f"nearest are: line.{nearest}"),
            ):
                self.db.run(call_text("rule_stats", source, f"line.{path}"))

    def test_a_path_in_another_notation_is_told_how_to_write_it(self) -> None:
        for written, hint in (
            ("line.ids[0]", "as in line.ids.0"),
            ("line->'ids'->>0", "expression goes in a source query"),
            ("line::text", "expression goes in a source query"),
        ):
            with self.subTest(written), self.assertRaisesRegex(SqlError, hint):
                self.db.call("attribute_profile", "SELECT '{}'::jsonb AS line", [written])
