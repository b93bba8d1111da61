"""What the tests of installing share."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HEDDLE_BUILD"])
LIBDIR = os.environ["HEDDLE_LIBDIR"]
NO_COMPILER = {"HEDDLE_COMPILER": "/nonexistent"}

Word = str | Path


class Case(unittest.TestCase):
    """Each test has a folder of its own, with a copy of the outside project in it."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.project = Path(shutil.copytree(Path(__file__).with_name("project"), self.folder / "my project"))
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("HEDDLE_")}
        self.environment["HEDDLE_CACHE_DIR"] = "off"

    def start(self, *words: Word, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = {**self.environment, **variables}
        return subprocess.run(words, cwd=self.project, env=environment, capture_output=True, text=True, timeout=500)

    def output(self, *words: Word, **variables: str) -> str:
        result = self.start(*words, **variables)
        self.assertEqual(result.returncode, 0, f"{words}\n{result.stdout}{result.stderr}")
        return result.stdout

    def change_header(self) -> None:
        (self.project / "include/factor.h").write_text("#define FACTOR 100\n")

    def check_cmake_project(self, generator: str, *options: str) -> None:
        """Builds the outside project and runs it, before and after a change to a header of its kernel."""
        build = self.project / "build"
        make: list[Word] = ["cmake", "--build", build, "--parallel", "2", "--target", "shared", "static"]
        self.output("cmake", "-B", build, "-G", generator, *options)
        self.assertEqual(self.output(*make).count("Compiling the kernels"), 3)
        self.assertEqual(self.output(build / "shared", **NO_COMPILER), "11 21 31\n")
        self.assertEqual(self.output(build / "static", **NO_COMPILER), "12 22 32\n")
        self.assertNotIn("libheddle", self.output("readelf", "--dynamic", build / "static"))
        self.assertEqual(self.output(build / "shared", "scale.c"), "19 29 39\n")
        self.assertNotIn("Compiling the kernels", self.output(*make))

        bundle = (build / "scale.hdb").read_bytes()
        self.change_header()
        self.output(*make)
        self.assertEqual(self.output(build / "shared"), "101 201 301\n")
        self.assertNotEqual((build / "scale.hdb").read_bytes(), bundle)
