"""The meaning of a pattern, as docs/patterns.md gives it, by brute force. For a few dozen rows.

It follows each way through the tree on its own, over all the rows, and shares nothing. Negation,
GREEDY and AFTER MATCH SKIP are filters on the finished list. Rows have id, ts (a number) and type,
and come in order.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from .pattern_tree import (
    ANY,
    MOMENTS,
    NEXT,
    PARTITION,
    PAST_LAST,
    TO_FIRST,
    TO_NEXT,
    Condition,
    Event,
    Node,
    Not,
    Pattern,
    Repeat,
    Row,
    Seq,
    Step,
    Term,
    Union,
    is_loop,
    walk,
)

Binding = tuple[tuple[str, int], ...]  # variables and positions, in the order of the rows
ROUND = "round a loop"


class TooManyRuns(Exception):
    pass


class BadSkip(Exception):
    """A match that is kept lacks the row to skip to, or begins with it."""


class Way(NamedTuple):
    """A way on from one row to the next, or to the end if it has no target."""

    target: Event | None
    place: tuple  # the target's: each Seq with its part's number, each Repeat with its round's
    crossed: tuple = ()  # the negations passed, and the repetitions left or skipped
    strategy: str | None = None

    def after(self, crossed: tuple) -> "Way":
        return self._replace(crossed=crossed + self.crossed)


def ways_past(node: Node) -> Iterator[tuple]:
    """What is crossed on each way through the node that takes no row."""
    match node:
        case Not():
            yield (node,)
        case Step(body):
            yield from ways_past(body)
        case Union(parts):
            for part in parts:
                yield from ways_past(part)
        case Seq(parts):
            ways = [()]
            for part in parts:
                ways = [way + more for way in ways for more in ways_past(part)]
            yield from ways
        case Repeat(body):
            if node.optional:
                yield (node,)
            yield from ((*way, node) for way in ways_past(body))


def ways_into(node: Node, place: tuple) -> Iterator[Way]:
    match node:
        case Event():
            yield Way(node, place)
        case Step(body, strategy):
            yield from (way._replace(strategy=strategy) for way in ways_into(body, place))
        case Union(parts):
            for part in parts:
                yield from ways_into(part, place)
        case Seq() | Repeat():
            yield from (way for way in ways_within(node, 0, place) if way.target)


def ways_within(node: Seq | Repeat, done: int, place: tuple) -> Iterator[Way]:
    """The ways on after so many parts or rounds. Those out of the node have no target."""
    if isinstance(node, Seq):
        if done == len(node.parts):
            yield Way(None, ())
            return
        part = node.parts[done]
        yield from ways_into(part, (*place, (node, done + 1)))
    else:
        part = node.body
        if done >= node.fewest:
            yield Way(None, (), (node,))
        if done == node.most:
            return
        is_endless = node.most is None and done >= node.fewest
        for way in ways_into(part, (*place, (node, done + (not is_endless)))):
            yield way._replace(strategy=ROUND) if done else way
        if is_endless:
            return
    for crossed in ways_past(part):
        yield from (way.after(crossed) for way in ways_within(node, done + 1, place))


def ways_on(place: tuple) -> Iterator[Way]:
    if not place:
        yield Way(None, ())
        return
    for way in ways_within(*place[-1], place[:-1]):
        if way.target:
            yield way
        else:
            yield from (further.after(way.crossed) for further in ways_on(place[:-1]))


def has_open_gap(root: Node) -> bool:
    """Whether a match can begin or end with a negation."""
    outermost = list(ways_into(root, ()))
    waiting, seen = [way.place for way in outermost], set()
    while waiting:
        if (place := waiting.pop()) not in seen:
            seen.add(place)
            ways = list(ways_on(place))
            outermost += [way for way in ways if not way.target]
            waiting += [way.place for way in ways if way.target]
    return any(isinstance(node, Not) for way in outermost for node in way.crossed)


class Gap(NamedTuple):
    negation: Not
    after: int | None  # a position, or None if the gap is leading
    before: int | None  # or None if it is trailing


class Run(NamedTuple):
    binding: Binding
    gaps: frozenset[Gap]
    at: Event | None
    place: tuple


class Match(NamedTuple):
    binding: Binding
    decided_at: int
    complete: bool = True
    by_window: bool = False  # or by the end of the rows, if there is none

    @property
    def first(self) -> int:
        return self.binding[0][1]

    @property
    def last(self) -> int:
        return self.binding[-1][1]

    def positions(self, variable: str) -> list[int]:
        return [position for name, position in self.binding if name == variable]


def gaps_on(way: Way, after: int | None, before: int | None) -> frozenset[Gap]:
    return frozenset(Gap(node, after, before) for node in way.crossed if isinstance(node, Not))


class Matcher:
    def __init__(self, pattern: Pattern, rows: Sequence[Row], most_runs: float) -> None:
        self.pattern, self.rows, self.runs_left = pattern, rows, most_runs
        self.ways_on = cache(lambda place: set(ways_on(place)))
        self.partitions = [tuple(row[key] for key in pattern.keys) for row in rows]
        self.tests = defaultdict(list)
        self.looking_ahead = set()
        for condition in pattern.conditions:
            for owner in pattern.owners(condition):
                self.attach(condition, owner)

    def attach(self, condition: Condition, owner: Event) -> None:
        pattern = self.pattern
        moments = (term.moment for term in condition.terms if term.variable == owner.variable)
        moment = min(moments, key=MOMENTS.index)
        negations = pattern.around(owner, Not)
        node = pattern.repetitions(owner)[0] if moment == "leave" else owner
        self.tests[node, moment].append(condition)
        for event in pattern.events:
            is_named = event.variable in condition.variables and not pattern.around(event, Not)
            if negations and is_named and pattern.relation(owner, event) == "later":
                self.looking_ahead.add(negations[0])

    def in_window(self, first: int, last: int) -> bool:
        window = self.pattern.window
        return window is None or self.rows[last]["ts"] - self.rows[first]["ts"] < window

    def value(self, binding: Binding, term: Term):
        return term.value([self.rows[p] for name, p in binding if name == term.variable])

    def passes(self, node: Node, moment: str, binding: Binding) -> bool:
        tests = self.tests[node, moment]
        return not tests or all(c.holds(partial(self.value, binding)) for c in tests)

    def may_leave(self, way: Way, binding: Binding) -> bool:
        return all(self.passes(node, "leave", binding) for node in way.crossed)

    def ended_loops(self, event: Event, binding: Binding, position: int) -> set[Repeat]:
        """The loops around the event whose UNTIL is true of the row."""

        def value(loop: Repeat, term: Term):
            inside = {node.variable for node, _ in walk(loop) if isinstance(node, Event)}
            sees_row = term.variable in inside and term.moment in ("each", "take")
            return self.value(binding + ((term.variable, position),) * sees_row, term)

        loops = [loop for loop in self.pattern.repetitions(event) if loop.until]
        return {loop for loop in loops if loop.until.holds(partial(value, loop))}

    def can_use(self, way: Way, binding: Binding, position: int) -> bool:
        event = way.target
        if event.type not in ("ANY", self.rows[position]["type"]):
            return False
        moment = "take" if any(name == event.variable for name, _ in binding) else "begin"
        longer = (*binding, (event.variable, position))
        return (
            self.may_leave(way, binding)
            and not self.ended_loops(event, binding, position)
            and self.passes(event, "each", longer)
            and self.passes(event, moment, longer)
        )

    def runs(
        self, root: Node, span: Sequence[int], outer: Binding
    ) -> Iterator[tuple[Run, list[Way]]]:
        """Each run from the span's first row, with the ways still open to it after the last.

        `outer` is what the conditions of a negated root see besides its own variables.
        """

        def grown(run: Run, ways: list[Way], position: int) -> set[Run]:
            last = run.binding[-1][1] if run.binding else None
            return {
                Run(
                    (*run.binding, (way.target.variable, position)),
                    run.gaps | gaps_on(way, last, position),
                    way.target,
                    way.place,
                )
                for way in ways
                if self.can_use(way, outer + run.binding, position)
            }

        waiting = grown(Run((), frozenset(), None, ()), list(ways_into(root, ())), span[0])
        while waiting:
            run = waiting.pop()
            self.runs_left -= 1
            if self.runs_left < 0:
                raise TooManyRuns
            ways = [way for way in self.ways_on(run.place) if way.target]
            for position in range(run.binding[-1][1] + 1, span[-1] + 1):
                skipping = {PARTITION, NEXT, ANY}
                if self.partitions[position] == self.partitions[span[0]]:
                    ended = self.ended_loops(run.at, outer + run.binding, position)
                    ways = [w for w in ways if ended.isdisjoint(self.pattern.above[w.target])]
                    longer = grown(run, ways, position)
                    waiting |= longer
                    skipping = {ANY} if longer else {NEXT, ANY}
                ways = [way for way in ways if self.strategy(way) in skipping]
                if not ways:
                    break
            yield run, ways

    def strategy(self, way: Way) -> str:
        return self.pattern.strategy if way.strategy in (None, ROUND) else way.strategy

    def endings(self, run: Run, outer: Binding = ()) -> list[frozenset[Gap]]:
        """The trailing gaps of each way by which the run can end here."""
        return [
            gaps_on(way, run.binding[-1][1], None)
            for way in self.ways_on(run.place)
            if not way.target and self.may_leave(way, outer + run.binding)
        ]

    def is_vetoed(self, gaps, binding: Binding, outer: Binding = ()) -> bool:
        return any(self.is_filled(gap, binding, outer) for gap in gaps)

    def is_filled(self, gap: Gap, binding: Binding, outer: Binding) -> bool:
        negation, after, before = gap
        first, last = binding[0][1], binding[-1][1]
        if after is None:
            span = [p for p in range(before) if self.in_window(p, last)]
        elif before is None:
            span = [p for p in range(after + 1, len(self.rows)) if self.in_window(first, p)]
        else:
            span = range(after + 1, before)
        if any(map(is_loop, self.pattern.above[negation])):
            binding = tuple(bound for bound in binding if after is not None and bound[1] <= after)
        seen = outer + binding
        return any(
            self.endings(run, seen) and not self.is_vetoed(run.gaps, run.binding, seen)
            for number, start in enumerate(span)
            if self.partitions[start] == self.partitions[first]
            for run, _ in self.runs(negation.body, span[number:], seen)
        )

    def is_cut_short(self, gaps, binding: Binding) -> bool:
        """Like is_vetoed, by the negations that do not depend on how the run goes on."""
        known = [g for g in gaps if g.after is not None and g.negation not in self.looking_ahead]
        return self.is_vetoed(known, binding)

    def starting_at(self, first: int, timeouts: bool) -> list[Match]:
        pattern = self.pattern
        span = [p for p in range(first, len(self.rows)) if self.in_window(first, p)]
        closing = self.rows[first]["ts"] + (pattern.window or 0)
        trailing = defaultdict(list)  # for each binding, the trailing gaps of its surviving ways
        alive, ended = set(), set()
        for run, ways in self.runs(pattern.root, span, ()):
            binding, endings = run.binding, self.endings(run)
            for gaps in endings:
                if not self.is_vetoed(run.gaps | gaps, binding):
                    trailing[binding].append(gaps)
            if timeouts and not self.is_cut_short(run.gaps, binding):
                ahead = (gaps_on(way, binding[-1][1], None) for way in ways)
                if endings:
                    ended.add(binding)
                elif not all(self.is_cut_short(gaps, binding) for gaps in ahead):
                    alive.add(binding)

        matches = [
            Match(
                binding,
                closing if waits and pattern.window else self.rows[binding[-1][1]]["ts"],
                by_window=waits,
            )
            for binding, gaps in trailing.items()
            for waits in [all(gaps) or pattern.decides_late]
        ]
        if matches and pattern.greedy_variables:
            matches = [max(sorted(matches, key=self.output_order), key=self.greed)]
        return matches + [Match(binding, closing, False, True) for binding in alive - ended]

    def greed(self, match: Match) -> list[int]:
        lengths = (len(match.positions(name)) for name in self.pattern.greedy_variables)
        return [len(match.binding), *lengths]

    def output_order(self, match: Match) -> tuple:
        return match.last, [match.positions(name) for name in self.pattern.variables]

    def deciding_order(self, match: Match) -> tuple:
        if match.by_window and not self.pattern.window:
            moment = (float("inf"),)
        else:
            moment = match.decided_at, -1 if match.by_window else match.last
        return moment, match.first, self.output_order(match)

    def next_start(self, match: Match) -> int:
        if self.pattern.skip == PAST_LAST:
            return match.last + 1
        positions = match.positions(self.pattern.skip_variable) or [match.first]
        if (target := positions[0 if self.pattern.skip == TO_FIRST else -1]) == match.first:
            raise BadSkip
        return target

    def after_skipping(self, matches: list[Match]) -> list[Match]:
        kept, starts, next_starts = [], set(), defaultdict(int)
        for match in sorted((m for m in matches if m.complete), key=self.deciding_order):
            partition = self.partitions[match.first]
            if match.first not in starts and match.first >= next_starts[partition]:
                kept.append(match)
                starts.add(match.first)
                if self.pattern.skip != TO_NEXT:
                    next_starts[partition] = self.next_start(match)
        return kept + [match for match in matches if not match.complete]


def find_matches(
    pattern: Pattern,
    rows: Sequence[Row],
    timeouts: bool = False,
    as_of: int | None = None,
    most_runs: float = float("inf"),
) -> list[Match]:
    """The matches in the order of the output."""
    rows = [row for row in rows if as_of is None or row["ts"] <= as_of]
    matcher = Matcher(pattern, pattern.with_earlier_rows(rows), most_runs)
    matches = [
        match
        for first in range(len(rows))
        if None not in matcher.partitions[first]
        for match in matcher.starting_at(first, timeouts)
        if as_of is None or match.decided_at <= as_of
    ]
    if pattern.skip:
        matches = matcher.after_skipping(matches)
    return sorted(matches, key=matcher.output_order)
