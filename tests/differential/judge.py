"""Compares devices with the reference."""

from dataclasses import dataclass
from typing import Callable, Sequence

from differential.case import Case, source_of
from differential.worker import Job, Result, Trouble


@dataclass(frozen=True)
class Failure:
    selector: str  # of the device at fault, which may be the reference
    optimization: int
    trouble: Trouble
    expected: list[bytes] | None  # if the reference ran

    def __str__(self) -> str:
        return f"on {self.selector} at -O{self.optimization}, {self.trouble.kind}: {self.trouble.message}"


def _difference(case: Case, expected: list[bytes], got: list[bytes]) -> Trouble | None:
    for buffer, right, wrong in zip(case.outputs, expected, got):
        if right != wrong:
            pairs = list(zip(buffer.elements(right), buffer.elements(wrong)))
            places = [place for place, (a, b) in enumerate(pairs) if a.tobytes() != b.tobytes()]
            first = places[0]
            return Trouble("difference", f"{buffer.name}[{first}] is {pairs[first][1]}, not {pairs[first][0]} "
                                         f"({len(places)} of {len(pairs)} elements differ)")
    return None


@dataclass(frozen=True)
class Judge:
    run: Callable[[Job], Result]
    reference: str

    def failures(self, case: Case, selectors: Sequence[str], optimization: int, source: str = "") -> list[Failure]:
        """`source` may hold other kernels too. Clang then starts only once for them all."""
        source = source or source_of([case])
        expected = self.run(Job(self.reference, optimization, source, case))
        if isinstance(expected, Trouble):
            if expected.kind == "HD_ERR_COMPILE" and source != source_of([case]):  # perhaps another kernel's fault
                return self.failures(case, selectors, optimization)
            return [Failure(self.reference, optimization, expected, None)]
        failures = []
        for selector in selectors:
            got = self.run(Job(selector, optimization, source, case))
            if trouble := got if isinstance(got, Trouble) else _difference(case, expected, got):
                failures.append(Failure(selector, optimization, trouble, expected))
        return failures

    def repeat(self, case: Case, failure: Failure) -> Failure | None:
        """How a case fails, if it does so on the same device and in the same way."""
        selectors = [] if failure.expected is None else [failure.selector]
        for found in self.failures(case, selectors, failure.optimization):
            if (found.expected is None) == (failure.expected is None) and found.trouble.kind == failure.trouble.kind:
                return found
        return None
