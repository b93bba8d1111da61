"""--intrinsic: which code an architecture takes, the compiler's messages, and what depends on the files."""

import re

from cli.case import FAILED, WRONG_USAGE, Case, Word

KERNELS = """#include <heddle/kernel.h>
int which(int i);
HD_KERNEL void k(int *out) { *out = which(*out); }
HD_KERNEL void plain(int *out) { *out = 5; }
"""
RUN: list[Word] = ["run", "k.c", "k", "out=0", "--print", "out"]


class Intrinsics(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("k.c", KERNELS)

    def given(self, source: str, target: str = "") -> str:
        self.write(f"{target or 'any'}.c", source)
        return f"--intrinsic=which{':' if target else ''}{target}={target or 'any'}.c"

    def test_an_architecture_takes_the_highest_level_that_it_has_and_then_its_kind(self):
        marks = {"": 7000, "cpu": 7001, "x86-64-v3": 7003, "cuda": 7010, "sm_80": 7080, "sm_90": 7090}
        flags = [self.given(f"int which(int i) {{ return {mark}; }}", target) for target, mark in marks.items()]
        taken = {"x86-64-v2": "cpu", "x86-64-v4": "x86-64-v3", "sm_75": "cuda", "sm_86": "sm_80", "sm_90": "sm_90"}
        archs = [f"--arch={arch}" for arch in taken]
        text = self.output("compile", "k.c", "k", "--emit=llvm", *archs, *flags)
        found = dict.fromkeys(re.findall(r"store i32 (70\d\d)", text))
        self.assertEqual(list(found), [str(marks[target]) for target in taken.values()])

    def test_messages_point_into_the_implementation(self):
        fallback = self.given("int which(int i) { return i; }")
        cases = [
            ("cuda", "\nfloat which(int i) { return 1; }", ["cuda.c:2: error", "other types", "used, at k.c:3"]),
            ("cuda", "static int which(int i) { return 1; }", ["cuda.c: error", "must define a function"]),
            ("cuda", "int which(int i, ...) { return 1; }", ["cuda.c:1: error", "variable argument list"]),
            ("cuda", "int which(int i) {\n  return i ? which(i - 1) : 0; }", ["cuda.c:2: error: recursive", "k.c:3"]),
            ("sim", "int lost(void);\nint which(int i) { return lost(); }", ["sim.c:2: error", "undefined", "k.c:3"]),
            ("cpu", 'int which(int i) {\n  __asm__("nop"); return i; }', ["cpu.c:2: error", "needs an x86-64 level"]),
            ("x86-64-v4", 'int which(int i) {\n  __asm__("frob"); return i; }', ["v4.c:2:11: error: invalid instr"]),
            ("x86-64-v2", "#include <immintrin.h>\nint which(int i) { return _pext_u32(i, 5); }", ["v2.c:2:", "bmi2"]),
        ]
        for target, source, phrases in cases:
            self.refused(FAILED, [*RUN, fallback, self.given(source, target)], *phrases)

    def test_the_fallback_must_be_there_and_be_portable(self):
        for_cpu = self.given("int which(int i) { return i; }", "cpu")
        self.refused(FAILED, [*RUN, for_cpu], "k.c:3: error: the intrinsic which has no portable fallback")
        ptx = self.given('int which(int i) {\n  __asm__("brev.b32 %0, %0;" : "+r"(i)); return i; }')
        self.refused(FAILED, [*RUN, ptx], "any.c:2: error: inline PTX cannot run on x86-64")
        self.assertEqual(self.output("run", "k.c", "plain", "out=0", "--print", "out", ptx), "5\n")

    def test_wrong_flags(self):
        self.refused(WRONG_USAGE, [*RUN, "--intrinsic=which"], "expected NAME=FILE")
        self.refused(WRONG_USAGE, [*RUN, "--intrinsic=which:gpu=a.c"], "no target 'gpu'")
        self.refused(FAILED, [*RUN, "--intrinsic=which=absent.c"], "cannot read absent.c")
        self.refused(FAILED, [*RUN, "--intrinsic=plain=absent.c"], "k.c:4: error: plain is a kernel")

    def test_the_cache_follows_the_registration_the_file_and_its_headers(self):
        self.environment["HEDDLE_CACHE_DIR"] = str(self.folder / "cache")
        self.write("number.h", "enum { NUMBER = 1 };")
        fallback = self.given('#include "number.h"\nint which(int i) { return NUMBER + EXTRA; }')
        run = [*RUN, "-DEXTRA=10", fallback]
        self.assertEqual(self.output(*run), "11\n")
        self.assertEqual(self.start(*run, "--verbose").stderr.count(b"found in the cache"), 2)
        self.write("number.h", "enum { NUMBER = 2 };")
        self.assertEqual(self.output(*run), "12\n")
        self.given("int which(int i) { return 3; }")
        self.assertEqual(self.output(*run), "3\n")
        self.assertEqual(self.output(*run, self.given("int which(int i) { return 4; }", "cpu")), "4\n")

    def test_a_bundle_holds_the_implementation_and_lists_its_files(self):
        self.write("number.h", "enum { NUMBER = 6 };")
        fallback = self.given('#include "number.h"\nint which(int i) { return NUMBER; }')
        self.output("compile", "k.c", "k", "--emit=bundle", "-o", "k.hdb", "--depfile=k.d", "--arch=x86-64-v2", fallback)
        self.assertRegex((self.folder / "k.d").read_text(), r"(?s)k\.c.*any\.c.*number\.h")
        self.environment["HEDDLE_COMPILER"] = "/nonexistent"
        self.assertEqual(self.output("run", "k.hdb", *RUN[2:]), "6\n")
