"""gdb on a program of the user's own."""

import os
import shutil
import subprocess
from pathlib import Path

from cli.case import Word
from gdb.session import KERNELS, Session, at, stops

HOST = os.environ["HEDDLE_GDB_HOST"]


class Host(Session):
    def test_a_relative_path_is_found_from_any_directory_and_beside_another_jit(self) -> None:
        self.write("my kernels é/kernels.c", KERNELS.read_text())
        program: list[Word] = [HOST, "path", "my kernels é/kernels.c"]
        self.converse(
            program,
            f"set cwd {self.folder}",
            "cd /",
            f"tbreak {at('joined')}",
            stops("run", "joined"),
            ("continue", "the other JIT has no entry"),
            ("maintenance info jit", r"\A\Z"),
        )

    def test_the_simulator_finds_a_relative_path_too(self) -> None:
        self.write("kernels.c", KERNELS.read_text())
        self.environment["HEDDLE_DEVICE"] = "sim"
        self.converse(
            [HOST, "path", "kernels.c"], f"set cwd {self.folder}", "cd /", f"break {at('cell')}", stops("run", "cell")
        )

    def test_source_text_has_lines_under_its_name(self) -> None:
        self.converse(
            [HOST, "source", "made/up.c"],
            "tbreak up.c:3",
            ("run", r"apart \(out=0x\w+\) at made/up.c:3$"),
            ("continue", "exited normally"),
        )

    def test_a_stripped_library_still_announces_kernels(self) -> None:
        library = Path(os.environ["HEDDLE_LIBRARY"])
        subprocess.run(["strip", shutil.copy(library, self.folder / "libheddle.so.1")], check=True)
        self.converse(
            [HOST, "path", KERNELS],
            f"set environment LD_PRELOAD {self.folder}/libheddle.so.1",
            f"set environment HEDDLE_COMPILER {library.with_name('heddle-compiler')}",
            f"tbreak {at('joined')}",
            stops("run", "joined"),
            ("info sharedlibrary libheddle", rf"Yes \(\*\) +{self.folder}/libheddle.so.1"),
        )
