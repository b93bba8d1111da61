/* Custom intrinsics on any device. tests/cli/test_intrinsics.py has the compiler's messages and the caches.
 */
#include "support.h"

#include <stdio.h>

#define KERNEL(declarations, value)                                                                          \
    "#include <heddle/kernel.h>\n#include <math.h>\n" declarations "\n"                                      \
    "HD_KERNEL void k(int *out) { const int i = (int)hd_global_id().x; out[i] = " value "; }"

static void add(const char *name, const char *target, const char *source) {
    assert_ok(hd_context_add_intrinsic(
        context, &(hd_intrinsic_desc){.name = name, .target = target, .source = source}));
}

/* Registers a function `which` that gives this number. */
static void add_which(const char *target, int number) {
    char source[64];
    snprintf(source, sizeof source, "int which(int i) { return %d + i; }", number);
    add("which", target, source);
}

static hd_view run_on(hd_device *owner, hd_program *program, int64_t count) {
    hd_kernel *kernel;
    assert_ok(hd_kernel_load(owner, program, "k", &kernel));
    const hd_view out = zeros_on(owner, HD_TYPE(int), HD_DIM(count));
    assert_ok(HD_LAUNCH(hd_device_stream(owner), keep(kernel), HD_GROUPS(HD_DIM(1), HD_DIM(count)), out));
    return out;
}

static hd_view run(const char *source, int64_t count) {
    return run_on(device, program_from_source(source), count);
}

static bool is_kind(const char *kind) {
    return strcmp(info_of(device).kind, kind) == 0;
}

/* Returns what `which` then gives here. */
static int add_which_for_each_kind(void) {
    static const char *const kinds[] = {"cpu", "cuda", "opencl", "sim"};
    int own = 0;
    add_which(NULL, 0);
    for (int i = 0; i < (int)COUNT(kinds); i++) {
        add_which(kinds[i], 10 * (i + 1));
        own = is_kind(kinds[i]) ? 10 * (i + 1) : own;
    }
    return own;
}

TEST(the_device_takes_its_own_kind) {
    const int own = add_which_for_each_kind();
    assert_ints(run(KERNEL("int which(int);", "which(i)"), 2), own, own + 1);
}

TEST(a_bundle_keeps_the_choice_and_needs_no_registration) {
    const int own = add_which_for_each_kind();
    hd_blob *bundle;
    assert_ok(hd_program_emit(
        program_from_source(KERNEL("int which(int);", "which(i)")),
        &(hd_emit_desc){.format = HD_EMIT_BUNDLE, .archs = (const char *[]){info_of(device).arch, NULL}},
        &bundle));
    keep(bundle);
    hd_context *plain;
    hd_device *other;
    hd_program *program;
    assert_ok(hd_context_create(NULL, &plain));
    assert_ok(hd_device_open(keep(plain), info_of(device).selector, &other));
    assert_ok(hd_program_create(
        plain, &(hd_program_desc){.bundle = hd_blob_data(bundle), .bundle_size = hd_blob_size(bundle)},
        &program));
    assert_ints(run_on(keep(other), keep(program), 2), own, own + 1);
}

TEST(the_fallback_is_registered_or_else_the_files_own_and_only_later_programs_change) {
    static const char source[] = KERNEL("static int which(int i) { return 70 + i; }", "which(i)");
    add_which(is_kind("cuda") ? "cpu" : "cuda", 10);
    hd_program *earlier = program_from_source(source);
    add_which(NULL, 80);
    assert_ints(run_on(device, earlier, 2), 70, 71);
    assert_ints(run(source, 2), 80, 81);
}

TEST(a_built_in_is_replaced_on_its_target_alone) {
    add("expf", info_of(device).kind, "float expf(float x) { return 100 + x; }");
    add("sqrtf", is_kind("cuda") ? "cpu" : "cuda", "float sqrtf(float x) { return -x; }");
    add("fdimf", NULL, "float fdimf(float x, float y) { return 1000 * (x + y); }");
    assert_ints(run(KERNEL("static float at(float (*f)(float), int i) { return f((float)i); }",
                           "(int)(at(expf, i) + sqrtf(100.0f * (float)(i * i)) + fdimf(1, 2))"),
                    3),
                3100, 3111, 3122);
}

TEST(assembly_runs_for_each_thread_that_reaches_it) {
    add("swap", NULL, "unsigned swap(unsigned x, int *count) { ++*count; return 5; }");
    add("swap", "x86-64-v2",
        "unsigned swap(unsigned x, int *count) {\n"
        "    unsigned one;\n"
        "    __asm__(\"bswap %0; incl %2; movl $1, %1\" : \"+r\"(x), \"=a\"(one), \"+m\"(*count));\n"
        "    return x * one;\n"
        "}");
    add("swap", "sm_70",
        "unsigned swap(unsigned x, int *count) {\n"
        "    ++*count;\n"
        "    __asm__(\"prmt.b32 %0, %0, 0, 0x0123;\" : \"+r\"(x));\n"
        "    return x;\n"
        "}");
    const hd_view out =
        run(KERNEL("unsigned swap(unsigned, int *);\n"
                   "static int odd(int i) {\n"
                   "    int count = 0, value = i % 2 ? (int)swap((unsigned)i << 24, &count) : 0;\n"
                   "    return 100 * count + value;\n"
                   "}",
                   "odd(i)"),
            4);
    if (is_kind("cpu") || is_kind("cuda"))
        assert_ints(out, 0, 101, 0, 103);
    else
        assert_ints(out, 0, 105, 0, 105);
}

TEST(an_x86_level_has_its_vector_intrinsics) {
    add("sum_bytes", "x86-64-v2",
        "#include <smmintrin.h>\n"
        "int sum_bytes(int x) { return _mm_cvtsi128_si32(_mm_sad_epu8(_mm_set1_epi32(x), "
        "_mm_setzero_si128())); }");
    const hd_view out = run(KERNEL("int sum_bytes(int x) { return -x; }", "sum_bytes(0x100 + i)"), 3);
    if (is_kind("cpu"))
        assert_ints(out, 2, 4, 6);
    else
        assert_ints(out, -256, -257, -258);
}

TEST(instructions_of_a_higher_level_do_not_reach_the_code) {
    add("which", "x86-64-v4", "#include <immintrin.h>\nint which(int i) { return (int)_pdep_u32(i, 6); }");
    hd_program *program = program_from_source(KERNEL("int which(int i) { return -i; }", "which(i)"));
    assert_ints(run_on(is_kind("cpu") ? open_device("cpu,isa=x86-64-v2") : device, program, 3), 0, -1, -2);
}

TEST(implementations_have_structs_groups_helpers_and_each_other) {
#define PAIR "#include <heddle/kernel.h>\ntypedef struct pair { int own, other; } pair;\n"
    add("trade", NULL,
        PAIR "int which(int);\n"
             "static int helper(int i) { return which(i); }\n"
             "pair trade(pair p) {\n"
             "    HD_SHARED int cells[4];\n"
             "    cells[hd_local_id().x] = p.own;\n"
             "    hd_barrier();\n"
             "    p.other = helper(cells[3 - hd_local_id().x]);\n"
             "    return p;\n"
             "}");
    add("which", NULL, "int helper(int i) { return 10 * i; } int which(int i) { return helper(i); }");
    assert_ints(run(KERNEL(PAIR "pair trade(pair);\n"
                                "int helper(pair p) { return trade(p).other + p.other; }",
                           "helper((pair){i, 1})"),
                    4),
                31, 21, 11, 1);
}

TEST(a_wrong_descriptor_is_refused) {
    static const struct {
        hd_intrinsic_desc desc;
        const char *reason;
    } cases[] = {
        {{.source = ""}, "name is NULL"},
        {{.name = "a b", .source = ""}, "not a C identifier"},
        {{.name = "__hd_barrier", .source = ""}, "belong to the compiler"},
        {{.name = "f"}, "sets neither"},
        {{.name = "f", .path = "f.c", .source = ""}, "sets both"},
        {{.name = "f", .target = "", .source = ""}, "no target ''"},
        {{.name = "f", .target = "x86-64-v5", .source = ""}, "the targets are cpu"},
        {{.name = "f", .target = "sm_52", .source = ""}, "no target 'sm_52'"},
        {{.name = "f", .target = "sm_x90", .source = ""}, "no target 'sm_x90'"},
        {{.name = "which", .source = ""}, "already has a fallback"},
        {{.name = "which", .target = "cuda", .source = ""}, "already has an implementation for cuda"},
    };
    add_which(NULL, 0);
    add_which("cuda", 0);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(hd_context_add_intrinsic(context, &cases[i].desc), cases[i].reason);
    assert_refused(hd_context_add_intrinsic(context, NULL), "name is NULL");
    assert_refused(hd_context_add_intrinsic(NULL, &cases[0].desc), "context");
}

TEST(messages_name_the_text_and_an_unused_one_is_not_read) {
    assert_ok(
        hd_context_add_intrinsic(context, &(hd_intrinsic_desc){.name = "named",
                                                               .source = "\n\nint named(int i) { return j; }",
                                                               .source_name = "mine.c"}));
    add("which", "cuda", "int which(int i) {\n    return i\n}");
    program_from_source(KERNEL("int which(int);", "i"));
    hd_program *program;
    assert_fails(hd_program_create(
                     context, &(hd_program_desc){.source = KERNEL("int named(int);", "named(i)")}, &program),
                 HD_ERR_COMPILE, "mine.c:3:27: error: use of undeclared identifier 'j'");
    assert_fails(hd_program_create(
                     context, &(hd_program_desc){.source = KERNEL("int which(int);", "which(i)")}, &program),
                 HD_ERR_COMPILE, "<which for cuda>:2:13: error: expected ';'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_device_takes_its_own_kind),
        CASE(a_bundle_keeps_the_choice_and_needs_no_registration),
        CASE(the_fallback_is_registered_or_else_the_files_own_and_only_later_programs_change),
        CASE(a_built_in_is_replaced_on_its_target_alone),
        CASE(assembly_runs_for_each_thread_that_reaches_it),
        CASE(an_x86_level_has_its_vector_intrinsics),
        CASE(instructions_of_a_higher_level_do_not_reach_the_code),
        CASE(implementations_have_structs_groups_helpers_and_each_other),
        CASE(a_wrong_descriptor_is_refused),
        CASE(messages_name_the_text_and_an_unused_one_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
