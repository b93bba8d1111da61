/* Exit statuses and messages. Whoever finds a failure reports it; callers only pass the status up. */
#ifndef HD_CLI_REPORT_H
#define HD_CLI_REPORT_H

#include <heddle/heddle.h>

/* These are the process's exit statuses. */
typedef enum cli_status { CLI_OK = 0, CLI_FAILED = 1, CLI_WRONG_USAGE = 2 } cli_status;

/* Writes "heddle: MESSAGE" and a newline to standard error. */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
void cli_say_last_error(void);

/* Macros, so that the compiler and the analyzer see which status results. */
#define CLI_FAIL(...) (cli_say(__VA_ARGS__), CLI_FAILED)
#define CLI_REFUSE(...) (cli_say(__VA_ARGS__), CLI_WRONG_USAGE)
#define CLI_OUT_OF_MEMORY() CLI_FAIL("out of memory")

/* Reports the library's last error, if there was one. */
static inline cli_status cli_from_library(hd_status status) {
    if (status == HD_OK)
        return CLI_OK;
    cli_say_last_error();
    return CLI_FAILED;
}

/* The same for a call whose descriptor holds what the user typed, so that a wrong argument is wrong usage. */
static inline cli_status cli_from_descriptor(hd_status status) {
    const cli_status reported = cli_from_library(status);
    return status == HD_ERR_ARGUMENT ? CLI_WRONG_USAGE : reported;
}

/* Returns from the caller unless the step succeeds. */
#define CLI_TRY(step)                                                                                        \
    do {                                                                                                     \
        const cli_status tried_ = (step);                                                                    \
        if (tried_ != CLI_OK)                                                                                \
            return tried_;                                                                                   \
    } while (0)

#define CLI_TRY_LIBRARY(call) CLI_TRY(cli_from_library(call))

#endif
