/* A way to run a job: Heddle, one OpenCL runtime, or OpenMP. A peer stays open until the process ends. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "job.h"

#include <heddle/heddle.h>

enum { BENCH_MAX_PEERS = 16, BENCH_MAX_INDEX_TYPES = 2 };

typedef struct bench_peer bench_peer;

/* A task is a job made ready on one peer, with buffers of its own. */
typedef struct bench_peer_kind {
    size_t index_type_count;
    const char *index_types[BENCH_MAX_INDEX_TYPES]; /* what the kernels' index_t is defined as */
    bool compiles_at_run_time;
    void *(*prepare)(const bench_peer *peer, const bench_job *job, const char *index_type);
    void (*run)(void *task); /* launches and waits */
    void (*fetch)(void *task, size_t arg_index, void *result);
    void (*discard)(void *task);
} bench_peer_kind;

struct bench_peer {
    const bench_peer_kind *kind;
    char name[24];
    char description[256];
    void *state;
};

typedef struct bench_peers {
    size_t count;
    bench_peer items[BENCH_MAX_PEERS]; /* Heddle is the first */
} bench_peers;

#define BENCH_HEDDLE "Heddle"
#define BENCH_POCL "PoCL"
#define BENCH_INTEL "Intel"

/* Each appends the peers that it finds. Heddle's `state` is its hd_device. */
void bench_open_heddle(bench_peers *peers, const char *selector);
void bench_open_opencl(bench_peers *peers);
void bench_open_openmp(bench_peers *peers);

/* One of the benchmark's kernel files, with index_t defined. */
hd_program *bench_create_program(hd_context *context, const char *kernel, const char *index_type);

/* NULL if there is none of that name. */
const bench_peer *bench_find_peer(const bench_peers *peers, const char *name);
/* Ends the benchmark unless a task that has run once holds the job's results. */
void bench_verify_task(const bench_peer *peer, void *task, const bench_job *job);

#endif
