#include "cli/options.h"

#include "cli/array.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND = 1 }; /* as getopt_long reports one */

/* A short flag's code is its letter. */
enum {
    FLAG_AFTER = 256,
    FLAG_ARCH,
    FLAG_DEPFILE,
    FLAG_DEVICE,
    FLAG_EMIT,
    FLAG_FAST_MATH,
    FLAG_GROUP,
    FLAG_JSON,
    FLAG_PRINT,
    FLAG_RANGE,
    FLAG_SAVE,
    FLAG_SHARED,
    FLAG_SPECIALIZE,
    FLAG_TIME,
    FLAG_VERIFY,
};

static const struct {
    struct option option;
    unsigned commands;
} long_flags[] = {
    {{"help", no_argument, NULL, 'h'}, CLI_DEVICES | CLI_RUN | CLI_COMPILE},
    {{"json", no_argument, NULL, FLAG_JSON}, CLI_DEVICES},
    {{"fast-math", no_argument, NULL, FLAG_FAST_MATH}, CLI_RUN | CLI_COMPILE},
    {{"group", required_argument, NULL, FLAG_GROUP}, CLI_RUN | CLI_COMPILE},
    {{"verify", no_argument, NULL, FLAG_VERIFY}, CLI_RUN | CLI_COMPILE},
    {{"device", required_argument, NULL, FLAG_DEVICE}, CLI_RUN},
    {{"print", required_argument, NULL, FLAG_PRINT}, CLI_RUN},
    {{"range", required_argument, NULL, FLAG_RANGE}, CLI_RUN},
    {{"save", required_argument, NULL, FLAG_SAVE}, CLI_RUN},
    {{"shared", required_argument, NULL, FLAG_SHARED}, CLI_RUN},
    {{"time", no_argument, NULL, FLAG_TIME}, CLI_RUN},
    {{"after", required_argument, NULL, FLAG_AFTER}, CLI_COMPILE},
    {{"arch", required_argument, NULL, FLAG_ARCH}, CLI_COMPILE},
    {{"depfile", required_argument, NULL, FLAG_DEPFILE}, CLI_COMPILE},
    {{"emit", required_argument, NULL, FLAG_EMIT}, CLI_COMPILE},
    {{"specialize", required_argument, NULL, FLAG_SPECIALIZE}, CLI_COMPILE},
};

enum { LONG_FLAG_COUNT = sizeof long_flags / sizeof *long_flags };

/* The leading "-:" keeps operands in order, and tells a missing value from an unknown flag. */
static const char *short_flags(cli_command command) {
    return command == CLI_DEVICES ? "-:h" : command == CLI_RUN ? "-:hD:I:O::" : "-:hD:I:O::o:";
}

static cli_status append(cli_words *words, const char *word) {
    const char **items = realloc(words->items, (words->count + 2) * sizeof *items);
    if (!items)
        return CLI_OUT_OF_MEMORY();
    items[words->count++] = word;
    items[words->count] = NULL;
    words->items = items;
    return CLI_OK;
}

static cli_status parse_level(const char *level, hd_optimization *optimization) {
    if (level[0] < '0' || level[0] > '2' || level[1])
        return CLI_REFUSE("-O%s: the levels are -O0, -O1 and -O2", level);
    *optimization = (hd_optimization)(HD_OPTIMIZE_O0 + (level[0] - '0'));
    return CLI_OK;
}

static cli_status apply_flag(cli_options *options, int flag, const char *value) {
    switch (flag) {
    case 'D':
        return append(&options->defines, value);
    case 'I':
        return append(&options->include_dirs, value);
    case 'O':
        return parse_level(value, &options->optimization);
    case FLAG_ARCH:
        return append(&options->archs, value);
    case FLAG_PRINT:
        return append(&options->prints, value);
    case FLAG_SAVE:
        return append(&options->saves, value);
    case FLAG_SPECIALIZE:
        return append(&options->specializations, value);
    case FLAG_GROUP:
        return cli_parse_extents("--group", value, &options->group, NULL);
    case FLAG_RANGE:
        options->has_range = true;
        return cli_parse_extents("--range", value, &options->range, NULL);
    case FLAG_SHARED:
        return cli_parse_number("--shared", cli_number_type_of(HD_TYPE_U64), value, strlen(value),
                                &options->shared_bytes);
    case 'o':
        options->output = value;
        break;
    case FLAG_AFTER:
        options->after = value;
        break;
    case FLAG_DEPFILE:
        options->depfile = value;
        break;
    case FLAG_DEVICE:
        options->device = value;
        break;
    case FLAG_EMIT:
        options->emit = value;
        break;
    case 'h':
        options->help = true;
        break;
    case FLAG_FAST_MATH:
        options->fast_math = true;
        break;
    case FLAG_JSON:
        options->json = true;
        break;
    case FLAG_TIME:
        options->time = true;
        break;
    case FLAG_VERIFY:
        options->verify = true;
        break;
    default:
        return append(&options->operands, value);
    }
    return CLI_OK;
}

cli_status cli_options_parse(cli_command command, int count, char **words, cli_options *options) {
    struct option offered[LONG_FLAG_COUNT + 1] = {{0}};
    for (size_t i = 0, taken = 0; i < LONG_FLAG_COUNT; i++)
        if (long_flags[i].commands & command)
            offered[taken++] = long_flags[i].option;

    while (optind < count) {
        const char *word = words[optind];
        int index = -1;
        const int flag = getopt_long(count, words, short_flags(command), offered, &index);
        if (flag == -1)
            break;
        /* Abbreviations are refused: each new flag would change what some of them mean. */
        if (flag == '?' || (index >= 0 && strcspn(word + 2, "=") != strlen(offered[index].name)))
            return CLI_REFUSE("unknown flag '%s'; see 'heddle %s --help'", word, words[0]);
        if (flag == ':')
            return CLI_REFUSE("%s needs a value", word);
        CLI_TRY(apply_flag(options, flag, optarg ? optarg : ""));
    }
    while (optind < count) /* after "--" */
        CLI_TRY(apply_flag(options, OPERAND, words[optind++]));
    return CLI_OK;
}

void cli_options_free(cli_options *options) {
    const cli_words lists[] = {options->operands, options->defines, options->include_dirs,   options->prints,
                               options->saves,    options->archs,   options->specializations};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        free(lists[i].items);
    *options = (cli_options){0};
}

const char *cli_value_for(const char *name, const char *word) {
    const size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}
