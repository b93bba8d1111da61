/* Which peers Heddle's cpu device meets, and on what terms. */
#include "measure.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *absence;
} rivals[] = {
    {BENCH_INTEL, "Intel's OpenCL CPU runtime"},
    {BENCH_POCL, "PoCL (Debian: pocl-opencl-icd)"},
    {BENCH_ISPC, "ISPC, which needs AVX2, and `ispc` on the PATH when the build is configured"},
    {BENCH_OPENMP, "OpenMP"},
};

enum { RIVAL_COUNT = sizeof rivals / sizeof *rivals };

/* How many of the list's items, which commas divide, are this name. */
static size_t count_in(const char *list, const char *name) {
    size_t count = 0;
    for (const char *item = list;; item++) {
        const size_t length = strcspn(item, ",");
        count += length == strlen(name) && strncasecmp(item, name, length) == 0;
        item += length;
        if (!*item)
            return count;
    }
}

bool bench_is_peer_list(const char *list) {
    size_t items = 1, known = 0;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        items++;
    for (size_t i = 0; i < RIVAL_COUNT; i++)
        known += count_in(list, rivals[i].name);
    return known == items || strcmp(list, "none") == 0;
}

static bool is_wanted(const bench_plan *plan, const char *name) {
    return !plan->peers || count_in(plan->peers, name) > 0;
}

static void open_wanted_runtimes(const bench_plan *plan, bench_peers *peers) {
    if (!is_wanted(plan, BENCH_INTEL) && !is_wanted(plan, BENCH_POCL))
        return;
    if (plan->is_held_to_avx2) {
        bench_set_variable("CL_CONFIG_CPU_TARGET_ARCH", "core-avx2");
        bench_set_variable("POCL_LLVM_CPU_NAME", "haswell");
        bench_set_variable("POCL_KERNELLIB_NAME", "avx2");
    }
    size_t kept = peers->count;
    bench_open_opencl(peers);
    for (size_t i = kept; i < peers->count; i++)
        if (is_wanted(plan, peers->items[i].name))
            peers->items[kept++] = peers->items[i];
    peers->count = kept;
}

static void print_setting(const bench_plan *plan, const bench_peers *peers, const char *arch) {
    char *model = bench_proc_field("/proc/cpuinfo", "model name");
    char *family = bench_proc_field("/proc/cpuinfo", "cpu family");
    printf("%-10s %s (family %s)\n", "Processor", model, family);
    free(family);
    free(model);
    for (size_t i = 0; i < peers->count; i++)
        printf("%-10s %s\n", peers->items[i].name, peers->items[i].description);
    for (size_t i = 0; i < RIVAL_COUNT; i++)
        if (is_wanted(plan, rivals[i].name) && !bench_find_peer(peers, rivals[i].name))
            printf("%-10s %s\n", "Lacking", rivals[i].absence);
    if (plan->is_held_to_avx2)
        puts("The peers are held to AVX2 too.");
    else if (strcmp(arch, "x86-64-v2") == 0 && __builtin_cpu_supports("avx2"))
        puts("The peers are not held to x86-64-v2.");
    printf("Best of %d interleaved rounds. Ratios take Heddle's slower column and the peer's faster one.\n",
           plan->rounds);
    if (plan->is_small)
        puts("The inputs are small, so the times mean nothing.");
}

void bench_open_rivals(bench_plan *plan, bench_peers *peers) {
    hd_device_info info;
    HD_CHECK(hd_device_get_info(peers->items[0].state, &info));
    const bool has_avx512 = __builtin_cpu_supports("avx512bw");
    plan->is_held_to_avx2 = has_avx512 && strcmp(info.arch, "x86-64-v3") == 0;
    open_wanted_runtimes(plan, peers);
    if (is_wanted(plan, BENCH_ISPC) && __builtin_cpu_supports("avx2"))
        bench_open_ispc(peers, has_avx512 && !plan->is_held_to_avx2);
    if (is_wanted(plan, BENCH_OPENMP))
        bench_open_openmp(peers, plan->is_held_to_avx2);
    print_setting(plan, peers, info.arch);
}
