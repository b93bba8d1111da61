"""heddle compile"""

from cli.case import FAILED, KERNELS, WRONG_USAGE, Case, Word

ASM: list[Word] = ["compile", KERNELS, "saxpy", "--emit", "asm"]
LLVM: list[Word] = ["compile", KERNELS, "saxpy", "--emit", "llvm"]
SCALED: list[Word] = ["compile", KERNELS, "scaled", "--emit", "llvm"]


class Output(Case):
    def test_one_kernel_or_all(self):
        one, every = self.output(*LLVM), self.output("compile", KERNELS, "--emit", "llvm")
        self.assertRegex(one, r"define .*saxpy")
        self.assertNotRegex(one, r"define .*reverse")
        self.assertRegex(every, r"(?s)define [^\n]*saxpy.*define [^\n]*reverse")

    def test_each_architecture_has_its_registers(self):
        v2, v4 = self.output(*ASM, "--arch", "x86-64-v2"), self.output(*ASM, "--arch", "x86-64-v4")
        self.assertIn("mulps", v2)
        self.assertNotRegex(v2, "[yz]mm")
        self.assertIn("zmm", v4)
        both = self.output(*ASM, "--arch", "x86-64-v2", "--arch", "x86-64-v4")
        self.assertIn(v2, both)
        self.assertIn(v4, both)

    def test_a_kernel_with_a_barrier_is_vector_code_for_any_group(self):
        words = ["compile", KERNELS, "reverse", "--emit", "asm", "--arch", "x86-64-v3"]
        general, sized = self.output(*words), self.output(*words, "--group", "64")
        self.assertNotEqual(general, sized)
        for text in (general, sized):
            self.assertRegex(text, r"v(add|mul)ps.*ymm")

    def test_specialized_values_become_constants(self):
        self.assertNotIn("12345", self.output(*SCALED))
        text = self.output(*SCALED, "--specialize", "factor=12345,-777")
        self.assertRegex(text, r"i32 12345\b")
        self.assertRegex(text, r"i32 -777\b")

    def test_fast_math(self):
        flags = r"\b(fast|reassoc)\b"
        self.assertNotRegex(self.output(*LLVM), flags)
        self.assertRegex(self.output(*LLVM, "--fast-math"), flags)

    def test_after_a_pass(self):
        self.refused(FAILED, [*LLVM, "--after", "polish"], "polish", "flatten", "vectorize")
        self.assertNotIn("x float>", self.output(*LLVM, "--after", "flatten"))
        self.assertIn("x float>", self.output(*LLVM, "--after", "vectorize", "--verify"))

    def test_to_a_file(self):
        self.assertEqual(self.output(*ASM, "-o", "out.s"), "")
        self.assertEqual((self.folder / "out.s").read_text(), self.output(*ASM))


class Refusals(Case):
    def test_usage(self):
        self.refused(WRONG_USAGE, ["compile", "--emit", "asm"], "FILE")
        self.refused(WRONG_USAGE, ["compile", KERNELS], "--emit")
        self.refused(WRONG_USAGE, [*ASM, "extra"], "extra")
        self.refused(WRONG_USAGE, [*ASM, "--emit", "java"], "java", "llvm, asm, ptx")
        self.refused(WRONG_USAGE, [*ASM, "--after", "flatten"], "--emit llvm")

    def test_ptx_needs_no_card(self):
        ptx = ["compile", KERNELS, "saxpy", "--emit", "ptx"]
        self.assertRegex(self.output(*ptx), r"(?s)\A// saxpy for sm_70\n.*\n\.target sm_70\n.*\.entry")
        both = self.output(*ptx, "--arch", "sm_80", "--arch", "sm_90", "--group", "512")
        self.assertRegex(both, r"(?s)\.target sm_80\n.*\n// saxpy for sm_90\n.*\.target sm_90\n.*\.maxntid 512")
        self.assertEqual(self.output(*ptx, "--emit", "asm", "--arch", "sm_70"), self.output(*ptx))
        self.refused(FAILED, [*ptx, "--arch", "x86-64-v3"], "x86-64-v3", "sm_90")
        self.refused(FAILED, [*ptx, "--arch", "sm_60"], "sm_60", "sm_70")

    def test_opencl_needs_no_driver(self):
        opencl = ["compile", KERNELS, "saxpy", "--emit", "opencl"]
        self.assertRegex(self.output(*opencl), r"(?s)\A// saxpy for opencl\n.*\n__kernel void saxpy_kernel\(")
        self.assertEqual(self.output(*opencl, "--emit", "asm", "--arch", "opencl"), self.output(*opencl))
        self.refused(FAILED, [*opencl, "--arch", "sm_90"], "sm_90", "opencl")

    def test_unknown_kernel_or_architecture(self):
        self.refused(FAILED, ["compile", KERNELS, "daxpy", "--emit", "asm"], "daxpy", "saxpy")
        self.refused(FAILED, [*ASM, "--arch", "z80"], "z80", "x86-64-v3")

    def test_wrong_specializations(self):
        for word in ("factor", "out=1", "other=1", "factor=", "factor=1.5", "factor=1,3000000000"):
            self.refused(WRONG_USAGE, [*SCALED, "--specialize", word], word.split("=")[0])
        self.refused(WRONG_USAGE, [*SCALED, "--specialize", "factor=1", "--specialize", "factor=2"], "twice")

    def test_no_file_is_lost(self):
        source, old = self.write("k.c", "not C"), self.write("out.s", "precious")
        self.refused(FAILED, ["compile", "k.c", "--emit", "asm", "-o", "out.s"], "k.c:1")
        self.refused(WRONG_USAGE, ["compile", "k.c", "--emit", "asm", "-o", "./k.c"], "overwrite")
        self.assertEqual((source.read_text(), old.read_text()), ("not C", "precious"))
