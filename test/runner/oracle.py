"""The Python tests, which compare eventmine with plain definitions. Each method is one test."""

import unittest
from pathlib import Path

from .suite import Suite, Tally


class CountingResult(unittest.TestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1
        print(f"{test.id()} ... ok")


def run(files: list[Path]) -> Tally:
    tests = unittest.TestSuite()
    empty_files = 0
    for file in files:
        is_package = file.with_name("__init__.py").exists()
        top = file.parents[1] if is_package else file.parent
        found = unittest.TestLoader().discover(str(file.parent), file.name, str(top))
        if not found.countTestCases():
            print(f"{file.name} has no tests")
            empty_files += 1
        tests.addTest(found)

    result = CountingResult()
    tests.run(result)
    for test, trace in result.failures + result.errors:
        print(f"\nFAILED: {test.id()}\n{trace}")
    # A test counts once, however many of its subtests fail.
    broken = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    failed = len(broken) + len(result.unexpectedSuccesses) + empty_files
    return Tally(result.passed, failed, len(result.skipped) + len(result.expectedFailures))


SUITE = Suite("oracle", "test/oracle/test_*.py", run)
