/* The math functions against the host's long double ones. Only a card has the real approximate instructions.
 */
#include "native.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static long double rsqrtl(long double x) {
    return 1 / sqrtl(x);
}

/* X(name, arguments, ulps): the bounds of OpenCL's full profile, and at least 4 for a transcendental one. */
// clang-format off
#define FUNCTIONS(X) \
    X(acos, (x), 4)     X(acosh, (x), 4)    X(asin, (x), 4)     X(asinh, (x), 4)    X(atan, (x), 5) \
    X(atan2, (x, y), 6) X(atanh, (x), 5)    X(cbrt, (x), 2)     X(cos, (x), 4)      X(cosh, (x), 4) \
    X(erf, (x), 16)     X(erfc, (x), 16)    X(exp, (x), 4)      X(exp10, (x), 4)    X(exp2, (x), 4) \
    X(expm1, (x), 4)    X(fmod, (x, y), 0)  X(hypot, (x, y), 4) X(log, (x), 4)      X(log10, (x), 4) \
    X(log1p, (x), 4)    X(log2, (x), 4)     X(logb, (x), 0)     X(pow, (x, y), 16)  X(remainder, (x, y), 0) \
    X(rint, (x), 0)     X(round, (x), 0)    X(rsqrt, (x), 2)    X(sin, (x), 4)      X(sinh, (x), 4) \
    X(sqrt, (x), 0.5)   X(tan, (x), 5)      X(tanh, (x), 5)     X(tgamma, (x), 16)
// clang-format on

#define STORE(name, arguments, ulps) "    *(out += n) = NAMED(" #name ")" #arguments ";\n"
static const char kernel_source[] = "#include <heddle/kernel.h>\n"
                                    "#include <math.h>\n"
                                    "HD_KERNEL void evaluate(double *table) {\n"
                                    "    int64_t n = hd_global_size().x;\n"
                                    "    double *out = table + hd_global_id().x;\n"
                                    "    REAL x = *out, y = *(out += n);\n" FUNCTIONS(STORE) "}\n";

#define REFERENCE(name, arguments, ulps)                                                                     \
    static long double exact_##name(long double x, __attribute__((unused)) long double y) {                  \
        return name##l arguments;                                                                            \
    }
FUNCTIONS(REFERENCE)

#define ROW(name, arguments, ulps) {#name, exact_##name, ulps},
static const struct function {
    const char *name;
    long double (*exact)(long double x, long double y);
    double ulps;
} functions[] = {FUNCTIONS(ROW)};

typedef struct precision {
    const char *macros;
    int digits, least_exponent, exponent_end; /* as in <float.h> */
} precision;

static double rounded(const precision *real, long double value) {
    return real->digits == FLT_MANT_DIG ? (float)value : (double)value;
}

/* A quarter have any magnitude, subnormal ones included. The rest lie where the functions bend. */
static double random_argument(const precision *real) {
    const int lowest = real->least_exponent - real->digits;
    const int exponent =
        random_below(4) ? (int)random_below(18) - 8 : lowest + (int)random_below(real->exponent_end - lowest);
    const double fraction = ldexp((double)(random_below(1 << 26) << 26 | random_below(1 << 26)), -52);
    return rounded(real, ldexp(random_below(2) ? 1 + fraction : -1 - fraction, exponent));
}

static double error_in_ulps(const precision *real, double found, long double exact) {
    if (isnan(exact) || isnan(found))
        return isnan(exact) && isnan(found) ? 0 : INFINITY;
    if (isinf(found) && found == rounded(real, exact))
        return 0;
    const long double normal = fmaxl(fabsl(exact), ldexpl(1, real->least_exponent - 1));
    return isinf(exact) ? INFINITY : (double)ldexpl(fabsl(found - exact), real->digits - 1 - ilogbl(normal));
}

static bool keeps_bound(const precision *real, const struct function *function, const double *x,
                        const double *y, const double *found, size_t count) {
    /* The reference has only 11 bits more than a double. */
    const double slack = function->ulps > 0 ? 0x1p-10 : 0;
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        const double error = error_in_ulps(real, found[i], function->exact(x[i], y[i]));
        at = error > worst ? i : at;
        worst = fmax(worst, error);
    }
    const bool is_kept = worst <= function->ulps + slack;
    print_message("# %s is %s its bound of %g ulp: %.3g for x = %a, y = %a, which gave %a\n", function->name,
                  is_kept ? "within" : "OUTSIDE", function->ulps, worst, x[at], y[at], found[at]);
    return is_kept;
}

static void check_functions(const precision *real) {
    enum { MOST_SAMPLES = 100000, ARGUMENT_ROWS = 2, ROWS = ARGUMENT_ROWS + COUNT(functions) };
    static double table[ROWS * MOST_SAMPLES];
    const size_t count = (size_t)scaled(MOST_SAMPLES), bytes = ROWS * count * sizeof *table;
    for (size_t i = 0; i < ARGUMENT_ROWS * count; i++)
        table[i] = random_argument(real);

    char source[sizeof kernel_source + 100];
    snprintf(source, sizeof source, "%s%s", real->macros, kernel_source);
    hd_kernel *kernel = NULL;
    assert_ok(hd_kernel_load(device, program_from_source(source), "evaluate", &kernel));
    const hd_view view = zeros(HD_TYPE(double), HD_DIM((int64_t)(ROWS * count)));
    assert_ok(hd_upload(stream, view, table, bytes));
    assert_ok(HD_LAUNCH(stream, keep(kernel), HD_RANGE((int64_t)count), view));
    assert_ok(hd_download(stream, table, bytes, view));

    size_t failures = 0;
    for (size_t i = 0; i < COUNT(functions); i++)
        failures += !keeps_bound(real, &functions[i], table, table + count,
                                 table + (ARGUMENT_ROWS + i) * count, count);
    assert_int_equal(failures, 0);
}

TEST(float_functions_keep_their_bounds) {
    check_functions(&(precision){"#define REAL float\n#define NAMED(name) name##f\n", FLT_MANT_DIG,
                                 FLT_MIN_EXP, FLT_MAX_EXP});
}

TEST(double_functions_keep_their_bounds) {
    check_functions(&(precision){"#define REAL double\n#define NAMED(name) name\n", DBL_MANT_DIG, DBL_MIN_EXP,
                                 DBL_MAX_EXP});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(float_functions_keep_their_bounds),
        CASE(double_functions_keep_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
