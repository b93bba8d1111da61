/* The calls of the algorithms library that are timed, with their inputs and a plain check of their results.
 */
#ifndef BENCH_ALGORITHMS_CASES_H
#define BENCH_ALGORITHMS_CASES_H

#include <heddle/algorithms.h>

typedef enum bench_family { BENCH_REDUCE, BENCH_SCAN, BENCH_HISTOGRAM, BENCH_SORT } bench_family;

typedef struct bench_case {
    const char *name;
    bench_family family;
    hd_type_kind kind;
    hd_op op;
    int32_t bins;
} bench_case;

extern const bench_case bench_cases[];
extern const size_t bench_case_count;

typedef struct bench_data {
    const bench_case *of;
    hd_stream *stream;
    hd_view out, in;
} bench_data;

bench_data bench_make_data(const bench_case *of, hd_device *device, int64_t count);
/* Blocks to undo the last run. */
void bench_reset_data(const bench_data *data);
/* Only queues it. */
void bench_run_heddle(const bench_data *data);
/* Ends the benchmark if the result is wrong. */
void bench_verify_data(const bench_data *data, const char *peer);

#endif
