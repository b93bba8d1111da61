"""Outcomes of test cases, written and read in the Test Anything Protocol."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Iterable

# cmocka 1.1 reports a skip as "not ok N # SKIP name", so its reason is the line that the test printed last.
_RESULT = re.compile(r"(not )?ok \d+(?: - (.*?))?(?: # SKIP ?(.*))?")
_PLAN = re.compile(r"1\.\.(\d+)")


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Verdict
    reason: str = ""


def write(number: int, outcome: Outcome) -> None:
    if outcome.verdict is Verdict.FAILED:
        print(f"not ok {number} - {outcome.name}")
        for line in outcome.reason.splitlines():
            print(f"# {line}")
    elif outcome.verdict is Verdict.SKIPPED:
        print(f"ok {number} - {outcome.name} # SKIP {outcome.reason}")
    else:
        print(f"ok {number} - {outcome.name}")


def read(text: str) -> list[Outcome]:
    """The cases in a program's output, and one failure more if it planned cases that it never ran."""
    outcomes = []
    planned = 0
    lines = text.splitlines()
    for before, line in zip(["", *lines], lines):
        if plan := _PLAN.fullmatch(line):
            planned += int(plan[1])
        elif result := _RESULT.fullmatch(line):
            failed, name, skip = result.groups()
            if skip is not None and not name:
                reason = "" if _PLAN.fullmatch(before) or _RESULT.fullmatch(before) else before.lstrip("# ")
                outcomes.append(Outcome(skip, Verdict.SKIPPED, reason or "no reason given"))
            elif skip is not None:
                outcomes.append(Outcome(name, Verdict.SKIPPED, skip))
            else:
                outcomes.append(Outcome(name or line, Verdict.FAILED if failed else Verdict.PASSED))
    if planned > len(outcomes):
        outcomes.append(Outcome(f"stopped after {len(outcomes)} of {planned} cases", Verdict.FAILED))
    return outcomes


def total(outcomes: Iterable[Outcome]) -> str:
    verdicts = [outcome.verdict for outcome in outcomes]
    text = f"{verdicts.count(Verdict.PASSED)} passed, {verdicts.count(Verdict.FAILED)} failed"
    skipped = verdicts.count(Verdict.SKIPPED)
    return f"{text}, {skipped} skipped" if skipped else text


def exit_status(outcomes: list[Outcome]) -> int:
    """Having run nothing is a failure too."""
    return 1 if not outcomes or any(outcome.verdict is Verdict.FAILED for outcome in outcomes) else 0
