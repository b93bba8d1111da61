"""Runs generated kernels on devices and on a reference, and shrinks each that fails to a conformance case."""

import argparse
import ctypes
import os
import sys
from collections import Counter
from pathlib import Path

from conformance import reason_to_skip
from differential.campaign import Plan, run_seeds
from differential.generator import grow
from differential.worker import Job, Settings, Trouble, Worker
from harness import tap
from harness.tap import Outcome, Verdict


def seed_range(text: str) -> range:
    first, colon, end = text.partition(":")
    seeds = range(int(first), int(end) if colon else int(first) + 1)
    if seeds.start < 0 or not seeds:
        raise argparse.ArgumentTypeError(f"'{text}' holds no seeds; they start from 0, and END is left out")
    return seeds


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dev fuzz", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), metavar="FOLDER", help="the build to test (default: build)")
    add("--seeds", type=seed_range, default=range(1000), metavar="FIRST[:END]", help="default: 0:1000")
    add("--device", dest="selectors", action="append", metavar="SELECTOR", help="may repeat (default: cpu)")
    add("--rotate", action="store_true", help="run a seed on one of the devices, not on all")
    add("--reference", default="sim", metavar="SELECTOR", help="default: sim")
    add("-O", dest="optimizations", action="append", type=int, choices=range(3),
        help="may repeat, and a seed takes one of the levels (default: 0, 1, 2 and 2)")
    add("--verify", action="store_true", help="check the IR after every pass")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="seeds to run at once")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for one kernel on one device (default: 60)")
    add("--shrink", type=int, default=120, metavar="SECONDS", help="the most for one failure (default: 120)")
    add("--failures", type=Path, metavar="FOLDER", help="where their cases go (default: failures, in the build)")
    add("--show", action="store_true", help="print the seeds' kernels, and run nothing")
    add("--tap", action="store_true", help="report in TAP, with one case for each device")
    return parser.parse_args()


def why_unusable(settings: Settings, selectors: list[str]) -> str | None:
    try:
        ctypes.CDLL(str(settings.library))
    except OSError as error:
        return str(error)
    worker = Worker(settings)
    results = [(selector, worker.run(Job(selector))) for selector in selectors]
    worker.retire()
    return next((f"{selector}: {result.message}" for selector, result in results if isinstance(result, Trouble)), None)


def run_campaign(plan: Plan, settings: Settings, seeds: range, jobs: int) -> list[Outcome]:
    """An outcome for each device. Messages start with '#', which TAP passes over."""
    runs: Counter[tuple[str, int]] = Counter()
    failed: dict[str, list[int]] = {selector: [] for selector in (*plan.selectors, plan.reference)}
    done = seeds.start
    try:
        for report in run_seeds(plan, settings, seeds, jobs):
            if all(failure.expected is not None for failure in report.failures):
                level = plan.optimization_for(report.seed)
                runs.update((selector, level) for selector in plan.selectors_for(report.seed))
            for failure in report.failures:
                failed[failure.selector].append(report.seed)
                print(f"# seed {report.seed} fails {failure}\nsee {report.file}".replace("\n", "\n#   "), flush=True)
            done = report.seed + 1
            if (done - seeds.start) % 1000 == 0 and done < seeds.stop:
                print(f"# seeds {seeds.start}:{done} are done", flush=True)
    except KeyboardInterrupt:
        print(f"# interrupted; go on with --seeds {done}:{seeds.stop}")
    outcomes = []
    for selector, failures in failed.items():
        name, counts = f"{selector}, the reference", [(level, runs[selector, level]) for level in range(3)]
        if selector in plan.selectors:
            name = f"{selector} against {plan.reference}: " + ", ".join(f"{n} at -O{level}" for level, n in counts)
        problem = f"seeds {', '.join(map(str, failures))}" if failures else "interrupted" * (done < seeds.stop)
        verdict = Verdict.FAILED if problem else Verdict.PASSED
        outcomes.append(Outcome(f"seeds {seeds.start}:{done} on {name}", verdict, problem))
    return outcomes


def main() -> int:
    options = parse_options()
    if options.show:
        for seed in options.seeds:
            print(grow(seed)[1].as_conformance_file(f"Seed {seed}", None))
        return 0
    os.environ["HEDDLE_CACHE_DIR"] = "off"  # no kernel comes twice
    reasons = {selector: reason_to_skip(selector) for selector in options.selectors or ["cpu"]}
    outcomes = [Outcome(selector, Verdict.SKIPPED, reason) for selector, reason in reasons.items() if reason]
    plan = Plan(options.reference, [selector for selector, reason in reasons.items() if not reason],
                options.optimizations or [0, 1, 2, 2], options.rotate, options.failures or options.build / "failures",
                options.shrink)
    settings = Settings(options.build.resolve() / "lib" / "libheddle.so", options.timeout, options.verify)
    if problem := why_unusable(settings, [plan.reference, *plan.selectors]):
        print(f"fuzz: {problem}", file=sys.stderr)
        return 1
    if plan.selectors:
        outcomes += run_campaign(plan, settings, options.seeds, options.jobs)
    for number, outcome in enumerate(outcomes, 1):
        if options.tap:
            tap.write(number, outcome)
        else:
            print(f"{outcome.verdict.value}: {outcome.name}" + (f" ({outcome.reason})" if outcome.reason else ""))
    if options.tap:
        print(f"1..{len(outcomes)}")
    return tap.exit_status(outcomes)


if __name__ == "__main__":
    sys.exit(main())
