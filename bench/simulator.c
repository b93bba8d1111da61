/* The simulator against oclgrind, and how its time and memory grow. Each figure has a process of its own: for
 * its memory, and because oclgrind takes the place of the OpenCL library. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OCLGRIND "/usr/bin/oclgrind"
#define ALL_CHECKS "sim,unwritten=on"

enum { MOST_ROUNDS = 5, TARGET_SPEEDUP = 30 };

typedef struct cost {
    double seconds;
    double extra_bytes;  /* the peak during a launch, over what was resident before */
    double output_bytes; /* of the buffers that the kernel writes */
} cost;

static void forget_peak(void) {
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file || fputs("5", file) < 0 || fclose(file) != 0)
        bench_fail("cannot reset the peak of resident memory");
}

void bench_simulator_child(char *const *arguments) {
    static bench_peers peers;
    const bool is_heddle = strcmp(arguments[0], OCLGRIND) != 0;
    if (is_heddle)
        bench_open_heddle(&peers, arguments[0]);
    else
        bench_open_opencl(&peers);
    const bench_peer *peer = &peers.items[0];
    if (!is_heddle && (peers.count != 1 || strcmp(peer->name, "Oclgrind") != 0))
        bench_fail("oclgrind did not take the place of the OpenCL library");

    bench_job job =
        bench_job_make(bench_find_workload(arguments[1]), (int32_t)strtol(arguments[2], NULL, 10));
    void *task = peer->kind->prepare(peer, &job, "int");
    cost found = {0};
    forget_peak();
    const int64_t before = bench_own_kibibytes("VmRSS");
    for (long round = 0; round < strtol(arguments[3], NULL, 10); round++) {
        const double start = bench_seconds();
        peer->kind->run(task);
        bench_keep_best(&found.seconds, bench_seconds() - start);
        if (round > 0)
            continue;
        found.extra_bytes = 1024 * (double)(bench_own_kibibytes("VmHWM") - before);
        bench_verify_task(peer, task, &job);
    }
    for (size_t i = 0; i < job.arg_count; i++) {
        found.output_bytes += job.args[i].expected ? (double)bench_arg_bytes(&job.args[i]) : 0;
    }
    peer->kind->discard(task);
    bench_job_free(&job);
    fwrite(&found, sizeof found, 1, stdout);
}

static cost measure(const bench_plan *plan, const char *runner, const char *kernel, int32_t size) {
    char *self = realpath(BENCH_SELF, NULL);
    char *size_text = bench_format("%d", size);
    char *rounds = bench_format("%d", plan->rounds < MOST_ROUNDS ? plan->rounds : MOST_ROUNDS);
    if (!self)
        bench_fail("cannot find this program");
    const char *const command[] = {OCLGRIND,  "--data-races", self, BENCH_SIMULATOR_CHILD, runner, kernel,
                                   size_text, rounds,         NULL};
    cost found;
    bench_wait_until_idle();
    bench_read_child(strcmp(runner, OCLGRIND) == 0 ? command : command + 2, &found, sizeof found);
    free(rounds);
    free(size_text);
    free(self);
    return found;
}

static void compare_with_oclgrind(const bench_plan *plan) {
    const int32_t size = plan->is_small ? 32 : 128;
    const cost own = measure(plan, ALL_CHECKS, "sgemm", size);
    printf("\nsgemm of %d x %d, with every check on (ms)\n", size, size);
    printf("%-34s %10.1f\n", ALL_CHECKS, 1e3 * own.seconds);
    printf("%-34s %10.1f\n", ALL_CHECKS ",mode=sequential",
           1e3 * measure(plan, ALL_CHECKS ",mode=sequential", "sgemm", size).seconds);
    if (access(OCLGRIND, X_OK) != 0) {
        puts("oclgrind, against which the target is set, is not installed (Debian: oclgrind)");
        return;
    }
    const cost peer = measure(plan, OCLGRIND, "sgemm", size);
    printf("%-34s %10.1f %8.1fx\n", "oclgrind --data-races", 1e3 * peer.seconds, peer.seconds / own.seconds);
    if (!plan->is_small)
        bench_print_target(peer.seconds >= TARGET_SPEEDUP * own.seconds, "%d times oclgrind's speed",
                           TARGET_SPEEDUP);
}

static void measure_growth(const bench_plan *plan) {
    static const struct {
        const char *kernel;
        int32_t sizes[2];
        int power; /* of the size, that the work goes with */
    } cases[] = {{"saxpy", {1 << 20, 10 << 20}, 1},
                 {"reduce", {1 << 18, 10 << 18}, 1},
                 {"histogram", {1 << 20, 10 << 20}, 1},
                 {"sgemm", {128, 272}, 3}};
    printf("\nThe simulator at ten times the work\n%-10s %9s %9s %7s %7s %12s %12s\n", "", "ms", "ms", "work",
           "time", "extra KiB", "extra KiB");
    bool is_linear = true;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const int32_t *sizes = cases[i].sizes;
        const cost small = measure(plan, ALL_CHECKS, cases[i].kernel, sizes[0]);
        const cost large = measure(plan, ALL_CHECKS, cases[i].kernel, sizes[1]);
        double work = 1;
        for (int axis = 0; axis < cases[i].power; axis++)
            work *= (double)sizes[1] / sizes[0];
        printf("%-10s %9.1f %9.1f %6.1fx %6.1fx %12.0f %12.0f", cases[i].kernel, 1e3 * small.seconds,
               1e3 * large.seconds, work, large.seconds / small.seconds, small.extra_bytes / 1024,
               large.extra_bytes / 1024);
        /* Below this, the threads' stacks are most of it. */
        if (large.output_bytes >= 1 << 20)
            printf("  %.1f bytes for each byte written", large.extra_bytes / large.output_bytes);
        putchar('\n');
        is_linear &= large.seconds <= 1.25 * work * small.seconds &&
                     large.extra_bytes <= 1.25 * work * small.extra_bytes;
    }
    bench_print_target(is_linear, "time and memory grow at most 1.25 times as much as the work");
}

void bench_measure_simulator(const bench_plan *plan) {
    compare_with_oclgrind(plan);
    if (!plan->is_small)
        measure_growth(plan);
}
