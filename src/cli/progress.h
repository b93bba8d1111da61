/* One line that says what a long command is doing. It shows only on a terminal, after a second. */
#ifndef HD_CLI_PROGRESS_H
#define HD_CLI_PROGRESS_H

#include <heddle/heddle.h>

/* Between these two, `stdout` and `stderr` may be other streams, which erase the line before they write.
 * It starts once, and may be stopped again. */
void cli_progress_start(void);
void cli_progress_stop(void);

/* Begins a stage, such as "compiling". The text must last until the stop. */
void cli_progress_stage(const char *activity);
/* Begins a stage of so many equal launches. The stream must last until the next stage. */
void cli_progress_runs(hd_stream *stream, uint32_t runs);
void cli_progress_count_run(void);

/* For a signal handler that is about to write a message. */
void cli_progress_erase(void);

#endif
