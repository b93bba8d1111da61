"""What the command line says of cards, and of libraries that are no driver."""

import json
import os
import re
from pathlib import Path
from typing import Any

from cli.case import FAILED, KERNELS, Case, Word

SAXPY: list[Word] = ["run", KERNELS, "saxpy", "y=1,2,3", "x=iota:3", "a=2", "--print", "y"]
STUB = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64/stubs/libcuda.so"


class Drivers(Case):
    def setUp(self) -> None:
        super().setUp()
        self.library = self.folder / "libcuda.so.1"
        self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(self.folder), os.getenv("LD_LIBRARY_PATH")]))

    def use_test_driver(self, settings: str) -> None:
        self.library.symlink_to(os.environ["HEDDLE_TEST_DRIVER"])
        self.environment["HEDDLE_TEST_CUDA"] = settings

    def cards(self) -> list[dict[str, Any]]:
        return [device for device in json.loads(self.output("devices", "--json")) if device["kind"] == "cuda"]

    def check_no_devices(self, reason: str) -> None:
        (entry,) = self.cards()
        self.assertRegex(entry["unusable"], f"^no CUDA devices: .*{reason}")
        self.assertIn(f"unusable: {entry['unusable']}\n", self.output("devices"))
        self.refused(FAILED, [*SAXPY, "--device", "cuda"], entry["unusable"])
        self.assertEqual(self.output(*SAXPY, "--device", "best"), "1 4 7\n")

    def test_a_driver_that_does_not_load(self):
        self.library.write_text("")
        self.check_no_devices("cannot be loaded.*libcuda.so.1")

    def test_a_library_that_is_no_driver(self):
        self.library.symlink_to(Path(os.environ["HEDDLE_CLI"]).parents[1] / "lib/libheddle.so")
        self.check_no_devices("lacks cuInit")

    def test_the_toolkits_stub(self):
        if not STUB.exists():
            self.skipTest("the CUDA toolkit is not installed")
        self.library.symlink_to(STUB)
        self.check_no_devices("stub library")

    def test_json_has_every_field_of_the_info(self):
        self.use_test_driver("cards=2,sm=120,memory=1000000000")
        header = (KERNELS.parents[2] / "include/heddle/heddle.h").read_text()
        struct = header[header.index("struct hd_device_info {") : header.index("} hd_device_info;")]
        first, second = self.cards()
        self.assertEqual(set(first), {*re.findall(r"^    [\w ]+ \*?(\w+);", struct, re.M), "free_memory_bytes"})
        self.assertEqual((second["selector"], second["arch"], second["compute_capability"]), ("cuda:1", "sm_90", 120))
        self.assertEqual((second["memory_bytes"], second["free_memory_bytes"]), (10**9, 10**9))
        text = self.output("devices")
        for part in (second["uuid"], "CUDA 12.4", "capability 12.0", "PTX 7.8", "0001:42:03"):
            self.assertIn(part, text)
        self.assertEqual(self.output(*SAXPY, "--device", f"cuda,uuid={second['uuid']}"), "1 4 7\n")

    def test_a_card_that_does_not_open_is_listed_with_the_reason(self):
        self.use_test_driver("cards=2,fail=cuDevicePrimaryCtxRetain:1:2")
        first, second = self.cards()
        self.assertIn("out of memory", first["unusable"])
        self.assertIsNone(second["unusable"])
