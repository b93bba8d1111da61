/* Heddle's memory, in a fresh process that has no peer loaded. */
#include "measure.h"
#include "support.h"

#include <heddle/heddle.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FLAT_KIB = 1024 };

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
        peak = bench_own_kibibytes("VmHWM");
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
        resident = bench_own_kibibytes("VmRSS");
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
    bench_run_child((const char *[]){BENCH_SELF, BENCH_MEMORY_CHILD, plan->selector,
                                     plan->is_small ? "small" : "full", NULL},
                    STDOUT_FILENO);
}
