"""What the conformance tests share."""

import json
import random
from collections import Counter

from . import nets
from .client import call_text, literal
from .shared_database import SharedDatabaseTest


def source_of(traces: list) -> str:
    """A query whose cases are the traces, which must not be empty."""
    return f"""SELECT case_id, activity, ts
        FROM jsonb_array_elements({literal(json.dumps(list(map(list, traces))))})
                 WITH ORDINALITY AS t (trace, case_id),
             jsonb_array_elements_text(trace) WITH ORDINALITY AS e (activity, ts)"""


def wide_choices(count: int) -> tuple:
    """Each branch can match an "a", and no two are alike. No estimate sees one "a" too many."""
    return ("+", *(("X", "a", str(n)) for n in range(count)))


def damaged(draw: random.Random, run: list, activities: str) -> list:
    trace = list(run)
    for _ in range(draw.randrange(4)):
        moved = trace.pop(draw.randrange(len(trace))) if trace else "?"
        if draw.random() < 0.7:
            trace.insert(draw.randint(0, len(trace)), draw.choice([moved, *activities, "?"]))
    return trace or ["?"]


def random_costs(draw: random.Random, activities: str) -> dict:
    amounts = [0, 0.1, 0.25, 1, 2, 10]
    return {
        activity: {kind: draw.choice(amounts) for kind in draw.sample(["missing", "unexpected"], 1)}
        for activity in draw.choice(["", activities + "?"])
    }


class AlignmentTest(SharedDatabaseTest):
    def model(self, function: str, *arguments: object, **named: object) -> dict:
        return self.db.call(function, *arguments, **named)[0][0]

    def costs(self, model: dict, traces: list) -> list:
        return [row[1] for row in self.db.call("align", source_of(traces), json.dumps(model))]

    def check_rows(self, rows, net: dict, oracle, traces: list, costs: dict, is_open=False) -> None:
        replayed = nets.NetModel(net)
        if is_open:
            oracle, replayed = nets.Unfinished(oracle), nets.Unfinished(replayed)
        cheapest_run = nets.least_cost(oracle, [], costs)
        for (_, cost, fitness, moves), trace in zip(rows, traces, strict=True):
            wanted = nets.least_cost(oracle, trace, costs)
            worst = cheapest_run + sum(nets.cost_of(costs, "unexpected", a) for a in trace)
            self.assertEqual(cost, float(wanted), trace)
            self.assertAlmostEqual(fitness, float(1 - wanted / worst) if worst else 1)
            self.assertEqual(sum(nets.cost_of(costs, **move) for move in moves), wanted)
            self.assertEqual([m["activity"] for m in moves if m["kind"] != "missing"], trace)
            run = [move["activity"] for move in moves if move["kind"] != "unexpected"]
            self.assertTrue(nets.fits(replayed, run), moves)

    def check_deviations(self, deviations, alignments, costs: dict) -> None:
        moves = [
            [(move["kind"], move["activity"]) for move in row[3] if move["kind"] != "match"]
            for row in alignments
        ]
        events = Counter(move for case in moves for move in case)
        cases = Counter(move for case in moves for move in set(case))
        wanted = [
            (*move, cases[move], count, float(count * nets.cost_of(costs, *move)))
            for move, count in events.items()
        ]
        self.assertEqual(deviations, sorted(wanted, key=lambda row: (-row[4], -row[3], *row[:2])))

    def check_alignments(self, trials: list) -> None:
        """Each trial is a net, an oracle with its behaviour, traces and costs."""
        results = self.db.results(
            [
                call_text(function, source_of(traces), json.dumps(net), costs=json.dumps(costs))
                for net, _, traces, costs in trials
                for function in ("align", "deviations")
            ]
        )
        for trial, rows, deviations in zip(trials, results[::2], results[1::2], strict=True):
            with self.subTest(net=json.dumps(trial[0]), costs=trial[3]):
                self.check_rows(rows, *trial)
                self.check_deviations(deviations, rows, trial[3])
