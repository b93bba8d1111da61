"""`heddle compile --explain`, which also shows which way the vectorizer takes for each pattern of access."""

import re
import shlex

from cli.case import FAILED, WRONG_USAGE, Case, Word
from compiler.test_cpu_code import HEAD, ROOT


class Explain(Case):
    def notes(self, statement: str, *words: Word) -> str:
        """Of a kernel with enough arithmetic to be worth vectors, whose fifth line is the statement."""
        source = HEAD + f"""HD_KERNEL void k(float *out, const float *in, const int *at, int n) {{
            int x = hd_global_id().x; float v = 0; {statement}
            out[x] += sinf(v); }}"""
        self.write("k.c", source)
        text = self.output("compile", "k.c", "--explain", "--arch", "x86-64-v3", "--verify", *words)
        self.assertIn("\nwidth 16: ", text)
        return "; ".join(re.findall(r"^k\.c:5: ([^:,\n]*)", text, re.M))

    def test_each_note_is_at_its_line(self):
        for statement, expected in (
            ("v = in[x] + in[n - x] + in[n];", ""),
            ("v = in[at[x]];", "gather"),
            ("out[at[x]] = 1;", "scatter"),
            ("v = in[x ^ n];", "nearby addresses"),
            ("v = in[x / 2];", "nearby addresses"),
            ("v = in[x % n];", "one vector where a test finds the lanes consecutive"),
            ("v = in[8 * x] + in[8 * x + 1] * in[8 * x + 2] + in[8 * x + 3];", "16 bytes for each lane"),
            ("v = tgammaf(in[x]);", "scalarized call of tgamma"),
            ("hd_atomic_add(&out[at[x]], 1.0f);", "atomic"),
            ("for (v = in[x]; v > 1;) v *= 0.5f;", "divergent loop"),
            ("for (int i = 0; i < n; i++) v = v * v + in[x];", ""),
        ):
            with self.subTest(statement=statement):
                self.assertEqual(self.notes(statement), expected)

    def test_a_loop_along_a_row_reads_chunks(self):
        self.assertIn("16 bytes", self.notes("for (int i = 0; i < n; i++) v += expf(in[x * n + i]);"))

    def test_a_wide_group_takes_a_strided_loop_in_lockstep(self):
        loop = "for (int i = x; i < n; i += hd_global_size().x) v += in[i] + hd_group_id().x;"
        self.assertNotIn("divergent loop", self.notes(loop, "--group", "256"))
        self.assertIn("divergent loop", self.notes(loop, "--group", "16"))

    def test_small_arrays_become_registers(self):
        self.assertNotIn("in memory", self.output("compile", ROOT / "bench/kernels/median.c", "--explain"))
        self.assertIn("in memory", self.output("compile", ROOT / "bench/kernels/sha256.c", "--explain"))

    def test_the_guide_shows_real_output(self):
        block = (ROOT / "docs/tuning.md").read_text().split("```\n")[1]
        (self.folder / "bench").symlink_to(ROOT / "bench")
        for command, expected in re.findall(r"^\$ heddle (.*)\n([^$]*)", block, re.M):
            self.assertEqual(self.output(*shlex.split(command)), expected)

    def test_it_is_for_the_cpu_and_not_beside_emit(self):
        saxpy = ROOT / "examples/saxpy.c"
        self.refused(FAILED, ["compile", saxpy, "--explain", "--arch", "sm_90"], "only code for the cpu")
        self.refused(WRONG_USAGE, ["compile", saxpy, "--explain", "--emit", "asm"], "takes the place of --emit")
