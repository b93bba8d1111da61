/* The words after the command's name, sorted by flag. */
#ifndef HD_CLI_OPTIONS_H
#define HD_CLI_OPTIONS_H

#include "cli/report.h"

typedef enum cli_command {
    CLI_DEVICES = 1 << 0,
    CLI_RUN = 1 << 1,
    CLI_COMPILE = 1 << 2,
    CLI_CACHE = 1 << 3
} cli_command;

/* A NULL follows the last item. */
typedef struct cli_words {
    const char **items;
    size_t count;
} cli_words;

/* Strings are borrowed from the command line. Where a flag that takes one value repeats, the last wins. */
typedef struct cli_options {
    cli_words operands; /* FILE, KERNEL, NAME=VALUE */
    cli_words defines, include_dirs, prints, saves, archs, specializations, kinds, extra_devices, globals;
    cli_words intrinsics;
    const char *device, *emit, *output, *after, *depfile, *symbol;
    hd_dim range, group;
    uint64_t shared_bytes;
    uint32_t repeat;         /* zero without the flag */
    hd_program_desc program; /* the name and the compile options */
    hd_context_desc context; /* the numbers and texts */
    bool has_range, time, json, help, verbose, clear, explain;
} cli_options;

/* `words[0]` is the command's name. The caller frees the options, also after a failure. */
cli_status cli_options_parse(cli_command command, int count, char **words, cli_options *options);
void cli_options_free(cli_options *options);

/* The VALUE of `word` if that is NAME=VALUE with this name; else NULL. */
const char *cli_value_for(const char *name, const char *word);

#endif
