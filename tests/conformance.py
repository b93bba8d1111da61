#!/usr/bin/env python3
"""Runs the conformance suite on one device.

A case is a kernel file with one or more blocks of these comments:
  // run: KERNEL ARGUMENTS   what follows FILE in `heddle run`, without --device
  // with: KEY=VALUE,...     options that are added to the device's selector
  // out: LINE               the next line of standard output; no other output is allowed
  // exit: N                 the exit status (default 0)
  // err: TEXT               text that standard error must contain
  // slow: REASON            why --quick leaves the case out
"""

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from harness import tap
from harness.tap import Outcome, Verdict

SUITE = Path(__file__).with_suffix("")
DIRECTIVE = re.compile(r"// (run|with|out|exit|err|slow): ?(.*)")

SOURCE_SWITCHES = ("-O", "-g", "--fast-math", "--freeze-globals", "--drop-global-writes", "--verify")
SOURCE_SETTINGS = ("-D", "-I", "--global", "--inline", "--debug-info")

# What each level adds, by the kernel's names. Heddle is not asked, so that a bug in it cannot skip a run.
ISA_FLAGS = {
    "x86-64-v2": {"cx16", "popcnt", "sse4_1", "sse4_2", "ssse3"},
    "x86-64-v3": {"abm", "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "movbe"},
    "x86-64-v4": {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"},
}


@dataclass
class Block:
    file: Path
    line: int
    arguments: list[str]
    selector_options: str = ""
    out: str = ""
    status: int = 0
    errs: list[str] = field(default_factory=list)
    is_slow: bool = False

    def split(self, switches: tuple[str, ...], settings: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """These flags with their values, and the other arguments."""
        chosen: list[str] = []
        others: list[str] = []
        for previous, word in zip(["", *self.arguments], self.arguments):
            (chosen if previous in settings or word.startswith(switches + settings) else others).append(word)
        return chosen, others

    def source_options(self) -> list[str]:
        return self.split(SOURCE_SWITCHES, SOURCE_SETTINGS)[0]

    def group_option(self) -> list[str]:
        return self.split((), ("--group",))[0]


@dataclass(frozen=True)
class Runner:
    heddle: str
    device: str
    options: list[str]
    timeout_s: float
    bundle_arch: str | None

    def commands(self, block: Block, bundle: str) -> list[list[str]]:
        device = self.device + block.selector_options
        # A block's own options come last, so they win.
        if not self.bundle_arch:
            return [[self.heddle, "run", str(block.file), *self.options, *block.arguments, "--device", device]]
        source_options, others = block.split(SOURCE_SWITCHES, SOURCE_SETTINGS)
        return [[self.heddle, "compile", str(block.file), others[0], *self.options, *source_options,
                 "--emit", "bundle", "--arch", self.bundle_arch, "-o", bundle],
                [self.heddle, "run", bundle, *others, "--device", device]]

    def run(self, block: Block) -> Outcome:
        name = f"{os.path.relpath(block.file)}:{block.line}"
        with tempfile.TemporaryDirectory() as scratch:
            commands = self.commands(block, f"{scratch}/case.hdb")
            try:
                problem = compare(block, self.run_until_one_fails(commands))
            except (OSError, subprocess.TimeoutExpired) as error:
                problem = str(error)
        if problem:
            return Outcome(name, Verdict.FAILED, "\n".join([*map(shlex.join, commands), problem]))
        return Outcome(name, Verdict.PASSED)

    def run_until_one_fails(self, commands: list[list[str]]) -> subprocess.CompletedProcess[bytes]:
        result = subprocess.run(commands[0], stdin=subprocess.DEVNULL, capture_output=True, timeout=self.timeout_s)
        return self.run_until_one_fails(commands[1:]) if result.returncode == 0 and commands[1:] else result


def compare(block: Block, result: subprocess.CompletedProcess[bytes]) -> str | None:
    """What is wrong with a result, if anything."""
    out, err = result.stdout.decode(errors="replace"), result.stderr.decode(errors="replace")
    if result.returncode != block.status:
        return f"expected exit status {block.status}, got {result.returncode}\n{err[:2000]}"
    if out != block.out:
        lines = difflib.unified_diff(block.out.split("\n"), out.split("\n"), "expected", "got", lineterm="")
        return "\n".join(lines)[:2000]
    if missing := [text for text in block.errs if text not in err]:
        return f"expected {missing} in:\n{err[:2000]}"
    return None


def parse(file: Path) -> list[Block]:
    blocks: list[Block] = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not (match := DIRECTIVE.fullmatch(line)):
            continue
        key, text = match.groups()
        if key == "run":
            blocks.append(Block(file, number, shlex.split(text)))
        elif not blocks:
            raise ValueError(f"'{key}:' on line {number} comes before any 'run:'")
        elif key == "with":
            blocks[-1].selector_options += "," + text
        elif key == "out":
            blocks[-1].out += text + "\n"
        elif key == "exit":
            blocks[-1].status = int(text)
        elif key == "slow":
            blocks[-1].is_slow = True
        else:
            blocks[-1].errs.append(text)
    if not blocks:
        raise ValueError("it has no 'run:' line")
    return blocks


def case_files(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.c"), *folder.rglob("*.cu")])


def reason_to_skip(device: str) -> str | None:
    isa = re.search(r",isa=([^,]+)", device)
    if not isa or isa[1] not in ISA_FLAGS:
        return None
    missing = ISA_FLAGS[isa[1]] - set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
    return f"this processor lacks {', '.join(sorted(missing))}" if missing else None


def run_cases(runner: Runner, paths: list[Path], jobs: int, per_file: int | None, is_quick: bool) -> Iterator[Outcome]:
    if reason := reason_to_skip(runner.device):
        yield Outcome("every case", Verdict.SKIPPED, reason)
        return
    blocks: list[Block] = []
    for path in paths:
        for file in case_files(path) if path.is_dir() else [path]:
            try:
                blocks += [block for block in parse(file)[:per_file] if not (is_quick and block.is_slow)]
            except (OSError, ValueError) as error:
                yield Outcome(str(file), Verdict.FAILED, f"not a case: {error}")
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(runner.run, blocks)


def main() -> int:
    os.environ.setdefault("HEDDLE_CACHE_DIR", "off")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heddle", help="the command-line tool, such as build/bin/heddle")
    parser.add_argument("device", help="a device selector, such as cpu,isa=x86-64-v2")
    parser.add_argument("cases", type=Path, nargs="*", help="files or folders (default: run/ and refuse/)")
    parser.add_argument("--with", dest="options", metavar="OPTION", action="append", default=[],
                        help="give every run this option, as in --with=-O0")
    parser.add_argument("--bundle", metavar="ARCH", help="run each case from a bundle for this architecture")
    parser.add_argument("--sample", action="store_true", help="run only the first case of each file")
    parser.add_argument("--quick", action="store_true", help="leave out the cases that are marked as slow")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="cases to run at once")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="the limit for one case")
    parser.add_argument("--tap", action="store_true", help="report every case, in TAP")
    options = parser.parse_intermixed_args()

    runner = Runner(options.heddle, options.device, options.options, options.timeout, options.bundle)
    outcomes = []
    paths = options.cases or [SUITE / "run", SUITE / "refuse"]
    for outcome in run_cases(runner, paths, options.jobs, 1 if options.sample else None, options.quick):
        outcomes.append(outcome)
        if options.tap:
            tap.write(len(outcomes), outcome)
        elif outcome.verdict is not Verdict.PASSED:
            print(f"{outcome.name} {outcome.verdict.value}: {outcome.reason}", flush=True)
    print(f"1..{len(outcomes)}" if options.tap else tap.total(outcomes))
    return tap.exit_status(outcomes)


if __name__ == "__main__":
    sys.exit(main())
