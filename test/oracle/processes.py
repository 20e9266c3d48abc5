"""Seeded logs of a process whose cases are known, and ways to hide the case id in them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from .definitions import Log


@dataclass(frozen=True)
class Event:
    case: int
    step: int  # from 1
    activity: str
    time: datetime
    customer: int


def random_trace(random: Random, stages: list[list[str]]) -> list[str]:
    """One activity of each stage. Now and then a stage is skipped or done twice."""
    return [
        random.choice(stage)
        for stage in stages
        for _ in range(random.choices((0, 1, 2), (1, 14, 1))[0])
    ]


def simulate(seed: int, cases: int) -> list[Event]:
    """In the order of time, with many cases under way at once."""
    random = Random(seed)
    stages = [
        [f"do {stage}{choice}" for choice in "abc"[: random.randint(1, 3)]]
        for stage in range(random.randint(6, 9))
    ]
    events = []
    for case in range(cases):
        time = datetime(2024, 1, 1) + timedelta(hours=case + random.random())
        customer = random.randrange(cases // 4 + 1)
        for step, activity in enumerate(random_trace(random, stages), 1):
            time += timedelta(hours=random.expovariate(1 / 3))
            events.append(Event(case, step, activity, time, customer))
    return sorted(events, key=lambda event: event.time)


def common_columns(events: list[Event]) -> Log:
    """The activity and the time, and columns that only look like a case id."""
    random = Random(len(events))
    return {
        "what": [e.activity for e in events],
        "when": [e.time.isoformat(" ") for e in events],
        "who": [f"{e.activity[:4]} clerk {random.randrange(9)}" for e in events],
        "customer": [f"c{e.customer}" for e in events],
        "day": [e.time.strftime("%d %b %y") for e in events],
        "noise": [f"n{random.randrange(len(events) // 7)}" for _ in events],
    }


def one_column(events: list[Event]) -> Log:
    return {"ticket": [f"t{e.case}" for e in events]}


def two_columns(events: list[Event]) -> Log:
    """Each shop numbers its own orders."""
    random = Random(1)
    orders: dict[int, list[int]] = {}
    key = {}
    for case in sorted({e.case for e in events}):
        shop = random.randrange(5)
        orders.setdefault(shop, []).append(case)
        key[case] = f"s{shop}", f"no{len(orders[shop])}"
    return {"shop": [key[e.case][0] for e in events], "number": [key[e.case][1] for e in events]}


def handed_over(events: list[Event]) -> Log:
    steps = {"quote": range(1, 3), "order_no": range(2, 5), "parcel": range(4, 99)}
    return {
        name: [f"{name}{e.case}" if e.step in held else None for e in events]
        for name, held in steps.items()
    }


def replies(events: list[Event]) -> Log:
    return {
        "message": [f"m{e.case}.{e.step}" for e in events],
        "reply_to": [f"m{e.case}.{e.step - 1}" if e.step > 1 else None for e in events],
    }


# Each with the rule that undoes it.
DISGUISES: dict[str, Callable[[list[Event]], Log]] = {
    "ticket": one_column,
    "shop AND number": two_columns,
    "quote OR order_no OR parcel": handed_over,
    "message = reply_to": replies,
}
