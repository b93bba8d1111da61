/* What a second compile job gains, on a program that holds the benchmark's first ten kernels. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include "base/io.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More kernels would hide what the second compiler takes to start. */
enum { KERNEL_COUNT = 10, MOST_ROUNDS = 3 };

/* Each kernel declares its group size here. Otherwise one with barriers would compile at its first launch. */
static void append_kernel(hd_bytes *source, const bench_workload *workload) {
    char *path = bench_format("%s/%s.c", BENCH_KERNEL_FOLDER, workload->name);
    hd_bytes file = {0};
    const char *kernel =
        hd_read_file(path, 1 << 20, &file) == 0 ? strstr(hd_bytes_text(&file), "HD_KERNEL") : NULL;
    if (!kernel)
        bench_fail("cannot read a kernel from %s", path);
    bench_job job = bench_job_make(workload, workload->small_size);
    hd_bytes_print(source, "%.*sHD_GROUP_SIZE(%" PRId64 ", %" PRId64 ", %" PRId64 ") %s\n#undef TILE\n",
                   (int)(kernel - hd_bytes_text(&file)), hd_bytes_text(&file), job.group.x, job.group.y,
                   job.group.z, kernel);
    bench_job_free(&job);
    hd_bytes_free(&file);
    free(path);
}

typedef struct load_times {
    double load, with_parse;
} load_times;

static void time_load(const bench_plan *plan, const char *source, uint32_t jobs, load_times *best) {
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel **kernels = bench_allocate(KERNEL_COUNT, sizeof(hd_kernel *));
    HD_CHECK(hd_context_create(&(hd_context_desc){.compile_jobs = jobs, .cache_dir = "off"}, &context));
    HD_CHECK(hd_device_open(context, plan->selector, &device));
    bench_wait_until_idle();
    const double start = bench_seconds();
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.source = source}, &program));
    const double parsed = bench_seconds();
    HD_CHECK(hd_kernel_load_many(device, program, NULL, KERNEL_COUNT, kernels));
    const double loaded = bench_seconds();
    bench_keep_best(&best->load, loaded - parsed);
    bench_keep_best(&best->with_parse, loaded - start);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (hd_kernel_variant_count(kernels[i]) != 1)
            bench_fail("loading %s did not compile it", bench_workloads[i]->name);
        HD_RELEASE(kernels[i]);
    }
    free(kernels);
    HD_RELEASE(program, device, context);
}

static void print_row(const char *label, double one, double two) {
    printf("%-24s%9.0f%9.0f  |%8.2fx\n", label, one * 1e3, two * 1e3, one / two);
}

void bench_measure_compile_jobs(const bench_plan *plan) {
    hd_bytes source = {0};
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        append_kernel(&source, bench_workloads[i]);
    if (source.failed)
        bench_fail("out of memory");
    load_times best[2] = {0};
    for (int round = 0; round < plan->rounds && round < MOST_ROUNDS; round++)
        for (uint32_t jobs = 1; jobs <= 2; jobs++)
            time_load(plan, hd_bytes_text(&source), jobs, &best[jobs - 1]);
    hd_bytes_free(&source);
    printf("\nLoading %d kernels of one program, with no cache (ms)\n%24s%9s%9s  |%9s\n", KERNEL_COUNT, "",
           "one job", "two", "gain");
    print_row("hd_kernel_load_many", best[0].load, best[1].load);
    print_row("with the parse before it", best[0].with_parse, best[1].with_parse);
    if (!plan->is_small)
        bench_print_target(best[0].load >= 1.5 * best[1].load, "two jobs load 1.5 times as fast as one");
}
