/* The first kernels as CUDA source against their C versions, on the same device. */
#include "measure.h"
#include "support.h"

#include <math.h>

enum { AS_C, AS_CUDA };
enum { INT_INDICES = 0, CUDA_KERNELS = 10, RUNS = 3 };

static const double LARGEST_RATIO = 1.1;

void bench_measure_cuda_source(const bench_plan *plan) {
    static bench_peers peers;
    bench_open_heddle(&peers, plan->selector);
    bench_open_cuda_source(&peers);
    /* CUDA's positions have 32 bits, so only the C with `int` runs. */
    static bench_peer_kind with_int;
    with_int = *peers.items[AS_C].kind;
    with_int.index_type_count = 1;
    peers.items[AS_C].kind = &with_int;

    bench_print_heading_with(&peers, "Kernels as CUDA source, results verified (ms)", "time over the C's");
    double mean = 1, highest = 0;
    const char *slowest = "";
    for (size_t k = 0; k < CUDA_KERNELS; k++) {
        const bench_workload *workload = bench_workloads[k];
        const int32_t size = plan->is_small ? workload->small_size : workload->size;
        const bench_times times = bench_time_workload(plan, &peers, workload, size, RUNS);
        const double ratio = times.seconds[AS_CUDA][0] / times.seconds[AS_C][INT_INDICES];
        bench_print_row_with(&peers, workload->name, &times, 1e-3, (const double[]){[AS_CUDA] = ratio});
        mean *= pow(ratio, 1.0 / CUDA_KERNELS);
        slowest = ratio > highest ? workload->name : slowest;
        highest = fmax(highest, ratio);
    }
    bench_print_ratios(&peers, "geometric mean", (const double[]){[AS_CUDA] = mean});
    if (!plan->is_small)
        bench_print_target(highest <= LARGEST_RATIO,
                           "each within %.1f times its C version's time (%s takes %.2f)", LARGEST_RATIO,
                           slowest, highest);
    hd_device *device = peers.items[AS_C].state;
    HD_RELEASE(device);
}
