"""Markdown tables, printed a row at a time as the figures arrive."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    table: Table
    cells: tuple[str, ...]


class Table:
    def __init__(self, *headings: str) -> None:
        self.headings = headings

    def row(self, *cells: str) -> Row:
        return Row(self, cells)


Part = Callable[[], Iterator[Row]]  # BENCH selects one by its function's name

RATIOS = Table("Measure", "Figures", "Ratio", "Must reach", "Aim", "Reached")


def ratio_row(measure: str, figures: object, ratio: float) -> Row:
    """A ratio that has no target."""
    return RATIOS.row(measure, str(figures), f"{ratio:.2f}×", "", "", "")


def target_row(
    measure: str, figures: object, ratio: float, must: float, aim: float | None = None
) -> Row:
    """The aim is the harder target, so it tells whether more is better. With none, less is."""
    sign, bound = (1, "≥") if aim and aim > must else (-1, "≤")
    if aim and sign * ratio >= sign * aim:
        reached = "aim"
    elif sign * ratio >= sign * must:
        reached = "must"
    else:
        reached = "**neither**"
    targets = f"{bound} {must:g}×", f"{bound} {aim:g}×" if aim else ""
    return RATIOS.row(measure, str(figures), f"{ratio:.2f}×", *targets, reached)


def skipped_row(measure: str, reason: str) -> Row:
    return RATIOS.row(measure, f"skipped: {reason}", "", "", "", "")


def print_tables(rows: Iterable[Row]) -> None:
    table = None
    for row in rows:
        if row.table is not table:
            table = row.table
            print(f"\n| {' | '.join(table.headings)} |\n|{'---|' * len(table.headings)}")
        print(f"| {' | '.join(row.cells)} |")
