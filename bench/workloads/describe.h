/* How a workload states its inputs and grid. Arguments are added in the order of the kernel's parameters. */
#ifndef BENCH_WORKLOADS_DESCRIBE_H
#define BENCH_WORKLOADS_DESCRIBE_H

#include "../constants.h"
#include "../job.h"
#include "../support.h"

enum { GROUP = 256, TILE = 16, MEBI = 1 << 20 };

uint32_t bench_next_random(uint64_t *state);

void bench_add_int(bench_job *job, int32_t value);
void bench_add_float(bench_job *job, float value);

/* Buffers, which the job owns: of zeros, random floats, random integers below a limit, and random bits. */
void *bench_add_zeros(bench_job *job, hd_type_kind type, int32_t count);
float *bench_add_random(bench_job *job, int32_t count, float low, float high);
int32_t *bench_add_ints(bench_job *job, int32_t count, int32_t limit);
void bench_add_bits(bench_job *job, hd_type_kind type, int32_t count);

/* Marks the last buffer as a result: one that is written, or one that is read and written. */
void bench_expect_last(bench_job *job);
void bench_update_last(bench_job *job);
/* It starts as NaN or -1, so that an element that is never written is noticed. */
void bench_add_output(bench_job *job, hd_type_kind type, int32_t count);

void bench_set_line(bench_job *job, int32_t threads);
void bench_set_tiles(bench_job *job, int32_t width, int32_t height);

#endif
