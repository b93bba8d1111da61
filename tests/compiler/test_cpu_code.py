"""What the vectorizer makes of kernels. Results are the conformance suite's business; this is about form."""

import re
from pathlib import Path

from cli.case import FAILED, Case, Word

ROOT = Path(__file__).parents[2]
BENCH = ROOT / "bench" / "kernels"
HEAD = "#include <heddle/kernel.h>\n#include <math.h>\n#include <string.h>\n"
V3 = ["--arch", "x86-64-v3"]


class CodeCase(Case):
    def llvm(self, body: str, *words: Word) -> str:
        return self.output("compile", self.write("k.c", HEAD + body), "--emit", "llvm", "--verify", *V3, *words)

    def assert_consecutive(self, text: str, element: str) -> None:
        """Whole vectors are loaded and stored, with no gather and no loop over lanes behind them."""
        self.assertRegex(text, rf"load <16 x {element}>")
        self.assertRegex(text, rf"store <16 x {element}>")
        self.assertNotRegex(text, r"masked\.(gather|scatter)|llvm\.cttz")


class Vectors(CodeCase):
    def test_barriers_and_divergent_loops_on_each_architecture(self):
        for arch, register in (("x86-64-v2", "xmm"), ("x86-64-v3", "ymm"), ("x86-64-v4", "zmm")):
            for kernel, group in (("sgemm", ["--group", "16,16"]), ("nbody", []), ("mandelbrot", [])):
                for level in ("-O0", "-O2"):
                    with self.subTest(arch=arch, kernel=kernel, level=level):
                        text = self.output("compile", BENCH / f"{kernel}.c", "--emit", "asm", "--arch", arch, level, *group)
                        self.assertRegex(text, rf"(mul|fmadd\d+)ps\s.*%{register}")

    def test_int_indices_need_no_test(self):
        for index in ("int", "int64_t"):
            body = f"""HD_KERNEL void k(float *out, const float *in, int width) {{
                {index} x = hd_global_id().x, y = hd_global_id().y;
                if (x > 0) out[y * width + x] = in[(y + 1) * width + x - 1]; }}"""
            with self.subTest(index=index):
                self.assert_consecutive(self.llvm(body), "float")

    def test_unsigned_indices_into_short_arrays_need_no_test(self):
        text = self.llvm("HD_KERNEL void k(float *out, const float *in, unsigned by) {"
                         "unsigned i = hd_global_id().x; out[i] = in[i + by]; }")
        self.assert_consecutive(text, "float")

    def test_an_index_that_may_wrap_keeps_a_way_out(self):
        text = self.llvm("HD_KERNEL void k(int *out, const hd_int4 *in, unsigned by) {"
                         "unsigned i = hd_global_id().x; out[i] = ((const int *)in)[i + by]; }")
        self.assertRegex(text, r"load <16 x i32>")
        self.assertIn("llvm.cttz", text)

    def test_views_and_reversed_rows(self):
        text = self.llvm("HD_KERNEL void k(hd_view_f32 out, hd_view_const_f32 in) { hd_dim p = hd_global_id();"
                         "HD_AT(out, p.x, p.y) = HD_AT(in, in.size.x - 1 - p.x, p.y); }")
        self.assert_consecutive(text, "float")

    def test_a_pointer_stays_consecutive_across_barriers(self):
        body = """HD_KERNEL void k(float *data, int rounds, int step) {
            float *own = data + hd_global_id().x;
            for (int r = 0; r < rounds; r++, own += step) { hd_barrier(); *own *= 3; } }"""
        self.assert_consecutive(self.llvm(body, "--group", "64"), "float")

    def test_private_arrays_are_interleaved(self):
        body = """HD_KERNEL void k(float *data, int n, int pick) {
            float own[100];
            for (int j = 0; j < n; j++) own[j] = data[hd_global_id().x] * j;
            data[hd_global_id().x] = own[pick]; }"""
        text = self.llvm(body)
        self.assert_consecutive(text, "float")
        self.assertNotRegex(text, r"(load|store) float")

    def test_whole_records_are_one_store(self):
        body = """HD_KERNEL void k(hd_float4 *out, uint8_t *rgb, const float *in) {
            int i = hd_global_id().x; float v = in[i];
            out[i] = (hd_float4){v, 2 * v, v * v, 1};
            rgb[3 * i] = v; rgb[3 * i + 1] = i; rgb[3 * i + 2] = 7; }"""
        text = self.llvm(body)
        self.assertRegex(text, r"store <64 x (float|i32)>")
        self.assertIn("store <48 x i8>", text)

    def test_a_tree_of_barriers_keeps_no_loop_over_idle_threads(self):
        body = """HD_KERNEL void k(float *x) {
            HD_SHARED float part[256]; int t = hd_local_id().x;
            for (int s = 8; s > 0; s /= 2) { hd_barrier(); if (t < s) part[t] += part[t + s]; }
            hd_barrier(); if (t == 0) *x = part[0]; }"""
        self.assertEqual(self.llvm(body, "--group", "256").count(" = phi i64"), 1, "only the loop over groups")

    def test_a_uniform_loop_has_no_mask(self):
        body = """HD_KERNEL void k(float *data, const float *taps, int n) {
            float sum = 0;
            for (int j = 0; j < n; j++) sum += taps[j] * data[hd_global_id().x + 64 * j];
            data[hd_global_id().x] = sum; }"""
        text = self.llvm(body, "--after", "vectorize")
        self.assertNotRegex(text, r"phi <16 x i1>")
        self.assertRegex(text, r"load float")

    def test_math_goes_to_libmvec(self):
        body = "HD_KERNEL void k(float *x) { x += hd_global_id().x; *x = powf(sinf(*x), erff(*x)); }"
        text = self.llvm(body)
        for name in ("_ZGVdN8v_sinf", "_ZGVdN8v_erff", "_ZGVdN8vv_powf"):
            self.assertIn(name, text)

    def test_shuffles_stay_in_registers(self):
        body = """HD_KERNEL void k(float *x) { float v = x[hd_global_id().x];
            for (int d = 16; d > 0; d /= 2) v += hd_shuffle_xor(v, d);
            x[hd_global_id().x] = v; }"""
        text = self.llvm(body, "--group", "64")
        self.assertIn("shufflevector <32 x", text)
        self.assertNotIn("alloca", text)

    def test_atomics(self):
        text = self.output("compile", BENCH / "histogram.c", "--emit", "llvm", "--after", "vectorize", "--group", "256", *V3)
        self.assertEqual(text.count("atomicrmw"), 1, "only the update of the buffer is atomic")
        text = self.llvm("HD_KERNEL void k(int *sum, const int *x) { hd_atomic_add(sum, x[hd_global_id().x]); }")
        self.assertNotIn("llvm.cttz", text)

    def test_no_update_takes_its_index_straight_from_a_vector(self):
        for arch in ("x86-64-v2", "x86-64-v3", "x86-64-v4"):
            with self.subTest(arch=arch):
                text = self.output("compile", BENCH / "histogram.c", "--emit", "asm", "--group", "256", "--arch", arch)
                self.assertRegex(text, r"incl\s+\d*\(%\w+,%\w+,4\)")
                self.assertNotRegex(text, r"pextr[bwd].*\n\s*incl")

    def test_gathers_in_a_divergent_loop_get_one_lane(self):
        self.assertNotRegex(self.output("compile", BENCH / "spmv.c", "--emit", "llvm", *V3), r"<\d+ x float>")


class Passes(CodeCase):
    def test_the_ir_is_valid_after_each(self):
        words: list[Word] = ["compile", BENCH / "reduce.c", "--emit", "llvm", "--verify"]
        result = self.start(*words, "--after", "?")
        self.check(result, FAILED, "are: ")
        names = result.stderr.decode().split("are: ")[1].strip().split(", ")
        self.assertGreater(len(names), 10)
        dumps = [self.output(*words, "--after", name) for name in names]
        self.assertEqual(dumps[-1], self.output(*words))
        self.assertIn("call void @__hd_barrier", dumps[names.index("cut") - 1])
        self.assertNotIn("call void @__hd_barrier", dumps[names.index("cut")])

    def test_optional_barriers_do_not_multiply_the_code(self):
        def size(count: int) -> int:
            rounds = "".join(f"if (on[{n}]) hd_barrier(); v = v * v + {n};" for n in range(count))
            body = f"HD_KERNEL void k(float *x, const int *on) {{ float v = *x; v += hd_local_id().x; {rounds} *x = v; }}"
            return len(re.findall(r"call float @llvm.fmuladd", self.llvm(body, "--group", "32", "--after", "cut")))

        self.assertGreaterEqual(size(20), 20)
        self.assertLess(size(200), 12 * size(20))

    def test_every_case_compiles_for_avx512(self):
        """Few machines can run this code, but any can verify and generate it."""
        for case in sorted((ROOT / "tests" / "conformance" / "run").glob("*.c")):
            for_globals = re.findall(r"--freeze-globals|--drop-global-writes|--global \S+", case.read_text())
            options = ["--emit", "asm", "--arch", "x86-64-v4", "--verify"]
            options += [option.replace(" ", "=") for option in {it.split("=")[0]: it for it in for_globals}.values()]
            with self.subTest(case=case.name):
                result = self.start("compile", case, *options)
                self.check(result, 0)
                self.assert_frames_come_first(result.stdout.decode())

    def assert_frames_come_first(self, assembly: str) -> None:
        """A later prologue's stack probe can overwrite a register that is in use."""
        for entry in re.findall(r"\.entry:\n(.*?)\.Lfunc_end", assembly, re.DOTALL):
            start, push, _ = entry.partition("\tpushq\t")
            if push:
                self.assertNotRegex(start, r"\n\tj[a-z]+\t")
