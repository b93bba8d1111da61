/* A C header that holds a bundle as an array. */
#ifndef HD_CLI_HEADER_H
#define HD_CLI_HEADER_H

#include "cli/report.h"

#include "base/arena.h"

bool cli_is_identifier(const char *text);

/* "saxpy_bundle" for "kernels/saxpy.c". NULL when memory runs out. */
const char *cli_symbol_for(const char *path, hd_arena *arena);

cli_status cli_write_header(const char *path, const char *symbol, const hd_blob *bundle);

#endif
