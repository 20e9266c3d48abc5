"""Writes a pipeline model in each of the spellings that import_xes reads."""

import random
from datetime import datetime, timedelta, timezone
from xml.sax.saxutils import quoteattr

from .pipelines import KINDS, PARTS, TABLES, Model, Phase

CONTAINERS = KINDS | {
    "pipeline": "Big Data Pipeline",
    "step": "Step",
    "data_source": "Data Source",
    "technology": "Technology",
    "environment_variable": "Environment Variable",
}
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Speller:
    """The nested spelling, with keys in any case and attributes in any order."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model = model
        self.draw = random.Random(seed)

    def vary(self, words: str) -> str:
        spaced = words.replace("_", " ").replace(" ", self.draw.choice([" ", "_", ""]))
        return self.draw.choice([str, str.lower, str.upper])(spaced)

    def attribute(self, key: str, value: object, tag: str = "string") -> str:
        if value is None:
            return self.draw.choice(["", f'<string key="{self.vary(key)}" value="None"/>'])
        return f'<{tag} key="{self.vary(key)}" value={quoteattr(str(value))}/>'

    def field(self, prefix: str, column: str, value: object) -> str:
        if value and column in ("volume", "memory") and value % 1024 == 0:
            value = self.draw.choice([value, f"{value // 1024} kB", f"{value / 2**20}mb"])
        elif value and column == "continuum_layer":
            value = self.vary(value)
        return self.attribute(prefix + column, value)

    def shuffled(self, items: list[str]) -> str:
        return "".join(self.draw.sample(items, len(items)))

    def row(self, table: str, id_: str) -> dict:
        (row,) = (row for row in self.model[table] if row[0] == id_)
        return dict(zip(TABLES[table], row, strict=True))

    def linked(self, table: str, *owner: str) -> list[tuple]:
        return [row[len(owner) :] for row in self.model[table] if row[: len(owner)] == owner]

    def thing(self, table: str, id_: str, *inner: str, **more: object) -> str:
        fields = self.row(table, id_) | more
        fields.pop("pipeline_id", None)
        children = self.shuffled([*(self.field("", *field) for field in fields.items()), *inner])
        return f'<container key="{self.vary(CONTAINERS[table])}">{children}</container>'

    def listed(self, key: str, items: list[str]) -> str:
        inner = self.draw.choice(["{}", "<values>{}</values>"]).format("".join(items))
        return f'<list key="{self.vary(key)}">{inner}</list>'

    def sources(self, step: str) -> list[str]:
        spellings = {"Both": ["Both", "IO"]}
        return [
            self.thing(
                "data_source",
                id_,
                type=use and self.vary(self.draw.choice(spellings.get(use, [use]))),
            )
            for id_, use in self.linked("step_data_source", step)
        ]

    def pipeline(self, step: str) -> str:
        id_ = self.row("step", step)["pipeline_id"]
        return "" if id_ is None else self.thing("pipeline", id_)

    def parts(self, technology: str, part: str) -> list[str]:
        return [self.thing(part, id_) for (id_,) in self.linked(f"technology_{part}", technology)]

    def used(self, table: str, phase: Phase) -> list[str]:
        return [id_ for (id_,) in self.linked(f"step_phase_{table}", phase.trace, phase.id)]

    def variables(self, phase: Phase) -> list[str]:
        return [
            self.thing("environment_variable", id_)
            for id_ in self.used("environment_variable", phase)
        ]

    def things(self, phase: Phase) -> list[str]:
        sources = self.listed("Data Sources", self.sources(phase.step))
        technologies = [
            self.thing(
                "technology", id_, *(self.listed(f"{p}s", self.parts(id_, p)) for p in PARTS)
            )
            for id_ in self.used("technology", phase)
        ]
        return [
            self.thing("step", phase.step, self.pipeline(phase.step), sources),
            self.listed("Technologies", technologies),
            self.listed("Environment Variables", self.variables(phase)),
        ]

    def name(self, phase: Phase) -> str:
        return f'<string key="Step Phase Name" value={quoteattr(phase.name or "None")}/>'

    def event(self, phase: Phase) -> str:
        time = None if phase.ts is None else (EPOCH + timedelta(seconds=phase.ts)).isoformat()
        outcome = None if phase.outcome is None else str(phase.outcome).lower()
        own = [
            self.name(phase),
            self.attribute("Step Phase ID", phase.id),
            self.attribute(self.draw.choice(["Outcome", "Outcame"]), outcome, "boolean"),
            self.attribute(
                self.draw.choice(["Timestamp", "time:timestamp"]) if time else "Timestamp",
                time,
                "date",
            ),
        ]
        return f"<event>{self.shuffled(own + self.things(phase))}</event>"

    def trace(self, id_: str) -> str:
        events = "".join(self.event(Phase(*p)) for p in self.model["step_phase"] if p[0] == id_)
        return f"<trace>{self.shuffled([self.attribute('ID', id_), events])}</trace>"

    def document(self) -> bytes:
        traces = "\n".join(self.trace(id_) for (id_,) in self.model["execution_trace"])
        return f"<log>{traces}</log>".encode()


class TableOneSpeller(Speller):
    """Every container is directly on the event, and a part follows its technology."""

    def things(self, phase: Phase) -> list[str]:
        groups = [
            [self.thing("technology", id_), *(p for part in PARTS for p in self.parts(id_, part))]
            for id_ in self.used("technology", phase)
        ]
        return [
            self.thing("step", phase.step),
            self.pipeline(phase.step),
            *self.sources(phase.step),
            *self.variables(phase),
            *(groups[0] if len(groups) == 1 else map("".join, groups)),
        ]


class FlatSpeller(TableOneSpeller):
    """For a model with no variables, and one item in each list at most."""

    def thing(self, table: str, id_: str, *inner: str, **more: object) -> str:
        fields = self.row(table, id_) | more
        fields.pop("pipeline_id", None)
        if table == "storage" and self.draw.random() < 0.5:
            fields["roducer"] = fields.pop("producer")
        return self.shuffled([self.field(f"{table} ", *field) for field in fields.items()])

    def name(self, phase: Phase) -> str:
        if phase.name is None:
            return super().name(phase)
        step = self.row("step", phase.step)["name"] or phase.step
        return f'<string key="concept:name" value={quoteattr(f"{step}-{phase.name}")}/>'
