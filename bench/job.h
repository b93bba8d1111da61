/* The work that every peer is given: a kernel's name, a grid, arguments, and the results to expect. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <heddle/types.h>

#include <stdbool.h>

enum { BENCH_MAX_ARGS = 8 };

typedef union bench_value {
    void *buffer;
    int32_t i;
    float f;
} bench_value;

typedef struct bench_arg {
    hd_type_kind type; /* I32, U32, U8, F32 or F64 */
    size_t count;      /* of a buffer's elements; zero for a scalar */
    bench_value value; /* a buffer's contents before the first run */
    void *expected;    /* and after it; NULL for an input */
    bool is_updated;   /* a result that is also read */
} bench_arg;

typedef struct bench_job bench_job;

/* Does a kernel's work on the host, given the kernel's arguments. */
typedef void bench_function(const bench_value *args);

typedef struct bench_workload {
    const char *name;
    int32_t size, card_size, small_size; /* what `describe` is given: for a CPU, a GPU and a check */
    void (*describe)(bench_job *job, int32_t size);
    bench_function *reference; /* plain and in double precision */
    double tolerance;          /* as a share of 1 + |expected| */
    double stray_share;        /* of the elements that may lie outside the tolerance */
} bench_workload;

struct bench_job {
    const bench_workload *workload;
    hd_dim range, group;
    double operations; /* about how many the work needs, on 32-bit values; a multiply-add is two */
    size_t arg_count;
    bench_arg args[BENCH_MAX_ARGS];
};

extern const bench_workload *const bench_workloads[], bench_empty_workload;
extern const size_t bench_workload_count;

/* NULL if there is none of that name. */
const bench_workload *bench_find_workload(const char *name);

/* Makes the inputs and computes the expected results. */
bench_job bench_job_make(const bench_workload *workload, int32_t size);
void bench_job_free(bench_job *job);

size_t bench_arg_bytes(const bench_arg *arg);
/* The least that a run moves: each buffer once, or twice if it is updated. */
double bench_job_bytes(const bench_job *job);
/* Ends the benchmark unless `result`, from the named peer, is what the job expects of that argument. */
void bench_job_verify(const bench_job *job, size_t arg_index, const void *result, const char *peer);

#endif
