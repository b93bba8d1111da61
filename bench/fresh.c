/* What can be measured only in a fresh process: cold starts, and Heddle's memory with no peer loaded. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include "base/io.h"
#include "base/process.h"

#include <heddle/heddle.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

enum { MOST_COLD_ROUNDS = 3, FLAT_KIB = 1024 };

static void run_child(const char *const *arguments, int output) {
    fflush(stdout);
    pid_t child;
    const int error = hd_process_start(arguments, (const int[]){-1, output, STDERR_FILENO}, 3, false, &child);
    if (error)
        bench_fail("cannot start %s: %s", arguments[0], strerror(error));
    if (hd_process_wait(child) != 0)
        bench_fail("the process for %s failed", arguments[1]);
}

/* ---- Source to first result ---- */

void bench_cold_child(char *const *arguments) {
    const char *selector = arguments[0], *peer_name = arguments[1], *kernel = arguments[2],
               *index_type = arguments[3];
    if (setenv("POCL_KERNEL_CACHE", "0", 1) != 0 || setenv("HEDDLE_CACHE_DIR", "off", 1) != 0)
        bench_fail("out of memory");
    static bench_peers peers;
    if (strcmp(peer_name, BENCH_HEDDLE) == 0)
        bench_open_heddle(&peers, selector);
    else
        bench_open_opencl(&peers);
    const bench_peer *peer = bench_find_peer(&peers, peer_name);
    const bench_workload *workload = bench_find_workload(kernel);
    if (!peer || !workload)
        bench_fail("there is no %s to run on %s", kernel, peer_name);

    /* Small, so that the time is the compiler's and not the kernel's. */
    bench_job job = bench_job_make(workload, workload->small_size);
    const double start = bench_seconds();
    void *task = peer->kind->prepare(peer, &job, index_type);
    peer->kind->run(task);
    const double seconds = bench_seconds() - start;
    bench_verify_task(peer, task, &job);
    peer->kind->discard(task);
    bench_job_free(&job);
    printf("%.9f\n", seconds);
}

static double time_cold_start(const bench_plan *plan, const bench_peer *peer, const char *kernel,
                              const char *index_type) {
    int output;
    hd_bytes text = {0};
    if (hd_memory_file("cold start", (hd_span){0}, &output) != 0)
        bench_fail("cannot make a file in memory");
    bench_wait_until_idle();
    run_child((const char *[]){SELF, BENCH_COLD_CHILD, plan->selector, peer->name, kernel, index_type, NULL},
              output);
    const double seconds =
        hd_read_memory_file(output, 4096, &text) == 0 ? strtod(hd_bytes_text(&text), NULL) : 0;
    if (!(seconds > 0))
        bench_fail("%s's cold start printed '%s', not a time", peer->name, hd_bytes_text(&text));
    hd_bytes_free(&text);
    close(output);
    return seconds;
}

static bench_times time_cold_starts(const bench_plan *plan, const bench_peers *peers, const char *kernel) {
    bench_times best = {0};
    for (int round = 0; round < plan->rounds && round < MOST_COLD_ROUNDS; round++) {
        for (size_t i = 0; i < peers->count; i++) {
            const bench_peer_kind *kind = peers->items[i].kind;
            for (size_t type = 0; kind->compiles_at_run_time && type < kind->index_type_count; type++)
                bench_keep_best(&best.seconds[i][type],
                                time_cold_start(plan, &peers->items[i], kernel, kind->index_types[type]));
        }
    }
    return best;
}

void bench_measure_cold_starts(const bench_plan *plan, const bench_peers *peers) {
    static const char *const kernels[] = {"saxpy", "sgemm"};
    const bench_peer *pocl = bench_find_peer(peers, BENCH_POCL);
    bool is_met = true;
    bench_print_heading(peers, "Source to first result, in a fresh process with no cache (ms)");
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        const bench_times times = time_cold_starts(plan, peers, kernels[i]);
        bench_print_row(peers, kernels[i], &times, 1e-3);
        is_met = is_met && pocl && bench_speedup(&times, (size_t)(pocl - peers->items)) >= 3;
    }
    if (pocl && !plan->is_small)
        bench_print_target(is_met, "both in a third of PoCL's time");
}

/* ---- Memory ---- */

static int64_t kibibytes(const char *field) {
    char *text = bench_proc_field("/proc/self/status", field);
    const int64_t value = strtoll(text, NULL, 10);
    free(text);
    return value;
}

static hd_kernel *load(hd_device *device, const char *name) {
    char *path = bench_format("%s/%s.c", BENCH_KERNEL_FOLDER, name);
    hd_program *program;
    hd_kernel *kernel;
    HD_CHECK(hd_program_create(hd_device_context(device), &(hd_program_desc){.path = path}, &program));
    HD_CHECK(hd_kernel_load(device, program, name, &kernel));
    HD_RELEASE(program);
    free(path);
    return kernel;
}

static void measure_ranges(hd_device *device, bool is_small) {
    enum { GROUP = 256, SMALLEST_LOG2 = 18, STEP_LOG2 = 6 };
    hd_stream *stream = hd_device_stream(device);
    hd_kernel *kernel = load(device, "footprint");
    hd_view in, counter;
    HD_CHECK(hd_alloc(device, HD_TYPE(uint32_t), HD_DIM(GROUP), &in));
    HD_CHECK(hd_alloc(device, HD_TYPE(uint64_t), HD_DIM(1), &counter));
    HD_CHECK(hd_fill(stream, in, &(uint32_t){1}));
    int64_t first = 0, peak = 0;
    for (int log2 = SMALLEST_LOG2; log2 <= (is_small ? 24 : 30); log2 += STEP_LOG2) {
        const int64_t range = INT64_C(1) << log2;
        uint64_t groups_run = 0;
        HD_CHECK(hd_fill(stream, counter, &groups_run));
        HD_CHECK(HD_LAUNCH(stream, kernel, HD_RANGE(range), in, counter));
        HD_CHECK(hd_download(stream, &groups_run, sizeof groups_run, counter));
        if (groups_run != (uint64_t)range / GROUP)
            bench_fail("footprint: %" PRIu64 " groups ran, not %" PRId64, groups_run, range / GROUP);
        peak = kibibytes("VmHWM");
        first = first ? first : peak;
        printf("peak after a launch of 2^%d threads %12" PRId64 "\n", log2, peak);
    }
    if (!is_small)
        bench_print_target(peak - first < FLAT_KIB, "the peak grows by under %d KiB", FLAT_KIB);
    HD_RELEASE(in.buffer, counter.buffer, kernel);
}

/* They are queued without waiting, and are too large to run inside the call. */
static void measure_many_launches(hd_device *device, bool is_small) {
    hd_stream *stream = hd_device_stream(device);
    hd_kernel *kernel = load(device, "empty");
    int64_t first = 0, resident = 0;
    for (int done = 0, goal = 10000; goal <= (is_small ? 10000 : 1000000); goal *= 10) {
        for (; done < goal; done++)
            HD_CHECK(HD_LAUNCH(stream, kernel, HD_RANGE(1 << 18), done));
        HD_CHECK(hd_stream_wait(stream));
        resident = kibibytes("VmRSS");
        first = first ? first : resident;
        printf("resident after %7d launches %16" PRId64 "\n", done, resident);
    }
    if (!is_small)
        bench_print_target(resident - first < FLAT_KIB, "resident memory grows by under %d KiB", FLAT_KIB);
    HD_RELEASE(kernel);
}

void bench_memory_child(char *const *arguments) {
    static bench_peers peers;
    const bool is_small = strcmp(arguments[1], "small") == 0;
    bench_open_heddle(&peers, arguments[0]);
    puts("\nHeddle's memory, in a fresh process (KiB)");
    measure_ranges(peers.items[0].state, is_small);
    measure_many_launches(peers.items[0].state, is_small);
}

void bench_measure_memory(const bench_plan *plan) {
    run_child(
        (const char *[]){SELF, BENCH_MEMORY_CHILD, plan->selector, plan->is_small ? "small" : "full", NULL},
        STDOUT_FILENO);
}
