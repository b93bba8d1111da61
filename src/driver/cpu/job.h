/* A launch, a copy or a fill as the cpu device runs it: so many tiles, which any thread can take. */
#ifndef HD_DRIVER_CPU_JOB_H
#define HD_DRIVER_CPU_JOB_H

#include "driver/copy.h"
#include "driver/cpu/code.h"
#include "driver/cpu/tiles.h"

enum { HD_MAX_JOB_PAYLOAD = HD_MAX_ARGUMENT_BYTES };

typedef struct hd_job {
    const hd_cpu_code *code; /* NULL for a copy or a fill */
    int64_t tiles;
    int64_t tile_cost; /* in the units of hd_cpu_image.thread_cost; zero if unknown */
    union {
        hd_cpu_launch launch;
        hd_copy_plan copy;
    };
    /* A launch's arguments, or a fill's element. */
    const uint8_t *payload;
    uint8_t *large_payload; /* owned: an element of more than HD_MAX_JOB_PAYLOAD bytes */
} hd_job;

/* What went wrong in a job. Zero is nothing. */
typedef struct hd_job_outcome {
    hd_fault_record fault;
    _Atomic uint64_t missing_bytes; /* scratch memory that a thread could not get */
} hd_job_outcome;

/* What one thread needs to run jobs. Zero is closed. */
typedef struct hd_runner {
    hd_pages stack, scratch;
    uint32_t lane;
} hd_runner;

hd_status hd_runner_open(hd_runner *runner, uint32_t lane);
void hd_runner_close(hd_runner *runner);

/* How much room `hd_job_make` needs at `payload`. */
size_t hd_job_payload_bytes(const hd_command *command);
hd_status hd_job_make(hd_job *job, const hd_command *command, uint8_t *payload, hd_job_outcome *outcome);

/* Whether it is over sooner than another thread could be asked to run it. */
bool hd_job_is_tiny(const hd_job *job);
/* How many threads, up to `limit`, it has work for. */
uint32_t hd_job_width(const hd_job *job, uint32_t limit);
/* How many of its tiles are known to make a short chunk. */
int64_t hd_job_first_chunk(const hd_job *job);

/* Runs chunks from `tiles` until none is left, or the whole job if `tiles` is NULL. */
void hd_job_run(const hd_job *job, hd_tiles *tiles, hd_runner *runner, hd_job_outcome *outcome);

/* Follows the last run. Returns what went wrong, with a message appended unless `message` is NULL, and
 * clears the outcome for the next job. */
hd_status hd_job_finish(const hd_job *job, hd_job_outcome *outcome, hd_bytes *message);

static inline bool hd_job_failed(const hd_job_outcome *outcome) {
    return outcome->fault.site != 0 ||
           atomic_load_explicit(&outcome->missing_bytes, memory_order_relaxed) != 0;
}

#endif
