/* The kernels as nvcc builds them, launched with bare calls of the CUDA driver on Heddle's card. */
#include "peer.h"
#include "support.h"
#include "toolkit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The driver, opened at run time so that the benchmark builds and starts without one ---- */

enum { STREAM_NON_BLOCKING = 1, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

struct CUctx_st;
struct CUstream_st;

static struct driver {
    int (*cuGetErrorName)(int error, const char **name);
    int (*cuCtxPushCurrent_v2)(struct CUctx_st *context);
    int (*cuCtxPopCurrent_v2)(struct CUctx_st **context);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDevicePrimaryCtxRetain)(struct CUctx_st **context, int device);
    int (*cuDevicePrimaryCtxRelease_v2)(int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuModuleLoadDataEx)(void **module, const void *image, unsigned count, int *options, void **values);
    int (*cuModuleGetFunction)(void **function, void *module, const char *name);
    int (*cuModuleUnload)(void *module);
    int (*cuStreamCreate)(struct CUstream_st **stream, unsigned flags);
    int (*cuStreamSynchronize)(struct CUstream_st *stream);
    int (*cuStreamDestroy_v2)(struct CUstream_st *stream);
    int (*cuMemAlloc_v2)(uint64_t *address, size_t bytes);
    int (*cuMemFree_v2)(uint64_t address);
    int (*cuMemcpyHtoDAsync_v2)(uint64_t to, const void *from, size_t bytes, struct CUstream_st *stream);
    int (*cuMemcpyDtoHAsync_v2)(void *to, uint64_t from, size_t bytes, struct CUstream_st *stream);
    int (*cuLaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned shared_bytes,
                          struct CUstream_st *stream, void **parameters, void **extra);
} driver;

static void bind_function(void *library, const char *name, void *slot) {
    void *address = dlsym(library, name);
    if (!address)
        bench_fail("the CUDA driver has no %s", name);
    memcpy(slot, (const void *)&address, sizeof address);
}

static void open_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        bench_fail("%s", dlerror());
#define BIND(name) bind_function(library, #name, (void *)&driver.name)
    BIND(cuGetErrorName);
    BIND(cuCtxPushCurrent_v2);
    BIND(cuCtxPopCurrent_v2);
    BIND(cuDeviceGet);
    BIND(cuDevicePrimaryCtxRetain);
    BIND(cuDevicePrimaryCtxRelease_v2);
    BIND(cuDeviceGetAttribute);
    BIND(cuModuleLoadDataEx);
    BIND(cuModuleGetFunction);
    BIND(cuModuleUnload);
    BIND(cuStreamCreate);
    BIND(cuStreamSynchronize);
    BIND(cuStreamDestroy_v2);
    BIND(cuMemAlloc_v2);
    BIND(cuMemFree_v2);
    BIND(cuMemcpyHtoDAsync_v2);
    BIND(cuMemcpyDtoHAsync_v2);
    BIND(cuLaunchKernel);
#undef BIND
}

static void check(const char *call, int error) {
    const char *name;
    if (error)
        bench_fail("nvcc's peer: %s gave %s (%d)", call,
                   driver.cuGetErrorName(error, &name) == 0 ? name : "an unknown error", error);
}

#define CALL(name, ...) check(#name, driver.name(__VA_ARGS__))

/* ---- The peer ---- */

/* The context is current only inside this file's functions, so Heddle pays for binding it itself. */
static struct card {
    int device;
    struct CUctx_st *context;
    char arch[32];
    bench_nvcc_output output;
} card;

typedef struct nvcc_task {
    void *module, *function;
    struct CUstream_st *stream;
    unsigned grid[3], block[3];
    uint64_t addresses[BENCH_MAX_ARGS]; /* zero for a scalar */
    size_t bytes[BENCH_MAX_ARGS];
    bench_value scalars[BENCH_MAX_ARGS];
    void *parameters[BENCH_MAX_ARGS];
} nvcc_task;

static void enter(void) {
    CALL(cuCtxPushCurrent_v2, card.context);
}

static void leave(void) {
    struct CUctx_st *context;
    CALL(cuCtxPopCurrent_v2, &context);
}

static void set_axis(nvcc_task *task, int axis, int64_t range, int64_t group) {
    task->grid[axis] = (unsigned)((range + group - 1) / group);
    task->block[axis] = (unsigned)group;
}

static void set_parameter(nvcc_task *task, size_t index, const bench_arg *arg) {
    if (arg->count == 0) {
        task->scalars[index] = arg->value;
        task->parameters[index] = &task->scalars[index];
        return;
    }
    task->bytes[index] = bench_arg_bytes(arg);
    CALL(cuMemAlloc_v2, &task->addresses[index], task->bytes[index]);
    CALL(cuMemcpyHtoDAsync_v2, task->addresses[index], arg->value.buffer, task->bytes[index], task->stream);
    task->parameters[index] = &task->addresses[index];
}

static void *prepare(const bench_peer *peer, const bench_job *job, const char *index_type) {
    (void)peer;
    nvcc_task *task = bench_allocate(1, sizeof *task);
    set_axis(task, 0, job->range.x, job->group.x);
    set_axis(task, 1, job->range.y, job->group.y);
    set_axis(task, 2, job->range.z, job->group.z);
    hd_bytes image = bench_run_nvcc(job->workload->name, index_type, card.arch, card.output);
    enter();
    CALL(cuModuleLoadDataEx, &task->module, image.data, 0, NULL, NULL);
    CALL(cuModuleGetFunction, &task->function, task->module, job->workload->name);
    CALL(cuStreamCreate, &task->stream, STREAM_NON_BLOCKING);
    for (size_t i = 0; i < job->arg_count; i++)
        set_parameter(task, i, &job->args[i]);
    CALL(cuStreamSynchronize, task->stream);
    leave();
    hd_bytes_free(&image);
    return task;
}

static bench_burst run_burst(void *opaque, size_t launches) {
    nvcc_task *task = opaque;
    enter();
    const double start = bench_seconds();
    for (size_t i = 0; i < launches; i++)
        CALL(cuLaunchKernel, task->function, task->grid[0], task->grid[1], task->grid[2], task->block[0],
             task->block[1], task->block[2], 0, task->stream, task->parameters, NULL);
    const double queued = bench_seconds();
    CALL(cuStreamSynchronize, task->stream);
    const bench_burst burst = {queued - start, bench_seconds() - start};
    leave();
    return burst;
}

static void run(void *task) {
    run_burst(task, 1);
}

static void fetch(void *opaque, size_t arg_index, void *result) {
    const nvcc_task *task = opaque;
    enter();
    CALL(cuMemcpyDtoHAsync_v2, result, task->addresses[arg_index], task->bytes[arg_index], task->stream);
    CALL(cuStreamSynchronize, task->stream);
    leave();
}

static void discard(void *opaque) {
    nvcc_task *task = opaque;
    enter();
    for (size_t i = 0; i < BENCH_MAX_ARGS; i++)
        if (task->addresses[i])
            CALL(cuMemFree_v2, task->addresses[i]);
    CALL(cuStreamDestroy_v2, task->stream);
    CALL(cuModuleUnload, task->module);
    leave();
    free(task);
}

/* nvcc gets the card's own architecture, even where Heddle's PTX names an older one. */
static void open_card(const hd_device *heddle) {
    hd_device_info info;
    int major, minor;
    HD_CHECK(hd_device_get_info(heddle, &info));
    CALL(cuDeviceGet, &card.device, (int)info.index);
    CALL(cuDevicePrimaryCtxRetain, &card.context, card.device);
    CALL(cuDeviceGetAttribute, &major, CAPABILITY_MAJOR, card.device);
    CALL(cuDeviceGetAttribute, &minor, CAPABILITY_MINOR, card.device);
    snprintf(card.arch, sizeof card.arch, "sm_%d%d", major, minor);
}

void bench_open_nvcc(bench_peers *peers, bool as_ptx) {
    static const bench_peer_kind kind = {2,       {"int", "int64_t"}, false, prepare, run, fetch,
                                         discard, run_burst};
    if (!bench_has_toolkit())
        return;
    card.output = as_ptx ? BENCH_NVCC_PTX : BENCH_NVCC_CUBIN;
    open_driver();
    open_card(peers->items[0].state);

    bench_peer *peer = &peers->items[peers->count++];
    *peer = (bench_peer){.kind = &kind, .name = BENCH_NVCC};
    char *version = bench_nvcc_version();
    snprintf(peer->description, sizeof peer->description, "%s, -O3 -arch=%s %s, through cuLaunchKernel",
             version, card.arch, as_ptx ? "-ptx" : "-cubin");
    free(version);
}

void bench_close_nvcc(void) {
    if (card.context)
        CALL(cuDevicePrimaryCtxRelease_v2, card.device);
    card.context = NULL;
}
