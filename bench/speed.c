/* Times of launch and wait, with the data in place and the code compiled. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include <stdlib.h>

enum { EMPTY_LAUNCHES = 1001, SLOW_ROUNDS = 2 };

/* A run this long gains nothing from a warm start, and a busy spell matters less to it. */
static const double SLOW_SECONDS = 0.1;

/* The first run is not timed: it wakes the peer's threads and brings its buffers back into the caches. */
static double time_task(const bench_peer *peer, void *task, size_t runs, bool is_slow) {
    double *seconds = bench_allocate(runs, sizeof *seconds);
    bench_wait_until_idle();
    if (!is_slow)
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
bench_times bench_time_job(const bench_plan *plan, const bench_peers *peers, const bench_job *job,
                           size_t runs) {
    void *tasks[BENCH_MAX_PEERS][BENCH_MAX_INDEX_TYPES] = {{0}};
    bench_times best = {0};
    for (int round = 0; round < plan->rounds; round++) {
        for (size_t i = 0; i < peers->count; i++) {
            const bench_peer *peer = &peers->items[i];
            for (size_t type = 0; type < peer->kind->index_type_count; type++) {
                if (round == 0) {
                    tasks[i][type] = peer->kind->prepare(peer, job, peer->kind->index_types[type]);
                    peer->kind->run(tasks[i][type]);
                    bench_verify_task(peer, tasks[i][type], job);
                }
                const bool is_slow = best.seconds[i][type] > SLOW_SECONDS;
                if (!is_slow || round < SLOW_ROUNDS)
                    bench_keep_best(&best.seconds[i][type], time_task(peer, tasks[i][type], runs, is_slow));
            }
        }
    }
    for (size_t i = 0; i < peers->count; i++)
        for (size_t type = 0; type < peers->items[i].kind->index_type_count; type++)
            peers->items[i].kind->discard(tasks[i][type]);
    return best;
}

bench_times bench_time_workload(const bench_plan *plan, const bench_peers *peers,
                                const bench_workload *workload, int32_t size, size_t runs) {
    bench_job job = bench_job_make(workload, size);
    const bench_times times = bench_time_job(plan, peers, &job, runs);
    bench_job_free(&job);
    return times;
}

void bench_measure_launches(const bench_plan *plan, const bench_peers *peers) {
    const bench_workload *empty = &bench_empty_workload;
    const size_t runs = plan->is_small ? 3 : EMPTY_LAUNCHES;
    bench_print_heading(peers, "Empty launch and wait, median (us)");
    const bench_times one_group = bench_time_workload(plan, peers, empty, empty->small_size, runs);
    bench_print_row(peers, "one group", &one_group, 1e-6);
    const bench_times many_groups = bench_time_workload(plan, peers, empty, empty->size, runs);
    bench_print_row(peers, "4,096 groups", &many_groups, 1e-6);
    if (plan->is_small)
        return;
    if (bench_find_peer(peers, BENCH_POCL))
        bench_print_target(bench_speedup_over(peers, BENCH_POCL, &one_group) >= 5,
                           "one group in a fifth of PoCL's time");
    if (bench_find_peer(peers, BENCH_INTEL)) {
        bench_print_target(bench_speedup_over(peers, BENCH_INTEL, &one_group) >= 3,
                           "one group in a third of Intel's time");
        bench_print_target(bench_speedup_over(peers, BENCH_INTEL, &many_groups) >= 3,
                           "4,096 groups in a third of Intel's time");
    }
}
