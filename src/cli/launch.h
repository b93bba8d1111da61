/* Launching a prepared kernel, once or repeatedly, and its times. */
#ifndef HD_CLI_LAUNCH_H
#define HD_CLI_LAUNCH_H

#include "cli/array.h"

enum { CLI_MOST_RUNS = 1000000 };

/* A buffer that the kernel may change, and what it holds before each run. */
typedef struct cli_input {
    hd_view view;
    const cli_array *array;
} cli_input;

typedef struct cli_launch {
    hd_stream *stream;
    hd_kernel *kernel;
    hd_grid grid;
    const hd_arg *args;
    size_t arg_count;
    const cli_input *inputs; /* already uploaded for the first run */
    size_t input_count;
} cli_launch;

/* Each is from a launch to the end of its wait, in seconds. */
typedef struct cli_times {
    double first, best, median;
} cli_times;

double cli_seconds(void);

/* A kernel that crashes ends the process, with a message. */
cli_status cli_launch_runs(const cli_launch *launch, uint32_t runs, cli_times *times);

#endif
