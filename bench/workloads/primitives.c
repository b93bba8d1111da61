/* The building blocks of parallel programs. */
#include "describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- reduce ---- */

static void describe_reduce(bench_job *job, int32_t n) {
    bench_add_random(job, n, 0, 1);
    bench_add_output(job, HD_TYPE_F32, n / BENCH_REDUCE_BLOCK);
    bench_add_int(job, n);
    bench_set_line(job, n / BENCH_REDUCE_BLOCK * GROUP);
    job->operations = n;
}

static void reference_reduce(const bench_value *args) {
    const float *in = args[0].buffer;
    float *sums = args[1].buffer;
    for (int32_t block = 0; block < args[2].i / BENCH_REDUCE_BLOCK; block++) {
        double sum = 0;
        for (int32_t i = 0; i < BENCH_REDUCE_BLOCK; i++)
            sum += *in++;
        sums[block] = (float)sum;
    }
}

const bench_workload bench_reduce_workload = {"reduce",        16 * MEBI,        64 * MEBI, 4096,
                                              describe_reduce, reference_reduce, 1e-5,      0};

/* ---- histogram ---- */

static void describe_histogram(bench_job *job, int32_t n) {
    enum { CHUNK = 16384 };
    uint8_t *bytes = bench_add_zeros(job, HD_TYPE_U8, n);
    uint64_t state = 1;
    for (int32_t i = 0; i < n; i++)
        bytes[i] = (uint8_t)(bench_next_random(&state) >> 24);
    bench_add_zeros(job, HD_TYPE_U32, 256);
    bench_update_last(job);
    bench_add_int(job, n);
    bench_add_int(job, CHUNK);
    bench_set_line(job, (n + CHUNK - 1) / CHUNK * GROUP);
    job->operations = n;
}

static void reference_histogram(const bench_value *args) {
    const uint8_t *in = args[0].buffer;
    uint32_t *bins = args[1].buffer;
    for (int32_t i = 0; i < args[2].i; i++)
        bins[in[i]]++;
}

const bench_workload bench_histogram_workload = {"histogram",        16 * MEBI,           256 * MEBI, 40000,
                                                 describe_histogram, reference_histogram, 0,          0};

/* ---- scan ---- */

static void describe_scan(bench_job *job, int32_t n) {
    bench_add_ints(job, n, 1000);
    bench_add_output(job, HD_TYPE_I32, n);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = n;
}

static void reference_scan(const bench_value *args) {
    const int32_t *in = args[0].buffer;
    int32_t *out = args[1].buffer;
    for (int32_t i = 0; i < args[2].i; i++)
        out[i] = in[i] + (i % BENCH_SCAN_BLOCK ? out[i - 1] : 0);
}

const bench_workload bench_scan_workload = {"scan",        8 * MEBI,       64 * MEBI, 1024,
                                            describe_scan, reference_scan, 0,         0};

/* ---- bitonic ---- */

static void describe_bitonic(bench_job *job, int32_t n) {
    bench_add_bits(job, HD_TYPE_U32, n);
    bench_add_output(job, HD_TYPE_U32, n);
    bench_add_int(job, n);
    bench_set_line(job, n / BENCH_SORT_BLOCK * GROUP);
    job->operations = 45.0 * n;
}

static int compare_keys(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void reference_bitonic(const bench_value *args) {
    uint32_t *keys = memcpy(args[1].buffer, args[0].buffer, (size_t)args[2].i * sizeof *keys);
    for (int32_t i = 0; i < args[2].i; i += BENCH_SORT_BLOCK)
        qsort(keys + i, BENCH_SORT_BLOCK, sizeof *keys, compare_keys);
}

const bench_workload bench_bitonic_workload = {"bitonic",         MEBI, 16 * MEBI, 1024, describe_bitonic,
                                               reference_bitonic, 0,    0};

/* ---- search ---- */

static void describe_search(bench_job *job, int32_t n) {
    /* Not near a power of two, at which the first steps of every search would share a cache set. */
    const int32_t key_count = n / 16 * 61 + 3;
    int32_t *keys = bench_add_ints(job, key_count, 16);
    for (int32_t i = 1; i < key_count; i++)
        keys[i] += keys[i - 1];
    bench_add_ints(job, n, keys[key_count - 1] + 16);
    bench_add_output(job, HD_TYPE_I32, n);
    bench_add_int(job, key_count);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 4 * log2(key_count) * n;
}

static void reference_search(const bench_value *args) {
    const int32_t *keys = args[0].buffer, *queries = args[1].buffer;
    int32_t *places = args[2].buffer;
    for (int32_t i = 0; i < args[4].i; i++) {
        int32_t less = 0;
        for (int32_t step = 1 << 29; step > 0; step /= 2)
            if (less + step <= args[3].i && keys[less + step - 1] < queries[i])
                less += step;
        places[i] = less;
    }
}

const bench_workload bench_search_workload = {"search",        MEBI / 4,         4 * MEBI, 1024,
                                              describe_search, reference_search, 0,        0};
