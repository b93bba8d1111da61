/* Times on an NVIDIA card: Heddle's cuda device against nvcc's code and bare driver calls. */
#include "measure.h"
#include "support.h"
#include "table.h"
#include "toolkit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_RATIO 1.05
#define LARGEST_EXCESS_SECONDS 1e-6
/* Long enough that the first launch's latency and the wait are lost in it. */
#define KERNEL_BURST_SECONDS 0.05

enum { HEDDLE, NVCC, PEER_COUNT };
enum { TYPE_COUNT = BENCH_MAX_INDEX_TYPES, CELL_WIDTH = 10 };
enum {
    MOST_KERNEL_LAUNCHES = 500,
    /* Few enough that the driver's queue never fills, which would make a call wait for the card. */
    QUEUED_LAUNCHES = 100,
    LAUNCH_SAMPLES = 101,
};

/* One job, ready on every peer with every index type. */
typedef struct contest {
    const bench_plan *plan;
    const bench_peers *peers;
    void *tasks[PEER_COUNT][TYPE_COUNT];
} contest;

/* What is timed in one turn: the median of `samples` bursts, per launch. */
typedef struct turn {
    size_t launches, samples;
    bool omits_wait;
} turn;

/* ---- Timing ---- */

static contest start_contest(const bench_plan *plan, const bench_peers *peers, const bench_workload *workload,
                             int32_t size) {
    contest self = {.plan = plan, .peers = peers};
    bench_job job = bench_job_make(workload, size);
    for (size_t i = 0; i < peers->count; i++) {
        const bench_peer *peer = &peers->items[i];
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            self.tasks[i][type] = peer->kind->prepare(peer, &job, peer->kind->index_types[type]);
            peer->kind->run(self.tasks[i][type]);
            bench_verify_task(peer, self.tasks[i][type], &job);
        }
    }
    bench_job_free(&job);
    return self;
}

static void end_contest(const contest *self) {
    for (size_t i = 0; i < self->peers->count; i++)
        for (size_t type = 0; type < TYPE_COUNT; type++)
            self->peers->items[i].kind->discard(self->tasks[i][type]);
}

/* The first burst is not timed: it raises the card's clocks, and gives the cache to this task's buffers. */
static double time_turn(const bench_peer *peer, void *task, turn rule) {
    double *seconds = bench_allocate(rule.samples, sizeof *seconds);
    peer->kind->run_burst(task, rule.launches);
    for (size_t i = 0; i < rule.samples; i++) {
        const bench_burst burst = peer->kind->run_burst(task, rule.launches);
        seconds[i] = (rule.omits_wait ? burst.until_queued : burst.until_done) / (double)rule.launches;
    }
    const double median = bench_median(seconds, rule.samples);
    free(seconds);
    return median;
}

/* The peers take turns at going first, since a card slows as it warms. */
static bench_times time_rounds(const contest *self, turn rule) {
    if (self->plan->is_small) {
        rule.launches = rule.launches > 1 ? 2 : 1;
        rule.samples = 1;
    }
    bench_times best = {0};
    const size_t peer_count = self->peers->count;
    for (size_t round = 0; round < (size_t)self->plan->rounds; round++) {
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            for (size_t place = 0; place < peer_count; place++) {
                const size_t i = (place + round) % peer_count;
                bench_keep_best(&best.seconds[i][type],
                                time_turn(&self->peers->items[i], self->tasks[i][type], rule));
            }
        }
    }
    return best;
}

static turn kernel_turn(const contest *self) {
    const double once = time_turn(&self->peers->items[HEDDLE], self->tasks[HEDDLE][0], (turn){1, 1, false});
    return (turn){(size_t)fmin(ceil(KERNEL_BURST_SECONDS / once) + 1, MOST_KERNEL_LAUNCHES), 1, false};
}

/* ---- Printing ---- */

static bool can_compare(const bench_plan *plan, const bench_peers *peers) {
    return !plan->is_test_driver && peers->count == PEER_COUNT;
}

static void print_heading(const bench_peers *peers, const char *title, const char *rival,
                          const char *figure) {
    printf("\n%s\n%24s", title, "");
    for (size_t type = 0; type < TYPE_COUNT; type++)
        printf("%*s", 3 * CELL_WIDTH, peers->items[HEDDLE].kind->index_types[type]);
    printf("\n%24s", "");
    for (size_t type = 0; type < TYPE_COUNT; type++)
        printf("%*s%*s%*s", CELL_WIDTH, BENCH_HEDDLE, CELL_WIDTH, rival, CELL_WIDTH, figure);
    putchar('\n');
}

static void print_cell(bool is_known, int decimals, double value) {
    if (is_known)
        printf("%*.*f", CELL_WIDTH, decimals, value);
    else
        printf("%*s", CELL_WIDTH, "-");
}

/* Times are in microseconds. `figures` compares the two peers, by index type. */
static void print_row(const contest *self, const char *label, const bench_times *times,
                      const double *figures) {
    printf("%-24s", label);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        for (size_t i = 0; i < PEER_COUNT; i++)
            print_cell(!self->plan->is_test_driver && i < self->peers->count, 2,
                       times->seconds[i][type] * 1e6);
        print_cell(can_compare(self->plan, self->peers), 3, figures[type]);
    }
    putchar('\n');
    fflush(stdout);
}

/* ---- The parts ---- */

void bench_open_card(bench_plan *plan, bench_peers *peers) {
    hd_device_info info;
    HD_CHECK(hd_device_get_info(peers->items[HEDDLE].state, &info));
    plan->is_test_driver = strstr(info.name, "Heddle test driver") != NULL;
    if (plan->is_test_driver) {
        plan->is_small = true;
        plan->rounds = 1;
    }
    bench_open_nvcc(peers, plan->is_test_driver);

    printf("%-10s %s\n", "Device", info.name);
    for (size_t i = 0; i < peers->count; i++)
        printf("%-10s %s\n", peers->items[i].name, peers->items[i].description);
    if (peers->count < PEER_COUNT)
        printf("%-10s %s\n", "Lacking", "nvcc and ptxas, which were sought " BENCH_TOOLKIT_PLACES);
    if (plan->is_test_driver)
        puts("The test driver interprets PTX. Results are verified on small inputs, and no time is printed.");
    else if (plan->is_small)
        puts("The inputs are small, so the times mean nothing.");
    else
        printf("Best of %d interleaved rounds.\n", plan->rounds);
}

void bench_measure_card_kernels(const bench_plan *plan, const bench_peers *peers,
                                const bench_workload *const *chosen, size_t count) {
    double means[TYPE_COUNT] = {1, 1};
    print_heading(peers, "Kernels, results verified (us)", BENCH_NVCC, "ratio");
    for (size_t k = 0; k < count; k++) {
        const contest self = start_contest(plan, peers, chosen[k],
                                           plan->is_small ? chosen[k]->small_size : chosen[k]->card_size);
        const bench_times times = time_rounds(&self, kernel_turn(&self));
        double ratios[TYPE_COUNT] = {0};
        for (size_t type = 0; can_compare(plan, peers) && type < TYPE_COUNT; type++) {
            ratios[type] = times.seconds[HEDDLE][type] / times.seconds[NVCC][type];
            means[type] *= pow(ratios[type], 1.0 / (double)count);
        }
        print_row(&self, chosen[k]->name, &times, ratios);
        end_contest(&self);
    }
    if (!can_compare(plan, peers))
        return;
    printf("%-24s%*.3f%*.3f\n", "geometric mean", 3 * CELL_WIDTH, means[0], 3 * CELL_WIDTH, means[1]);
    if (count == bench_workload_count && !plan->is_small)
        bench_print_target(fmax(means[0], means[1]) <= LARGEST_RATIO,
                           "within %.2f times nvcc's time as the geometric mean, with each index type",
                           LARGEST_RATIO);
}

/* Prints a row, and returns the most that Heddle takes beyond the bare calls. */
static double measure_excess(const contest *self, const char *label, turn rule) {
    const bench_times times = time_rounds(self, rule);
    double excess[TYPE_COUNT];
    for (size_t type = 0; type < TYPE_COUNT; type++)
        excess[type] = (times.seconds[HEDDLE][type] - times.seconds[NVCC][type]) * 1e6;
    print_row(self, label, &times, excess);
    return fmax(excess[0], excess[1]) * 1e-6;
}

void bench_measure_card_launches(const bench_plan *plan, const bench_peers *peers) {
    /* saxpy has buffers, which Heddle checks and holds on every launch. */
    const bench_workload *empty = &bench_empty_workload, *saxpy = bench_find_workload("saxpy");
    const contest contests[] = {start_contest(plan, peers, empty, empty->small_size),
                                start_contest(plan, peers, saxpy, saxpy->small_size)};
    const turn queue = {QUEUED_LAUNCHES, LAUNCH_SAMPLES, true}, queue_and_wait = {1, LAUNCH_SAMPLES, false};
    print_heading(peers, "Launch cost against a bare cuLaunchKernel, median (us)", "bare", "excess");
    double excess = measure_excess(&contests[0], "empty", queue);
    excess = fmax(excess, measure_excess(&contests[1], "saxpy", queue));
    measure_excess(&contests[0], "empty, with a wait", queue_and_wait);
    end_contest(&contests[0]);
    end_contest(&contests[1]);
    if (can_compare(plan, peers) && !plan->is_small)
        bench_print_target(excess <= LARGEST_EXCESS_SECONDS, "a launch within %g us of a bare cuLaunchKernel",
                           LARGEST_EXCESS_SECONDS * 1e6);
}
