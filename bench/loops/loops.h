/* Each kernel's work as a C programmer would write it for the CPU, with OpenMP. These files become a module
 * for each instruction set, in which the benchmark finds the functions by name. */
#ifndef BENCH_LOOPS_LOOPS_H
#define BENCH_LOOPS_LOOPS_H

#include "../constants.h"
#include "../job.h"

#pragma GCC visibility push(default)
bench_function bench_loop_saxpy, bench_loop_mandelbrot, bench_loop_blackscholes, bench_loop_nbody,
    bench_loop_sgemm, bench_loop_stencil, bench_loop_transpose, bench_loop_reduce, bench_loop_histogram,
    bench_loop_spmv, bench_loop_blur, bench_loop_median, bench_loop_bitonic, bench_loop_scan,
    bench_loop_softmax, bench_loop_kmeans, bench_loop_pagerank, bench_loop_sha256, bench_loop_search,
    bench_loop_particles, bench_loop_heat, bench_loop_dotprod, bench_loop_empty;
bench_function bench_loop_read, bench_loop_copy, bench_loop_update, bench_loop_multiply_add;
#pragma GCC visibility pop

#endif
