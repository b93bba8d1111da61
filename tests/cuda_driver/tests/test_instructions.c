// Single instructions, against values worked out from the PTX manual and against the host's arithmetic.
#include "tests/fixture.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// The code leaves its result in %p0, %h0, %r0 or %d0: whichever `place` starts with.
typedef struct {
    char place;
    const char *code;
    uint64_t expected;
} example;

static void check_examples(const example *examples, size_t count) {
    static const char *const stores[] = {['p'] = "selp.u32 %r0, 1, 0, %p0; st.u32 [%out], %r0;",
                                         ['h'] = "st.u16 [%out], %h0;",
                                         ['r'] = "st.u32 [%out], %r0;",
                                         ['d'] = "st.u64 [%out], %d0;"};
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        char body[512];
        uint32_t words[2] = {0};
        snprintf(body, sizeof body, "%s; %s", examples[i].code, stores[(int)examples[i].place]);
        OK(run("", body, 1, words, 2));
        uint64_t found = (uint64_t)words[1] << 32 | words[0];
        if (found != examples[i].expected) {
            print_error("%s gives %#lx, not %#lx\n", examples[i].code, found, examples[i].expected);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

#define EXAMPLES(name, ...)                                                                                  \
    TEST(name) {                                                                                             \
        static const example examples[] = {__VA_ARGS__};                                                     \
        check_examples(examples, COUNT_OF(examples));                                                        \
    }

// Half-precision operands cannot be immediates.
#define HALVES(a, b, c) "mov.b16 %h1, " #a "; mov.b16 %h2, " #b "; mov.b16 %h3, " #c ";"
#define PAIRS(a, b) "mov.b32 %r1, " #a "; mov.b32 %r2, " #b ";"

// clang-format off
EXAMPLES(integer_arithmetic,
    {'h', "add.s16 %h0, 0x7fff, 2", 0x8001},
    {'r', "add.sat.s32 %r0, 0x7fffffff, 2", 0x7fffffff},
    {'r', "sub.sat.s32 %r0, -2, 0x7fffffff", 0x80000000},
    {'r', PAIRS(0x0001ffff, 0x00010001) "add.s16x2 %r0, %r1, %r2", 0x00020000},
    {'r', PAIRS(0x8000fffe, 0x0001ffff) "max.s16x2 %r0, %r1, %r2", 0x0001ffff},
    {'r', "min.u32 %r0, -1, 3", 3},
    {'r', "min.s32 %r0, -1, 3", 0xffffffff},
    {'r', "min.relu.s32 %r0, -1, 3", 0},
    {'h', "mul.hi.s16 %h0, -2, 0x4000", 0xffff},
    {'r', "mul.hi.u32 %r0, -1, -1", 0xfffffffe},
    {'d', "mul.hi.u64 %d0, -1, -1", 0xfffffffffffffffe},
    {'d', "mul.hi.s64 %d0, -1, 5", UINT64_MAX},
    {'d', "mul.wide.s32 %d0, -2, 0x7fffffff", 0xffffffff00000002},
    {'r', "mul.wide.u16 %r0, -1, 2", 0x1fffe},
    {'d', "mad.wide.u32 %d0, -1, 2, 0x100000003", 0x300000001},
    {'r', "mad.hi.s32 %r0, -1, 1, 5", 4},
    {'r', "mul24.lo.s32 %r0, 0x1ffffff, 3", 0xfffffffd},
    {'r', "mul24.hi.u32 %r0, 0x800000, 0x100", 0x8000},
    {'r', "div.s32 %r0, -7, 2", 0xfffffffd},
    {'r', "rem.s32 %r0, -7, 2", 0xffffffff},
    {'d', "div.s64 %d0, 0x8000000000000000, -1", 0x8000000000000000},
    {'r', "div.u32 %r0, 1, 0", JUNK},
    {'r', "add.u32 %r1, -1, 8; div.u32 %r0, %r1, 2", 3},
    {'h', "abs.s16 %h0, 0xfffb", 5},
    {'r', "neg.s32 %r0, 1", 0xffffffff},
    {'r', "sad.s32 %r0, -3, 4, 10", 17},
    {'d', "add.cc.u64 %d1, -1, 1; addc.cc.u64 %d1, -1, 0; addc.u64 %d0, 5, 0", 6},
    {'r', "add.cc.u32 %r1, -1, 1; add.cc.u32 %r1, 1, 1; addc.u32 %r0, 5, 0", 5},
    {'r', "sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 5, 1", 3},
    {'r', "mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xffffffff})

EXAMPLES(bits_and_comparisons,
    {'r', "shl.b32 %r0, 1, 32", 0},
    {'d', "shl.b64 %d0, 1, 64", 0},
    {'r', "shr.s32 %r0, 0x80000000, 99", 0xffffffff},
    {'h', "shr.u16 %h0, -1, 12", 0xf},
    {'r', "shf.l.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 36", 0xabcdef01},
    {'r', "shf.r.clamp.b32 %r0, 0x12345678, 0x9abcdef0, 36", 0x9abcdef0},
    {'r', "shf.r.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 4", 0x01234567},
    {'r', "popc.b32 %r0, -1", 32},
    {'r', "clz.b32 %r0, 0", 32},
    {'r', "clz.b64 %r0, 0x100000000", 31},
    {'r', "bfind.s32 %r0, -5", 2},
    {'r', "bfind.u32 %r0, 0", 0xffffffff},
    {'r', "bfind.shiftamt.u64 %r0, 1", 63},
    {'r', "brev.b32 %r0, 0x0000000d", 0xb0000000},
    {'r', "bfe.u32 %r0, 0xf2345678, 28, 8", 0xf},
    {'r', "bfe.s32 %r0, 0x12345f78, 8, 4", 0xffffffff},
    {'r', "bfe.s32 %r0, 0x80000000, 40, 4", 0xffffffff},
    {'r', "bfe.s32 %r0, -1, 4, 0", 0},
    {'r', "bfi.b32 %r0, 0xfab, 0x11111111, 8, 8", 0x1111ab11},
    {'d', "bfi.b64 %d0, -1, 0, 60, 200", 0xf000000000000000},
    {'r', "prmt.b32 %r0, 0x83020100, 0x07060504, 0xb951", 0xff000501},
    {'r', "lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a},
    {'r', "cnot.b32 %r0, 0", 1},
    {'d', "mov.b16 %h1, -2; mov.b16 %h2, 1; mov.b64 %d0, {%h1, %h2, %h2, %h1}", 0xfffe00010001fffe},
    {'r', "mov.b64 %d1, 0x1122334455667788; mov.b64 {_, %r0}, %d1", 0x11223344},
    {'p', "setp.lt.s16 %p0, 0x8000, 0", 1},
    {'p', "setp.lo.u32 %p0, -1, 0", 0},
    {'p', "setp.eq.b32 %p0, -1, 0xffffffff", 1},
    {'p', "setp.ge.s64 %p1|%p0, 1, 2", 1},
    {'p', "mov.pred %p1, -1; setp.lt.and.u32 %p0, 1, 2, !%p1", 0},
    {'p', "mov.pred %p1, 0; not.pred %p0, %p1", 1},
    {'r', "set.gt.f32.s32 %r0, 2, 1", 0x3f800000},
    {'r', "cvt.s32.s8 %r0, 0x180", 0xffffff80},
    {'d', "mov.b32 %r1, -1; cvt.u64.u32 %d0, %r1", 0xffffffff},
    {'r', "cvt.u8.s32 %r0, -1", 0xff},
    {'r', "cvt.sat.u8.s32 %r0, -1", 0},
    {'r', "cvt.sat.s8.u32 %r0, -1", 127},
    {'r', "st.u8 [%out], 0x80; ld.s8 %r0, [%out]", 0xffffff80},
    {'r', "st.u32 [%out], 5; atom.inc.u32 %r1, [%out], 5; atom.dec.u32 %r1, [%out], 9; ld.u32 %r0, [%out]", 9},
    {'d', "red.min.s64 [%out], -4; red.max.u64 [%out], 7; ld.u64 %d0, [%out]", 0xfffffffffffffffc},
    {'r', "red.add.f32 [%out], 0f00000001; ld.global.nc.u32 %r0, [%out]", 0},
    {'d', "red.add.f64 [%out], 1.5; atom.add.f64 %d1, [%out], 0.5; ld.u64 %d0, [%out]", 0x4000000000000000})

EXAMPLES(float_arithmetic,
    {'r', "sub.rm.f32 %r0, 1.0, 1.0", 0x80000000},
    {'r', "mul.rz.f32 %r0, 0f7f7fffff, 2.0", 0x7f7fffff},
    {'r', "mul.f32 %r0, 0f00800000, 0.5", 0x00400000},
    {'r', "mul.ftz.f32 %r0, 0f80800000, 0.5", 0x80000000},
    {'r', "mul.ftz.f32 %r0, 0f00400000, 4.0", 0},
    {'r', "add.sat.f32 %r0, 0.75, 0.5", 0x3f800000},
    {'r', "add.sat.f32 %r0, 0f7fc00000, 0.5", 0},
    {'r', "sub.f32 %r0, 0f7f800000, 0f7f800000", 0x7fffffff},
    // The product is halfway between two floats, and the addend too small for a double to keep.
    {'r', "fma.rn.f32 %r0, 0f3f800800, 0f3f800800, 0f00800000", 0x3f801001},
    {'d', "div.rp.f64 %d0, 1.0, 3.0", 0x3fd5555555555556},
    {'d', "sqrt.rz.f64 %d0, 2.0", 0x3ff6a09e667f3bcc},
    {'d', "fma.rm.f64 %d0, 1.0, 1.0, -1e-300", 0x3fefffffffffffff},
    {'r', "rcp.rn.f32 %r0, 3.0", 0x3eaaaaab},
    {'r', "rcp.approx.f32 %r0, 3.0", 0x3eaaaaaa},
    {'d', "rcp.approx.ftz.f64 %d0, 3.0", 0x3fd5555500000000},
    {'r', "div.approx.f32 %r0, 0f7f000000, 0f7f000000", 0},
    {'r', "div.full.f32 %r0, 0f7f000000, 0f7f000000", 0x3f800000},
    {'r', "rsqrt.approx.f32 %r0, 4.0", 0x3f000000},
    {'r', "ex2.approx.f32 %r0, 200.0", 0x7f800000},
    {'r', "lg2.approx.ftz.f32 %r0, 0f00000001", 0xff800000},
    {'r', "sin.approx.f32 %r0, 1.0", 0x3f576aa4},
    {'r', "cos.approx.f32 %r0, 1.0", 0x3f0a5140},
    {'r', "min.f32 %r0, 0f7fc00000, 2.0", 0x40000000},
    {'r', "min.NaN.f32 %r0, 0f7fc00000, 2.0", 0x7fffffff},
    {'r', "min.f32 %r0, 0.0, 0f80000000", 0x80000000},
    {'d', "max.f64 %d0, 0d8000000000000000, 0.0", 0},
    {'r', "copysign.f32 %r0, -1.0, 2.0", 0xc0000000},
    {'r', "neg.ftz.f32 %r0, 0f00000001", 0x80000000},
    {'p', "setp.ne.f32 %p0, 0f7fc00000, 1.0", 0},
    {'p', "setp.geu.f32 %p0, 0f7fc00000, 1.0", 1},
    {'p', "setp.eq.ftz.f32 %p0, 0f00000001, 0f80000000", 1},
    {'p', "testp.subnormal.f64 %p0, 0d0000000000000001", 1},
    {'p', "testp.finite.f32 %p0, 0fff800000", 0},
    {'h', HALVES(0x6800, 0x3c00, 0) "add.rn.f16 %h0, %h1, %h2", 0x6800},
    {'h', HALVES(0x7bff, 0x4c00, 0) "add.f16 %h0, %h1, %h2", 0x7c00},
    {'h', HALVES(0x0400, 0x3800, 0) "mul.f16 %h0, %h1, %h2", 0x0200},
    {'h', HALVES(0x0400, 0x3800, 0) "mul.ftz.f16 %h0, %h1, %h2", 0},
    {'h', HALVES(0x3f88, 0x3f88, 0x0080) "fma.rn.bf16 %h0, %h1, %h2, %h3", 0x3f91},
    {'h', HALVES(0xbc00, 0x3c00, 0) "fma.rn.relu.f16 %h0, %h1, %h2, %h3", 0},
    {'r', PAIRS(0x3c004000, 0x40004200) "mul.rn.f16x2 %r0, %r1, %r2", 0x40004600},
    {'r', PAIRS(0x3c004400, 0x40004200) "set.lt.f16x2.f16x2 %r0, %r1, %r2", 0x3c000000},
    {'r', PAIRS(0x3f804080, 0x40004040) "set.gt.u32.bf16x2 %r0, %r1, %r2", 0x0000ffff},
    {'r', PAIRS(0xbf803f80, 0) "neg.bf16x2 %r0, %r1", 0x3f80bf80},
    {'p', PAIRS(0x3c004400, 0x40004200) "setp.lt.f16x2 %p1|%p0, %r1, %r2", 1})

EXAMPLES(conversions,
    {'r', "cvt.rni.s32.f32 %r0, 2.5", 2},
    {'r', "cvt.rzi.s32.f32 %r0, -2.9", 0xfffffffe},
    {'r', "cvt.rmi.s32.f64 %r0, -2.1", 0xfffffffd},
    {'r', "cvt.rpi.s32.f32 %r0, 0f00000001", 1},
    {'r', "cvt.rpi.ftz.s32.f32 %r0, 0f00000001", 0},
    {'r', "cvt.rzi.s32.f32 %r0, 3e9", 0x7fffffff},
    {'r', "cvt.rzi.u32.f32 %r0, -5.0", 0},
    {'h', "cvt.rzi.s8.f32 %h0, -300.0", 0xff80},
    {'d', "cvt.rzi.u64.f64 %d0, 1e30", UINT64_MAX},
    {'d', "cvt.rzi.s64.f64 %d0, -1e30", 0x8000000000000000},
    {'r', "cvt.rzi.s32.f32 %r0, 0f7fc00000", 0},
    {'r', "cvt.rzi.s32.f64 %r0, 0d7ff8000000000000", 0x80000000},
    {'r', "cvt.rni.f32.f32 %r0, -0.5", 0x80000000},
    {'r', "cvt.sat.f32.f32 %r0, -0.5", 0},
    {'r', "cvt.rn.f32.u64 %r0, 0x8000008000000001", 0x5f000001},
    {'d', "cvt.rz.f64.s64 %d0, 0x7fffffffffffffff", 0x43dfffffffffffff},
    {'h', "cvt.rn.f16.s32 %h0, 65519", 0x7bff},
    {'h', "cvt.rn.f16.s32 %h0, 65520", 0x7c00},
    {'h', "cvt.rp.f16.f32 %h0, -1e9", 0xfbff},
    {'h', "cvt.rp.f16.f32 %h0, 1e-30", 1},
    {'h', "cvt.rn.f16.f32 %h0, 0f33000000", 0},
    {'h', "cvt.rn.ftz.f16.f32 %h0, 0f33000001", 1},
    {'h', "cvt.rn.f16.f64 %h0, 0d3ff0020000000001", 0x3c01},
    {'h', "cvt.rn.f16.f32 %h0, 0fffc00000", 0x7fff},
    {'h', "cvt.rn.bf16.f32 %h0, 0f3f818000", 0x3f82},
    {'h', "cvt.rz.bf16.f32 %h0, 0f3f81ffff", 0x3f81},
    {'r', "cvt.rn.f16x2.f32 %r0, 1.0, 2.0", 0x3c004000},
    {'r', HALVES(0x8001, 0, 0) "cvt.f32.f16 %r0, %h1", 0xb3800000},
    {'r', HALVES(0x0001, 0, 0) "cvt.f32.bf16 %r0, %h1", 0x00010000},
    {'d', HALVES(0xfc00, 0, 0) "cvt.f64.f16 %d0, %h1", 0xfff0000000000000})
// clang-format on

// ---- Against the host ----

enum { SAMPLES = 1024, RESULTS = 7 };

typedef struct {
    double wide;
    int64_t integer;
    float a, b, c, results[RESULTS];
} sample;

static sample random_sample(uint64_t *seed) {
    double values[4];
    for (int i = 0; i < 4; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        // Half are near 1, and the rest reach past both ends of a float's range.
        int exponent = *seed >> 20 & 1 ? (int)(*seed >> 24 & 7) : (int)((*seed >> 24) % 290) - 155;
        values[i] = ldexp((double)(int64_t)*seed, exponent - 63);
    }
    return (sample){values[3],        (int64_t)*seed >> (*seed >> 8 & 63),
                    (float)values[0], (float)values[1],
                    (float)values[2], {0}};
}

static void compute_on_host(volatile sample *s, int mode) {
    fesetround(mode);
    s->results[0] = s->a + s->b;
    s->results[1] = s->a * s->b;
    s->results[2] = s->a / s->b;
    s->results[3] = fmaf(s->a, s->b, s->c);
    s->results[4] = sqrtf(s->a);
    s->results[5] = (float)s->wide;
    s->results[6] = (float)s->integer;
    fesetround(FE_TONEAREST);
}

static void compute_on_card(sample samples[SAMPLES], const char *mode) {
    static const char *const operations[RESULTS][2] = {
        {"add", "f32 %r0, %r1, %r2"},      {"mul", "f32 %r0, %r1, %r2"}, {"div", "f32 %r0, %r1, %r2"},
        {"fma", "f32 %r0, %r1, %r2, %r3"}, {"sqrt", "f32 %r0, %r1"},     {"cvt", "f32.f64 %r0, %d1"},
        {"cvt", "f32.s64 %r0, %d2"}};
    char body[1024];
    size_t used =
        (size_t)snprintf(body, sizeof body,
                         "mad.wide.u32 %%d0, %%t, %zu, %%out; ld.f64 %%d1, [%%d0]; ld.s64 %%d2, [%%d0+8];"
                         "ld.v2.f32 {%%r1, %%r2}, [%%d0+16]; ld.f32 %%r3, [%%d0+24];",
                         sizeof *samples);
    for (size_t i = 0; i < RESULTS; i++)
        used += (size_t)snprintf(body + used, sizeof body - used, "%s.%s.%s; st.f32 [%%d0+%zu], %%r0;",
                                 operations[i][0], mode, operations[i][1],
                                 offsetof(sample, results) + i * sizeof(float));
    OK(run("", body, SAMPLES, (uint32_t *)samples, SAMPLES * sizeof *samples / sizeof(uint32_t)));
}

TEST(every_rounding_mode_matches_the_host) {
    static const char *const names[] = {"rn", "rz", "rm", "rp"};
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    static sample samples[SAMPLES];
    uint64_t seed = 1;
    for (size_t round = 0; round < 32; round++) {
        for (size_t i = 0; i < SAMPLES; i++)
            samples[i] = random_sample(&seed);
        // The mode of the thread that waits must not matter.
        fesetround(modes[round / 4 % 4]);
        compute_on_card(samples, names[round % 4]);
        assert_int_equal(fegetround(), modes[round / 4 % 4]);
        for (size_t i = 0; i < SAMPLES; i++) {
            sample host = samples[i];
            compute_on_host(&host, modes[round % 4]);
            for (size_t j = 0; j < RESULTS; j++) {
                float ours = samples[i].results[j], theirs = host.results[j];
                if (isnan(theirs) ? !isnan(ours) : ours != theirs || !signbit(ours) != !signbit(theirs))
                    fail_msg("result %zu of sample %zu under .%s is %a, not %a", j, i, names[round % 4], ours,
                             theirs);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(integer_arithmetic),
        CASE(bits_and_comparisons),
        CASE(float_arithmetic),
        CASE(conversions),
        CASE(every_rounding_mode_matches_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
