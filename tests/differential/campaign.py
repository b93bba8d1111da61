"""Runs a range of seeds on several workers."""

import queue
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from differential.case import Case, source_of
from differential.generator import grow
from differential.judge import Failure, Judge
from differential.shrink import shrink
from differential.worker import Settings, Worker

# Starting Clang costs about as much as compiling a kernel, and each build reads the whole file's bitcode.
_KERNELS_PER_FILE = 8


@dataclass(frozen=True)
class Plan:
    """What a seed runs on follows from the seed and these lists, whatever range it is part of."""

    reference: str
    selectors: list[str]
    optimizations: list[int]
    rotates: bool
    folder: Path
    shrink_s: float

    def selectors_for(self, seed: int) -> list[str]:
        return [self.selectors[seed % len(self.selectors)]] if self.rotates else self.selectors

    def optimization_for(self, seed: int) -> int:
        return self.optimizations[seed // _KERNELS_PER_FILE % len(self.optimizations)]


@dataclass(frozen=True)
class Report:
    seed: int
    failures: list[Failure]
    file: Path | None  # the first failure's case


def write_shrunk(judge: Judge, plan: Plan, seed: int, failure: Failure) -> Path:
    root, case = grow(seed)
    failures = {}

    def still_fails(candidate: Case) -> bool:
        if found := judge.repeat(candidate, failure):
            failures[candidate] = found
        return found is not None

    if plan.shrink_s > 0 and still_fails(case):
        case = shrink(root, case, still_fails, plan.shrink_s)
    failure = failures.get(case, failure)
    plan.folder.mkdir(parents=True, exist_ok=True)
    path = plan.folder / f"{case.name}.c"
    path.write_text(case.as_conformance_file(f"Seed {seed} fails {failure}", failure.expected), encoding="utf-8")
    return path


def run_file(judge: Judge, plan: Plan, seeds: range) -> list[Report]:
    cases = [grow(seed)[1] for seed in seeds]
    source = source_of(cases)
    found = [judge.failures(case, plan.selectors_for(seed), plan.optimization_for(seed), source)
             for seed, case in zip(seeds, cases)]
    return [Report(seed, failures, write_shrunk(judge, plan, seed, failures[0]) if failures else None)
            for seed, failures in zip(seeds, found)]


def _files(seeds: range) -> Iterator[range]:
    for start in range(seeds.start - seeds.start % _KERNELS_PER_FILE, seeds.stop, _KERNELS_PER_FILE):
        yield range(max(start, seeds.start), min(start + _KERNELS_PER_FILE, seeds.stop))


def run_seeds(plan: Plan, settings: Settings, seeds: range, jobs: int) -> Iterator[Report]:
    """In the order of the seeds."""
    workers = [Worker(settings) for _ in range(jobs)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(part: range) -> list[Report]:
        worker = idle.get()
        try:
            return run_file(Judge(worker.run, plan.reference), plan, part)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(jobs)
    pending: deque[Future[list[Report]]] = deque()
    try:
        for part in _files(seeds):
            pending.append(pool.submit(run, part))
            if len(pending) > 64 * jobs:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        for worker in workers:
            worker.retire()
        pool.shutdown(cancel_futures=True)
