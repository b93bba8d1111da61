/* The commands, and what `run` and `compile` share. */
#ifndef HD_CLI_COMMANDS_H
#define HD_CLI_COMMANDS_H

#include "cli/array.h"
#include "cli/options.h"

cli_status cli_devices(hd_context *context, const cli_options *options);
cli_status cli_run(hd_context *context, const cli_options *options);
cli_status cli_compile(hd_context *context, const cli_options *options);
cli_status cli_cache(hd_context *context, const cli_options *options);

/* Of the first operand's file. */
cli_status cli_program_create(hd_context *context, const cli_options *options, hd_program **program);

/* Reads a buffer's VALUE, whichever form it has. The caller frees the array, also after a failure. */
cli_status cli_read_array(const char *name, hd_type element, const char *text, cli_array *array);

/* Reads a scalar parameter's value from the `length` characters at `text`. */
cli_status cli_parse_scalar(const hd_parameter_info *parameter, const char *text, size_t length, hd_arg *arg);

#endif
