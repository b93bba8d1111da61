#include "peer.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

#ifndef BENCH_HAS_OPENCL
void bench_open_opencl(bench_peers *peers) {
    (void)peers;
}

void bench_open_opencl_twin(bench_peers *peers, hd_device *device) {
    (void)peers, (void)device;
    bench_fail("it was built without the OpenCL loader (Debian: ocl-icd-opencl-dev)");
}
#endif

const bench_peer *bench_find_peer(const bench_peers *peers, const char *name) {
    for (size_t i = 0; i < peers->count; i++)
        if (strcmp(peers->items[i].name, name) == 0)
            return &peers->items[i];
    return NULL;
}

void bench_verify_task(const bench_peer *peer, void *task, const bench_job *job) {
    for (size_t i = 0; i < job->arg_count; i++) {
        if (!job->args[i].expected)
            continue;
        void *result = bench_allocate(1, bench_arg_bytes(&job->args[i]));
        peer->kind->fetch(task, i, result);
        bench_job_verify(job, i, result, peer->name);
        free(result);
    }
}
