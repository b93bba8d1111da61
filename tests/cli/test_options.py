"""The flags for the context's and the program's descriptors."""

import json

from cli.case import FAILED, KERNELS, OK, WRONG_USAGE, Case, Word

SAXPY: list[Word] = ["run", KERNELS, "saxpy", "y=1,2,3", "x=iota:3", "a=2", "--print", "y"]


class Options(Case):
    def listed(self, *flags: str) -> list[str]:
        devices = json.loads(self.output("devices", "--json", *flags))
        return [device["selector"] for device in devices if not device["unusable"]]

    def test_kinds_extra_devices_and_the_fallback(self):
        extra = ["--kind", "cpu", "--extra-device", "cpu,threads=3"]
        self.assertEqual(self.listed(*extra), ["cpu:0", "cpu:1"])
        self.assertEqual(self.output(*SAXPY, *extra, "--device", "cpu:1"), "1 4 7\n")
        self.assertEqual(self.listed("--kind", "cuda"), ["cpu:0"])
        self.assertEqual(self.listed("--kind", "cuda", "--no-cpu-fallback"), [])
        self.check(self.start(*SAXPY, "--kind", "cuda", "--device", "best", "--verbose"), OK, "cpu:0 is used")
        self.refused(FAILED, [*SAXPY, "--kind", "cuda", "--no-cpu-fallback"], "not enabled")

    def test_the_environment_can_be_ignored(self):
        self.environment["HEDDLE_DEVICE"] = "nonsense"
        self.refused(FAILED, SAXPY, "HEDDLE_DEVICE")
        self.output("compile", KERNELS, "saxpy", "--emit", "bundle", "--arch", "x86-64-v2", "-o", "k.hdb")
        self.assertEqual(self.output("run", "k.hdb", *SAXPY[2:], "--ignore-environment"), "1 4 7\n")

    def test_messages_use_the_programs_name(self):
        self.refused(FAILED, ["run", KERNELS, "daxpy", "--name", "blas"], "blas has no kernel")

    def test_any_number_of_jobs_gives_the_same_output(self):
        compile_all: list[Word] = ["compile", KERNELS, "--emit", "ptx"]
        self.assertEqual(self.output(*compile_all, "-j", "1"), self.output(*compile_all, "--jobs", "3"))

    def test_debug_information(self):
        ir: list[Word] = ["compile", KERNELS, "saxpy", "--emit", "llvm"]
        self.assertNotIn("DILocation", self.output(*ir))
        lines = self.output(*ir, "--debug-info", "lines")
        self.assertIn("DILocation", lines)
        self.assertNotIn("DILocalVariable", lines)
        self.assertIn('DILocalVariable(name: "i"', self.output(*ir, "-g"))

    def test_wrong_values(self):
        for flag, value in (("--kind", "tpu"), ("--extra-device", "tpu"), ("--inline", "some"), ("--debug-info", "2"),
                            ("--global", "absent=1")):
            self.refused(WRONG_USAGE, [*SAXPY, flag, value], value)
        for jobs in ("0", "65", "many"):
            self.refused(WRONG_USAGE, ["compile", KERNELS, "--emit", "asm", "-j", jobs], jobs)
