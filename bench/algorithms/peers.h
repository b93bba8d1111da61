/* The peers of the algorithms library. Each is a module, in which the benchmark finds the functions by name.
 */
#ifndef BENCH_ALGORITHMS_PEERS_H
#define BENCH_ALGORITHMS_PEERS_H

#include <stdint.h>

enum { BENCH_BYTE_BINS = 256, BENCH_INTEGER_BINS = 1000, BENCH_FLOAT_BINS = 100 };

/* A sort finds a copy of `in` in `out`. Counts are uint32_t, and the floats to count lie in [0, 1). */
typedef struct bench_operands {
    void *out;
    const void *in;
    int64_t count;
    void *stream; /* CUDA's, on a card */
} bench_operands;

typedef void bench_algorithm(const bench_operands *operands);

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
bench_algorithm bench_sum_i32, bench_sum_f32, bench_sum_f64, bench_max_f32, bench_min_i64, bench_scan_i32,
    bench_scan_f32, bench_scan_f64, bench_histogram_u8, bench_histogram_u32, bench_histogram_f32,
    bench_sort_u32, bench_sort_f32, bench_sort_u64, bench_sort_f64;
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
