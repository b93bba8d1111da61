/* How soon a fresh process has its first result: with no cache, with a warm one, and from a bundle. */
#include "measure.h"
#include "support.h"
#include "table.h"

#include "base/files.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COLD_ROUNDS = 3, MOST_RESIDENT_KIB = 10 << 10 };

static const char *const kernels[] = {"saxpy", "sgemm"};
static const char none[] = "off";

typedef struct start_order {
    const char *kernel;
    const char *cache, *bundle; /* a folder and a file, or `none` */
} start_order;

/* What the child writes. */
typedef struct start_report {
    double from_source; /* seconds from there to the result */
    double result_at;   /* on the clock that all processes share, less the making of inputs */
    double peak_kib;
} start_report;

/* ---- The child ---- */

static const bench_peer *open_alone(const char *name, const char *selector_or_library, start_order order) {
    static bench_peers peers;
    const bool has_cache = strcmp(order.cache, none) != 0;
    bench_set_variable("HEDDLE_CACHE_DIR", order.cache);
    bench_set_variable("POCL_KERNEL_CACHE", has_cache ? "1" : "0");
    if (has_cache)
        bench_set_variable("POCL_CACHE_DIR", order.cache);
    if (strcmp(name, BENCH_HEDDLE) == 0) {
        bench_open_heddle(&peers, selector_or_library);
        peers.items[0].bundle = strcmp(order.bundle, none) != 0 ? order.bundle : NULL;
    } else {
        /* So that it does not pay for starting the other runtimes. Loaders differ in the variable. */
        bench_set_variable("OCL_ICD_VENDORS", selector_or_library);
        bench_set_variable("OCL_ICD_FILENAMES", selector_or_library);
        bench_open_opencl(&peers);
    }
    return bench_find_peer(&peers, name);
}

void bench_start_child(char *const *arguments) {
    const start_order order = {arguments[3], arguments[4], arguments[5]};
    const bench_peer *peer = open_alone(arguments[0], arguments[1], order);
    const bench_workload *workload = bench_find_workload(order.kernel);
    if (!peer || !workload)
        bench_fail("there is no %s to run on %s", order.kernel, arguments[0]);

    /* Small, so that the time is not the kernel's. */
    const double opened = bench_seconds();
    bench_job job = bench_job_make(workload, workload->small_size);
    const double start = bench_seconds();
    void *task = peer->kind->prepare(peer, &job, arguments[2]);
    peer->kind->run(task);
    const double seconds = bench_seconds() - start;
    const start_report report = {seconds, opened + seconds, (double)bench_own_kibibytes("VmHWM")};
    bench_verify_task(peer, task, &job);
    peer->kind->discard(task);
    bench_job_free(&job);
    fwrite(&report, sizeof report, 1, stdout);
}

/* ---- The parent ---- */

typedef struct start_figures {
    bench_times from_source, from_start; /* the best */
    bench_times peak_kib;                /* the highest */
} start_figures;

static void time_start(const bench_plan *plan, const bench_peers *peers, size_t index, size_t type,
                       start_order order, start_figures *figures) {
    const bench_peer *peer = &peers->items[index];
    start_report report;
    bench_wait_until_idle();
    const double start = bench_seconds();
    bench_read_child((const char *[]){BENCH_SELF, BENCH_START_CHILD, peer->name,
                                      peer->library ? peer->library : plan->selector,
                                      peer->kind->index_types[type], order.kernel, order.cache, order.bundle,
                                      NULL},
                     &report, sizeof report);
    bench_keep_best(&figures->from_source.seconds[index][type], report.from_source);
    bench_keep_best(&figures->from_start.seconds[index][type], report.result_at - start);
    figures->peak_kib.seconds[index][type] = fmax(figures->peak_kib.seconds[index][type], report.peak_kib);
}

static void time_each_peer(const bench_plan *plan, const bench_peers *peers, start_order order,
                           start_figures *figures) {
    for (size_t i = 0; i < peers->count; i++) {
        const bench_peer_kind *kind = peers->items[i].kind;
        for (size_t type = 0; kind->compiles_at_run_time && type < kind->index_type_count; type++)
            time_start(plan, peers, i, type, order, figures);
    }
}

void bench_measure_cold_starts(const bench_plan *plan, const bench_peers *peers) {
    double over_pocl = INFINITY, over_intel = INFINITY;
    bench_print_heading(peers, "Source to first result, in a fresh process with no cache (ms)");
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        start_figures figures = {0};
        for (int round = 0; round < plan->rounds && round < MOST_COLD_ROUNDS; round++)
            time_each_peer(plan, peers, (start_order){kernels[i], none, none}, &figures);
        bench_print_row(peers, kernels[i], &figures.from_source, 1e-3);
        over_pocl = fmin(over_pocl, bench_speedup_over(peers, BENCH_POCL, &figures.from_source));
        over_intel = fmin(over_intel, bench_speedup_over(peers, BENCH_INTEL, &figures.from_source));
    }
    if (over_pocl > 0 && !plan->is_small)
        bench_print_target(over_pocl >= 3, "both in a third of PoCL's time");
    if (over_intel > 0 && !plan->is_small)
        bench_print_target(over_intel >= 1, "neither slower than Intel's runtime");
}

/* With the default targets, as a program would ship it. The caller frees its path. */
static char *write_bundle(hd_device *device, const char *folder, const char *kernel, const char *index_type) {
    char *path = bench_format("%s/%s-%s.hdb", folder, kernel, index_type);
    hd_program *program = bench_create_program(hd_device_context(device), kernel, index_type);
    hd_blob *blob;
    HD_CHECK(hd_program_emit(program, &(hd_emit_desc){.format = HD_EMIT_BUNDLE}, &blob));
    const int error =
        hd_replace_file(path, (hd_span){(const uint8_t *)hd_blob_data(blob), hd_blob_size(blob)});
    if (error)
        bench_fail("%s: %s", path, strerror(error));
    HD_RELEASE(blob, program);
    return path;
}

/* The peers have no bundles, so theirs stay the warm cache's figures. */
static start_figures time_bundles(const bench_plan *plan, const bench_peers *peers, const char *folder,
                                  const char *kernel, start_figures figures) {
    const bench_peer *heddle = &peers->items[0];
    for (size_t type = 0; type < heddle->kind->index_type_count; type++) {
        char *bundle = write_bundle(heddle->state, folder, kernel, heddle->kind->index_types[type]);
        figures.from_start.seconds[0][type] = figures.peak_kib.seconds[0][type] = 0;
        for (int round = 0; round < plan->rounds; round++)
            time_start(plan, peers, 0, type, (start_order){kernel, none, bundle}, &figures);
        free(bundle);
    }
    return figures;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void print_warm_starts(const bench_plan *plan, const bench_peers *peers, const start_figures *rows,
                              size_t count) {
    double over_pocl = INFINITY, peak_kib = 0;
    for (int is_memory = 0; is_memory < 2; is_memory++) {
        bench_print_heading_with(peers,
                                 is_memory
                                     ? "Peak resident memory of those processes (MiB)"
                                     : "Process start to first result, with a warm cache or a bundle (ms)",
                                 "Times Heddle's");
        for (size_t i = 0; i < count; i++) {
            char *label = bench_format("%s, %s", kernels[i / 2], i % 2 ? "bundle" : "cache");
            bench_print_row(peers, label, is_memory ? &rows[i].peak_kib : &rows[i].from_start,
                            is_memory ? 1024 : 1e-3);
            free(label);
            over_pocl = fmin(over_pocl, bench_speedup_over(peers, BENCH_POCL, &rows[i].from_start));
            peak_kib = fmax(peak_kib, fmax(rows[i].peak_kib.seconds[0][0], rows[i].peak_kib.seconds[0][1]));
        }
    }
    if (over_pocl > 0 && !plan->is_small)
        bench_print_target(over_pocl >= 10, "each in a tenth of PoCL's warm time");
    if (!plan->is_small)
        bench_print_target(peak_kib < MOST_RESIDENT_KIB, "each under %d MiB", MOST_RESIDENT_KIB >> 10);
}

void bench_measure_warm_starts(const bench_plan *plan, const bench_peers *peers) {
    enum { ROWS = 2 * sizeof kernels / sizeof *kernels };
    start_figures rows[ROWS] = {0};
    const char *root = getenv("TMPDIR");
    char *folder = bench_format("%s/heddle-bench-XXXXXX", root ? root : "/tmp");
    if (!mkdtemp(folder))
        bench_fail("cannot make %s", folder);
    for (size_t i = 0; i < ROWS; i += 2) {
        const start_order order = {kernels[i / 2], folder, none};
        time_each_peer(plan, peers, order, &(start_figures){0}); /* fills the caches */
        for (int round = 0; round < plan->rounds; round++)
            time_each_peer(plan, peers, order, &rows[i]);
        rows[i + 1] = time_bundles(plan, peers, folder, order.kernel, rows[i]);
    }
    if (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        bench_fail("cannot remove %s", folder);
    free(folder);
    print_warm_starts(plan, peers, rows, ROWS);
}
