/* Each kernel's work as a C programmer would write it for the CPU, with OpenMP. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include "job.h"

enum { BENCH_REDUCE_BLOCK = 512 }; /* the floats in one sum */

bench_function bench_loop_saxpy, bench_loop_mandelbrot, bench_loop_blackscholes, bench_loop_nbody,
    bench_loop_sgemm, bench_loop_stencil, bench_loop_transpose, bench_loop_reduce, bench_loop_histogram,
    bench_loop_spmv, bench_loop_empty;

#endif
