"""The tester must notice a wrong device, and leave a small case that says what it ran."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from differential.campaign import Plan, run_file
from differential.case import source_of
from differential.generator import grow
from differential.judge import Judge
from differential.worker import Settings, Trouble, Worker

CLI = Path(os.environ["HEDDLE_CLI"])
CONFORMANCE = Path(__file__).parents[1] / "conformance.py"
WORD = "hd_barrier"


def first_seed_with(*words):
    return next(seed for seed in range(1000) if all(word in source_of([grow(seed)[1]]) for word in words))


def zeros(job):
    return [bytes(len(buffer.contents())) for buffer in job.case.outputs]


class Tester(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def report(self, run, seed, shrink_s):
        plan = Plan("right", ["wrong"], [2], False, self.folder, shrink_s)
        return run_file(Judge(run, plan.reference), plan, range(seed, seed + 1))[0]

    def test_one_wrong_bit_is_found_and_shrunk(self):
        def run(job):
            outputs = zeros(job)
            if job.selector == "wrong" and WORD in job.source:
                outputs[-1] = outputs[-1][:-1] + b"\1"
            return outputs

        report = self.report(run, first_seed_with(WORD, "for ("), shrink_s=600)
        self.assertEqual([(it.selector, it.trouble.kind) for it in report.failures], [("wrong", "difference")])
        text = report.file.read_text()
        self.assertIn(WORD, text)
        self.assertNotIn("for (", text)

    def test_a_report_from_the_reference_is_a_failure(self):
        report = self.report(lambda job: Trouble("HD_ERR_KERNEL_FAULT", "a race"), 0, shrink_s=0)
        self.assertEqual([(it.selector, it.trouble.message) for it in report.failures], [("right", "a race")])

    def test_the_written_case_has_the_same_inputs(self):
        worker = Worker(Settings(CLI.parents[1] / "lib" / "libheddle.so"))
        self.addCleanup(worker.retire)

        def run(job):
            return worker.run(job._replace(selector="cpu")) if job.selector == "right" else Trouble("crash", "")

        seed = next(seed for seed in range(1000) if grow(seed)[1].run_line().count("=random") > 2)
        file = self.report(run, seed, shrink_s=0).file
        self.assertIn("// out: ", file.read_text())
        result = subprocess.run([sys.executable, "-B", CONFORMANCE, CLI, "cpu", file], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout)
