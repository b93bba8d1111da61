/* The kernels on the cpu device: their times, their share of the machine's limits, and the targets. */
#include "chart.h"
#include "measure.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct result {
    const char *kernel;
    bench_times times;
    double bytes, operations;
} result;

typedef struct results {
    const bench_peers *peers;
    result *items;
    size_t count;
} results;

/* A rival is a peer's name, or this for the faster of ISPC and OpenMP, of those that are present. */
static const char by_hand[] = "the faster of ISPC and OpenMP";

/* Zero if the rival is absent. */
static double speedup(const results *all, size_t kernel, const char *rival) {
    const bench_times *times = &all->items[kernel].times;
    if (rival != by_hand)
        return bench_speedup_over(all->peers, rival, times);
    const double ispc = bench_speedup_over(all->peers, BENCH_ISPC, times);
    const double openmp = bench_speedup_over(all->peers, BENCH_OPENMP, times);
    return ispc > 0 && openmp > 0 ? fmin(ispc, openmp) : ispc + openmp;
}

static double mean_speedup(const results *all, const char *rival) {
    double mean = 1;
    for (size_t k = 0; k < all->count; k++)
        mean *= pow(speedup(all, k, rival), 1.0 / (double)all->count);
    return mean;
}

static bool has_both_by_hand(const bench_peers *peers) {
    return bench_find_peer(peers, BENCH_ISPC) && bench_find_peer(peers, BENCH_OPENMP);
}

static void print_targets(const results *all) {
    const bool is_whole = all->count == bench_workload_count;
    if (is_whole && bench_find_peer(all->peers, BENCH_POCL))
        bench_print_target(mean_speedup(all, BENCH_POCL) >= 2, "twice PoCL's speed as the geometric mean");
    if (is_whole && bench_find_peer(all->peers, BENCH_INTEL)) {
        size_t worst = 0;
        for (size_t k = 1; k < all->count; k++)
            if (speedup(all, k, BENCH_INTEL) < speedup(all, worst, BENCH_INTEL))
                worst = k;
        const double most = 1 / speedup(all, worst, BENCH_INTEL);
        bench_print_target(mean_speedup(all, BENCH_INTEL) >= 1.5,
                           "1.5 times Intel's speed as the geometric mean");
        bench_print_target(most <= 1.25, "no kernel over 1.25 times Intel's time (%s takes %.2f)",
                           all->items[worst].kernel, most);
    }
    if (is_whole && has_both_by_hand(all->peers)) {
        const double mean = 1 / mean_speedup(all, by_hand);
        bench_print_target(mean <= 1.25, "within 1.25 times the time of %s as the geometric mean (%.2f)",
                           by_hand, mean);
    }
    for (size_t k = 0; k < all->count && bench_find_peer(all->peers, BENCH_OPENMP); k++) {
        const char *kernel = all->items[k].kernel;
        const double ratio = 1 / speedup(all, k, BENCH_OPENMP);
        if (strcmp(kernel, "saxpy") == 0 || strcmp(kernel, "stencil") == 0)
            bench_print_target(ratio <= 1.1, "%s within 1.1 times the plain loop's time (%.2f)", kernel,
                               ratio);
    }
}

static void print_shares(const results *all, const bench_limits *limits) {
    printf("\nHeddle against the limit that binds each kernel\n%24s%9s%9s%10s%9s%11s\n", "", "GB/s",
           "GFLOP/s", "limit", "share", "best peer");
    for (size_t k = 0; k < all->count; k++) {
        const result *it = &all->items[k];
        const double seconds = fmax(it->times.seconds[0][0], it->times.seconds[0][1]);
        const double moving = it->bytes / limits->bytes_per_second;
        const double computing = it->operations / limits->operations_per_second;
        const double share = 100 * fmax(moving, computing) / seconds;
        printf("%-24s%9.1f%9.1f%10s%8.0f%%", it->kernel, it->bytes / seconds * 1e-9,
               it->operations / seconds * 1e-9, moving > computing ? "memory" : "compute", share);
        double least = 0;
        for (size_t i = 1; i < all->peers->count; i++)
            bench_keep_best(&least, bench_speedup(&it->times, i));
        if (least > 0)
            printf("%10.0f%%", share / least);
        putchar('\n');
    }
}

static void draw(const results *all, const char *path) {
    const char *const rivals[] = {BENCH_POCL, BENCH_INTEL, by_hand};
    const char *const titles[] = {"PoCL", "Intel's OpenCL runtime",
                                  has_both_by_hand(all->peers)              ? "ISPC or OpenMP, the faster"
                                  : bench_find_peer(all->peers, BENCH_ISPC) ? BENCH_ISPC
                                                                            : BENCH_OPENMP};
    enum { MOST_PANELS = sizeof rivals / sizeof *rivals };
    const size_t rows = all->count + 1;
    const char **labels = bench_allocate(rows, sizeof *labels);
    double *speedups = bench_allocate(MOST_PANELS * rows, sizeof *speedups);
    for (size_t k = 0; k < rows; k++)
        labels[k] = k < all->count ? all->items[k].kernel : "geometric mean";
    bench_panel panels[MOST_PANELS];
    size_t count = 0;
    for (size_t i = 0; i < MOST_PANELS; i++) {
        for (size_t k = 0; k < rows; k++)
            speedups[i * rows + k] =
                k < all->count ? speedup(all, k, rivals[i]) : mean_speedup(all, rivals[i]);
        if (speedups[i * rows] > 0)
            panels[count++] = (bench_panel){titles[i], speedups + i * rows};
    }
    if (count == 0)
        bench_fail("a chart needs a peer");

    hd_device_info info;
    HD_CHECK(hd_device_get_info(all->peers->items[0].state, &info));
    char *caption = bench_format("%s, %s, %u threads", info.name, info.arch, (unsigned)info.compute_units);
    bench_write_chart(path, caption, labels, rows, panels, count);
    free(caption);
    free(speedups);
    free(labels);
}

void bench_measure_kernels(const bench_plan *plan, const bench_peers *peers,
                           const bench_workload *const *chosen, size_t count, const bench_limits *limits) {
    const results all = {peers, bench_allocate(count, sizeof(result)), count};
    bench_print_heading(peers, "Kernels, results verified (ms)");
    for (size_t k = 0; k < count; k++) {
        bench_job job = bench_job_make(chosen[k], plan->is_small ? chosen[k]->small_size : chosen[k]->size);
        all.items[k] = (result){chosen[k]->name, bench_time_job(plan, peers, &job, 1), bench_job_bytes(&job),
                                job.operations};
        bench_job_free(&job);
        bench_print_row(peers, chosen[k]->name, &all.items[k].times, 1e-3);
    }
    double means[BENCH_MAX_PEERS];
    for (size_t i = 1; i < peers->count; i++)
        means[i] = mean_speedup(&all, peers->items[i].name);
    if (count > 1 && peers->count > 1)
        bench_print_ratios(peers, "geometric mean", means);
    if (!plan->is_small)
        print_targets(&all);
    if (limits)
        print_shares(&all, limits);
    if (plan->chart)
        draw(&all, plan->chart);
    free(all.items);
}
