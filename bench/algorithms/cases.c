#include "cases.h"

#include "../support.h"
#include "peers.h"

#include <math.h>
#include <string.h>

const bench_case bench_cases[] = {
    {"sum_i32", BENCH_REDUCE, HD_TYPE_I32, HD_OP_SUM, 0},
    {"sum_f32", BENCH_REDUCE, HD_TYPE_F32, HD_OP_SUM, 0},
    {"sum_f64", BENCH_REDUCE, HD_TYPE_F64, HD_OP_SUM, 0},
    {"max_f32", BENCH_REDUCE, HD_TYPE_F32, HD_OP_MAX, 0},
    {"min_i64", BENCH_REDUCE, HD_TYPE_I64, HD_OP_MIN, 0},
    {"scan_i32", BENCH_SCAN, HD_TYPE_I32, HD_OP_SUM, 0},
    {"scan_f32", BENCH_SCAN, HD_TYPE_F32, HD_OP_SUM, 0},
    {"scan_f64", BENCH_SCAN, HD_TYPE_F64, HD_OP_SUM, 0},
    {"histogram_u8", BENCH_HISTOGRAM, HD_TYPE_U8, HD_OP_SUM, BENCH_BYTE_BINS},
    {"histogram_u32", BENCH_HISTOGRAM, HD_TYPE_U32, HD_OP_SUM, BENCH_INTEGER_BINS},
    {"histogram_f32", BENCH_HISTOGRAM, HD_TYPE_F32, HD_OP_SUM, BENCH_FLOAT_BINS},
    {"sort_u32", BENCH_SORT, HD_TYPE_U32, HD_OP_SUM, 0},
    {"sort_f32", BENCH_SORT, HD_TYPE_F32, HD_OP_SUM, 0},
    {"sort_u64", BENCH_SORT, HD_TYPE_U64, HD_OP_SUM, 0},
    {"sort_f64", BENCH_SORT, HD_TYPE_F64, HD_OP_SUM, 0},
};

const size_t bench_case_count = sizeof bench_cases / sizeof *bench_cases;

static bool is_float(const bench_case *of) {
    return of->kind == HD_TYPE_F32 || of->kind == HD_TYPE_F64;
}

/* Floats to sort are normal, and others uniform. A few of the integers to count are in no bin. */
bench_data bench_make_data(const bench_case *of, hd_device *device, int64_t count) {
    bench_data data = {.of = of, .stream = hd_device_stream(device)};
    const hd_type type = hd_type_scalar(of->kind);
    hd_random_desc random = {.seed = 1};
    if (of->family == BENCH_SORT && is_float(of))
        random.distribution = HD_DISTRIBUTION_NORMAL;
    if (of->family == BENCH_HISTOGRAM && of->kind == HD_TYPE_U32)
        random.upper = HD_ARG(of->bins + 10);
    HD_CHECK(hd_alloc(device, type, HD_DIM(count), &data.in));
    HD_CHECK(
        hd_fill_random(data.stream, type.size == 1 ? hd_cast(data.in, HD_TYPE(uint32_t)) : data.in, &random));
    if (of->family == BENCH_HISTOGRAM)
        HD_CHECK(hd_alloc(device, HD_TYPE(uint32_t), HD_DIM(of->bins), &data.out));
    else
        HD_CHECK(hd_alloc(device, type, HD_DIM(of->family == BENCH_REDUCE ? 1 : count), &data.out));
    return data;
}

void bench_reset_data(const bench_data *data) {
    HD_CHECK(data->of->family == BENCH_SORT ? hd_copy(data->stream, data->out, data->in)
                                            : hd_fill(data->stream, data->out, &(uint64_t){0}));
    HD_CHECK(hd_stream_wait(data->stream));
}

void bench_run_heddle(const bench_data *data) {
    const bench_case *of = data->of;
    const hd_histogram_desc bins = {.upper = HD_ARG(is_float(of) ? 1 : of->bins)};
    HD_CHECK(of->family == BENCH_REDUCE
                 ? hd_reduce(data->stream, data->out, data->in, &(hd_reduce_desc){.op = of->op})
             : of->family == BENCH_SCAN ? hd_scan(data->stream, data->out, data->in, NULL)
             : of->family == BENCH_SORT ? hd_sort(data->stream, data->out, NULL)
                                        : hd_histogram(data->stream, data->out, data->in, &bins));
}

/* ---- Checks ---- */

typedef struct array {
    hd_type type;
    int64_t count;
    void *data;
} array;

static array fetch(hd_stream *stream, hd_view view) {
    const array fetched = {view.type, view.size.x, bench_allocate(1, hd_view_bytes(view))};
    HD_CHECK(hd_download(stream, fetched.data, hd_view_bytes(view), view));
    return fetched;
}

static long double value_at(array from, int64_t i) {
    switch (from.type.kind) {
    case HD_TYPE_U8:
        return ((const uint8_t *)from.data)[i];
    case HD_TYPE_I64:
        return (long double)((const int64_t *)from.data)[i];
    case HD_TYPE_U64:
        return (long double)((const uint64_t *)from.data)[i];
    case HD_TYPE_F32:
        return (long double)((const float *)from.data)[i];
    case HD_TYPE_F64:
        return (long double)((const double *)from.data)[i];
    default: /* sums wrap, so the sign does not matter */
        return ((const uint32_t *)from.data)[i];
    }
}

/* A float sum is only as good as its grouping, and a peer's may be one long chain for each lane. */
static bool is_sum(const bench_case *of, long double got, long double exact) {
    if (!is_float(of))
        return got == (uint32_t)(uint64_t)exact;
    return fabsl(got - exact) <= exact * (of->kind == HD_TYPE_F32 ? 1e-3L : 1e-11L);
}

static bool is_folded(const bench_case *of, array out, array in) {
    long double exact = value_at(in, 0);
    for (int64_t i = 1; i < in.count; i++) {
        const long double value = value_at(in, i);
        if (of->family == BENCH_SCAN && !is_sum(of, value_at(out, i - 1), exact))
            return false;
        exact = of->op == HD_OP_SUM                        ? exact + value
                : (value < exact) == (of->op == HD_OP_MIN) ? value
                                                           : exact;
    }
    return of->op == HD_OP_SUM ? is_sum(of, value_at(out, out.count - 1), exact) : value_at(out, 0) == exact;
}

/* A float next to an edge may round into either bin. */
static bool is_counted(const bench_case *of, array out, array in) {
    int64_t *counts = bench_allocate((size_t)of->bins, sizeof *counts), strays = 0;
    for (int64_t i = 0; i < in.count; i++) {
        const double place = (double)value_at(in, i) * (is_float(of) ? of->bins : 1);
        if (place < of->bins)
            counts[(int32_t)place]++;
    }
    for (int32_t bin = 0; bin < of->bins; bin++)
        strays += llabs(counts[bin] - (int64_t)value_at(out, bin));
    free(counts);
    return strays <= (is_float(of) ? 2 + in.count / 10000 : 0);
}

/* The same for any order of the same elements, and for hardly anything else. */
static uint64_t fingerprint(array of) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < of.count; i++) {
        const uint64_t bits = of.type.size == sizeof(uint32_t) ? ((const uint32_t *)of.data)[i]
                                                               : ((const uint64_t *)of.data)[i];
        const uint64_t mixed = bits * 0x9e3779b97f4a7c15U;
        sum += mixed ^ mixed >> 29;
    }
    return sum;
}

static bool is_sorted(array out, array in) {
    for (int64_t i = 1; i < out.count; i++)
        if (value_at(out, i - 1) > value_at(out, i))
            return false;
    return fingerprint(out) == fingerprint(in);
}

void bench_verify_data(const bench_data *data, const char *peer) {
    const bench_case *of = data->of;
    const array out = fetch(data->stream, data->out), in = fetch(data->stream, data->in);
    if (of->family == BENCH_SORT        ? !is_sorted(out, in)
        : of->family == BENCH_HISTOGRAM ? !is_counted(of, out, in)
                                        : !is_folded(of, out, in))
        bench_fail("%s gave a wrong result for %s", peer, of->name);
    free(in.data);
    free(out.data);
}
