"""Source that no device can run, or that passes a limit, gets a quick message that names the cause."""

from cli.case import FAILED, Case

HEAD = "#include <heddle/kernel.h>\n"


class Refusals(Case):
    def refuses(self, source: str, *phrases: str) -> None:
        self.refused(FAILED, ["compile", self.write("k.c", HEAD + source), "k", "--emit", "asm"], *phrases)

    def test_the_chain_runs_from_the_fault_to_the_kernel(self):
        source = """int missing(int);
            static int inner(int x) { return missing(x); }
            static int outer(int x) { return inner(x) + 1; }
            HD_KERNEL void k(int *x) { *x = outer(*x); }"""
        result = self.start("compile", self.write("k.c", HEAD + source).name, "--emit", "asm")
        self.check(result, FAILED, "k.c:3: error: call of the undefined function missing")
        self.check(result, FAILED, "    in inner, at k.c:3\n    in outer, at k.c:4\n    in k, at k.c:5")

    def test_what_c_allows_and_kernels_do_not(self):
        self.refuses("static int f(int n, ...) { return n; }\nHD_KERNEL void k(int *x) { *x = f(1, 2); }", "k.c:3", "variable argument")
        self.refuses("HD_KERNEL void k(int *x) { void *to = *x ? &&a : &&b; goto *to; a: *x = 1; b:; }", "k.c:2", "computed goto")
        self.refuses("HD_KERNEL void k(int *x) { int *p = __builtin_alloca(*x); *x = p[*x]; }", "k.c:2", "stack")
        self.refuses("extern const int table[];\nHD_KERNEL void k(int *x) { *x = table[*x]; }", "k.c:3", "'table'")
        self.refuses("void unused(int n) { int a[n]; (void)a; }\nHD_KERNEL void k(int *x) { *x = 1; }", "k.c:2", "variable length")

    def test_inline_ptx_needs_a_test_of_the_target(self):
        source = 'static void leave(void) { __asm__("exit;"); }\nHD_KERNEL void k(void) { leave(); }'
        self.refuses(source, "k.c:2", "hd_target()", "in k, at")

    def test_the_headers_of_the_host_are_not_searched(self):
        self.refuses("#include <time.h>", "k.c:2", "'time.h' file not found")

    def test_signatures(self):
        self.refuses("HD_KERNEL void k(long double *x) {}", "k.c:2", "'x'", "long double")
        self.refuses("HD_KERNEL void k(int (*f)(int)) {}", "'f'", "function")
        self.refuses("struct s { hd_view_f32 v; };\nHD_KERNEL void k(struct s a) {}", "a.v is a view", "HD_REF")
        self.refuses("union u { HD_REF(int) r; int n; };\nHD_KERNEL void k(union u a) {}", "a.r", "HD_REF")
        self.refuses("HD_KERNEL HD_GROUP_SIZE(0) void k(int *x) {}", "HD_GROUP_SIZE")

    def test_limits(self):
        self.refuses(f"HD_KERNEL void k({', '.join(f'int a{n}' for n in range(65))}) {{}}", "65 parameters", "64")
        self.refuses("struct s { char c[40000]; };\nHD_KERNEL void k(struct s a) {}", "40000", "32768")
        self.refuses("HD_KERNEL void k(int *x) { int big[200000]; big[x[0]] = 1; *x = big[x[1]]; }", "big", "800000", "524288")

    def test_call_trees_past_the_limits(self):
        def chain(length: int, call: str) -> str:
            helpers = "".join(f"static int f{n + 1}(int x) {{ return {call.format(n=n)}; }}\n" for n in range(length))
            return f"static int f0(int x) {{ return x; }}\n{helpers}HD_KERNEL void k(int *x) {{ *x = f{length}(*x); }}"

        self.refuses(chain(40, "f{n}(x) ^ f{n}(x + 1)"), "limit of 2000000 instructions")
        self.refuses(chain(300, "f{n}(x)"), "256 deep")
