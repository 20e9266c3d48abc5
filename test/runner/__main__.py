"""Usage: PYTHONPATH=test test/with-server python3 -m runner [NAME]...

A name is a suite (regress, tap, oracle) or a test's file, with or without its folder and ending.
With no name, everything runs.
"""

import os
import sys
import traceback
from pathlib import Path

from . import oracle, regress, tap
from .suite import Suite, Tally

SUITES = [regress.SUITE, tap.SUITE, oracle.SUITE]


def select(suite: Suite, names: list[str]) -> list[Path]:
    if not names or suite.name in names:
        return suite.files()
    wanted = {Path(name).name for name in names}
    return [file for file in suite.files() if wanted & {file.name, file.stem}]


def run_suite(suite: Suite, files: list[Path]) -> Tally:
    print(f"\n== {suite.name}")
    try:
        tally = suite.run(files) if files else Tally()
    except (Exception, SystemExit):
        traceback.print_exc()
        return Tally(failed=1)
    if not tally.passed and not tally.failed:
        print(f"no test ran from {suite.pattern}")
        tally += Tally(failed=1)
    return tally


def main(names: list[str]) -> int:
    if "EVENTMINE_TEMP" not in os.environ:
        sys.exit(__doc__)
    total = Tally()
    for name in names:
        if not any(name == suite.name or select(suite, [name]) for suite in SUITES):
            print(f"there is no suite or test named {name}")
            total += Tally(failed=1)
    for suite in SUITES:
        files = select(suite, names)
        if files or not names or suite.name in names:
            total += run_suite(suite, files)

    print()
    if total.skipped:
        print(f"{total.skipped} skipped")
    print(f"{total.passed} passed, {total.failed} failed")
    return int(total.failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
