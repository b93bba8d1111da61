"""A bundle and a warm cache, as the operating system and older processors see them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from cli.case import KERNELS, OK, Case, Word

ROOT = KERNELS.parents[2]
SOURCE = ROOT / "tests/bundles/kernels.c"
WAVES = ["waves", "out=zeros:3", "in=0,1,2", "scale=2", "offset=0", "--print", "out"]
GPU_FILES = ("/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg")


class Shipping(Case):
    def setUp(self) -> None:
        super().setUp()
        self.heddle = Path(os.environ["HEDDLE_CLI"])
        self.environment["HEDDLE_CACHE_DIR"] = "cache"

    def execute(self, program: Word, *words: Word) -> str:
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")
        result = subprocess.run([program, *words], cwd=self.folder, env=self.environment, capture_output=True, timeout=120)
        self.check(result, OK)
        return result.stdout.decode()

    def deeds(self, *words: Word) -> set[str]:
        """Whether a run starts a process, writes a file or loads LLVM."""
        if subprocess.run(["sh", "-c", "strace true"], capture_output=True).returncode != 0:
            self.skipTest("strace is not installed, or may not trace here")
        self.assertEqual(self.execute("strace", "-f", "-o", "trace", self.heddle, "run", *words), "2 5 15\n")
        trace = (self.folder / "trace").read_text().split("\n", 1)[1]
        patterns = {"starts": r"exec\w+\(|fork\(|clone3?\((?!.*CLONE_THREAD)",
                    "writes": r"O_WRONLY|O_RDWR|O_CREAT|\b(mkdir|rename|link|unlink|truncate)\w*\(",
                    "loads": r"open.*(libLLVM|libclang)"}
        return {deed for deed, pattern in patterns.items() if re.search(pattern, trace)}

    def test_a_warm_run_starts_no_process(self):
        self.output("run", SOURCE, *WAVES)
        self.assertEqual(self.deeds(SOURCE, *WAVES), set())
        self.assertEqual(self.deeds(SOURCE, *WAVES, "-O1"), {"starts", "writes", "loads"})

    def test_a_bundle_starts_no_process_and_writes_no_file(self):
        self.assertEqual(self.deeds(ROOT / "tests/bundles/version-1.hdb", *WAVES), set())

    def test_nor_does_the_default_device_on_a_machine_without_a_gpu(self):
        if any(map(os.path.exists, GPU_FILES)):
            self.skipTest("this machine may have a GPU, so its OpenCL drivers are asked")
        for name in ("HEDDLE_DEVICE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"):
            self.environment.pop(name, None)
        self.assertEqual(self.deeds(ROOT / "tests/bundles/version-1.hdb", *WAVES), set())
        self.assertNotIn("libOpenCL", (self.folder / "trace").read_text())

    def test_a_generated_header_runs_on_old_processors_with_the_library_alone(self):
        self.output("compile", SOURCE, "waves", "--emit", "header", "-o", "kernels.hdb.h")
        shutil.copy(self.heddle.parents[1] / "lib/libheddle.so.1", self.folder)
        self.environment.update(LD_LIBRARY_PATH=".", HEDDLE_COMPILER="/nonexistent")
        flags: list[Word] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I.", "-I", ROOT / "include"]
        flags += [SOURCE.with_name("host.c"), "-x", "none", "libheddle.so.1", "-o", "host"]
        self.execute(os.environ["CXX"], "-std=c++20", "-x", "c++", *flags)
        self.execute(os.environ["CC"], "-std=c11", *flags)
        self.assertRegex(self.execute(self.folder / "host"), r"^x86-64-v\d: 2 5 15\n$")
        for processor, arch in (("Nehalem", "x86-64-v2"), ("SandyBridge", "x86-64-v2"), ("Haswell", "x86-64-v3")):
            with self.subTest(processor=processor):
                self.assertEqual(self.execute("qemu-x86_64", "-cpu", processor, "host"), f"{arch}: 2 5 15\n")
