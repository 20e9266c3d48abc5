"""Seeded logs, whose columns overlap in part and differ in how they are filled."""

from collections.abc import Callable, Sequence
from random import Random

from .definitions import Column, Log

# Around the sizes at which a value leaves its slot, its one-byte header and its one-byte length.
BOUNDARY_LENGTHS = (1, 7, 8, 9, 14, 15, 16, 17, 126, 127, 128, 254, 255, 256)


def numbers(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def lookalikes(lengths: Sequence[int] = BOUNDARY_LENGTHS) -> list[str]:
    """Values that differ only in their length, or in their first, middle or last byte."""
    found = {""}
    for length in lengths:
        for at in (0, length // 2, length - 1):
            found |= {"x" * at + odd + "x" * (length - at - 1) for odd in "xyX \x01"}
        found.add("é" * (length // 2) + "x" * (length % 2))
    return sorted(found)


def draw_column(random: Random, events: int, pool: Sequence[str], style: int) -> Column:
    width = random.randint(len(pool) // 3 + 1, len(pool))
    start = random.randint(0, len(pool) - width)
    own = pool[start : start + width]
    run = random.choice((2, 7, 70))
    gap = random.choice((64, 100, events // 3 + 1))
    styles: list[Callable[[int], str | None]] = [
        lambda event: random.choice(own),
        lambda event: random.choice(own) if random.random() < 0.5 else None,
        lambda event: own[event // run % width],
        lambda event: random.choice(own) if event // gap % 3 == 1 else None,
        lambda event: pool[0] if random.random() < 0.5 else random.choice(own),
        lambda event: random.choice(own) if random.random() < 0.02 else None,
        lambda event: own[event // run % width] if random.random() < 0.7 else None,
        lambda event: None,
    ]
    return list(map(styles[style % len(styles)], range(events)))


def random_log(seed: int, events: int, columns: int = 8, pool: Sequence[str] = ()) -> Log:
    """Dense, half-null, repeating, bursty, skewed, sparse, broken and all-null columns, in turn."""
    random = Random(seed)
    pool = list(pool or numbers(events + 2))
    random.shuffle(pool)
    return {f"c{i}": draw_column(random, events, pool, i) for i in range(columns)}


def clustered_log(seed: int, events: int, clusters: int, size: int) -> Log:
    """Columns g<cluster>_<n>, interleaved, that share values within their cluster alone."""
    random = Random(seed)
    return {
        f"g{cluster}_{n}": [f"{cluster}-{random.randrange(events)}" for _ in range(events)]
        for n in range(size)
        for cluster in range(clusters)
    }


def conversations(seed: int, events: int) -> Log:
    """Trees of replies, whose events lie far apart."""
    random = Random(seed)
    messages = [f"m{number}" for number in range(events)]
    replies = [random.choice(messages) if random.random() < 0.7 else None for _ in messages]
    return {"message": messages, "reply_to": replies}


def rows_of(log: Log, events: Sequence[int]) -> Log:
    return {name: [column[event] for event in events] for name, column in log.items()}
