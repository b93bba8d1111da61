/* Keeps several compilers busy from one call. */
#ifndef HD_RUNTIME_PARALLEL_H
#define HD_RUNTIME_PARALLEL_H

#include <heddle/heddle.h>

/* Runs `task` for each index below `count`, on the caller's thread and up to `threads` - 1 new ones, which
 * are at most HD_MAX_COMPILE_JOBS in all. No task starts after one has failed. The status and the message are
 * those of the lowest index that fails, as they would be on one thread. */
hd_status hd_run_in_parallel(uint32_t threads, size_t count, hd_status (*task)(void *argument, size_t index),
                             void *argument);

#endif
