"""HEDDLE_TRACE and --trace."""

import json
import os
import subprocess
import time
from typing import Any

from cli.case import FAILED, KERNELS, Case, Word

SAXPY: list[Word] = ["run", KERNELS, "saxpy", "y=zeros:5000", "x=iota:5000", "a=2"]


class Trace(Case):
    def events(self, phase: str = "X") -> list[dict[str, Any]]:
        trace = json.loads((self.folder / "t.json").read_bytes().decode())
        return [event for event in trace["traceEvents"] if event["ph"] == phase]

    def names(self) -> list[str]:
        return [event["name"] for event in self.events()]

    def test_compiles_copies_and_launches_on_each_device(self) -> None:
        self.environment.update(HEDDLE_TRACE="t.json", HEDDLE_CACHE_DIR=str(self.folder / "cache"))
        self.environment["LD_LIBRARY_PATH"] = os.path.dirname(os.environ["HEDDLE_TEST_DRIVER"])
        for device, program in (("cpu", "parse"), ("sim", "cache hit"), ("cuda", "cache hit")):
            with self.subTest(device=device):
                self.output(*SAXPY, "--device", device, "--save", "y=y.npy")
                host = [f"{program} {KERNELS}", "compile saxpy", "load saxpy"]
                queued = ["upload", "upload", "saxpy", "download"]
                (track,) = [event for event in self.events("M") if event["name"] == "thread_name"]
                self.assertEqual(track["args"]["name"], f"{device}:0 stream 1")
                on_stream = [event for event in self.events() if event["tid"] == track["tid"]]
                self.assertEqual([event["name"] for event in on_stream], queued)
                self.assertEqual([name for name in self.names() if name not in queued][:3], host)
                self.assertEqual(on_stream[0]["args"], {"bytes": 20000, "size": [5000, 1, 1]})
                launch = {"program": str(KERNELS), "kernel": "saxpy", "range": [5000, 1, 1]}
                self.assertEqual(on_stream[2]["args"], launch)
                self.assertGreater(on_stream[2]["dur"], 0)
                # This command does one thing at a time.
                for before, after in zip(self.events(), self.events()[1:]):
                    self.assertLessEqual(before["ts"] + before["dur"], after["ts"] + 0.01, (before, after))
        self.output(*SAXPY)
        self.assertEqual([event["cat"] for event in self.events()].count("cache hit"), 2)
        self.assertNotIn("compile saxpy", self.names())

    def test_a_bundle(self) -> None:
        self.output("compile", KERNELS, "saxpy", "--emit=bundle", "--arch=x86-64-v2", "-o", "k.hdb", "--trace=t.json")
        self.assertEqual(self.events()[-1]["args"]["arch"], "x86-64-v2")
        self.output("run", "k.hdb", *SAXPY[2:], "--trace", "t.json")
        self.assertEqual(self.names(), ["upload", "upload", "bundle hit saxpy", "load saxpy", "saxpy"])

    def test_names_stay_text(self) -> None:
        name = b'a"},\\ \n\t%s%n \xc3\xa9 \xff.c'
        source = "#include <heddle/kernel.h>\nHD_KERNEL void größe$(int *out) { *out = 1; }\n"
        self.write(os.fsdecode(name), source)
        self.output("run", os.fsdecode(name), "größe$", "out=0", "--trace", "t.json")
        self.assertEqual(self.names()[0], "parse " + name.decode(errors="replace"))
        self.assertEqual(self.names()[-1], "größe$")
        self.assertEqual(self.events()[-1]["args"]["program"], name.decode(errors="replace"))

    def test_a_failure_leaves_a_whole_trace(self) -> None:
        self.write("bad.c", "int x = ;")
        self.check(self.start("run", "bad.c", "k", "--trace", "t.json"), FAILED)
        self.assertEqual(self.names(), ["parse bad.c"])
        self.check(self.start(*SAXPY[:3], "y=null", "x=1", "a=1", "--trace", "t.json"), FAILED, "crashed")
        self.assertIn("load saxpy", self.names())

    def test_processes_that_run_at_once_share_the_file(self) -> None:
        pipe, trace = self.open_pipe("slow.npy"), self.write("t.json", "")
        self.output(*SAXPY[:2], "keep", "data=1", "--save", "data=x.npy")
        self.environment["HEDDLE_TRACE"] = "t.json"
        words = [os.environ["HEDDLE_CLI"], *SAXPY[:3], "y=1", "x=slow.npy", "a=1"]
        with subprocess.Popen(words, cwd=self.folder, env=self.environment) as first:
            while first.poll() is None and "parse" not in trace.read_text():
                time.sleep(0.01)
            second = self.start(*SAXPY)
            os.write(pipe, (self.folder / "x.npy").read_bytes())
        self.assertEqual((first.returncode, second.returncode), (0, 0))
        self.assertEqual(len({event["pid"] for event in self.events() if event["name"] == "saxpy"}), 2)

    def test_a_file_that_cannot_be_written(self) -> None:
        os.mkfifo(self.folder / "pipe")
        reasons = {"no/t.json": "No such file", ".": "Is a directory", "/dev/full": "No space", "pipe": "not a pipe"}
        for path, reason in reasons.items():
            self.refused(FAILED, [*SAXPY, "--trace", path], "cannot write the trace", path, reason)
        self.environment["HEDDLE_TRACE"] = "no/t.json"
        self.refused(FAILED, SAXPY, "from HEDDLE_TRACE")
        self.output("cache", "--ignore-environment")
