/* Measures the math functions of each named device against MPFR, and fails if one is past its bound. It
 * prints TAP, and then the table of docs/math.md. */
#include "accuracy.h"

#include <heddle/heddle.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 1000000 };

static const precision precisions[] = {{"float", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP},
                                       {"double", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP}};

/* The arrays have a row of `count` for each function. */
typedef struct trial {
    const precision *real;
    size_t count;
    sample *samples;
    long double *truths;
} trial;

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        perror("math-accuracy");
        exit(EXIT_FAILURE);
    }
    return memory;
}

static trial prepare(const precision *real, size_t count) {
    const size_t total = function_count * count;
    const trial t = {real, count, allocate(total, sizeof(sample)), allocate(total, sizeof(long double))};
    for (size_t i = 0; i < total; i++) {
        t.samples[i] = sample_at(real, functions[i / count].arguments, i % count);
        t.truths[i] = true_value(real, i / count, t.samples[i]);
    }
    return t;
}

/* ---- On the device ---- */

/* The caller frees the results. */
static double *evaluate(const trial *t, hd_context *context, hd_device *device) {
    const bool is_single = is_float(t->real);
    const hd_type type = is_single ? HD_TYPE(float) : HD_TYPE(double);
    const size_t total = function_count * t->count, bytes = total * type.size;
    const char *const defines[] = {is_single ? NULL : "DOUBLE", NULL};
    hd_stream *stream = hd_device_stream(device);
    hd_program *program = NULL;
    hd_kernel *kernel = NULL;
    HD_CHECK(
        hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE, .defines = defines}, &program));
    HD_CHECK(hd_kernel_load(device, program, "evaluate", &kernel));

    double *doubles = allocate(total, sizeof *doubles);
    float *floats = allocate(total, sizeof *floats);
    void *packed = is_single ? (void *)floats : doubles;
    hd_view in[3], out;
    for (size_t a = 0; a < COUNT(in); a++) {
        for (size_t i = 0; i < total; i++) {
            doubles[i] = a == 0 ? t->samples[i].x : a == 1 ? t->samples[i].y : t->samples[i].z;
            floats[i] = (float)doubles[i];
        }
        HD_CHECK(hd_alloc(device, type, HD_DIM((int64_t)total), &in[a]));
        HD_CHECK(hd_upload(stream, in[a], packed, bytes));
    }
    HD_CHECK(hd_alloc(device, type, HD_DIM((int64_t)total), &out));
    HD_CHECK(HD_LAUNCH(stream, kernel, HD_RANGE((int64_t)t->count), out, in[0], in[1], in[2]));
    HD_CHECK(hd_download(stream, packed, bytes, out));
    for (size_t i = 0; is_single && i < total; i++)
        doubles[i] = floats[i];
    free(floats);
    HD_RELEASE(out.buffer, in[0].buffer, in[1].buffer, in[2].buffer, kernel, program);
    return doubles;
}

/* ---- The verdict ---- */

static bool is_special(long double value) {
    return value == 0 || !isfinite(value);
}

/* C's Annex F fixes such results as exp(0), pow(1, y) and tanh(infinity). */
static bool must_be_nearest(const function *f, sample at, long double truth, double nearest) {
    const bool has_special_argument = is_special(at.x) || (f->arguments >= ANY_TWO && is_special(at.y)) ||
                                      (f->arguments == POWER && at.x == 1);
    return f->ulps == 0 || is_special(truth) || (has_special_argument && truth == nearest);
}

/* Infinite for the wrong sign, and for any other result where only one will do. */
static double error_in_ulps(const precision *real, const function *f, sample at, long double truth,
                            double found) {
    const double nearest = rounded(real, truth);
    if (isnan(truth) || isnan(found))
        return isnan(truth) && isnan(found) ? 0 : INFINITY;
    /* Below zero, lgamma has roots that no known method resolves. */
    const bool is_absolute = strcmp(f->name, "lgamma") == 0 && at.x < 0;
    if (!signbit(found) != !signbit(truth) && !is_absolute)
        return INFINITY;
    if (must_be_nearest(f, at, truth, nearest) || (isinf(found) && isinf(nearest)))
        return found == nearest ? 0 : INFINITY;
    const long double value = isinf(found) ? ldexpl(copysign(1, found), real->exponent_end) : found;
    const long double size = fmaxl(fabsl(truth), is_absolute ? 1 : ldexpl(1, real->least_exponent - 1));
    return (double)ldexpl(fabsl(value - truth), real->digits - 1 - ilogbl(size));
}

/* Stores each function's worst error, and says whether all keep their bounds. */
static bool judge(const trial *t, const double *found, double *worst) {
    bool all_hold = true;
    for (size_t row = 0; row < function_count; row++) {
        const function *f = &functions[row];
        size_t failures = 0, at = row * t->count;
        for (size_t i = at; i < (row + 1) * t->count; i++) {
            const double error = error_in_ulps(t->real, f, t->samples[i], t->truths[i], found[i]);
            failures += error > f->ulps;
            at = error > worst[row] ? i : at;
            worst[row] = fmax(worst[row], error);
        }
        if (failures > 0)
            printf("# %s is past %g ulp %zu times, by up to %.3g: x = %a, y = %a, z = %a gave %a, not %a\n",
                   f->name, f->ulps, failures, worst[row], t->samples[at].x, t->samples[at].y,
                   t->samples[at].z, found[at], rounded(t->real, t->truths[at]));
        all_hold &= failures == 0;
    }
    return all_hold;
}

/* ---- The whole ---- */

typedef struct subject {
    const char *selector;
    hd_device *device;                /* NULL if the processor lacks its instructions */
    double *worst[COUNT(precisions)]; /* by function */
} subject;

/* Heddle is not asked, so that a bug in it cannot skip a device. */
static bool processor_lacks(const char *selector) {
    return (strstr(selector, "x86-64-v3") && !__builtin_cpu_supports("avx2")) ||
           (strstr(selector, "x86-64-v4") && !__builtin_cpu_supports("avx512vl"));
}

static void print_table(const subject *subjects, size_t count) {
    printf("\n| Function | Bound |");
    for (const subject *s = subjects; s < subjects + count; s++)
        if (s->device)
            printf(" `%s` |", s->selector);
    printf("\n|---|---|");
    for (const subject *s = subjects; s < subjects + count; s++)
        printf("%s", s->device ? "---|" : "");
    for (size_t row = 0; row < function_count; row++) {
        if (functions[row].ulps == 0)
            continue;
        printf("\n| `%s` | %g |", functions[row].name, functions[row].ulps);
        for (const subject *s = subjects; s < subjects + count; s++)
            if (s->device)
                printf(" %.1f / %.1f |", s->worst[0][row], s->worst[1][row]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    char *end = NULL;
    const long samples = argc > 2 ? strtol(argv[1], &end, 10) : 0;
    if (samples < SPECIAL_PAIRS || samples > MOST_SAMPLES || *end) {
        fprintf(stderr,
                "usage: math-accuracy SAMPLES SELECTOR...\nSAMPLES is for each function, from %d to %d\n",
                SPECIAL_PAIRS, MOST_SAMPLES);
        return 2;
    }
    const size_t count = (size_t)argc - 2;
    subject *subjects = allocate(count, sizeof *subjects);
    hd_context *context = NULL;
    HD_CHECK(hd_context_create(NULL, &context));
    for (size_t i = 0; i < count; i++) {
        subjects[i].selector = argv[i + 2];
        if (!processor_lacks(subjects[i].selector))
            HD_CHECK(hd_device_open(context, subjects[i].selector, &subjects[i].device));
    }

    int cases = 0, failures = 0;
    for (size_t p = 0; p < COUNT(precisions); p++) {
        const trial t = prepare(&precisions[p], (size_t)samples);
        for (subject *s = subjects; s < subjects + count; s++) {
            s->worst[p] = allocate(function_count, sizeof(double));
            double *found = s->device ? evaluate(&t, context, s->device) : NULL;
            const bool holds = !found || judge(&t, found, s->worst[p]);
            printf("%s %d - %s on %s%s\n", holds ? "ok" : "not ok", ++cases, t.real->name, s->selector,
                   found ? "" : " # SKIP this processor lacks those instructions");
            fflush(stdout);
            failures += !holds;
            free(found);
        }
        free(t.samples);
        free(t.truths);
    }
    printf("1..%d\n", cases);
    print_table(subjects, count);

    for (subject *s = subjects; s < subjects + count; s++) {
        for (size_t p = 0; p < COUNT(precisions); p++)
            free(s->worst[p]);
        hd_release(s->device);
    }
    free(subjects);
    hd_release(context);
    return failures > 0;
}
