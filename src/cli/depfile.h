/* A rule for Make, Ninja or CMake that says what a file was made of. */
#ifndef HD_CLI_DEPFILE_H
#define HD_CLI_DEPFILE_H

#include "cli/report.h"

/* `sources` ends with NULL. */
cli_status cli_write_depfile(const char *path, const char *target, const char *const *sources);

#endif
