"""When the OpenCL loader is opened, and what happens if it or its drivers are missing."""

import json
import os
from pathlib import Path

from cli.case import FAILED, KERNELS, OK, Case, Word

SAXPY: list[Word] = ["run", KERNELS, "saxpy", "y=1,2,3", "x=iota:3", "a=2", "--print", "y"]


class Loading(Case):
    def setUp(self) -> None:
        super().setUp()
        self.loader = self.folder / "libOpenCL.so.1"
        self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(self.folder), os.getenv("LD_LIBRARY_PATH")]))

    def check_no_devices(self, reason: str) -> None:
        (entry,) = [device for device in json.loads(self.output("devices", "--json")) if device["kind"] == "opencl"]
        self.assertRegex(entry["unusable"], f"^no OpenCL devices: .*{reason}")
        self.refused(FAILED, [*SAXPY, "--device", "opencl"], entry["unusable"])
        self.assertEqual(self.output(*SAXPY, "--device", "best"), "1 4 7\n")

    def test_no_loader(self) -> None:
        self.loader.write_text("not a library")
        self.check_no_devices("the OpenCL loader cannot be loaded")

    def test_a_loader_without_the_calls_of_1_2(self) -> None:
        self.loader.symlink_to(os.environ["HEDDLE_TEST_DRIVER"])
        self.check_no_devices("libOpenCL.so.1 lacks cl")

    def test_no_platform(self) -> None:
        self.check_no_devices("the loader finds no platform")

    def test_a_vendor_whose_library_is_gone(self) -> None:
        self.environment["OCL_ICD_VENDORS"] = str(self.write("vendors/gone.icd", "libgone.so\n").parent)
        self.check_no_devices("the loader finds no platform")
        self.write("vendors/pocl.icd", Path("/etc/OpenCL/vendors/pocl.icd").read_text(encoding="utf-8"))
        self.assertIn("platform       Portable Computing Language", self.output("devices"))

    def opens_loader(self, device: str) -> bool:
        self.environment["LD_DEBUG"] = "files"
        result = self.start(*SAXPY, "--device", device)
        self.assertEqual((result.returncode, result.stdout), (OK, b"1 4 7\n"))
        return b"libOpenCL.so.1" in result.stderr

    def test_only_a_program_that_may_get_opencl_opens_the_loader(self) -> None:
        self.assertTrue(self.opens_loader("best"))
        self.assertFalse(self.opens_loader("cpu"))
        (self.folder / "libcuda.so.1").symlink_to(os.environ["HEDDLE_TEST_DRIVER"])
        del self.environment["CUDA_VISIBLE_DEVICES"]
        self.assertFalse(self.opens_loader("best"))
