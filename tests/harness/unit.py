"""Runs the unittest cases of the named modules and reports them in TAP: python3 -m harness.unit MODULE..."""

import sys
import unittest
from typing import Iterator

from harness import tap
from harness.tap import Outcome, Verdict


def flatten(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestCase):
        yield test
    else:
        for member in test:
            yield from flatten(member)


def run(case: unittest.TestCase) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    if not result.wasSuccessful():
        traces = (f"{part}\n{trace}" for part, trace in result.errors + result.failures)
        return Outcome(case.id(), Verdict.FAILED, "\n".join(traces))
    if result.skipped:
        return Outcome(case.id(), Verdict.SKIPPED, result.skipped[0][1])
    return Outcome(case.id(), Verdict.PASSED)


def main(modules: list[str]) -> int:
    cases = list(flatten(unittest.defaultTestLoader.loadTestsFromNames(modules)))
    print(f"1..{len(cases)}")
    outcomes = []
    for number, case in enumerate(cases, 1):
        outcomes.append(run(case))
        tap.write(number, outcomes[-1])
        sys.stdout.flush()
    return tap.exit_status(outcomes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
