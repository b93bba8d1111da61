/* What `run` and `compile` share. */
#include "cli/array.h"
#include "cli/commands.h"

#include <string.h>

cli_status cli_program_create(hd_context *context, const cli_options *options, hd_program **program) {
    const hd_program_desc desc = {
        .path = options->operands.items[0],
        .defines = options->defines.items,
        .include_dirs = options->include_dirs.items,
        .optimization = options->optimization,
        .fast_math = options->fast_math ? HD_ON : HD_DEFAULT,
        .verify = options->verify ? HD_ON : HD_DEFAULT,
    };
    CLI_TRY_LIBRARY(hd_program_create(context, &desc, program));
    const char *warnings = hd_program_warnings(*program);
    if (*warnings)
        fprintf(stderr, "%s%s", warnings, warnings[strlen(warnings) - 1] == '\n' ? "" : "\n");
    return CLI_OK;
}

cli_status cli_parse_scalar(const hd_parameter_info *parameter, const char *text, size_t length,
                            hd_arg *arg) {
    const cli_number_type *type = cli_number_type_of(parameter->type.kind);
    uint64_t element;
    CLI_TRY(cli_parse_number(parameter->name, type, text, length, &element));
    const cli_number value = cli_number_load(type, &element);
    *arg = type->is_float    ? hd_arg_float((double)value)
           : type->is_signed ? hd_arg_int((int64_t)value)
                             : hd_arg_uint((uint64_t)value);
    return CLI_OK;
}
