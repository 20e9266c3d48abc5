"""Episodes by their definitions, and random logs to try them on.

A set of events is an int, with a bit for each event's place in the Lamport order.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, partial
from graphlib import TopologicalSorter
from itertools import accumulate, count, groupby
from random import Random

from .client import Database, call_text, literal

Time = int | Decimal  # for a time column, microseconds since 1970
Episode = tuple[tuple[str, ...], ...]
Occurrence = tuple[tuple[int, ...], ...]  # the places of each stage's events


@dataclass(frozen=True)
class Event:
    activity: str | None
    origin: str | None = None
    seq: int | None = None
    ts: Time | None = None
    sent: str | None = None
    received: str | None = None
    clock: dict[str, int] | None = None
    case_id: str | None = None

    @property
    def line(self) -> tuple[str | None, str | None]:
        """What its seq counts within."""
        return self.case_id, self.origin


@dataclass(frozen=True)
class Mining:
    min_support: int = 1
    max_span: int | None = None
    within: Time | None = None
    max_size: int | None = 3
    max_width: int | None = 2
    max_skew: Time | None = None
    last_events: int | None = None
    drift_block: int | None = None
    drift_threshold: float = 0.5


def members(events: int) -> Iterator[int]:
    while events:
        lowest = events & -events
        yield lowest.bit_length() - 1
        events ^= lowest


def set_of(places: Iterable[int]) -> int:
    return sum(1 << place for place in places)


def bytewise(text: str | None) -> bytes:
    return (text or "").encode()


def numbered(events: Sequence[Event]) -> list[Event]:
    counters = defaultdict(lambda: count(1))
    by_time = sorted(events, key=lambda event: event.ts or 0)
    return [replace(event, seq=next(counters[event.line])) for event in by_time]


def causes(a: Event, b: Event, max_skew: Time | None) -> bool:
    """Whether one of the rules puts a before b, which is another event of its case."""
    if a.origin == b.origin:
        known = a.seq < b.seq
    else:
        known = a.seq <= (b.clock or {}).get(a.origin, a.seq - 1)
    delivered = a.sent is not None and a.sent == b.received
    return known or delivered or (max_skew is not None and a.ts + max_skew < b.ts)


def finest_unit(events: Sequence[Event]) -> Time:
    """One of the finest digit that any time has, and at most 1."""
    unit = 1
    while any((event.ts or 0) % unit for event in events):
        unit = Decimal(unit) / 10
    return unit


def lamport_stamps(events: Sequence[Event], direct: Sequence[list[int]]) -> dict[int, Time]:
    """Raises CycleError if an event is before itself."""
    stamps: dict[int, Time] = {}
    unit = finest_unit(events)
    for n in TopologicalSorter(dict(enumerate(direct))).static_order():
        stamps[n] = max([events[n].ts or 0, *(stamps[cause] + unit for cause in direct[n])])
    return stamps


class Order:
    """The events in Lamport order, each with the sets of those before and after it."""

    def __init__(self, events: Sequence[Event], max_skew: Time | None = None) -> None:
        has_seq = all(event.seq is not None for event in events)
        events = events if has_seq else numbered(events)
        cases = defaultdict(list)
        for n, event in enumerate(events):
            cases[event.case_id].append(n)
        direct = [
            [m for m in cases[event.case_id] if m != n and causes(events[m], event, max_skew)]
            for n, event in enumerate(events)
        ]
        stamps = lamport_stamps(events, direct)

        def rank(n: int) -> tuple:
            event = events[n]
            return stamps[n], bytewise(event.origin), has_seq and event.seq, bytewise(event.case_id)

        places = {n: place for place, n in enumerate(sorted(stamps, key=rank))}
        self.events = [events[n] for n in places]
        self.ranks = [rank(n) for n in places]
        self.before, self.after = [0] * len(events), [0] * len(events)
        for n, place in places.items():
            for cause in direct[n]:
                self.before[place] |= self.before[places[cause]] | 1 << places[cause]
        for n, place in reversed(places.items()):
            for cause in direct[n]:
                self.after[places[cause]] |= self.after[place] | 1 << place
        sets = {case: set_of(places[n] for n in numbers) for case, numbers in cases.items()}
        self.concurrent = [
            sets[event.case_id] & ~(self.before[place] | self.after[place] | 1 << place)
            for place, event in enumerate(self.events)
        ]
        by_time = sorted((event.ts or 0, 1 << place) for place, event in enumerate(self.events))
        self.times = [ts for ts, _ in by_time]
        self.earliest = list(accumulate(bit for _, bit in by_time))  # the first 1, 2, ... by time

    def seqs_by_origin(self, events: int) -> dict[str, list[int]]:
        seqs = defaultdict(list)
        for place in members(events):
            seqs[self.events[place].origin or ""].append(self.events[place].seq)
        return seqs

    def clocks(self) -> list[tuple]:
        """The rows of happen_before()."""
        rows = []
        for place, event in enumerate(self.events):
            known = self.seqs_by_origin(self.before[place] | 1 << place)
            clock = {origin: max(seqs) for origin, seqs in known.items()}
            rows.append((event.origin, event.seq, clock, event.case_id))
        return rows

    def ranges(self) -> list[tuple]:
        """The rows of concurrent_events()."""
        return [
            (event.origin, event.seq, other, min(seqs), max(seqs), event.case_id)
            for event, concurrent in zip(self.events, self.concurrent, strict=True)
            for other, seqs in self.seqs_by_origin(concurrent).items()
        ]

    def fits(self, span: int, mining: Mining) -> bool:
        if mining.max_span is not None and span.bit_count() > mining.max_span:
            return False
        if mining.within is None:
            return True
        first = bisect_left(self.earliest, 1, key=span.__and__)
        last = bisect_left(self.earliest, span, key=span.__and__)
        return self.times[last] - self.times[first] < mining.within

    def occurrences(self, window: range, mining: Mining) -> Iterator[tuple[Occurrence, int]]:
        """Each that fits, with its span. One more event never makes a span smaller."""
        named = [place for place in window if self.events[place].activity is not None]
        fits = cache(partial(self.fits, mining=mining))
        near = dict.fromkeys(named, 0)  # the later events that fit with each, as a pair
        for a in named:
            for b in members((self.after[a] | self.concurrent[a]) >> a << a):
                if b in near and fits(1 << a | 1 << b | self.after[a] & self.before[b]):
                    near[a] |= 1 << b

        def grow(stages: Occurrence, own: int, past: int, future: int) -> Iterator:
            latest = stages[-1][-1]
            own |= 1 << latest
            past |= self.before[latest]
            future |= self.after[latest]
            span = own | past & future
            if not fits(span):
                return
            yield stages, span
            if own.bit_count() == mining.max_size:
                return
            following = beside = near[stages[0][0]] & near[latest]
            for place in stages[-1]:
                following &= self.after[place]
                beside &= self.concurrent[place]
            for place in stages[-2] if len(stages) > 1 else ():
                beside &= self.after[place]
            for place in members(following):
                yield from grow((*stages, (place,)), own, past, future)
            for place in members(beside) if len(stages[-1]) != mining.max_width else ():
                yield from grow((*stages[:-1], (*stages[-1], place)), own, past, future)

        for first in named:
            yield from grow(((first,),), 0, 0, 0)

    def activities_of(self, stage: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(sorted((self.events[place].activity for place in stage), key=bytewise))

    def minimal(self, window: range, mining: Mining) -> dict[Episode, list[Occurrence]]:
        by_span = defaultdict(lambda: defaultdict(list))
        activities_of = cache(self.activities_of)
        for stages, span in self.occurrences(window, mining):
            by_span[tuple(map(activities_of, stages))][span].append(stages)
        found = {}
        for episode, spans in by_span.items():
            smallest = []  # A span holds another if their union is itself.
            for _, alike in groupby(sorted(spans, key=int.bit_count), int.bit_count):
                smallest += [span for span in alike if span not in map(span.__or__, smallest)]
            found[episode] = [stages for span in smallest for stages in spans[span]]
        return found

    def supports(self, window: range, mining: Mining) -> Counter[Episode]:
        supports = Counter()
        for episode, occurrences in self.minimal(window, mining).items():
            cases = defaultdict(Counter)
            for place in {place for stages in occurrences for place in stages[0]}:
                cases[self.events[place].case_id][self.events[place].activity] += 1
            for starts in cases.values():
                supports[episode] += min(starts[a] // episode[0].count(a) for a in episode[0])
        return supports

    def drift(self, mining: Mining) -> tuple[int, float | None]:
        """Where the variable window starts, and the distance of the latest complete block."""
        start, distance, first = 0, None, None
        size = mining.drift_block
        for end in range(size, len(self.events) + 1, size) if size else ():
            block = self.supports(range(end - size, end), mining)
            if first is not None:
                larger = {e: n for e, n in (first | block).items() if n >= mining.min_support}
                apart = sum(abs(first[episode] - block[episode]) for episode in larger)
                distance = apart / (sum(larger.values()) or 1)
            if first is None or distance > mining.drift_threshold:
                start, first = end - size, block
        return start, distance

    def window(self, mining: Mining) -> range:
        end = len(self.events)
        return range(max(self.drift(mining)[0], end - (mining.last_events or end)), end)

    def episodes(self, mining: Mining) -> list[tuple]:
        """The rows of episodes(), in order."""
        supports = self.supports(self.window(mining), mining)
        rows = [
            (
                " -> ".join(map("|".join, episode)),
                list(map(list, episode)),
                kind_of(episode),
                sum(map(len, episode)),
                support,
                support / supports[episode[:-1]] if len(episode) > 1 else None,
            )
            for episode, support in supports.items()
            if support >= mining.min_support
        ]
        return sorted(rows, key=rank_of_row)


def rank_of_row(row: tuple) -> tuple:
    """Activity by activity, where one that opens a stage goes before one that joins it."""
    _, stages, _, size, support, _ = row
    return -support, size, [(bytewise(a), n > 0) for stage in stages for n, a in enumerate(stage)]


def kind_of(episode: Episode) -> str:
    if all(len(stage) == 1 for stage in episode):
        return "serial"
    return "parallel" if len(episode) == 1 else "mixed"


@dataclass(frozen=True)
class TimeType:
    name: str
    step: Time  # what the random logs count in
    start: Time

    @property
    def is_number(self) -> bool:
        return self.name not in ("timestamptz", "timestamp", "date")

    def moment(self, ts: Time | None) -> object:
        if ts is None or self.is_number:
            return ts
        return f"{datetime(1970, 1, 1) + timedelta(microseconds=ts)}+00"

    def length(self, units: Time | None) -> object:
        return units if units is None or self.is_number else f"{units} microseconds"


DAY = 86_400_000_000
INTEGER = TimeType("int", 1, 0)
TIME_TYPES = [
    INTEGER,
    TimeType("int", 1, -20),
    TimeType("bigint", 3, 2**60),
    TimeType("numeric", Decimal("0.25"), Decimal(-3)),
    TimeType("numeric", Decimal("0.000000001"), Decimal(1_700_000_000)),
    TimeType("float8", Decimal("0.1"), Decimal(0)),
    TimeType("timestamptz", 1, 19_800 * DAY),
    TimeType("timestamptz", 1_000_000, 19_800 * DAY),
    TimeType("timestamp", 1000, 3000 * DAY),
    TimeType("date", DAY, 19_800 * DAY),
]
ROLES = ("activity", "origin", "seq", "ts", "sent", "received", "clock", "case_id")
ORIGINS = ["a", "B", "a b", "é", "10", "9", "host"]
CASES = ["9", "10", "b", "C", "ü"]


@dataclass
class Log:
    """Events in source order. The source has a column for each role that any of them has."""

    events: list[Event]
    time: TimeType = INTEGER
    clock_type: str = "jsonb"
    skew: Time = 0  # no two origins' times differ by more
    number: int = field(default_factory=count().__next__)

    def __str__(self) -> str:
        return f"ts is {self.time.name}\n" + "\n".join(
            " ".join(f"{value!s:>8}" for value in row)
            for row in [ROLES, *map(self.values, self.events)]
        )

    def has(self, role: str) -> bool:
        return any(getattr(event, role) is not None for event in self.events)

    def values(self, event: Event) -> list:
        clock = None if event.clock is None else json.dumps(event.clock)
        spelled = vars(event) | {"ts": self.time.moment(event.ts), "clock": clock}
        return [spelled[role] for role in ROLES]

    def source(self, start: int = 0, end: int | None = None) -> str:
        types = {"seq": "bigint", "ts": self.time.name, "clock": self.clock_type}
        roles = [role for role in ROLES if role == "activity" or self.has(role)]
        columns = ", ".join(f"{role}::{types.get(role, 'text')}" for role in roles)
        rows = f"n >= {start} AND n < {len(self.events) if end is None else end}"
        return f"SELECT {columns} FROM logs WHERE log = {self.number} AND {rows} ORDER BY n"

    def arguments(self, mining: Mining, *names: str) -> dict[str, object]:
        """Those that are named, or all."""
        lengths = {name: self.time.length(vars(mining)[name]) for name in ("within", "max_skew")}
        return {k: v for k, v in (vars(mining) | lengths).items() if k in names or not names}

    def mine(self, mining: Mining, end: int | None = None) -> str:
        return call_text("episodes", self.source(0, end), **self.arguments(mining))


def load_logs(db: Database, logs: Iterable[Log]) -> None:
    rows = [(log.number, n, *log.values(e)) for log in logs for n, e in enumerate(log.events)]
    columns = dict(zip(("log", "n", *ROLES), zip(*rows, strict=True), strict=True))
    db.load("logs", columns, {"log": "int", "n": "int"})
    db.run("CREATE INDEX ON logs (log, n); ANALYZE logs")


OUTCOME = """
CREATE FUNCTION pg_temp.outcome(query text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    result json;
BEGIN
    EXECUTE format('SELECT array_to_json(array_agg(q)) FROM (%s) q', query) INTO result;
    RETURN coalesce(result, '[]');
EXCEPTION WHEN OTHERS THEN
    RETURN to_json(SQLERRM);
END $$;
"""


def outcomes(db: Database, queries: Iterable[str]) -> list[list[tuple] | str]:
    """Each query's rows, or the message of its error, over one connection."""
    calls = [f"SELECT pg_temp.outcome({literal(query)});" for query in queries]
    results = map(json.loads, db.run("\n".join([OUTCOME, *calls])).split("\n")[:-1])
    return [r if isinstance(r, str) else [tuple(row.values()) for row in r] for r in results]


REPORT = """
DO $report$ DECLARE detail text; hint text; context text; BEGIN
    EXECUTE {};
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS
        detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    RAISE INFO E'ERROR %: %\\n%\\n%\\n%',
        SQLSTATE, SQLERRM, detail, hint, split_part(context, 'SQL statement', 1);
END $report$"""


def report(db: Database, query: str, settings: str = "") -> str:
    """The query's warnings and its whole error, if any. An error does not cost the connection."""
    return db.messages(settings + REPORT.format(literal(query)))


def interleaved(draw: Random, events: Sequence[Event], delay: float) -> list[Event]:
    """Holds each event back by up to `delay` places, but keeps each origin's order."""
    latest, arrivals = defaultdict(float), []
    for place, event in enumerate(events):
        latest[event.line] = max(latest[event.line], place + draw.uniform(0, delay))
        arrivals.append((latest[event.line], place))
    return [events[place] for _, place in sorted(arrivals)]


def random_log(
    draw: Random,
    size: int,
    *,
    complete: bool = False,
    origins: int | None = None,
    activities: Sequence[str] | None = None,
    timed: bool | None = None,
    cases: int | None = None,
    talk: float | None = None,
) -> Log:
    """Plays a system forward, so that there is no cycle. What is not given is drawn.

    In a complete log, every message and every entry of a clock names an event of the log.
    """
    hosts = draw.sample(ORIGINS, origins or draw.choice([1, 2, 2, 3, 3, 4, 5]))
    if len(hosts) == 1 and draw.random() < 0.5:
        hosts = [None]
    cases = cases or draw.choice([1, 1, 1, 2, 3, 5])
    case_ids = draw.sample(CASES, cases) if cases > 1 else [None]
    activities = activities or "ABCaDEFG"[: draw.choice([1, 2, 2, 3, 3, 4, 8])]
    timed = draw.random() < 0.7 if timed is None else timed
    time = draw.choice(TIME_TYPES)
    offsets = {host: draw.randint(0, draw.choice([0, 2, 6])) for host in hosts}
    pace = draw.choice([[0, 0, 1], [0, 1, 1, 2], [1], [1, 2, 5]])
    has_seq = draw.random() < 0.8
    gaps = [1, 1, 2, 7] if has_seq and draw.random() < 0.4 else [1]
    first_seq = draw.choice([1, 1, 1, 0, -3, 2**40]) if has_seq else 1
    if complete:
        first_seq = max(first_seq, 1)
    talk = draw.choice([0.1, 0.3, 0.6, 0.9]) if talk is None else talk
    messages, clocks = draw.choice([(talk, 0), (talk, 0), (0, talk), (talk, talk / 2)])
    null_share = draw.choice([0, 0, 0, 0.15])

    events, now = [], 0
    next_seqs = defaultdict(lambda: first_seq)
    histories, knowledge = defaultdict(list), defaultdict(dict)
    for _ in range(size):
        case_id, host = line = draw.choice(case_ids), draw.choice(hosts)
        history, seq = histories[case_id], next_seqs[line]
        now += draw.choice(pace)
        sent = f"m{len(history)}" if draw.random() < 2 * messages else None
        received = clock = None
        if draw.random() < messages:
            # A message may be picked again, which makes it a broadcast.
            ids = [event.sent for event in history[-5:] if event.sent]
            odd = [] if complete or draw.random() < 0.85 else ["lost", sent]
            received = draw.choice(odd or ids or [None])
        if history and host and draw.random() < clocks:
            heard = draw.choice(history[-5:])
            entry = heard.seq
            if not complete:
                # It may name a seq in a gap, which no event has.
                later = [e.seq for e in history if e.line == heard.line and e.seq > entry]
                entry = draw.randrange(entry, min(later, default=next_seqs[heard.line]))
            for origin, known in {**(heard.clock or {}), heard.origin: entry}.items():
                if origin != heard.origin or known == entry:
                    knowledge[line][origin] = max(known, knowledge[line].get(origin, known))
            # A clock that lags leaves out what its origin already knew.
            clock = dict(knowledge[line]) if draw.random() < 0.7 else {heard.origin: entry}
            clock[host] = seq
        elif clocks and host and draw.random() < 0.5:
            clock = dict(knowledge[line])
            if not complete and draw.random() < 0.2:
                clock["nobody"] = 4
        activity = None if draw.random() < null_share else draw.choice(activities)
        ts = time.start + (now + offsets[host]) * time.step if timed else None
        history.append(Event(activity, host, seq, ts, sent, received, clock, case_id))
        events.append(history[-1])
        next_seqs[line] += draw.choice(gaps)

    if not has_seq:
        events = interleaved(draw, [replace(event, seq=None) for event in events], size)
        if timed and not complete and draw.random() < 0.5:
            events.sort(key=lambda event: -event.ts)
    elif draw.random() < 0.5:
        draw.shuffle(events)
    skew = (max(offsets.values()) - min(offsets.values())) * time.step
    return Log(events, time, draw.choice(["jsonb", "json", "text"]), skew)


def windowed_log(draw: Random, size: int, *, complete: bool = False) -> Log:
    """One that a window can be cut from: if it has cases, it has times."""
    while True:
        log = random_log(draw, size, complete=complete)
        if log.has("ts") or not log.has("case_id"):
            return log


def random_mining(draw: Random, log: Log) -> Mining:
    """With no window, and small enough to list every occurrence."""
    max_span, within, max_skew = draw.choice([1, 2, 3, 3, 4, 4, 5, 5, 6, 8]), None, None
    if log.has("ts") and draw.random() < 0.5:
        within = draw.choice([1, 2, 3, 5, 8]) * log.time.step
        max_span = draw.choice([max_span, None])
    if log.has("ts") and draw.random() < 0.35:
        max_skew = log.skew + draw.choice([0, 0, 1, 4]) * log.time.step
    sizes = [1, 2, 3, 3, 3, 3, 4, 4, 4]
    if len(log.events) <= 12 or (max_span or 7) <= 5:
        sizes += [5, None, None]
    widths = [1, 2, 2, 2, 3, 3, 4, None]
    min_support = draw.choice([1, 1, 1, 2, 2, 3])
    return Mining(min_support, max_span, within, draw.choice(sizes), draw.choice(widths), max_skew)


def with_drift(draw: Random, mining: Mining) -> Mining:
    threshold = draw.choice([0, 0.25, 0.5, 0.5, 0.7, 0.85, 1])
    return replace(mining, drift_block=draw.choice([1, 2, 3, 5, 8, 11]), drift_threshold=threshold)
