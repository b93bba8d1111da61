"""What the command line's tests share."""

import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import IO

KERNELS = Path(__file__).with_name("kernels.c")
OK, FAILED, WRONG_USAGE = 0, 1, 2

Word = str | Path


def keep(element: str, value: Word) -> list[Word]:
    """The words that pass `value` untouched through a buffer, named data, of this C type."""
    return ["run", KERNELS, "keep", "-D", f"ELEMENT={element}", "--range", "1", f"data={value}"]


class Case(unittest.TestCase):
    """Each test runs heddle in an empty folder of its own."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {**os.environ, "HEDDLE_DEVICE": "cpu", "CUDA_VISIBLE_DEVICES": "-1"}
        self.environment["HEDDLE_CACHE_DIR"] = "off"
        self.environment["OCL_ICD_VENDORS"] = "/nonexistent"

    def start(
        self, *words: Word, stdout: IO[bytes] | int = subprocess.PIPE, stdin: bytes = b"", file_limit: int = 0
    ) -> subprocess.CompletedProcess[bytes]:
        def limit_file_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        return subprocess.run(
            [os.environ["HEDDLE_CLI"], *words],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=limit_file_size if file_limit else None,
            timeout=120,
        )

    def check(self, result: subprocess.CompletedProcess[bytes], status: int, *phrases: str) -> None:
        """Expects this exit status, and each phrase in standard error."""
        message = result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, status, message)
        for phrase in phrases:
            self.assertIn(phrase, message)

    def output(self, *words: Word) -> str:
        """The standard output of a run that succeeds without a message."""
        result = self.start(*words)
        self.assertEqual((result.returncode, result.stderr.decode(errors="replace")), (OK, ""))
        return result.stdout.decode()

    def refused(self, status: int, words: list[Word], *phrases: str) -> None:
        with self.subTest(words=" ".join(map(str, words))):
            result = self.start(*words)
            self.check(result, status, *phrases)
            self.assertEqual(result.stdout, b"")

    def printed(self, element: str, value: Word) -> str:
        return self.output(*keep(element, value), "--print", "data")

    def write(self, name: str, contents: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def open_pipe(self, name: str) -> int:
        """Makes a file whose reader waits until something is written to this descriptor."""
        os.mkfifo(self.folder / name)
        descriptor = os.open(self.folder / name, os.O_RDWR)
        self.addCleanup(os.close, descriptor)
        return descriptor
