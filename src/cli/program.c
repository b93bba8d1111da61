/* What `run` and `compile` share. */
#include "cli/array.h"
#include "cli/commands.h"

cli_status cli_program_create(hd_context *context, const cli_options *options, hd_program **program) {
    hd_program_desc desc = options->program;
    desc.path = options->operands.items[0];
    desc.defines = options->defines.items;
    desc.include_dirs = options->include_dirs.items;
    return cli_from_library(hd_program_create(context, &desc, program));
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
