/* The machine's memory bandwidth and multiply-add peak. */
#include "measure.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ARRAY_BYTES = 64 << 20, STEPS = 1 << 20, SMALL_SHARE = 256, RUNS_IN_A_ROUND = 3 };

static double best_seconds(const bench_plan *plan, const char *name, const bench_value *args) {
    bench_function *loop = bench_find_openmp_loop(plan->is_held_to_avx2, name);
    double best = 0;
    bench_wait_until_idle();
    for (int run = 0; run < RUNS_IN_A_ROUND * plan->rounds; run++) {
        const double start = bench_seconds();
        loop(args);
        bench_keep_best(&best, bench_seconds() - start);
    }
    return best;
}

bench_limits bench_measure_limits(const bench_plan *plan) {
    static const struct {
        const char *name;
        int passes; /* over one array */
    } streams[] = {{"read", 2}, {"copy", 2}, {"update", 4}};
    const int32_t share = plan->is_small ? SMALL_SHARE : 1, bytes = ARRAY_BYTES / share;
    const bench_value arrays[] = {{.buffer = bench_allocate(1, (size_t)bytes)},
                                  {.buffer = bench_allocate(1, (size_t)bytes)},
                                  {.i = bytes}};
    bench_limits limits = {0};
    printf("\nThe machine's limits\n");
    for (size_t i = 0; i < sizeof streams / sizeof *streams; i++) {
        const double rate = (double)streams[i].passes * bytes / best_seconds(plan, streams[i].name, arrays);
        printf("%-24s%9.1f GB/s\n", streams[i].name, rate * 1e-9);
        limits.bytes_per_second = fmax(limits.bytes_per_second, rate);
    }
    free(arrays[0].buffer);
    free(arrays[1].buffer);

    double operations = 0;
    const bench_value chains[] = {{.buffer = &operations}, {.i = STEPS / share}, {.f = 0.5F}};
    const double seconds = best_seconds(plan, "multiply_add", chains);
    limits.operations_per_second = operations / (RUNS_IN_A_ROUND * plan->rounds) / seconds;
    printf("%-24s%9.1f GFLOP/s\n", "multiply-add", limits.operations_per_second * 1e-9);
    return limits;
}
