/* A way to run a job: Heddle, one OpenCL runtime, ISPC, OpenMP, or nvcc. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "job.h"

#include <heddle/heddle.h>

enum { BENCH_MAX_PEERS = 16, BENCH_MAX_INDEX_TYPES = 2 };

typedef struct bench_peer bench_peer;

/* The seconds from the start of a run of launches to the return of the last, and to the end of their work. */
typedef struct bench_burst {
    double until_queued, until_done;
} bench_burst;

/* A task is a job made ready on one peer, with buffers of its own. */
typedef struct bench_peer_kind {
    size_t index_type_count;
    const char
        *index_types[BENCH_MAX_INDEX_TYPES]; /* what the kernels' index_t is defined as; ISPC's gangs */
    bool compiles_at_run_time;
    void *(*prepare)(const bench_peer *peer, const bench_job *job, const char *index_type);
    void (*run)(void *task); /* launches and waits */
    void (*fetch)(void *task, size_t arg_index, void *result);
    void (*discard)(void *task);
    bench_burst (*run_burst)(void *task, size_t launches); /* only of the peers that run on a card */
} bench_peer_kind;

struct bench_peer {
    const bench_peer_kind *kind;
    char name[24];
    char description[256];
    void *state;
    const char *library; /* the path of an OpenCL runtime */
    const char *modules; /* how the names of ISPC's or OpenMP's modules start */
    const char *bundle;  /* if set, Heddle loads this file in place of a kernel's source */
};

typedef struct bench_peers {
    size_t count;
    bench_peer items[BENCH_MAX_PEERS]; /* Heddle is the first */
} bench_peers;

#define BENCH_HEDDLE "Heddle"
#define BENCH_POCL "PoCL"
#define BENCH_INTEL "Intel"
#define BENCH_ISPC "ISPC"
#define BENCH_OPENMP "OpenMP"
#define BENCH_NVCC "nvcc"

/* Each appends the peers that it finds. Heddle's `state` is its hd_device. */
void bench_open_heddle(bench_peers *peers, const char *selector);
/* The device of the first peer again, for the .cu files. */
void bench_open_cuda_source(bench_peers *peers);
void bench_open_opencl(bench_peers *peers);
/* On the device under Heddle's opencl device. */
void bench_open_opencl_twin(bench_peers *peers, hd_device *device);
void bench_open_ispc(bench_peers *peers, bool uses_avx512);
void bench_open_openmp(bench_peers *peers, bool is_held_to_avx2);
/* On the card of Heddle's cuda device. It loads machine code, unless `as_ptx`. */
void bench_open_nvcc(bench_peers *peers, bool as_ptx);
void bench_close_nvcc(void);

/* The function bench_loop_NAME of bench/loops. */
bench_function *bench_find_openmp_loop(bool is_held_to_avx2, const char *name);

/* One of the benchmark's kernel files, with index_t defined. */
hd_program *bench_create_program(hd_context *context, const char *kernel, const char *index_type);

/* NULL if there is none of that name. */
const bench_peer *bench_find_peer(const bench_peers *peers, const char *name);
/* Ends the benchmark unless a task that has run once holds the job's results. */
void bench_verify_task(const bench_peer *peer, void *task, const bench_job *job);

#endif
