"""Runs a program under gdb, and gives what each command printed."""

import functools
import os
import re
import subprocess
from pathlib import Path

from cli.case import Case, Word

KERNELS = Path(__file__).with_name("kernels.c")
SEPARATOR = "\n--next command--\n"
GDB = ["gdb", "--nx", "--quiet", "--batch", "--init-eval-command=set debuginfod enabled off"]
SETTINGS = ["breakpoint pending on", "print thread-events off", "print repeats unlimited", "width 0"]


def line(mark: str) -> int:
    """The line of kernels.c that ends in this mark."""
    [number] = (n for n, text in enumerate(KERNELS.read_text().splitlines(), 1) if text.endswith(f"// @{mark}"))
    return number


def at(mark: str) -> str:
    return f"kernels.c:{line(mark)}"


@functools.cache
def obstacle() -> str:
    """gdb's words if the system refuses ptrace, or nothing. Any other trouble fails the tests."""
    probe = subprocess.run([*GDB, "-ex", "run", "true"], capture_output=True, text=True, timeout=120)
    is_refused = "exited normally" not in probe.stdout and "ptrace" in probe.stderr
    return "gdb cannot trace a process: " + " ".join(probe.stderr.split()) if is_refused else ""


class Session(Case):
    def setUp(self) -> None:
        if obstacle():
            self.skipTest(obstacle())
        super().setUp()

    def outputs_of(self, program: list[Word], *commands: str) -> list[str]:
        words: list[Word] = [*GDB, *(f"--init-eval-command=set {setting}" for setting in SETTINGS)]
        for command in commands:
            words += ["-ex", "echo " + SEPARATOR.replace("\n", "\\n"), "-ex", command]
        result = subprocess.run(
            [*words, "--args", *program],
            cwd=self.folder,
            env={**self.environment, "SHELL": "/bin/sh"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        return [part.strip() for part in result.stdout.split(SEPARATOR)[1:]]

    def converse(self, program: list[Word], *exchanges: str | tuple[str, str]) -> None:
        """Each exchange is a command, or a command and a pattern that its output must hold."""
        pairs = [(exchange, "") if isinstance(exchange, str) else exchange for exchange in exchanges]
        outputs = self.outputs_of(program, *(command for command, _ in pairs))
        transcript = "\n".join(f"(gdb) {command}\n{output}" for (command, _), output in zip(pairs, outputs))
        self.assertEqual(len(outputs), len(pairs), transcript)
        for (command, pattern), output in zip(pairs, outputs):
            if not re.search(pattern, output, re.MULTILINE):
                self.fail(f"'{command}' did not print /{pattern}/ in:\n{transcript}")


def heddle_run(*words: Word) -> list[Word]:
    return [os.environ["HEDDLE_CLI"], "run", KERNELS, *words]


def stops(command: str, mark: str) -> tuple[str, str]:
    return command, rf"^{line(mark)}\t.*// @{mark}$"


def prints(expression: str, value: str) -> tuple[str, str]:
    return f"print {expression}", rf"^\$\d+ = {re.escape(value)}$"


def frames(*calls: tuple[str, str]) -> tuple[str, str]:
    """A backtrace that starts with these functions, at these marks."""
    return "backtrace", "".join(rf"^#{n} +(0x\S+ in )?{name} \(.*{at(mark)}\n" for n, (name, mark) in enumerate(calls))
