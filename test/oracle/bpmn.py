"""BPMN diagrams, and a token game that plays them by the manual's rules, with no Petri net."""

import itertools
import random
import re
from dataclasses import dataclass, field
from functools import cache

from . import nets

NAMESPACE = "http://www.omg.org/spec/BPMN/20100524/MODEL"
TAGS = {
    "S": "startEvent",
    "E": "endEvent",
    "T": "endEvent",
    "F": "endEvent",
    "I": "intermediateCatchEvent",
}
TAGS |= {
    "X": "exclusiveGateway",
    "P": "parallelGateway",
    "O": "inclusiveGateway",
    "G": "subProcess",
}
TAGS |= {"B": "boundaryEvent", "C": "boundaryEvent", "N": "boundaryEvent"}
TRIGGERS = {"T": "terminate", "F": "error", "C": "error", "B": "timer", "N": "message"}


@dataclass(eq=False)
class Diagram:
    """A key's first letter is a task's name if it is small, and else one of TAGS. T terminates, F
    throws an error and C catches it. B interrupts, and N does not.

    A flow is (source, kind, target), where the kind is > for plain, ? for conditional and ! for
    default. A < closes a cycle round whole blocks, and no join waits for the next round.
    """

    nodes: list = field(default_factory=list)
    flows: list = field(default_factory=list)
    hosts: dict = field(default_factory=dict)
    inner: dict = field(default_factory=dict)
    repeating: set = field(default_factory=set)
    written: dict = field(default_factory=dict)  # by key, the XML to give in place of the usual

    def xml(self) -> str:
        parts = []
        defaults = {flow[0]: i for i, flow in enumerate(self.flows) if flow[1] == "!"}
        for key in self.nodes:
            tag, facts = TAGS.get(key[0], "task"), f"id='{key}'"
            facts += f" name='{key[0]}'" if key[0].islower() else ""
            facts += f" attachedToRef='{self.hosts[key]}'" if key in self.hosts else ""
            facts += " cancelActivity='false'" if key[0] == "N" else ""
            facts += f" default='{key}_{defaults[key]}'" if key in defaults else ""
            contents = f"<{TRIGGERS[key[0]]}EventDefinition/>" if key[0] in TRIGGERS else ""
            contents += "<standardLoopCharacteristics/>" if key in self.repeating else ""
            contents += self.inner[key].xml() if key in self.inner else ""
            parts.append(self.written.get(key, f"<{tag} {facts}>{contents}</{tag}>"))
        for i, (source, kind, target) in enumerate(self.flows):
            ends = f"id='{source}_{i}' sourceRef='{source}' targetRef='{target}'"
            parts.append(
                f"<sequenceFlow {ends}>{'<conditionExpression/>' * (kind == '?')}</sequenceFlow>"
            )
        return "".join(parts)

    def out_of(self, key: str) -> list:
        return [i for i, flow in enumerate(self.flows) if flow[0] == key]

    def into(self, key: str) -> list:
        return [i for i, flow in enumerate(self.flows) if flow[2] == key]

    def events_on(self, key: str, kinds: str) -> list:
        return [event for event, host in self.hosts.items() if host == key and event[0] in kinds]


def drawn(paths: str, **more: object) -> Diagram:
    """As in 'S>X X?a>E X!b>E'."""
    flows = re.findall(r"\b(?=(\w+)([>?!<])(\w+))", paths)
    return Diagram(list(dict.fromkeys(re.findall(r"\w+", paths))), flows, **more)


def document(process: str, beside: str = "") -> str:
    main = f"<process id='main' name='Selling'>{process}</process>"
    return f"<definitions xmlns='{NAMESPACE}'>{beside}{main}</definitions>"


# A state is a set of (token, count). A token is (node, flow) on its way into a node, where the flow
# is None at the start, or (node, progress, the boundary events that have fired) in an activity. The
# progress of a task is whether its event has happened, and that of a subprocess is its own state.


def changed(state: frozenset, taken: list, given: list) -> frozenset:
    tokens = dict(state)
    for token in taken:
        tokens[token] -= 1
        if not tokens[token]:
            del tokens[token]
    for token in given:
        tokens[token] = tokens.get(token, 0) + 1
    return frozenset(tokens.items())


@cache
def starts(diagram: Diagram) -> list:
    events = [[key] for key in diagram.nodes if key[0] == "S"]
    free = [key for key in diagram.nodes if not diagram.into(key) and key not in diagram.hosts]
    return [changed(frozenset(), [], [(key, None) for key in keys]) for keys in events or [free]]


@cache
def ways_out(diagram: Diagram, key: str) -> list:
    flows = diagram.out_of(key)
    default = [i for i in flows if diagram.flows[i][1] == "!"]
    chosen = [
        i for i in flows if i not in default and (key[0] == "O" or diagram.flows[i][1] == "?")
    ]
    plain = [i for i in flows if i not in default + chosen]
    if key[0] == "X" and flows:
        ways = [[i] for i in flows]
    elif key[0] == "P" or not flows:
        ways = [flows]
    else:
        subsets = [
            list(c) for n in range(len(chosen)) for c in itertools.combinations(chosen, n + 1)
        ]
        ways = [plain + more for more in [*subsets, default] if plain + more]
    return [[(diagram.flows[i][2], i) for i in way] for way in ways]


@cache
def leads_to(diagram: Diagram, key: str, join: str, fired: frozenset = frozenset()) -> bool:
    def after(here: str) -> set:
        targets = {to for source, kind, to in diagram.flows if source == here and kind != "<"}
        return targets | set(diagram.events_on(here, "BCN"))

    reached = list(after(key) - fired) if key != join else []
    for here in reached:
        reached += after(here) - set(reached)
    return join in reached


def taken_by(diagram: Diagram, state: frozenset, token: tuple) -> list:
    """The tokens that the node takes with this one, or none if it must wait."""
    key = token[0]
    wanted = [(key, i) for i in diagram.into(key)] if key[0] in "PO" else []
    if len(wanted) < 2:
        return [token]
    here = [other for other, _ in state if other in wanted]
    if key[0] == "P":
        return here if len(here) == len(wanted) else []
    return [] if any(leads_to(diagram, other[0], key, *other[2:]) for other, _ in state) else here


def moves_in_activity(diagram: Diagram, token: tuple, is_guarded: bool):
    """Yields an activity or None, and the tokens that replace this one; or "error" and None."""
    key, progress, fired = token
    inner = diagram.inner.get(key)
    for event in diagram.events_on(key, "BC"):
        yield from ((None, way) for way in ways_out(diagram, event))
    for event in set(diagram.events_on(key, "N")) - fired:
        yield from (
            (None, [(key, progress, fired | {event}), *way]) for way in ways_out(diagram, event)
        )
    if progress in (True, frozenset()):
        yield from ((None, way) for way in ways_out(diagram, key))
        if key in diagram.repeating:
            yield from (
                (None, [(key, first, fired)]) for first in (starts(inner) if inner else [False])
            )
    elif not inner:
        yield key[0], [(key, True, fired)]
    else:
        catchers = diagram.events_on(key, "C")
        for label, after in moves(inner, progress, is_guarded or bool(catchers)):
            if label != "error":
                yield label, [(key, after, fired)]
            elif catchers:
                yield from ((None, way) for event in catchers for way in ways_out(diagram, event))
            else:
                yield label, None


@cache
def known_moves_in_activity(diagram: Diagram, token: tuple, is_guarded: bool) -> list:
    return list(moves_in_activity(diagram, token, is_guarded))


def moves(diagram: Diagram, state: frozenset, is_guarded: bool = False):
    """Yields an activity or None, and the next state. `is_guarded` says that errors are caught."""
    for token, _ in state:
        key = token[0]
        if len(token) == 3:
            for label, given in known_moves_in_activity(diagram, token, is_guarded):
                yield label, None if given is None else changed(state, [token], given)
        elif key[0].islower() or key in diagram.inner:
            for first in starts(diagram.inner[key]) if key in diagram.inner else [False]:
                yield None, changed(state, [token], [(key, first, frozenset())])
        elif key[0] == "T":
            yield None, frozenset()
        elif key[0] == "F" and is_guarded:
            yield "error", None
        elif taken := taken_by(diagram, state, token):
            yield from ((None, changed(state, taken, way)) for way in ways_out(diagram, key))


class TooLargeError(Exception):
    pass


class Automaton:
    """Every state that can be reached, with its moves."""

    def __init__(self, firsts: list, follow, final: frozenset, most_states: int) -> None:
        self.moves, self.final = {}, final
        waiting = list(firsts)
        for state in waiting:
            if state not in self.moves:
                self.moves[state] = set(follow(state))
                waiting += [after for _, after in self.moves[state]]
            if len(self.moves) > most_states:
                raise TooLargeError
        self.first = self.closed(list(firsts))

    def closed(self, states: list) -> frozenset:
        found = set()
        while states:
            if (state := states.pop()) not in found:
                found.add(state)
                states += [after for label, after in self.moves[state] if label is None]
        return frozenset(found)

    def after(self, states: frozenset) -> dict:
        following = {}
        for state in states:
            for label, after in self.moves[state]:
                following.setdefault(label, []).append(after)
        return {label: self.closed(afters) for label, afters in following.items() if label}


def game(diagram: Diagram, most_states: int) -> Automaton:
    return Automaton(starts(diagram), lambda state: moves(diagram, state), frozenset(), most_states)


def net_game(net: dict) -> Automaton:
    model = nets.NetModel(net)
    (final,) = model.finals

    def follow(state: frozenset) -> list:
        return [(None if a is nets.SILENT else a, after) for a, after in model.find_moves(state)]

    return Automaton([model.start], follow, final, 1_000_000)


def difference(a: Automaton, b: Automaton) -> str | None:
    """A shortest prefix after which the two differ, in what may follow or in whether they end."""
    waiting, seen = [("", a.first, b.first)], set()
    for prefix, here, there in waiting:
        if (here, there) not in seen:
            seen.add((here, there))
            ours, theirs = a.after(here), b.after(there)
            if ours.keys() != theirs.keys() or (a.final in here) != (b.final in there):
                return prefix
            waiting += [(prefix + label, ours[label], theirs[label]) for label in ours]
    return None


class Drawer:
    """Draws random diagrams."""

    def __init__(self, draw: random.Random) -> None:
        self.draw, self.numbers = draw, itertools.count()

    def node(self, diagram: Diagram, letters: str) -> str:
        diagram.nodes.append(f"{self.draw.choice(letters)}{next(self.numbers)}")
        return diagram.nodes[-1]

    def activity(self, diagram: Diagram, depth: int) -> str:
        key = self.node(
            diagram, "G" if self.draw.random() < 0.3 / (depth + 1) and depth < 2 else "abcdef"
        )
        if key[0] == "G":
            diagram.inner[key] = self.diagram(depth + 1)
        if self.draw.random() < 0.1:
            diagram.repeating.add(key)
        return key

    def join_up(self, diagram: Diagram, source: str, target: str) -> None:
        has_default = any(diagram.flows[i][1] == "!" for i in diagram.out_of(source))
        diagram.flows.append((source, self.draw.choice(">>>?" + "!" * (not has_default)), target))

    def tangle(self, diagram: Diagram, depth: int) -> None:
        """Any flows at all."""
        sources = [self.node(diagram, "S") for _ in range(self.draw.choice([0, 1, 1, 1, 2]))]
        for at in range(self.draw.randint(2, 8 - 2 * depth)):
            is_activity = at == 0 or self.draw.random() < 0.45
            key = (
                self.activity(diagram, depth) if is_activity else self.node(diagram, "XXPPOOOIETF")
            )
            for _ in range(
                self.draw.choice([1, 2, 2, 3] if key[0] in "PO" else [1, 1, 1, 2]) if sources else 0
            ):
                self.join_up(diagram, self.draw.choice(sources[-3:]), key)
            sources += [key] * (key[0] not in "ETF")
            while is_activity and self.draw.random() < (0.5 if key[0] == "G" else 0.15):
                sources.append(self.node(diagram, "BCN"))
                diagram.hosts[sources[-1]] = key
        targets = [key for key in diagram.nodes if diagram.into(key)]
        if targets and self.draw.random() < 0.3:
            back = self.node(diagram, "X")
            diagram.flows += [
                (self.draw.choice(sources), ">", back),
                (back, ">", self.draw.choice(targets)),
            ]
            diagram.flows += [(back, ">", self.node(diagram, "ET"))] * (self.draw.random() < 0.9)

    def block(self, diagram: Diagram, before: str, size: int, depth: int) -> str:
        """Splits that their own joins close, in cycles too. Returns the last node."""
        shape = self.draw.choice("XPOO*-") if size > 1 else "a"
        if shape == "-":
            return self.block(
                diagram, self.block(diagram, before, size // 2, depth), size // 2, depth
            )
        first = (
            self.activity(diagram, depth)
            if shape == "a"
            else self.node(diagram, shape.replace("*", "X"))
        )
        self.join_up(diagram, before, first)
        if shape == "a":
            return first
        last = self.node(diagram, first[0] + "O" * (shape != "*"))
        count = 1 if shape == "*" else self.draw.choice([2, 2, 3])
        for at in range(count):
            is_empty = at > 0 and self.draw.random() < 0.2
            self.join_up(
                diagram,
                first if is_empty else self.block(diagram, first, size // count, depth),
                last,
            )
        if shape == "*":
            diagram.flows.append((last, "<", first))
        return last

    def diagram(self, depth: int = 0) -> Diagram:
        diagram = Diagram()
        if self.draw.random() < 0.7:
            self.tangle(diagram, depth)
        else:
            last = self.block(diagram, self.node(diagram, "S"), 5 - 2 * depth, depth)
            self.join_up(diagram, last, self.node(diagram, "ETF"))
        return diagram
