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

static bench_function *find_loop(const bench_peer *peer, const char *kernel) {
    char *name = bench_format("bench_loop_%s", kernel);
    void *address = dlsym(peer->state, name);
    if (!address)
        bench_fail("%s has no %s", peer->name, name);
    free(name);
    bench_function *loop;
    memcpy((void *)&loop, (const void *)&address, sizeof loop);
    return loop;
}

static void *prepare(const bench_peer *peer, const bench_job *job, const char *index_type) {
    (void)index_type;
    loop_task *task = bench_allocate(1, sizeof *task);
    task->job = job;
    task->loop = find_loop(peer, job->workload->name);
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

void bench_open_openmp(bench_peers *peers) {
    static const bench_peer_kind kind = {1, {""}, false, prepare, run, fetch, discard, NULL};
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    bench_peer *peer = &peers->items[peers->count++];
    *peer = (bench_peer){.kind = &kind, .name = "OpenMP", .state = dlopen(BENCH_LOOP_MODULE, RTLD_NOW)};
    if (!peer->state)
        bench_fail("%s", dlerror());
    snprintf(peer->description, sizeof peer->description, "%s, %d threads", BENCH_LOOP_COMPILER, threads);
}
