"""BPMN from trees and PNML from models."""

import json
import random
import xml.etree.ElementTree as ET
from functools import cache

from . import nets
from .client import Database, SqlError, literal
from .cpu import within_cpu_seconds
from .diagrams import Diagram, validate_and_parse
from .shared_database import SharedDatabaseTest

ODD_NAMES = [
    "R&D <1> ]]> &amp; %s",
    'it\'s "so"',
    "Prüfung 検査 🚚",
    "tau",
    "$invisible$",
    " two  spaces ",
    "a\tb\nc\r\nd\r",
    "\x7f\x85\u2028\ufffd.",
    "<!-- <task/>",
]
MOST_MARKINGS = 100


class TooManyMarkings(Exception):
    pass


def run_that_differs(one, other, longest: int) -> tuple | None:
    """Walks both models side by side, in the sets of states that each can be in after a run."""

    @cache
    def closed(model, states: frozenset) -> frozenset:
        seen, waiting = set(states), list(states)
        while waiting:
            new = {to for step, to in model.moves(waiting.pop()) if step is nets.SILENT} - seen
            seen |= new
            waiting += new
            if len(seen) > MOST_MARKINGS:
                raise TooManyMarkings
        return frozenset(seen)

    def after(model, states: frozenset, activity: str) -> frozenset:
        moves = (move for state in states for move in model.moves(state))
        return closed(model, frozenset(to for step, to in moves if step == activity))

    start = tuple(closed(model, frozenset([model.start])) for model in (one, other))
    runs, waiting = {start: ()}, [start]
    for pair in waiting:
        if any(map(one.is_final, pair[0])) != any(map(other.is_final, pair[1])):
            return runs[pair]
        for activity in "abcdefgh" if len(runs[pair]) < longest else "":
            then = after(one, pair[0], activity), after(other, pair[1], activity)
            if then not in runs:
                runs[then] = (*runs[pair], activity)
                waiting.append(then)
    return None


def rich_tree(draw: random.Random, activities: list[str], size: int):
    """Has more taus, single children and operators within their own kind than nets.random_tree."""
    if size == 1 and draw.random() < 0.9:
        return nets.SILENT if draw.random() < 0.3 else draw.choice(activities)
    cuts = sorted(draw.sample(range(1, size), min(size - 1, draw.choice([1, 1, 1, 2, 3]))))
    sizes = [end - start for start, end in zip([0, *cuts], [*cuts, size], strict=True)]
    operator = draw.choice(
        ["->", "->", "->", "X", "X", "X", "+", "+", "O"] + ["*", "*"] * len(cuts)
    )
    return (operator, *(rich_tree(draw, activities, part) for part in sizes))


def activities_of(tree) -> list[str]:
    if isinstance(tree, tuple):
        return [name for child in tree[1:] for name in activities_of(child)]
    return [] if tree is nets.SILENT else [tree]


def bpmn_call(tree) -> str:
    return f"eventmine.bpmn_from_tree({literal(nets.tree_text(tree))})"


def pnml_call(tree) -> str:
    return f"eventmine.pnml_from_model(eventmine.model_from_tree({literal(nets.tree_text(tree))}))"


class ModelFiles(SharedDatabaseTest):
    def values(self, expressions) -> list:
        return [rows[0][0] for rows in self.db.results([f"SELECT {e}" for e in expressions])]

    def activities_read(self, call: str) -> list[str]:
        (model,) = self.values([call])
        return sorted(t["activity"] for t in model["transitions"] if "activity" in t)

    def assert_mostly_same_runs(self, cases: list[tuple], longest: int) -> None:
        """Each case is a description, a model, and the JSON of what was read back."""
        compared = 0
        for described, model, read in cases:
            try:
                self.assertIsNone(run_that_differs(model, nets.NetModel(read), longest), described)
                compared += 1
            except TooManyMarkings:
                continue
        self.assertGreater(compared, 0.7 * len(cases))

    def test_bpmn_reads_back_with_the_same_runs(self) -> None:
        draw = random.Random(1)
        trees = [rich_tree(draw, list("abcdefgh"), draw.randint(1, 7)) for _ in range(400)]
        read = self.values(f"eventmine.model_from_bpmn({bpmn_call(tree)})" for tree in trees)
        models = map(nets.TreeModel, trees)
        self.assert_mostly_same_runs(
            [*zip(map(nets.tree_text, trees), models, read, strict=True)], 6
        )

    def test_diagrams_are_tidy_and_valid(self) -> None:
        draw = random.Random(2)
        names = [*"abcdefgh", *ODD_NAMES, "W" * 70, "a long name " * 30, "\n".join("abcdefgh")]
        trees = [rich_tree(draw, names, draw.randint(1, 22)) for _ in range(120)]
        files = self.values(map(bpmn_call, trees))
        for tree, bpmn, parsed in zip(trees, files, validate_and_parse(files), strict=True):
            with self.subTest(nets.tree_text(tree)):
                self.assertEqual(Diagram(bpmn).faults(), [])
                self.assertEqual(parsed["warnings"], [])
                self.assertEqual(sorted(parsed["tasks"]), sorted(activities_of(tree)))

    def test_needless_gateways_are_left_out(self) -> None:
        gateways = {
            "->( X( 'a' ), +( tau, 'b' ), *( tau, tau ), O( tau, tau ) )": 0,
            "X( tau, X( 'a', tau, X( 'b', 'c' ) ) )": 2,
            "X( tau, +( X( tau, 'a' ), X( tau, 'b' ) ) )": 6,
            "X( tau, *( 'a', tau ) )": 2,
            "*( *( 'a', 'b' ), X( 'c', 'd' ) )": 2,
            "X( tau, ->( 'a', X( tau, ->( 'b', X( tau, 'c' ) ) ) ) )": 4,
            "+( 'a', ->( +( 'b', 'c' ), 'd' ) )": 3,
            "O( 'a', ->( O( 'b', 'c' ), 'd' ) )": 4,
        }
        files = self.values(f"eventmine.bpmn_from_tree({literal(tree)})" for tree in gateways)
        counts = [len(Diagram(bpmn).of_kind("Gateway")) for bpmn in files]
        self.assertEqual(dict(zip(gateways, counts, strict=True)), gateways)

    def test_a_task_holds_its_name(self) -> None:
        """In 12-pixel Arial a W is 11.33 pixels wide and an n 6.67, and a line is 14.4 high."""
        names = ["Approve the order", "n" * 30, "W" * 300, "\n".join("n" * 9)]
        diagram = Diagram(*self.values([bpmn_call(("->", *names))]))
        boxes = [diagram.boxes[task] for task in diagram.of_kind("task")]
        usual, word, wide, lines = ((box[2] - box[0], box[3] - box[1]) for box in boxes)
        self.assertEqual(usual, (100, 80))
        self.assertGreater(word[0], 30 * 6.67 + 14)
        self.assertGreater((wide[0] - 14) // 11.33 * (wide[1] // 14.4), 300)
        self.assertGreater(lines[1], 9 * 14.4)

    def test_tasks_above_one_another_line_up(self) -> None:
        trees = [(operator, nets.SILENT, "a", "n" * 30, "b") for operator in "X+O*"]
        for diagram in map(Diagram, self.values(map(bpmn_call, trees))):
            self.assertEqual(len({diagram.boxes[task][::2] for task in diagram.of_kind("task")}), 1)

    def test_pnml_reads_back_with_the_same_runs(self) -> None:
        draw = random.Random(3)
        models = [nets.random_net(draw, "abc") for _ in range(200)]
        for net in models:
            if draw.random() < 0.2:
                draw.choice(net["transitions"])["consumes"] = {}
            if draw.random() < 0.1:
                net["initial"] = {}
            reached = nets.NetModel(net).reachable(MOST_MARKINGS) or []
            endings = [{}, *net["final"], *map(dict, sorted(map(sorted, reached)))]
            net["final"] = draw.choices(endings, k=draw.choice([1, 1, 2, 3]))
        files = self.values(f"eventmine.pnml_from_model({literal(json.dumps(n))})" for n in models)
        read = self.values(f"eventmine.model_from_pnml({literal(pnml)})" for pnml in files)
        self.assert_mostly_same_runs(
            [*zip(models, map(nets.NetModel, models), read, strict=True)], 4
        )
        for pnml in files:
            root = ET.fromstring(pnml)
            ids = [element.get("id") for element in root.iterfind(".//*[@id]")]
            self.assertEqual(len(set(ids)), len(ids))
            self.assertEqual(len(root.findall("net/finalmarkings/marking")), 1)

    def test_pnml_keeps_the_net_of_a_tree(self) -> None:
        tree = ("->", "a", ("X", nets.SILENT, "b"))
        net = ET.fromstring(*self.values([pnml_call(tree)])).find("net")
        silent = "toolspecific[@tool='ProM'][@activity='$invisible$']"
        self.assertEqual(
            [(t.findtext("name/text"), len(t.findall(silent))) for t in net.iter("transition")],
            [("a", 0), ("t2", 1), ("b", 0)],
        )
        self.assertEqual(
            [
                (p.findtext("name/text"), p.findtext("initialMarking/text"))
                for p in net.iterfind("page/place")
            ],
            [("source", "1"), ("sink", None), ("p1", None)],
        )

    def test_any_ids_can_be_written(self) -> None:
        step = {"id": "\x01", "silent": True, "consumes": {"\x01": 1}, "produces": {"<": 1}}
        net = {"version": 1, "places": ["\x01", "<"], "transitions": [step]}
        net |= {"initial": {"\x01": 1}, "final": [{"<": 1}]}
        call = f"eventmine.model_from_pnml(eventmine.pnml_from_model({literal(json.dumps(net))}))"
        self.assertTrue(nets.fits(nets.NetModel(*self.values([call])), []))

    def test_names_come_back(self) -> None:
        tree = ("X", *ODD_NAMES)
        for file in self.values([bpmn_call(tree), pnml_call(tree)]):
            self.assertEqual([c for c in file if not c.isascii()], ["🚚"])
        self.assertEqual(
            self.activities_read(f"eventmine.model_from_pnml({pnml_call(tree)})"), sorted(ODD_NAMES)
        )
        from_bpmn = self.activities_read(f"eventmine.model_from_bpmn({bpmn_call(tree)})")
        self.assertEqual(sorted(map(str.split, from_bpmn)), sorted(map(str.split, ODD_NAMES)))

    def test_names_that_would_not_come_back_are_refused(self) -> None:
        reasons = {
            None: "the null activity cannot be written",
            "": "blank name",
            " \t\xa0": "blank name",
            "a\x1bb": r'(?s)"a\\u001bb" cannot be written.*U\+001B',
            "a\uffff": r"U\+FFFF",
        }
        for name, reason in reasons.items():
            for call in bpmn_call, pnml_call:
                self.assert_error(f"SELECT {call(('->', 'a', name))}", reason)
        self.assert_error("SELECT " + pnml_call(" \na"), "line break at the start")

    def test_other_encodings(self) -> None:
        db = Database(f"{self.db.name}_encoded")
        self.addCleanup(db.drop)
        for encoding in "LATIN1", "SQL_ASCII":
            db.drop()
            self.db.run(
                f"CREATE DATABASE {db.name} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
            )
            db.run("CREATE EXTENSION eventmine")
            for call in bpmn_call, pnml_call:
                self.assertIn("Pr&#252;fung", db.run(f"SELECT {call('Prüfung')}"))
        with self.assertRaisesRegex(SqlError, "not UTF-8"):
            db.run(r"SET client_encoding = SQL_ASCII; SELECT eventmine.bpmn_from_tree(E'''\xfc''')")

    def test_the_largest_trees_take_little_time(self) -> None:
        wide = "repeat('''a'', ', {}) || '''a'''".format
        trees = {
            f"repeat('X(''a'', ', 1000) || {wide(97000)} || repeat(')', 1000)": 98001,
            f"repeat('*(+(', 500) || {wide(2000)} || repeat(', ''b''), tau)', 500)": 2501,
        }
        count = "(SELECT count(*) - 1 FROM string_to_table(eventmine.bpmn_from_tree({}), 'name='))"
        with within_cpu_seconds(self.db, 10):
            tasks = self.values(map(count.format, trees))
        self.assertEqual(tasks, list(trees.values()))

    def test_the_file_counts_against_the_memory_limit(self) -> None:
        for call in bpmn_call, pnml_call:
            little = "SET eventmine.max_memory = '1MB';"
            self.assert_error(f"{little} SELECT {call('&' * 300_000)}", "max_memory")
