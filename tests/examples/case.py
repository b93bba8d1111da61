"""What the tests of the examples share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["HEDDLE_BUILD"])

Word = str | Path | int


class Case(unittest.TestCase):
    """Each test runs in an empty folder, with an empty cache, on the device that $HEDDLE_DEVICE names."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {**os.environ, "HEDDLE_CACHE_DIR": str(self.folder / "cache")}

    def program(self, name: str) -> Path:
        path = BUILD / "bin" / name
        if name in os.environ["HEDDLE_LEFT_OUT"].split(","):
            self.skipTest(f"CMake did not find a library that {name} needs")
        return path

    def example(self, name: str) -> Path:
        return self.program(f"heddle-example-{name}")

    def start(self, command: Sequence[Word], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [str(word) for word in command],
            cwd=folder or self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def output(self, *command: Word, folder: Path | None = None) -> str:
        result = self.start(command, folder)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def verified(self, *command: Word) -> str:
        """The output of an example that has checked its own result, and found it right."""
        output = self.output(*command)
        self.assertTrue(output.endswith("The result is right.\n"), output)
        return output

    def refused(self, command: Sequence[Word], status: int, phrase: str) -> None:
        result = self.start(command)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertIn(phrase, result.stderr)
