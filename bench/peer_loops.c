/* Code that was written for the CPU and built ahead of time: a module with a function for each kernel. */
#include "peer.h"
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct loop_task {
    const bench_job *job;
    bench_function *loop;
    bench_value values[BENCH_MAX_ARGS];
} loop_task;

/* The module stays loaded. */
static bench_function *find_loop(const char *family, const char *variant, const char *kernel) {
    char *path = bench_format("%s/%s%s.so", BENCH_MODULE_FOLDER, family, variant);
    char *name = bench_format("bench_loop_%s", kernel);
    void *module = dlopen(path, RTLD_NOW), *address = module ? dlsym(module, name) : NULL;
    if (!address)
        bench_fail("%s", dlerror());
    free(name);
    free(path);
    bench_function *loop;
    memcpy((void *)&loop, (const void *)&address, sizeof loop);
    return loop;
}

static void *prepare(const bench_peer *peer, const bench_job *job, const char *index_type) {
    loop_task *task = bench_allocate(1, sizeof *task);
    task->job = job;
    task->loop = find_loop(peer->modules, index_type, job->workload->name);
    for (size_t i = 0; i < job->arg_count; i++) {
        const size_t bytes = bench_arg_bytes(&job->args[i]);
        task->values[i] = job->args[i].value;
        if (bytes > 0)
            task->values[i].buffer = memcpy(bench_allocate(1, bytes), job->args[i].value.buffer, bytes);
    }
    return task;
}

static void run(void *opaque) {
    const loop_task *task = opaque;
    task->loop(task->values);
}

static void fetch(void *opaque, size_t arg_index, void *result) {
    const loop_task *task = opaque;
    memcpy(result, task->values[arg_index].buffer, bench_arg_bytes(&task->job->args[arg_index]));
}

static void discard(void *opaque) {
    loop_task *task = opaque;
    for (size_t i = 0; i < task->job->arg_count; i++)
        if (task->job->args[i].count > 0)
            free(task->values[i].buffer);
    free(task);
}

static int count_threads(void) {
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    return threads;
}

static const char *openmp_module(bool is_held_to_avx2) {
    return is_held_to_avx2 ? "openmp-x86-64-v3" : "openmp-native";
}

bench_function *bench_find_openmp_loop(bool is_held_to_avx2, const char *name) {
    return find_loop(openmp_module(is_held_to_avx2), "", name);
}

void bench_open_openmp(bench_peers *peers, bool is_held_to_avx2) {
    static const bench_peer_kind kind = {1, {""}, false, prepare, run, fetch, discard, NULL};
    bench_peer *peer = &peers->items[peers->count++];
    *peer = (bench_peer){.kind = &kind, .name = BENCH_OPENMP, .modules = openmp_module(is_held_to_avx2)};
    snprintf(peer->description, sizeof peer->description, "%s -march=%s, %d threads", BENCH_LOOP_COMPILER,
             is_held_to_avx2 ? "x86-64-v3" : "native", count_threads());
}

#ifdef BENCH_ISPC_COMPILER
/* Neither gang is the faster on every kernel, so both run. */
void bench_open_ispc(bench_peers *peers, bool uses_avx512) {
    static const bench_peer_kind avx2 = {2, {"i32x8", "i32x16"}, false, prepare, run, fetch, discard, NULL};
    static const bench_peer_kind avx512 = {2,   {"i32x16", "i16x32"}, false, prepare, run, fetch, discard,
                                           NULL};
    bench_peer *peer = &peers->items[peers->count++];
    *peer = (bench_peer){.kind = uses_avx512 ? &avx512 : &avx2,
                         .name = BENCH_ISPC,
                         .modules = uses_avx512 ? "ispc-avx512skx-" : "ispc-avx2-"};
    snprintf(peer->description, sizeof peer->description, "%s, %s, %d threads", BENCH_ISPC_COMPILER,
             uses_avx512 ? "avx512skx" : "avx2", count_threads());
}
#else
void bench_open_ispc(bench_peers *peers, bool uses_avx512) {
    (void)peers, (void)uses_avx512;
}
#endif
