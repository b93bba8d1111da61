#include "describe.h"

extern const bench_workload bench_saxpy_workload, bench_mandelbrot_workload, bench_blackscholes_workload,
    bench_nbody_workload, bench_sgemm_workload, bench_stencil_workload, bench_transpose_workload,
    bench_reduce_workload, bench_histogram_workload, bench_spmv_workload, bench_blur_workload,
    bench_median_workload, bench_bitonic_workload, bench_scan_workload, bench_softmax_workload,
    bench_kmeans_workload, bench_pagerank_workload, bench_sha256_workload, bench_search_workload,
    bench_particles_workload, bench_heat_workload, bench_dotprod_workload;

const bench_workload *const bench_workloads[] = {
    &bench_saxpy_workload,     &bench_mandelbrot_workload, &bench_blackscholes_workload,
    &bench_nbody_workload,     &bench_sgemm_workload,      &bench_stencil_workload,
    &bench_transpose_workload, &bench_reduce_workload,     &bench_histogram_workload,
    &bench_spmv_workload,      &bench_blur_workload,       &bench_median_workload,
    &bench_bitonic_workload,   &bench_scan_workload,       &bench_softmax_workload,
    &bench_kmeans_workload,    &bench_pagerank_workload,   &bench_sha256_workload,
    &bench_search_workload,    &bench_particles_workload,  &bench_heat_workload,
    &bench_dotprod_workload};

const size_t bench_workload_count = sizeof bench_workloads / sizeof(bench_workload *);

static void describe_empty(bench_job *job, int32_t threads) {
    bench_add_int(job, threads);
    bench_set_line(job, threads);
}

const bench_workload bench_empty_workload = {"empty", MEBI, MEBI, GROUP, describe_empty, NULL, 0, 0};
