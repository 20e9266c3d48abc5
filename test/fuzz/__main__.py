"""Usage: make fuzz [FUZZ='TARGET...'] [FUZZ_SEED=N] [FUZZ_SECONDS=N | FUZZ_INPUTS=N] [FUZZ_FIRST=N]

An input depends only on the seed, its target and its number, so any one can be run again alone.
"""

import itertools
import os
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from oracle.client import Database

from . import seeds, tables
from .connection import CRASHED, HUNG, SUCCEEDED, Connection, Outcome
from .states import REQUEST_TARGETS, SUMMARY_TARGETS, States
from .targets import TARGETS

NAMES = [*TARGETS, *REQUEST_TARGETS, *SUMMARY_TARGETS, "tables"]
FINDINGS = {
    CRASHED: "a crash",
    HUNG: "a hang that cannot be cancelled",
    "57014": "a hang",
    "XX000": "an internal error",
}
MOST_FINDINGS = 5  # for each target


def setting(name: str, default: int) -> int:
    return int(os.environ.get(f"FUZZ_{name}") or default)


def reported_bytes() -> int:
    folder = os.environ.get("EVENTMINE_SANITIZED")
    return sum(file.stat().st_size for file in Path(folder).iterdir()) if folder else 0


class Fuzzer:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.databases = [Database(f"eventmine_fuzz_{os.getpid()}_{n}") for n in range(3)]
        for database in self.databases:
            database.create()
        self.databases[0].run(f"CREATE EXTENSION eventmine; {seeds.EVENTS}")
        self.states = States(*self.databases[:2])
        tables.fill(self.databases[2])
        self.connect()

    def connect(self) -> None:
        self.main, self.shard, self.stored = (Connection(db.name) for db in self.databases)

    def close(self) -> None:
        for connection in self.main, self.shard, self.stored:
            connection.close()

    def recover(self) -> None:
        """Waits while the server restarts after a crash."""
        self.close()
        for _ in range(120):
            time.sleep(0.5)
            if subprocess.run(["pg_isready", "-q"], check=False).returncode == 0:
                break
        self.connect()

    def attempt(self, name: str, number: int) -> tuple[str, Outcome]:
        """Returns the input as SQL, and what came of it."""
        draw = random.Random(f"{self.seed} {name} {number}")
        if name in SUMMARY_TARGETS:
            answer, call = self.states.summary(draw, SUMMARY_TARGETS[name])
            mocked = self.shard.run(answer, end="COMMIT")
            if mocked.state != SUCCEEDED:
                sys.exit(f"the mock shard failed: {mocked}")
            return f"-- On the shard:\n{answer};\n-- Then:\n{call}", self.main.run(call)
        if name == "tables":
            statement = tables.damaged_tables(draw)
            return statement, self.stored.run(statement)
        if name in REQUEST_TARGETS:
            statement = self.states.request(draw, REQUEST_TARGETS[name])
        else:
            statement = TARGETS[name](draw)
        return statement, self.main.run(statement)

    def run(self, name: str) -> bool:
        """Returns whether it found nothing."""
        start, inputs = time.monotonic(), setting("INPUTS", 0)
        states: Counter[str] = Counter()
        findings = 0
        for number in itertools.count(setting("FIRST", 0)):
            reported = reported_bytes()
            statement, outcome = self.attempt(name, number)
            states[outcome.state] += 1
            finding = FINDINGS.get(outcome.state)
            if reported_bytes() > reported:
                finding = "a sanitizer's report, which is shown at the end"
            if finding:
                findings += 1
                print(f"\nFOUND in {name}: {finding}\n{statement};\n{outcome.messages[-2000:]}")
                print(
                    f"To repeat it: make fuzz FUZZ={name} FUZZ_SEED={self.seed}"
                    f" FUZZ_FIRST={number} FUZZ_INPUTS=1\n"
                )
            if outcome.state == HUNG:
                sys.exit("stopped, since that call is still running")
            if outcome.state == CRASHED:
                self.recover()
            seconds = time.monotonic() - start
            done = states.total() >= inputs if inputs else seconds >= setting("SECONDS", 600)
            if done or findings >= MOST_FINDINGS:
                break
        accepted = states.pop(SUCCEEDED, 0)
        refused = ", ".join(f"{count} {state}" for state, count in states.most_common(4))
        print(
            f"{name}: {accepted + states.total()} inputs in {seconds:.0f}s, {findings} findings,"
            f" {accepted} accepted ({refused or 'none refused'})"
        )
        return findings == 0


def main(names: list[str]) -> int:
    if "EVENTMINE_TEMP" not in os.environ or set(names) - set(NAMES):
        sys.exit(f"{__doc__}The targets are {', '.join(NAMES)}.")
    seed = setting("SEED", random.randrange(10**9))
    print(f"FUZZ_SEED={seed}")
    fuzzer = Fuzzer(seed)
    try:
        failed = [name for name in names or NAMES if not fuzzer.run(name)]
    finally:
        fuzzer.close()
    print(f"findings in {', '.join(failed)}" if failed else "no findings")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
