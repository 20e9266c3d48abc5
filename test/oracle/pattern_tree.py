"""Patterns as trees that print themselves, so that the oracle needs no parser."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import permutations
from typing import Any

Row = Mapping[str, Any]

STRICT, PARTITION, NEXT, ANY = STRATEGIES = (
    "strict-contiguity",
    "partition-contiguity",
    "skip-till-next-match",
    "skip-till-any-match",
)
PREFIXES = {PARTITION: "NEXT", NEXT: "FOLLOWED BY", ANY: "FOLLOWED BY ANY"}
TO_NEXT, PAST_LAST, TO_FIRST, TO_LAST = "TO NEXT", "PAST LAST EVENT", "TO FIRST", "TO LAST"

OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
AGGREGATES = {
    "min": min,
    "max": max,
    "sum": sum,
    "count": len,
    "avg": lambda values: Fraction(sum(values), len(values)),
    "array_agg": list,
}
MOMENTS = ("leave", "take", "each", "begin")  # of those that a condition's terms have, the first
SUBSCRIPTS = {  # the rows that each selects, and its moment
    "": (slice(-1, None), "each"),
    "[1]": (slice(0, 1), "begin"),
    "[i]": (slice(-1, None), "take"),
    "[i-1]": (slice(-2, -1), "take"),
    "[i-2]": (slice(-3, -2), "take"),
    "[..i]": (slice(None), "each"),
    "[..i-1]": (slice(0, -1), "take"),
    "[LEN]": (slice(-1, None), "leave"),
    "[]": (slice(None), "leave"),
}


@dataclass(frozen=True)
class Term:
    variable: str
    subscript: str = ""
    function: str | None = None  # an aggregate, or LEN with the subscript []
    column: str = "x"
    back: int = 0  # the n of PREV, which needs rows from Pattern.with_earlier_rows

    def __str__(self) -> str:
        if self.function == "LEN":
            return f"{self.variable}.LEN"
        subscript = self.subscript.replace("LEN", f"{self.variable}.LEN")
        reference = f"{self.variable}{subscript}.{self.column}"
        if self.back:
            reference = f"PREV({reference}, {self.back})".replace(", 1)", ")")
        return f"{self.function}({reference})" if self.function else reference

    @property
    def moment(self) -> str:
        return SUBSCRIPTS[self.subscript][1]

    def value(self, held: Sequence[Row]) -> Any:
        if self.function == "LEN":
            return len(held)
        rows = held[SUBSCRIPTS[self.subscript][0]]
        if self.back:
            rows = [
                r["earlier"][-self.back] if len(r["earlier"]) >= self.back else {} for r in rows
            ]
        values = [row.get(self.column) for row in rows]
        if self.function is None:
            return values[0] if values else None
        if self.function != "array_agg":
            values = [value for value in values if value is not None]
        return AGGREGATES[self.function](values) if values or self.function == "count" else None


@dataclass(frozen=True)
class Condition:
    left: Term
    operator: str
    right: Term | int
    null_passes: bool = False

    def __str__(self) -> str:
        comparison = f"{self.left} {self.operator} {self.right}"
        return f"({comparison}) IS NOT FALSE" if self.null_passes else comparison

    @property
    def terms(self) -> list[Term]:
        return [side for side in (self.left, self.right) if isinstance(side, Term)]

    @property
    def variables(self) -> set[str]:
        return {term.variable for term in self.terms}

    def holds(self, value_of) -> bool:
        left, right = (value_of(s) if isinstance(s, Term) else s for s in (self.left, self.right))
        if left is None or right is None:
            return self.null_passes
        return OPERATORS[self.operator](left, right)


@dataclass(eq=False)
class Event:
    type: str
    variable: str
    brackets: bool = False
    parts = ()

    def text(self, quantifier: str = "") -> str:
        if self.variable == self.type:
            return self.type + quantifier
        return f"{self.type}{quantifier} {self.variable}{'[]' * self.brackets}"


@dataclass(eq=False)
class Seq:
    parts: Sequence[Node]

    def text(self, quantifier: str = "") -> str:
        return f"SEQ({', '.join(part.text() for part in self.parts)}){quantifier}"


@dataclass(eq=False)
class Union:
    parts: Sequence[Node]

    def text(self, quantifier: str = "") -> str:
        return f"({' UNION '.join(part.text() for part in self.parts)}){quantifier}"


class Permute(Union):
    def __init__(self, parts: Sequence[Node]) -> None:
        self.parts = [Seq(deepcopy(order)) for order in permutations(parts)]

    def text(self, quantifier: str = "") -> str:
        return "PERMUTE" + self.parts[0].text(quantifier).removeprefix("SEQ")


@dataclass(eq=False)
class Wrapper:
    body: Node

    @property
    def parts(self) -> Sequence[Node]:
        return (self.body,)


QUANTIFIERS = {  # the fewest rounds, the most, and whether none will also do
    "+": (1, None, False),
    "*": (1, None, True),
    "?": (1, 1, True),
    "{2}": (2, 2, False),
    "{0,2}": (1, 2, True),
    "{1,3}": (1, 3, False),
    "{2,3}": (2, 3, False),
    "{2,}": (2, None, False),
}


@dataclass(eq=False)
class Repeat(Wrapper):
    quantifier: str
    greedy: bool = False
    until: Condition | None = None

    def __post_init__(self) -> None:
        self.fewest, self.most, self.optional = QUANTIFIERS[self.quantifier]

    def text(self) -> str:
        loop = self.body.text(self.quantifier + " GREEDY" * self.greedy)
        return f"{loop} UNTIL ({self.until})" if self.until else loop


@dataclass(eq=False)
class Not(Wrapper):
    sign: str = "!"

    def text(self) -> str:
        return self.sign + self.body.text()


@dataclass(eq=False)
class Step(Wrapper):
    strategy: str

    def text(self) -> str:
        return f"{PREFIXES[self.strategy]} {self.body.text()}"


Node = Event | Seq | Union | Repeat | Not | Step


def walk(node: Node, above: tuple = ()) -> Iterator[tuple[Node, tuple]]:
    """Each node with those around it, the outermost first, in the order of the text."""
    yield node, above
    for part in node.parts:
        yield from walk(part, (*above, node))


def is_loop(node: Node) -> bool:
    return isinstance(node, Repeat) and node.most != 1


@dataclass
class Pattern:
    """What is derived from the tree is cached: finish the tree first."""

    root: Node
    strategy: str = NEXT
    keys: Sequence[str] = ()
    conditions: Sequence[Condition] = ()
    window: int | None = None
    skip: str | None = None
    skip_variable: str = ""
    leftmost: bool = False

    def __str__(self) -> str:
        body = self.root.text()[1:-1] if type(self.root) is Union else self.root.text()
        keys = [f"[{', '.join(self.keys)}]"] if self.keys else []
        where = " AND ".join([self.strategy, *keys, *map(str, self.conditions)])
        window = f" WITHIN {self.window}" if self.window else ""
        skip = f" AFTER MATCH SKIP {self.skip} {self.skip_variable}".rstrip() if self.skip else ""
        return f"PATTERN {body} WHERE {where}{window}{skip}{' LEFTMOST' * self.leftmost}"

    @property
    def decides_late(self) -> bool:
        return bool(self.greedy_variables) or self.leftmost

    @cached_property
    def above(self) -> dict[Node, tuple]:
        return dict(walk(self.root))

    @cached_property
    def events(self) -> list[Event]:
        return [node for node in self.above if isinstance(node, Event)]

    @cached_property
    def variables(self) -> list[str]:
        """Those that a match can bind, in the order of their first declarations."""
        return list(dict.fromkeys(e.variable for e in self.events if not self.around(e, Not)))

    @cached_property
    def greedy_variables(self) -> list[str]:
        names = {e.variable for e in self.events if any(r.greedy for r in self.around(e, Repeat))}
        return [name for name in self.variables if name in names]

    def with_earlier_rows(self, rows: Sequence[Row]) -> list[Row]:
        """Gives each row those before it in its partition."""
        keys = [[row[key] for key in self.keys] for row in rows]
        return [
            {**row, "earlier": [rows[m] for m in range(n) if keys[m] == keys[n]]}
            for n, row in enumerate(rows)
        ]

    @cached_property
    def all_repetitions(self) -> dict[Event, list[Repeat]]:
        return {
            e: [r for r in self.around(e, Repeat) if self.around(r, Not) == self.around(e, Not)]
            for e in self.events
        }

    def around(self, node: Node, kind: type) -> list:
        return [outer for outer in self.above[node] if isinstance(outer, kind)]

    def repetitions(self, event: Event) -> list[Repeat]:
        """The outermost first. One around a negation does not repeat what is inside that."""
        return self.all_repetitions[event]

    def declarations(self, variable: str) -> list[Event]:
        return [event for event in self.events if event.variable == variable]

    def relation(self, one: Node, other: Node) -> str:
        """Where `other` is as seen from `one`, neither of which is inside the other."""
        paths = zip((*self.above[one], one), (*self.above[other], other), strict=False)
        mine, theirs = next((a, b) for a, b in paths if a is not b)
        *outer, fork = self.above[mine]
        if isinstance(fork, Union):
            return "in another round" if any(map(is_loop, outer)) else "exclusive"
        return "later" if fork.parts.index(theirs) > fork.parts.index(mine) else "earlier"

    def owners(self, condition: Condition) -> list[Event]:
        """The declarations at which the condition is tested."""
        named = [event for event in self.events if event.variable in condition.variables]
        depth = max(len(self.around(event, Not)) for event in named)
        deepest = [event for event in named if len(self.around(event, Not)) == depth]

        def follows(event: Event, other: Event) -> bool:
            relation = self.relation(event, other)
            is_written_later = self.events.index(other) > self.events.index(event)
            return relation == "later" or (relation == "in another round" and is_written_later)

        def owns(event: Event) -> bool:
            others = [e for e in named if e.variable != event.variable]
            met = {e.variable for e in others if self.relation(event, e) != "exclusive"}
            followed = any(follows(event, e) for e in others if e in deepest)
            return not followed and met == condition.variables - {event.variable}

        return list(filter(owns, deepest))
