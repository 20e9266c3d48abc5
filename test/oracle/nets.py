"""Process trees and Petri nets by their definitions, and alignments by plain search."""

import heapq
import itertools
import random
import re
from decimal import Decimal
from functools import cache

SILENT = object()

# A tree is a name, None for the null activity, SILENT, or (operator, child, ...).


def random_tree(draw: random.Random, activities: str, size: int):
    if size == 1:
        return SILENT if draw.random() < 0.15 else draw.choice(activities)
    cuts = sorted(draw.sample(range(1, size), min(size - 1, draw.choice([1, 1, 2]))))
    sizes = [end - start for start, end in zip([0, *cuts], [*cuts, size], strict=True)]
    operator = draw.choice(["->", "->", "X", "X", "+", "+", "*", "*", "O"])
    return (operator, *(random_tree(draw, activities, part) for part in sizes))


def tree_text(tree) -> str:
    if isinstance(tree, tuple):
        return f"{tree[0]}( {', '.join(map(tree_text, tree[1:]))} )"
    if tree is SILENT or tree is None:
        return "tau" if tree is SILENT else "NULL"
    return "'" + tree.replace("'", "''") + "'"


def parse_tree(text: str):
    stack = [[]]
    for token in re.findall(r"'(?:[^']|'')*'|(?:->|[X+*O])\(|\)|tau|NULL", text):
        if token.endswith("("):
            stack.append([token[:-1]])
        elif token == ")":
            stack[-2].append(tuple(stack.pop()))
        else:
            name = token[1:-1].replace("''", "'")
            stack[-1].append({"tau": SILENT, "NULL": None}.get(token, name))
    return stack[0][0]


@cache
def can_end(tree) -> bool:
    if not isinstance(tree, tuple):
        return tree is SILENT
    operator, *children = tree
    if operator == "*":
        return can_end(children[0])
    return (any if operator in "XO" else all)(map(can_end, children))


def joined(operator: str, *children):
    left = [child for child in children if child is not SILENT]
    return (operator, *left) if len(left) > 1 else left[0] if left else SILENT


@cache
def tree_moves(tree) -> frozenset:
    """Each activity that can come first, with the tree of what may then follow."""
    if not isinstance(tree, tuple):
        return frozenset([] if tree is SILENT else [(tree, SILENT)])
    operator, first, *rest = tree
    if operator == "X":
        return frozenset().union(*map(tree_moves, tree[1:]))
    if operator == "->":
        moves = {(a, joined("->", after, *rest)) for a, after in tree_moves(first)}
        return frozenset(moves | (tree_moves(joined("->", *rest)) if can_end(first) else set()))
    if operator == "*":
        back = ("X", *rest)
        again = ("X", SILENT, ("->", back, tree))
        moves = {(a, joined("->", after, again)) for a, after in tree_moves(first)}
        if can_end(first):
            moves |= {(a, joined("->", after, tree)) for a, after in tree_moves(back)}
        return frozenset(moves)
    others = [c if operator == "+" else ("X", SILENT, c) for c in tree[1:]]
    return frozenset(
        (a, joined("+", *others[:i], after, *others[i + 1 :]))
        for i, child in enumerate(tree[1:])
        for a, after in tree_moves(child)
    )


def random_run(draw: random.Random, tree) -> list:
    run = []
    while not (can_end(tree) and (not tree_moves(tree) or draw.random() < 0.3)) and len(run) < 30:
        activity, tree = draw.choice(sorted(tree_moves(tree), key=lambda m: tree_text(("X", *m))))
        run.append(activity)
    return run


class TreeModel:
    def __init__(self, tree) -> None:
        self.start, self.moves, self.is_final = tree, tree_moves, can_end


class NetModel:
    """Takes the JSON form."""

    def __init__(self, net: dict) -> None:
        self.start = self.frozen(net["initial"])
        self.finals = set(map(self.frozen, net["final"]))
        self.transitions = [
            (SILENT if t.get("silent") else t["activity"], t["consumes"], t["produces"])
            for t in net["transitions"]
        ]
        self.moves = cache(self.find_moves)

    @staticmethod
    def frozen(marking: dict) -> frozenset:
        return frozenset([item for item in marking.items() if item[1]])

    def is_final(self, marking: frozenset) -> bool:
        return marking in self.finals

    def find_moves(self, marking: frozenset) -> list:
        tokens, moves = dict(marking), []
        for activity, consumes, produces in self.transitions:
            if consumes.keys() <= tokens.keys():
                after = tokens | {place: tokens[place] - n for place, n in consumes.items()}
                if min(after.values(), default=0) >= 0:
                    for place, count in produces.items():
                        after[place] = after.get(place, 0) + count
                    moves.append((activity, self.frozen(after)))
        return moves

    def reachable(self, most: int) -> set | None:
        seen, waiting = {self.start}, [self.start]
        while waiting and len(seen) <= most:
            new = {after for _, after in self.moves(waiting.pop())} - seen
            seen |= new
            waiting += new
        return None if waiting else seen


class Unfinished:
    """Has the runs of a model, and every beginning of one."""

    def __init__(self, model) -> None:
        self.model, self.start, self.moves = model, model.start, model.moves
        self.is_final = cache(self.can_end)

    def can_end(self, state) -> bool:
        seen, waiting = {state}, [state]
        while waiting:
            state = waiting.pop()
            if self.model.is_final(state):
                return True
            new = {after for _, after in self.moves(state)} - seen
            seen |= new
            waiting += new
        return False


def cost_of(costs: dict, kind: str, activity) -> int | Decimal:
    if kind == "match" or activity is SILENT:
        return 0
    return Decimal(str(costs[activity].get(kind, 1))) if activity in costs else 1


def least_cost(model, trace: list, costs: dict, *, only_matching: bool = False):
    """With only_matching, 0 if the model can run exactly the trace, and otherwise None."""
    order = itertools.count()
    price = cache(lambda kind, activity: cost_of(costs, kind, activity))
    waiting, done = [(0, next(order), model.start, 0)], set()
    while waiting:
        cost, _, state, position = heapq.heappop(waiting)
        if (state, position) in done:
            continue
        done.add((state, position))
        has_event = position < len(trace)
        if not has_event and model.is_final(state):
            return cost
        steps = []
        for activity, after in model.moves(state):
            if has_event and trace[position] == activity:
                steps.append((0, after, position + 1))
            if activity is SILENT or not only_matching:
                steps.append((price("missing", activity), after, position))
        if has_event and not only_matching:
            steps.append((price("unexpected", trace[position]), state, position + 1))
        for more, after, at in steps:
            if (after, at) not in done:
                heapq.heappush(waiting, (cost + more, next(order), after, at))
    return None


def fits(model, trace: list) -> bool:
    return least_cost(model, trace, {}, only_matching=True) == 0


def random_net(draw: random.Random, activities: str) -> dict:
    """Any net at all: with weights, several tokens, repeated labels and arcs both ways."""
    places = [f"p{n}" for n in range(draw.randint(2, 7))]
    weights = draw.choice([[1], [1], [1, 1, 2]])

    def bag(size: int) -> dict:
        return {
            place: draw.choice(weights) for place in draw.sample(places, min(size, len(places)))
        }

    transitions = []
    for number in range(draw.randint(2, 9)):
        label = {"silent": True} if draw.random() < 0.3 else {"activity": draw.choice(activities)}
        size = draw.choice([1, 1, 1, 2])
        arcs = {"consumes": bag(size), "produces": bag(draw.choice([size] * 8 + [0, 1, 2]))}
        transitions.append({"id": f"t{number}", **label, **arcs})
    initial = bag(draw.randint(1, 3))
    net = {"version": 1, "places": places, "transitions": transitions, "initial": initial}
    return net | {"final": [bag(1)]}
