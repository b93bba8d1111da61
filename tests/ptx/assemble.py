"""Has NVIDIA's ptxas assemble the PTX of every conformance kernel, and reports in TAP.

A kernel is compiled with each group size and set of options that its cases run it with.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import conformance
from harness import tap
from harness.tap import Outcome, Verdict

# Heddle's target, and the card that ptxas assembles it for. CUDA 13 reads sm_70 PTX, but has dropped the card.
CARDS = {"sm_70": "sm_80", "sm_80": "sm_80", "sm_90": "sm_90"}
TIMEOUT_S = 300


@dataclass(frozen=True)
class Variant:
    file: Path
    kernel: str
    options: tuple[str, ...]

    def name(self, target: str) -> str:
        return " ".join([self.file.name, self.kernel, *self.options, "for", target])


def find_ptxas() -> str | None:
    if home := os.environ.get("CUDA_HOME"):
        return shutil.which("ptxas", path=f"{home}/bin")
    return shutil.which("ptxas") or shutil.which("ptxas", path="/usr/local/cuda/bin")


def list_variants(shared_options: list[str], cases_per_file: int | None) -> list[Variant]:
    variants = (
        Variant(file, block.arguments[0], (*shared_options, *block.source_options(), *block.group_option()))
        for file in conformance.case_files(conformance.SUITE / "run")
        for block in conformance.parse(file)[:cases_per_file]
    )
    return list(dict.fromkeys(variants))


def run(command: list[str]) -> tuple[str, str | None]:
    """The command's output, and what went wrong, if anything did."""
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                errors="replace", timeout=TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    if result.returncode != 0:
        return "", f"{shlex.join(command)}\nexit status {result.returncode}\n{result.stderr[:2000]}"
    return result.stdout, None


def assemble(ptxas: str, module: str, target: str) -> str | None:
    """What is wrong with a module, if anything."""
    if not re.search(rf"^\.target {target}\b", module, re.MULTILINE) or ".entry" not in module:
        return f"this is no kernel for {target}:\n{module[:2000]}"
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "kernel.ptx")
        source.write_text(module, encoding="utf-8")
        return run([ptxas, "--warning-as-error", "-arch", CARDS[target], str(source), "-o", f"{scratch}/cubin"])[1]


def check(heddle: str, ptxas: str, variant: Variant) -> list[Outcome]:
    # One run compiles for all targets, so that the source is parsed once.
    command = [heddle, "compile", str(variant.file), variant.kernel, *variant.options, "--emit", "ptx"]
    text, problem = run(command + [word for target in CARDS for word in ("--arch", target)])
    modules = re.split(rf"^// {re.escape(variant.kernel)} for sm_\d+\n", text, flags=re.MULTILINE)[1:]
    if not problem and len(modules) != len(CARDS):
        problem = f"expected {len(CARDS)} modules, got {len(modules)}"
    outcomes = []
    for index, target in enumerate(CARDS):
        reason = problem or assemble(ptxas, modules[index], target)
        outcomes.append(Outcome(variant.name(target), Verdict.FAILED if reason else Verdict.PASSED, reason or ""))
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m ptx.assemble", description=__doc__)
    parser.add_argument("heddle", help="the command-line tool, such as build/bin/heddle")
    parser.add_argument("--with", dest="options", metavar="OPTION", action="append", default=[],
                        help="compile every kernel with this option, as in --with=-O0")
    parser.add_argument("--sample", action="store_true", help="take only the first case of each file")
    options = parser.parse_args()

    if ptxas := find_ptxas():
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            variants = list_variants(options.options, 1 if options.sample else None)
            checks = [pool.submit(check, options.heddle, ptxas, variant) for variant in variants]
        outcomes = [outcome for finished in checks for outcome in finished.result()]
    else:
        outcomes = [Outcome("every kernel", Verdict.SKIPPED, "the CUDA toolkit's ptxas was not found")]
    for number, outcome in enumerate(outcomes, 1):
        tap.write(number, outcome)
    print(f"1..{len(outcomes)}")
    return tap.exit_status(outcomes)


if __name__ == "__main__":
    sys.exit(main())
