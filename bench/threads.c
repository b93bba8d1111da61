/* What the cpu device's workers gain, and what they cost while there is no work. */
#include "measure.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double LEAST_GAIN = 1.8;
/* The watching thread's own waking takes some of this. */
static const double MOST_IDLE_SECONDS = 0.2e-3;

enum { GRACE_MS = 10, WATCHED_MS = 200 };

static void open_with_threads(bench_peers *peers, const char *selector, int threads) {
    char *own_selector = bench_format("%s,threads=%d", selector, threads);
    bench_open_heddle(peers, own_selector);
    snprintf(peers->items[peers->count - 1].name, sizeof peers->items->name, threads == 1 ? "one" : "two");
    free(own_selector);
}

void bench_measure_scaling(const bench_plan *plan, hd_device *device) {
    /* Those with over ten operations to a byte. */
    static const char *const kernels[] = {"mandelbrot", "nbody", "sgemm", "blur", "kmeans", "sha256"};
    hd_device_info info;
    HD_CHECK(hd_device_get_info(device, &info));
    if (strcmp(info.kind, "cpu") != 0 || info.compute_units < 2 || strstr(plan->selector, "threads=")) {
        puts("\nTwo threads are timed against one only on a cpu device with two cores and no threads= "
             "option.");
        return;
    }
    static bench_peers peers;
    open_with_threads(&peers, plan->selector, 2);
    open_with_threads(&peers, plan->selector, 1);
    bench_print_heading_with(&peers, "Heddle with two threads and with one (ms)", "Gain over");
    double least = INFINITY;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        const bench_workload *workload = bench_find_workload(kernels[i]);
        const bench_times times = bench_time_workload(
            plan, &peers, workload, plan->is_small ? workload->small_size : workload->size, 1);
        const double *two = times.seconds[0], *one = times.seconds[1];
        const double gain = sqrt(one[0] / two[0] * one[1] / two[1]);
        bench_print_row_with(&peers, kernels[i], &times, 1e-3, (const double[]){1, gain});
        least = fmin(least, gain);
    }
    if (!plan->is_small)
        bench_print_target(least >= LEAST_GAIN, "two threads %.1f times as fast as one, on each", LEAST_GAIN);
    for (size_t i = 0; i < peers.count; i++)
        HD_RELEASE((hd_device *)peers.items[i].state);
}

static void sleep_for(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

void bench_measure_idling(const bench_plan *plan, const bench_peer *heddle) {
    const bench_workload *workload = bench_find_workload("mandelbrot");
    bench_job job = bench_job_make(workload, plan->is_small ? workload->small_size : workload->size);
    void *task = heddle->kind->prepare(heddle, &job, heddle->kind->index_types[0]);
    double *used = bench_allocate((size_t)plan->rounds, sizeof *used);
    heddle->kind->run(task);
    for (int round = 0; round < plan->rounds; round++) {
        bench_wait_until_idle();
        heddle->kind->run(task);
        sleep_for(GRACE_MS);
        const double before = bench_processor_seconds();
        sleep_for(WATCHED_MS);
        used[round] = bench_processor_seconds() - before;
    }
    const double median = bench_median(used, (size_t)plan->rounds);
    printf("\nProcessor time in %d ms, from %d ms after a launch's end, median: %.3f ms\n", WATCHED_MS,
           GRACE_MS, median * 1e3);
    if (!plan->is_small)
        bench_print_target(median <= MOST_IDLE_SECONDS, "idle workers use none (under %.1f ms)",
                           MOST_IDLE_SECONDS * 1e3);
    free(used);
    heddle->kind->discard(task);
    bench_job_free(&job);
}
