/* Writing results. A file is replaced only once all of its new contents are on disk. */
#ifndef HD_CLI_OUTPUT_H
#define HD_CLI_OUTPUT_H

#include "cli/report.h"

#include <stdio.h>

/* Need not check its writes: the stream's error is looked at afterwards. */
typedef void cli_writer(const void *contents, FILE *stream);

/* Refuses a path that plainly cannot be written, so that a long run is not wasted on it. */
cli_status cli_check_output(const char *path);

/* Writes a file, or standard output if `path` is "-". Links are followed and permissions kept. */
cli_status cli_write_output(const char *path, cli_writer *writer, const void *contents);

/* Reports any write to standard output that has failed. */
cli_status cli_flush_standard_output(void);

#endif
