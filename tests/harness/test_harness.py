"""The harness must notice every way in which a test can fail."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import tap

TESTS = Path(__file__).parents[1]


class Harness(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def script(self, name, body):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def verdict(self, *words):
        result = subprocess.run([sys.executable, "-B", *words], cwd=TESTS, capture_output=True, text=True)
        return result.returncode, result.stdout.splitlines()[-1]

    def total(self, *bodies):
        """A body of None stands for a program that was never built."""
        paths = [self.script(str(i), body) if body else self.folder / "absent" for i, body in enumerate(bodies)]
        lines = [f'add_test(t{i} "{path}")\nset_tests_properties(t{i} PROPERTIES SKIP_RETURN_CODE 77)\n'
                 for i, path in enumerate(paths)]
        (self.folder / "CTestTestfile.cmake").write_text("".join(lines))
        return self.verdict("-m", "harness.total", self.folder)

    def conformance(self, case, body):
        (self.folder / "case.c").write_text(case)
        return self.verdict("conformance.py", self.script("heddle", body), "cpu", self.folder, "--timeout", "2")

    def test_cases_are_counted_one_by_one(self):
        cases = r"printf '1..3\nok 1 - a\nok 2 - b\nok 3 - c # SKIP no card\n'"
        self.assertEqual(self.total(cases, "true", "echo no card; exit 77"), (0, "3 passed, 0 failed, 2 skipped"))

    def test_a_cmocka_skip_takes_the_line_before_as_its_reason(self):
        outcomes = tap.read("1..2\n# no card\nnot ok 1 # SKIP a\nnot ok 2 # SKIP b\n")
        self.assertEqual([(each.name, each.reason) for each in outcomes], [("a", "no card"), ("b", "no reason given")])

    def test_failed_cases_are_counted_once(self):
        self.assertEqual(self.total(r"printf 'ok 1 - a\nnot ok 2 - b\n'; exit 1"), (1, "1 passed, 1 failed"))

    def test_a_program_that_ends_badly_fails(self):
        self.assertEqual(self.total(r"printf '1..1\nok 1 - a\n'; exit 23"), (1, "1 passed, 1 failed"))
        self.assertEqual(self.total(r"printf '1..2\nok 1 - a\n'"), (1, "1 passed, 1 failed"))
        self.assertEqual(self.total(None, "true"), (1, "1 passed, 1 failed"))

    def test_no_tests_is_a_failure(self):
        self.assertEqual(self.total(), (1, "0 passed, 1 failed"))

    def test_conformance_compares_everything(self):
        case = "// run: k\n// out: 1 2\n// exit: 1\n// err: why\n"
        self.assertEqual(self.conformance(case, "echo 1 2; echo because why >&2; exit 1"), (0, "1 passed, 0 failed"))
        for body in ("echo 1 3; echo why >&2; exit 1", "echo 1 2; echo why >&2", "echo 1 2; exit 1", "exec sleep 60"):
            self.assertEqual(self.conformance(case, body), (1, "0 passed, 1 failed"), body)

    def test_a_file_that_is_no_case_fails(self):
        for case in ("int x;\n", "// out: 1\n// run: k\n"):
            self.assertEqual(self.conformance(case, "true"), (1, "0 passed, 1 failed"))
