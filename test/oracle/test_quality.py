"""model_quality and the search for the best tree, against the definitions."""

import json
import random
import re
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations

from . import nets
from .alignments import AlignmentTest, damaged, source_of, wide_choices
from .client import call_text

PLAIN_NOISES = (0, 0.1, 0.2, 0.3, 0.5)
CLOSE_ENOUGH = 0.005


def after_silent_steps(model, states: set) -> set:
    while new := {b for s in states for a, b in model.moves(s) if a is nets.SILENT} - states:
        states = states | new
    return states


def precision(model, log: list) -> Fraction:
    @cache
    def moves_after(prefix: tuple) -> set:
        states = {b for a, b in moves_after(prefix[:-1]) if a == prefix[-1]} if prefix else None
        states = after_silent_steps(model, {model.start} if states is None else states)
        return {(a, b) for state in states for a, b in model.moves(state) if a is not nets.SILENT}

    followers = defaultdict(list)
    for trace in log:
        for at, activity in enumerate(trace):
            followers[tuple(trace[:at])].append(activity)
    escaping = total = 0
    for prefix, seen in followers.items():
        enabled = {activity for activity, _ in moves_after(prefix)}
        escaping += len(seen) * len(enabled - set(seen))
        total += len(seen) * len(enabled)
    return 1 - Fraction(escaping, total or 1)


def quality(model, log: list) -> tuple:
    cheapest_run = nets.least_cost(model, [], {})
    costs = [
        (nets.least_cost(model, list(trace), {}), len(trace) + cheapest_run, cases)
        for trace, cases in Counter(map(tuple, log)).items()
    ]
    fitness = 1 - sum(Fraction(cases * cost, worst) for cost, worst, cases in costs if cost) / len(
        log
    )
    exact = precision(model, log)
    f_score = 2 * fitness * exact / (fitness + exact) if fitness + exact else 0
    fitting = sum(cases for cost, _, cases in costs if cost == 0)
    return len(log), fitting, float(fitness), float(exact), float(f_score)


def f_score(tree, log: list) -> float:
    return quality(nets.TreeModel(tree), log)[-1]


def shows_each_prefix(tree, log: list) -> bool:
    model = nets.Unfinished(nets.TreeModel(tree))
    return all(nets.fits(model, list(prefix)) for prefix in {tuple(trace[:-1]) for trace in log})


def nodes(tree) -> list:
    children = tree[1:] if isinstance(tree, tuple) else ()
    return [tree, *(node for child in children for node in nodes(child))]


def noisy_log(draw: random.Random, tree, activities: str, variants: int) -> list:
    runs = [nets.random_run(draw, tree)[:7] for _ in range(variants)]
    runs = [damaged(draw, run, activities) if draw.random() < 0.3 else run for run in runs]
    return [run or ["?"] for run in runs for _ in range(draw.choice([1, 1, 2, 7]))]


def small_trees(activities: str) -> list:
    """Each tree of these activities, in which a leaf may also be optional or repeated."""
    if len(activities) == 1:
        return [activities, ("X", nets.SILENT, activities), ("*", activities, nets.SILENT)]
    parts = [part for n in range(1, len(activities)) for part in combinations(activities, n)]
    return [
        (operator, first, second)
        for part in map("".join, parts)
        for first in small_trees(part)
        for second in small_trees("".join(a for a in activities if a not in part))
        for operator in (("->", "*", "X", "+") if activities[0] in part else ("->", "*"))
    ]


class Quality(AlignmentTest):
    def check(self, trials: list) -> None:
        """Each trial is a net, an oracle with its behaviour, and a log."""
        calls = [call_text("model_quality", source_of(log), json.dumps(n)) for n, _, log in trials]
        for (net, oracle, log), (row,) in zip(trials, self.db.results(calls), strict=True):
            for got, wanted in zip(row, quality(oracle, log), strict=True):
                self.assertAlmostEqual(got, wanted, 12, (json.dumps(net), log))

    def measure(self, tree, log: list, before: str = "") -> tuple:
        net = json.dumps(self.model("model_from_tree", nets.tree_text(tree)))
        return self.db.call("model_quality", source_of(log), net, before=before)[0]

    def test_random_trees(self):
        draw = random.Random(1)
        trees = [nets.random_tree(draw, "abcde", draw.randint(1, 7)) for _ in range(120)]
        made = self.db.results([call_text("model_from_tree", nets.tree_text(t)) for t in trees])
        self.check(
            [
                (net, nets.TreeModel(tree), noisy_log(draw, tree, "abcde", 5))
                for tree, ((net,),) in zip(trees, made, strict=True)
            ]
        )

    def test_random_bounded_nets(self):
        draw = random.Random(2)
        trials = []
        while len(trials) < 200:
            net = nets.random_net(draw, "abc")
            for transition in draw.sample(net["transitions"], draw.randint(0, 2)):
                transition.pop("activity", None)
                transition["silent"] = True
            markings = sorted(map(sorted, nets.NetModel(net).reachable(30) or []))
            if len(markings) > 3:
                net["final"] = [dict(draw.choice(markings))]
                log = [draw.choices("abc", k=draw.randint(1, 4)) for _ in range(8)]
                trials.append((net, nets.NetModel(net), log))
        self.check(trials)

    def test_silent_steps_that_compete_for_a_token_enable_nothing(self):
        """b needs both l and r, of which a run gets only one."""
        arcs = [(None, "s", "l"), (None, "s", "r"), ("a", "l", "e"), ("b", "lr", "e")]
        transitions = [
            {"id": str(n), "consumes": dict.fromkeys(given, 1), "produces": {made: 1}}
            | ({"activity": activity} if activity else {"silent": True})
            for n, (activity, given, made) in enumerate(arcs)
        ]
        net = {"version": 1, "places": list("slre"), "transitions": transitions}
        net |= {"initial": {"s": 1}, "final": [{"e": 1}]}
        rows = self.db.call("model_quality", source_of(["a"]), json.dumps(net))
        self.assertEqual(rows, [(1, 1, 1, 1, 1)])

    def test_no_cases_have_no_fitness(self):
        self.assertEqual(self.measure("a", []), (0, 0, None, 1, None))

    def test_many_optional_branches_take_little_memory(self):
        """The net has 2^60 markings before the first event."""
        names = [str(n) for n in range(60)]
        tree = ("+", *(("X", nets.SILENT, name) for name in names))
        row = self.measure(tree, [names], "SET eventmine.max_memory = '4MB';")
        self.assertEqual(row[:4], (1, 1, 1, 60 / sum(range(61))))

    def test_loops_around_nested_optional_branches_take_little_memory(self):
        """Any event may begin a new round, so the tree allows everything."""
        draw = random.Random(8)
        names = [str(n) for n in range(40)]
        log = [draw.choices(names, k=8) for _ in range(5)]
        tree = nets.SILENT
        for half in names[:20], names[20:]:
            for name in half:
                tree = ("X", nets.SILENT, ("+", ("X", nets.SILENT, name), tree))
            tree = ("*", tree, nets.SILENT)
        row = self.measure(tree, log, "SET eventmine.max_memory = '4MB';")
        wanted = precision(nets.TreeModel(("*", nets.SILENT, ("X", *names))), log)
        self.assertAlmostEqual(row[3], float(wanted))

    def test_states_are_forgotten_when_memory_is_short(self):
        draw = random.Random(3)
        names = [str(n) for n in range(30)]
        log = [draw.sample(names, 30) for _ in range(1000)]
        short = self.measure(("+", *names), log, "SET eventmine.max_memory = '4MB';")
        self.assertEqual(short, self.measure(("+", *names), log))

    def test_workers_and_temporary_files_do_not_change_the_row(self):
        self.db.run(
            """CREATE TABLE events AS
            SELECT n / 9 AS case_id, chr(97 + abs(hashint4(n)) % 5) AS activity, n AS ts
            FROM generate_series(1, 90000) n"""
        )
        net = json.dumps(self.model("model_from_tree", "*( +( 'a', X( tau, 'b' ) ), 'c', 'd' )"))
        rows = self.call_with_any_workers("model_quality", "events", net)
        little = "SET eventmine.max_memory = '1MB';"
        self.assertEqual(self.db.call("model_quality", "events", net, before=little), rows)

    def test_too_many_markings_are_an_error(self):
        net = json.dumps(self.model("model_from_tree", nets.tree_text(wide_choices(24))))
        measuring = call_text("model_quality", source_of(["a" * 24]), net)
        self.assert_error(measuring, "too many markings")

    def test_branches_that_are_alike_have_few_markings(self):
        self.assertEqual(self.measure(("+", *"a" * 24), ["a" * 24]), (1, 1, 1, 1, 1))


class Search(AlignmentTest):
    def best(self, log: list):
        return nets.parse_tree(self.model("discover_tree", source_of(log), noise=None))

    def judged(self, log: list) -> tuple:
        """The result, and each tree that was scored on the whole log, with that score."""
        call = call_text("discover_tree", source_of(log), noise=None)
        text, said = self.db.psql(f"SET client_min_messages = debug1; {call}", "-At")
        scored = re.findall(r"scored (\S+) for (.*)", said)
        return nets.parse_tree(text), {nets.parse_tree(tree): float(f) for f, tree in scored}

    def test_its_promises_on_random_logs(self):
        draw = random.Random(4)
        for _ in range(20):
            log = noisy_log(draw, nets.random_tree(draw, "abcde", draw.randint(3, 7)), "ab", 8)
            calls = [call_text("discover_tree", source_of(log), noise=n) for n in PLAIN_NOISES]
            plain = {nets.parse_tree(rows[0][0]) for rows in self.db.results(calls)}
            best, said = self.judged(log)
            scores = {tree: f_score(tree, log) for tree in {*said, *plain}}
            with self.subTest(nets.tree_text(best), log=log):
                names = [node for node in nodes(best) if isinstance(node, str)]
                self.assertEqual(len(names), len(set(names)))

                # A tree that is sure to lose is given up, with a score of 0.
                for tree in filter(said.get, said):
                    self.assertAlmostEqual(said[tree], scores[tree], 10, nets.tree_text(tree))
                wanted = max(max(scores.values()) - CLOSE_ENOUGH, *map(scores.get, plain))
                good = [tree for tree, score in scores.items() if score > wanted - 1e-12]
                self.assertIn(best, good)
                self.assertEqual(len(nodes(best)), min(len(nodes(tree)) for tree in good))

    def test_it_is_as_good_as_every_small_tree_that_hides_no_prefix(self):
        draw = random.Random(5)
        trees = small_trees("abc")
        self.db.load("small", {"tree": list(map(nets.tree_text, trees))})
        for tree in draw.sample(trees, 2):
            log = [[a.replace("?", "c") for a in run] for run in noisy_log(draw, tree, "abc", 8)]
            self.db.run(f"DROP TABLE IF EXISTS log; CREATE TABLE log AS {source_of(log)}")
            ranked = self.db.rows(
                "SELECT f_score, tree FROM small,"
                " eventmine.model_quality('log', eventmine.model_from_tree(tree)) ORDER BY 1 DESC"
            )
            most = next(f for f, text in ranked if shows_each_prefix(nets.parse_tree(text), log))
            self.assertGreater(f_score(self.best(log), log), most - CLOSE_ENOUGH, log)

    def test_it_may_hide_a_few_prefixes(self):
        log = ["bcaa"] * 2 + ["baa"] * 10 + ["cbcaaaa"] * 7 + ["baaaaa"] + ["baaa"] * 7
        wanted = ("->", "b", ("X", nets.SILENT, "c"), ("*", "a", nets.SILENT))
        self.assertFalse(shows_each_prefix(wanted, log))
        self.assertGreater(f_score(self.best(log), log), f_score(wanted, log) - CLOSE_ENOUGH)

    def test_it_beats_a_plain_tree_of_many_activities_with_no_structure(self):
        source = """SELECT n / 10 AS case_id, n AS ts, abs(hashint4(n)) % 100 AS activity
            FROM generate_series(0, 500) n"""
        text, said = self.db.psql(call_text("discover_tree", source, noise=None), "-At")
        self.assertNotIn("WARNING", said)
        scores = [
            self.db.call("model_quality", source, json.dumps(self.model("model_from_tree", tree)))
            for tree in (text, self.model("discover_tree", source, noise=0))
        ]
        self.assertGreater(scores[0][0][-1], scores[1][0][-1])

    def test_it_finds_a_loop_that_the_miner_passes_over(self):
        good, bad = ["submit", "approve", "pay"], ["submit", "reject", "withdraw"]
        log = [good] * 87 + [bad + good] * 10 + [bad] * 3
        best = self.best(log)
        self.assertGreater(f_score(best, log), 0.98)
        self.assertTrue(nets.fits(nets.TreeModel(best), bad * 3 + good), nets.tree_text(best))
        self.assertFalse(nets.can_end(best), nets.tree_text(best))

    def test_it_does_not_hide_cases_from_the_precision(self):
        """A tree that begins with x and then allows anything would have the best f_score."""
        draw = random.Random(6)
        log = [["s", *draw.choices("abcdef", k=12)] for _ in range(60)] + [["s", "x"]]
        hiding = ("->", "s", "x", ("*", nets.SILENT, ("X", *"abcdef")))
        best = self.best(log)
        self.assertGreater(f_score(hiding, log), f_score(best, log) + 0.1, nets.tree_text(best))

    def test_with_a_very_long_case_trees_are_scored_by_their_nets(self):
        log = ["abc" * 10_001] + ["abc"] * 9 + ["ac", "abbc", "cab"] * 3
        best, said = self.judged(log)
        self.assertGreater(len(said), 1)
        for tree in {best, *filter(said.get, said)}:
            net = json.dumps(self.model("model_from_tree", nets.tree_text(tree)))
            (row,) = self.db.call("model_quality", source_of(log), net)
            self.assertAlmostEqual(said[tree], row[-1], 10)

    def test_few_events_and_long_cases(self):
        self.assertIs(self.best([]), nets.SILENT)
        self.assertIsNone(self.best([[None]]))
        for events in 29_000, 34_000:
            source = f"""SELECT 1 AS case_id, n % 2 AS activity, n AS ts
                FROM generate_series(1, {events}) n"""
            tree = self.model("discover_tree", source, noise=None)
            self.assertEqual(tree, "*( ->( '1', '0' ), tau )")

    def test_settings_do_not_change_the_tree(self):
        draw = random.Random(7)
        log = noisy_log(draw, nets.random_tree(draw, "abcd", 7), "ab", 600)
        self.db.run(f"CREATE TABLE many AS {source_of(log)}")
        rows = self.call_with_any_workers("discover_tree", "many", noise=None)
        little = "SET eventmine.max_memory = '2MB';"
        self.assertEqual(self.db.call("discover_tree", "many", noise=None, before=little), rows)
