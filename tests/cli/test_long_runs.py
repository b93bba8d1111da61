"""--repeat, and the progress line."""

import json
import os
import pty
import re
import select
import subprocess

from cli.case import FAILED, KERNELS, OK, WRONG_USAGE, Case, Word

SAXPY: list[Word] = ["run", KERNELS, "saxpy", "y=1,2,3", "x=iota:3", "a=2"]
ERASE = b"\r\x1b[K"


class Repeat(Case):
    def test_each_run_starts_from_the_same_inputs(self) -> None:
        result = self.start(*SAXPY, "--repeat", "7", "--print", "y", "--time", "--trace", "t.json")
        self.check(result, OK)
        self.assertEqual(result.stdout, b"1 4 7\n")
        times = {name: float(ms) for name, ms in re.findall(r"(\w+) +([0-9.]+) ms\n", result.stderr.decode())}
        self.assertEqual(list(times), ["compile", "run", "best", "median"])
        self.assertTrue(0 < times["best"] <= times["median"], times)
        names = [event["name"] for event in json.loads((self.folder / "t.json").read_text())["traceEvents"]]
        self.assertEqual((names.count("saxpy"), names.count("upload")), (7, 8))

    def test_wrong_counts(self) -> None:
        for count in ("0", "-1", "x", "", "1.5", "1000001"):
            self.refused(WRONG_USAGE, [*SAXPY, f"--repeat={count}"], "--repeat", "1 to 1000000")


class Progress(Case):
    def begin(self, *words: Word) -> tuple[subprocess.Popen[bytes], int]:
        """Starts heddle with both outputs on a terminal of its own."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [os.environ["HEDDLE_CLI"], *words]
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=terminal, stderr=terminal)
        os.close(terminal)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process, screen

    def read(self, screen: int, until: bytes | None = None) -> bytes:
        seen = b""
        while until is None or not re.search(until, seen):
            self.assertTrue(select.select([screen], [], [], 60)[0], seen)
            try:
                seen += os.read(screen, 4096)
            except OSError:  # the process has closed the terminal
                break
        return seen

    def setUp(self) -> None:
        super().setUp()
        self.environment["TERM"] = "xterm"

    def test_other_output_erases_the_line(self) -> None:
        """A pipe holds each run up until its line has been seen."""
        source = '#include <heddle/kernel.h>\n#include <stdio.h>\nHD_KERNEL void k(int *x) { printf("hi\\n"); }'
        self.write("k.c", source)
        self.output(*SAXPY[:2], "keep", "data=5", "--save", "data=x.npy")
        cases = [((self.folder / "x.npy").read_bytes(), OK, b"hi\r\n5\r\n"), (b"x" * 99, FAILED, b"heddle: x: .*\n")]
        for contents, status, rest in cases:
            pipe = self.open_pipe(f"{status}.npy")
            process, screen = self.begin("run", "k.c", "k", f"x={status}.npy", "--print", "x")
            seen = self.read(screen, rb"heddle: reading the arguments, \d+ s")
            os.write(pipe, contents)
            seen += self.read(screen)
            self.assertEqual(process.wait(), status)
            self.assertIn(ERASE + b"heddle: reading the arguments", seen)
            left_on_screen = b"".join(line.split(ERASE)[-1] for line in re.split(b"(?<=\n)", seen))
            self.assertRegex(left_on_screen, b"^" + rest + b"\\Z")

    def test_repeats_are_counted(self) -> None:
        values = ["y=zeros:1000000", "x=zeros:1000000", "a=1"]
        _, screen = self.begin(*SAXPY[:3], *values, "--device=cpu,threads=1", "--repeat=1000000")
        line = rb"running, \d+ s, run \d+ of 1000000, \d+% done, about \d+ s left"
        self.assertRegex(self.read(screen, line), line)

    def test_the_simulator_tells_how_far_one_launch_is(self) -> None:
        self.write("k.c", "#include <heddle/kernel.h>\nHD_KERNEL void k(int x) { while (x) x--; }")
        _, screen = self.begin("run", "k.c", "k", "x=100", "--range=1000000000", "--device=sim,mode=sequential")
        line = rb"running, \d+ s, \d% done, about \d+ s left"
        self.assertRegex(self.read(screen, line), line)

    def test_a_dumb_terminal_gets_no_line(self) -> None:
        self.environment["TERM"] = "dumb"
        self.open_pipe("slow.npy")
        _, screen = self.begin(*SAXPY[:3], "y=slow.npy", "x=1", "a=1")
        self.assertEqual(select.select([screen], [], [], 1.5)[0], [])
