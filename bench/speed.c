/* Times of launch and wait, with the data in place and the code compiled. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EMPTY_LAUNCHES = 1001 };

/* The first run is not timed: it wakes the peer's threads and brings its buffers back into the caches. */
static double time_task(const bench_peer *peer, void *task, size_t runs) {
    double *seconds = bench_allocate(runs, sizeof *seconds);
    bench_wait_until_idle();
    peer->kind->run(task);
    for (size_t i = 0; i < runs; i++) {
        const double start = bench_seconds();
        peer->kind->run(task);
        seconds[i] = bench_seconds() - start;
    }
    const double median = bench_median(seconds, runs);
    free(seconds);
    return median;
}

/* Every peer takes a turn in every round, so that a busy spell on the machine falls on all of them. */
bench_times bench_time_job(const bench_plan *plan, const bench_peers *peers, const bench_workload *workload,
                           int32_t size, size_t runs) {
    bench_job job = bench_job_make(workload, size);
    void *tasks[BENCH_MAX_PEERS][BENCH_MAX_INDEX_TYPES] = {{0}};
    bench_times best = {0};
    for (int round = 0; round < plan->rounds; round++) {
        for (size_t i = 0; i < peers->count; i++) {
            const bench_peer *peer = &peers->items[i];
            for (size_t type = 0; type < peer->kind->index_type_count; type++) {
                if (round == 0) {
                    tasks[i][type] = peer->kind->prepare(peer, &job, peer->kind->index_types[type]);
                    peer->kind->run(tasks[i][type]);
                    bench_verify_task(peer, tasks[i][type], &job);
                }
                bench_keep_best(&best.seconds[i][type], time_task(peer, tasks[i][type], runs));
            }
        }
    }
    for (size_t i = 0; i < peers->count; i++)
        for (size_t type = 0; type < peers->items[i].kind->index_type_count; type++)
            peers->items[i].kind->discard(tasks[i][type]);
    bench_job_free(&job);
    return best;
}

void bench_measure_kernels(const bench_plan *plan, const bench_peers *peers,
                           const bench_workload *const *chosen, size_t count) {
    double means[BENCH_MAX_PEERS];
    for (size_t i = 0; i < BENCH_MAX_PEERS; i++)
        means[i] = 1;
    bench_print_heading(peers, "Kernels, results verified (ms)");
    for (size_t k = 0; k < count; k++) {
        const bench_times times = bench_time_job(plan, peers, chosen[k],
                                                 plan->is_small ? chosen[k]->small_size : chosen[k]->size, 1);
        bench_print_row(peers, chosen[k]->name, &times, 1e-3);
        for (size_t i = 1; i < peers->count; i++)
            means[i] *= pow(bench_speedup(&times, i), 1.0 / (double)count);
    }
    bench_print_ratios(peers, "geometric mean", means);
    const bench_peer *pocl = bench_find_peer(peers, BENCH_POCL);
    if (pocl && count == bench_workload_count && !plan->is_small)
        bench_print_target(means[pocl - peers->items] >= 2, "twice PoCL's speed as the geometric mean");
}

void bench_measure_launches(const bench_plan *plan, const bench_peers *peers) {
    const bench_workload *empty = &bench_empty_workload;
    const size_t runs = plan->is_small ? 3 : EMPTY_LAUNCHES;
    bench_print_heading(peers, "Empty launch and wait, median (us)");
    const bench_times one_group = bench_time_job(plan, peers, empty, empty->small_size, runs);
    bench_print_row(peers, "one group", &one_group, 1e-6);
    const bench_times many_groups = bench_time_job(plan, peers, empty, empty->size, runs);
    bench_print_row(peers, "4,096 groups", &many_groups, 1e-6);
    const bench_peer *pocl = bench_find_peer(peers, BENCH_POCL);
    if (pocl && !plan->is_small)
        bench_print_target(bench_speedup(&one_group, (size_t)(pocl - peers->items)) >= 5,
                           "one group in a fifth of PoCL's time");
}
